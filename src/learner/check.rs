//! Comparing a device's training with the CPU's.

use rand::RngExt;

use super::Learner;
use crate::Result;
use crate::config::{Stage, TrainConfig};
use crate::error::catch_panic;
use crate::eval::Wdl;
use crate::nn::check::{REFERENCE, disagreement, random_positions, stand_in};
use crate::nn::operations::TrainingDevice;
use crate::nn::{Model, Precision, Weights};
use crate::random::{self, Purpose};
use crate::replay::Samples;

/// The greatest error in any parameter, relative to its norm.
const F32_TOLERANCE: f32 = 0.02;

/// Rounding flips a few ReLUs and maxima, and each of those changes the gradient by its whole part. Such noise points
/// in no particular direction, so the scale can be held much more tightly.
const F16_TOLERANCE: Deviation = Deviation { error: 0.2, scale: 0.03 };

/// `bf16` rounds eight times as coarsely, and so flips more of them.
const BF16_TOLERANCE: Deviation = Deviation { error: 0.3, scale: 0.1 };

/// In one batch a flip may count for more than that, above all in a parameter of few numbers. A fault shows in every
/// batch, so each parameter must agree in one of so many.
const F16_BATCHES: u64 = 8;

/// A parameter's norm counts as at least this share of the greatest. Some gradients are zero but for rounding.
const NORM_FLOOR: f32 = 1e-3;

/// How far a parameter is off, relative to its norm. Either is not a number if any that was found is not.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Deviation {
    /// The length of the difference.
    error: f32,
    /// The part of the difference that lies along what was expected, as all of it does if a factor is wrong.
    scale: f32,
}

impl Deviation {
    fn of_each(expected: &Weights, found: &Weights) -> Vec<Self> {
        let floor = NORM_FLOOR * expected.iter().map(|numbers| norm(numbers)).fold(f32::MIN_POSITIVE, f32::max);
        let of_parameter = |(expected, found): (&Vec<f32>, &Vec<f32>)| {
            let difference = difference(found, expected);
            let size = norm(expected).max(floor);
            Self { error: (norm(&difference) / size).abs(), scale: (dot(&difference, expected) / size / size).abs() }
        };
        expected.iter().zip(found).map(of_parameter).collect()
    }

    fn is_within(self, tolerance: Self) -> bool {
        self.error <= tolerance.error && self.scale <= tolerance.scale
    }
}

/// The error of the worst parameter.
pub(super) fn greatest_error(expected: &Weights, found: &Weights) -> f32 {
    Deviation::of_each(expected, found).iter().map(|deviation| deviation.error).max_by(f32::total_cmp).unwrap_or(0.0)
}

