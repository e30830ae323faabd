//! The laws that every game keeps, and the fine points of the games other than Gomoku.

use super::registry;
use crate::game::{Action, Forced, Point, Position, Rules, Side, Turn, conformance};
use crate::random::{self, Purpose};

pub(super) fn after(game: &str, moves: &str) -> Position {
    let rules = registry().rules(game).unwrap();
    rules.after(&rules.parse_moves(&moves.split_whitespace().collect::<Vec<_>>()).unwrap())
}

#[test]
fn every_game_conforms_and_reads_its_own_name() {
    let games = [
        ("gomoku:size=7,rule=renju", 30),
        ("connect4", 30),
        ("connect4:rows=1,cols=5", 5),
        ("connect4:rows=30,cols=3", 5),
        ("dots", 20),
        ("dots:rows=2,cols=4", 20),
        ("dots:rows=10,cols=10", 1),
        ("twixt:size=5", 100),
        ("twixt:size=8,cross=true", 10),
        ("twixt:swap=false", 1),
        ("gomoku:rows=3,cols=7,row=3", 20),
        ("gomoku:rows=9,cols=5,row=4,rule=caro", 20),
        ("gomoku:size=3,row=3", 20),
        ("go:size=5", 20),
        ("go:size=8,komi=-3", 2),
        ("go:size=5,rules=japanese,handicap=2", 10),
        ("go:size=5,rules=tromp-taylor", 10),
        ("go:size=5,rules=chinese,lenient=true,start=a1 c3/b2/white", 10),
        ("hex:size=4,start=a1 c3/b2/white", 10),
        ("othello:size=4,start=b2 b3/c2 c3/white", 10),
        ("othello", 5),
        ("othello:size=4", 50),
        ("othello:size=12", 1),
        ("hex:size=3", 100),
        ("hex:size=8,swap=false", 5),
        ("hex:size=19", 1),
        ("tictactoe", 50),
        ("dots:players=3", 20),
        ("dots:rows=2,cols=4,players=4", 20),
        ("backgammon", 20),
        ("2048", 5),
        ("chess", 5),
        ("chess:fen=r3k2r/1P4P1/8/8/8/8/1p4p1/R3K2R b KQkq -", 10),
    ];
    for (name, count) in games {
        let rules = registry().rules(name).unwrap();
        conformance::check_rules(&rules, count).unwrap();
        assert_eq!(registry().rules(&rules.name()).unwrap().name(), rules.name());
    }
}

/// Whether `side` can force a win within `plies`.
fn wins(position: &Position, side: Side, plies: u32) -> bool {
    let mut next = position.legal_actions().into_iter().map(|action| wins(&position.then(action), side, plies - 1));
    match position.turn() {
        Turn::Move(mover) if plies > 0 && mover == side => next.any(|won| won),
        Turn::Move(_) if plies > 0 => next.all(|won| won),
        turn => turn == Turn::Won(side),
    }
}

fn check_proofs(rules: &Rules, position: &Position) -> usize {
    let (mover, mut listed) = (position.turn().mover().unwrap(), Vec::new());
    let lost = |action: &Action| wins(&position.then(*action), !mover, 1);
    let holds = match position.forced(2, &mut listed) {
        Forced::Win { plies } => listed.iter().all(|&action| wins(&position.then(action), mover, plies - 1)),
        Forced::Loss { plies } => wins(position, !mover, plies),
        Forced::Choice => position.legal_actions().iter().all(|action| listed.contains(action) || lost(action)),
        Forced::Nothing | Forced::Draw => return 0,
    };
    assert!(holds, "{} after {:?}", rules.name(), rules.move_names(position.moves()));
    1
}

#[test]
fn what_the_rules_prove_survives_a_full_search() {
    use rand::seq::IndexedRandom;
    let rooks = "chess:fen=7k/8/8/8/8/8/RR6/K5Q1 w - - 80 1";
    let gomokus = ["gomoku:size=7,rule=renju", "gomoku:size=6,row=3,rule=caro", "gomoku:size=6,row=3,rule=caro6"];
    for name in ["connect4", "dots:rows=2,cols=2", "twixt:size=6", "hex:size=4", rooks].into_iter().chain(gomokus) {
        let (rules, mut proofs) = (registry().rules(name).unwrap(), 0);
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for _ in 0..60 {
            let mut position = rules.start();
            while let Some(&action) = position.legal_actions().choose(&mut rng) {
                proofs += check_proofs(&rules, &position);
                position.play(action);
            }
        }
        assert!(proofs >= 10, "{name}: {proofs}");
    }
}

