//! The part of the recipe that keeps a trained model from forgetting what it knows.

use super::compute::{evaluation_seconds, game_length};
use crate::config::Config;
use crate::game::Rules;
use crate::nn::{Experience, Model, NetworkConfig};

/// A brief search finds little that a trained policy does not know already.
const LEAST_SIMULATIONS: usize = 32;
const LEAST_ROOT_MOVES: usize = 8;

/// The optimiser starts afresh, and has to measure the gradients before it takes whole steps.
const WARMUP_STEPS: u64 = 50;

/// The greatest share of the budget for which training waits for its window.
const WAIT_SHARE: f64 = 0.25;

/// Growing slows a run at once and pays late. A model grows only for a network that is this many times as dear.
const LEAST_GROWTH: f64 = 2.0;

/// The model from which a run begins.
#[derive(Clone)]
pub struct Pretrained {
    pub network: NetworkConfig,
    pub experience: Experience,
}

impl Pretrained {
    pub fn of(model: &Model) -> Self {
        Self { network: model.config().clone(), experience: model.origin.experience() }
    }

    /// Changes the sizes of a `config` for a run from scratch.
    pub(super) fn adapt_sizes(&self, config: &mut Config, rules: &Rules) {
        let cost = |network| evaluation_seconds(network, rules);
        if cost(&config.network) < LEAST_GROWTH * cost(&self.network) {
            config.network.blocks = self.network.blocks;
            config.network.channels = self.network.channels;
        }
        config.network = self.network.grown_towards(&config.network);
        config.search.simulations = config.search.simulations.max(LEAST_SIMULATIONS);
        config.search.root_moves = config.search.root_moves.max(LEAST_ROOT_MOVES);

        // The window starts at the size that the model's own run had reached.
        let played = self.experience.games as f64 * game_length(rules);
        config.replay.min_window = config.replay.window(played as u64);
        config.replay.wait_share = WAIT_SHARE;
    }

    /// Changes the rates of a `config` for a run from scratch, which will have so many `steps`.
    pub(super) fn adapt_rates(&self, config: &mut Config, steps: f64) {
        // High rates first undo what the model has learned at its last, low ones. Only a long run wins that back.
        let length = (steps / self.experience.steps.max(1) as f64).min(1.0);
        let factor = config.growth.rate(self.experience.steps) * length.sqrt().max(config.train.final_rate);
        config.train.learning_rate = rounded(config.train.learning_rate * factor);
        config.train.muon_learning_rate = rounded(config.train.muon_learning_rate * factor);
        config.train.warmup_steps = WARMUP_STEPS;
        config.growth.steps = config.growth.steps.max(self.experience.steps.min(i64::MAX as u64));
    }
}

/// A rate with two significant digits, for the reader of a config.
fn rounded(rate: f64) -> f64 {
    format!("{rate:.1e}").parse().unwrap_or(rate)
}
