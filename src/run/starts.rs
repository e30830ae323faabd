//! What a run reads back from the lines of `starts.jsonl`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::fingerprint;
use crate::config::{Budget, Config, Progress};
use crate::game::Rules;
use crate::store::RunFolder;
use crate::{Error, Result};

/// The keys and sections that say where a run works and what it keeps, and not what it learns.
pub const OPERATING_KEYS: [&str; 5] = ["threads", "device", "retention", "workers", "slurm"];

/// How far a run was to go.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Goal {
    budget: Budget,
    epochs: f64,
}

/// What later starts and readers need of a start. An earlier release has written few of these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StoredStart {
    pub goal: Option<Goal>,
    pub start_checkpoint: Option<usize>,
    /// The [fingerprints](fingerprint) of the game's rules and of the book of openings.
    pub rules: Option<String>,
    pub openings: Option<String>,
    /// The keys that options such as `--set` have given, in this start or an earlier one.
    pub overrides: Vec<String>,
    from: Option<PathBuf>,
    changes: Vec<String>,
}

impl Goal {
    pub fn of(config: &Config) -> Self {
        Self { budget: config.budget, epochs: config.records.epochs }
    }

    pub fn is_reached(self, progress: &Progress) -> bool {
        let is_learning_records = progress.epochs > 0.0 && progress.epochs < self.epochs;
        !is_learning_records && self.budget.spent(progress) >= 1.0
    }

    /// Whether a run with this `progress` has more left to do than under an `earlier` goal.
    pub fn exceeds(self, earlier: Self, progress: &Progress) -> bool {
        self.has_more_epochs(earlier, progress) || self.budget.spent(progress) < earlier.budget.spent(progress)
    }

    pub fn has_more_epochs(self, earlier: Self, progress: &Progress) -> bool {
        progress.epochs > 0.0 && self.epochs > earlier.epochs
    }
}

impl StoredStart {
    /// A run's latest start. It is empty if the file cannot be read, since the run can go on without it.
    pub fn last(folder: &RunFolder) -> Self {
        Self::all(folder).pop().unwrap_or_default()
    }

    fn all(folder: &RunFolder) -> Vec<Self> {
        let lines = folder.read_starts().unwrap_or_default();
        lines.into_iter().filter_map(|line| serde_json::from_value(line).ok()).collect()
    }
}

/// Refuses `rules` that play otherwise than those with which the run in a `folder` was last started.
pub fn check_rules(folder: &RunFolder, rules: &Rules) -> Result<()> {
    let stored = StoredStart::last(folder).rules;
    if stored.is_some_and(|stored| fingerprint::of_rules(rules).is_some_and(|present| present != stored)) {
        return Err(Error::input(format!(
            "the rules have changed since {} was played, or it is no run of {}; restore them, or start another run with --run",
            folder.path().display(),
            rules.name()
        )));
    }
    Ok(())
}

/// The MODEL whose weights a run began with.
pub fn source_model(folder: &RunFolder) -> Option<PathBuf> {
    StoredStart::all(folder).into_iter().rev().find_map(|start| start.from)
}

/// Whether a run has ever had another `budget`, or has changed a setting that bears on its results.
pub fn has_deviated(folder: &RunFolder, budget: Budget) -> bool {
    StoredStart::all(folder).iter().any(|start| {
        let has_other_budget = start.goal.is_some_and(|goal| goal.budget != budget);
        has_other_budget || start.changes.iter().any(|change| !concerns(change, &OPERATING_KEYS))
    })
}

/// Whether a recorded `change`, which begins with its key in backticks, is one of some `keys` or sections.
pub fn concerns(change: &str, keys: &[&str]) -> bool {
    change.split(['`', '.']).nth(1).is_some_and(|key| keys.contains(&key))
}
