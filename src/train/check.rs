//! Comparing a device's training with the CPU's.

use rand::RngExt;

use super::{Learner, Stage, TrainConfig};
use crate::Result;
use crate::device::Device;
use crate::error::catch_panic;
use crate::eval::Wdl;
use crate::nn::check::{REFERENCE, disagreement, random_positions, stand_in};
use crate::nn::{Model, Precision, Weights};
use crate::random::{self, Purpose};
use crate::replay::Samples;

/// The greatest error in any parameter, relative to its norm. In `f16` rounding flips a few ReLUs, and each of those
/// changes the gradient by its whole part.
const F32_TOLERANCE: f32 = 0.02;
pub(super) const F16_TOLERANCE: f32 = 0.2;

/// A parameter's norm counts as at least this share of the greatest. Some gradients are zero but for rounding.
const NORM_FLOOR: f32 = 1e-3;

/// Fails unless a `device` trains a network shaped like `model` as the CPU does, in the `config`'s precision.
pub fn check_training(device: &Device, config: &TrainConfig, model: &Model) -> Result<()> {
    let model = stand_in(model);
    let samples = random_samples(&model);
    let config = smooth(config);
    let mut reference = Learner::new(&config, &Device::Cpu(REFERENCE), model.clone());
    let expected = reference.gradients(&samples)?;
    let verdict = |what, error: f32, tolerance| {
        if error <= tolerance { Ok(()) } else { Err(disagreement(device, what, config.precision)) }
    };

    catch_panic(|| {
        let mut learner = Learner::new(&config, device, model.clone());
        let error = greatest_error(&expected, &learner.gradients(&samples)?);
        if config.precision == Precision::F16 {
            // The optimisers work in `f32` either way.
            return verdict("gradients", error, F16_TOLERANCE);
        }
        verdict("gradients", error, F32_TOLERANCE)?;
        let [expected, found] = [change(&mut reference, &samples, 1)?, change(&mut learner, &samples, 1)?];
        verdict("updates", greatest_error(&expected, &found), F32_TOLERANCE)
    })
}

/// A `config` with rates under which a step is large, and yet does not magnify rounding errors.
pub(super) fn smooth(config: &TrainConfig) -> TrainConfig {
    TrainConfig { learning_rate: 0.1, muon_learning_rate: 0.01, adam_epsilon: 1.0, warmup_steps: 0, ..config.clone() }
}

/// How the playing weights change in some `steps` on one batch.
pub(super) fn change(learner: &mut Learner, samples: &Samples, steps: usize) -> Result<Weights> {
    let before = learner.model().weights().clone();
    (0..steps).try_for_each(|_| learner.step(samples, Stage::START))?;
    learner.read_back()?;
    let pairs = learner.model().weights().iter().zip(&before);
    Ok(pairs.map(|(after, before)| difference(after, before)).collect())
}

/// It is not a number if any that was `found` is not.
pub(super) fn greatest_error(expected: &Weights, found: &Weights) -> f32 {
    let floor = NORM_FLOOR * expected.iter().map(|numbers| norm(numbers)).fold(f32::MIN_POSITIVE, f32::max);
    let error =
        |(expected, found): (&Vec<f32>, &Vec<f32>)| norm(&difference(expected, found)) / norm(expected).max(floor);
    expected.iter().zip(found).map(error).map(f32::abs).max_by(f32::total_cmp).unwrap_or(0.0)
}

fn difference(left: &[f32], right: &[f32]) -> Vec<f32> {
    left.iter().zip(right).map(|(left, right)| left - right).collect()
}

fn norm(numbers: &[f32]) -> f32 {
    numbers.iter().map(|number| number * number).sum::<f32>().sqrt()
}

/// Real positions with random targets.
pub(super) fn random_samples(model: &Model) -> Samples {
    let mut rng = random::generator(2, Purpose::Check, &[]);
    let batch = random_positions(model);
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
}
