//! Work that goes in rounds: the runs of a round are trained side by side, and their results decide on the next.

use crate::config::Config;
use crate::game::Registry;
use crate::run;
use crate::store::RunFolder;
use crate::study::analysis::Measurements;
use crate::study::folder::StudyFolder;
use crate::study::plan::{Study, Variant};
use crate::{Error, Result};

pub trait Campaign {
    /// A round, once all before it have been trained and measured. `None` after the last.
    fn round(&self, number: usize) -> Result<Option<Round>>;
}

/// A study, up to some of its seeds.
#[derive(Clone)]
pub struct Round {
    pub study: Study,
    pub folder: StudyFolder,
    /// The number of seeds that each variant has by the round's end.
    seeds: Vec<usize>,
}

pub struct PlannedRun {
    pub name: String,
    pub config: Config,
    pub folder: RunFolder,
    /// The share of its budget that the run has spent.
    pub spent: f64,
}

/// A study's first round leads to one more for each further look at its results.
impl Campaign for Round {
    fn round(&self, number: usize) -> Result<Option<Round>> {
        if number == 0 {
            return Ok(Some(self.clone()));
        }
        let measurements = Measurements::read(&self.folder, &self.folder.read()?, number);
        let has_looked = measurements.sequence.looks() == number && !measurements.is_provisional;
        Ok(measurements.sequence.wanted().filter(|_| has_looked).map(|seeds| Self { seeds, ..self.clone() }))
    }
}

impl Round {
    pub fn first(study: Study, folder: StudyFolder) -> Self {
        Self { seeds: vec![study.protocol.seeds; study.variants.len()], study, folder }
    }

    /// Seed by seed, so that a change in the machine's speed meets all variants alike.
    pub fn runs(&self, registry: &Registry) -> Result<Vec<PlannedRun>> {
        let mut runs = Vec::new();
        for index in 0..self.seeds[0] {
            let seed = self.study.protocol.seed(index);
            for (variant, _) in self.study.variants.iter().zip(&self.seeds).filter(|&(_, &seeds)| index < seeds) {
                runs.push(plan(variant, seed, &self.folder, registry)?);
            }
        }
        Ok(runs)
    }

    /// The round's variants, seeds and budget in words.
    pub fn describe(&self) -> String {
        let most = self.seeds[0];
        let variants = self.seeds.iter().filter(|&&seeds| seeds == most).count();
        let seeds = if most == 1 { "1 seed".to_owned() } else { format!("{most} seeds") };
        format!("{variants} variants × {seeds} of {} each in {}", self.study.budget(), self.folder.path().display())
    }
}

/// Refuses a run that was begun with other settings: going on would mix two experiments.
fn plan(variant: &Variant, seed: u64, study: &StudyFolder, registry: &Registry) -> Result<PlannedRun> {
    let folder = study.run(&variant.folder(), seed);
    let config = Config { seed, ..variant.config.clone() };
    let Config { device, retention, slurm, .. } = config.clone();
    if let Ok(saved) = Config::of_run(&folder, registry).map(|saved| Config { device, retention, slurm, ..saved })
        && saved != config
    {
        let changes = if saved.budget == config.budget {
            config.differences_from(&saved).join(" and ")
        } else {
            format!("a budget of {} instead of {}", config.budget, saved.budget)
        };
        return Err(Error::input(format!(
            "{} cannot continue with {changes}; rename the variant or choose another folder with --run",
            folder.path().display()
        )));
    }
    let spent = run::spent_share(&folder, config.budget).unwrap_or(0.0);
    Ok(PlannedRun { name: format!("{}, seed {seed}", variant.name), config, folder, spent })
}
