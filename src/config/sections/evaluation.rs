//! When a run saves a checkpoint, and what that is measured against.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};

/// The `[evaluation]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvaluationConfig {
    /// The self-play games from one checkpoint, with its benchmark, to the next.
    pub every_games: u64,
    /// The longest time between two, which bounds what a crash can cost when games are slow.
    pub every_minutes: f64,
    /// The greatest share of the budget between two.
    pub every_share: f64,
    /// The greatest share of the budget for benchmarks. Where that is too little, they have fewer games.
    pub benchmark_share: f64,
    /// The greatest share of the run's time for rating its checkpoints. With 0 they are not rated.
    pub rating_share: f64,
    /// A file of puzzles for the raw policy to solve each time, unless it is empty.
    pub puzzles: PathBuf,
    /// PLAYERs, or `previous`, that the raw policy meets beside the baseline.
    pub opponents: Vec<String>,
}

impl Default for EvaluationConfig {
    fn default() -> Self {
        Self {
            every_games: 1000,
            every_minutes: 5.0,
            every_share: 0.1,
            benchmark_share: 0.04,
            rating_share: 0.05,
            puzzles: PathBuf::new(),
            opponents: Vec::new(),
        }
    }
}

impl EvaluationConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("evaluation.every_games", self.every_games, 1..=1_000_000_000)?;
        in_range("evaluation.every_minutes", self.every_minutes, 0.01..=1e7)?;
        in_range("evaluation.benchmark_share", self.benchmark_share, 0.0..=100.0)?;
        in_range("evaluation.rating_share", self.rating_share, 0.0..=1.0)?;
        in_range("evaluation.every_share", self.every_share, 0.001..=1.0)
    }
}
