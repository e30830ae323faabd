//! The size of the replay window, and the targets that are drawn from it.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};

/// The window grows with this power of the positions played.
const GROWTH_POWER: f64 = 0.75;

/// The `[replay]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReplayConfig {
    /// The positions in the window when it begins to drop old ones.
    pub min_window: u64,
    /// The most positions that it ever holds.
    pub max_window: u64,
    /// By how many positions it grows for each new one at first; the growth then slows.
    pub growth: f64,
    /// Training waits until the window has `min_window` positions, but for no more than this share of the budget.
    pub wait_share: f64,
    /// The share of a value target that comes from the next position's target instead of this one's search.
    /// With 1 the target is the game's result.
    pub td_lambda: f64,
    /// The share of every value target that is the game's result, however far off that is.
    pub result_share: f64,
    /// A position is drawn in proportion to 1 plus this times its [surprise](crate::SearchTarget::surprise).
    pub surprise_weight: f64,
    /// The value targets of this many positions at a game's end are moved towards its result.
    pub final_len: usize,
    /// The `i`th of them from the end, counted from 0, keeps the share `(i + ½) / final_len − final_bias` of its own.
    pub final_bias: f64,
    /// A shard is written after this many games, and with every checkpoint.
    pub shard_games: usize,
}

impl Default for ReplayConfig {
    fn default() -> Self {
        Self {
            min_window: 4000,
            max_window: 250_000,
            growth: 0.4,
            wait_share: 0.0,
            td_lambda: 0.8,
            result_share: 0.0,
            surprise_weight: 2.5,
            final_len: 0,
            final_bias: 0.5,
            shard_games: 1000,
        }
    }
}

impl ReplayConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("replay.min_window", self.min_window, 1..=1_000_000_000)?;
        in_range("replay.max_window", self.max_window, 1..=1_000_000_000)?;
        in_range("replay.growth", self.growth, 0.0..=1.0)?;
        in_range("replay.wait_share", self.wait_share, 0.0..=0.9)?;
        in_range("replay.td_lambda", self.td_lambda, 0.0..=1.0)?;
        in_range("replay.result_share", self.result_share, 0.0..=1.0)?;
        in_range("replay.surprise_weight", self.surprise_weight, 0.0..=100.0)?;
        in_range("replay.final_bias", self.final_bias, 0.0..=1.0)?;
        in_range("replay.shard_games", self.shard_games, 1..=1_000_000)
    }

    /// The size of the window after `played` positions. It starts small, because the first games are soon outgrown
    /// (Wu 2019, "Accelerating Self-Play Learning in Go").
    pub fn window(&self, played: u64) -> u64 {
        let least = self.min_window as f64;
        let age = (played as f64 / least).max(1.0);
        let size = least * (1.0 + self.growth * (age.powf(GROWTH_POWER) - 1.0) / GROWTH_POWER);
        (size as u64).min(self.max_window)
    }
}
