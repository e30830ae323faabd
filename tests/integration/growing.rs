//! Networks that become wider and deeper.

use crate::common::{Sandbox, TINY};

fn channels(sandbox: &Sandbox, run: &str) -> usize {
    let model = zerokiln::Model::load(sandbox.path(run), &zerokiln::games::registry()).unwrap();
    model.first_kernels().len()
}

#[test]
fn a_run_grows_its_network_and_continues_with_the_grown_one() {
    let sandbox = Sandbox::new();
    let growth = "--set growth.network_steps=5 --set growth.blocks=2 --set growth.channels=12";
    sandbox.json(&format!("train --run run {TINY} {growth} --device cpu --games 150"));
    assert_eq!(channels(&sandbox, "run/checkpoints/000000.safetensors"), 8);
    assert_eq!(channels(&sandbox, "run"), 12);

    let log = sandbox.log("train --run run --games 160 --set network.ownership=true");
    assert!(log.contains("Network 2×12"), "{log}");
    sandbox.json("train --run run --games 170 --set network.ownership=false --set growth.network_steps=9999");
    assert_eq!(channels(&sandbox, "run"), 12);
    sandbox.json("train --run run --games 190 --set network.channels=16 --set network.blocks=3");
    assert_eq!(channels(&sandbox, "run"), 16);
    sandbox.text("inspect kernels run");
}

#[test]
fn a_larger_network_starts_as_the_one_that_it_comes_from() {
    let sandbox = Sandbox::new();
    sandbox
        .json("train --run run --from gomoku9 --set network.blocks=9 --set network.channels=72 --games 0 --device cpu");
    assert_eq!(channels(&sandbox, "run"), 72);
    let [before, after] = ["gomoku9", "run"]
        .map(|model| sandbox.last_json(&format!("analyze {model}:sims=0 --moves 'e5 d4 f5' --device cpu")));
    assert_eq!(before["move"], after["move"]);
    assert!((before["value"].as_f64().unwrap() - after["value"].as_f64().unwrap()).abs() < 1e-4);
}

#[test]
fn a_run_takes_the_network_of_its_model_and_renju_learns_its_colour_from_a_sibling() {
    let sandbox = Sandbox::new();
    sandbox.json("train gomoku9 --from gomoku15 --games 0 --device cpu");
    sandbox.json("train renju --from gomoku15 --games 0 --device cpu");
    let value = |model: &str| {
        let lines =
            sandbox.json(&format!("analyze {model}:sims=0 --game gomoku:size=15 --moves h8,i9,i8 --device cpu"));
        lines[0]["value"].as_f64().unwrap()
    };
    for run in ["runs/gomoku9", "runs/renju"] {
        assert!((value(run) - value("gomoku15")).abs() < 1e-3, "{run}");
    }
}
