//! Training on the best adapter, against the CPU.

use super::check::{F16_TOLERANCE, change, greatest_error, random_samples, smooth};
use super::config::ValueLoss;
use super::tests::{assert_goes_on_bit_for_bit_when_restored, assert_learns_a_game_and_its_mirror_image, cpu, learner};
use super::*;
use crate::games::registry;
use crate::gpu::tests::{gpu, odd_models};
use crate::nn::check::stand_in;
use crate::nn::{NetworkConfig, Precision};

/// The odd shapes, and a game in which few actions are legal.
fn cases() -> impl Iterator<Item = Model> {
    let network = NetworkConfig { blocks: 1, channels: 12, first_kernel: 3, ..NetworkConfig::default() };
    odd_models().chain([stand_in(&Model::random(&registry().rules("chess").unwrap(), &network, 0))])
}

fn pair(config: &TrainConfig, gpu: &Device, model: &Model) -> [Learner; 2] {
    [&cpu(), gpu].map(|device| Learner::new(config, device, model.clone()))
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_has_the_gradients_of_the_cpu() {
    let device = Device::Gpu(gpu());
    let plain = TrainConfig::default().in_f32();
    let original = TrainConfig { value_loss: ValueLoss::Rmse, spread_weight: 20.0, ..plain.clone() };
    let mixed = TrainConfig { precision: Precision::F16, ..plain.clone() };
    for model in cases() {
        let samples = random_samples(&model);
        for (config, tolerance) in [(&plain, 1e-3), (&original, 1e-3), (&mixed, F16_TOLERANCE)] {
            let [expected, found] = pair(config, &device, &model).map(|learner| learner.gradients(&samples).unwrap());
            let error = greatest_error(&expected, &found);
            assert!(error < tolerance, "{error} in {} on {:?}", config.precision, model.config());
        }
    }
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_takes_the_steps_of_every_optimiser() {
    let device = Device::Gpu(gpu());
    for (model, optimiser) in
        cases().zip([Optimiser::Muon, Optimiser::AdamW, Optimiser::Muon, Optimiser::Adam].iter().cycle())
    {
        let samples = random_samples(&model);
        let config = smooth(&TrainConfig { optimiser: *optimiser, ..TrainConfig::default().in_f32() });
        let config = TrainConfig { learning_rate: 0.01, muon_learning_rate: 0.001, ..config };
        let [expected, found] =
            pair(&config, &device, &model).map(|mut learner| change(&mut learner, &samples, 3).unwrap());
        let error = greatest_error(&expected, &found);
        assert!(error < 0.02, "{error} with {optimiser:?} on {:?}", model.config());
    }
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn steps_do_not_wait_for_a_gpu_and_their_losses_are_read_at_once() {
    let gpu = gpu();
    let model = cases().last().unwrap();
    let samples = random_samples(&model);
    let waits = gpu.context().waits();
    let [expected, found] =
        pair(&smooth(&TrainConfig::default().in_f32()), &Device::Gpu(gpu.clone()), &model).map(|mut learner| {
            (0..3).for_each(|_| learner.step(&samples, Stage::START).unwrap());
            learner.read_back().unwrap()
        });
    assert_eq!(gpu.context().waits(), waits + 1);
    assert!((found.policy / expected.policy - 1.0).abs() < 1e-3, "{found:?} {expected:?}");
    assert!((found.value / expected.value - 1.0).abs() < 1e-3, "{found:?} {expected:?}");
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_learns_a_game_in_mixed_precision_where_it_has_that() {
    let device = Device::Gpu(gpu());
    let plain = learner(&device, Optimiser::Muon, None);
    let config = TrainConfig { precision: Precision::F16, ..plain.config.clone() };
    assert_learns_a_game_and_its_mirror_image(Learner::new(&config, &device, plain.model().clone()));
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_restored_learner_goes_on_bit_for_bit_on_a_gpu() {
    assert_goes_on_bit_for_bit_when_restored(&Device::Gpu(gpu()));
}
