//! Training on the best adapter, against the CPU.

use super::check::{change, gradients, greatest_error, random_samples, smooth};
use super::loss::Loss;
use super::minibatch::Part;
use super::tests::{
    assert_finds_divergence, assert_goes_on_bit_for_bit_when_restored, assert_learns_a_game_and_its_mirror_image,
    assert_trains_with_a_new_term, cpu, learner, train,
};
use super::*;
use crate::config::Optimiser;
use crate::config::ValueLoss;
use crate::device::Device;
use crate::games::registry;
use crate::gpu::tests::{gpu, odd_models};
use crate::nn::check::stand_in;
use crate::nn::forward::{Outputs, upload};
use crate::nn::{NetworkConfig, Precision};

/// The odd shapes, and a game in which few actions are legal.
fn cases() -> impl Iterator<Item = Model> {
    let network = NetworkConfig { blocks: 1, channels: 12, first_kernel: 3, ..NetworkConfig::default() };
    odd_models().chain([stand_in(&Model::random(&registry().rules("chess").unwrap(), &network, 0))])
}

fn pair(config: &TrainConfig, gpu: &Device, model: &Model) -> [Learner; 2] {
    [&cpu(), gpu].map(|device| Learner::new(config, device, model.clone(), 1))
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_has_the_gradients_of_the_cpu() {
    let device = Device::Gpu(gpu());
    let plain = TrainConfig::default().in_f32();
    let original = TrainConfig { value_loss: ValueLoss::Rmse, spread_weight: 20.0, ..plain.clone() };
    let mixed = TrainConfig { precision: Precision::F16, ..plain.clone() };
    for model in cases() {
        let samples = random_samples(&model, 0);
        for config in [&plain, &original] {
            let [expected, found] =
                pair(config, &device, &model).map(|mut learner| gradients(&mut learner, &samples).unwrap());
            let error = greatest_error(&expected, &found);
            assert!(error < 1e-3, "{error} on {:?}", model.config());
        }
        assert_eq!(check_training(&device, &mixed, &model), Ok(()), "{:?}", model.config());
    }
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_takes_the_steps_of_every_optimiser() {
    let device = Device::Gpu(gpu());
    for (model, optimiser) in
        cases().zip([Optimiser::Muon, Optimiser::AdamW, Optimiser::Muon, Optimiser::Adam].iter().cycle())
    {
        let samples = random_samples(&model, 0);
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
fn a_step_leaves_its_own_losses_in_flight_and_none_is_lost() {
    let model = cases().last().unwrap();
    let samples = random_samples(&model, 0);
    let config = smooth(&TrainConfig::default().in_f32());
    let [expected, found] = pair(&config, &Device::Gpu(gpu()), &model).map(|mut learner| {
        for finished in 0..3 {
            learner.step(&learner.loader().load(&samples), Stage::START).unwrap();
            assert_eq!(learner.losses.steps, finished);
        }
        learner.take_losses().unwrap()
    });
    assert_eq!(found.steps, 3);
    assert!((found.policy / expected.policy - 1.0).abs() < 1e-3, "{found:?} {expected:?}");
    assert!((found.value / expected.value - 1.0).abs() < 1e-3, "{found:?} {expected:?}");
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_gpu_learns_a_game_in_mixed_precision_where_it_has_that() {
    let device = Device::Gpu(gpu());
    let plain = learner(&device, Optimiser::Muon, None);
    let config = TrainConfig { precision: Precision::F16, ..plain.config.clone() };
    assert_learns_a_game_and_its_mirror_image(Learner::new(&config, &device, plain.weights().download().unwrap(), 1));
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_restored_learner_goes_on_bit_for_bit_on_a_gpu() {
    assert_goes_on_bit_for_bit_when_restored(&Device::Gpu(gpu()));
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_new_term_of_the_loss_is_trained_with_on_a_gpu() {
    assert_trains_with_a_new_term(&Device::Gpu(gpu()));
}

#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn weights_that_are_not_finite_are_an_error_on_a_gpu() {
    assert_finds_divergence(&Device::Gpu(gpu()));
}

/// A term that uploads a tensor of its own cannot be replayed.
#[test]
#[ignore = "needs a GPU or a software Vulkan driver"]
fn a_pass_is_recorded_if_it_can_be_and_has_the_same_gradients_if_not() {
    fn loss_with_upload(config: &TrainConfig, outputs: &Outputs, targets: &Part) -> Loss {
        let plain = loss::loss(config, outputs, targets);
        Loss { total: plain.total * upload(&[1.0], &targets.value.device()).unsqueeze(), ..plain }
    }
    let device = Device::Gpu(gpu());
    let [(replayed, is_recorded), (launched, is_also_recorded)] = [loss::loss, loss_with_upload].map(|loss| {
        let mut learner = Learner { loss, ..learner(&device, Optimiser::Muon, None) };
        train(&mut learner, 3, 0.0).unwrap();
        (learner.state().unwrap(), learner.pass_cache.has_recording())
    });
    assert!(is_recorded && !is_also_recorded);
    assert!(replayed == launched);
}
