//! Importing games, and learning from them.

use crate::common::{Sandbox, json_lines, number};
use serde_json::json;

const SMALL: &str =
    "--set network.blocks=1 --set network.channels=16 --set train.batch_size=64 --device cpu --threads 2";

#[test]
fn each_skipped_game_has_its_reason_and_a_second_import_adds_nothing() {
    let sandbox = Sandbox::new();
    let pgn =
        "[FEN \"7k/8/8/8/8/8/8/KQ6 w - - 0 1\"] 1. Qb2+ 1-0 1. e4 e5 0-1 1. d4 1-0 1. e4 e5 1-0 1. e5 1-0 1. c4 * 1-0";
    sandbox.write("a.pgn", pgn);
    let reasons = json!({"duplicate": 1, "unreadable": 1, "no_moves": 1, "no_result": 1});
    let expected = json!({"games": 3, "positions": 4, "skipped": 4, "reasons": reasons, "game": "chess"});
    assert_eq!(sandbox.last_json("import a.pgn --run run"), expected);
    assert_eq!(sandbox.last_json("import a.pgn --run run")["reasons"]["duplicate"], 4);
    assert_eq!(sandbox.list("run/replay"), ["import-000000.h5", "imports.json"]);
    sandbox.write("a.sgf", "(;RE[B+];B[aa])");
    assert_eq!(sandbox.last_json("import a.sgf a.pgn --run run")["reasons"]["other_game"], 1);

    sandbox.write("none.pgn", "1. c4 *");
    sandbox.refuses("import none.pgn --run other", "no game to learn from");
    sandbox.refuses("import a.pgn missing.pgn --run other", "cannot read missing.pgn");
    sandbox.refuses("import a.pgn --run run --game dots", "run plays chess");
    sandbox.refuses("import run --run run", "cannot import itself");
    assert!(!sandbox.path("other").exists());
}

#[test]
fn records_are_learned_by_epochs_that_resume_and_lead_into_self_play() {
    let sandbox = Sandbox::new();
    sandbox
        .text("arena alphabeta:depth=1 alphabeta:depth=2 --game connect4 --games 600 --opening-moves 4 --save a.jsonl");
    let games = number(&sandbox.last_json("import a.jsonl --run run")["games"]);
    let constant = "--set train.decay_share=0 --set records.validation_share=0.1";
    let first = sandbox.last_json(&format!("train --run run --epochs 1 {constant} {SMALL}"));
    assert!((0.8..0.97).contains(&(number(&first["imported_games"]) / games)) && first["games"] == 0);
    sandbox.text("train --run run --epochs 2");
    let metrics = sandbox.read_json("run/metrics.jsonl");
    let (start, end) = (&metrics[0], &metrics[metrics.len() - 1]);
    assert!(
        number(&end["move_accuracy"]) > 0.45
            && number(&end["validation_loss"]) < number(&start["validation_loss"]) - 0.4
    );
    assert!(sandbox.path("run/plots/validation.png").exists());

    sandbox.text("import a.jsonl --run whole");
    sandbox.text(&format!("train --run whole --epochs 2 {constant} {SMALL}"));
    assert_eq!(sandbox.json("analyze whole:sims=0 --moves 4"), sandbox.json("analyze run:sims=0 --moves 4"));

    let played = sandbox.last_json("train --run run --games 20");
    assert!(played["games"] == 20 && played["epochs"] == 2.0 && number(&played["steps"]) > number(&end["steps"]));
}

#[test]
fn games_from_any_start_and_past_a_draw_are_imported_learned_and_shown_again() {
    let sandbox = Sandbox::new();
    let pgn = "[FEN \"7k/8/8/8/8/8/8/KQ6 b - - 0 1\"] 1... Kg8 2. Qb2 1-0 \
               1. Nf3 Nf6 2. Ng1 Ng8 3. Nf3 Nf6 4. Ng1 Ng8 5. f3 e5 6. g4 Qh4# 0-1";
    let imported = json_lines(sandbox.talk("import - --run run --json", pgn).as_bytes()).remove(0);
    assert_eq!((&imported["game"], &imported["positions"]), (&json!("chess"), &json!(14)));
    let trained = sandbox.last_json(&format!("train --run run --set records.validation_share=0 {SMALL}"));
    assert_eq!(trained["imported_games"], 2.0);

    let original = json_lines(sandbox.talk("show - --json", pgn).as_bytes());
    assert_eq!(sandbox.json("show run"), original);
    assert_eq!(sandbox.json("show run/replay/import-000000.h5"), original);
    assert_eq!(sandbox.last_json("import run/replay/import-000000.h5 --run pupil")["positions"], 14);
}

#[test]
fn a_file_of_another_kind_is_told_which_are_read_and_written() {
    let sandbox = Sandbox::new();
    sandbox.write("names.pgn", b"[White \"M\xfcller\"] 1. e4 1-0");
    for command in ["show", "import --run run", "analyze random"] {
        assert!(sandbox.log(&format!("{command} names.pgn")).contains("--encoding"), "{command}");
        assert!(!sandbox.log(&format!("{command} names.pgn --encoding latin1")).contains("warning"), "{command}");
    }
    sandbox.refuses("show names.pgn --encoding klingon", "unknown encoding");

    sandbox.refuses("export tictactoe --out bot.js", "there is no format .js");
    assert!(!sandbox.log("export tictactoe --out model.pt --format safetensors").contains("warning"));
    assert!(!sandbox.log("export model.pt --out model.ONNX").contains("warning"));
    sandbox.refuses("analyze model.ONNX --moves b2", "ONNX is only written");
    sandbox.refuses("show model.ONNX", "These are read: .jsonl");
}
