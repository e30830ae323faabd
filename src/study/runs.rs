//! A study's runs: one for each variant and seed.

use super::design::{Study, Variant};
use super::manifest::StudyFolder;
use crate::config::{Config, settings};
use crate::game::Registry;
use crate::pipeline;
use crate::store::RunFolder;
use crate::{Error, Result};

pub struct PlannedRun {
    pub name: String,
    pub config: Config,
    pub folder: RunFolder,
    /// The share of its budget that it has spent.
    pub spent: f64,
}

impl Study {
    /// Seed by seed, so that a change in the machine's speed meets all variants alike.
    pub fn runs(&self, folder: &StudyFolder, registry: &Registry) -> Result<Vec<PlannedRun>> {
        let plan_all = |config: fn(&Variant) -> &Config| {
            let seeds = (1..=self.seeds).flat_map(|seed| self.variants.iter().map(move |variant| (variant, seed)));
            seeds.map(|(variant, seed)| plan(variant, config(variant), seed, folder, registry)).collect::<Result<_>>()
        };
        // A study that an earlier release has begun goes on as it began.
        plan_all(|variant| &variant.config).or_else(|error| plan_all(|variant| &variant.earlier_config).or(Err(error)))
    }
}

/// Refuses a run that was begun with other settings: going on would mix two experiments.
fn plan(variant: &Variant, config: &Config, seed: u64, study: &StudyFolder, registry: &Registry) -> Result<PlannedRun> {
    let (folder, config) = (study.run(&variant.folder, seed), Config { seed, ..config.clone() });
    let (device, retention, slurm) = (config.device, config.retention, config.slurm.clone());
    if let Ok(saved) = settings::of_run(&folder, registry).map(|saved| Config { device, retention, slurm, ..saved })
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
    let spent = pipeline::spent_share(&folder, config.budget).unwrap_or(0.0);
    Ok(PlannedRun { name: format!("{}, seed {seed}", variant.name), config, folder, spent })
}
