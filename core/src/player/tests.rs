use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::*;
use crate::eval::testing::Ignorant;
use crate::eval::{Batch, Evaluator};
use crate::game::Rules;
use crate::random::{self, Purpose};

fn rules() -> Rules {
    crate::games::registry().rules("gomoku:size=9").unwrap()
}

fn bot(text: &str) -> Bot {
    Bot::load(text, Some("gomoku:size=9"), &crate::games::registry()).unwrap()
}

fn after(moves: &str) -> Position {
    rules().after(&rules().parse_moves(&moves.split_whitespace().collect::<Vec<_>>()).unwrap())
}

fn rng() -> Rng {
    random::generator(0, Purpose::Check, &[])
}

fn decide(text: &str, moves: &str) -> SearchResult {
    bot(text).analyze(&after(moves)).unwrap()
}

/// The share of many tries in which the commonest move is played.
fn commonest_share(text: &str, tries: usize) -> f32 {
    let mut counts = BTreeMap::new();
    for action in bot(text).player().moves(&vec![after("e5 e6 f5"); tries], &mut rng(), &Stop::new()).unwrap() {
        *counts.entry(action).or_insert(0.0) += 1.0 / tries as f32;
    }
    counts.into_values().fold(0.0, f32::max)
}

fn analyze(player: &str, game: &str, moves: &[&str], seed: u64) -> (String, SearchResult) {
    let mut bot = Bot::load(player, Some(game), &crate::games::registry()).unwrap().with_seed(seed);
    let position = bot.rules().position(moves).unwrap();
    let result = bot.analyze(&position).unwrap();
    (position.action_name(result.action), result)
}

#[test]
fn with_more_moves_than_playouts_the_order_of_the_moves_decides_nothing() {
    let moves: std::collections::BTreeSet<_> =
        (0..12).map(|seed| analyze("mcts:rollouts=30", "hex", &[], seed).0).collect();
    assert!(moves.len() >= 10, "{moves:?}");
    let (name, _) = analyze("mcts:rollouts=40", "twixt", &["l12", "m14"], 1);
    assert!(("j".."p").contains(&name.as_str()), "{name}");
}

#[test]
fn with_more_moves_than_playouts_a_win_is_still_taken() {
    let columns = (1..=10).flat_map(|row| [format!("k{row}"), format!("a{row}")]).collect::<Vec<_>>();
    let moves: Vec<_> = columns.iter().map(String::as_str).collect();
    for seed in 0..5 {
        assert_eq!(analyze("mcts:rollouts=5", "hex:swap=false", &moves, seed).1.mate, Some(1));
    }
}

#[test]
fn a_proven_result_has_its_plies_and_its_whole_line() {
    let open_three = ["d5", "a1", "e5", "a9", "f5", "i1"];
    let (_, won) = analyze("gomoku9", "gomoku:size=9", &open_three, 1);
    assert_eq!((won.mate, won.line.len(), won.candidates[0].mate), (Some(3), 3, Some(3)));
    let (_, lost) = analyze("gomoku9", "gomoku:size=9", &[&open_three[..], &["g5"]].concat(), 1);
    assert_eq!((lost.mate, lost.line.len()), (Some(-2), 2));
    assert_eq!(analyze("gomoku9:sims=10", "gomoku:size=9", &["e5"], 1).1.mate, None);
}

#[test]
fn memory_bounds_a_search_of_any_length() {
    let (_, result) = analyze("gomoku9:sims=1000000000,memory=1", "gomoku:size=9", &["e5"], 1);
    assert!((300..3000).contains(&result.simulations), "{}", result.simulations);
}

#[test]
fn a_managers_budget_replaces_only_the_default_simulations() {
    let visits = |player: &str| {
        let mut bot = Bot::load(player, None, &crate::games::registry()).unwrap();
        let limits = Limits { visits: Some(700), overrides_default: true, ..Limits::default() };
        bot.analyze_within(&bot.rules().start(), limits).unwrap().simulations
    };
    assert_eq!([visits("connect4"), visits("connect4:sims=400")], [700, 401]);
}

#[test]
fn every_searching_player_takes_a_win() {
    for text in
        ["mcts", "mcts:select=weighted", "alphabeta:value=gomoku9", "minimax:value=gomoku9", "gomoku9:time=50ms"]
    {
        assert_eq!(decide(text, "a1 e5 a2 e6 a3 f6 a4 g9").action, after("").parse_action("a5").unwrap(), "{text}");
    }
}

#[test]
fn a_level_goes_from_uniform_through_the_policy_to_greedy() {
    let likeliest = decide("gomoku9:sims=0", "e5 e6 f5").top(1)[0].1;
    let [uniform, sampled, greedy] =
        [0.0, 0.5, 1.0].map(|level| commonest_share(&format!("gomoku9:level={level}"), 800));
    assert!(uniform < 0.04 && (sampled - likeliest).abs() < 0.06 && greedy > 0.999, "{uniform} {sampled} {greedy}");
}

