use std::collections::BTreeSet;

use super::*;
use crate::config::AugmentConfig;
use crate::game::toy::Pairs;
use crate::game::{Rules, Side};
use crate::nn::NetworkConfig;
use crate::random::{self, Purpose, Rng};

const PLAIN: AugmentConfig = AugmentConfig {
    rotations: false,
    flip: false,
    shift_max: 0,
    translate: false,
    rotation_count: 0,
    swap_colours: false,
};

fn rng() -> Rng {
    random::generator(0, Purpose::Check, &[])
}

fn gomoku() -> Rules {
    crate::games::registry().rules("gomoku:size=7,row=3").unwrap()
}

/// A game won by the first side, in which search put all its weight on the moves after the `opening`.
fn game(rules: &Rules, moves: &str, opening: usize) -> PlayedGame {
    let actions = rules.parse_moves(&moves.split(' ').collect::<Vec<_>>()).unwrap();
    let targets = actions[opening..].iter().map(|&action| SearchTarget {
        policy: vec![(action, 1.0)],
        value: None,
        surprise: None,
        steps: 7,
    });
    PlayedGame { targets: targets.collect(), actions, result: Value::of(Side::First, 1.0), variant: None }
}

fn window_of(game: PlayedGame) -> Window {
    let mut window = Window::new(&ReplayConfig::default(), 0);
    window.add(game);
    window
}

fn sample(sampler: &Sampler, window: &Window) -> Samples {
    let mut samples = Samples::default();
    sampler.sample_step(window, 1, &mut samples);
    samples
}

/// The distinct boards among many samples of one position, in which the target must complete the mover's row.
fn distinct_boards(config: &AugmentConfig) -> usize {
    let (rules, mut boards) = (gomoku(), BTreeSet::new());
    let window = window_of(game(&rules, "b2 b3 c2 e3 d2", 4));
    let samples = sample(&Sampler::new(&rules, &NetworkConfig::default(), config, 0, 600), &window);
    for ((input, policy), legal) in
        samples.planes.chunks(147).zip(samples.policy.chunks(49)).zip(samples.legal.chunks(49))
    {
        let cells = |numbers: &[f32]| (0..numbers.len()).filter(|&cell| numbers[cell] > 0.5).collect::<Vec<_>>();
        let (own, target) = (cells(&input[..49]), cells(policy));
        assert!(target == [(2 * own[0]).wrapping_sub(own[1])] || target == [2 * own[1] - own[0]], "{own:?} {target:?}");
        assert!((0..49).all(|cell| legal[cell] == 1.0 - input[cell] - input[49 + cell]));
        boards.insert(cells(input));
    }
    boards.len()
}

#[test]
fn each_switch_moves_the_board_and_the_policy_together() {
    assert_eq!(distinct_boards(&PLAIN), 1);
    assert_eq!(distinct_boards(&AugmentConfig { flip: true, ..PLAIN }), 2);
    assert_eq!(distinct_boards(&AugmentConfig { rotations: true, ..PLAIN }), 4);
    assert_eq!(distinct_boards(&AugmentConfig { rotations: true, flip: true, ..PLAIN }), 8);
    assert_eq!(distinct_boards(&AugmentConfig { rotations: true, rotation_count: 3, flip: true, ..PLAIN }), 6);
    assert_eq!(distinct_boards(&AugmentConfig { translate: true, ..PLAIN }), 4 * 6, "the stones span 4×2 of 7×7");
}

#[test]
fn a_shift_stays_within_its_reach_and_on_the_board() {
    let (rules, mut rng) = (gomoku(), rng());
    let actions = game(&rules, "a4 b4", 0).actions;
    let draw = |_| shift_randomly(&rules, &actions, 2, &mut rng).map(|shifted| (shifted.dx, shifted.dy)).unwrap();
    let expected = (0..=2).flat_map(|dx| (-2..=2).map(move |dy| (dx, dy)));
    assert_eq!((0..300).map(draw).collect::<BTreeSet<_>>(), expected.collect());
}

#[test]
fn the_outcome_is_the_movers_even_after_a_repeated_turn() {
    let rules = Rules::new(Pairs::default());
    // The first side fills cell 0; the second completes that column and so moves twice.
    let window = window_of(game(&rules, "0 4 1", 0));
    let samples = sample(&Sampler::new(&rules, &NetworkConfig::default(), &PLAIN, 0, 30), &window);
    for (policy, outcome) in samples.policy.chunks(8).zip(samples.wdl.chunks(3)) {
        assert_eq!(outcome, if policy[0] == 1.0 { [1.0, 0.0, 0.0] } else { [0.0, 0.0, 1.0] });
    }
}

