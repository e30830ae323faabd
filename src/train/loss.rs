//! What training minimises.

use burn::tensor::{Tensor, activation};

use crate::nn::forward::{Outputs, upload};
use crate::replay::Samples;

/// Taken from the logit of an illegal move: enough for a probability of zero, and finite so that `0 · log 0` is 0.
const ILLEGAL_PENALTY: f32 = 1e4;

/// The mean cross-entropies of a batch, in nats.
pub struct Loss {
    pub policy: Tensor<1>,
    pub value: Tensor<1>,
}

impl Loss {
    pub fn new(outputs: &Outputs, samples: &Samples) -> Self {
        let like = |numbers: &[f32], logits: &Tensor<2>| upload(numbers, &logits.device()).reshape(logits.dims());
        let masked = outputs.policy.clone() + (like(&samples.legal, &outputs.policy) - 1.0) * ILLEGAL_PENALTY;
        Self {
            policy: cross_entropy(masked, like(&samples.policy, &outputs.policy)),
            value: cross_entropy(outputs.value.clone(), like(&samples.outcome, &outputs.value)),
        }
    }

    pub fn total(&self, value_weight: f64) -> Tensor<1> {
        self.policy.clone() + self.value.clone() * value_weight
    }
}

fn cross_entropy(logits: Tensor<2>, target: Tensor<2>) -> Tensor<1> {
    let [samples, _] = logits.dims();
    (activation::log_softmax(logits, 1) * target).sum() / -(samples as f64)
}
