use super::check::{gradients, greatest_error, random_samples};
use super::loss::Loss;
use super::minibatch::Part;
use super::*;
use crate::config::Optimiser;
use crate::config::{AugmentConfig, ReplayConfig};
use crate::device::Device;
use crate::eval::Batch;
use crate::game::toy::Pairs;
use crate::game::{Action, Rules, Side, Value};
use crate::nn::cpu::Isa;
use crate::nn::forward::Outputs;
use crate::nn::{Cpu, NetworkConfig, Precision};
use crate::replay::{PlayedGame, Sampler, Samples, SearchTarget, Window};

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
    Learner::new(&config, device, model, 3)
}

fn model(learner: &Learner) -> Model {
    learner.weights().download().unwrap()
}

pub(super) fn train(learner: &mut Learner, steps: u64, spent: f64) -> Result<Losses> {
    let model = model(learner);
    let sampler = Sampler::new(model.rules(), model.config(), &AugmentConfig::default(), 0, learner.config.batch_size);
    let mut samples = Samples::default();
    for _ in 0..steps {
        sampler.sample_step(&window(), learner.steps() + 1, &mut samples);
        learner.step(&learner.loader().load(&samples), Stage { spent, ..Stage::START })?;
    }
    learner.take_losses()
}

pub(super) fn assert_learns_a_game_and_its_mirror_image(mut learner: Learner) {
    train(&mut learner, 200, 0.0).unwrap();
    let weights = learner.weights();
    let rules = weights.template().rules();
    for (moves, reply, value) in [(&[0][..], 4, 1.0), (&[3], 7, 1.0), (&[0, 4, 1], 5, -1.0)] {
        let position = rules.after(&moves.iter().map(|&index| Action::new(index)).collect::<Vec<_>>());
        let mut batch = Batch::of(rules.shape(), [&position]);
        weights.evaluator(learner.config.precision).evaluate(&mut batch).unwrap();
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
        let mut restored = learner(device, optimiser, Some(&model(&original)));
        restored.restore(original.state().unwrap(), original.steps()).unwrap();
        for learner in [&mut original, &mut restored] {
            train(learner, 7, 0.8).unwrap();
        }
        assert!(model(&original).weights() == model(&restored).weights());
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
        let samples = random_samples(&model, 0);
        let [expected, found] = [Precision::F32, Precision::Bf16].map(|precision| {
            let config = TrainConfig { precision, ..TrainConfig::default() };
            gradients(&mut Learner::new(&config, &cpu(), model.clone(), 1), &samples).unwrap()
        });
        let error = greatest_error(&expected, &found);
        assert!(error < 0.3, "{error} on {:?}", model.config());
        let in_bf16 = TrainConfig { precision: Precision::Bf16, ..TrainConfig::default() };
        super::check_training(&cpu(), &in_bf16, &model).unwrap();
    }
}

#[test]
fn a_restored_learner_goes_on_bit_for_bit() {
    assert_goes_on_bit_for_bit_when_restored(&cpu());
}

#[test]
fn weights_that_are_not_finite_are_an_error() {
    assert_finds_divergence(&cpu());
}

/// The only step has a finite loss, so the weights themselves must be looked at.
pub(super) fn assert_finds_divergence(device: &Device) {
    let mut learner = learner(device, Optimiser::Muon, None);
    learner.config.learning_rate = f64::INFINITY;
    assert!(train(&mut learner, 1, 0.0).unwrap_err().to_string().contains("diverged"));
}

/// The loss with the term that docs/reference/extending.md adds: a reward for the policy's entropy.
fn loss_with_entropy(config: &TrainConfig, outputs: &Outputs, targets: &Part) -> Loss {
    let plain = loss::loss(config, outputs, targets);
    let log_policy = loss::log_policy(outputs, targets);
    Loss { total: plain.total + (log_policy.clone().exp() * log_policy).sum_dim(1) * 2.0, ..plain }
}

/// The reward keeps the policy from becoming as sure of the one game's moves as it otherwise would.
pub(super) fn assert_trains_with_a_new_term(device: &Device) {
    let [plain, with_entropy] = [loss::loss, loss_with_entropy].map(|loss| {
        let mut learner = Learner { loss, ..learner(device, Optimiser::Muon, None) };
        train(&mut learner, 30, 0.0).unwrap();
        train(&mut learner, 1, 0.0).unwrap().policy
    });
    assert!(with_entropy > plain + 0.5, "{with_entropy} {plain}");
}

#[test]
fn a_new_term_of_the_loss_is_trained_with() {
    assert_trains_with_a_new_term(&cpu());
}

#[test]
fn a_batch_in_parts_has_the_mean_of_their_gradients() {
    let mut learner = learner(&cpu(), Optimiser::Muon, None);
    let model = model(&learner);
    let mut samples = Samples::default();
    Sampler::new(model.rules(), model.config(), &AugmentConfig::default(), 0, 24).sample_step(
        &window(),
        1,
        &mut samples,
    );
    let config = learner.config.clone();
    let mut of_parts = |parts: std::ops::Range<usize>| {
        let mut batch = learner.loader().load(&samples);
        assert_eq!(batch.parts.len(), 3);
        batch.parts = batch.parts.drain(parts).collect();
        learner.gradients(&batch, &config).unwrap().concat()
    };
    let [first, second, third, whole] = [0..1, 1..2, 2..3, 0..3].map(&mut of_parts);
    let mean: Vec<_> = (0..first.len()).map(|at| (first[at] + second[at] + third[at]) / 3.0).collect();
    crate::nn::testing::assert_close(&mean, &whole, 1e-5, "the gradient");
}

#[test]
fn a_step_joins_its_threads_three_times_and_does_not_depend_on_which_of_them_take_part() {
    let [alone, shared] = [1, 4].map(|running| {
        let mut learner = learner(&cpu(), Optimiser::Muon, None);
        let steps = || crate::threads::count_regions(|| train(&mut learner, 5, 0.0).map(drop));
        assert_eq!(crate::threads::in_pool(running, steps).unwrap().joins, 3 * 5);
        learner.state().unwrap()
    });
    assert!(alone == shared);
}
