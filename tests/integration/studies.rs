//! Studies, and the commands that look into a run.

use crate::common::{Sandbox, TINY, json_lines, number};

const SMALL: &str = r#"
[set]
game = "gomoku:size=6,row=4"
device = "cpu"
network = { blocks = 1, channels = 8 }
train.batch_size = 32
selfplay = { round_evaluations = 300, games_per_worker = 8 }
evaluation.every_share = 0.5
"#;

const IDLE: &str = "[variants.'=idle<b>']\n'train.reuse' = 0";

fn write_study(sandbox: &Sandbox, top: &str, variants: &str) {
    sandbox.write("study.toml", format!("{top}\n{SMALL}\n{variants}"));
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
    assert_eq!((&grown[0]["verdict"], &grown[1]["seeds"]), (&"control".into(), &3.into()));
    assert!(number(&grown[1]["low"]) <= number(&grown[1]["win_rate"]) && grown[1]["match_score"].is_number());

    let page = text(&sandbox, "again/report/report.html");
    assert!(page.contains("=idle&lt;b&gt;") && !page.contains("<b>") && page.matches("<svg").count() == 3);
    assert!(text(&sandbox, "again/report/summary.csv").contains("\n'=idle<b>,3,"));
    sandbox.json("plot again --out redrawn");
    assert_eq!(text(&sandbox, "redrawn/report.html"), page);

    write_study(&sandbox, "games = 40", "[variants.plain]\n'train.reuse' = 1");
    sandbox.refuses("ablate study.toml", "`train.reuse` = 1.0 instead of 3.0");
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
fn a_wrong_variant_is_found_before_anything_is_written() {
    let sandbox = Sandbox::new();
    write_study(&sandbox, "games = 40", "[vary]\n'search.simulations' = [8, 0]");
    sandbox.refuses("ablate study.toml", "`search.simulations` is 0");
    assert_eq!(sandbox.list("."), ["study.toml"]);
}

#[test]
fn the_originals_recipe_trains_continues_and_is_inspected() {
    let sandbox = Sandbox::new();
    let settings = "--set network.channels=4 --set network.history=2 --set train.reuse=2 --set train.balance_steps=2";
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
