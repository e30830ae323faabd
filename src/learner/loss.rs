//! What training minimises. Burn's autodiff finds the gradient of every term, on every device.
//!
//! Each term has a row for each sample, `[sample, 1]`.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;

use super::minibatch::Part;
use crate::config::{TrainConfig, ValueLoss};
use crate::nn::forward::Outputs;

/// Taken from the logit of an illegal move: enough for a probability of zero, and finite so that `0 · log 0` is 0.
const ILLEGAL_PENALTY: f32 = 1e4;

/// Added under a root, whose slope at zero is infinite.
const ROOT_EPSILON: f32 = 1e-12;

/// A loss and its weights, which the config gives.
pub type LossFunction = fn(&TrainConfig, &Outputs, &Part) -> Loss;

pub struct Loss {
    pub total: Tensor<2>,
    /// The policy's and the value's log-likelihood in nats, which mean the same under any config.
    pub log_likelihoods: [Tensor<2>; 2],
}

pub fn loss(config: &TrainConfig, outputs: &Outputs, targets: &Part) -> Loss {
    let log_policy = log_policy(outputs, targets);
    let log_outcome = log_softmax(outputs.value.clone(), 1);
    let of_policy = log_likelihood(&log_policy, &targets.policy);
    let of_outcome = log_likelihood(&log_outcome, &targets.wdl);

    let mut total = of_policy.clone() * -config.policy_weight;
    if config.spread_weight > 0.0 {
        total = total - spread(log_policy.exp()) * (config.policy_weight * config.spread_weight);
    }
    total = match config.value_loss {
        ValueLoss::CrossEntropy => total + of_outcome.clone() * -config.value_weight,
        ValueLoss::Rmse => {
            let errors = expected_result(log_outcome.exp() - targets.wdl.clone());
            total + root_mean_square(errors) * config.value_weight
        }
    };
    if let Some((output, target)) = outputs.ownership.as_ref().zip(targets.ownership.as_ref()) {
        let error = if outputs.ownership_is_logits { tanh_cross_entropy } else { mean_squared_error };
        total = total + error(output, target) * config.ownership_weight;
    }
    if let Some((output, target)) = outputs.score.as_ref().zip(targets.score.as_ref()) {
        total = total + mean_squared_error(output, target) * config.score_weight;
    }
    Loss { total, log_likelihoods: [of_policy, of_outcome] }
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
    fn each_term_has_the_value_worked_by_hand() {
        let row = |numbers: &[f32]| upload(numbers, &Device::flex()).reshape([1, numbers.len()]);
        let outputs = Outputs {
            policy: row(&[0.5, 0.5, 9.0, 9.0]).log(),
            value: row(&[0.5, 0.3, 0.2]).log(),
            ownership: Some(row(&[0.0, 0.0])),
            ownership_is_logits: false,
            score: None,
        };
        let targets = Part {
            planes: row(&[0.0]).unsqueeze(),
            legal: row(&[1.0, 1.0, 0.0, 0.0]),
            policy: row(&[1.0, 0.0, 0.0, 0.0]),
            wdl: row(&[0.0, 0.0, 1.0]),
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
