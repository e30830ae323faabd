//! What a run does about its damaged files: it sets them aside, says so, and goes on with the rest.

use std::path::{Path, PathBuf};

use super::checkpoint::{Checkpoint, ShardEntry};
use crate::game::{Registry, Rules};
use crate::nn::numbered_checkpoints;
use crate::replay::PlayedGame;
use crate::replay::shard::{self, Shard};
use crate::store::{self, RunFolder};
use crate::{Error, ErrorKind, Result, Stop};

/// Who hears of a file that has been set aside.
pub type Warn<'a> = &'a mut dyn FnMut(Error);

/// A run's latest checkpoint that is whole, and the files that are in its way.
#[derive(Default)]
pub struct LastGood {
    pub checkpoint: Option<(Checkpoint, PathBuf)>,
    pub disorder: Disorder,
}

#[derive(Default)]
pub struct Disorder {
    /// The damaged checkpoints that came after the last good one.
    damaged: Vec<(PathBuf, Error)>,
    /// Each with the number that it holds, and its name lacks.
    misnamed: Vec<(usize, PathBuf)>,
}

impl LastGood {
    /// The shards that the checkpoint has counted.
    pub fn shards(&mut self) -> &mut [ShardEntry] {
        self.checkpoint.as_mut().map_or(&mut [], |(checkpoint, _)| &mut checkpoint.state.shards)
    }

    /// The run's id, if its checkpoint has it.
    pub fn run_id(&self) -> Option<String> {
        self.checkpoint.as_ref()?.0.state.id.clone()
    }
}

impl Disorder {
    /// Leaves every checkpoint under its own number, and none after the last good one.
    pub fn mend(self, folder: &RunFolder, warn: Warn<'_>) -> Result<()> {
        self.damaged.iter().try_for_each(|(path, error)| set_aside(folder, path, error, warn))?;
        // Each may have the name that another needs, so all make room first.
        let places = self.misnamed.iter().map(|(_, path)| folder.set_aside(path)).collect::<Result<Vec<_>>>()?;
        for ((number, path), place) in self.misnamed.iter().zip(places).rev() {
            let own = folder.checkpoint(*number);
            let outcome = if own.exists() {
                format!("is a copy of checkpoint {number}; it has been set aside as {}", place.display())
            } else {
                store::rename(&place, &own)?;
                format!("holds checkpoint {number}; it has been renamed {}", own.display())
            };
            warn(Error::input(format!("{} {outcome}", path.display())));
        }
        Ok(())
    }
}

/// Changes nothing. Only damage is passed over: a file that is newer than the program, or cannot be read just now, may
/// well be whole.
pub fn last_good_checkpoint(folder: &RunFolder, registry: &Registry) -> Result<LastGood> {
    let mut files = numbered_checkpoints(folder)?;
    let mut damaged = Vec::new();
    while let Some((_, path)) = files.last().cloned() {
        match Checkpoint::read(folder, &path, registry) {
            Ok(checkpoint) => {
                files.retain(|(number, path)| *path != folder.checkpoint(*number));
                return Ok(LastGood {
                    checkpoint: Some((checkpoint, path)),
                    disorder: Disorder { damaged, misnamed: files },
                });
            }
            Err(error) if error.kind() == ErrorKind::Damaged => damaged.push((path, error)),
            Err(error) => return Err(error),
        }
        files.pop();
    }
    damaged.first().map_or(Ok(LastGood::default()), |(_, error)| {
        Err(Error::input(format!("{error}\nNo earlier checkpoint is whole; restore one or choose another folder.")))
    })
}

/// Reads the shards of one run.
pub struct ShardReader {
    pub folder: RunFolder,
    pub rules: Rules,
    registry: Registry,
}

impl ShardReader {
    pub fn new(folder: &RunFolder, rules: &Rules, registry: &Registry) -> Self {
        Self { folder: folder.clone(), rules: rules.clone(), registry: registry.clone() }
    }

    pub fn try_read(&self, path: &Path) -> Result<Shard> {
        shard::read(path, &self.rules, &self.registry)
    }

    /// `None` for a shard that has been set aside.
    pub fn read(&self, path: &Path, warn: Warn<'_>) -> Result<Option<Shard>> {
        match self.try_read(path) {
            Err(error) if error.kind() == ErrorKind::Damaged => {
                set_aside(&self.folder, path, &error, warn).map(|()| None)
            }
            other => other.map(Some),
        }
    }

    /// The run's imported shards that are whole, one at a time.
    pub fn imported_games<'a>(
        &'a self,
        stop: &'a Stop,
        warn: Warn<'a>,
    ) -> Result<impl Iterator<Item = Result<(PathBuf, Vec<PlayedGame>)>>> {
        let read = move |path: PathBuf| {
            stop.check()?;
            Ok(self.read(&path, warn)?.map(|shard| (path, shard.games)))
        };
        Ok(self.folder.imported_shards()?.into_iter().map(read).filter_map(Result::transpose))
    }
}

/// The `reason` names the file.
pub fn set_aside(folder: &RunFolder, path: &Path, reason: &Error, warn: Warn<'_>) -> Result<()> {
    let place = folder.set_aside(path)?;
    warn(Error::input(format!("{reason}; it has been set aside as {}", place.display())));
    Ok(())
}
