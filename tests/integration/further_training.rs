//! The plan of a run, and runs that begin from a model or are extended.

use serde_json::Value;

use crate::common::{Sandbox, TINY, number};

const FROM_MODEL: &str = "train tictactoe --from tictactoe --run run --device cpu --threads 2";

fn plan(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.last_json(&format!("train {arguments} --dry-run"))["config"].take()
}

#[test]
fn a_dry_run_shows_the_config_that_the_run_then_has_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let planned = plan(&sandbox, "tictactoe --from tictactoe --run run --games 3 --device cpu");
    assert_eq!((&planned["game"], &planned["budget.games"]), (&"tictactoe".into(), &3.into()));
    let text = sandbox.text("train tictactoe --from tictactoe --run run --games 3 --device cpu --dry-run");
    assert!(sandbox.list("").is_empty());

    sandbox.json("train tictactoe --from tictactoe --run run --games 3 --device cpu");
    assert_eq!(text.as_bytes(), sandbox.read("run/config.toml"));
    assert_eq!(plan(&sandbox, "--run run"), planned);
    sandbox.refuses("ablate study.toml --dry-run", "--slurm");
}

#[test]
fn a_run_from_a_model_waits_for_its_window_and_states_its_gain() {
    let sandbox = Sandbox::new();
    let mut lines = sandbox.json(&format!("{FROM_MODEL} --games 200"));
    let summary = lines.pop().unwrap();
    let [low, gain, high] = ["gain_low", "gain", "gain_high"].map(|key| number(&summary[key]));
    assert!(low < gain && gain < high && gain.abs() < 30.0, "{summary}");
    assert_eq!((&lines[0]["elo"], &lines[2]["games"], &lines[2]["steps"]), (&0.0.into(), &40.into(), &0.into()));
    assert!(number(&summary["steps"]) > 0.0);
    assert!(sandbox.text("train --run run").contains("than the one that it began from"));
}

#[test]
fn a_models_age_adds_up_over_the_runs_that_it_goes_through() {
    let sandbox = Sandbox::new();
    let age = |source: &str| {
        number(&plan(&sandbox, &format!("gomoku9 --run next --from {source} --games 9"))["growth.steps"])
    };
    let settings = "--set search.simulations=2 --set evaluation.every_share=1 --device cpu";
    let steps = number(&sandbox.last_json(&format!("train --run run --from gomoku9 --games 8 {settings}"))["steps"]);
    sandbox.json("export run --out model.safetensors");
    assert!(steps > 0.0);
    assert_eq!(age("model.safetensors"), age("gomoku9") + steps);
}

#[test]
fn an_extended_run_meets_the_checkpoint_from_which_it_was_extended() {
    let sandbox = Sandbox::new();
    assert!(sandbox.last_json(&format!("train --run run {TINY} --device cpu --games 20"))["gain"].is_null());
    let thinned = "--set retention.checkpoints=3 --set evaluation.every_games=10";
    let summary = sandbox.last_json(&format!("train --run run --games 80 {thinned}"));
    assert!(number(&summary["gain_games"]) >= 2.0, "{summary}");
    assert_eq!(sandbox.read_json("run/starts.jsonl")[1]["start_checkpoint"], 1);
    assert!(sandbox.text("train --run run").contains("than checkpoint 1, where the run was extended"));

    let config = String::from_utf8(sandbox.read("run/config.toml")).unwrap();
    sandbox.write("run/config.toml", config.replace("games = 80", "games = 100"));
    assert!(number(&sandbox.last_json("train --run run")["gain_over"]) > 1.0);
}

#[test]
fn a_run_that_gets_more_before_it_has_finished_still_meets_its_starting_model() {
    let sandbox = Sandbox::new();
    let registry = zerokiln::games::registry();
    let config = zerokiln::Config::builder().load("tictactoe").set("device", "cpu").set("budget.games", 100);
    let stop = zerokiln::Stop::new();
    let training = zerokiln::Training::new(&config.build(&registry).unwrap(), sandbox.path("run"), &registry);
    let stop_early = |event: zerokiln::Event<'_>| match event {
        zerokiln::Event::Advanced(progress) if progress.games >= 30 => stop.request(),
        _ => {}
    };
    training.start_from("tictactoe").stop_on(&stop).run(stop_early).unwrap();

    let preview = sandbox.log("train --run run --games 120 --dry-run");
    assert!(preview.contains("would continue from") && preview.contains("120 instead of 100"), "{preview}");
    assert_eq!(sandbox.last_json("train --run run --games 120")["gain_over"], 0);
}

#[test]
fn a_refusal_names_only_the_keys_that_do_not_fit_the_model() {
    let arguments = "train go9 --from go9 --set network.blocks=2 --set network.channels=48";
    Sandbox::new().refuses(arguments, "needs `network.blocks` = 7 instead of 2; change");
}

#[test]
fn a_run_keeps_its_settings_and_a_larger_budget_raises_only_the_recipes() {
    let sandbox = Sandbox::new();
    sandbox.json("train gomoku9 --games 1 --device cpu --seed 3 --set network.channels=8");
    let same = plan(&sandbox, "gomoku9 --games 2");
    let larger = plan(&sandbox, "gomoku9 --games 1000000");
    for config in [&same, &larger] {
        assert_eq!((&config["seed"], &config["network.channels"]), (&3.into(), &8.into()));
    }
    assert!(number(&larger["network.blocks"]) > number(&same["network.blocks"]));

    // A run of an earlier release has no such file.
    std::fs::remove_file(sandbox.path("runs/gomoku9/recipe.toml")).unwrap();
    assert_eq!(plan(&sandbox, "gomoku9 --games 1000000")["network.blocks"], same["network.blocks"]);
}
