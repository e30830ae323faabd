//! What the trainer tells its workers.

use serde::{Deserialize, Serialize};

use super::unique;
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const VERSION: u64 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bulletin {
    format_version: u64,
    /// The run's identity, which its workers' shards bear.
    pub run: String,
    /// Another with every posting. A worker watches it change by its own clock, so no two clocks have to agree.
    pub edition: u64,
    /// Another with every start of a trainer, whose config may then be new.
    pub start: u64,
    /// The training steps behind the published weights; `None` while the trainer has no use for games.
    pub steps: Option<u64>,
    /// Whether the trainer has more games than it can learn from.
    pub is_behind: bool,
    pub ended: bool,
}

impl Bulletin {
    /// For a trainer that is about to start. The run keeps the identity that it has.
    pub fn opening(folder: &RunFolder) -> Self {
        let run = Self::read(folder).ok().flatten().map_or_else(|| format!("{:016x}", unique()), |old| old.run);
        Self { format_version: VERSION, run, edition: 0, start: unique(), steps: None, is_behind: false, ended: false }
    }

    /// `None` if there is none to be read just now, as when another machine is replacing it.
    pub fn read(folder: &RunFolder) -> Result<Option<Self>> {
        let path = folder.bulletin();
        let fields = store::read(&path).ok().and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok());
        let Some(fields) = fields else { return Ok(None) };
        store::check_version(fields["format_version"].as_u64(), VERSION).map_err(|error| error.at(path.display()))?;
        Ok(serde_json::from_value(fields).ok())
    }

    pub fn post(&mut self, folder: &RunFolder) -> Result<()> {
        self.edition += 1;
        store::create_folder(&folder.inbox())?;
        store::write_atomically(&folder.bulletin(), &serde_json::to_vec(self).map_err(Error::failure)?)
    }
}
