//! Files that a released version wrote still open, play as they did, and continue.

use std::path::Path;

use crate::common::{Sandbox, number};

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
        if entry.path().is_dir() {
            copy(&entry.path(), &to.join(entry.file_name()));
        } else {
            std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
        }
    }
}

#[test]
fn format_version_1_plays_and_continues() {
    plays_and_continues("tests/data/version-1");
}

#[test]
fn format_version_2_plays_and_continues() {
    plays_and_continues("tests/data/version-2");
}

#[test]
fn format_version_3_plays_and_continues() {
    plays_and_continues("tests/data/version-3");
}

#[test]
fn format_version_4_plays_and_continues() {
    plays_and_continues("tests/data/version-4");
}

#[test]
fn format_version_5_plays_and_continues() {
    plays_and_continues("tests/data/version-5");
}

#[test]
fn a_study_of_version_1_keeps_its_findings_and_continues() {
    keeps_its_findings_and_continues("tests/data/study-1");
}

#[test]
fn a_study_of_version_2_keeps_its_findings_and_continues() {
    keeps_its_findings_and_continues("tests/data/study-2");
}

#[test]
fn a_copied_or_renamed_shard_of_an_older_run_counts_once() {
    for keeps_original in [true, false] {
        let sandbox = sandbox_with("tests/data/version-3");
        sandbox.write("run/replay/backup.h5", sandbox.read("run/replay/main-000000.h5"));
        if !keeps_original {
            std::fs::remove_file(sandbox.path("run/replay/main-000000.h5")).unwrap();
        }
        assert_eq!(sandbox.last_json("train --run run")["games"], 20);
        assert_eq!(sandbox.list("run/replay"), ["main-000000.h5"]);
    }
}

fn sandbox_with(folder: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &sandbox.path(""));
    sandbox
}

fn plays_and_continues(folder: &str) {
    let sandbox = sandbox_with(folder);
    let then = &sandbox.read_json("analysis.jsonl")[0];
    for model in ["run", "export.safetensors"] {
        let now = sandbox.last_json(&format!("analyze {model}:sims=0 analysis.jsonl --device cpu"));
        assert!((number(&now["value"]) - number(&then["value"])).abs() < 1e-4, "{model}");
        for (name, share) in then["policy"].as_object().unwrap() {
            assert!((number(&now["policy"][name]) - number(share)).abs() < 1e-4, "{model}: {name}");
        }
    }
    let summary = sandbox.last_json("train --run run --games 40 --set evaluation.every_share=1");
    let metrics = sandbox.read_json("run/metrics.jsonl");
    assert_eq!((metrics.len(), &metrics[2]["games"], &metrics[2]["window"]), (3, &40.into(), &summary["positions"]));
}

fn keeps_its_findings_and_continues(folder: &str) {
    let sandbox = sandbox_with(folder);
    let text = |name: &str| String::from_utf8(sandbox.read(name)).unwrap();
    sandbox.json("plot study");
    assert!(text("study/report/effects.csv").contains("\nsearch.algorithm,"));

    let now = sandbox.json("ablate study");
    for (now, then) in now.iter().zip(sandbox.read_json("findings.jsonl")) {
        for key in ["variant", "seeds", "win_rate", "low", "high"] {
            assert_eq!(now[key], then[key], "{key}");
        }
    }
    sandbox.write("study.toml", text("study.toml").replace("seeds = 2", "seeds = 3"));
    assert_eq!(sandbox.last_json("ablate study.toml --run study")["seeds"], 3);
}

#[test]
fn an_older_study_keeps_its_defaults_also_for_a_new_variant() {
    let sandbox = sandbox_with("tests/data/study-1");
    let text = |name: &str| String::from_utf8(sandbox.read(name)).unwrap();
    let study = text("study.toml");
    sandbox.write("study.toml", study.replace(r#""puct""#, r#""puct", "lookahead""#));
    // The second time, the study also holds runs of this build.
    for _ in 0..2 {
        assert_eq!(sandbox.last_json("ablate study.toml --run study")["seeds"], 2);
    }
    let added = text("study/variants/algorithm=lookahead/seed-1/config.toml");
    assert!(added.contains("\nlearning_rate = 0.005\n") && added.contains("\nlast_threat = false\n"), "{added}");

    sandbox.write("study.toml", study.replace("[set]", "[set]\ntrain.learning_rate = 0.01"));
    sandbox.refuses("ablate study.toml --run study", "`train.learning_rate` = 0.01 instead of 0.005");
}
