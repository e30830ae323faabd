//! Matches, outside engines, games in the terminal and reviews.

use crate::common::{Sandbox, TINY, json_lines, number, strings, succeeded};
use serde_json::json;

const PROGRAM: &str = env!("CARGO_BIN_EXE_zerokiln");

#[test]
fn three_players_meet_in_pairs_and_their_games_are_saved() {
    let sandbox = Sandbox::new();
    let command = "arena gomoku9:sims=0 alphabeta random --games 12 --save games.jsonl";
    let lines = sandbox.json(command);
    assert_eq!((lines.len(), &lines[2]["player"], &lines[2]["wins"]), (3, &json!("alphabeta"), &json!(12)));
    assert!(lines.iter().all(|line| ["elo_low", "elo", "elo_high"].map(|key| number(&line[key])).is_sorted()));
    let games = sandbox.json("show games.jsonl");
    assert!(games.len() == 36 && games.iter().all(|game| game["result"].is_string()));
    assert_eq!(strings(&sandbox.read_json("games.jsonl")[1]["players"]), ["alphabeta", "gomoku9:sims=0"]);
    sandbox.refuses(command, "--force");
    assert_eq!(sandbox.json(&format!("{command} --force --threads 1")), lines);
    assert_eq!(sandbox.last_json("arena random alphabeta --game gomoku --sprt")["sprt"], "low");
}

