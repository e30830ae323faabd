//! Searching for better settings within a total budget.
//!
//! A tuning is a row of ordinary studies. Each of the first has the trials that are left as its variants, with one seed
//! that no other round has. The last compares the winner with the base, on seeds that had no part in choosing it.

mod folder;
mod halving;
mod results;
mod space;

use std::path::Path;

use toml::Value;

pub use self::folder::TuningFolder;
use self::halving::{LEAST_TRIALS, SHARES};
pub use self::results::Results;
use self::space::Space;
use super::analysis::Comparisons;
use super::plan::{MAX_SEEDS, MAX_VARIANTS, Protocol, Study, StudyFile, as_number, settings_of};
use super::run::{Campaign, Round};
use crate::config::Setting;
use crate::game::Registry;
use crate::{Error, Result};

/// The seeds of the last comparison, unless the file says otherwise.
const USUAL_SEEDS: usize = 5;

pub struct Tuning<'a> {
    file: StudyFile<'a>,
    pub folder: TuningFolder,
    title: String,
    /// The protocol of the last comparison.
    protocol: Protocol,
    /// The budget of a whole run.
    budget: Setting,
    trials: Vec<Vec<Setting>>,
}

impl<'a> Tuning<'a> {
    /// Reads and checks a file, to every run of which the `overrides` apply last.
    pub fn read(
        path: &'a Path,
        folder: TuningFolder,
        overrides: &'a [Setting],
        registry: &'a Registry,
    ) -> Result<Self> {
        let file = StudyFile::read(path, &["total"], overrides, registry)?;
        let in_file = |problem: &str| Error::input(problem).at(&file.root.origin);
        let budget = file.budget()?;
        let base = file.variant("base", &[], &budget)?;
        let protocol = file.protocol(USUAL_SEEDS, &[base])?;

        let space = Space::new(&settings_of(file.root.child("vary"))?)?;
        let trials = space.trials(affordable_trials(&file, &budget, protocol)?);
        if trials.len() < LEAST_TRIALS {
            return Err(in_file("[vary] must give some key more than one value"));
        }
        Ok(Self { title: file.title()?, file, folder, protocol, budget, trials })
    }

    /// What the file asks for that may not be meant.
    pub fn validation_warnings(&self) -> Result<Vec<String>> {
        let study = self.trials_study(0, &Vec::from_iter(0..self.trials.len()))?;
        let mut warnings = study.validation_warnings();
        let is_costly = |key: &&str| ["search.simulations", "network.blocks", "network.channels"].contains(key);
        if let Some(key) = study.varied_keys().into_iter().find(is_costly).filter(|_| self.budget.key == "budget.games")
        {
            warnings.push(format!("A budget in games charges nothing for a larger `{key}`. One in minutes does."));
        }
        Ok(warnings)
    }

    /// The trials that have finished a round, with their strengths, the strongest first.
    fn ranking(&self, round: usize) -> Result<Vec<(usize, f64)>> {
        let comparisons = Comparisons::read(&self.folder.round(round))?;
        let strength_of = |trial: usize| {
            let variant = comparisons.variants.iter().find(|variant| variant.name == trial_name(trial))?;
            Some((trial, variant.strength.mean))
        };
        let mut ranking: Vec<_> = (0..self.trials.len()).filter_map(strength_of).collect();
        ranking.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        Ok(ranking)
    }

    fn contenders(&self, round: usize) -> Result<Vec<usize>> {
        let Some(before) = round.checked_sub(1) else { return Ok((0..self.trials.len()).collect()) };
        let ranking = self.ranking(before)?.into_iter();
        Ok(ranking.map(|(trial, _)| trial).take(halving::contenders(self.trials.len(), round)).collect())
    }

    fn winner(&self) -> Result<usize> {
        let ranking = self.ranking(SHARES.len() - 1)?;
        ranking.first().map(|&(trial, _)| trial).ok_or_else(|| Error::failure("no trial has finished the last round"))
    }

    fn trials_study(&self, round: usize, trials: &[usize]) -> Result<Study> {
        let budget = Setting { value: part_of(&self.budget, SHARES[round]), ..self.budget.clone() };
        let variants = trials.iter().map(|&trial| self.file.variant(&trial_name(trial), &self.trials[trial], &budget));
        let study = Study {
            file: self.file.path.to_owned(),
            title: format!("{}, round {}", self.title, round + 1),
            // No study reaches these seeds, so those of the last comparison are fresh.
            protocol: Protocol {
                seeds: 1,
                max_seeds: None,
                skipped_seeds: (MAX_SEEDS + round) as u64,
                ..self.protocol
            },
            metrics: Vec::new(),
            variants: variants.collect::<Result<_>>()?,
        };
        study.check().map(|()| study)
    }

    fn last_study(&self) -> Result<Study> {
        let winner = self.winner()?;
        let base = self.file.variant("base", &[], &self.budget)?;
        let best = self.file.variant(&trial_name(winner), &self.trials[winner], &self.budget)?;
        Ok(Study {
            file: self.file.path.to_owned(),
            title: self.title.clone(),
            protocol: self.protocol,
            metrics: Vec::new(),
            variants: vec![base, best],
        })
    }
}

impl Campaign for Tuning<'_> {
    fn round(&self, number: usize) -> Result<Option<Round>> {
        if let Some(look) = number.checked_sub(SHARES.len()) {
            return Round::first(self.last_study()?, self.folder.comparison()).round(look);
        }
        let study = self.trials_study(number, &self.contenders(number)?)?;
        Ok(Some(Round::first(study, self.folder.round(number))))
    }
}

/// The most trials that the file's `total` pays for, beside the last comparison.
fn affordable_trials(file: &StudyFile<'_>, budget: &Setting, protocol: Protocol) -> Result<usize> {
    let unit = budget.key.trim_start_matches("budget.");
    let whole_run = as_number(&budget.value).unwrap_or_default();
    let cost = |trials: usize| (halving::cost(trials) + 2.0 * protocol.seeds as f64) * whole_run;
    let total = file.positive("total")?.unwrap_or(0.0);
    (LEAST_TRIALS..=MAX_VARIANTS).take_while(|&trials| cost(trials) <= total).last().ok_or_else(|| {
        Error::input(format!(
            "`total` must give the {unit} of all runs together: at least {}, and {} for 27 trials",
            cost(LEAST_TRIALS).ceil(),
            cost(27).ceil()
        ))
        .at(&file.root.child("total").unwrap_or(&file.root).origin)
    })
}

fn part_of(budget: &Setting, share: f64) -> Value {
    let part = share * as_number(&budget.value).unwrap_or_default();
    if budget.key == "budget.minutes" { part.into() } else { (part.ceil() as i64).into() }
}

fn trial_name(trial: usize) -> String {
    format!("trial-{}", trial + 1)
}
