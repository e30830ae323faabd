//! The checkpoint, which is a run's commit record: what it does not list has not happened.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::config::Config;
use crate::game::Registry;
use crate::nn::file::Tensors;
use crate::nn::{Model, ModelFile, Origin};
use crate::train::Optimiser;
use crate::{Error, Result};

/// Totals over all starts of a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub games: u64,
    /// Positions of those games that training can draw.
    pub positions: u64,
    pub steps: u64,
    /// Positions that the network has evaluated for self-play.
    pub evaluations: u64,
    pub seconds: f64,
    /// How often the imported games have been learned, and how many games that has made.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub epochs: f64,
    #[serde(default, skip_serializing_if = "is_zero")]
    pub imported_games: f64,
}

impl Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} games, {} steps and {:.1} s", self.games, self.steps, self.seconds)
    }
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}

/// A shard whose games the run has counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardEntry {
    pub name: String,
    pub positions: u64,
}

/// What a checkpoint holds beside tensors.
#[derive(Serialize, Deserialize)]
pub struct RunState {
    /// Counted from 0. `metrics.jsonl` has a line for this checkpoint and for each one before it.
    pub number: usize,
    pub progress: Progress,
    /// The samples that training still has to draw for the positions played.
    pub samples_due: f64,
    pub optimiser: Optimiser,
    pub shards: Vec<ShardEntry>,
    /// What the shards of its workers bear, if it has had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
}

pub struct Checkpoint {
    pub model: Model,
    pub origin: Origin,
    pub training: Tensors,
    pub state: RunState,
}

impl Checkpoint {
    pub fn read(path: &Path, registry: &Registry) -> Result<Self> {
        let ModelFile { model, origin, extras, run } = ModelFile::read(path, registry)?;
        let state = serde_json::from_value(run.unwrap_or_default())
            .map_err(|error| Error::unusable(format!("{} holds no state of a run ({error})", path.display())))?;
        Ok(Self { model, origin, training: extras, state })
    }

    /// Refuses a config under which these tensors would mean something else.
    pub fn check_continues_as(&self, config: &Config) -> Result<()> {
        let mut saved =
            Config { game: self.model.rules().name(), network: self.model.config().clone(), ..config.clone() };
        saved.train.optimiser = self.state.optimiser;
        match config.differences_from(&saved)[..] {
            [] => Ok(()),
            ref differences => Err(Error::input(format!(
                "the run cannot continue with {}; start another one with --run",
                differences.join(" and ")
            ))),
        }
    }
}