/// A game that ends early counts once, as in the published counts.
#[test]
fn othello_and_tic_tac_toe_have_the_known_numbers_of_games() {
    fn count(position: &Position, depth: usize) -> u64 {
        match position.legal_actions() {
            actions if depth == 0 || actions.is_empty() => 1,
            actions => actions.into_iter().map(|action| count(&position.then(action), depth - 1)).sum(),
        }
    }
    let counts: Vec<_> = (1..=9).map(|depth| count(&after("othello", ""), depth)).collect();
    assert_eq!(counts, [4, 12, 56, 244, 1396, 8200, 55_092, 390_216, 3_005_288]);
    assert_eq!(count(&after("tictactoe", ""), 9), 255_168);
}

#[test]
fn an_othello_player_passes_only_without_a_move() {
    assert!(after("othello", "").parse_action("pass").is_err());
    let stuck = after("othello", "d3 c3 b3 b2 f5 a3 a1 c1");
    assert_eq!(stuck.line_names(&stuck.legal_actions()), ["pass"]);
}

#[test]
fn a_hex_cell_touches_along_one_diagonal_only() {
    assert_eq!(after("hex:size=3", "c1 a1 b2 a2 a3").turn(), Turn::Won(Side::First));
    assert_eq!(after("hex:size=3", "a1 c1 b2 a2 c3").turn(), Turn::Move(Side::Second));
    let swapped = after("hex", "c4 swap").picture().pieces;
    assert_eq!((swapped.len(), swapped[0].at.name(), swapped[0].side), (1, "d3".to_owned(), Side::Second));
}

#[test]
fn a_caro_row_needs_one_end_that_no_stone_blocks() {
    let is_won = |rule: &str, moves: &str| after(&format!("gomoku:rule={rule}"), moves).turn().mover().is_none();
    assert!(!is_won("caro", "b1 a1 c1 g1 d1 a9 e1 c9 f1"));
    assert!(is_won("caro", "a1 f1 b1 e9 c1 a9 d1 c9 e1"));
    let six = "b1 a1 c1 h1 d1 a9 f1 c9 g1 e9 e1";
    assert!(!is_won("caro", six) && is_won("caro6", six));
}

#[test]
fn the_near_holes_of_twixt_are_within_a_knights_move() {
    let mut near = Vec::new();
    after("twixt", "l12").nearby(1, &mut near);
    assert_eq!(near.len(), 5 * 5 - 1 + 1, "with the swap");
}

#[test]
fn a_side_of_twixt_owns_the_holes_that_only_it_could_join_to_a_goal() {
    let position = after("twixt:size=8", "c1 a5");
    let owners = |side, holes: [&str; 4]| {
        let mut cells = [0.0; 64];
        assert!(position.ownership(side, &mut cells));
        holes.map(|hole| Point::parse(hole, 8).unwrap()).map(|at| cells[8 * at.y + at.x])
    };
    assert_eq!(owners(Side::First, ["d3", "c4", "b3", "e5"]), [1.0, -1.0, 0.0, 0.0]);
    // The second side sees the board transposed.
    assert_eq!(owners(Side::Second, ["c4", "d3", "c2", "e5"]), [-1.0, 1.0, 0.0, 0.0]);
}

#[test]
fn closing_a_box_keeps_the_turn() {
    let position = after("dots", "0 3 4 7");
    assert_eq!((position.turn(), position.score()), (Turn::Move(Side::Second), Some(("boxes", [0, 1]))));
}

#[test]
fn the_swap_hands_over_the_peg_in_its_mirror_place() {
    let picture = after("twixt", "e15 swap").picture();
    let pegs: Vec<_> = picture.pieces.iter().map(|peg| (peg.at.name(), peg.side)).collect();
    assert_eq!(pegs, [("o5".to_owned(), Side::Second)]);
    assert!(after("twixt", "e15 swap").parse_action("e15").is_ok());
}

#[test]
fn own_links_cross_only_where_that_is_allowed() {
    let links = |game| after(game, "c3 h8 e4 h10 c4 h12 e3").picture().lines.len();
    assert_eq!((links("twixt"), links("twixt:cross=true")), (1, 2));
}

#[test]
fn san_is_read_in_any_case_and_castling_is_written_as_the_kings_move() {
    let rules = registry().rules("chess").unwrap();
    let moves = ["e4", "E5", "nf3", "NC6", "bb5", "a6?!", "Bxc6", "BXC6", "0-0", "G8F6"];
    let names = rules.move_names(&rules.parse_moves(&moves).unwrap());
    assert_eq!(names[4..], ["f1b5", "a7a6", "b5c6", "b7c6", "e1g1", "g8f6"]);
    for wrong in ["e1h1", "Kh1", "kh1", "e1g1q", "", "é"] {
        assert!(after("chess", "e4 e5 Nf3 Nc6 Bb5 a6").parse_action(wrong).is_err(), "{wrong}");
    }
}
