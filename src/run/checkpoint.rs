//! The checkpoint, which is a run's commit record: what it does not list has not happened.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::metrics::IntervalSummary;
use crate::config::{Config, Optimiser, Progress};
use crate::game::Registry;
use crate::nn::file::Tensors;
use crate::nn::{Model, ModelFile, read_checkpoint};
use crate::replay::shard::Digest;
use crate::store::RunFolder;
use crate::{Error, Result};

/// A shard whose games the run has counted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShardEntry {
    pub name: String,
    pub positions: u64,
    /// Unknown before format version 4.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
}

/// What a checkpoint holds beside tensors.
#[derive(Serialize, Deserialize)]
pub struct RunState {
    /// Counted from 0. It gets its line in `metrics.jsonl` once it has been evaluated.
    pub number: usize,
    pub progress: Progress,
    /// The samples that training still has to draw for the positions played.
    pub samples_due: f64,
    pub optimiser: Optimiser,
    pub shards: Vec<ShardEntry>,
    /// The run's id, which workers write into their shards. Earlier releases wrote it only in a run with workers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default)]
    pub has_workers: bool,
    /// The part of that line which only the run knows, so that a later start can still write it.
    #[serde(default)]
    pub metrics: IntervalSummary,
}

pub struct Checkpoint {
    pub model: Model,
    pub training: Tensors,
    pub state: RunState,
}

impl Checkpoint {
    /// Reads the one at a `path` in a run's `folder`.
    pub fn read(folder: &RunFolder, path: &Path, registry: &Registry) -> Result<Self> {
        let ModelFile { model, extras, run } = read_checkpoint(folder, path, registry)?;
        let state = serde_json::from_value(run.unwrap_or_default())
            .map_err(|error| Error::damaged(format!("{} holds no state of a run ({error})", path.display())))?;
        Ok(Self { model, training: extras, state })
    }

    pub fn write(self, path: &Path) -> Result<()> {
        let run = Some(serde_json::to_value(self.state).map_err(Error::other)?);
        ModelFile { model: self.model, extras: self.training, run }.write(path)
    }

    /// Refuses another `game` than its own.
    pub fn check_plays(&self, game: &str) -> Result<()> {
        let own = self.model.rules().name();
        if own == game { Ok(()) } else { Err(cannot_continue(&format!("`game` = {game:?} instead of {own:?}"))) }
    }

    /// Refuses a config under which these tensors would mean something else.
    pub fn check_continues_as(&self, config: &Config) -> Result<()> {
        let mut saved = config.clone();
        if !config.network_conflicts(&self.model).is_empty() {
            saved.network = self.model.config().clone();
        }
        saved.train.optimiser = self.state.optimiser;
        let differences = config.differences_from(&saved);
        if differences.is_empty() { Ok(()) } else { Err(cannot_continue(&differences.join(" and "))) }
    }
}

fn cannot_continue(differences: &str) -> Error {
    Error::input(format!("the run cannot continue with {differences}; start another one with --run"))
}
