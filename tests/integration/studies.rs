//! Studies, and the commands that look into a run.

use std::collections::HashMap;

use crate::common::{Sandbox, TINY, json_lines, number};

const SMALL: &str = r#"
[set]
game = "gomoku:size=6,row=4"
device = "cpu"
network = { blocks = 1, channels = 8 }
train.batch_size = 32
selfplay = { round_evaluations = 300, games_per_thread = 8 }
evaluation.every_share = 0.5
"#;

const IDLE: &str = "[variants.'=idle<b>']\n'train.replay_ratio' = 0";

fn write_study(sandbox: &Sandbox, top: &str, variants: &str) {
    sandbox.write("study.toml", format!("final_games = 60\n{top}\n{SMALL}\n{variants}"));
}

fn text(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8(sandbox.read(name)).unwrap()
}

#[test]
fn a_study_repeats_exactly_and_grows_by_only_what_is_new() {
    let sandbox = Sandbox::new();
    write_study(&sandbox, "seeds = 2\ngames = 40", "[variants.plain]");
    sandbox.json("ablate study.toml");
    let first_run = sandbox.read("runs/study/variants/plain/seed-2/metrics.jsonl");

    write_study(&sandbox, "seeds = 3\ngames = 40\nmetrics = ['dead_kernels']", &format!("[variants.plain]\n{IDLE}"));
    let (grown, fresh) = (sandbox.json("ablate study.toml"), sandbox.json("ablate study.toml --run again --threads 3"));
    assert_eq!(grown, fresh);
    assert_eq!(sandbox.read("runs/study/variants/plain/seed-2/metrics.jsonl"), first_run);
    assert_eq!((&grown[0]["lead_verdict"], &grown[1]["seeds"]), (&"control".into(), &3.into()));
    assert!(number(&grown[1]["low"]) <= number(&grown[1]["win_rate"]) && grown[1]["match_score"].is_number());

    let page = text(&sandbox, "again/report/report.html");
    assert!(page.contains("=idle&lt;b&gt;") && !page.contains("<b>") && page.matches("<svg").count() == 4);
    assert!(text(&sandbox, "again/report/summary.csv").contains("\n'=idle<b>,"));
    sandbox.json("plot again --out redrawn");
    assert_eq!(text(&sandbox, "redrawn/report.html"), page);

    write_study(&sandbox, "games = 40", "[variants.plain]\n'train.replay_ratio' = 1");
    sandbox.refuses("ablate study.toml", "`train.replay_ratio` = 1.0 instead of 3.0");
    sandbox.refuses("train --run again", "no run");
}

