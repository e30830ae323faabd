//! A study's folder, and the file in it from which, with the runs' metrics, the report can be made again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Study;
use super::design::Variant;
use super::finals::Pairing;
use super::protocol::Protocol;
use crate::config::Budget;
use crate::error::ErrorKind;
use crate::stats::Tally;
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format_version: u64,
    pub title: String,
    #[serde(flatten)]
    pub protocol: Protocol,
    pub budget: Budget,
    pub metrics: Vec<String>,
    #[serde(default)]
    pub traps: Vec<String>,
    /// Those in which the variants differ.
    #[serde(default)]
    pub keys: Vec<String>,
    /// The control comes first.
    pub variants: Vec<VariantEntry>,
    /// The games by which the final networks have been measured.
    #[serde(default)]
    pub finals: Vec<(Pairing, Tally)>,
}

#[derive(Serialize, Deserialize)]
pub struct VariantEntry {
    pub name: String,
    pub folder: String,
    /// Its value of each of the manifest's keys.
    #[serde(default)]
    pub values: Vec<String>,
    /// How its config differs from the control's, in words.
    pub changes: Vec<String>,
    /// Each seed's final network against that of the control's same seed.
    pub matches: Vec<Match>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Match {
    pub seed: u64,
    #[serde(flatten)]
    pub tally: Tally,
}

impl From<&Study> for Manifest {
    fn from(study: &Study) -> Self {
        let keys = study.varied_keys();
        let entry = |variant: &Variant| VariantEntry {
            name: variant.name.clone(),
            folder: variant.folder(),
            values: keys.iter().map(|key| variant.value_of(key)).collect(),
            changes: variant.config.differences_from(&study.variants[0].config),
            matches: Vec::new(),
        };
        Self {
            format_version: VERSION,
            title: study.title.clone(),
            protocol: study.protocol,
            budget: study.budget(),
            metrics: study.metrics.clone(),
            traps: study.traps(),
            variants: study.variants.iter().map(entry).collect(),
            keys: keys.into_iter().map(str::to_owned).collect(),
            finals: Vec::new(),
        }
    }
}

impl Manifest {
    /// Takes over the games of an `old` one. Its matches stay only under the same control, until they are played again.
    fn keep_games(&mut self, old: Self) {
        let control = |manifest: &Self| manifest.variants.first().map(|control| control.folder.clone());
        if control(self) == control(&old) {
            for VariantEntry { folder, matches, .. } in old.variants {
                if let Some(entry) = self.variants.iter_mut().find(|entry| entry.folder == folder) {
                    entry.matches = matches;
                }
            }
        }
        self.finals = old.finals;
    }

    /// Version 1 has the varied keys only within its changes, which read "`key` = value instead of value".
    fn upgrade(&mut self) {
        let parse = |change: &String| {
            let (key, values) = change.strip_prefix('`')?.split_once("` = ")?;
            let (own, control) = values.split_once(" instead of ")?;
            Some([key, own.trim_matches('"'), control.trim_matches('"')].map(str::to_owned))
        };
        let changes_of = |entry: &VariantEntry| entry.changes.iter().filter_map(parse).collect::<Vec<_>>();
        let changes: Vec<_> = self.variants.iter().map(changes_of).collect();
        for [key, _, control] in changes.iter().flatten() {
            if self.keys.contains(key) {
                continue;
            }
            self.keys.push(key.clone());
            for (entry, own_changes) in self.variants.iter_mut().zip(&changes) {
                let own = own_changes.iter().find(|[changed, ..]| changed == key);
                entry.values.push(own.map_or(control, |[_, own, _]| own).clone());
            }
        }
        self.format_version = VERSION;
    }
}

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
        let (lock, mut manifest) = (self.claim()?, Manifest::from(study));
        match self.holds_study().then(|| self.read()) {
            Some(Ok(old)) => manifest.keep_games(old),
            // All that it holds can be made again.
            Some(Err(error)) if error.kind() == ErrorKind::Damaged => {}
            Some(Err(error)) => return Err(error),
            None => {}
        }
        self.write(&manifest).map(|()| lock)
    }

    pub(super) fn write(&self, manifest: &Manifest) -> Result<()> {
        store::write_atomically(&self.manifest(), &serde_json::to_vec_pretty(manifest).map_err(Error::failure)?)
    }

    pub(super) fn read(&self) -> Result<Manifest> {
        let (path, bytes) = (self.manifest(), store::read(&self.manifest())?);
        let damaged = |error| Error::damaged(format!("{} is damaged: {error}", path.display()));
        let fields: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        store::check_version(fields["format_version"].as_u64(), VERSION).map_err(|error| error.at(path.display()))?;
        let mut manifest: Manifest = serde_json::from_value(fields).map_err(damaged)?;
        if manifest.format_version == 1 {
            manifest.upgrade();
        }
        if manifest.variants.iter().any(|entry| entry.values.len() != manifest.keys.len()) {
            return Err(Error::damaged(format!("{} is damaged: a variant lacks a value", path.display())));
        }
        Ok(manifest)
    }

    fn manifest(&self) -> PathBuf {
        self.path.join(store::MANIFEST)
    }
}
