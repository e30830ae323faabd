use crate::game::{Side, Turn};
use crate::games::tests::after;

fn refusal(moves: &str, text: &str) -> String {
    after("go:size=5", moves).parse_action(text).unwrap_err().to_string()
}

/// Black has just taken a stone at b1 by playing c1.
const KO: &str = "a1 b1 b2 c2 e5 d1 c1";

#[test]
fn a_ko_is_retaken_only_after_the_board_has_changed() {
    assert!(refusal(KO, "b1").contains("ko rule"));
    assert!(after("go:size=5", &format!("{KO} a5 a4")).parse_action("b1").is_ok());
    assert!(refusal(&format!("{KO} a5 pass b1"), "c1").contains("ko rule"));
}

/// Black adds a stone to b1, and White takes both. Taking one back would give the first board, now with White to move.
#[test]
fn superko_forbids_a_longer_cycle_whoever_is_to_move() {
    let start = "b1 b2 a2 c2 pass d1";
    assert!(after("go:size=5", start).parse_action("c1").is_ok());
    assert!(refusal(&format!("{start} c1 a1"), "b1").contains("ko rule"));
}

#[test]
fn suicide_is_refused_unless_it_captures() {
    assert!(refusal("a2 e5 b1", "a1").contains("suicide"));
    let position = after("go:size=5", "a2 a3 b1 b2 e5 c1 e4 a1");
    assert_eq!(position.picture().pieces.iter().filter(|piece| piece.side == Side::First).count(), 2);
}

#[test]
fn areas_and_komi_decide_after_two_passes() {
    let walls = "c1 d1 c2 d2 c3 d3 c4 d4 c5 d5 pass pass";
    assert_eq!(after("go:size=5", walls).score(), Some(("area", [15, 10])));
    for (komi, turn) in [("4.5", Turn::Won(Side::First)), ("5", Turn::Drawn), ("5.5", Turn::Won(Side::Second))] {
        assert_eq!(after(&format!("go:size=5,komi={komi}"), walls).turn(), turn);
    }
}

#[test]
fn an_own_eye_may_be_filled_but_makes_no_sense() {
    let position = after("go:size=5", "a2 e5 b1 e4 b2 e3");
    let eye = position.parse_action("a1").unwrap();
    let mut sensible = Vec::new();
    position.nearby(1, &mut sensible);
    assert!(!sensible.contains(&eye) && !sensible.contains(&position.parse_action("pass").unwrap()));
    assert_eq!(sensible.len(), 18);
}

#[test]
fn columns_skip_i_and_row_1_is_at_the_bottom() {
    let picture = after("go", "J1").picture();
    assert_eq!((picture.pieces[0].at.x, picture.pieces[0].at.y), (8, 8));
    assert!(after("go", "").parse_action("i5").is_err());
}
