use super::*;

#[test]
fn go_and_gomoku_are_told_apart_by_komi_and_rules() {
    let game = |head: &str, default| parse("a.sgf", format!("(;GM[1]{head};B[cc])"), default).unwrap()[0].rules.name();
    assert_eq!(game("SZ[19]KM[6.5]", None), "go:size=19,komi=6.5,rules=japanese");
    assert_eq!(game("SZ[9]", None), "go:size=9,komi=7.5,rules=chinese");
    assert_eq!(game("SZ[19]KM[375]RU[Chinese (free handicap)]", None), "go:size=19,komi=7.5,rules=chinese");
    assert_eq!(game("SZ[15]RE[B+3.5]", None), "go:size=15,komi=7.5,rules=chinese");
    assert_eq!(game("SZ[15]RU[Japanese]KM[0]", None), "go:size=15,komi=0,rules=japanese");
    assert_eq!(game("SZ[15]RU[Japanese]KM[0]", Some("gomoku")), "gomoku:size=15");
    assert_eq!(game("SZ[9]", Some("go:komi=5,rules=japanese")), "go:size=9,komi=5,rules=japanese");
    assert_eq!(game("SZ[15]KM[0]", None), "gomoku:size=15");
    assert_eq!(game("SZ[19]AP[RenLib]", None), "gomoku:size=19");
    assert_eq!(game("SZ[19]KM[6.5]RU[Renju]", None), "gomoku:size=19,rule=renju");
    assert_eq!(game("SZ[9]", Some("gomoku:rows=5,cols=6")), "gomoku:size=9");
}

#[test]
fn only_a_file_that_might_hold_either_game_is_a_guess() {
    let is_guessed = |head: &str| parse("a.sgf", format!("(;{head};B[cc])"), None).unwrap()[0].is_guessed;
    assert_eq!(["GM[1]SZ[15]", "SZ[9]", "GM[1]SZ[9]", "SZ[15]KM[6.5]"].map(is_guessed), [true, true, false, false]);
}

#[test]
fn komi_is_read_as_each_server_writes_it() {
    let komi = |head: &str| {
        let rules = &parse("a.sgf", format!("(;GM[1]RU[Tromp-Taylor]{head})"), None).unwrap()[0].rules;
        rules.start().komi().unwrap()
    };
    let heads = ["KM[6,5]", "KM[375]", "KM[3.75]", "KM[50]", "AP[foxwq]KM[50]", "AP[foxwq]KM[350]", "HA[2]AB[dd][pp]"];
    assert_eq!(heads.map(komi), [6.5, 7.5, 7.5, 50.0, 0.5, 7.0, 0.0]);
}

#[test]
fn a_handicap_is_the_start_of_the_game_however_it_is_written() {
    for stones in ["AB[gc][cg]", ";B[gc];B[cg]", ";B[gc];W[];B[cg]"] {
        let text = format!("(;SZ[9]HA[2]KM[0.5]RE[W+3.5]{stones};W[ee];B[];W[tt];B[aa];W[];B[])");
        let expected = "go:size=9,komi=0.5,rules=japanese,handicap=2 | e5 a9 pass pass | / | Some(-1.0)";
        assert_eq!(summary("a.sgf", text), [expected]);
    }
}

#[test]
fn a_game_of_go_is_read_from_its_last_set_up() {
    let text = "(;SZ[9]KM[7];B[ab];W[aa];B[ba];W[gg];AE[gg]AW[ee]PL[W])";
    assert_eq!(summary("a.sgf", text), ["go:size=9,komi=7,rules=chinese,start=b9 a8/e5/white |  | / | None"]);
    assert_eq!(warnings("a.sgf", text).len(), 1);
}

#[test]
fn a_repetition_in_a_file_is_accepted_under_any_rules() {
    let text = "(;SZ[9]KM[7]RU[Chinese]AB[ba][cb][da]AW[ab][bb];W[ee];B[aa];W[ca];B[ba])";
    assert!(summary("a.sgf", text)[0].contains("lenient=true"));
}

#[test]
fn the_result_of_go_is_the_stated_one_or_else_counted_and_unknown_without_a_komi() {
    let result = |head: &str, end: &str| {
        let text = format!("(;GM[1]SZ[9]RU[Japanese]{head};B[ee];W[aa];B[];W[]{end})");
        parse("a.sgf", text, None).unwrap()[0].result().map(|result| result.to(Side::First))
    };
    assert_eq!(result("KM[6.5]", "TB[aa]"), Some(1.0));
    assert_eq!(result("KM[6.5]", "TB[]"), Some(-1.0));
    assert_eq!(result("KM[6.5]RE[B+1]", "TB[]"), Some(1.0));
    assert_eq!(result("", ""), None);
}

#[test]
fn a_void_game_has_no_result_and_a_set_up_after_the_end_changes_nothing() {
    let record = |text: &str| parse("a.sgf", format!("(;GM[1]SZ[9]KM[6.5]{text})"), None).unwrap().remove(0);
    assert_eq!(record("RE[Void];B[ee];W[cc];B[];W[]").result(), None);
    assert_eq!(record("RE[B+3.5];B[ee];W[cc];B[];W[];AE[cc]").actions.len(), 4);
    assert!(warnings("a.sgf", "(;GM[1]SZ[9]KM[six];B[ee])")[0].contains("KM[six]"));
}
