//! The losses of `train::on_cpu::loss` and their gradients, in one launch for each head.

use cubecl::prelude::*;

use super::heads::{DeviceMoves, POSITION_UNITS, Policy, UploadedMoves};
use super::sums::cube_sum;
use super::{Float4, Heads, LANES, UNITS, cube_size};
use crate::gpu::context::{Buffer, Context, F32};
use crate::nn::graph::{NodeId, OUTCOMES};

/// What a batch should learn.
pub struct Targets {
    pub legal: UploadedMoves,
    /// A probability for each legal move.
    pub policy: Buffer,
    pub wdl: Buffer,
    /// The game's actions, legal or not.
    pub actions: usize,
    pub auxiliary: Vec<Regression>,
}

/// An auxiliary head, which has one channel and minimises its mean squared error.
pub struct Regression {
    pub node: NodeId,
    pub targets: Buffer,
    pub weight: f32,
}

/// The factors of the terms whose sum is minimised.
#[derive(Clone, Copy, CubeLaunch, CubeType)]
pub struct LossWeights {
    pub policy: f32,
    /// That of the standard deviation of the policy's probabilities, which is subtracted.
    pub spread: f32,
    /// That of the outcomes' cross-entropy.
    pub value: f32,
    /// That of the root mean square error of the expected result.
    pub rmse: f32,
    /// Not a factor: it is added under each root.
    pub root_epsilon: f32,
}

/// A cube handles a sample. It writes the gradient of each legal logit, and the sample's cross-entropy.
#[cube(launch)]
fn policy_loss(
    legal: DeviceMoves,
    policy: Policy<f32>,
    targets: &[f32],
    mut gradient: Policy<f32>,
    losses: &mut [f32],
    weights: LossWeights,
    actions: f32,
) {
    let sample = CUBE_POS_X as usize;
    let first = legal.start(sample) + UNIT_POS as usize;
    let end = legal.start(sample + 1);

    let mut own_greatest = f32::min_value();
    for index in range_stepped(first, end, POSITION_UNITS) {
        own_greatest = max(own_greatest, policy.read(sample, legal.action(index)));
    }
    let greatest = position_max(own_greatest);

    let mut own_exponentials = 0.0f32;
    for index in range_stepped(first, end, POSITION_UNITS) {
        own_exponentials += (policy.read(sample, legal.action(index)) - greatest).exp();
    }
    let log_sum = greatest + position_sum(own_exponentials).ln();

    let uniform = 1.0 / actions;
    let mut own_mass = 0.0f32;
    let mut own_loss = 0.0f32;
    let mut own_squares = 0.0f32;
    for index in range_stepped(first, end, POSITION_UNITS) {
        let log_probability = policy.read(sample, legal.action(index)) - log_sum;
        let deviation = log_probability.exp() - uniform;
        own_mass += targets[index];
        own_loss -= targets[index] * log_probability;
        own_squares += deviation * deviation;
    }
    let mass = position_sum(own_mass);
    let loss = position_sum(own_loss);
    let illegal = actions - f32::cast_from(end - legal.start(sample));
    let squares = position_sum(own_squares) + illegal * uniform * uniform;
    let spread = (squares * uniform + weights.root_epsilon).sqrt();

    for index in range_stepped(first, end, POSITION_UNITS) {
        let action = legal.action(index);
        let probability = (policy.read(sample, action) - log_sum).exp();
        let of_entropy = probability * mass - targets[index];
        let of_spread = probability * (probability - uniform - squares) * uniform / spread;
        let sum = weights.policy * of_entropy - weights.spread * of_spread;
        gradient.write(sample, action, sum / f32::cast_from(legal.positions));
    }
    if UNIT_POS == 0 {
        losses[sample] = loss;
    }
}

#[cube]
fn position_sum(term: f32) -> f32 {
    cube_sum(Float4::new(term), 1usize, POSITION_UNITS).extract(0usize)
}

#[cube]
fn position_max(term: f32) -> f32 {
    let mut terms = Shared::<[f32]>::new_slice(POSITION_UNITS);
    terms[UNIT_POS as usize] = term;
    sync_cube();
    let mut greatest = term;
    for unit in 0..POSITION_UNITS {
        greatest = max(greatest, terms[unit]);
    }
    greatest
}

