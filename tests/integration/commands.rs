//! The commands other than `train`.

use crate::common::{Sandbox, TINY, number, succeeded};
use serde_json::json;

#[test]
fn show_draws_the_board_and_marks_the_last_move() {
    let expected = "\
gomoku:size=5,row=3 after 3 moves: White (O) to move
   a b c d e
 1 X · · · ·
 2 · · O · ·
 3 · · · ·(X)
 4 · · · · ·
 5 · · · · ·

";
    assert_eq!(Sandbox::new().text("show --game gomoku:row=3,size=5 --moves 'A1, c2 e3'"), expected);
}

#[test]
fn show_gives_the_planes_in_the_movers_frame() {
    let shown = Sandbox::new().last_json("show --game gomoku:size=5 --moves 'b1 a2 c1' --planes");
    assert_eq!(
        (&shown["moves"], &shown["turn"], &shown["result"]),
        (&json!(["b1", "a2", "c1"]), &json!(2), &json!(null))
    );
    let planes = &shown["planes"];
    assert_eq!(
        [&planes[0][1], &planes[1][0], &planes[2][4]],
        [&json!([1., 0., 0., 0., 0.]), &json!([0., 1., 1., 0., 0.]), &json!([1., 1., 1., 1., 1.])]
    );
}

#[test]
fn records_are_read_as_people_save_them() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}{\"game\": \"gomoku:size=9\", \"moves\": [\"E5\"], \"note\": 1}\r\n\r\n{\"moves\": []}";
    sandbox.write("my games é.jsonl", text);
    sandbox.write("wide.jsonl", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    let shown = sandbox.json("show 'my games é.jsonl' wide.jsonl --game gomoku");
    let games: Vec<_> = shown.iter().map(|line| format!("{} {}", line["game"], line["moves"])).collect();
    assert_eq!(games, [r#""gomoku:size=9" ["e5"]"#, r#""gomoku:size=15" []"#].repeat(2));
    assert!(sandbox.log("show wide.jsonl").contains("wide.jsonl, line 3: the record names no `game`"));
}

#[test]
fn analyze_gives_every_legal_move_a_probability_and_the_movers_value() {
    let sandbox = Sandbox::with_run(0);
    for player in ["random", "alphabeta:depth=2", "minimax", "run:sims=0", "run:sims=70"] {
        let command = format!(
            "analyze {player} --game gomoku:size=6,row=4 --moves 'a1 a6 b1 b6 c1 f3 d1' --every-move --device cpu"
        );
        let lines = sandbox.json(&command);
        for (ply, line) in lines[..7].iter().enumerate() {
            let policy = line["policy"].as_object().unwrap();
            assert!(
                policy.len() == 36 - ply && policy.contains_key(line["move"].as_str().unwrap()),
                "{player}: {line}"
            );
            assert!((policy.values().map(number).sum::<f64>() - 1.0).abs() < 1e-5, "{player}: {line}");
        }
        assert_eq!((lines.len(), &lines[7]["move"], &lines[7]["result"]), (8, &json!(null), &json!("first")));
        if !["random", "run:sims=0"].contains(&player) {
            assert_eq!(
                (&lines[5]["move"], &lines[6]["move"], &lines[6]["value"]),
                (&json!("d1"), &json!("d1"), &json!(1.0)),
                "{player}"
            );
        }
    }
}

#[test]
fn the_benchmark_has_208_games_and_no_mercy_for_chance() {
    let result = Sandbox::new().last_json("benchmark random --game gomoku:size=9");
    assert_eq!(
        ["games", "wins", "draws", "losses", "win_rate"].map(|key| number(&result[key])),
        [208.0, 0.0, 0.0, 208.0, 0.0]
    );
    assert!(number(&result["fial"]) > 20.0);
}

#[test]
fn an_export_plays_as_its_run_does_and_replaces_no_file_unasked() {
    let sandbox = Sandbox::with_run(30);
    sandbox.text("export run --format safetensors --out model.safetensors");
    let analysis = |model: &str| sandbox.json(&format!("analyze {model}:sims=0 --moves 'c3 d4' --device cpu"));
    assert_eq!(analysis("model.safetensors"), analysis("run"));
    sandbox.refuses("export run --out model.safetensors", "add --force");

    let mut bot =
        zerokiln::Bot::load(&format!("{}:sims=0", sandbox.path("run").display()), None, &zerokiln::games::registry())
            .unwrap();
    assert_eq!(
        (bot.game().as_str(), json!(bot.best_move(&["c3", "d4"]).unwrap())),
        ("gomoku:size=6,row=4", analysis("run")[0]["move"].clone())
    );
}

#[test]
fn the_engine_completes_its_row_on_any_board_and_obeys_a_clock() {
    let sandbox = Sandbox::with_run(0);
    let script =
        "START 20\nINFO timeout_turn 0\nBEGIN\nBOARD\n0,7,1\n1,7,1\n2,7,1\n9,9,2\n9,11,2\n11,9,2\nDONE\nSTART 3\nEND\n";
    let answers = sandbox.talk("engine run:sims=100000 --device cpu", script);
    let answers: Vec<_> = answers.lines().collect();
    assert_eq!([answers[0], answers[2], &answers[3][..5]], ["OK", "3,7", "ERROR"]);
}

#[test]
fn plot_overlays_runs_in_a_folder_of_choice() {
    let sandbox = Sandbox::with_run(20);
    let printed = sandbox.text("plot run ./run --against time --out charts");
    assert_eq!(printed.lines().count(), sandbox.list("charts").len());
    assert_eq!(sandbox.list("charts"), sandbox.list("run/plots"));
}

#[test]
fn plot_draws_the_runs_that_agree_in_a_key_as_one_mean() {
    let sandbox = Sandbox::new();
    for (run, simulations) in [2, 4, 2].into_iter().enumerate() {
        sandbox.json(&format!(
            "train {TINY} --device cpu --run {run} --seed {run} --games 4 --set search.simulations={simulations}"
        ));
    }
    sandbox.text("plot 0 1 2 --group-by search.simulations");
    let chart = String::from_utf8(sandbox.read("plots/strength.svg")).unwrap();
    assert_eq!([chart.matches("simulations = 2").count(), chart.matches("simulations = 4").count()], [1, 1]);
    sandbox.refuses("plot 0 1 --group-by search.simulation", "did you mean `search.simulations`");
}

#[test]
fn speed_reports_its_three_rates() {
    let speed = Sandbox::new().last_json("speed --game gomoku:size=5 --blocks 1 --channels 8 --threads 1 --device cpu");
    assert!(
        ["inference_per_s", "training_per_s", "simulations_per_s"].iter().all(|key| number(&speed[key]) > 0.0),
        "{speed}"
    );
    assert!(["portable", "avx2", "avx512", "neon"].contains(&speed["kernel"].as_str().unwrap()));
}

#[test]
fn bad_input_names_its_cause() {
    let sandbox = Sandbox::new();
    sandbox.write("junk.safetensors", "junk");
    sandbox.write("games.jsonl", "\n[1]\n");
    for (arguments, message) in [
        ("show", "--moves"),
        ("show --game gomoku:9", "key=value"),
        ("show --moves e5", "add --game"),
        ("show --game gomoko", "unknown game `gomoko`; did you mean `gomoku`?"),
        ("show --game gomoku:size=22", "`size` is `22`, but must be a number from 3 to 21"),
        ("show --game gomoku:rule=pente", "expected one of: freestyle, standard"),
        ("show --game gomoku --moves 'h8 h8'", "move 2: `h8` is already taken"),
        ("show games.jsonl", "games.jsonl, line 2: expected one JSON object on each line"),
        ("benchmark alphabeta:deep=2 --game gomoku", "unknown option `deep`"),
        ("benchmark alphabeta:depth=0 --game gomoku", "`depth` is `0`"),
        ("benchmark nowhere", "there is no player or path `nowhere`"),
        ("benchmark .", "holds no checkpoint"),
        ("benchmark junk.safetensors", "junk.safetensors: not a safetensors file"),
        ("plot .", "no metrics.jsonl"),
        ("speed --channels 0", "--channels: `network.channels` is 0"),
        ("speed --device tpu", "expected auto, cpu, gpu or gpu:N"),
    ] {
        sandbox.refuses(arguments, message);
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let sandbox = Sandbox::new();
    sandbox.write("games.jsonl", "{\"game\": \"gomoku\", \"moves\": []}\n".repeat(2000));
    let mut child = sandbox.command("show games.jsonl").spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    succeeded(output);
}

#[test]
fn a_built_in_model_needs_no_file_and_a_folder_of_its_name_needs_a_dot() {
    let sandbox = Sandbox::with_run(0);
    std::fs::rename(sandbox.path("run"), sandbox.path("gomoku9")).unwrap();
    assert_eq!(sandbox.last_json("analyze ./gomoku9:sims=0 --moves ''")["game"], "gomoku:size=6,row=4");
    let [exact, int16, bf16] = ["f32", "int16", "bf16"]
        .map(|name| sandbox.last_json(&format!("analyze gomoku9:sims=0,precision={name} --moves 'e5 e6 f5'")));
    assert_eq!(exact["game"], "gomoku:size=9");
    for rounded in [int16, bf16] {
        assert!((number(&exact["value"]) - number(&rounded["value"])).abs() < 0.01, "{exact} {rounded}");
    }
}

#[cfg(unix)]
#[test]
fn hints_name_a_program_with_its_own_game_as_it_was_started() {
    use std::os::unix::process::CommandExt;

    for (started_as, shown) in [("bin/zerokiln", "zerokiln"), ("my games/isola", "'my games/isola'")] {
        let sandbox = Sandbox::new();
        let output = sandbox.command("train tictactoe --games 2 --run run").arg0(started_as).output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(log.contains(&format!("Play against it   {shown} play run\n")), "{log}");
    }
}
