//! The file from which, with the runs' metrics, a study's report can be made again.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::{Budget, Config, migrate};
use crate::stats::Tally;
use crate::study::plan::{Protocol, Study, Variant};
use crate::{Error, Result, store};

const VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format_version: u64,
    /// The way from the study's folder to its file, which stays right when both are moved together.
    #[serde(default)]
    pub(super) file: Option<String>,
    pub title: String,
    #[serde(flatten)]
    pub protocol: Protocol,
    pub budget: Budget,
    pub metrics: Vec<String>,
    /// What validation has found in the study's file.
    #[serde(default, rename = "traps")]
    pub warnings: Vec<String>,
    /// The keys in which the variants differ.
    #[serde(default)]
    pub keys: Vec<String>,
    /// The control comes first.
    pub variants: Vec<VariantEntry>,
    /// The games by which the final networks have been measured.
    #[serde(default)]
    pub finals: Vec<(Pairing, FinalResult)>,
    /// The user's function, if that makes the runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<Function>,
}

#[derive(Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// The [name](VariantEntry::run_name) of each run from which it has returned, with the version of its code then.
    pub finished: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct VariantEntry {
    pub name: String,
    pub folder: String,
    /// The variant's value of each of the manifest's keys.
    #[serde(default)]
    pub values: Vec<String>,
    /// How the variant's config differs from the control's, in words.
    pub changes: Vec<String>,
    /// Each seed's final network against that of the control's same seed.
    pub matches: Vec<Match>,
}

impl VariantEntry {
    /// What the manifest calls its run with this `seed`.
    pub fn run_name(&self, seed: u64) -> String {
        format!("{}/seed-{seed}", self.folder)
    }
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Match {
    pub seed: u64,
    #[serde(flatten)]
    pub tally: Tally,
}

/// The result of a [`Pairing`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct FinalResult {
    #[serde(flatten)]
    pub tally: Tally,
    /// Against the baseline: the player's share if there are three or more, and its mean score if it plays alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
}

/// Everything on which the result of a match depends.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pairing {
    /// A run's folder and its fingerprint.
    pub player: String,
    /// The opponent's folder and fingerprint, or `None` for the baseline.
    pub opponent: Option<String>,
    pub games: usize,
    pub simulations: usize,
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
            budget: study.budget(),
            warnings: study.validation_warnings(),
            variants: study.variants.iter().map(entry).collect(),
            keys: keys.into_iter().map(str::to_owned).collect(),
            ..Self::new(study.title.clone(), study.protocol, study.metrics.clone())
        }
    }
}

impl Manifest {
    /// That of a study with no variant and no budget yet.
    pub fn new(title: String, protocol: Protocol, metrics: Vec<String>) -> Self {
        Self {
            format_version: VERSION,
            file: None,
            title,
            protocol,
            budget: Budget::default(),
            metrics,
            warnings: Vec::new(),
            keys: Vec::new(),
            variants: Vec::new(),
            finals: Vec::new(),
            function: None,
        }
    }

    /// Whether a run's `config` has this `seed` and the values that set a `variant` apart.
    pub fn describes(&self, variant: &VariantEntry, seed: u64, config: &Config) -> bool {
        let mut wanted = self.keys.iter().zip(&variant.values);
        config.seed == seed && wanted.all(|(key, value)| config.get(key).is_none_or(|own| own == *value))
    }

    pub(super) fn read(path: &Path) -> Result<Self> {
        let damaged = |error| Error::damaged(format!("{} is damaged: {error}", path.display()));
        let fields: serde_json::Value = serde_json::from_slice(&store::read(path)?).map_err(damaged)?;
        store::check_version(fields["format_version"].as_u64(), VERSION).map_err(|error| error.at(path.display()))?;
        let mut manifest: Self = serde_json::from_value(fields).map_err(damaged)?;
        if manifest.format_version == 1 {
            manifest.upgrade();
        }
        for key in &mut manifest.keys {
            *key = migrate::new_name(key).unwrap_or(key).to_owned();
        }
        if manifest.variants.iter().any(|entry| entry.values.len() != manifest.keys.len()) {
            return Err(Error::damaged(format!("{} is damaged: a variant lacks a value", path.display())));
        }
        Ok(manifest)
    }

    /// Takes over the finished runs and the games of an `old` manifest. Matches against the control stay only if the control is the same.
    pub(super) fn keep_games(&mut self, old: Self) {
        let control = |manifest: &Self| manifest.variants.first().map(|control| control.folder.clone());
        if control(self) == control(&old) {
            for VariantEntry { folder, matches, .. } in old.variants {
                if let Some(entry) = self.variants.iter_mut().find(|entry| entry.folder == folder) {
                    entry.matches = matches;
                }
            }
        }
        self.finals = old.finals;
        self.function = old.function;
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
