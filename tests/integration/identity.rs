//! A run, a checkpoint or a study is never taken for another that has its name or its place.

use zerokiln::{Config, Model, RunWriter, SelfPlay, Stop, games};

use crate::common::{Sandbox, TINY};

const STUDY: &str = "seeds = 1\ngames = 4\nfinal_games = 4\n[set]\ngame = 'tictactoe'\ndevice = 'cpu'\n\
                     evaluation.every_share = 1\n[variants.plain]\n[variants.other]\n'train.replay_ratio' = 1";

#[test]
fn a_finished_run_refuses_other_settings_and_records_what_it_may_delete() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 20 --set evaluation.every_share=0.2"));
    sandbox.refuses("train --run run --seed 2", "`seed` = 2 instead of 1; start another run with --run");
    sandbox.refuses("train --run run --seed 2 --dry-run", "`seed` = 2 instead of 1");
    sandbox.refuses("train --run run --from tictactoe", "cannot have the weights of tictactoe");
    assert!(sandbox.text("train --run run --threads 1").contains("Already finished"));
    assert_eq!(sandbox.read_json("run/starts.jsonl").len(), 1);

    assert!(sandbox.log("train --run run --set retention.checkpoints=3").contains("Changed: `retention.checkpoints`"));
    assert_eq!((sandbox.read_json("run/starts.jsonl").len(), sandbox.list("run/checkpoints").len()), (2, 3));
}

#[test]
fn naming_a_config_again_does_not_undo_what_the_run_was_given() {
    let sandbox = Sandbox::new();
    sandbox.write("my.toml", "game = 'tictactoe'\ndevice = 'cpu'\nnetwork.channels = 16\nsearch.simulations = 4");
    sandbox.json("train my.toml --games 2 --set network.channels=8");
    sandbox.write("my.toml", "game = 'tictactoe'\nnetwork.channels = 16\nsearch.simulations = 6");
    assert!(sandbox.log("train my.toml --games 4").contains("keeps `network.channels` = 8, not 16 of my.toml, line 2"));

    let config = &sandbox.last_json("train my.toml --games 6 --dry-run")["config"];
    assert_eq!((&config["network.channels"], &config["search.simulations"]), (&8.into(), &6.into()));
}

#[test]
fn an_edited_file_of_openings_is_a_change() {
    let sandbox = Sandbox::new();
    sandbox.write("book.txt", "b2");
    sandbox.json("train tictactoe --games 2 --openings book.txt --device cpu");
    sandbox.write("book.txt", "a1");
    sandbox.refuses("train --run runs/tictactoe", "other openings than before");
    assert!(sandbox.log("train --run runs/tictactoe --games 4").contains("other openings than before"));
}

#[test]
fn another_runs_checkpoint_is_refused_under_any_number() {
    let sandbox = Sandbox::with_run(10);
    sandbox.json(&format!("train --run other {TINY} --device cpu --games 10 --set evaluation.every_share=0.3"));
    for number in ["000003", "000001"] {
        sandbox.write(
            "run/checkpoints/000001.safetensors",
            sandbox.read(&format!("other/checkpoints/{number}.safetensors")),
        );
        sandbox.refuses("train --run run --games 20", "is a checkpoint of another run");
        sandbox.refuses("export run --out model.onnx", "is a checkpoint of another run");
    }
    // A run of an earlier release has no id.
    std::fs::remove_file(sandbox.path("run/starts.jsonl")).unwrap();
    sandbox.refuses("train --run run --games 20", "is a checkpoint of another run");
}

#[test]
fn the_trainer_leaves_the_folder_of_another_learner_alone() {
    let sandbox = Sandbox::new();
    let registry = games::registry();
    let config = Config::builder().load("tictactoe").build(&registry).unwrap();
    let evaluator = Model::load("tictactoe", &registry).unwrap().evaluator().unwrap();
    let mut writer = RunWriter::create(&config, sandbox.path("run"), &registry).unwrap();
    for game in SelfPlay::new(&config, evaluator, &registry).unwrap().play(3, &Stop::new()).unwrap() {
        writer.add(game).and_then(|()| writer.save()).unwrap();
    }
    drop(writer);
    sandbox.refuses("train --run run --games 5", "a learner of your own");

    std::fs::remove_file(sandbox.path("run/replay/main-000001.h5")).unwrap();
    assert!(sandbox.log("show run").contains("main-000001.h5 is missing"));
}

#[test]
fn whoever_reads_a_runs_games_hears_of_a_missing_shard() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("train --run run {TINY} --device cpu --games 12 --set replay.shard_games=4"));
    std::fs::rename(sandbox.path("run/replay/main-000000.h5"), sandbox.path("run/replay/renamed.h5")).unwrap();
    std::fs::remove_file(sandbox.path("run/replay/main-000001.h5")).unwrap();
    for command in ["show run", "export run --out samples.npz", "import run --run pupil"] {
        let log = sandbox.log(command);
        assert!(log.contains("main-000001.h5 is missing") && !log.contains("main-000000.h5"), "{command}: {log}");
    }
}

#[test]
fn two_studies_of_one_name_do_not_share_a_folder() {
    let sandbox = Sandbox::new();
    for folder in ["a", "b"] {
        std::fs::create_dir(sandbox.path(folder)).unwrap();
        sandbox.write(&format!("{folder}/study.toml"), STUDY);
    }
    sandbox.json("ablate a/study.toml");
    sandbox.refuses("ablate b/study.toml", "holds another study");
    std::fs::rename(sandbox.path("a"), sandbox.path("moved")).unwrap();
    sandbox.json("ablate moved/study.toml");
}

#[test]
fn a_studys_run_that_was_trained_on_is_left_out() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", STUDY);
    assert_eq!(sandbox.json("ablate study.toml").len(), 2);
    sandbox.json("train --run runs/study/variants/other/seed-1 --games 8");
    assert!(sandbox.log("ablate runs/study").contains("other, seed 1 was trained on with other settings"));
    assert_eq!(sandbox.json("ablate runs/study").len(), 1);
}

#[test]
fn a_study_leaves_out_a_run_in_the_wrong_place_and_plays_no_match_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write("study.toml", STUDY.replace("seeds = 1", "seeds = 2"));
    sandbox.json("ablate study.toml");
    let [control, other] = ["plain", "other"].map(|name| sandbox.path(&format!("runs/study/variants/{name}/seed-2")));
    std::fs::copy(other.join("config.toml"), control.join("config.toml")).unwrap();
    assert!(sandbox.log("ablate runs/study").contains("plain, seed 2 holds the run of another variant or seed"));

    let manifest: serde_json::Value = serde_json::from_slice(&sandbox.read("runs/study/manifest.json")).unwrap();
    assert_eq!(manifest["variants"][1]["matches"].as_array().unwrap().len(), 1);
}