/// Whether each parameter is within a `tolerance` in some batch. Each `pair` is what was expected and found.
fn agree_roughly(tolerance: Deviation, mut pair: impl FnMut(u64) -> Result<[Weights; 2]>) -> Result<bool> {
    let mut have_agreed = Vec::new();
    for batch in 0..F16_BATCHES {
        let [expected, found] = pair(batch)?;
        if greatest_error(&expected, &found).is_nan() {
            return Ok(false);
        }
        have_agreed.resize(expected.len(), false);
        for (has_agreed, deviation) in have_agreed.iter_mut().zip(Deviation::of_each(&expected, &found)) {
            *has_agreed |= deviation.is_within(tolerance);
        }
        if !have_agreed.contains(&false) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Fails unless a `device` trains a network shaped like `model` as the CPU does, in the `config`'s precision.
pub fn check_training(device: &impl TrainingDevice, config: &TrainConfig, model: &Model) -> Result<()> {
    let model = stand_in(model);
    let config = smooth(config);
    let mut reference = Learner::new(&config, &REFERENCE, model.clone(), 1);
    let verdict = |what, agree: bool| if agree { Ok(()) } else { Err(disagreement(device, what, config.precision)) };

    catch_panic(|| {
        let mut learner = Learner::new(&config, device, model.clone(), 1);
        let mut both_gradients = |batch: u64| {
            let samples = random_samples(&model, batch);
            Ok([gradients(&mut reference, &samples)?, gradients(&mut learner, &samples)?])
        };
        if config.precision != Precision::F32 {
            let tolerance = if config.precision == Precision::Bf16 { BF16_TOLERANCE } else { F16_TOLERANCE };
            // The optimisers work in `f32` either way.
            return verdict("gradients", agree_roughly(tolerance, both_gradients)?);
        }
        let [expected, found] = both_gradients(0)?;
        verdict("gradients", greatest_error(&expected, &found) <= F32_TOLERANCE)?;
        // Other samples show whether a recorded pass takes up new ones.
        let samples = random_samples(&model, 1);
        let [expected, found] = [change(&mut reference, &samples, 1)?, change(&mut learner, &samples, 1)?];
        verdict("updates", greatest_error(&expected, &found) <= F32_TOLERANCE)
    })
}

/// The gradients that a step on these `samples` would apply.
pub(super) fn gradients(learner: &mut Learner, samples: &Samples) -> Result<Weights> {
    learner.gradients(&learner.loader().load(samples), &learner.config_at(Stage::START))
}

/// A `config` with rates under which a step is large, and yet does not magnify rounding errors.
pub(super) fn smooth(config: &TrainConfig) -> TrainConfig {
    TrainConfig { learning_rate: 0.1, muon_learning_rate: 0.01, adam_epsilon: 1.0, warmup_steps: 0, ..config.clone() }
}

/// How the playing weights change in some `steps` on one batch.
pub(super) fn change(learner: &mut Learner, samples: &Samples, steps: usize) -> Result<Weights> {
    let before = learner.weights().download()?;
    let batch = learner.loader().load(samples);
    (0..steps).try_for_each(|_| learner.step(&batch, Stage::START))?;
    learner.take_losses()?;
    let after = learner.weights().download()?;
    Ok(after.weights().iter().zip(before.weights()).map(|(after, before)| difference(after, before)).collect())
}

fn difference(left: &[f32], right: &[f32]) -> Vec<f32> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

fn dot(left: &[f32], right: &[f32]) -> f32 {
    left.iter().zip(right).map(|(left, right)| left * right).sum()
}

fn norm(numbers: &[f32]) -> f32 {
    dot(numbers, numbers).sqrt()
}

/// Real positions with random targets.
pub(super) fn random_samples(model: &Model, seed: u64) -> Samples {
    let mut rng = random::generator(2, Purpose::Check, &[seed]);
    let batch = random_positions(model, seed);
    let actions = batch.shape().actions();
    let zeros = vec![0.0; batch.len() * actions];
    let mut samples =
        Samples { planes: batch.planes().to_vec(), legal: zeros.clone(), policy: zeros, ..Samples::default() };
    for index in 0..batch.len() {
        let places: Vec<_> = batch.actions(index).iter().map(|action| index * actions + action.index()).collect();
        places.iter().for_each(|&place| samples.legal[place] = 1.0);
        for probability in [0.7, 0.3] {
            samples.policy[places[rng.random_range(0..places.len())]] += probability;
        }
        samples.wdl.extend(Wdl::from_value_and_draw(rng.random_range(-0.8..0.8), 0.2).to_array());
        samples.returns.extend(batch.evaluation(index).returns.iter().map(|_| rng.random_range(-2.0..2.0)));
        samples.ownership.extend((0..batch.shape().cells()).map(|_| rng.random_range(-1.0..1.0)));
        samples.score.push(rng.random_range(-1.0..1.0));
    }
    samples
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_error_is_that_of_the_worst_parameter_and_keeps_a_nan() {
        let expected = vec![vec![3.0, 4.0], vec![0.5], vec![0.0]];
        assert_eq!(greatest_error(&expected, &vec![vec![3.0, 4.5], vec![0.25], vec![1e-4]]), 0.5);
        assert!(greatest_error(&expected, &vec![vec![3.0, 4.0], vec![-f32::NAN], vec![0.0]]).is_nan());
    }

    #[test]
    fn f16_may_be_noisy_and_off_in_some_batches_but_not_of_the_wrong_scale() {
        let passes = |found: fn(u64) -> [f32; 2]| {
            agree_roughly(F16_TOLERANCE, |batch| Ok([vec![vec![3.0, 4.0]], vec![found(batch).into()]])).unwrap()
        };
        assert!(passes(|_| [3.4, 3.7]));
        assert!(passes(|batch| if batch < 3 { [0.0, 4.0] } else { [3.0, 4.0] }));
        assert!(!passes(|batch| if batch < 3 { [f32::NAN, 4.0] } else { [3.0, 4.0] }));
        assert!(!passes(|_| [3.0 * 1.05, 4.0 * 1.05]));
        assert!(!passes(|_| [3.0 * 0.95, 4.0 * 0.95]));
    }
}
