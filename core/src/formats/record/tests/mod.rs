mod go;
mod hex_and_othello;

use std::path::Path;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::*;
use crate::game::Side;
use crate::games::registry;
use crate::random::{self, Purpose};

fn parse(name: &str, text: impl AsRef<[u8]>, default: Option<&str>) -> Result<Vec<Record>> {
    let game = default.map(|game| registry().rules(game).unwrap());
    let given = Given { game, typed_game: default.unwrap_or_default().to_owned(), ..Given::default() };
    Reader::new(Path::new(name), text.as_ref(), &registry(), given).all(&mut drop)
}

fn warnings(name: &str, text: impl AsRef<[u8]>) -> Vec<String> {
    let mut warnings = Vec::new();
    let registry = registry();
    let reader = Reader::new(Path::new(name), text.as_ref(), &registry, Given::default());
    reader.all(&mut |warning| warnings.push(warning.to_string())).unwrap();
    warnings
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
        ("a.sgf", "gomoku:size=9,start=a1 b1 c2/e5/white"),
        ("a.sgf", "go:size=19,komi=0"),
        ("a.sgf", "go:size=5"),
        ("a.sgf", "go:size=7,rules=chinese,handicap=3"),
        ("a.sgf", "go:size=5,rules=tromp-taylor,start=a1 b2/c3/white"),
        ("a.sgf", "hex:size=5,start=a1 b2/c3/white"),
        ("a.sgf", "othello:size=6,start=c3 c4/d3 d4/white"),
        ("a.sgf", "hex"),
        ("a.sgf", "hex:size=3,swap=false"),
        ("a.sgf", "othello:size=6"),
        ("a.t1", "twixt:size=8,cross=true"),
        ("a.T1", "twixt:swap=false"),
        ("a.pgn", "chess"),
        ("a.pgn", "chess:fen=r3k2r/1P4P1/8/8/8/8/1p4p1/R3K2R b KQkq - 3 20"),
    ];
    let mut rng = random::generator(0, Purpose::Check, &[]);
    for (name, game) in cases.into_iter().cycle().take(150) {
        let rules = registry().rules(game).unwrap();
        let mut position = rules.start();
        for _ in 0..rng.random_range(0..300) {
            position.legal_actions().choose(&mut rng).into_iter().for_each(|&action| position.play(action));
        }
        let declared = position.turn().mover().filter(|_| !name.ends_with("PSQ")).map(|mover| Value::of(mover, -1.0));
        let players = [r#"Zoë "Z" ] \"#, "<b>{1-0}"].map(str::to_owned).to_vec();
        let record = Record { players, declared, ..Record::new(&rules, position.moves().to_vec()) };
        let text = encode(Path::new(name), std::slice::from_ref(&record), &registry()).unwrap().text;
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
        encode(Path::new(name), &vec![record; count], &registry()).err().unwrap().to_string()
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
    let text = b"(;SZ[9]RU[Soosyrv-8]C[\xcc\xec \\] )]RE[W+R]AB[aa]AW[bb]B[ee](;W[fe];B[];)(;W[dd]))\n(;GM[4];B[hh])";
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
    assert_eq!(encode(Path::new("b.txt"), &records, &registry()).unwrap().text, transcript);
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
        ("a.pgn", "1. e4 e4", "a.pgn, game 1: move 2: `e4` is not a legal move"),
        ("a.pgn", "1. e4 d5 2. d5", "a.pgn, game 1: move 3: `d5` is not a legal move"),
        ("a.pgn", "[Variant \"Atomic\"] 1. e4", "a.pgn, game 1: the variant `Atomic`"),
        ("a.pgn.gz", "1. e4 and no gzip", "cannot read a.pgn.gz"),
        ("a.sgf", "(;GM[4];B[aa];B[bb])", "a.sgf, game 1: move 2: B[bb] is out of turn"),
        ("a.sgf", "(;B[aa]", "a.sgf, game 1: the file ends"),
        ("a.txt", "\nf5d6a1b1", "a.txt, line 2: move 3: `a1` turns over no disc"),
        ("a.txt", "h8 i9", "a.txt, line 1: it is no record in JSON; if it is a game's moves, name"),
        ("a.sgf", "Dear Ann (see table[1]), hello", "a.sgf, game 1: the text in brackets is not SGF"),
        ("a.sgf", "Notes (see re[1] for more)", "a.sgf, game 1: the text in brackets is not SGF"),
        ("a.tsgf", "(;AB[cc])", "a.tsgf, game 1: a position is set up"),
        ("a.obf", "---- X", "a.obf, game 1: `othello:size=2"),
        ("a.obf", "---?", "a.obf, game 1: `?` is no cell"),
        ("a.sgf", "(;GM[4];B[hh];AB[aa]AW[bb];W[ii])", "a.sgf, game 1: AB[aa] sets up a stone after"),
        ("a.psq", "Piskvorky 15x15, 0:0, 0\n8;8;0\n9;9;0", "a.psq, game 1: move 1: `8;8;0`"),
        ("a.psq", "Piskvorky 15x15, 0:0, 0\n8,8,0\n1O,7\nAnn\nBo", "a.psq, game 1: move 2: `1O,7`"),
        ("a.tsgf", "for (;;) {}", "a.tsgf, game 1: the text in brackets is not SGF"),
        ("a.sgf", "(;RU[Renju];B[hh];W[];B[aa])", "a.sgf, game 1: move 2: W[] is a pass"),
        ("a.sgf", "(;GM[4];B[hh];AE[hh])", "a.sgf, game 1: AE[hh] takes a stone away"),
        ("a.psq", "Piskvorky 15x15, 0:0, 0\n8,8,0\n10,7,60S5\n9,9,0", "a.psq, game 1: move 2: `10,7,60S5`"),
        ("a.psq", "Piskvorky 15x15, 0:0, 0\n8,8,0\njunk\n9,9,0", "a.psq, game 1: move 2: `junk`"),
        ("a.pgn", "[Event \"Club\"]\n[White \"An", "a.pgn, game 1: the game is cut off"),
        ("a.pgn", "1.e4 e52.Nf3", "a.pgn, game 1: move 2: `e52.Nf3`"),
        ("a.pgn.zst", "1. e4 and no Zstandard", "cannot read a.pgn.zst: it is not Zstandard"),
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

#[test]
fn a_draw_that_nobody_has_claimed_does_not_end_a_record() {
    let repeated = "1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8";
    let outcome = |text: String| {
        assert_eq!(warnings("a.pgn", &text), [""; 0]);
        let records = parse("a.pgn", text, None).unwrap();
        assert!(encode(Path::new("b.pgn"), &records, &registry()).unwrap().warning.is_none());
        (records[0].rules.name(), records[0].actions.len(), records[0].result().unwrap().to(Side::First))
    };
    let unclaimed = || "chess:claim_draws=false".to_owned();
    assert_eq!(outcome(format!("{repeated} 5. f3 e5 6. g4 Qh4# 0-1")), (unclaimed(), 12, -1.0));
    assert_eq!(outcome(format!("{repeated} 1-0")), (unclaimed(), 8, 1.0));
    assert_eq!(outcome(format!("{} 1-0", [repeated; 20].join(" "))), (unclaimed(), 160, 1.0));
    assert_eq!(outcome(format!("{repeated} 1/2-1/2")), ("chess".to_owned(), 8, 0.0));
}

#[test]
fn each_game_of_sgf_is_decoded_as_it_says() {
    // The second byte of 表 is that of a backslash, and that of 評 a bracket's.
    let japanese = encoding_rs::SHIFT_JIS.encode("(;GM[4]PB[評]PW[表]CA[Shift_JIS];B[hh]C[表];W[hg]C[評];B[ii])").0;
    let chinese = encoding_rs::GBK.encode("(;GM[4]CA[GB2312]PB[张三];B[aa])").0;
    let expected = ["gomoku:size=15 | h8 h7 i9 | 評/表 | None", "gomoku:size=15 | a1 | 张三/ | None"];
    assert_eq!(summary("a.sgf", [japanese, chinese].concat()), expected);
    let joined = [&b"(;GM[4]CA[CP932]PB[\x95\x5c])"[..], "(;GM[4]PB[日];B[aa])".as_bytes()].concat();
    assert_eq!(summary("a.sgf", joined), ["gomoku:size=15 |  | 表/ | None", "gomoku:size=15 | a1 | 日/ | None"]);
    assert_eq!(summary("a.sgf", "\u{feff}(;GM[4]CA[GB2312]PB[张三];B[aa])"), expected[1..]);
}

#[test]
fn an_encoding_is_not_guessed_but_can_be_given() {
    let text = b"[White \"M\xfcller\"] 1. e4 1-0 [White \"Pe\xf1a\"] 1. d4 1-0";
    assert!(matches!(&warnings("a.pgn", text)[..], [only] if only.contains("--encoding")));
    let given = Given { encoding: Some(encoding("Latin-1").unwrap()), ..Given::default() };
    let records =
        Reader::new(Path::new("a.pgn"), &text[..], &registry(), given).all(&mut |warning| panic!("{warning}"));
    assert_eq!(records.unwrap()[0].players[0], "Müller");
}

#[test]
fn whatever_is_left_out_gets_a_warning() {
    let five = ";B[aa];W[ab];B[ba];W[bb];B[ca];W[cb];B[da];W[db];B[ea]";
    let cases = [
        ("a.pgn", "1. e4 * 1. e4 e4 * 1. d4 *".to_owned(), 2, "a.pgn, game 2: move 2: `e4` is not a legal move"),
        ("a.pgn", "[Result \"1-0\"] 1. e4 e5 2.".to_owned(), 1, "a.pgn, game 1: the game is cut off"),
        (
            "a.pgn",
            "1. e4 {oh e5 *\n[Event \"b\"] 1. d4 {ah} *".to_owned(),
            2,
            "a.pgn, game 1: a comment has no closing",
        ),
        ("a.pgn", "1. e4 (1. d4 e5 *".to_owned(), 1, "a.pgn, game 1: a variation has no closing"),
        ("a.pgn", "[Site \"a\"][Site \"b\"] 1. e4 *".to_owned(), 1, "a.pgn, game 1: the game is cut off"),
        ("a.pgn", "1. e4 {oh\r[White \"b\"] 1. d4 {ah} d5 *".to_owned(), 2, "a.pgn, game 1: a comment has no closing"),
        ("a.pgn", "1. e4 e5 {oh 2. Nf3 Nc6 {ah} 3. Bb5 *".to_owned(), 1, "a.pgn, game 1: moves are missing before"),
        ("a.pgn", "[Result \"1-0\"] 1. e4 0-1".to_owned(), 1, "a.pgn, game 1: the tag `Result` and the end"),
        ("a.psq", "Piskvorky 15x15, 0:0, 0\n8,8,0\n10,1".to_owned(), 1, "a.psq, game 1: the file is cut off"),
        ("a.sgf", "(;B[hh];W[hg];Bii];Wgg];B[jj])".to_owned(), 1, "a.sgf, game 1: a `[` or a `]` is missing"),
        ("a.sgf", "(;B[hh];W[hg]C[oh;B[ii])".to_owned(), 1, "a.sgf, game 1: a `[` or a `]` is missing"),
        ("a.sgf", "(;GM[6];B[ab])".to_owned(), 1, "a.sgf, game 1: GM[6] names another game"),
        ("a.sgf", "(;B[aa]);W[bb])".to_owned(), 1, "a.sgf, game 2: moves stand outside any brackets"),
        ("a.sgf", format!("(;GM[4]{five};W[eb])"), 1, "a.sgf, game 1: gomoku:size=15 is over before move 10, `e2`"),
        ("a.sgf", format!("(;GM[4]RE[W+]{five})"), 1, "a.sgf, game 1: the file states another result"),
    ];
    for (name, text, games, expected) in cases {
        let found = warnings(name, &text);
        assert!(matches!(&found[..], [only] if only.starts_with(expected)), "{found:?}");
        assert_eq!(parse(name, &text, None).unwrap().len(), games, "{text}");
    }
    assert_eq!(warnings("a.pgn", "1. e4 e5"), [""; 0]);
}

#[test]
fn chess_is_read_in_long_notation_and_with_its_result_joined_on() {
    let cases = [
        ("1. g1-f3 g8-f6 2. e2-e4 f6xe4 3. Nb1-c3 Ne4:c3*", "g1f3 g8f6 e2e4 f6e4 b1c3 e4c3 | / | None"),
        ("1. f3 e5 2. g4 Qh40-1", "f2f3 e7e5 g2g4 d8h4 | / | Some(-1.0)"),
        ("1. e4 e5½–½", "e2e4 e7e5 | / | Some(0.0)"),
        ("[FEN \"4k3/P7/8/8/8/8/8/4K2R w K -\"] 1. a7-a8=Q+ Ke7 2. 0-01-0", "a7a8q e8e7 e1g1 | / | Some(1.0)"),
    ];
    for (text, expected) in cases {
        assert!(summary("a.pgn", text)[0].ends_with(expected), "{text}");
    }
    assert!(parse("a.pgn", "1. Bg1-f3", None).is_err());
    assert!(parse("a.pgn", "[FEN \"8/1PB5/8/8/8/5k2/8/3K4 w - -\"] 1. b7b8 *", None).is_err());
}

#[test]
fn pgn_may_hold_bare_positions_and_untidy_tags() {
    let positions = "[FEN \"4k3/8/8/8/8/8/8/4K2R w - -\"]\n\n[FEN \"4k3/8/8/8/8/8/8/R3K3 b - -\"]";
    assert_eq!(summary("a.pgn", positions).len(), 2);
    assert_eq!(warnings("a.pgn", positions), [""; 0]);
    assert_eq!(summary("a.pgn", "[White Ann] 1. e4 % e5 1/2"), ["chess | e2e4 e7e5 | Ann/ | Some(0.0)"]);
    assert_eq!(summary("a.sgf", "(;GM[2]AB[de][ed]AW[dd][ee];B[f5])"), ["othello:size=8 | f5 | / | None"]);
}

#[test]
fn gomoku_begins_in_any_position_that_is_set_up() {
    let start = |text: &str| summary("a.sgf", text.replace("(;", "(;GM[4]")).remove(0);
    assert_eq!(start("(;AB[hh][ih]AW[aa][ba]PL[W])"), "gomoku:size=15,start=h8 i8/a1 b1/white |  | / | None");
    assert_eq!(start("(;AB[aa:ab];W[cc])"), "gomoku:size=15,start=a1 a2//white | c3 | / | None");
    assert_eq!(start("(;AddBlack[aa:ab]AddWhite[cc];White[dd])"), "gomoku:size=15 | a1 c3 a2 d4 | / | None");
}

#[test]
fn a_result_is_kept_or_its_loss_is_told() {
    let resigned = |game: &str| {
        let record = Record::from_moves(&registry().rules(game).unwrap(), "c3").unwrap();
        [Record { declared: Some(Value::of(Side::First, -1.0)), ..record }]
    };
    let twixt = encode(Path::new("a.T1"), &resigned("twixt"), &registry()).unwrap();
    assert!(twixt.warning.is_none());
    assert_eq!(summary("a.T1", twixt.text), ["twixt | c3 | / | Some(-1.0)"]);
    assert!(encode(Path::new("a.psq"), &resigned("gomoku"), &registry()).unwrap().warning.is_some());
}

#[test]
fn zstandard_is_read_across_frames_and_a_cut_is_noticed() {
    use ruzstd::encoding::{CompressionLevel, compress_to_vec};
    let skippable = [0x50, 0x2a, 0x4d, 0x18, 4, 0, 0, 0, 1, 2, 3, 4];
    let frame = |text: &str| [&skippable[..], &compress_to_vec(text.as_bytes(), CompressionLevel::Fastest)].concat();
    let bytes = [frame("1. e4 1-0 1. d"), frame("4 0-1")].concat();
    assert_eq!(summary("a.pgn.zst", &bytes), summary("a.pgn", "1. e4 1-0 1. d4 0-1"));
    assert!(parse("a.pgn.zst", &bytes[..bytes.len() - 6], None).is_err());
}

#[test]
fn a_text_without_an_extension_shows_its_format_and_an_unknown_one_gets_the_list() {
    for (name, game) in
        [("a.pgn", "chess"), ("a.sgf", "hex"), ("a.psq", "gomoku"), ("a.T1", "twixt"), ("a.jsonl", "dots")]
    {
        let rules = registry().rules(game).unwrap();
        let text =
            encode(Path::new(name), &[Record::new(&rules, rules.start().legal_actions()[..1].to_vec())], &registry());
        let text = text.unwrap().text;
        assert_eq!(summary("standard input", &text), summary(name, &text));
    }
    for default in [None, Some("chess")] {
        let message = parse("a.cbh", "[Event \"x\"]", default).err().unwrap().to_string();
        assert!(message.contains(".sgf, .psq, .T1, .tsgf, .pgn") && !message.contains("JSON"), "{message}");
    }
}

fn with_variations(name: &str, text: &str) -> Record {
    let given = Given { annotations: true, ..Given::default() };
    Reader::new(Path::new(name), text.as_bytes(), &registry(), given).next().unwrap().unwrap().unwrap()
}

fn side_lines(record: &Record) -> Vec<String> {
    record.variations.iter().map(|line| record.rules.move_names(&line.moves).join(" ")).collect()
}

#[test]
fn variations_are_read_as_whole_games_as_far_as_they_are_legal() {
    let chess = with_variations(
        "a.pgn",
        "1. e4 (1. d4 d5 (1... Nf6 {a (joke)} 2. c4) 2. c4) (1. c4 -- 2. g3) 1... e5 (1... c5) *",
    );
    assert_eq!(chess.rules.move_names(&chess.actions), ["e2e4", "e7e5"]);
    assert_eq!(side_lines(&chess), ["d2d4 d7d5 c2c4", "d2d4 g8f6 c2c4", "c2c4", "e2e4 c7c5"]);
    assert!(chess.warnings[0].to_string().contains("some moves of its variations"));

    let gomoku = with_variations("a.sgf", "(;GM[4];B[hh](;W[ih](;B[aa])(;B[bb]C[(;)]))(;W[ii](;B[cc])(;B[dd])))");
    assert_eq!(gomoku.rules.move_names(&gomoku.actions), ["h8", "i8", "a1"]);
    assert_eq!(side_lines(&gomoku), ["h8 i8 b2", "h8 i9 c3", "h8 i9 d4"]);
}

#[test]
fn any_tree_of_variations_survives_its_games_own_format() {
    let mut rng = random::generator(0, Purpose::Check, &[]);
    for game in ["chess", "gomoku:size=7", "go:size=5", "hex:size=5", "othello:size=6"] {
        let rules = registry().rules(game).unwrap();
        for _ in 0..30 {
            let mut lines: Vec<Variation> = Vec::new();
            for _ in 0..8 {
                let stem = lines.choose(&mut rng).map_or(&[][..], |line| &line.moves[..]);
                let mut position = rules.after(&stem[..rng.random_range(0..=stem.len())]);
                for _ in 0..rng.random_range(usize::from(lines.is_empty())..4) {
                    position.legal_actions().choose(&mut rng).into_iter().for_each(|&action| position.play(action));
                }
                let resigns = position.turn().mover().filter(|_| rng.random_bool(0.4));
                lines.push(Variation {
                    notes: Notes::new(),
                    moves: position.moves().to_vec(),
                    declared: resigns.map(|side| Value::of(side, -1.0)),
                });
            }
            let Variation { moves, declared, .. } = lines.remove(0);
            let record = Record { declared, variations: lines, ..Record::new(&rules, moves) };
            let (name, text) = encode_natively(&record, &registry()).unwrap();
            assert!(!name.ends_with("jsonl"), "{text}");

            let copy = with_variations(&name, &text);
            assert_eq!(copy.actions, record.actions);
            assert_eq!(copy.result(), record.result());
            assert!(record.variations.iter().all(|line| copy.holds(line)), "{text}");
            assert!(copy.variations.iter().all(|line| record.holds(line)), "{text}");
        }
    }
}

#[test]
fn a_game_whose_format_has_no_variations_is_saved_as_json() {
    let line = r#"{"game": "twixt:size=8", "moves": ["c3"], "variations": [{"moves": ["d4"], "declared": "first"}]}"#;
    let record = Record::parse(line, &registry(), None).unwrap();
    let (name, text) = encode_natively(&record, &registry()).unwrap();
    assert_eq!(name, "twixt.jsonl");
    assert_eq!(with_variations(&name, &text).variations, record.variations);
}
