//! What a run does about its damaged files: it sets them aside, says so, and goes on with the rest.

use std::path::{Path, PathBuf};

use super::checkpoint::Checkpoint;
use crate::game::{Registry, Rules};
use crate::replay::PlayedGame;
use crate::replay::shard::{self, Shard};
use crate::store::RunFolder;
use crate::{Error, ErrorKind, Result, Stop};

/// Who hears of a file that has been set aside.
pub type Warn<'a> = &'a mut dyn FnMut(Error);

/// A run's latest checkpoint that is whole, and the damaged ones after it.
#[derive(Default)]
pub struct LastGood {
    pub checkpoint: Option<(Checkpoint, PathBuf)>,
    pub damaged: Vec<(PathBuf, Error)>,
}

impl LastGood {
    /// The identity that the run has for its workers, if it has had any.
    pub fn run_id(&self) -> Option<String> {
        self.checkpoint.as_ref()?.0.state.id.clone()
    }
}

/// Changes nothing. Only damage is passed over: a file that is newer than the program, or cannot be read just now, may
/// well be whole.
pub fn last_good_checkpoint(folder: &RunFolder, registry: &Registry) -> Result<LastGood> {
    let mut damaged = Vec::new();
    for path in folder.all_checkpoints()?.into_iter().rev() {
        match Checkpoint::read(&path, registry) {
            Ok(Checkpoint { state, .. })
                if folder.checkpoint(state.number) < path && folder.checkpoint(state.number).exists() =>
            {
                let reason = Error::input(format!("{} is a copy of checkpoint {}", path.display(), state.number));
                damaged.push((path, reason));
            }
            Ok(checkpoint) => return Ok(LastGood { checkpoint: Some((checkpoint, path)), damaged }),
            Err(error) if error.kind() == ErrorKind::Damaged => damaged.push((path, error)),
            Err(error) => return Err(error),
        }
    }
    damaged.first().map_or(Ok(LastGood::default()), |(_, error)| {
        Err(Error::input(format!("{error}\nNo earlier checkpoint is whole; restore one or choose another folder.")))
    })
}

/// `None` for a shard that has been set aside.
pub fn read_shard(folder: &RunFolder, path: &Path, rules: &Rules, warn: Warn<'_>) -> Result<Option<Shard>> {
    match shard::read(path, rules) {
        Err(error) if error.kind() == ErrorKind::Damaged => set_aside(folder, path, &error, warn).map(|()| None),
        other => other.map(Some),
    }
}

/// The `reason` names the file.
pub fn set_aside(folder: &RunFolder, path: &Path, reason: &Error, warn: Warn<'_>) -> Result<()> {
    let place = folder.set_aside(path)?;
    warn(Error::input(format!("{reason}; it has been set aside as {}", place.display())));
    Ok(())
}

/// The run's imported shards that are whole, read one at a time.
pub fn imported_games<'a>(
    folder: &'a RunFolder,
    rules: &'a Rules,
    stop: &'a Stop,
    warn: Warn<'a>,
) -> Result<impl Iterator<Item = Result<(PathBuf, Vec<PlayedGame>)>>> {
    let read = move |path: PathBuf| {
        stop.check()?;
        Ok(read_shard(folder, &path, rules, warn)?.map(|shard| (path, shard.games)))
    };
    Ok(folder.imported_shards()?.into_iter().map(read).filter_map(Result::transpose))
}