#[test]
fn only_noise_and_temperature_vary_a_search() {
    assert!(commonest_share("gomoku9:sims=24", 20) > 0.999);
    for option in ["temperature=1", "noise=1"] {
        assert!(commonest_share(&format!("gomoku9:sims=24,{option}"), 20) < 0.99, "{option}");
    }
}

#[test]
fn each_symmetry_sees_the_turned_board_and_the_others_combine_them() {
    let fixed: Vec<_> = (0..8).map(|number| decide(&format!("gomoku9:sims=0,symmetry={number}"), "c2 e6 f4")).collect();
    let (mirrored, at) = (decide("gomoku9:sims=0", "g2 e6 d4"), |action: Action| action.index());
    assert_eq!((fixed[4].value, at(fixed[4].action) % 9), (mirrored.value, 8 - at(mirrored.action) % 9));

    let [average, value, probability, random] = ["average", "best_value", "best-probability", "random"]
        .map(|view| decide(&format!("gomoku9:sims=0,symmetry={view}"), "c2 e6 f4"));
    let mean = |number: &dyn Fn(&SearchResult) -> f32| fixed.iter().map(number).sum::<f32>() / 8.0;
    assert!((average.value.unwrap() - mean(&|one| one.value.unwrap())).abs() < 1e-6);
    assert!((0..78).all(|index| (average.policy[index].1 - mean(&|one| one.policy[index].1)).abs() < 1e-6));
    assert!(fixed.iter().all(|one| one.value <= value.value && one.top(1)[0].1 <= probability.top(1)[0].1));
    assert!(fixed.iter().any(|one| one.value == random.value));
}

#[test]
fn a_tree_is_kept_along_the_game_and_dropped_elsewhere() {
    for (text, new_visits) in [("gomoku9:sims=200", 201), ("mcts:rollouts=500", 501)] {
        let mut bot = bot(text);
        let mut position = after("e5 e6");
        let first = bot.analyze(&position).unwrap();
        first.line[..2].iter().for_each(|&action| position.play(action));
        assert!(bot.analyze(&position).unwrap().simulations >= new_visits, "{text}");
        assert_eq!(bot.analyze(&after("a1 b2")).unwrap().simulations, new_visits);
    }
}

#[test]
fn smart_accept_saves_visits_and_smart_root_spreads_them() {
    let [plain, early, spread] = ["", ",smart_accept=true", ",smart_root=true"]
        .map(|option| decide(&format!("gomoku9:sims=60{option}"), "e5 e6 f5"));
    assert!(early.action == plain.action && early.simulations < plain.simulations);
    let top = spread.top(2);
    assert!((top[0].1 - top[1].1) * 60.0 < 2.1, "{top:?}");
}

#[test]
fn a_forced_move_takes_no_time_and_a_tree_keeps_within_its_memory() {
    assert!(decide("gomoku9:time=600", "a1 e5 a2 e6 a3 f6 a4").simulations <= 32);
    let limits = Limits { bytes: Some(500_000), ..Limits::default() };
    let visits = bot("gomoku9:sims=1000").analyze_within(&after("e5"), limits).unwrap().simulations;
    assert!((370..470).contains(&visits), "{visits}");
}

#[test]
fn a_lost_game_is_resigned_only_with_a_threshold() {
    let lost = "d5 a1 e5 a9 f5 i1 g5";
    assert!(decide("gomoku9:resign=0.9", lost).resigns);
    assert!(!decide("gomoku9", lost).resigns && !decide("gomoku9:sims=9,resign=0.9", "e5").resigns);
}

#[test]
fn candidates_share_the_visits_and_each_has_its_line() {
    let result = decide("gomoku9:sims=200", "e5 e6 f5");
    let visits: Vec<_> = result.candidates.iter().map(|candidate| candidate.visits).collect();
    assert!(visits.is_sorted_by(|a, b| a >= b));
    assert_eq!(visits.iter().sum::<u32>(), 200);
    assert_eq!(result.candidates[0].line, result.line);
    assert!((result.candidates[0].value - result.value.unwrap()).abs() < 0.2);
    assert!((result.wdl.unwrap().value() - result.value.unwrap()).abs() < 1e-6);
}

#[test]
fn a_candidates_prior_is_the_raw_policys_at_any_policy_temperature() {
    let raw: BTreeMap<_, _> = decide("gomoku9:sims=0", "e5 e6").policy.into_iter().collect();
    let mut breadths = Vec::new();
    for temperature in [0.7, 1.5, 4.0] {
        let candidates = decide(&format!("gomoku9:sims=200,policy_temperature={temperature}"), "e5 e6").candidates;
        for candidate in &candidates {
            assert!((candidate.prior - raw[&candidate.action]).abs() < 1e-4, "{temperature}: {candidate:?}");
        }
        breadths.push(candidates.len());
    }
    assert!(breadths[0] < breadths[2], "{breadths:?}");
}

