//! Comments, marks and tags come through a change of format.

use std::path::Path;

use super::writer::Encoded;
use super::*;
use crate::games::registry;

fn read(name: &str, text: &str) -> Vec<Record> {
    let given = Given { annotations: true, ..Given::default() };
    Reader::new(Path::new(name), text.as_bytes(), &registry(), given).all(&mut drop).unwrap()
}

/// The text of a file after a way through JSON Lines, on one line.
fn rewritten(name: &str, text: &str) -> String {
    let write = |name: &str, records: &[Record]| {
        let Encoded { text, warning } = encode(Path::new(name), records, &registry()).unwrap();
        assert_eq!(warning, None);
        text
    };
    write(name, &read("a.jsonl", &write("a.jsonl", &read(name, text)))).replace('\n', " ")
}

#[test]
fn pgn_keeps_its_tags_comments_glyphs_and_variations() {
    let moves = "{Start} 1. e4!? {best\nby test} (1. d4 $14 {solid} d5 (1... f5 ;Dutch\n)) e5 1-0";
    let text = rewritten("a.pgn", &format!("[Event \"Cup\"]\n[WhiteElo \"2700\"]\n[Result \"1-0\"]\n\n{moves}"));
    assert!(text.starts_with("[Event \"Cup\"]") && text.contains("[Result \"1-0\"] [WhiteElo \"2700\"]"), "{text}");
    let expected = "{Start} 1. e4 $5 {best by test} ( 1. d4 $14 {solid} 1... d5 ( 1... f5 {Dutch} ) ) 1... e5 1-0";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn sgf_keeps_its_rules_margin_comments_and_marks() {
    let root = "GM[1]SZ[9]RU[Japanese]KM[6.5]RE[W+3.5]EV[Cup]C[A \\] game]";
    let text = rewritten("a.sgf", &format!("(;{root};C[first]B[ee]LB[aa:1][bb:2](;W[cc];B[]C[pass])(;W[gg]C[other]))"));
    assert!(text.contains("RU[Japanese]KM[6.5]PB[]PW[]RE[W+3.5]EV[Cup]C[A \\] game]"), "{text}");
    assert!(text.contains(";B[ee]LB[aa:1][bb:2]C[first](;W[cc];B[]C[pass]) (;W[gg]C[other]))"), "{text}");
}

#[test]
fn a_comment_stays_with_its_move_after_stones_that_are_set_up() {
    let text = rewritten("a.sgf", "(;GM[4]SZ[15]AB[hh]AW[ii];B[aa]C[here];W[bb])");
    assert!(text.contains(";W[ii];B[aa]C[here];W[bb]"), "{text}");
}

#[test]
fn a_comment_cannot_break_out_of_its_place() {
    let note = r#""notes": {"1": {"comment": "} 2. d4 [Event \"x\"] ];W[aa]", "marks": [["W", "aa"], ["];", "x"]]}}"#;
    for (name, game, first_move) in [("a.pgn", "chess", "e2e4"), ("a.sgf", "go", "e5")] {
        let line = format!(r#"{{"game": "{game}", "moves": ["{first_move}"], {note}}}"#);
        let text = encode(Path::new(name), &read("a.jsonl", &line), &registry()).unwrap().text;
        let [copy] = &read(name, &text)[..] else { panic!("{text}") };
        assert!(copy.actions.len() == 1 && copy.notes[&1].comment.ends_with("];W[aa]"), "{text}");
    }
}

#[test]
fn a_format_without_room_for_comments_says_so() {
    let records = read("a.sgf", "(;GM[4]SZ[15];B[hh]C[centre])");
    let warning = encode(Path::new("a.psq"), &records, &registry()).unwrap().warning.unwrap();
    assert!(warning.to_string().contains("no room for comments"));
}

#[test]
fn a_double_forfeit_is_no_castling() {
    let game = |moves: &str| format!("[Result \"0-0\"]\n\n{moves} 0-0\n\n");
    let opening = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5";
    let text = [game(opening), game("1. e4 e5"), game(&format!("{opening} 4. 0-0"))].concat();
    assert_eq!(read("a.pgn", &text).iter().map(|record| record.actions.len()).collect::<Vec<_>>(), [6, 2, 7]);
    assert!(rewritten("a.pgn", &text).contains("[Result \"0-0\"]"));
}

#[test]
fn a_bad_line_costs_only_its_own_game() {
    let good = r#"{"game": "tictactoe", "moves": ["a1"]}"#;
    assert_eq!(read("a.jsonl", &format!("nonsense\n{good}\n{}\n{good}", good.replace("a1", "z9"))).len(), 2);
    assert_eq!(read("a.txt", "f5d6\nf5f5\nf5f6").len(), 2);
}

#[test]
fn what_introduces_a_variation_stays_in_it() {
    let pgn = rewritten("a.pgn", "1. e4 e5 2. Qh5 ({Better is} 2. Nf3 Nc6) Nc6 1-0");
    assert!(pgn.contains("1. e4 e5 2. Qh5 ( 2. Nf3 {Better is} 2... Nc6 )"), "{pgn}");
    let sgf = rewritten("a.sgf", "(;GM[1]SZ[9];B[ce](;W[aa])(;C[Better is];W[bb]))");
    assert!(sgf.contains(";B[ce](;W[aa]) (;W[bb]C[Better is])"), "{sgf}");
}

#[test]
fn sgf_names_a_property_once_in_a_node() {
    let sgf = rewritten("a.sgf", "(;GM[1]SZ[9];B[ee]LB[aa:1];LB[bb:2]TR[cc];LB[dd:3])");
    assert!(sgf.contains(";B[ee]LB[aa:1][bb:2][dd:3]TR[cc]"), "{sgf}");
}
