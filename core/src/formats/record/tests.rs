use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::game::Side;
use crate::games::registry;
use crate::random::{self, Purpose};

fn parse(name: &str, text: impl AsRef<[u8]>, default: Option<&str>) -> Result<Vec<Record>> {
    let registry = registry();
    let default = default.map(|game| registry.rules(game).unwrap());
    Reader::new(Path::new(name), text.as_ref(), &registry, default.as_ref()).all()
}

/// Each game as `GAME | moves | players | declared`.
fn summary(name: &str, text: impl AsRef<[u8]>) -> Vec<String> {
    let line = |record: &Record| {
        let (moves, declared) =
            (record.rules.move_names(&record.actions), record.declared.map(|value| value.to(Side::First)));
        format!("{} | {} | {} | {declared:?}", record.rules.name(), moves.join(" "), record.players.join("/"))
    };
    parse(name, text, None).unwrap().iter().map(line).collect()
}

#[test]
fn every_format_reads_back_what_it_writes_however_the_file_is_saved() {
    let cases = [
        ("a.jsonl", "dots"),
        ("a.sgf", "gomoku:size=21,rule=renju"),
        ("a.PSQ", "gomoku:size=9,rule=standard"),
        ("b.PSQ", "gomoku:rows=7,cols=12,rule=caro"),
        ("a.sgf", "gomoku:rows=7,cols=12,rule=caro6"),
        ("a.sgf", "go:size=19,komi=0"),
        ("a.sgf", "go:size=5"),
        ("a.sgf", "hex"),
        ("a.sgf", "hex:size=3,swap=false"),
        ("a.sgf", "othello:size=6"),
        ("a.t1", "twixt:size=8,cross=true"),
        ("a.T1", "twixt:swap=false"),
        ("a.pgn", "chess"),
        ("a.pgn", "chess:fen=r3k2r/1P4P1/8/8/8/8/1p4p1/R3K2R b KQkq - 3 20"),
    ];
    let mut rng = random::generator(0, Purpose::Check, &[]);
    for (name, game) in cases.into_iter().cycle().take(140) {
        let rules = registry().rules(game).unwrap();
        let mut position = rules.start();
        for _ in 0..rng.random_range(0..300) {
            position.legal_actions().choose(&mut rng).into_iter().for_each(|&action| position.play(action));
        }
        let declared = position.turn().mover().filter(|_| !name.ends_with("PSQ")).map(|mover| Value::of(mover, -1.0));
        let players = [r#"Zoë "Z" ] \"#, "<b>{1-0}"].map(str::to_owned);
        let record = Record { players, declared, ..Record::new(&rules, position.moves().to_vec()) };
        let text = encode(Path::new(name), std::slice::from_ref(&record), &registry()).unwrap();
        let untidy = format!("\u{feff}\r\n{}", text.trim_end().replace('\n', " \r\n\r\n"));
        let wide = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [text.clone().into_bytes(), untidy.into_bytes(), wide] {
            let copy = parse(name, bytes, None).unwrap().remove(0);
            assert_eq!(
                (&copy.actions, &copy.players, copy.result()),
                (&record.actions, &record.players, record.result())
            );
        }
    }
}

#[test]
fn a_format_refuses_what_it_cannot_hold() {
    let refusal = |name: &str, game: &str, count: usize| {
        let record = Record::new(&registry().rules(game).unwrap(), Vec::new());
        encode(Path::new(name), &vec![record; count], &registry()).unwrap_err().to_string()
    };
    assert!(refusal("a.pgn", "twixt", 1).starts_with("a.pgn cannot hold twixt"));
    assert!(refusal("a.sgf", "gomoku:row=4", 1).contains("cannot hold gomoku:size=15,row=4"));
    assert!(refusal("a.psq", "gomoku", 2).contains("several games") && refusal("a.T1", "twixt", 2).contains("several"));
    assert!(
        refusal("a.tsgf", "twixt", 1).contains("not written")
            && refusal("a.pgn.gz", "chess", 1).contains("not written")
    );
}

#[test]
fn pgn_keeps_only_the_main_line() {
    let text = "% skipped\n[White \"A \"the Rook\" B\"]\n\n[Result \"*\"]\n1.e4 {a ) [%clk 1] (} e5!? $1 (1... c5 (1... e6) 2. \
                Nf3 1-0) ; 0-1\n2 Nf3$2 +- 2... Nc6 ½-½ {after}\n1. d4\n[Black \"?\"] 1. c4 *";
    let expected = [
        "chess | e2e4 e7e5 g1f3 b8c6 | A \"the Rook\" B/ | Some(0.0)",
        "chess | d2d4 | / | None",
        "chess | c2c4 | / | None",
    ];
    assert_eq!(summary("a.pgn", text), expected);
}

#[test]
fn sgf_takes_the_first_branch_and_reads_bytes() {
    let text = b"(;SZ[9]RU[Soosyrv-8]C[\xcc\xec \\] )]RE[W+R]AB[aa]AW[bb]B[ee](;W[fe];B[];)(;W[dd]))\n(;B[hh])";
    let expected = ["gomoku:size=9,rule=renju | a1 b2 e5 f5 | / | Some(-1.0)", "gomoku:size=15 | h8 | / | None"];
    assert_eq!(summary("a.sgf", text), expected);
    let golem = "(;FF[4]PB[one]PW[two]SZ[24];b[eo];r[swap];b[fq];r[hr|draw];b[resign])";
    assert_eq!(summary("a.tsgf", golem), ["twixt:cross=true | e15 swap f17 h18 | one/two | Some(-1.0)"]);
}

#[test]
fn the_given_game_supplies_only_what_a_file_does_not_say() {
    let game = |text| parse("a.sgf", text, Some("gomoku:size=9,rule=renju")).unwrap()[0].rules.name();
    assert_eq!([game("(;B[aa])"), game("(;RU[0])")], ["gomoku:size=15,rule=renju", "gomoku:size=15"]);
}

#[test]
fn go_and_gomoku_are_told_apart_by_komi_and_rules() {
    let game = |head: &str, default| parse("a.sgf", format!("(;GM[1]{head};B[cc])"), default).unwrap()[0].rules.name();
    assert_eq!(game("SZ[19]KM[6.5]", None), "go:size=19,komi=6.5");
    assert_eq!(game("SZ[15]RU[Japanese]KM[0]", None), "go:size=15,komi=0");
    assert_eq!(game("SZ[15]RU[Japanese]KM[0]", Some("gomoku")), "gomoku:size=15");
    assert_eq!(game("SZ[9]", Some("go:komi=5")), "go:size=9,komi=5");
    assert_eq!(game("KM[375]RU[Chinese (free handicap)]", None), "go:size=19,komi=7.5");
    assert_eq!(game("SZ[19]RE[B+3.5]", None), "go:size=19,komi=7.5");
    assert_eq!(game("SZ[15]KM[0]", None), "gomoku:size=15");
    assert_eq!(game("SZ[19]KM[6.5]RU[Renju]", None), "gomoku:size=19,rule=renju");
    assert_eq!(game("SZ[9]", Some("gomoku:rows=5,cols=6")), "gomoku:size=9");
}

#[test]
fn a_game_of_go_keeps_its_handicap_its_resumed_play_and_its_agreed_result() {
    let text = "(;SZ[9]HA[2]KM[0.5]RE[W+3.5]AB[gc][cg];W[ee];B[];W[tt];B[aa];W[];B[])";
    assert_eq!(summary("a.sgf", text), ["go:size=9,komi=0.5 | g7 pass c3 e5 a9 pass | / | Some(-1.0)"]);
    assert_eq!(summary("a.sgf", "(;SZ[9]KM[7]AB[cc]AW[gg]PL[W])"), ["go:size=9,komi=7 | pass g3 c7 | / | None"]);
}

#[test]
fn hex_is_read_with_either_kind_of_swap() {
    let text = "(;GM[11]SZ[7];B[c4];W[swap-pieces];B[a1];W[resign])(;GM[11];B[c4];W[swap-sides];W[a1])";
    let expected = ["hex:size=7 | c4 swap a1 | / | Some(1.0)", "hex:size=11,swap=false | c4 a1 | / | None"];
    assert_eq!(summary("a.sgf", text), expected);
}

#[test]
fn moves_need_no_spaces_and_a_forced_pass_need_not_be_written() {
    let names = |game: &str, moves: &str| {
        let record = Record::from_moves(&registry().rules(game).unwrap(), moves)?;
        Ok::<_, Error>(record.rules.move_names(&record.actions).join(" "))
    };
    assert_eq!(names("connect4", "4453").unwrap(), "4 4 5 3");
    assert_eq!(names("gomoku", "H8i9j10, a1").unwrap(), "h8 i9 j10 a1");
    assert_eq!(names("chess", "1. e4 e5 2. Nf3").unwrap(), "e2e4 e7e5 g1f3");
    assert!(names("gomoku:size=9", "a10").is_err() && names("chess", "e4e6").is_err());
    assert!(names("connect4:cols=12", "453").is_err());

    let transcript = "d3c3b3b2f5a3a1c1e3\n";
    let records = parse("a.txt", format!("# a comment\n{} # another", transcript.trim().to_uppercase()), None).unwrap();
    assert_eq!(records[0].rules.move_names(&records[0].actions[7..]), ["c1", "pass", "e3"]);
    assert_eq!(encode(Path::new("b.txt"), &records, &registry()).unwrap(), transcript);
}

#[test]
fn odd_games_of_other_programs_are_read() {
    let foul = "(;RU[renju];B[fh];W[aa];B[gh];W[ca];B[hf];W[ea];B[hg];W[ga];W[tt];B[hh])".replace(";RU", ";SZ[15]RU");
    assert!(summary("a.sgf", foul)[0].ends_with("h7 g1 | / | Some(-1.0)"));
    let pgn =
        "[White \"A\"][Result \"1-0\"]\n[White \"B\"][FEN \"4k3/8/8/8/8/8/4P3/4K2R w KQkq -\"]\n1. e2-e4 Ke8-d8 0-1";
    assert_eq!(summary("a.pgn", pgn), ["chess:fen=4k3/8/8/8/8/8/4P3/4K2R w K - 0 1 | e2e4 e8d8 | B/ | Some(-1.0)"]);
    assert_eq!(
        summary("a.T1", "#\n#\n1\n\n\n8\n8\nH\nH\n1\nV\nY\nN\nC3\nswap\n"),
        ["twixt:size=8 | c3 swap | / | None"]
    );
}

#[test]
fn a_fault_is_named_with_its_place() {
    let cases = [
        ("a.pgn", "1. e4 * 1. e4 e4", "a.pgn, game 2: move 2: `e4` is not a legal move"),
        ("a.pgn", "1. e4 d5 2. d5", "a.pgn, game 1: move 3: `d5` is not a legal move"),
        ("a.pgn", "[Variant \"Atomic\"] 1. e4", "a.pgn, game 1: the variant `Atomic`"),
        ("a.pgn.gz", "1. e4 and no gzip", "cannot read a.pgn.gz"),
        ("a.sgf", "(;B[aa];B[bb])", "a.sgf, game 1: move 2: B[bb] is out of turn"),
        ("a.sgf", "(;B[aa]", "a.sgf, game 1: the file ends"),
        ("a.txt", "f5d6c3\nf5d6a1b1", "a.txt, line 2: move 3: `a1` turns over no disc"),
        ("a.txt", "h8 i9", "a.txt, line 1: expected one JSON object on each line, or --game"),
        ("a.psq", "Piskvorky 15x15, 0:0, 0\n0,3", "a.psq, game 1: move 1: `0,3` is not on the board"),
        ("a.tsgf", "(;SZ[30])", "a.tsgf, game 1: `twixt:size=30,swap=true,cross=true`: `size` is `30`"),
        ("a.T1", "e15", "a.T1, game 1: the header has 1 lines"),
        ("a.sgf", "", "a.sgf holds no game"),
    ];
    for (name, text, expected) in cases {
        let message = parse(name, text, None).err().unwrap().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}
