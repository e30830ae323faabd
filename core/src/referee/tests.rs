use super::*;
use crate::Bot;
use crate::games::registry;

/// Black has six columns of 9×9 and White three. White's stone on e9 is dead, and Black is to move.
const WALLS: &str = "f9 g9 f8 g8 f7 g7 f6 g6 f5 g5 f4 g4 f3 g3 f2 g2 f1 g1 c7 e9 c3 h3 d5 h7";

fn after(game: &str, moves: &str) -> Position {
    registry().rules(game).unwrap().position(&moves.split(' ').collect::<Vec<_>>()).unwrap()
}

fn answer(player: &str, position: &Position) -> (String, bool) {
    let mut bot = Bot::load(player, Some(&position.rules().name()), &registry()).unwrap();
    let result = bot.analyze(position).unwrap();
    (position.action_name(result.action), result.resigns)
}

#[test]
fn a_dead_stone_is_removed_only_under_rules_that_do_so() {
    let end = format!("{WALLS} pass pass");
    for (rules, lead) in [("area", -22.5), ("tromp-taylor", -22.5), ("chinese", 20.5), ("japanese", 20.5)] {
        let count = settle(&after(&format!("go:komi=6.5,rules={rules}"), &end)).count().unwrap();
        assert_eq!((count.lead(Side::First), count.dead.len()), (lead, usize::from(lead > 0.0)), "{rules}");
    }
}

#[test]
fn an_unfinished_game_is_not_settled() {
    assert!(settle(&after("go:rules=chinese", WALLS)).count().unwrap().dead.is_empty());
}

#[test]
fn no_stone_is_dead_in_the_opening_of_a_handicap_game() {
    let position = after("go:size=19,rules=chinese,handicap=4", "r14 o17 c14");
    assert_eq!(with_dead_stones(&position).count().unwrap().dead, []);
}

#[test]
fn a_game_that_reaches_its_limit_of_moves_stays_drawn() {
    let mut position = registry().rules("go:size=5,rules=japanese").unwrap().start();
    while position.turn().mover().is_some() {
        position = position.then(position.legal_actions()[0]);
    }
    assert_eq!(position.moves().len(), 500);
    assert_eq!(settle(&position).turn(), crate::game::Turn::Drawn);
}

#[test]
fn a_bot_passes_beside_a_dead_stone_unless_the_rules_need_it_captured() {
    let moves = "f9 g9 f8 g8 f7 g7 f6 g6 f5 g5 f4 g4 f3 g3 f2 g2 f1 g1 b8 e9 d7 h2 b6 h4 d5 h6 b4 h8 d3 j5 b2 pass";
    assert_eq!(answer("go9:sims=100", &after("go:rules=japanese", moves)).0, "pass");
    assert_ne!(answer("go9:sims=100", &after("go", moves)).0, "pass");
}

#[test]
fn a_bot_resigns_a_lost_game_unless_it_is_told_not_to_and_never_fills_its_eyes() {
    // White has only a living corner, and Black the rest.
    let start = "start=a3 b3 c3 d3 e3 e2 e1 b5 d5 f5 f3 g2 g4 a6 c6 e6 g6 b7 d7 f7/a2 b2 c2 d2 d1 b1/white";
    let position = registry().rules(&format!("go:size=7,{start}")).unwrap().start();
    assert!(answer("go9:sims=100", &position).1);
    let (name, resigns) = answer("go9:sims=100,resign=never", &position);
    assert!(!resigns && name != "a1" && name != "c1");
}

#[test]
fn a_doubtful_stone_is_dead_if_it_would_spoil_a_territory() {
    let end = after("go:rules=chinese", &format!("{WALLS} pass pass"));
    let owner = |cell: usize| if cell % 9 <= 5 { 0.95 } else { -0.95 };
    let mut ownership = Ownership { width: 9, cells: (0..81).map(owner).collect() };
    ownership.cells[4] = -0.4;
    let dead = |marked: Position| marked.count().unwrap().dead.len();
    assert_eq!(dead(agreement::mark_dead(&end, &chains(&end), &ownership)), 1);
    assert_eq!(dead(agreement::mark_dead_quickly(&end, &chains(&end), &ownership)), 0);
}
