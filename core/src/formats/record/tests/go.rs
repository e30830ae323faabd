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
    assert_eq!(result("KM[6.5]", "TB[aa]TW[]"), Some(1.0));
    assert_eq!(result("KM[6.5]", "TB[]TW[ab]"), Some(-1.0));
    assert_eq!(result("KM[6.5]RE[B+1]", "TB[]TW[ab]"), Some(1.0));
    assert_eq!(result("", ""), None);
}

#[test]
fn a_void_game_has_no_result_and_a_set_up_after_the_end_changes_nothing() {
    let record = |text: &str| parse("a.sgf", format!("(;GM[1]SZ[9]KM[6.5]{text})"), None).unwrap().remove(0);
    assert_eq!(record("RE[Void];B[ee];W[cc];B[];W[]").result(), None);
    assert_eq!(record("RE[B+3.5];B[ee];W[cc];B[];W[];AE[cc]").actions.len(), 4);
    assert!(warnings("a.sgf", "(;GM[1]SZ[9]KM[six];B[ee])")[0].contains("KM[six]"));
}

#[test]
fn only_terms_that_the_user_has_typed_stand_in_for_those_that_a_file_lacks() {
    let game = |head: &str, typed_game: &str| {
        let of_model = registry().rules(&format!("go:size=9,komi=0.5{typed_game}")).ok();
        let given = Given { game: of_model, typed_game: format!("go:{typed_game}"), ..Given::default() };
        let text = format!("(;GM[1]SZ[9]{head};B[cc])");
        Reader::new(Path::new("a.sgf"), text.as_bytes(), &registry(), given).all(&mut drop).unwrap()[0].rules.name()
    };
    assert_eq!(game("RU[Japanese]", ""), "go:size=9,komi=6.5,rules=japanese");
    assert_eq!(game("KM[6.5]", ""), "go:size=9,komi=6.5,rules=japanese");
    assert_eq!(game("KM[6.5]", ",rules=area"), "go:size=9,komi=6.5");
}

#[test]
fn a_ko_may_be_retaken_after_two_passes() {
    let text = "(;GM[1]SZ[9]KM[6.5]AB[ba][ab][bc]AW[ca][bb][db][cc];B[cb];W[];B[];W[bb];B[ee])";
    assert!(summary("a.sgf", text)[0].ends_with("| b8 e5 | / | None"));
    assert!(warnings("a.sgf", text)[0].contains("a ko is retaken"));
}

#[test]
fn marks_that_are_no_whole_count_leave_the_dead_stones_to_the_referee() {
    let dead = |marks: &str| {
        parse("a.sgf", format!("(;GM[1]SZ[9]KM[6.5];B[ee];W[aa];B[];W[]{marks})"), None).unwrap().remove(0).dead
    };
    assert_eq!(["TB[]TW[]", "TW[ab]"].map(dead), [None, None]);
}

#[test]
fn a_handicap_is_made_up_for_as_the_stated_rules_do() {
    let for_white = |rules: &str| {
        let text = format!("(;GM[1]SZ[9]KM[0.5]RU[{rules}]HA[3]AB[cc][gg][cg])");
        parse("a.sgf", text, None).unwrap()[0].rules.start().komi().unwrap()
    };
    assert_eq!(["Chinese", "AGA", "NZ"].map(for_white), [3.5, 2.5, 0.5]);
}
