//! How imported games are learned.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};

/// The `[records]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecordsConfig {
    /// How often each imported position is learned before self-play begins.
    pub epochs: f64,
    /// The share of the games that is never trained on.
    pub validation_share: f64,
    /// About this many positions are in memory, and shuffled, at a time.
    pub shuffle_positions: u64,
}

impl Default for RecordsConfig {
    fn default() -> Self {
        Self { epochs: 2.0, validation_share: 0.05, shuffle_positions: 1_000_000 }
    }
}

impl RecordsConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("records.epochs", self.epochs, 0.0..=1e6)?;
        in_range("records.validation_share", self.validation_share, 0.0..=0.5)?;
        in_range("records.shuffle_positions", self.shuffle_positions, 1..=1_000_000_000)
    }
}
