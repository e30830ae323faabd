use super::*;

#[test]
fn hex_is_read_as_little_golem_and_old_programs_write_it() {
    let golem = "(;EV[hex.ld]PB[Ada]PW[Bo]SZ[13]RE[B];W[ac];B[swap];W[jd];B[resign])";
    assert_eq!(summary("a.sgf", golem), ["hex:size=13 | a3 swap j4 | Ada/Bo | Some(1.0)"]);
    let old = "(;GM[11]SZ[7];B[b3];W[SWAP];W[d4])";
    assert_eq!(summary("a.sgf", old), ["hex:size=7,swap=false | b3 d4 | / | None"]);
    let set_up = "(;GM[11]SZ[5]AB[c3]AW[c2]PL[W])";
    assert_eq!(summary("a.sgf", set_up), ["hex:size=5,start=c3/c2/white |  | / | None"]);
}

#[test]
fn hex_is_read_with_either_kind_of_swap() {
    let text = "(;GM[11]SZ[7];B[c4];W[swap-pieces];B[a1];W[resign])(;GM[11];B[c4];W[swap-sides];W[a1])";
    let expected = ["hex:size=7 | c4 swap a1 | / | Some(1.0)", "hex:size=11,swap=false | c4 a1 | / | None"];
    assert_eq!(summary("a.sgf", text), expected);
}

#[test]
fn white_may_begin_a_game_of_hex() {
    let text = "(;GM[11]SZ[5]RE[W+]PW[Ann]PB[Bob];W[a1];B[b2])";
    assert_eq!(summary("a.sgf", text), ["hex:size=5,start=//white | a1 b2 | Bob/Ann | Some(-1.0)"]);
}

#[test]
fn othello_is_read_from_ggf_obf_and_wthor() {
    let board = format!("{0}---O*------*O---{0}", "-".repeat(24));
    let ggf = format!("(;GM[Othello]PB[Ada]PW[Bo]RE[-2.000:r]BO[8 {board} *]B[e6/1.0/2]W[F4];)");
    assert_eq!(summary("a.ggf", ggf), ["othello:size=8 | e6 f4 | Ada/Bo | Some(-1.0)"]);
    assert_eq!(summary("a.obf", format!("{board} O; d3:+0")), ["othello:size=8,start=e4 d5/d4 e5/white |  | / | None"]);

    let wthor = "[Black \"Ada\"]\n[White \"Bo\"]\n[Result \"40-24\"]\n1. E6 F4\n2. E3\n\n".repeat(2);
    let records = parse("a.pgn", wthor, Some("othello")).unwrap();
    let last = &records[1];
    assert_eq!(
        (last.players[0].as_str(), last.actions.len(), last.result()),
        ("Ada", 3, Some(Value::of(Side::First, 1.0)))
    );
}
