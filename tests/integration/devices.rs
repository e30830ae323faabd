//! Choosing a device, and training on one through wgpu.

use crate::common::{Sandbox, TINY, json_lines, number, succeeded};

#[cfg(target_os = "linux")]
#[test]
fn without_an_adapter_auto_is_the_cpu_and_gpu_is_an_error() {
    let sandbox = Sandbox::new();
    let train = |device: &str| {
        let mut command = sandbox.command(&format!("train --run {device} {TINY} --games 5 --device {device} --json"));
        let drivers = ["VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"];
        command.envs(drivers.map(|name| (name, "/missing.json"))).output().unwrap()
    };
    let (auto, gpu) = (train("auto"), train("gpu"));
    assert!(String::from_utf8_lossy(&auto.stderr).starts_with("Training"), "{auto:?}");
    assert!(json_lines(&succeeded(auto)).pop().unwrap()["device"].as_str().unwrap().starts_with("cpu"));
    assert!(gpu.status.code() == Some(1) && String::from_utf8_lossy(&gpu.stderr).contains("--device cpu"), "{gpu:?}");
    assert_eq!(sandbox.list("."), ["auto"]);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_takes_the_steps_that_the_cpu_takes_and_the_cpu_continues_its_run() {
    let sandbox = Sandbox::new();
    // One round finishes all games before any training, so both devices learn from the same ones.
    // On one thread, batch norm measures whole batches, as on a GPU.
    let tiny = TINY.replace("--threads 2", "--threads 1");
    // With its usual ε, Adam makes whole steps of gradients that are only rounding errors.
    let exact = "--set train.precision=f32 --set selfplay.precision=f32 --set train.adam_epsilon=0.001";
    let settings = format!("{tiny} {exact} --set selfplay.round_evaluations=100000 --device cpu");
    sandbox.json(&format!("train --run cpu {settings} --games 12"));
    sandbox.json(&format!("train --run gpu {settings} --games 0"));
    std::fs::copy(sandbox.path("cpu/replay/main-000000.h5"), sandbox.path("gpu/replay/main-000000.h5")).unwrap();
    let summary = sandbox.last_json("train --run gpu --games 12 --device gpu");
    assert!(summary["device"].as_str().unwrap().starts_with("gpu") && number(&summary["steps"]) >= 4.0, "{summary}");

    let [cpu, gpu] =
        ["cpu", "gpu"].map(|run| sandbox.last_json(&format!("analyze {run}:sims=0 --moves 'c3 d4' --device {run}")));
    assert!((number(&cpu["value"]) - number(&gpu["value"])).abs() < 1e-3, "{cpu} {gpu}");
    for (name, share) in cpu["policy"].as_object().unwrap() {
        assert!((number(share) / number(&gpu["policy"][name]) - 1.0).abs() < 1e-3, "{cpu} {gpu}");
    }
    assert_eq!(
        sandbox.last_json("benchmark gpu:sims=0 --opponent cpu:sims=0 --random-openings 2 --device gpu")["games"],
        4
    );
    let half = sandbox.last_json("analyze gpu:sims=0,precision=f16 --moves 'c3 d4' --device gpu");
    assert!((number(&half["value"]) - number(&gpu["value"])).abs() < 0.01, "{half} {gpu}");
    assert_eq!(sandbox.last_json("train --run gpu --games 16 --device gpu:0")["games"], 16);
    assert_eq!(sandbox.last_json("train --run gpu --games 30 --device cpu")["games"], 30);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_runs_the_layers_and_losses_of_the_originals_recipe() {
    let sandbox = Sandbox::new();
    let small =
        "--set game=gomoku:size=5,row=4 --set network.channels=4 --set network.blocks=1 --set train.replay_ratio=16";
    let summary =
        sandbox.last_json(&format!("train fivestone {small} --set search.candidates=2 --games 2 --device gpu"));
    assert!(summary["device"].as_str().unwrap().starts_with("gpu") && number(&summary["steps"]) >= 1.0, "{summary}");
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_small_network_takes_few_launches_and_global_pooling_adds_few() {
    // The launches depend on the layers, and not on the sizes of the board and the batch.
    let small = "--game gomoku:size=5,row=4 --blocks 4 --set train.batch_size=8";
    let launches = |pooling_every: usize| {
        let command = format!("speed --device gpu {small} --set network.global_pooling_every={pooling_every}");
        let speed = Sandbox::new().last_json(&command);
        ["launches_per_batch", "launches_per_step", "replayed_per_step"].map(|key| number(&speed[key]))
    };
    let [batch, step, replayed] = launches(0);
    assert!((12.0..=20.0).contains(&batch), "{batch}");
    assert!((36.0..=250.0).contains(&step), "{step}");
    assert!(step - replayed <= 80.0, "{replayed} of {step}");

    let [pooled_batch, pooled_step, pooled_replayed] = launches(2);
    let pooling_blocks = 2.0;
    assert!(pooled_batch - batch <= 3.0 * pooling_blocks, "{pooled_batch}");
    assert!(pooled_step - step <= 11.0 * pooling_blocks, "{pooled_step}");
    assert!(pooled_step <= 250.0, "{pooled_step}");
    assert_eq!(pooled_step - pooled_replayed, step - replayed);
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn the_doctor_checks_and_times_the_cpus_kernels_and_every_adapter() {
    let reports = Sandbox::new().json("doctor");
    let kernels: Vec<_> = reports.iter().map(|report| report["kernel"].as_str().unwrap()).collect();
    assert!(kernels.contains(&"portable") && kernels.contains(&"wgpu"), "{kernels:?}");
    for report in reports.iter().filter(|report| report["device"].is_string()) {
        assert!(report["ok"] == true && report["preset"].is_string(), "{report}");
        assert!(number(&report["inference_per_s"]) > 0.0 && number(&report["training_per_s"]) > 0.0, "{report}");
    }
}
