//! Budgets, checkpoints and resuming.

use std::io::{BufRead, BufReader};

use crate::common::{Sandbox, TINY, number};
use serde_json::Value;

fn export(sandbox: &Sandbox, run: &str) -> Vec<u8> {
    sandbox.text(&format!("export {run} --format safetensors --out model.safetensors --force"));
    sandbox.read("model.safetensors")
}

fn column(lines: &[Value], key: &str) -> Vec<f64> {
    lines.iter().map(|line| number(&line[key])).collect()
}

#[test]
fn a_run_plays_exactly_its_games_and_leaves_a_complete_folder() {
    let sandbox = Sandbox::new();
    let summary =
        sandbox.last_json(&format!("train {TINY} --device cpu --games 101 --seed 5 --set evaluation.every_games=35"));
    assert_eq!((&summary["games"], &summary["finished"]), (&101.into(), &true.into()));
    assert_eq!(number(&summary["steps"]), (3.0 * number(&summary["positions"]) / 32.0).floor());
    assert!(summary["device"].as_str().unwrap().starts_with("cpu"));

    let metrics = sandbox.read_json("runs/gomoku9/metrics.jsonl");
    assert_eq!(column(&metrics, "games").iter().map(|games| (games / 35.0) as u32).collect::<Vec<_>>(), [0, 1, 2, 2]);
    assert_eq!(sandbox.list("runs/gomoku9/checkpoints").len(), metrics.len());
    for chart in ["strength.png", "losses.svg", "games.png", "throughput.png"] {
        assert!(sandbox.path("runs/gomoku9/plots").join(chart).is_file(), "{chart}");
    }
    let benchmark = sandbox.last_json("benchmark runs/gomoku9:sims=0 --device cpu");
    assert!(["win_rate", "fial", "as_first"].iter().all(|key| benchmark[key] == metrics[3][key]));

    let start = &sandbox.read_json("runs/gomoku9/starts.jsonl")[0];
    assert_eq!(
        (&start["seed"], &start["device"], &start["version"]),
        (&5.into(), &summary["device"], &env!("CARGO_PKG_VERSION").into())
    );
}

#[test]
fn one_seed_and_thread_count_give_the_same_games_and_weights() {
    let (first, second) = (Sandbox::with_run(120), Sandbox::with_run(120));
    assert!(first.read("run/replay/main-000000.h5") == second.read("run/replay/main-000000.h5"));
    assert!(export(&first, "run") == export(&second, "run"));
    second.json(&format!("train --run other {TINY} --device cpu --games 120 --seed 2"));
    assert!(first.read("run/replay/main-000000.h5") != second.read("other/replay/main-000000.h5"));
}

#[test]
fn a_run_of_no_games_still_has_a_checkpoint_and_an_evaluation() {
    let sandbox = Sandbox::with_run(0);
    assert_eq!(column(&sandbox.read_json("run/metrics.jsonl"), "steps"), [0.0]);
    assert_eq!(sandbox.list("run/checkpoints"), ["000000.safetensors"]);
}

#[test]
fn a_finished_run_changes_nothing_until_its_budget_grows() {
    let sandbox = Sandbox::with_run(60);
    let before = (sandbox.read("run/metrics.jsonl"), sandbox.read("run/config.toml"));
    assert!(sandbox.text("train --run run").starts_with("Already finished: 60 games"));
    assert!(sandbox.text("train --run run --games 10").starts_with("Already finished: 60 games"));
    assert!(before == (sandbox.read("run/metrics.jsonl"), sandbox.read("run/config.toml")));

    let summary = sandbox.last_json("train --run run --games 200 --set evaluation.every_games=80");
    let metrics = sandbox.read_json("run/metrics.jsonl");
    assert_eq!(number(&summary["steps"]), (3.0 * number(&summary["positions"]) / 32.0).floor());
    assert_eq!(metrics.last().unwrap()["window"], summary["positions"], "the first games are back in the window");
    assert!(column(&metrics, "seconds").is_sorted());
    let rates = column(&metrics, "learning_rate");
    assert!(
        rates[2] > 2.0 * rates[1] && rates.last() == Some(&rates[1]),
        "the rate recovers and decays again: {rates:?}"
    );
}

