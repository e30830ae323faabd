//! Signals end work that would otherwise go on for hours. `scripts/stopping.py` measures how quickly.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crate::common::{Sandbox, TINY, json_lines, number, succeeded};

const ENDLESS_OPPONENT: &str = r#"--set 'evaluation.opponents=["alphabeta:depth=30"]'"#;

fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -{name} {}", child.id())]).status().unwrap().success());
}

fn wait_until(is_so: impl Fn() -> bool) {
    while !is_so() {
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn training_goes_on_and_saves_while_an_evaluation_never_ends() {
    let sandbox = Sandbox::new();
    let arguments = format!("train --run run {TINY} --device cpu --minutes 600 {ENDLESS_OPPONENT} --json");
    let trainer = sandbox.command(&format!("{arguments} --set evaluation.every_games=50")).spawn().unwrap();
    wait_until(|| sandbox.path("run/checkpoints/000001.safetensors").exists());
    signal(&trainer, "TERM");
    let stopped = json_lines(&succeeded(trainer.wait_with_output().unwrap())).remove(0);
    assert_eq!(stopped["finished"], false);

    sandbox.json(&format!("train --run run --games {} --set evaluation.opponents=[]", number(&stopped["games"]) + 1.0));
    assert_eq!(sandbox.read_json("run/starts.jsonl")[1]["steps"], stopped["steps"]);
    assert_eq!(sandbox.read_json("run/metrics.jsonl").len(), sandbox.list("run/checkpoints").len());
}

#[test]
fn a_closed_terminal_saves_the_run_unless_its_signal_is_ignored() {
    // Under `nohup` a child would inherit the ignored signal. One that is caught here has its default there.
    signal_hook::flag::register(libc::SIGHUP, Arc::default()).unwrap();
    for (trap, is_finished) in [("", false), ("trap '' HUP;", true)] {
        let sandbox = Sandbox::new();
        let minutes = if is_finished { 0.05 } else { 600.0 };
        let script = format!("{trap} exec \"$0\" train --run run {TINY} --device cpu --minutes {minutes} --json");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_zerokiln")]).current_dir(sandbox.path(""));
        let trainer = shell.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        wait_until(|| sandbox.path("run/metrics.jsonl").exists());
        signal(&trainer, "HUP");
        let summary = json_lines(&succeeded(trainer.wait_with_output().unwrap())).pop().unwrap();
        assert_eq!(summary["finished"], is_finished);
    }
}

#[test]
fn an_export_that_is_stopped_leaves_no_file() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 3000 --set train.replay_ratio=0"));
    std::fs::create_dir(sandbox.path("out")).unwrap();
    let mut export = sandbox.command("export run --out out/samples.npz").spawn().unwrap();
    while sandbox.list("out").is_empty() {}
    signal(&export, "TERM");
    let has_finished = export.wait().unwrap().success();
    assert_eq!(sandbox.list("out"), if has_finished { &["samples.npz"][..] } else { &[] });
}

#[test]
fn a_run_ends_although_no_move_needs_the_network() {
    let summary = Sandbox::new().last_json("train connect4:cols=1 --minutes 0.01 --device cpu");
    assert_eq!((&summary["finished"], &summary["evaluations"]), (&true.into(), &0.into()));
    Sandbox::new()
        .refuses("train connect4:cols=1 --set budget.evaluations=9 --set train.replay_ratio=0", "is never reached");
}

#[test]
fn a_match_stops_in_the_middle_of_a_move() {
    let sandbox = Sandbox::new();
    // The engine shows that the match has begun, and then thinks for ever.
    sandbox.write("engine.sh", "read line || exit; touch begun; echo OK; sleep 20");
    let arguments = "arena 'engine:sh engine.sh' alphabeta:depth=30 --game gomoku --engine-time 9000000 --threads 2";
    let arena = sandbox.command(arguments).spawn().unwrap();
    wait_until(|| sandbox.path("begun").exists());
    signal(&arena, "TERM");
    succeeded(arena.wait_with_output().unwrap());
}

#[test]
fn a_second_ctrl_c_exits_at_once() {
    let sandbox = Sandbox::new();
    assert!(Command::new("mkfifo").arg(sandbox.path("games.pgn")).status().unwrap().success());
    let mut import = sandbox.command("import games.pgn --run run").spawn().unwrap();
    // This returns once the program reads the pipe, where it then waits for a game that never comes.
    let _writer = std::fs::File::create(sandbox.path("games.pgn")).unwrap();
    while import.try_wait().unwrap().is_none() {
        signal(&import, "INT");
        std::thread::sleep(Duration::from_millis(100));
    }
    assert_eq!(import.wait().unwrap().code(), Some(130));
    assert!(BufReader::new(import.stderr.take().unwrap()).lines().any(|line| line.unwrap().contains("at once")));
}

#[test]
fn a_trainer_whose_folder_is_moved_stops_and_leaves_its_old_place_alone() {
    let sandbox = Sandbox::new();
    let trainer = sandbox.command(&format!("train --run run {TINY} --device cpu --minutes 600")).spawn().unwrap();
    wait_until(|| sandbox.path("run/metrics.jsonl").exists());
    signal(&trainer, "STOP");
    std::fs::rename(sandbox.path("run"), sandbox.path("moved")).unwrap();
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 5"));
    let files = || (sandbox.list("run/checkpoints"), sandbox.list("run/replay"), sandbox.read("run/metrics.jsonl"));
    let before = files();

    signal(&trainer, "CONT");
    let output = trainer.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("has been moved"));
    assert_eq!(files(), before);
    sandbox.json("train --run moved --games 5");
}

