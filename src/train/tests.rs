use super::*;
use crate::eval::Batch;
use crate::game::toy::Pairs;
use crate::game::{Action, Rules, Side, Value};
use crate::nn::cpu::Isa;
use crate::nn::{Cpu, NetworkConfig, Precision};
use crate::replay::{AugmentConfig, PlayedGame, ReplayConfig, Sampler, SearchTarget, Window};

/// One game of a game with an oblong board, in which the second side wins by always answering in the same column.
fn window() -> Window {
    let actions = [0, 4, 1, 5].map(Action::new).to_vec();
    let targets = actions[1..]
        .iter()
        .map(|&action| SearchTarget { policy: vec![(action, 1.0)], value: None, surprise: None, steps: 0 })
        .collect();
    let mut window = Window::new(&ReplayConfig::default(), 0);
    window.add(PlayedGame { actions, targets, result: Value::of(Side::Second, 1.0), variant: None });
    window
}

pub(super) fn cpu() -> Device {
    Device::Cpu(Cpu(Isa::fastest()))
}

pub(super) fn learner(device: &Device, optimiser: Optimiser, model: Option<&Model>) -> Learner {
    let rules = Rules::new(Pairs::default());
    let network =
        NetworkConfig { blocks: 1, channels: 16, first_kernel: 3, value_units: 8, ..NetworkConfig::default() };
    let model = model.cloned().unwrap_or_else(|| Model::random(&rules, &network, 0));
    let balance_ratio = if optimiser == Optimiser::Adam { 0.5 } else { 0.0 };
    let config = TrainConfig {
        optimiser,
        batch_size: 32,
        learning_rate: 0.01,
        balance_ratio,
        balance_steps: 3,
        precision: Precision::F32,
        ..TrainConfig::default()
    };
    Learner::new(&config, device, model)
}

pub(super) fn train(learner: &mut Learner, steps: u64, spent: f64) -> Result<Losses> {
    let model = learner.model();
    let sampler = Sampler::new(model.rules(), model.config(), &AugmentConfig::default(), 0, learner.config.batch_size);
    let mut samples = Samples::default();
    for _ in 0..steps {
        sampler.sample_step(&window(), learner.steps() + 1, &mut samples);
        learner.step(&samples, Stage { spent, ..Stage::START })?;
    }
    learner.read_back()
}

pub(super) fn assert_learns_a_game_and_its_mirror_image(mut learner: Learner) {
    train(&mut learner, 200, 0.0).unwrap();
    let rules = learner.model().rules();
    for (moves, reply, value) in [(&[0][..], 4, 1.0), (&[3], 7, 1.0), (&[0, 4, 1], 5, -1.0)] {
        let position = rules.after(&moves.iter().map(|&index| Action::new(index)).collect::<Vec<_>>());
        let mut batch = Batch::of(rules.shape(), [&position]);
        learner.model().evaluator().unwrap().evaluate(&mut batch).unwrap();
        let evaluation = batch.evaluations().next().unwrap();
        let best = crate::eval::first_best(batch.actions(0).iter().zip(evaluation.logits), |(_, logit)| **logit);
        let case = format!("{:?} after {moves:?}", learner.config.optimiser);
        assert_eq!(*best.unwrap().0, Action::new(reply), "{case}");
        assert!((evaluation.wdl.value() - value).abs() < 0.1, "{case}: {}", evaluation.wdl.value());
    }
}

pub(super) fn assert_goes_on_bit_for_bit_when_restored(device: &Device) {
    for optimiser in [Optimiser::Muon, Optimiser::AdamW, Optimiser::Adam] {
        let mut original = learner(device, optimiser, None);
        train(&mut original, 7, 0.0).unwrap();
        let mut restored = learner(device, optimiser, Some(original.model()));
        restored.restore(original.state().unwrap(), original.steps()).unwrap();
        for learner in [&mut original, &mut restored] {
            train(learner, 7, 0.8).unwrap();
        }
        assert!(original.model().weights() == restored.model().weights());
        assert_eq!(restored.policy_weight != 1.0, optimiser == Optimiser::Adam);
        assert!(original.state().unwrap() == restored.state().unwrap());
    }
}

#[test]
fn either_optimiser_teaches_the_playing_weights_a_game_and_its_mirror_image() {
    for optimiser in [Optimiser::Muon, Optimiser::AdamW] {
        assert_learns_a_game_and_its_mirror_image(learner(&cpu(), optimiser, None));
    }
}

/// Only a processor with AMX rounds anything here.
#[test]
fn gradients_in_bf16_are_close_to_those_in_f32() {
    for model in crate::nn::testing::models() {
        let samples = check::random_samples(&model);
        let [expected, found] = [Precision::F32, Precision::Bf16].map(|precision| {
            let config = TrainConfig { precision, ..TrainConfig::default() };
            Learner::new(&config, &cpu(), model.clone()).gradients(&samples).unwrap()
        });
        let error = check::greatest_error(&expected, &found);
        assert!(error < 0.3, "{error} on {:?}", model.config());
    }
}

#[test]
fn a_restored_learner_goes_on_bit_for_bit() {
    assert_goes_on_bit_for_bit_when_restored(&cpu());
}

#[test]
fn weights_that_are_not_finite_never_become_the_model() {
    let mut learner = learner(&cpu(), Optimiser::Muon, None);
    learner.config.learning_rate = f64::INFINITY;
    assert!(train(&mut learner, 2, 0.0).unwrap_err().to_string().contains("diverged"));
    assert!(learner.model().is_finite());
}
