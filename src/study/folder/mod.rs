//! A study's folder: its manifest, a run's folder for each variant and seed, and its report.

mod manifest;

use std::path::{Path, PathBuf};

pub use self::manifest::{FinalResult, Function, Manifest, Match, Pairing, VariantEntry};
use super::plan::Study;
use crate::error::ErrorKind;
use crate::store::{self, RunFolder};
use crate::{Error, Result};

#[derive(Clone)]
pub struct StudyFolder {
    path: PathBuf,
}

impl StudyFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn holds_study(&self) -> bool {
        self.manifest().is_file()
    }

    pub fn report(&self) -> PathBuf {
        self.path.join("report")
    }

    /// For a report with a size or words of somebody's choice.
    pub fn figures(&self) -> PathBuf {
        self.path.join("figures")
    }

    pub(super) fn run(&self, variant_folder: &str, seed: u64) -> RunFolder {
        RunFolder::new(self.path.join("variants").join(variant_folder).join(format!("seed-{seed}")))
    }

    /// Makes the folder ready for one process, which owns it until it drops the lock.
    pub(super) fn claim(&self) -> Result<store::Lock> {
        // Other programs have a `manifest.json` too.
        let has_runs = store::has_been_locked(&self.path) && self.path.join("variants").is_dir();
        let is_study = self.holds_study() && (has_runs || self.read().is_ok());
        if !is_study && store::holds_files(&self.path)? {
            let shown = self.path.display();
            return Err(Error::input(format!("{shown} holds files but no study; choose another folder with --run")));
        }
        let lock = store::Lock::take(&self.path)?;
        ["", "report", "slurm"].iter().try_for_each(|name| store::remove_unfinished(&self.path.join(name)))?;
        Ok(lock)
    }

    /// Claims the folder, and records in it what the `study` now is.
    pub fn begin(&self, study: &Study) -> Result<store::Lock> {
        let lock = self.claim()?;
        let mut manifest = Manifest::from(study);
        manifest.file = way_between(&self.path, &study.file).map(|way| way.display().to_string());
        self.adopt(manifest, |old| self.check_is_of(study, old)).map(|()| lock)
    }

    /// Writes a new `manifest` with the results of the old one, which must pass a `check`. The caller has claimed the folder.
    pub(super) fn adopt(&self, mut manifest: Manifest, check: impl Fn(&Manifest) -> Result<()>) -> Result<()> {
        match self.holds_study().then(|| self.read()) {
            Some(Ok(old)) => {
                check(&old)?;
                manifest.keep_games(old);
            }
            // All that the manifest of a file holds can be made again.
            Some(Err(error)) if error.kind() == ErrorKind::Damaged && manifest.function.is_none() => {}
            Some(Err(error)) => return Err(error),
            None => {}
        }
        self.write(&manifest)
    }

    /// Refuses a `study` that is not the one of the folder's `old` manifest, edited or not.
    fn check_is_of(&self, study: &Study, old: &Manifest) -> Result<()> {
        let old_file = old.file.as_ref().and_then(|way| self.path.join(way).canonicalize().ok());
        let is_same = match old_file.zip(study.file.canonicalize().ok()) {
            Some((old_file, file)) => old_file == file,
            // The file has been moved or renamed.
            None => study.variants.iter().any(|variant| old.variants.iter().any(|entry| entry.name == variant.name)),
        };
        if is_same && old.function.is_none() {
            return Ok(());
        }
        Err(Error::input(format!(
            "{} holds another study than {}: \"{}\"; choose another folder with --run",
            self.path.display(),
            study.file.display(),
            old.title
        )))
    }

    pub(super) fn write(&self, manifest: &Manifest) -> Result<()> {
        store::write_atomically(&self.manifest(), &serde_json::to_vec_pretty(manifest).map_err(Error::failure)?)
    }

    pub(super) fn read(&self) -> Result<Manifest> {
        Manifest::read(&self.manifest())
    }

    fn manifest(&self) -> PathBuf {
        self.path.join(store::MANIFEST)
    }
}

/// The relative path from a `folder` to a `file`, if both exist.
fn way_between(folder: &Path, file: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    let file = file.canonicalize().ok()?;
    let (steps_up, rest) =
        folder.ancestors().enumerate().find_map(|(steps, above)| Some((steps, file.strip_prefix(above).ok()?)))?;
    Some(PathBuf::from_iter(std::iter::repeat_n("..", steps_up)).join(rest))
}
