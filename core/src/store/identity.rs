//! Telling a run's own checkpoints from those of another run.

use std::path::Path;

use serde::Deserialize;

use super::{RunFolder, read};
use crate::{Error, Result};

/// What a checkpoint says of its place in a run.
#[derive(Deserialize)]
struct Stamp {
    number: usize,
    /// Earlier releases wrote it only in a run with workers.
    id: Option<String>,
    progress: Moment,
}

/// No two runs save a checkpoint at the same instant of their clocks.
#[derive(Deserialize, PartialEq)]
struct Moment {
    seconds: f64,
}

#[derive(Deserialize)]
struct MetricsLine {
    checkpoint: usize,
    #[serde(flatten)]
    moment: Moment,
}

#[derive(Deserialize)]
struct StartLine {
    id: String,
}

impl RunFolder {
    /// The id that the run's latest start has recorded.
    pub fn id(&self) -> Option<String> {
        let start = self.read_starts().ok()?.pop()?;
        StartLine::deserialize(start).ok().map(|start| start.id)
    }

    /// Refuses the checkpoint at a `path`, which holds this `state`, if the run's other files show it to be another's.
    pub fn check_owns(&self, path: &Path, state: &serde_json::Value) -> Result<()> {
        let Ok(stamp) = Stamp::deserialize(state) else { return Ok(()) };
        let has_other_id = self.id().zip(stamp.id).is_some_and(|(own, stamped)| own != stamped);

        let metrics = read(&self.metrics()).unwrap_or_default();
        let lines =
            metrics.rsplit(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<MetricsLine>(line).ok());
        let evaluated =
            lines.take_while(|line| line.checkpoint >= stamp.number).find(|line| line.checkpoint == stamp.number);
        if has_other_id || evaluated.is_some_and(|line| line.moment != stamp.progress) {
            return Err(Error::input(format!(
                "{} is a checkpoint of another run; move it out of {}. `train --from FILE` starts a new run from it",
                path.display(),
                self.path().display()
            )));
        }
        Ok(())
    }
}
