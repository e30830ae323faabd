//! The rules and the baseline against cases that other programs have labelled; see `tests/data/README.md`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::common::{Sandbox, json_lines, number, strings};
use serde_json::Value;
use zerokiln::game::{Game, Side, Turn};
use zerokiln::games::{Gomoku, GomokuRule};

fn reference() -> PathBuf {
    let samples = || PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/data");
    std::env::var_os("ZEROKILN_REFERENCE").map_or_else(samples, PathBuf::from)
}

fn cases(name: &str) -> Vec<Value> {
    json_lines(&std::fs::read(reference().join(name)).unwrap())
}

/// Pairs each case with what a command says about it.
fn answers<'a>(command: &str, cases: impl Iterator<Item = &'a Value>) -> Vec<(&'a Value, Value)> {
    let (sandbox, cases) = (Sandbox::new(), cases.collect::<Vec<_>>());
    sandbox.write("cases.jsonl", cases.iter().map(|case| format!("{case}\n")).collect::<String>());
    let answers = sandbox.json(&format!("{command} cases.jsonl"));
    assert_eq!(answers.len(), cases.len());
    cases.into_iter().zip(answers).collect()
}

#[test]
fn the_rules_agree() {
    let games = ["gomoku", "renju", "connect4", "dots", "twixt", "chess"];
    let cases = games.map(|game| cases(&format!("rules/{game}.jsonl"))).concat();
    for (case, answer) in answers("show", cases.iter().filter(|case| case["illegal_at"].is_null())) {
        assert_eq!((&answer["turn"], &answer["result"]), (&case["turn"], &case["result"]), "{case}");
        assert!(case["score"].is_null() || case["score"] == answer["score"], "{case}");
        let legal = BTreeSet::from_iter(strings(&answer["legal"]));
        assert_eq!(legal.len() as f64, number(&case["legal_count"]), "{case}");
        assert!(case["legal"].is_null() || legal == BTreeSet::from_iter(strings(&case["legal"])), "{case}");
    }
    let sandbox = Sandbox::new();
    for case in cases.iter().filter(|case| !case["illegal_at"].is_null()) {
        sandbox.write("case.jsonl", case.to_string());
        sandbox.refuses("show case.jsonl", &format!("line 1: move {}:", number(&case["illegal_at"]) + 1.0));
    }
}

#[test]
fn perft_agrees() {
    for case in cases("rules/perft.jsonl") {
        let answer = Sandbox::new().last_json(&format!("perft --game {} --depth {}", case["game"], case["depth"]));
        assert_eq!(answer["nodes"], case["nodes"], "{case}");
    }
}

#[test]
#[ignore = "needs other people's files, in ZEROKILN_REFERENCE"]
fn other_programs_records_agree() {
    for games in cases("records/expected.jsonl").chunk_by(|a, b| a["file"] == b["file"]) {
        let path = reference().join("records").join(games[0]["file"].as_str().unwrap());
        let answers = Sandbox::new().json(&format!("show {path:?}"));
        assert_eq!(answers.len(), games.len(), "{path:?}");
        for (case, answer) in games.iter().zip(answers) {
            // The cases stop at a draw that could have been claimed, and the program reads on.
            if case["game"] == "chess" && !case["moves_after_end"].is_null() {
                let (moves, until_draw) = (strings(&answer["moves"]), strings(&case["moves"]));
                assert!(moves.starts_with(&until_draw), "{path:?}");
                assert_eq!((moves.len() - until_draw.len()) as f64, number(&case["moves_after_end"]), "{path:?}");
                continue;
            }
            for key in ["game", "moves", "result", "declared"] {
                assert_eq!(answer[key], case[key], "{key} in {path:?}");
            }
        }
    }
}

#[test]
#[ignore = "needs the files of ZEROKILN_REFERENCE"]
fn records_that_are_easily_misread_are_read_right() {
    let cases = [
        ("threefold-played-on.pgn", "result", r#""second""#, 12),
        ("shift-jis-comment.sgf", "moves", r#"["h8","h7","i9","g7"]"#, 4),
        ("gbk-names.sgf", "players", r#"["张三","李四"]"#, 3),
        ("go.sgf", "game", r#""go:size=19,komi=6.5,rules=japanese""#, 4),
        ("go-dead-stones-no-result.sgf", "result", r#""first""#, 23),
        ("go-no-komi.sgf", "turn", "2", 11),
        ("go-no-size.sgf", "moves", r#"["r16","d3","q4","c16"]"#, 4),
        ("go-fox-komi.sgf", "game", r#""go:size=19,komi=0.5,rules=japanese,handicap=2""#, 3),
        ("go-komis.sgf", "game", r#""go:size=19,komi=0,rules=japanese,handicap=2""#, 1),
        ("go-repetition-japanese.sgf", "turn", "1", 5),
        ("go-remove-stone.sgf", "game", r#""go:size=9,komi=6.5,rules=japanese,start=c7/g3/black""#, 2),
        ("hex-little-golem.sgf", "declared", r#""first""#, 5),
        ("hex-old-swap.sgf", "moves", r#"["b3","d4","c5","e3"]"#, 4),
        ("hex-set-up.sgf", "game", r#""hex:size=5,start=c3 b5/c2 d4/white""#, 0),
        ("othello.ggf", "result", r#""first""#, 9),
        ("othello-position.obf", "legal", r#"["f4","d6","f6"]"#, 0),
        ("caro.psq", "game", r#""gomoku:size=15,rule=caro""#, 14),
        ("one-bad-game.pgn", "moves", r#"["d2d4","d7d5"]"#, 2),
        ("long-notation.pgn", "result", "null", 3),
        ("glued-result.pgn", "result", r#""second""#, 4),
        ("white-to-play.sgf", "turn", "2", 0),
    ];
    for (file, key, expected, moves) in cases {
        let answer = Sandbox::new().last_json(&format!("show {:?}", reference().join("faults").join(file)));
        assert_eq!(answer[key].to_string(), expected, "{file}");
        assert_eq!(strings(&answer["moves"]).len(), moves, "{file}");
    }
}

#[test]
fn the_baseline_evaluates_as_the_original_does() {
    for size in [9, 15] {
        let game = Gomoku::new(size, 5, GomokuRule::Freestyle).unwrap();
        for case in cases(&format!("baseline/size{size}.jsonl")) {
            let mut state = game.start();
            for name in strings(&case["moves"]) {
                let action = game.parse_action(&state, name).unwrap();
                game.play(&mut state, action);
            }
            let sign = if game.turn(&state) == Turn::Move(Side::First) { 1.0 } else { -1.0 };
            let value = sign * f64::from(game.heuristic(&state).unwrap()) / 50.0;
            assert!((value - number(&case["eval"])).abs() < 1e-6, "{value} for {case}");
        }
    }
}

#[test]
fn the_baseline_moves_as_the_original_does() {
    let cases = [cases("baseline/size9.jsonl"), cases("baseline/size15.jsonl")].concat();
    for (depth, key) in [(1, "best"), (2, "best2"), (3, "best3")] {
        let labelled = cases.iter().filter(|case| !case[key].is_null());
        for (case, answer) in answers(&format!("analyze alphabeta:depth={depth}"), labelled) {
            assert_eq!(answer["move"], case[key][0], "depth {depth}: {case}");
        }
    }
}
