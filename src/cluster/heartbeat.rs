//! What the trainer tells its workers.

use serde::{Deserialize, Serialize};

use super::unique;
use crate::config::Config;
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heartbeat {
    format_version: u64,
    /// The run's identity, which its workers' shards bear.
    pub run: String,
    /// Another with every posting. A worker watches it change by its own clock, so no two clocks have to agree.
    pub edition: u64,
    /// The trainer's, as TOML. Its `config.toml` might reach a worker later than the weights do.
    pub config: String,
    /// The training steps behind the published weights; `None` while the trainer has no use for games.
    pub steps: Option<u64>,
    /// The run's own.
    pub seconds: f64,
    /// Whether the trainer has more games than it can learn from.
    pub is_behind: bool,
    pub ended: bool,
}

impl Heartbeat {
    /// For a trainer that is about to start. The run keeps the id of its checkpoint, its last start or its last heartbeat.
    pub fn first(folder: &RunFolder, config: &Config, checkpoints_id: Option<String>) -> Self {
        let known = checkpoints_id.or_else(|| folder.id()).or_else(|| Some(Self::read(folder).ok()??.run));
        Self {
            format_version: VERSION,
            run: known.unwrap_or_else(|| format!("{:016x}", unique())),
            edition: 0,
            config: config.to_toml(),
            steps: None,
            seconds: 0.0,
            is_behind: false,
            ended: false,
        }
    }

    /// `None` if there is none to be read just now, as when another machine is replacing it.
    pub fn read(folder: &RunFolder) -> Result<Option<Self>> {
        let path = folder.heartbeat();
        let fields = store::read(&path).ok().and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        let Some(fields) = fields else { return Ok(None) };
        store::check_version(fields["format_version"].as_u64(), VERSION).map_err(|error| error.at(path.display()))?;
        Ok(serde_json::from_value(fields).ok())
    }

    pub fn post(&mut self, folder: &RunFolder) -> Result<()> {
        self.edition = unique();
        store::create_folder(&folder.inbox())?;
        store::write_atomically(&folder.heartbeat(), &serde_json::to_vec(self).map_err(Error::failure)?)
    }
}