#[test]
fn a_game_has_its_own_exploration_unless_the_player_is_given_one() {
    let visits = |options: &str| -> Vec<_> {
        let (_, result) = analyze(&format!("othello:sims=100{options}"), "othello", &["f5", "d6"], 1);
        result.candidates.iter().map(|candidate| (candidate.action, candidate.visits)).collect()
    };
    assert_eq!(visits(""), visits(",cpuct=0.7,policy_temperature=2"));
    assert_ne!(visits(""), visits(",cpuct=5"));
    assert_ne!(visits(""), visits(",policy_temperature=0.5"));
}

#[test]
fn a_game_does_not_depend_on_those_that_are_searched_with_it() {
    let positions = ["e5", "e5 e6", "d4 e6 f5"].map(after);
    for text in ["gomoku9:sims=30,symmetry=random,temperature=1", "mcts:rollouts=90"] {
        let bot = bot(text);
        let together = bot.player().analyze(&positions, &mut rng(), &Stop::new()).unwrap();
        let mut rng = rng();
        for (position, expected) in positions.iter().zip(together) {
            let alone = bot.with_generator(&mut rng).analyze(position).unwrap();
            assert_eq!((alone.action, alone.policy), (expected.action, expected.policy), "{text}");
        }
    }
}

#[test]
fn a_stop_ends_every_search_that_could_take_long() {
    let stop = Stop::new();
    stop.request();
    for text in ["alphabeta:depth=30", "gomoku9:sims=100000", "mcts:rollouts=100000"] {
        let error = bot(text).analyze_within(&after("e5 e6"), Limits::until(&stop)).unwrap_err();
        assert_eq!(error.kind(), crate::ErrorKind::Interrupted, "{text}");
        assert!(bot(text).analyze_until(&after("e5 e6"), &stop).unwrap().simulations < 100, "{text}");
    }
}

#[test]
fn a_bot_refuses_a_position_of_another_game() {
    let other = crate::games::registry().rules("gomoku:size=7").unwrap().start();
    assert!(bot("gomoku9").analyze(&other).unwrap_err().to_string().contains("gomoku:size=7"));
}

#[test]
fn threads_that_share_a_tree_lose_no_visit() {
    let threads = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(600);
    let limits =
        Limits { deadline: Some(deadline), overrides_default: true, threads: Some(&threads), ..Limits::default() };
    let result = bot("gomoku9:memory=1").analyze_within(&after("e5"), limits).unwrap();
    assert!(result.simulations > 300);
    assert_eq!(
        result.candidates.iter().map(|candidate| candidate.visits as usize).sum::<usize>(),
        result.simulations - 1
    );
}

#[test]
fn a_cpu_gets_single_leaves_at_first_and_a_device_gets_batches() {
    struct Recorder {
        batch_size: Option<usize>,
        batches: Mutex<Vec<usize>>,
    }
    impl Evaluator for Recorder {
        fn evaluate(&self, batch: &mut Batch) -> crate::Result<()> {
            self.batches.lock().unwrap().push(batch.len());
            Ignorant.evaluate(batch)
        }
        fn batch_size(&self) -> Option<usize> {
            self.batch_size
        }
    }

    let threads = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(600);
    let limits =
        Limits { deadline: Some(deadline), overrides_default: true, threads: Some(&threads), ..Limits::default() };
    let batches = |batch_size, options| {
        let recorder = Arc::new(Recorder { batch_size, batches: Mutex::default() });
        let mut bot = Bot::with_evaluator(&rules(), Arc::clone(&recorder) as _, options).unwrap();
        bot.analyze_within(&after("e5"), limits).unwrap();
        recorder.batches.lock().unwrap().clone()
    };
    for options in ["memory=2", "sims=1000"] {
        let on_cpu = batches(None, options);
        assert_eq!(on_cpu[..200], [1; 200]);
        assert!(on_cpu.iter().any(|&leaves| leaves > 1));
        assert!(batches(Some(64), options)[1] > 1);
    }
}

#[test]
fn a_chain_of_fours_is_proven_without_a_simulation_unless_the_depth_is_too_small() {
    let moves = ["h8", "g8", "i8", "a1", "j8", "a3", "k9", "a5", "k10", "o1"];
    let (_, deep) = analyze("gomoku15:sims=1", "gomoku", &moves, 1);
    assert!(deep.mate.is_some_and(|plies| plies >= 5 && deep.line.len() == plies as usize), "{:?}", deep.mate);
    assert_eq!(analyze("gomoku15:sims=1,rule_depth=1", "gomoku", &moves, 1).1.mate, None);
}
