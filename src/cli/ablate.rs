//! `zerokiln ablate`

use std::path::PathBuf;

use clap::Args;
use serde_json::Value;

use super::campaign::{self, Work, print_table, warn};
use super::output::{note, print};
use super::{Context, slurm};
use crate::study::{Round, Study, StudyFolder};
use crate::{Error, Result, Stop};

/// Train the variants of a study with several seeds each, and report which differ
#[derive(Args)]
#[command(after_help = "Example: zerokiln ablate configs/studies/symmetry.toml")]
pub struct Arguments {
    /// A TOML file with `seeds`, a budget such as `games`, and keys under [vary] or tables such as [variants.no-flip];
    /// or a study's folder, to measure and report the runs that it has finished
    study: PathBuf,
    #[command(flatten)]
    campaign: campaign::Arguments,
}

pub fn run(Arguments { study: file, campaign: arguments }: &Arguments, context: &Context) -> Result<()> {
    if context.common.seed.is_some() {
        return Err(Error::input("a study's runs have the seeds from 1 to its `seeds`, so it takes no --seed"));
    }
    let given = StudyFolder::new(file);
    if given.holds_study() {
        if arguments.run.is_some() || arguments.cluster.slurm {
            return Err(Error::input("--run and --slurm need the study's file, not its folder"));
        }
        let stop = context.stop();
        return report(&given, campaign::measure(&given, &stop, context)?, &stop, context);
    }

    let mut study = Study::read(file, context.common.device_setting().as_slice(), &context.registry)?;
    let folder = StudyFolder::new(arguments.folder(file));
    let kept = study.keep_defaults_of(&folder, &context.registry)?;
    if arguments.is_first_call() {
        if !kept.is_empty() {
            note(format!("The study keeps the defaults with which it began: {}.", kept.join(", ")));
        }
        warn(&study.traps());
    }
    let first = Round::first(study, folder.clone());
    if arguments.cluster.slurm && first.study.protocol.max_seeds.is_none() {
        // With no further round, the file is not needed again.
        return arguments.cluster.submit_round(
            &first,
            &["ablate".to_owned(), slurm::absolute_text(folder.path())?],
            context,
        );
    }
    let stop = context.watch_for_interruption()?;
    let work = Work { campaign: &first, command: "ablate", file, folder: folder.path() };
    match arguments.work_through(&work, &stop, context)? {
        Some(failures) => report(&folder, failures, &stop, context),
        None => Ok(()),
    }
}

fn report(folder: &StudyFolder, mut failures: usize, stop: &Stop, context: &Context) -> Result<()> {
    let Some(findings) = campaign::conclude(folder, &mut failures, stop, context)? else { return Ok(()) };
    warn(&findings.warnings);
    if context.common.json {
        findings.records().into_iter().map(Value::from).try_for_each(print)?;
    } else {
        findings.tables().into_iter().try_for_each(print_table)?;
    }
    note(findings.method());
    note(format!("The report is {}, beside its charts and CSV files.", folder.report().join("report.html").display()));
    campaign::check(failures)
}
