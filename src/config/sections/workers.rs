//! How a trainer and its workers treat each other.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};

/// The `[workers]` section.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WorkersConfig {
    /// Whether the trainer plays too, whenever it has time to spare.
    pub trainer_plays: bool,
    /// The least time between two editions of the weights, and between two shards of a worker.
    pub exchange_seconds: f64,
    /// A worker pauses while this much of its play waits for the trainer.
    pub ahead_seconds: f64,
    /// A worker exits when it has not heard from the trainer for this long, and so does a trainer that depends on workers.
    pub patience_minutes: f64,
}

impl Default for WorkersConfig {
    fn default() -> Self {
        Self { trainer_plays: true, exchange_seconds: 0.2, ahead_seconds: 10.0, patience_minutes: 30.0 }
    }
}

impl WorkersConfig {
    /// The time between two exchanges of a run that has taken so many `seconds`. Fresh weights matter most while they
    /// change fast, and a long run is better off with fewer files.
    pub fn interval(self, seconds: f64) -> f64 {
        self.exchange_seconds.max((seconds / 500.0).min(10.0))
    }

    pub fn check(self) -> Result<(), BadValue> {
        in_range("workers.exchange_seconds", self.exchange_seconds, 0.01..=3600.0)?;
        in_range("workers.ahead_seconds", self.ahead_seconds, 0.01..=86_400.0)?;
        in_range("workers.patience_minutes", self.patience_minutes, 0.001..=1e7)
    }
}