#[test]
fn a_run_meets_further_opponents_and_its_checkpoints_are_rated() {
    let sandbox = Sandbox::new();
    let opponents = r#"--set 'evaluation.opponents=["random", "previous"]' --set evaluation.every_games=30"#;
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 90 {opponents}"));
    let metrics = sandbox.read_json("run/metrics.jsonl");
    assert_eq!(metrics[0]["opponents"]["previous"]["wins"], metrics[0]["opponents"]["previous"]["losses"]);
    let benchmark = sandbox.last_json("benchmark run:sims=0 --opponent run/checkpoints/000002.safetensors:sims=0");
    assert_eq!(metrics[3]["opponents"]["previous"]["wins"], benchmark["wins"]);
    assert_eq!(sandbox.json("arena run --checkpoints=3 --games 4").len(), 3);
    assert!(["elo.png", "opponents.svg"].iter().all(|name| sandbox.path("run/plots").join(name).exists()));
    sandbox.refuses(r#"train --run other --set 'evaluation.opponents=["nobody"]'"#, "`evaluation.opponents`");
}

#[test]
fn an_outside_engine_plays_as_its_player_does() {
    let sandbox = Sandbox::new();
    let engine = shell_words::quote(&format!("engine:\"{PROGRAM}\" engine alphabeta:depth=2")).into_owned();
    for (player, file) in [(engine.as_str(), "outside"), ("alphabeta:depth=2", "inside")] {
        sandbox.json(&format!(
            "arena {player} alphabeta --game gomoku:size=9 --games 4 --engine-time 60000 --save {file}"
        ));
    }
    let moves = |file: &str| sandbox.read_json(file).iter().map(|game| game["moves"].clone()).collect::<Vec<_>>();
    assert_eq!(moves("outside"), moves("inside"));
    sandbox.refuses("arena engine:missing random --game gomoku", "cannot start `missing`");
}

#[cfg(unix)]
#[test]
fn an_engine_that_hangs_dies_or_cheats_loses_with_a_reason_and_the_match_goes_on() {
    let sandbox = Sandbox::new();
    let faults = [
        ("exec sleep 60", "ran out of time", 50),
        ("exit", "exited", 60_000),
        ("head -c 1000000 /dev/zero | tr '\\0' x; echo; exec cat >/dev/null", "xx … xx", 60_000),
        ("echo 99,99; exec cat >/dev/null", "illegal move", 60_000),
    ];
    for (fault, reason, limit) in faults {
        sandbox.write("bad.sh", format!("read start; echo MESSAGE hello; echo OK; {fault}"));
        let times = format!("--engine-time {limit} --engine-margin 0");
        let line = sandbox
            .last_json(&format!("arena 'engine:sh bad.sh' random --game gomoku --games 2 {times} --save lost --force"));
        assert_eq!(line["losses"], 2);
        assert!(
            sandbox.read_json("lost").iter().all(|game| game["reason"].as_str().unwrap().contains(reason)),
            "{fault}"
        );
    }
}

#[cfg(unix)]
#[test]
fn under_a_brains_name_the_program_is_an_engine() {
    use std::io::Write;
    use std::process::{Command, Stdio};

    let sandbox = Sandbox::new();
    std::os::unix::fs::symlink(PROGRAM, sandbox.path("pbrain-zerokiln")).unwrap();
    let mut brain = Command::new(sandbox.path("pbrain-zerokiln"))
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let four = "BOARD\n0,0,1\n9,9,2\n1,0,1\n9,11,2\n2,0,1\n9,13,2\n3,0,1\n9,15,2\nDONE";
    writeln!(brain.stdin.take().unwrap(), "START 20\nINFO timeout_turn 0\n{four}\nEND").unwrap();
    let output = brain.wait_with_output().unwrap();
    assert!(output.stderr.is_empty(), "managers read both streams as one");
    assert_eq!(succeeded(output), b"OK\n4,0\n");
}

#[test]
fn the_json_engine_answers_every_line_and_outlives_a_wrong_one() {
    let input =
        "{\"moves\": [\"e5\"]}\r\n\nnonsense\n{\"game\": \"gomoku:size=5,row=2\", \"moves\": [\"a1\", \"e5\", \"a2\"]}";
    let sandbox = Sandbox::new();
    let lines = json_lines(sandbox.talk("engine gomoku9:sims=20 --json", input).as_bytes());
    assert_eq!(lines[0]["policy"], sandbox.last_json("analyze gomoku9:sims=20 --moves e5")["policy"]);
    assert_eq!((strings(&lines[0]["legal"]).len(), &lines[2]["result"]), (80, &json!("first")));
    assert!(lines[1]["error"].is_string() && lines[2]["move"].is_null());
}

#[test]
fn two_people_play_undo_resign_save_and_load() {
    let sandbox = Sandbox::new();
    sandbox.write("taken", "mine");
    let commands = "0,0\nE6\nf5\nundo\n1,1\nresign\nsave taken\nsave game\nnew\nload game\na1\nsave game\nquit\n";
    let screen = sandbox.talk("play --humans --game gomoku:size=9", commands);
    assert!(screen.contains("White resigns. Black has won.") && screen.contains("taken exists"), "{screen}");
    assert_eq!(strings(&sandbox.last_json("show game")["moves"]), ["e5", "e6", "f4", "a1"]);
    assert!(sandbox.talk("play --humans --load game", "b2\nsave game\n").contains("Saved game"));
    assert_eq!(sandbox.read("taken"), b"mine");
}

#[test]
fn a_file_with_a_game_that_cannot_be_read_is_not_saved_over() {
    let sandbox = Sandbox::new();
    let games = "{\"game\":\"tictactoe\",\"moves\":[\"a1\"]}\n{\"game\":\"tictactoe\",\"moves\":[\"zz\"]}\n";
    sandbox.write("two.jsonl", games);
    assert!(sandbox.talk("play --humans --load two.jsonl", "save two.jsonl\n").contains("two.jsonl exists"));
    assert_eq!(sandbox.read("two.jsonl"), games.as_bytes());
}

#[test]
fn a_bot_begins_for_black_and_two_bots_finish_alone() {
    let sandbox = Sandbox::new();
    let screen = sandbox.talk("play alphabeta --game gomoku:size=9 --colour white", "undo\n");
    assert!(screen.contains("Black played e5") && screen.contains("no move of yours"), "{screen}");
    assert!(sandbox.text("play gomoku9:sims=9 random").contains("Black (X) has won"));
}

#[test]
fn a_review_names_the_move_that_lost_the_game() {
    let sandbox = Sandbox::new();
    let review = "analyze gomoku9:sims=50 --every-move --moves 'd5 d4 e5 e4 f5 f4 a1 g4'";
    assert!(sandbox.text(&format!("{review} --out charts")).contains("Worst mistakes:\n  7. Black's a1 cost 2.00"));
    assert_eq!(sandbox.list("charts"), ["game-1.png", "game-1.svg"]);
    let lines = sandbox.json(review);
    assert_eq!((lines.len(), &lines[6]["loss"], &lines[6]["line"][0]), (9, &json!(2.0), &lines[6]["move"]));
}

#[test]
fn completions_know_the_commands_and_their_options() {
    let script = Sandbox::new().text("completions bash");
    assert!(script.contains("ablate") && script.contains("--every-move"));
}

#[cfg(unix)]
#[test]
fn a_forfeit_shows_in_every_form_of_the_result_and_an_engine_that_never_starts_is_an_error() {
    let sandbox = Sandbox::new();
    sandbox.write("crash.sh", "read line; echo OK");
    let arena = "arena random 'engine:sh crash.sh' --game gomoku --games 4 -q";
    let line = sandbox.last_json(&format!("{arena} --save games.sgf"));
    assert_eq!([&line["wins"], &line["opponent_forfeits"], &line["as_first"]["wins"], &line["forfeits"]], [4, 4, 2, 0]);
    assert!(String::from_utf8(sandbox.read("games.sgf")).unwrap().contains("RE[B+F]"));
    assert!(sandbox.text(arena).contains("engine:sh crash.sh has forfeited 4"));
    assert_eq!(sandbox.last_json("benchmark 'engine:sh crash.sh' --game gomoku --random-openings 1")["forfeits"], 2);

    for game in ["gomoku", "go", "chess", "dots"] {
        sandbox.refuses(&format!("arena random engine:true --game {game}"), "`true` does not start");
    }
    sandbox.refuses("arena random 'engine:sleep 9' --game go --engine-start 50", "`sleep` does not start");
}

#[test]
fn an_engine_without_a_player_takes_the_model_of_each_rule() {
    let script = "START 15\nINFO rule 4\nINFO timeout_turn 0\nBEGIN\nEND\n";
    let sandbox = Sandbox::new();
    assert!(sandbox.talk("engine gomoku15 --device cpu", script).contains("misjudge"));
    assert!(!sandbox.talk("engine --game gomoku --device cpu", script).contains("misjudge"));
}

#[test]
fn a_stop_is_heard_after_a_question_to_the_database() {
    let search = "INFO timeout_turn 900000000\nINFO max_node 900000000000\nYXBOARD\n7,7,2\nDONE\nYXNBEST 1";
    let script = format!("START 15\n{search}\nyxquerydatabaseall\n7,7\ndone\nyxstop\n");
    let answers = Sandbox::new().talk("engine gomoku15:sims=9000000 --device cpu", &script);
    assert!(answers.lines().last().unwrap().contains(',') && !answers.contains("UNKNOWN"), "{answers}");
}

#[test]
fn a_hint_comes_from_the_opponents_network() {
    assert!(Sandbox::with_run(0).talk("play run:sims=0", "hint\n").contains("(by run)"));
}

#[test]
fn the_prior_of_a_proven_move_is_the_networks_own() {
    let sandbox = Sandbox::with_run(0);
    let analyze = |sims| sandbox.last_json(&format!("analyze run:sims={sims} --moves 'a1 a2 b1 b2 c1 f6'"));
    let (raw, searched) = (analyze(0), analyze(50));
    let prior = searched["candidates"][0]["prior"].as_f64().unwrap();
    assert!(searched["mate"] == 1 && (prior - raw["policy"]["d1"].as_f64().unwrap()).abs() < 0.01, "{searched}");
}