#[test]
fn a_closed_pipe_stops_training_with_a_word() {
    let sandbox = Sandbox::new();
    let mut trainer =
        sandbox.command(&format!("train --run run {TINY} --device cpu --minutes 600 --json -q")).spawn().unwrap();
    drop(trainer.stdout.take());
    let output = trainer.wait_with_output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("saved and stopped"));
    succeeded(output);
}

#[test]
fn a_match_loses_neither_an_earlier_file_nor_its_own_games() {
    let sandbox = Sandbox::new();
    sandbox.write("games.jsonl", "earlier");
    sandbox.write("slow.sh", "read line || exit; touch begun; echo OK; sleep 20");
    let save = "--game gomoku --threads 1 --save games.jsonl --force";
    let arena =
        sandbox.command(&format!("arena 'engine:sh slow.sh' random --engine-time 9000000 {save}")).spawn().unwrap();
    wait_until(|| sandbox.path("begun").exists());
    signal(&arena, "INT");
    succeeded(arena.wait_with_output().unwrap());
    assert_eq!(sandbox.read("games.jsonl"), b"earlier");

    std::os::unix::fs::symlink("/bin/sh", sandbox.path("shell")).unwrap();
    sandbox.write("once.sh", "read line || exit; rm shell; echo OK; echo 99,99; exec cat >/dev/null");
    sandbox.refuses(&format!("arena 'engine:./shell once.sh' random {save}"), "cannot start `./shell`");
    assert_eq!(sandbox.read_json("games.jsonl").len(), 1);

    sandbox.refuses("arena alphabeta:depth=30 random --game gomoku --save games.jsonl/more.jsonl", "cannot write");
}

#[test]
fn what_an_engine_has_started_ends_with_it_however_the_match_does() {
    let sandbox = Sandbox::new();
    assert!(Command::new("mkfifo").arg(sandbox.path("alive")).status().unwrap().success());
    sandbox.write("wrapper.sh", "read line || exit; echo OK; sleep 100000 >alive; true");
    for (milliseconds, is_killed) in [(1000, false), (9_000_000, true)] {
        let terms = format!("--game gomoku --games 1 --engine-time {milliseconds} --engine-margin 0");
        let mut arena = sandbox.command(&format!("arena 'engine:sh wrapper.sh' random {terms}")).spawn().unwrap();
        let alive = std::fs::File::open(sandbox.path("alive")).unwrap();
        if is_killed {
            arena.kill().unwrap();
        }
        assert_eq!(arena.wait().unwrap().success(), !is_killed);
        // The pipe ends when the last process that holds it does.
        assert_eq!(std::io::read_to_string(alive).unwrap(), "");
    }
}
