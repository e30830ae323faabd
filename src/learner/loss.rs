//! What training minimises. Burn's autodiff finds the gradient of every term, on every device.
//!
//! Each term has a row for each sample, `[sample, 1]`.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;

use super::minibatch::Part;
use crate::config::{TrainConfig, ValueLoss};
use crate::eval::MOST_OUTPUT;
use crate::nn::forward::Outputs;

/// Taken from the logit of an illegal move: enough for a probability of zero, and finite so that `0 · log 0` is 0.
const ILLEGAL_PENALTY: f32 = 1e4;

/// Added under a root, whose slope at zero is infinite.
const ROOT_EPSILON: f32 = 1e-12;

/// An untrained head may predict a thousandth of a score. A gradient of that size would overflow half precision, so a
/// batch whose errors have a greater root mean square is scaled down to this.
const MOST_RELATIVE_ERROR: f32 = 8.0;

/// A loss and its weights, which the config gives.
pub type LossFunction = fn(&TrainConfig, &Outputs, &Part) -> Loss;

pub struct Loss {
    pub total: Tensor<2>,
    /// The policy's and the value's log-likelihood in nats, which mean the same under any config.
    /// For returns, minus the squared error takes its place.
    pub log_likelihoods: [Tensor<2>; 2],
}

pub fn loss(config: &TrainConfig, outputs: &Outputs, targets: &Part) -> Loss {
    let log_policy = log_policy(outputs, targets);
    let of_policy = log_likelihood(&log_policy, &targets.policy);
    let ValueTerm { loss: value_loss, log_likelihood: of_value } = if outputs.value_is_returns {
        returns_term(&outputs.value, &targets.value)
    } else {
        wdl_term(config.value_loss, &outputs.value, &targets.value)
    };

    let mut total = of_policy.clone() * -config.policy_weight;
    if config.spread_weight > 0.0 {
        total = total - spread(log_policy.exp()) * (config.policy_weight * config.spread_weight);
    }
    total = total + value_loss * config.value_weight;
    if let Some((output, target)) = outputs.ownership.as_ref().zip(targets.ownership.as_ref()) {
        let error = if outputs.ownership_is_logits { tanh_cross_entropy } else { mean_squared_error };
        total = total + error(output, target) * config.ownership_weight;
    }
    if let Some((output, target)) = outputs.score.as_ref().zip(targets.score.as_ref()) {
        total = total + mean_squared_error(output, target) * config.score_weight;
    }
    Loss { total, log_likelihoods: [of_policy, of_value] }
}

/// What the value head adds to the loss, before its weight.
struct ValueTerm {
    loss: Tensor<2>,
    log_likelihood: Tensor<2>,
}

fn wdl_term(kind: ValueLoss, logits: &Tensor<2>, wdl: &Tensor<2>) -> ValueTerm {
    let log_outcome = log_softmax(logits.clone(), 1);
    let log_likelihood = log_likelihood(&log_outcome, wdl);
    let loss = match kind {
        ValueLoss::CrossEntropy => log_likelihood.clone().neg(),
        ValueLoss::Rmse => root_mean_square(expected_result(log_outcome.exp() - wdl.clone())),
    };
    ValueTerm { loss, log_likelihood }
}

/// The squared error of the returns `sinh(outputs)`, each relative to the slope `cosh(output)`. That is the plain error
/// of a small return and the relative error of a large one.
///
/// Only the prediction sets an error's weight, and no gradient passes through that. So the head learns the mean return,
/// where the squared error of `asinh(target)` would teach less than the mean.
fn returns_term(outputs: &Tensor<2>, returns: &Tensor<2>) -> ValueTerm {
    let fixed = outputs.clone().detach();
    let growth = fixed.clone().clamp(-MOST_OUTPUT, MOST_OUTPUT).exp();
    let sinh = (growth.clone() - growth.clone().recip()) / 2.0;
    let cosh = (growth.clone() + growth.recip()) / 2.0;
    let newton_step = (returns.clone() - sinh) / cosh;
    // To cut off single errors would hide the rare, large returns.
    let excess = (root_mean_square(newton_step.clone()) / MOST_RELATIVE_ERROR).clamp_min(1.0);
    let loss = mean_squared_error(outputs, &(fixed + newton_step / excess));
    ValueTerm { log_likelihood: loss.clone().neg(), loss }
}

/// The logarithms of the policy over the legal moves.
pub fn log_policy(outputs: &Outputs, targets: &Part) -> Tensor<2> {
    log_softmax(outputs.policy.clone() + (targets.legal.clone() - 1.0) * ILLEGAL_PENALTY, 1)
}

/// Minus the cross-entropy.
fn log_likelihood(log_probabilities: &Tensor<2>, target: &Tensor<2>) -> Tensor<2> {
    (log_probabilities.clone() * target.clone()).sum_dim(1)
}

/// The standard deviation of a sample's probabilities, which is great for a peaked policy.
fn spread(probabilities: Tensor<2>) -> Tensor<2> {
    let [_, actions] = probabilities.dims();
    ((probabilities - 1.0 / actions as f64).square().mean_dim(1) + ROOT_EPSILON).sqrt()
}