#[test]
fn resuming_adopts_later_shards_and_trims_the_metrics() {
    let sandbox = Sandbox::with_run(50);
    sandbox.json("train --run run --games 90");
    // As if the program had been killed just before it wrote its last checkpoint.
    std::fs::remove_file(sandbox.path("run/checkpoints/000002.safetensors")).unwrap();
    sandbox.write("run/checkpoints/.tmp123.tmp", "");
    let shards = sandbox.list("run/replay");
    sandbox.json("train --run run");
    assert_eq!(column(&sandbox.read_json("run/metrics.jsonl"), "games"), [0.0, 50.0, 90.0]);
    assert_eq!((sandbox.list("run/replay"), sandbox.list("run/checkpoints").len()), (shards, 3));
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_and_a_second_trainer_is_refused() {
    let sandbox = Sandbox::new();
    let command = format!("train --run run {TINY} --device cpu --games 1000000 --set evaluation.every_games=50 --json");
    let mut child = sandbox.command(&command).spawn().unwrap();
    let mut lines =
        BufReader::new(child.stdout.take().unwrap()).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
    lines.find(|line| number(&line["steps"]) > 0.0).unwrap();
    sandbox.refuses("train --run run", "another process is training run");
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let stopped = lines.last().unwrap();
    assert!(child.wait().unwrap().success() && stopped["finished"] == false);

    let resumed = sandbox.last_json(&format!("train --run run --games {}", number(&stopped["games"]) + 20.0));
    let start = &sandbox.read_json("run/starts.jsonl")[1];
    assert!(
        ["games", "steps", "seconds"]
            .iter()
            .all(|key| start[key] == stopped[key] && number(&resumed[key]) > number(&stopped[key]))
    );
}

#[test]
fn a_budget_in_minutes_ends_the_run_and_replaces_one_in_games() {
    let sandbox = Sandbox::with_run(0);
    assert!(number(&sandbox.last_json("train --run run --minutes 0.02")["seconds"]) >= 1.2);
    assert!(!String::from_utf8(sandbox.read("run/config.toml")).unwrap().contains("\ngames ="));
}

#[test]
fn a_run_starts_from_the_weights_of_a_smaller_board() {
    let sandbox = Sandbox::with_run(40);
    sandbox
        .json(&format!("train --run larger {TINY} --device cpu --set game=gomoku:size=8,row=4 --games 0 --from run"));
    let policy = |run: &str| {
        sandbox.last_json(&format!("analyze {run}:sims=0 --game gomoku:size=8,row=4 --moves d4 --device cpu"))
    };
    assert_eq!(policy("larger"), policy("run"));
    sandbox.refuses(
        &format!("train --run narrower {TINY} --games 0 --from run --set network.channels=4"),
        "needs `network.channels` = 8 instead of 4",
    );
}

#[test]
fn a_mistake_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::with_run(0);
    let config = sandbox.read("run/config.toml");
    sandbox.write("my.toml", "[augment]\nshift = 2\n");
    sandbox.refuses("train my.toml", "my.toml, line 2: unknown key `augment.shift`; did you mean `augment.shift_max`?");
    sandbox.refuses("train gomoku19", "unknown preset or file `gomoku19`");
    sandbox.refuses("train missing.toml", "cannot read missing.toml");
    sandbox.refuses("train --set network.blocks", "expected KEY=VALUE");
    sandbox.refuses("train --minutes nan", "--minutes: `budget.minutes` is NaN");
    sandbox.refuses("train --run .", ". holds files but no run");
    sandbox.refuses("train run", "give --run run");
    sandbox.refuses("train --run run --games 5 --set network.channels=4", "`network.channels` = 4 instead of 8");
    sandbox.refuses("train gomoku15 --run run", "`game` = \"gomoku:size=15\" instead of \"gomoku:size=6,row=4\"");
    assert_eq!(
        (sandbox.list("."), sandbox.read("run/config.toml")),
        (vec!["my.toml".to_owned(), "run".to_owned()], config)
    );
}

#[test]
fn the_remains_of_a_run_are_not_overwritten() {
    let (no_config, no_checkpoints) = (Sandbox::with_run(10), Sandbox::with_run(10));
    std::fs::remove_file(no_config.path("run/config.toml")).unwrap();
    no_config.refuses("train --run run --games 0", "has lost its config.toml");
    std::fs::remove_dir_all(no_checkpoints.path("run/checkpoints")).unwrap();
    no_checkpoints.refuses("train --run run --games 0", "has lost its checkpoints");
}

#[test]
fn a_changed_setting_is_recorded_and_unwritable_plots_stop_nothing() {
    let sandbox = Sandbox::with_run(10);
    std::fs::remove_dir_all(sandbox.path("run/plots")).unwrap();
    sandbox.write("run/plots", "");
    assert_eq!(sandbox.last_json("train --run run --games 20 --set train.replay_ratio=2")["games"], 20);
    assert_eq!(sandbox.read_json("run/starts.jsonl")[1]["changes"][1], "`train.replay_ratio` = 2.0 instead of 3.0");
}

#[test]
fn every_preset_trains() {
    for preset in ["gomoku9", "gomoku15"] {
        let summary =
            Sandbox::new().last_json(&format!("train {preset} --games 2 --set train.batch_size=8 --device cpu"));
        assert!(summary["games"] == 2 && number(&summary["steps"]) > 0.0, "{summary}");
    }
}
