//! Self-play in other processes.

use std::process::Child;
use std::time::Duration;

use crate::common::{Sandbox, TINY, json_lines, number, succeeded};
use serde_json::Value;

const BRISK: &str = "--set workers.exchange_seconds=0.03";
const ALONE: &str = "--device cpu --set workers.trainer_plays=false --set workers.exchange_seconds=0.03";

fn worker(sandbox: &Sandbox, run: &str, more: &str) -> Child {
    sandbox.command(&format!("worker {run} {BRISK} --threads 1 --device cpu --json {more}")).spawn().unwrap()
}

fn farewell(worker: Child) -> Value {
    json_lines(&succeeded(worker.wait_with_output().unwrap())).remove(0)
}

/// The games that the workers of a run have delivered, by its metrics.
fn delivered(sandbox: &Sandbox, run: &str) -> f64 {
    let lines = sandbox.read_json(&format!("{run}/metrics.jsonl"));
    lines.iter().filter_map(|line| line["workers"].as_array()).flatten().map(|worker| number(&worker["games"])).sum()
}

/// A run whose trainer has been killed, with shards in its inbox from a worker that has given up on it.
fn abandoned_run(settings: &str) -> (Sandbox, Vec<String>) {
    let sandbox = Sandbox::new();
    let mut trainer =
        sandbox.command(&format!("train --run run {TINY} {ALONE} --games 100000 {settings}")).spawn().unwrap();
    while !sandbox.path("run/workers/bulletin.json").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    trainer.kill().and_then(|()| trainer.wait()).unwrap();
    let output = worker(&sandbox, "run", "-v --set workers.ahead_seconds=0.25 --set workers.patience_minutes=0.04");
    let output = output.wait_with_output().unwrap();
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && log.contains("no trainer of run has been heard"), "{log}");
    let inbox = sandbox.list("run/workers/inbox");
    assert!(log.contains("Paused") && (1..=10).contains(&inbox.len()), "it pauses when it is ahead: {log}");
    (sandbox, inbox)
}

#[test]
fn workers_that_come_first_feed_a_trainer_exactly_its_budget_and_then_leave() {
    let sandbox = Sandbox::new();
    let workers = [(); 2].map(|()| worker(&sandbox, "run", "--seed 1"));
    let summary = sandbox.last_json(&format!("train --run run {TINY} {ALONE} --games 1500"));
    let games: f64 = workers.map(farewell).iter().map(|farewell| number(&farewell["games"])).sum();
    assert!(summary["games"] == 1500 && delivered(&sandbox, "run") == 1500.0 && games >= 1500.0);
    assert_eq!(number(&summary["steps"]), (3.0 * number(&summary["positions"]) / 32.0).floor());
    assert!(sandbox.list("run/replay").iter().all(|name| !name.starts_with("main")));
    let imported = sandbox.last_json("import run --run copy");
    assert!(
        number(&imported["games"]) + number(&imported["skipped"]) == 1500.0 && number(&imported["skipped"]) < 300.0
    );

    let last = sandbox.read_json("run/metrics.jsonl").pop().unwrap();
    assert!(number(&last["staleness"]) > 0.0 && number(&last["workers"][0]["games_per_s"]) > 0.0, "{last}");
    assert!(sandbox.path("run/plots/each-worker.png").exists() && sandbox.path("run/plots/workers.png").exists());
    assert_eq!(farewell(worker(&sandbox, "run", ""))["games"], 0, "a latecomer leaves too");
}

#[test]
fn a_trainer_with_long_rounds_of_its_own_still_takes_shards() {
    let (sandbox, _) = abandoned_run("--set selfplay.round_evaluations=5000");
    let waiting = sandbox.list("run/workers/inbox");
    sandbox.json("train --run run --games 5000 --set workers.trainer_plays=true");
    let shards = sandbox.list("run/replay");
    assert!(waiting.iter().all(|name| shards.contains(name)) && shards.iter().any(|name| name.starts_with("main")));
}

#[test]
fn a_shard_counts_once_across_restarts_and_repeated_deliveries() {
    let (sandbox, inbox) = abandoned_run("");
    let first = format!("run/workers/inbox/{}", inbox[0]);
    let bytes = sandbox.read(&first);
    sandbox.json("train --run run --games 1");
    assert!(sandbox.list("run/workers/inbox").iter().any(|name| name.ends_with(".rest.h5")), "the surplus waits");

    // As if the trainer had been killed before its checkpoint, and the shard had been sent again.
    std::fs::remove_file(sandbox.path("run/checkpoints/000001.safetensors")).unwrap();
    sandbox.write(&first, bytes);
    let log = sandbox.log("train --run run --games 3 --set workers.trainer_plays=true");
    assert!(log.contains("has been counted already"), "{log}");
    assert_eq!(delivered(&sandbox, "run"), 3.0);
    assert!(sandbox.list("run/set-aside").contains(&inbox[0]));
}

#[test]
fn a_shard_of_another_run_or_game_is_refused() {
    let sandbox = Sandbox::with_run(0);
    std::fs::create_dir_all(sandbox.path("run/workers/inbox")).unwrap();
    for (name, settings) in [("a.h5", ""), ("b.h5", "--set game=gomoku:size=7,row=4")] {
        let (other, inbox) = abandoned_run(settings);
        sandbox.write(&format!("run/workers/inbox/{name}"), other.read(&format!("run/workers/inbox/{}", inbox[0])));
    }
    sandbox.write("run/workers/inbox/c.h5", Sandbox::with_run(5).read("run/replay/main-000000.h5"));
    std::fs::create_dir(sandbox.path("run/workers/inbox/d.h5")).unwrap();
    let log = sandbox.log("train --run run --games 100");
    assert!(log.contains("c.h5: the shard is from no worker") && log.matches("d.h5").count() == 1, "{log}");
    assert!(log.contains("a.h5: the shard was played for another run"), "{log}");
    assert!(log.contains("b.h5: the shard holds gomoku:size=7,row=4"), "{log}");
    assert_eq!((delivered(&sandbox, "run"), sandbox.list("run/set-aside").len()), (0.0, 3));
}

#[test]
fn a_trainer_that_nobody_plays_for_gives_up() {
    let arguments = format!("train --run run {TINY} {ALONE} --games 10 --set workers.patience_minutes=0.005");
    let output = Sandbox::new().command(&arguments).output().unwrap();
    assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("has delivered any"));
}

#[test]
fn a_dry_run_prints_its_scripts_and_without_slurm_nothing_is_written() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "study.toml",
        "seeds = 2\ngames = 1\n[set]\ndevice = 'gpu'\nslurm.gpus = 1\n[vary]\ntrain.replay_ratio = [1, 2]",
    );
    let run = "train --run 'my run' --slurm --workers 3 --set slurm.partition=short --set slurm.minutes=90";
    let scripts = sandbox.text(&format!("{run} --dry-run")) + &sandbox.text("ablate study.toml --slurm --dry-run");
    for part in ["--partition=short", "--time=90", "--array=0-2", "my run' --threads 1", "--array=0-3", "--gres=gpu:1"]
    {
        assert!(scripts.contains(part), "{part} is not in:\n{scripts}");
    }
    for arguments in [run, "ablate study.toml --slurm"] {
        let output = sandbox.command(arguments).env("PATH", sandbox.path("")).output().unwrap();
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("Slurm was not found")
        );
    }
    assert_eq!(sandbox.list("."), ["study.toml"]);
}