#[test]
fn a_game_from_another_start_is_learned_from_there() {
    let variant = crate::games::registry().rules("gomoku:size=7,row=3,start=a1 b1//white").unwrap();
    let window = window_of(game(&variant, "c1", 0).with_variant(Some(variant)));
    let samples = sample(&Sampler::new(&gomoku(), &NetworkConfig::default(), &PLAIN, 0, 1), &window);
    assert_eq!(samples.planes[49..52], [1.0, 1.0, 0.0]);
    assert_eq!(samples.wdl, [0.0, 0.0, 1.0]);
}

#[test]
fn value_targets_blend_backwards_and_pass_over_forced_moves() {
    let mut game = game(&gomoku(), "b2 b3 c2", 0);
    game.targets[0].value = Some(Value::of(Side::First, -0.5));
    game.targets[2].value = Some(Value::DRAW);
    let targets: Vec<_> = game
        .value_targets(&ReplayConfig { td_lambda: 0.75, ..ReplayConfig::default() }, 1.0)
        .iter()
        .map(|target| target.to(Side::First))
        .collect();
    assert_eq!(targets, [0.25 * -0.5 + 0.75 * 0.75, 0.75, 0.75]);
}

#[test]
fn a_share_of_the_result_reaches_every_position() {
    let mut game = game(&gomoku(), "b2 b3 c2", 0);
    game.targets.iter_mut().for_each(|target| target.value = Some(Value::DRAW));
    let config = ReplayConfig { td_lambda: 0.0, result_share: 0.25, ..ReplayConfig::default() };
    assert_eq!(game.value_targets(&config, 1.0), [Value::of(Side::First, 0.25); 3]);
}

#[test]
fn no_value_target_exceeds_the_greatest_score_so_far() {
    let mut limit = entry::ValueLimit::default();
    let first_target = |score: f32| {
        let mut game = game(&gomoku(), "b2 b3 c2", 0);
        game.result = Value::from_seat(Side::First, &[score]);
        game.targets[0].value = Some(Value::from_seat(Side::First, &[1e12]));
        let config = ReplayConfig { td_lambda: 0.5, ..ReplayConfig::default() };
        game.targets[1..].iter_mut().for_each(|target| target.value = None);
        entry::Entry::new(game, &config, &mut limit).value_targets[0].to(Side::First)
    };
    assert_eq!([100.0, 500.0, 100.0].map(first_target), [100.0, 500.0, 300.0]);
}

#[test]
fn the_window_grows_ever_more_slowly_up_to_its_limit() {
    let config = ReplayConfig { min_window: 100, max_window: 600, ..ReplayConfig::default() };
    assert_eq!([0, 100, 1600, 1_000_000].map(|played| config.window(played)), [100, 100, 473, 600]);
    let (mut window, game) = (Window::new(&config, 0), game(&gomoku(), "b2 b3 c2 e3 d2", 0));
    for played in (5..5000).step_by(5) {
        window.add(game.clone());
        assert_eq!(window.positions(), config.window(played).next_multiple_of(5).min(played));
    }
}

#[test]
fn a_shard_reads_back_and_damage_is_never_read_as_games() {
    let (rules, folder) = (gomoku(), tempfile::tempdir().unwrap());
    let path = folder.path().join("shard.h5");
    let mut games = vec![game(&rules, "b2 b3 c2 e3 d2", 2), game(&rules, "a1", 1), game(&rules, "g7 f6", 0)];
    let variant = crate::games::registry().rules("gomoku:size=7,row=3,start=a1 b1//white").unwrap();
    games.insert(1, game(&variant, "c1", 0).with_variant(Some(variant)));
    games[0].targets[1] = SearchTarget {
        surprise: Some(0.25),
        policy: vec![(Action::new(3), 0.25), (Action::new(18), 0.75)],
        value: Some(Value::of(Side::Second, 0.5)),
        steps: 9,
    };
    shard::write(&path, &rules, &games, None).unwrap();
    let registry = crate::games::registry();
    assert_eq!(shard::read(&path, &rules, &registry).unwrap().games, games);
    let other_game = shard::read(&path, &Rules::new(Pairs::default()), &registry).unwrap_err().to_string();
    assert!(other_game.contains("holds gomoku:size=7,row=3"), "{other_game}");

    let bytes = std::fs::read(&path).unwrap();
    let is_damaged =
        || shard::read(&path, &rules, &registry).is_err_and(|error| error.kind() == crate::ErrorKind::Damaged);
    for at in (0..bytes.len()).step_by(7) {
        std::fs::write(&path, &bytes[..at]).unwrap();
        assert!(is_damaged(), "cut at {at}");
        let mut flipped = bytes.clone();
        flipped[at] ^= 4;
        std::fs::write(&path, flipped).unwrap();
        assert!(is_damaged(), "flipped at {at}");
    }
    games[0].targets[0].policy[0].1 = f32::NAN;
    assert!(shard::write(&path, &rules, &games, None).unwrap_err().to_string().contains("out of range"));
}

