use rand::seq::IndexedRandom;

use super::*;
use crate::game::{Position, Rules, conformance};
use crate::games::registry;
use crate::random::Purpose;

fn position(game: &str, moves: &str) -> Position {
    let rules = registry().rules(game).unwrap();
    rules.after(&rules.parse_moves(&moves.split_whitespace().collect::<Vec<_>>()).unwrap())
}

fn variants() -> impl Iterator<Item = Gomoku> {
    let sizes = [(5, 2), (5, 3), (5, 5), (6, 4), (9, 5), (8, 7)];
    [GomokuRule::Freestyle, GomokuRule::Standard]
        .into_iter()
        .flat_map(move |rule| sizes.map(|(size, row)| Gomoku::new(size, row, rule).unwrap()))
}

#[test]
fn every_variant_conforms_and_is_made_again_from_its_name() {
    for game in variants().chain(Gomoku::new(21, 5, GomokuRule::Standard)) {
        assert_eq!(registry().rules(&game.name()).unwrap().name(), game.name());
        conformance::check(game, 4).unwrap();
    }
}

#[test]
fn six_in_a_row_win_only_in_freestyle() {
    let moves = "a1 a9 b1 c9 c1 e9 e1 g9 f1 i9 d1";
    assert_eq!(position("gomoku:size=9", moves).turn(), Turn::Won(Side::First));
    assert_eq!(position("gomoku:size=9,rule=standard", moves).turn(), Turn::Move(Side::Second));
}

#[test]
fn a_row_does_not_wrap_round_the_edge() {
    assert_eq!(position("gomoku:size=5,row=3", "d1 a5 e1 c5 a2").turn(), Turn::Move(Side::Second));
}

/// The position after `side` has played `action`, whoever's turn it was.
fn after(game: &Gomoku, state: &GomokuState, side: Side, action: Action) -> GomokuState {
    let mut next = state.clone();
    next.turn = Turn::Move(side);
    game.play(&mut next, action);
    next
}

fn moves_where(game: &Gomoku, state: &GomokuState, side: Side, test: impl Fn(&GomokuState) -> bool) -> Vec<Action> {
    let mut legal = Vec::new();
    game.legal(state, &mut legal);
    legal.retain(|&action| test(&after(game, state, side, action)));
    legal
}

/// What is forced, by trying every move. A dead draw counts as nothing.
fn forced_by_trial(game: &Gomoku, state: &GomokuState, mover: Side, depth: usize) -> (Forced, Vec<Action>) {
    let wins = |state: &GomokuState, side| moves_where(game, state, side, |next| next.turn == Turn::Won(side));
    let forks = |state: &GomokuState, side| moves_where(game, state, side, |next| wins(next, side).len() > 1);
    let holds = |next: &GomokuState| !wins(next, mover).is_empty() || forks(next, !mover).is_empty();
    match (wins(state, mover), wins(state, !mover)) {
        (own, _) if !own.is_empty() => (Forced::Win { plies: 1 }, own),
        (_, threats) if threats.len() > 1 => (Forced::Loss { plies: 2 }, threats),
        (_, threats) if threats.len() == 1 => (Forced::Choice, threats),
        _ if depth == 1 => (Forced::Nothing, Vec::new()),
        _ => match (forks(state, mover), forks(state, !mover)) {
            (own, _) if !own.is_empty() => (Forced::Win { plies: 3 }, own),
            (_, threats) if threats.is_empty() => (Forced::Nothing, threats),
            (_, threats) => match moves_where(game, state, mover, holds) {
                defences if defences.is_empty() => (Forced::Loss { plies: 4 }, threats),
                defences => (Forced::Choice, defences),
            },
        },
    }
}

#[test]
fn forced_moves_are_those_that_trying_every_move_finds() {
    let (mut rng, mut seen) = (random::generator(0, Purpose::Check, &[]), std::collections::BTreeSet::new());
    for (game, depth) in [1, 2].into_iter().flat_map(|depth| variants().map(move |game| (game, depth))) {
        // With rows of two, an empty board has more pairs than are ever examined.
        for _ in (0..8).filter(|_| game.row > 2 || depth == 1) {
            let (mut state, mut dead) = (game.start(), false);
            while let Turn::Move(mover) = state.turn {
                let mut found = Vec::new();
                let forced = game.forced(&state, depth, &mut found);
                found.sort();
                seen.insert(format!("{forced:?}"));
                dead |= forced == Forced::Draw;
                let expected = forced_by_trial(&game, &state, mover, depth);
                assert_eq!((if dead { Forced::Nothing } else { forced }, found), expected, "{}", game.name());
                let action = *moves_where(&game, &state, mover, |_| true).choose(&mut rng).unwrap();
                game.play(&mut state, action);
            }
            assert!(!dead || state.turn == Turn::Drawn);
        }
    }
    assert_eq!(seen.len(), 7, "every kind of answer has been met: {seen:?}");
}

#[test]
fn the_prospects_hold_every_line_with_a_window_that_lacks_one_or_two_stones() {
    let mut rng = random::generator(0, Purpose::Check, &[]);
    for game in variants().chain(Gomoku::new(21, 5, GomokuRule::Standard)) {
        let mut state = game.start();
        while let Turn::Move(mover) = state.turn {
            for side in Side::BOTH {
                let Prospects { one_short, two_short } = state.prospects[side.index()];
                for (number, (_, own, empty)) in game.lines(&state, side).enumerate() {
                    let is_in = |lines: LineSet| lines.numbers().any(|member| member == number);
                    assert!(is_in(one_short) || windows::single_gaps(own, empty, game.row) == 0, "{}", game.name());
                    assert!(is_in(two_short) || windows::double_gaps(own, empty, game.row) == 0, "{}", game.name());
                }
            }
            let action = *moves_where(&game, &state, mover, |_| true).choose(&mut rng).unwrap();
            game.play(&mut state, action);
        }
    }
}

#[test]
fn a_wrong_move_is_explained() {
    let position = position("gomoku:size=9", "e5");
    assert_eq!(position.parse_action("E5").unwrap_err().to_string(), "`E5` is already taken");
    for text in ["j1", "a10", "a0", "", "é5", "5e", "a+1", "a"] {
        assert!(position.parse_action(text).unwrap_err().to_string().ends_with("from a1 to i9"), "{text}");
    }
}

#[test]
fn the_benchmark_has_104_openings_around_the_centre() {
    for (size, first) in [(5, "c3 c2 c1"), (9, "e5 e4 e3"), (20, "k11 k10 k9")] {
        let rules = Rules::new(Gomoku::new(size, 5, GomokuRule::Freestyle).unwrap());
        let openings = rules.benchmark_openings();
        assert_eq!((openings.len(), rules.move_names(&openings[0]).join(" ")), (104, first.to_owned()));
    }
}

#[test]
fn fial_counts_the_first_stone() {
    let game = Gomoku::new(9, 5, GomokuRule::Freestyle).unwrap();
    let along_the_row = |state: &GomokuState| {
        let Point { y, .. } = game.point(state.last.unwrap());
        (2..7).map(|x| Point { x, y }).find(|&at| game.is_empty(state, at)).map(|at| Action::new(9 * y + at.x)).unwrap()
    };
    assert_eq!(game.probe(&mut |states| Ok(states.iter().map(along_the_row).collect())).unwrap(), [("fial", 5.0)]);
}