#[test]
fn a_failed_run_stops_no_other_and_another_build_is_flagged() {
    let sandbox = Sandbox::new();
    write_study(&sandbox, "seeds = 2\nevaluations = 600", "[vary]\n'augment.flip' = [true, false]");
    sandbox.json("ablate study.toml");
    let starts = "runs/study/variants/flip=true/seed-1/starts.jsonl";
    sandbox.write(starts, text(&sandbox, starts).replace(r#""commit":""#, r#""commit":"other"#));
    std::fs::create_dir(sandbox.path("runs/study/variants/flip=true/seed-3")).unwrap();
    sandbox.write("runs/study/variants/flip=true/seed-3/notes.txt", "not a run");

    write_study(&sandbox, "seeds = 3\nevaluations = 600", "[vary]\n'augment.flip' = [true, false]");
    let output = sandbox.command("ablate study.toml --json").output().unwrap();
    let (lines, notes) = (json_lines(&output.stdout), String::from_utf8(output.stderr).unwrap());
    assert_eq!((output.status.code(), &lines[0]["seeds"], &lines[1]["seeds"]), (Some(1), &2.into(), &3.into()));
    let used = sandbox.read_json("runs/study/variants/flip=false/seed-1/metrics.jsonl").pop().unwrap();
    assert!((600.0..608.0).contains(&number(&used["evaluations"])) && number(&used["steps"]) > 0.0, "{used}");
    assert!(notes.contains("error: flip=true, seed 3") && notes.contains("different builds"), "{notes}");
}

#[test]
fn a_grid_tells_the_key_that_matters_from_the_one_that_does_not() {
    let sandbox = Sandbox::new();
    let grid = "[vary]\ntrain.replay_ratio = [3, 1, 2]\naugment.flip = [true, false]";
    write_study(&sandbox, "seeds = 3\ngames = 2", grid);
    sandbox.json("ablate study.toml");
    // Results that are known: the ratio gains 10 points a step, and the seeds' luck is larger than that.
    for (cell, (ratio, flip)) in [1, 2, 3].into_iter().flat_map(|ratio| [(ratio, true), (ratio, false)]).enumerate() {
        for seed in 1..=3 {
            let path = format!("runs/study/variants/replay_ratio={ratio},flip={flip}/seed-{seed}/metrics.jsonl");
            let mut lines = sandbox.read_json(&path);
            let noise = (cell + seed) % 3;
            lines.last_mut().unwrap()["win_rate"] = ((10 * ratio + 20 * seed + noise) as f64 / 100.0).into();
            sandbox.write(&path, lines.iter().map(|line| format!("{line}\n")).collect::<String>());
        }
    }
    sandbox.json("plot runs/study --size 85x60 --title= --y-label Wins");

    let rows = |name: &str| -> Vec<HashMap<String, String>> {
        let bytes = sandbox.read(&format!("runs/study/figures/{name}.csv"));
        csv::Reader::from_reader(&bytes[..]).deserialize().map(Result::unwrap).collect()
    };
    let effects = rows("effects");
    let verdicts: Vec<_> = effects.iter().map(|row| [&*row["key"], &*row["verdict"]]).collect();
    assert_eq!(verdicts, [["train.replay_ratio", "clear difference"], ["augment.flip", "no clear difference"]]);
    assert_eq!(effects[0]["best"], "3.0");
    assert_eq!(rows("interactions")[0]["verdict"], "no clear interaction");
    assert_eq!(rows("summary")[2]["lead_verdict"], "worse");
    assert_eq!(rows("curves")[0]["augment.flip"], "true");
    assert!(sandbox.read("runs/study/figures/heat-map.pdf").starts_with(b"%PDF"));
    assert!(text(&sandbox, "runs/study/figures/curves.svg").starts_with(r#"<svg width="321" height="227""#));
}

#[test]
fn seeds_go_only_to_open_questions() {
    let sandbox = Sandbox::new();
    let top = "seeds = 2\nmax_seeds = 3\nmargin = 200\ngames = 2\nmeasure = 'elo'\nfinal_simulations = 0";
    // The twin plays as the control does, and the other is another random network.
    write_study(&sandbox, top, "[variants.plain]\n[variants.twin]\n[variants.other]\nnetwork.channels = 4");
    let open = sandbox.json("ablate study.toml");
    assert_eq!(open[0]["measure"], "elo");
    assert!(number(&open[0]["strength"]).abs() < 1e-6);
    assert_eq!(open[2]["seeds"], 3);
    assert_eq!(sandbox.json("ablate runs/study"), open);

    write_study(&sandbox, &top.replace("200", "1e6"), "[variants.plain]\n[variants.twin]");
    let answered = sandbox.json("ablate study.toml --run other");
    assert_eq!(answered[1]["lead_verdict"], "no difference that matters");
    assert_eq!(sandbox.list("other/variants/twin"), ["seed-1", "seed-2"]);
}

#[test]
fn a_rate_that_muon_ignores_is_pointed_out() {
    let sandbox = Sandbox::new();
    write_study(&sandbox, "seeds = 1\ngames = 2", "[vary]\ntrain.learning_rate = [0.01, 0.001]");
    sandbox.json("ablate study.toml");
    assert!(text(&sandbox, "runs/study/report/report.html").contains("train.muon_learning_rate"));
}

#[test]
fn a_tuning_narrows_its_trials_within_the_total_and_writes_a_config() {
    let sandbox = Sandbox::new();
    let space = "[vary]\nsearch.simulations = { log = [2, 16] }\naugment.flip = [true, false]";
    write_study(&sandbox, "seeds = 2\ngames = 8\ntotal = 75", space);
    let lines = sandbox.json("tune study.toml");
    let (summary, trials) = lines.split_last().unwrap();
    let rounds: Vec<_> = trials.iter().map(|trial| number(&trial["rounds"]) as usize).collect();
    assert_eq!(rounds, [3, 3, 2, 1, 1, 1, 1]);
    assert_eq!(summary["verdict"], "no clear difference");
    assert_eq!(sandbox.list("runs/study/comparison/variants/base"), ["seed-1", "seed-2"]);
    assert_eq!(sandbox.list("runs/study/round-1/variants/trial-1"), ["seed-1001"]);

    let first_run = sandbox.read("runs/study/round-1/variants/trial-1/seed-1001/metrics.jsonl");
    assert_eq!(sandbox.json("tune study.toml"), lines);
    assert_eq!(sandbox.read("runs/study/round-1/variants/trial-1/seed-1001/metrics.jsonl"), first_run);

    sandbox.json("train runs/study/best.toml --run best --games 2");
    let tuned = format!("simulations = {}\n", trials[0]["search.simulations"]);
    assert!(text(&sandbox, "best/config.toml").contains(&tuned));
    sandbox.refuses("tune study.toml --run best", "no tuning");
    sandbox.refuses("tune runs/study", "is a folder");

    write_study(&sandbox, "seeds = 2\nmax_seeds = 3\nmargin = 0.1\ngames = 8\ntotal = 75", space);
    sandbox.json("tune study.toml");
    assert_eq!(sandbox.list("runs/study/comparison/variants/base").len(), 3);
    assert_eq!(sandbox.list("runs/study/round-1/variants/trial-1").len(), 1);
    write_study(&sandbox, "seeds = 2\ngames = 8\ntotal = 50", space);
    sandbox.refuses("tune study.toml", "at least 60");
}

#[test]
fn one_metric_of_a_run_becomes_a_figure_for_a_paper() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("train --run run {TINY} --games 9 --device cpu"));
    let files = sandbox.json("plot run --metric as_first.win_rate --label =Mine --x-label Played --out paper");
    assert_eq!(files.len(), 4);
    assert!(text(&sandbox, "paper/figure-as-first-win-rate.svg").contains("Played"));
    let points = text(&sandbox, "paper/figure-as-first-win-rate.csv");
    assert!(points.starts_with("run,games,seconds,as_first.win_rate,low,high\n'=Mine,0,"), "{points}");
    sandbox.refuses("plot run --metric winrate", "did you mean `win_rate`");
    sandbox.refuses("plot run --label a --label b", "--label");
}

#[test]
fn a_wrong_variant_is_found_before_anything_is_written() {
    let sandbox = Sandbox::new();
    write_study(&sandbox, "games = 40", "[vary]\n'search.simulations' = [8, 0]");
    sandbox.refuses("ablate study.toml", "`search.simulations` is 0");
    assert_eq!(sandbox.list("."), ["study.toml"]);
}

#[test]
fn the_originals_recipe_trains_continues_and_is_inspected() {
    let sandbox = Sandbox::new();
    let settings =
        "--set network.channels=4 --set network.history=2 --set train.replay_ratio=2 --set train.balance_steps=2";
    sandbox
        .json(&format!("train fivestone --run run {settings} --games 10 --device cpu --set evaluation.every_share=1"));
    assert_eq!(sandbox.last_json("train --run run --games 20")["games"], 20);
    assert_eq!(sandbox.last_json("show --moves e5 --planes --model run")["planes"].as_array().unwrap().len(), 5);
    sandbox.refuses("benchmark run --game gomoku", "dense heads");

    let kernels = sandbox.json("inspect kernels run");
    assert_eq!((kernels.len(), &kernels[2]["games"], &kernels[2]["kernels"]), (3, &20.into(), &4.into()));
    assert!(sandbox.read("run/plots/kernels.gif").starts_with(b"GIF89a"));
    let openings = sandbox.last_json("inspect openings run --games 6 --checkpoints 2");
    let shares = openings["openings"].as_array().unwrap().iter().map(|opening| number(&opening["share"]));
    assert!((shares.sum::<f64>() - 1.0).abs() < 1e-9);
    let behaviour = sandbox.last_json("inspect behaviour run --games 6 --checkpoints 1");
    assert!(number(&behaviour["game_length"]) >= 9.0 && number(&behaviour["distance"]) >= 1.0, "{behaviour}");
    let pictures = sandbox.list("run/plots");
    let wanted = ["kernels-plane-4.png", "first-moves.svg", "behaviour-calibration.png"];
    assert!(wanted.iter().all(|name| pictures.contains(&name.to_string())), "{pictures:?}");
}

#[test]
fn puzzles_are_counted_by_kind_and_tracked_in_training() {
    let sandbox = Sandbox::new();
    let puzzle = |best: &str, kind: &str| {
        let moves = r#""game": "gomoku:size=6,row=4", "moves": ["a1", "f6", "b1", "f4", "c1", "d6"]"#;
        format!("{{{moves}, \"best\": [\"{best}\"], \"kind\": \"{kind}\"}}\n")
    };
    sandbox.write("puzzles.jsonl", [puzzle("D1", "win"), puzzle("d1", "win"), puzzle("a6", "odd")].concat());
    let result = sandbox.last_json("puzzles alphabeta puzzles.jsonl");
    assert_eq!([&result["puzzles"], &result["solved"], &result["kinds"]["odd"]["solved"]], [3, 2, 0]);
    assert!(sandbox.text("puzzles alphabeta puzzles.jsonl").contains("Line 3, odd: played d1 instead of a6"));

    sandbox.json(&format!("train --run run {TINY} --games 9 --device cpu --set evaluation.puzzles=puzzles.jsonl"));
    let tracked = sandbox.read_json("run/metrics.jsonl").pop().unwrap();
    assert_eq!(tracked["puzzles_solved"], sandbox.last_json("puzzles run:sims=0 puzzles.jsonl")["share"]);
    sandbox.write("wrong.jsonl", puzzle("a1", "win"));
    sandbox.refuses("puzzles random wrong.jsonl", "line 1: `best`: `a1` is already taken");
}
