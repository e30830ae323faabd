use crate::game::{Occasion, Point, Position, Side, Turn};
use crate::games::registry;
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

#[test]
fn japanese_and_lenient_rules_forbid_only_the_immediate_recapture() {
    for game in ["go:size=5,rules=japanese", "go:size=5,lenient=true"] {
        assert!(after(game, KO).parse_action("b1").is_err());
        assert!(after(game, "b1 b2 a2 c2 pass d1 c1 a1").parse_action("b1").is_ok());
    }
    assert!(after("go:size=5", "b1 b2 a2 c2 pass d1 c1 a1").parse_foreign_action("b1").is_ok());
}

#[test]
fn under_tromp_taylor_several_stones_may_commit_suicide() {
    let before = "a1 a2 e5 b2 e4 c1";
    assert!(after("go:size=5,rules=chinese", before).parse_action("b1").is_err());
    let position = after("go:size=5,rules=tromp-taylor", &format!("{before} b1"));
    assert_eq!((position.picture().pieces.len(), position.count().unwrap().prisoners), (5, [0, 2]));
}

fn blacks_lead(position: &Position, dead: &[&str]) -> f32 {
    let dead: Vec<_> = dead.iter().map(|name| position.picture().labelled(name).unwrap()).collect();
    position.with_dead(&dead).unwrap().count().unwrap().lead(Side::First)
}

#[test]
fn a_stone_in_the_own_territory_costs_a_point_only_under_japanese_rules() {
    let walls = "c1 d1 c2 d2 c3 d3 c4 d4 c5 d5 pass a1";
    for (rules, lead, after_own_stone) in [("chinese", 5.0, 5.0), ("japanese", 6.0, 5.0)] {
        let game = format!("go:size=5,komi=0,rules={rules}");
        assert_eq!(blacks_lead(&after(&game, &format!("{walls} pass pass")), &["a1"]), lead);
        assert_eq!(blacks_lead(&after(&game, &format!("{walls} a5 pass pass")), &["a1"]), after_own_stone);
    }
    assert!(after("go:size=5", &format!("{walls} pass pass")).with_dead(&[Point { x: 0, y: 4 }]).is_err());
}

/// Each side has one eye, and they share the liberty on c1.
#[test]
fn eyes_in_seki_are_no_japanese_territory() {
    let black = "b1 a2 b2 c2 d3 e3 d4 d5";
    let white = "d1 d2 e2 a3 b3 c3 c4 c5";
    let territory = |rules: &str| {
        let count = after(&format!("go:size=5,rules={rules},start={black}/{white}/black"), "").count().unwrap();
        count.territory.map(|points| points.len())
    };
    assert_eq!([territory("chinese"), territory("japanese")], [[3, 5], [2, 4]]);
}

#[test]
fn the_played_out_game_has_the_japanese_result_within_half_a_point() {
    for (options, moves) in [
        ("", "c1 d1 c2 d2 c3 d3 c4 d4 c5 d5"),
        ("", "c1 pass c2 d2 c3 d3 c4 d4 c5 d5 a1 d1 a2"),
        (",handicap=2,start=c1 c2//white", "d1 c3 d2 c4 d3 c5 d4 pass d5"),
    ] {
        let position = after(&format!("go:size=5,rules=japanese{options}"), moves);
        let difference = blacks_lead(&position, &[]) - blacks_lead(&position.played_out().unwrap(), &[]);
        assert_eq!(difference.abs(), 0.5, "{moves}");
    }
}

#[test]
fn a_handicap_gives_white_the_first_move_and_under_chinese_rules_a_point_for_each_stone() {
    let start = after("go:size=19,handicap=4,rules=chinese", "");
    assert_eq!(start.rules().name(), "go:size=19,komi=0.5,rules=chinese,handicap=4");
    assert_eq!((start.turn(), start.komi()), (Turn::Move(Side::Second), Some(4.5)));
    for (size, stones) in [(5, 2), (5, 24), (9, 13), (19, 40)] {
        assert_eq!(after(&format!("go:size={size},handicap={stones}"), "").picture().pieces.len(), stones);
    }
}

#[test]
fn self_play_varies_the_komi_and_the_handicap_and_each_variant_is_made_again_from_its_name() {
    let rules = registry().rules("go:size=13").unwrap();
    let variants: Vec<_> = (0..200).map(|seed| rules.variant(Occasion::SelfPlay { seed }).unwrap()).collect();
    for variant in &variants {
        let again = registry().rules(&variant.name()).unwrap();
        assert_eq!((again.name(), again.start().key()), (variant.name(), variant.start().key()));
    }
    let handicaps = variants.iter().filter(|variant| variant.name().contains("handicap")).count();
    assert!((8..40).contains(&handicaps));
    assert!(variants.iter().any(|variant| variant.start().komi() < Some(0.0)));
}

/// The names of the stones that die in a ladder, and of the moves that begin one.
fn ladders(start: &str) -> Vec<String> {
    let position = after(&format!("go:size=19,start={start}"), "");
    let mut planes = vec![0.0; 2 * 361];
    position.encode_hints(&mut planes);
    let name = |cell: usize| position.picture().label(Point { x: cell % 19, y: cell / 19 });
    let names = |plane: &[f32]| (0..361).filter(|&cell| plane[cell] == 1.0).map(name).collect::<Vec<_>>().join(" ");
    planes.chunks(361).map(names).collect()
}

#[test]
fn a_ladder_works_unless_a_stone_across_the_board_breaks_it() {
    assert_eq!(ladders("c4 d3 e3/d4/black"), ["d4", "d5"]);
    assert_eq!(ladders("c4 d3 e3/d4 q15/black"), ["", ""]);
    assert_eq!(ladders("c4 d3 e3 d5/d4/white"), ["d4", ""]);
}
