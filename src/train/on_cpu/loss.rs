//! What training minimises.

use burn::tensor::{Tensor, activation};

use crate::nn::forward::{Outputs, upload};
use crate::replay::Samples;
use crate::train::config::{TrainConfig, ValueLoss};
use crate::train::state::ROOT_EPSILON;

/// Taken from the logit of an illegal move: enough for a probability of zero, and finite so that `0 · log 0` is 0.
const ILLEGAL_PENALTY: f32 = 1e4;

/// Means over a batch.
pub struct Loss {
    /// What each head minimises.
    pub policy: Tensor<1>,
    pub value: Tensor<1>,
    /// The weighted squared errors of the auxiliary heads that the network has.
    pub auxiliary: Vec<Tensor<1>>,
    /// The two heads' cross-entropies in nats, which mean the same under any config.
    pub reported: [Tensor<1>; 2],
}

impl Loss {
    pub fn new(config: &TrainConfig, outputs: &Outputs, samples: &Samples) -> Self {
        let like = |numbers: &[f32], logits: &Tensor<2>| upload(numbers, &logits.device()).reshape(logits.dims());
        let masked = outputs.policy.clone() + (like(&samples.legal, &outputs.policy) - 1.0) * ILLEGAL_PENALTY;
        let [log_policy, log_outcome] = [masked, outputs.value.clone()].map(|x| activation::log_softmax(x, 1));
        let (target_policy, target_outcome) = (like(&samples.policy, &log_policy), like(&samples.wdl, &log_outcome));
        let reported = [cross_entropy(&log_policy, target_policy), cross_entropy(&log_outcome, target_outcome.clone())];

        let [mut policy, mut value] = reported.clone();
        if config.spread_weight > 0.0 {
            policy = policy - spread(log_policy.exp()) * config.spread_weight;
        }
        if config.value_loss == ValueLoss::Rmse {
            value = root_mean_square(expected_result(log_outcome.exp() - target_outcome));
        }
        let squared_error = |output: &Option<Tensor<2>>, targets: &[f32], weight: f64| {
            output.clone().map(|output| (like(targets, &output) - output).square().mean() * weight)
        };
        let ownership = squared_error(&outputs.ownership, &samples.ownership, config.ownership_weight);
        let score = squared_error(&outputs.score, &samples.score, config.score_weight);
        Self { policy, value, auxiliary: ownership.into_iter().chain(score).collect(), reported }
    }
}

fn cross_entropy(log_probabilities: &Tensor<2>, target: Tensor<2>) -> Tensor<1> {
    let [samples, _] = target.dims();
    (log_probabilities.clone() * target).sum() / -(samples as f64)
}

/// The mean over samples of the standard deviation of their probabilities, which is great for a peaked policy.
fn spread(probabilities: Tensor<2>) -> Tensor<1> {
    let [_, actions] = probabilities.dims();
    ((probabilities - 1.0 / actions as f64).square().mean_dim(1) + ROOT_EPSILON).sqrt().mean()
}

/// Win less loss.
fn expected_result(outcome: Tensor<2>) -> Tensor<2> {
    outcome.clone().narrow(1, 0, 1) - outcome.narrow(1, 2, 1)
}

fn root_mean_square(errors: Tensor<2>) -> Tensor<1> {
    (errors.square().mean() + ROOT_EPSILON).sqrt()
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;

    use super::*;
    use crate::nn::forward::download;

    #[test]
    fn each_term_has_the_value_worked_by_hand() {
        let logits = |chances: &[f32]| upload(chances, &Device::flex()).log().reshape([1, chances.len()]);
        let outputs = Outputs {
            policy: logits(&[0.5, 0.5, 9.0, 9.0]),
            value: logits(&[0.5, 0.3, 0.2]),
            ownership: Some(logits(&[1.0, 1.0])),
            score: None,
            statistics: Vec::new(),
        };
        let (legal, policy, outcome) = (vec![1.0, 1.0, 0.0, 0.0], vec![1.0, 0.0, 0.0, 0.0], vec![0.0, 0.0, 1.0]);
        let samples = Samples { legal, policy, wdl: outcome, ownership: vec![-1.0, 0.0], ..Samples::default() };
        let original = TrainConfig { spread_weight: 2.0, value_loss: ValueLoss::Rmse, ..TrainConfig::default() };
        let cases = [(TrainConfig::default(), [2_f32.ln(), 5_f32.ln()]), (original, [2_f32.ln() - 2.0 * 0.25, 1.3])];
        for (config, expected) in cases {
            let Loss { policy, value, auxiliary, .. } = Loss::new(&config, &outputs, &samples);
            assert_eq!(download(Tensor::cat(auxiliary, 0)).unwrap(), [0.5 * config.ownership_weight as f32]);
            let found = [policy, value].map(|loss| download(loss).unwrap()[0]);
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
        }
    }
}
