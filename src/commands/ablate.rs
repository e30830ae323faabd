//! `zerokiln ablate`

use std::path::PathBuf;

use clap::Args;
use serde::Deserialize;

use super::campaign::{self, Work};
use super::{Context, Report, slurm};
use crate::study::{Round, Study, StudyFolder};
use crate::{Error, Result, Stop};

/// Train the variants of a study with several seeds each, and report which differ
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln ablate configs/studies/symmetry.toml")]
pub struct Request {
    /// A TOML file with `seeds`, a budget such as `games`, and keys under [vary] or tables such as [variants.no-flip];
    /// or a study's folder, to measure and report the runs that it has finished
    study: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    campaign: campaign::Arguments,
    #[command(flatten)]
    #[serde(flatten)]
    cluster: slurm::Arguments,
}

pub fn run(Request { study: file, campaign: arguments, cluster }: &Request, context: &Context<'_>) -> Result<()> {
    cluster.check()?;
    if context.options.seed.is_some() {
        return Err(Error::input("a study's runs have the seeds from 1 to its `seeds`, so it takes no --seed"));
    }
    let given = StudyFolder::new(file);
    if given.holds_study() {
        if arguments.run.is_some() || cluster.slurm {
            return Err(Error::input("--run and --slurm need the study's file, not its folder"));
        }
        let stop = context.caller.stop();
        return report(&given, campaign::measure(&given, &stop, context)?, &stop, context);
    }

    let mut study = Study::read(file, context.options.device_setting().as_slice(), &context.registry)?;
    let folder = StudyFolder::new(arguments.folder(file));
    let kept = study.keep_defaults_of(&folder, &context.registry)?;
    if arguments.is_first_call() {
        if !kept.is_empty() {
            context.note(format!("The study keeps the defaults with which it began: {}.", kept.join(", ")));
        }
        study.validation_warnings().iter().for_each(|warning| context.warn(warning));
    }
    let first = Round::first(study, folder.clone());
    if cluster.slurm && first.study.protocol.max_seeds.is_none() {
        // With no further round, the file is not needed again.
        return cluster.submit_round(&first, &["ablate".to_owned(), slurm::absolute_text(folder.path())?], context);
    }
    let stop = context.caller.watch_for_interruption()?;
    let work = Work { campaign: &first, command: "ablate", file, folder: folder.path(), cluster };
    match arguments.work_through(&work, &stop, context)? {
        Some(failures) => report(&folder, failures, &stop, context),
        None => Ok(()),
    }
}

fn report(folder: &StudyFolder, mut failures: usize, stop: &Stop, context: &Context<'_>) -> Result<()> {
    let Some(comparisons) = campaign::conclude(folder, &mut failures, stop, context)? else { return Ok(()) };
    comparisons.warnings.iter().for_each(|warning| context.warn(warning));
    context.report(Report::Study(&comparisons))?;
    context.note(comparisons.method());
    context.note(format!(
        "The report is {}, beside its charts and CSV files.",
        folder.report().join("report.html").display()
    ));
    campaign::check(failures)
}