#[test]
fn only_the_last_positions_see_the_result_under_the_originals_rule() {
    let mut game = game(&gomoku(), "b2 b3 c2 e3 d2", 0);
    game.targets.iter_mut().for_each(|target| target.value = Some(Value::DRAW));
    let config = ReplayConfig { td_lambda: 0.0, final_len: 4, final_bias: 0.5, ..ReplayConfig::default() };
    let targets: Vec<_> = game.value_targets(&config, 1.0).iter().map(|target| target.to(Side::First)).collect();
    assert_eq!(targets, [0.0, 0.625, 0.875, 1.0, 1.0]);
}

#[test]
fn swapping_colours_changes_the_input_but_not_the_movers_result() {
    let (rules, window) = (gomoku(), window_of(game(&gomoku(), "b2 b3 c2 e3 d2", 4)));
    let network = NetworkConfig { colours: crate::game::Colours::Absolute, ..NetworkConfig::default() };
    let samples =
        sample(&Sampler::new(&rules, &network, &AugmentConfig { swap_colours: true, ..PLAIN }, 0, 40), &window);
    let seen: BTreeSet<_> =
        samples.planes.chunks(147).map(|input| [8, 49 + 8, 98].map(|at| input[at] as i32)).collect();
    assert_eq!(seen, [[1, 0, 1], [0, 1, -1]].into());
    assert!(samples.wdl.chunks(3).all(|outcome| outcome == [1.0, 0.0, 0.0]));
}

#[test]
fn surprising_positions_are_drawn_more_often_up_to_a_limit() {
    let mut game = game(&gomoku(), "b2 b3 c2 e3 d2", 2);
    game.targets.iter_mut().zip([0.0, 0.8, 50.0]).for_each(|(target, surprise)| target.surprise = Some(surprise));
    let (window, mut rng, mut counts) = (window_of(game), rng(), [0.0_f32; 3]);
    (0..10_000).for_each(|_| counts[window.draw(0, &mut rng).index] += 1.0);
    assert!(counts.iter().zip([1000.0, 3000.0, 6000.0]).all(|(a, b)| (a - b).abs() < 150.0), "{counts:?}");
}

#[test]
fn a_position_from_a_snapshot_is_the_one_that_the_whole_game_leads_to() {
    let rules = crate::games::registry().rules("chess").unwrap();
    let actions = rules.random_opening(60, &mut rng());
    let mut game = PlayedGame::of_moves(&rules, actions.clone(), Value::DRAW);
    game.targets.drain(..3);
    let entry = entry::Entry::new(game, &ReplayConfig::default(), &mut entry::ValueLimit::default());
    let mut position = rules.start();
    assert!(actions.len() > 40);
    for index in (0..actions.len() - 3).rev() {
        entry.load_position(&rules, index, &mut position);
        assert_eq!(position.moves(), &actions[..3 + index]);
        assert_eq!(position.key(), rules.after(&actions[..3 + index]).key());
    }
}

#[test]
fn a_position_without_a_policy_is_neither_counted_nor_drawn() {
    let rules = gomoku();
    let mut game = game(&rules, "b2 b3 c2 e3 d2", 1);
    for index in [0, 1, 3] {
        game.targets[index].policy.clear();
    }
    let window = window_of(game);
    assert_eq!(window.positions(), 1);
    let mut rng = rng();
    assert!((0..20).all(|sample| window.draw(sample, &mut rng).index == 2));
}

#[test]
fn the_final_ownership_and_score_take_the_movers_view_and_turn_with_the_board() {
    let rules = crate::games::registry().rules("go:size=5,komi=0.5").unwrap();
    // Black's wall on column c encloses two columns, and White's on column d one.
    let window = window_of(game(&rules, "c1 d1 c2 d2 c3 d3 c4 d4 c5 d5 pass pass", 10));
    let network = NetworkConfig { ownership: true, score: true, ..NetworkConfig::default() };
    let samples = sample(&Sampler::new(&rules, &network, &AugmentConfig::default(), 0, 60), &window);
    let inputs = samples.planes.chunks(11 * 25);
    for ((input, ownership), score) in inputs.zip(samples.ownership.chunks(25)).zip(&samples.score) {
        // The stones no longer change, so the input's two planes of areas are the final ones.
        let areas: Vec<_> = (0..25).map(|cell| input[6 * 25 + cell] - input[7 * 25 + cell]).collect();
        assert_eq!(ownership, areas);
        assert_eq!(*score, (areas.iter().sum::<f32>() / 5.0).tanh());
    }
    assert_eq!(samples.score.iter().map(|score| score.signum() as i32).collect::<BTreeSet<_>>(), [-1, 1].into());
}
