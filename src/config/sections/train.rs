//! The settings of training, and the learning rate that follows from them.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};
use crate::nn::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Optimiser {
    /// Muon for the tower's convolutions, and AdamW for the rest.
    Muon,
    AdamW,
    /// With weight decay as an L2 term in the gradient of every learned parameter.
    Adam,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ValueLoss {
    /// Of win, draw and loss.
    CrossEntropy,
    /// The root of the mean squared error of the expected result.
    Rmse,
}

/// The `[train]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainConfig {
    pub batch_size: usize,
    /// How often a position is drawn on average.
    pub replay_ratio: f64,
    pub optimiser: Optimiser,
    /// AdamW's peak learning rate.
    pub learning_rate: f64,
    /// How much of its mean gradient, and of its mean square, Adam keeps in each step.
    pub adam_beta1: f64,
    pub adam_beta2: f64,
    pub adam_epsilon: f64,
    /// Muon's peak learning rate, for an update whose root mean square is 0.2.
    pub muon_learning_rate: f64,
    /// Each step shrinks the convolutions' weights by this times the learning rate.
    pub weight_decay: f64,
    /// The steps over which the learning rate rises from zero.
    pub warmup_steps: u64,
    /// The last share of the budget, over which the learning rate falls linearly. With 0 it stays constant.
    pub decay_share: f64,
    /// The share of its peak at which the learning rate ends.
    pub final_rate: f64,
    pub value_loss: ValueLoss,
    /// The weights of the two heads' losses.
    pub value_weight: f64,
    pub policy_weight: f64,
    /// The weights of the auxiliary heads' mean squared errors, in a network that has them.
    pub ownership_weight: f64,
    pub score_weight: f64,
    /// Unless it is 0, the policy's weight tends to the one at which its gradient in the first layer is this share of
    /// the value's.
    pub balance_ratio: f64,
    /// The policy's weight goes half of the way to that balance once in this many steps.
    pub balance_steps: u64,
    /// The policy's loss falls by this times the standard deviation of its probabilities.
    pub spread_weight: f64,
    /// The weights that play are an exponential moving average over about this many steps. With 1 they are the trained ones.
    pub ema_steps: u64,
    /// Anything but `f32` lets a GPU's tensor cores multiply in `f16`, and a processor's AMX in `bf16`.
    pub precision: Precision,
}

/// How far a run has come, which sets its learning rate.
#[derive(Clone, Copy)]
pub struct Stage {
    /// The fraction of the budget that has gone.
    pub spent: f64,
    /// What [growth](crate::config::GrowthConfig) has left of the peak rates.
    pub peak: f64,
    /// Whether the samples come from imported games.
    pub is_supervised: bool,
}

impl Stage {
    pub const START: Self = Self { spent: 0.0, peak: 1.0, is_supervised: false };
}

impl Default for TrainConfig {
    fn default() -> Self {
        Self {
            batch_size: 128,
            replay_ratio: 3.0,
            optimiser: Optimiser::Muon,
            learning_rate: 0.005,
            adam_beta1: 0.9,
            adam_beta2: 0.99,
            adam_epsilon: 1e-8,
            muon_learning_rate: 0.008,
            weight_decay: 0.02,
            warmup_steps: 20,
            decay_share: 0.4,
            final_rate: 0.1,
            value_loss: ValueLoss::CrossEntropy,
            value_weight: 1.5,
            policy_weight: 1.0,
            ownership_weight: 1.5,
            score_weight: 0.5,
            balance_ratio: 0.0,
            balance_steps: 500,
            spread_weight: 0.0,
            ema_steps: 50,
            precision: Precision::Bf16,
        }
    }
}

impl TrainConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        if self.precision == Precision::Int16 {
            return Err(BadValue::new("train.precision", "is int16, but must be f32, bf16 or f16"));
        }
        in_range("train.batch_size", self.batch_size, 2..=16_384)?;
        in_range("train.replay_ratio", self.replay_ratio, 0.0..=1000.0)?;
        in_range("train.learning_rate", self.learning_rate, 0.0..=1.0)?;
        in_range("train.muon_learning_rate", self.muon_learning_rate, 0.0..=1.0)?;
        in_range("train.weight_decay", self.weight_decay, 0.0..=1.0)?;
        in_range("train.decay_share", self.decay_share, 0.0..=1.0)?;
        in_range("train.final_rate", self.final_rate, 0.0..=1.0)?;
        in_range("train.value_weight", self.value_weight, 0.0..=100.0)?;
        in_range("train.policy_weight", self.policy_weight, 0.0..=100.0)?;
        in_range("train.ownership_weight", self.ownership_weight, 0.0..=100.0)?;
        in_range("train.score_weight", self.score_weight, 0.0..=100.0)?;
        in_range("train.balance_ratio", self.balance_ratio, 0.0..=100.0)?;
        in_range("train.balance_steps", self.balance_steps, 1..=1_000_000_000)?;
        in_range("train.spread_weight", self.spread_weight, 0.0..=1000.0)?;
        in_range("train.adam_beta1", self.adam_beta1, 0.0..=0.9999)?;
        in_range("train.adam_beta2", self.adam_beta2, 0.0..=0.99999)?;
        in_range("train.adam_epsilon", self.adam_epsilon, 1e-16..=1.0)?;
        in_range("train.ema_steps", self.ema_steps, 1..=1_000_000)
    }

    pub fn in_f32(&self) -> Self {
        Self { precision: Precision::F32, ..self.clone() }
    }

    pub fn without_auxiliary_losses(&self) -> Self {
        Self { ownership_weight: 0.0, score_weight: 0.0, ..self.clone() }
    }

    /// The factor on the peak learning rates at a `step`, counted from 1.
    /// A run whose budget is raised goes back to a higher rate and decays again.
    pub fn rate_factor(&self, step: u64, Stage { spent, peak, .. }: Stage) -> f64 {
        let warm_up = (step as f64 / self.warmup_steps.max(1) as f64).min(1.0);
        let left = if self.decay_share > 0.0 { ((1.0 - spent) / self.decay_share).clamp(0.0, 1.0) } else { 1.0 };
        peak * warm_up * (self.final_rate + (1.0 - self.final_rate) * left)
    }

    /// How far the playing weights move towards the trained ones in a `step`. Early on they follow closely, because the
    /// trained ones are still improving fast.
    pub fn ema_weight(&self, step: u64) -> f64 {
        (10.0 / (step + 9) as f64).max(1.0 / self.ema_steps as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_warms_up_holds_and_decays() {
        let config = TrainConfig { warmup_steps: 10, decay_share: 0.5, final_rate: 0.25, ..TrainConfig::default() };
        let shares = [(5, 0.0), (10, 0.1), (99, 0.5), (99, 0.75), (99, 1.2)]
            .map(|(step, spent)| config.rate_factor(step, Stage { spent, ..Stage::START }));
        assert_eq!(shares, [0.5, 1.0, 1.0, 0.625, 0.25]);
        assert_eq!(
            TrainConfig { decay_share: 0.0, ..config }.rate_factor(99, Stage { spent: 1.0, peak: 0.5, ..Stage::START }),
            0.5
        );
    }
}