/// Win less loss.
fn expected_result(outcome: Tensor<2>) -> Tensor<2> {
    outcome.clone().narrow(1, 0, 1) - outcome.narrow(1, 2, 1)
}

/// One row, which counts for every sample.
fn root_mean_square(errors: Tensor<2>) -> Tensor<2> {
    (errors.square().mean_dim(0) + ROOT_EPSILON).sqrt()
}

fn mean_squared_error(output: &Tensor<2>, target: &Tensor<2>) -> Tensor<2> {
    (output.clone() - target.clone()).square().mean_dim(1)
}

/// Twice the mean cross-entropy of targets from −1 to 1 under `tanh(logits)`. Its gradient is that of the squared error,
/// `2 · (tanh(logit) − target)`, without the factor that would stall a saturated cell. A row of zeros is no target.
fn tanh_cross_entropy(logits: &Tensor<2>, target: &Tensor<2>) -> Tensor<2> {
    let size = logits.clone().abs();
    let log_partition = (size.clone() * -2.0).exp().log1p() + size;
    let is_known = target.clone().abs().sum_dim(1).clamp_max(1.0);
    (log_partition - logits.clone() * target.clone()).mean_dim(1) * is_known * 2.0
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;
    use crate::nn::forward::{download, upload};

    #[test]
    fn returns_are_pulled_towards_their_mean_whatever_their_size() {
        let column = |numbers: &[f32]| upload(numbers, &Device::flex()).reshape([numbers.len(), 1]);
        for targets in [[-1.0_f32, 0.5], [1000.0, 9000.0]] {
            let outputs = column(&[targets[0].midpoint(targets[1]).asinh(); 2]).autodiff().require_grad();
            let mut gradients = returns_term(&outputs, &column(&targets)).loss.backward();
            let slopes = download(outputs.grad_remove(&mut gradients).unwrap()).unwrap();
            assert!(slopes[0] > 1.0 && (slopes[0] + slopes[1]).abs() < 1e-4, "{slopes:?}");
        }
    }

    #[test]
    fn a_rare_large_return_counts_in_full() {
        let column = |numbers: &[f32]| upload(numbers, &Device::flex()).reshape([numbers.len(), 1]);
        let mut targets = [0.0; 200];
        targets[0] = 2000.0;
        let outputs = column(&[10_f32.asinh(); 200]).autodiff().require_grad();
        let mut gradients = returns_term(&outputs, &column(&targets)).loss.backward();
        let slopes = download(outputs.grad_remove(&mut gradients).unwrap()).unwrap();
        assert!(slopes[0] < -100.0 && slopes.iter().sum::<f32>().abs() < 0.01, "{slopes:?}");
    }

    #[test]
    fn each_term_has_the_value_worked_by_hand() {
        let row = |numbers: &[f32]| upload(numbers, &Device::flex()).reshape([1, numbers.len()]);
        let outputs = Outputs {
            policy: row(&[0.5, 0.5, 9.0, 9.0]).log(),
            value: row(&[0.5, 0.3, 0.2]).log(),
            ownership: Some(row(&[0.0, 0.0])),
            ownership_is_logits: false,
            value_is_returns: false,
            score: None,
        };
        let targets = Part {
            planes: row(&[0.0]).unsqueeze(),
            legal: row(&[1.0, 1.0, 0.0, 0.0]),
            policy: row(&[1.0, 0.0, 0.0, 0.0]),
            value: row(&[0.0, 0.0, 1.0]),
            ownership: Some(row(&[-1.0, 0.0])),
            score: None,
        };
        let none =
            TrainConfig { policy_weight: 0.0, value_weight: 0.0, ownership_weight: 0.0, ..TrainConfig::default() };
        let cases = [
            (TrainConfig { policy_weight: 1.0, ..none.clone() }, 2_f32.ln()),
            (TrainConfig { policy_weight: 1.0, spread_weight: 2.0, ..none.clone() }, 2_f32.ln() - 2.0 * 0.25),
            (TrainConfig { value_weight: 1.0, ..none.clone() }, 5_f32.ln()),
            (TrainConfig { value_weight: 1.0, value_loss: ValueLoss::Rmse, ..none.clone() }, 1.3),
            (TrainConfig { ownership_weight: 3.0, ..none }, 1.5),
        ];
        let of_logits = download(tanh_cross_entropy(&row(&[0.0, 0.5 * 3_f32.ln()]), &row(&[-1.0, 1.0]))).unwrap()[0];
        assert!((of_logits - (2_f32.ln() - 0.75_f32.ln())).abs() < 1e-5);
        assert_eq!(download(tanh_cross_entropy(&row(&[1.0, 2.0]), &row(&[0.0, 0.0]))).unwrap(), [0.0]);
        for (config, expected) in cases {
            let found = download(loss(&config, &outputs, &targets).total).unwrap()[0];
            assert!((found - expected).abs() < 1e-5, "{found} for {expected}");
        }
    }
}
