//! A tuning's folder: a study for each round, one for the last comparison, and the results.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::study::folder::StudyFolder;
use crate::{Error, Result, store};

const VERSION: u64 = 1;

pub struct TuningFolder(PathBuf);

impl TuningFolder {
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn round(&self, round: usize) -> StudyFolder {
        StudyFolder::new(self.0.join(format!("round-{}", round + 1)))
    }

    pub fn comparison(&self) -> StudyFolder {
        StudyFolder::new(self.0.join("comparison"))
    }

    pub fn best(&self) -> PathBuf {
        self.0.join("best.toml")
    }

    pub fn trials(&self) -> PathBuf {
        self.0.join("trials.csv")
    }

    /// Makes the folder ready for one process, which owns it until it drops the lock.
    pub fn claim(&self) -> Result<store::Lock> {
        let mark = self.0.join("tuning.json");
        if mark.is_file() {
            let fields: Value = serde_json::from_slice(&store::read(&mark)?).unwrap_or_default();
            store::check_version(fields["format_version"].as_u64(), VERSION)
                .map_err(|error| error.at(mark.display()))?;
        } else if store::holds_files(&self.0)? {
            let shown = self.0.display();
            return Err(Error::input(format!("{shown} holds files but no tuning; choose another folder with --run")));
        }
        let lock = store::Lock::take(&self.0)?;
        store::remove_unfinished(&self.0)?;
        store::write_atomically(&mark, json!({"format_version": VERSION}).to_string().as_bytes())?;
        Ok(lock)
    }
}