/// One cube handles the batch. It writes the gradient, and adds both heads' mean cross-entropies to the `totals`.
#[cube(launch)]
fn value_loss(
    logits: &[Float4],
    targets: &[f32],
    policy_losses: &[f32],
    gradient: &mut [Float4],
    totals: &mut [f32],
    weights: LossWeights,
) {
    let samples = f32::cast_from(logits.len());
    // The policy's cross-entropy, the value's, and the square of the expected result's error.
    let mut terms = Float4::new(0.0);
    for sample in range_stepped(UNIT_POS as usize, logits.len(), UNITS) {
        let log_probabilities = log_softmax(logits[sample]);
        let target = read_outcomes(targets, sample);
        let error = expected_result(log_probabilities.exp() - target);
        let mut more = Float4::new(0.0);
        more.insert(0usize, policy_losses[sample]);
        more.insert(1usize, -sum_outcomes(target * log_probabilities));
        more.insert(2usize, error * error);
        terms += more;
    }
    let means = cube_sum(terms, 1usize, UNITS) / Float4::new(samples);
    let rmse = (means.extract(2usize) + weights.root_epsilon).sqrt();

    for sample in range_stepped(UNIT_POS as usize, logits.len(), UNITS) {
        let probabilities = log_softmax(logits[sample]).exp();
        let target = read_outcomes(targets, sample);
        let error = expected_result(probabilities - target);
        let mut own = Float4::new(0.0);
        #[unroll]
        for outcome in 0..OUTCOMES {
            let probability = probabilities.extract(outcome);
            let result = comptime![1.0 - outcome as f32].runtime();
            let of_entropy = probability * sum_outcomes(target) - target.extract(outcome);
            let of_rmse = error / rmse * probability * (result - expected_result(probabilities));
            own.insert(outcome, (weights.value * of_entropy + weights.rmse * of_rmse) / samples);
        }
        gradient[sample] = own;
    }
    if UNIT_POS == 0 {
        totals[0] += means.extract(0usize);
        totals[1] += means.extract(1usize);
    }
}

#[cube(launch)]
fn squared_error_gradient(outputs: &[Float4], targets: &[f32], gradient: &mut [Float4], factor: f32) {
    if ABSOLUTE_POS < gradient.len() {
        let mut own = Float4::new(0.0);
        own.insert(0usize, factor * (outputs[ABSOLUTE_POS].extract(0usize) - targets[ABSOLUTE_POS]));
        gradient[ABSOLUTE_POS] = own;
    }
}

#[cube]
fn read_outcomes(numbers: &[f32], sample: usize) -> Float4 {
    let mut outcomes = Float4::new(0.0);
    #[unroll]
    for outcome in 0..OUTCOMES {
        outcomes.insert(outcome, numbers[sample * OUTCOMES + outcome]);
    }
    outcomes
}

/// The vector's last number is no outcome, and means nothing here or in what these functions return.
#[cube]
fn sum_outcomes(outcomes: Float4) -> f32 {
    outcomes.extract(0usize) + outcomes.extract(1usize) + outcomes.extract(2usize)
}

#[cube]
fn expected_result(outcomes: Float4) -> f32 {
    outcomes.extract(0usize) - outcomes.extract(2usize)
}

#[cube]
fn log_softmax(logits: Float4) -> Float4 {
    let greatest = max(logits.extract(0usize), max(logits.extract(1usize), logits.extract(2usize)));
    let shifted = logits - Float4::new(greatest);
    shifted - Float4::new(sum_outcomes(shifted.exp()).ln())
}

impl LossWeights {
    fn arg(self) -> LossWeightsLaunch {
        LossWeightsLaunch::new(self.policy, self.spread, self.value, self.rmse, self.root_epsilon)
    }
}

impl Context {
    /// The gradient of `weight` times the mean squared error of a head with one channel.
    pub fn squared_error_gradient(&self, outputs: &Buffer, targets: &Buffer, weight: f32) -> Buffer {
        let gradient = self.empty_like(outputs);
        let factor = 2.0 * weight / (outputs.len() / LANES) as f32;
        let cubes = self.each_vector(outputs);
        squared_error_gradient::launch(
            self.launcher(),
            cubes,
            cube_size(),
            outputs.arg(),
            targets.arg(),
            gradient.arg(),
            factor,
        );
        gradient
    }

    /// Adds the policy's and the value's cross-entropy to the two `totals`, and returns the gradients of the `heads`.
    pub fn loss(&self, heads: &Heads, targets: &Targets, weights: LossWeights, totals: &Buffer) -> Heads {
        let gradients = Heads {
            policy: self.zeros(heads.policy.len()),
            extra_policy: heads.extra_policy.as_ref().map(|logits| self.zeros(logits.len())),
            value: self.empty_like(&heads.value),
            ..*heads
        };
        let policy_losses = self.empty(targets.legal.positions, F32);
        let (cubes, size) = targets.legal.cubes();
        policy_loss::launch(
            self.launcher(),
            cubes,
            size,
            targets.legal.arg(),
            heads.policy_arg(self),
            targets.policy.arg(),
            gradients.policy_arg(self),
            policy_losses.arg(),
            weights.arg(),
            targets.actions as f32,
        );
        value_loss::launch(
            self.launcher(),
            CubeCount::new_single(),
            cube_size(),
            heads.value.arg(),
            targets.wdl.arg(),
            policy_losses.arg(),
            gradients.value.arg(),
            totals.arg(),
            weights.arg(),
        );
        gradients
    }
}
