//! `zerokiln tune`

use std::path::PathBuf;

use clap::Args;
use serde::{Deserialize, Serialize};

use super::campaign::{self, Work};
use super::wording::quoted;
use super::{Context, Report, slurm};
use crate::report::csv::Record;
use crate::stats::sequential::Verdict;
use crate::study::{Comparisons, Tuning, TuningFolder, TuningResults};
use crate::{Error, Result};

/// Search for better settings within a budget, and compare the best with the base on fresh seeds
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln tune configs/tunings/gomoku9.toml")]
pub struct Request {
    /// A TOML file with the budget of a run, such as `minutes`, the `total` of all runs, and keys under [vary], each
    /// with a list of choices, { range = [LOW, HIGH] } or { log = [LOW, HIGH] }
    file: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    campaign: campaign::Arguments,
    #[command(flatten)]
    #[serde(flatten)]
    cluster: slurm::Arguments,
}

pub struct Tuned<'a> {
    pub results: &'a TuningResults,
    /// The comparison of the best trial with the base.
    pub comparisons: &'a Comparisons,
    pub best: Best,
}

#[derive(Serialize)]
pub struct Best {
    /// The config file of the best trial.
    best: String,
    verdict: &'static str,
    settings: Record,
    #[serde(flatten)]
    comparison: Option<Record>,
}

pub fn run(Request { file, campaign: arguments, cluster }: &Request, context: &Context<'_>) -> Result<()> {
    cluster.check()?;
    if context.options.seed.is_some() {
        return Err(Error::input("a tuning chooses the seeds of its runs itself, so it takes no --seed"));
    }
    let device = context.options.device_setting();
    let tuning = Tuning::read(file, TuningFolder::new(arguments.folder(file)), device.as_slice(), &context.registry)?;
    let warnings = tuning.validation_warnings()?;
    if arguments.is_first_call() {
        warnings.iter().for_each(|warning| context.warn(warning));
    }
    let stop = context.caller.watch_for_interruption()?;
    let _lock = (!cluster.dry_run).then(|| tuning.folder.claim()).transpose()?;
    let work = Work { campaign: &tuning, command: "tune", file, folder: tuning.folder.path(), cluster };
    let Some(mut failures) = arguments.work_through(&work, &stop, context)? else { return Ok(()) };

    let results = tuning.conclude()?;
    let comparison = tuning.folder.comparison();
    let Some(comparisons) = campaign::conclude(&comparison, &mut failures, &stop, context)? else { return Ok(()) };
    results.warnings.iter().for_each(|warning| context.warn(warning));
    comparisons.warnings.iter().for_each(|warning| context.warn(warning));
    let best = tuning.folder.best();
    let winner = comparisons.variants.iter().find(|variant| !variant.is_control);
    let summary = Best {
        best: best.display().to_string(),
        verdict: winner.map_or("not compared", |winner| winner.verdict()),
        settings: results.best_settings(),
        comparison: winner.map(|winner| comparisons.comparison(winner)),
    };
    context.report(Report::Tuned(&Tuned { results: &results, comparisons: &comparisons, best: summary }))?;
    context.note(format!("The comparison's report is {}.", comparison.report().join("report.html").display()));
    if winner.and_then(|winner| winner.comparison).is_some_and(|comparison| comparison.verdict == Verdict::Better) {
        context.note(format!("  Train the best trial   {} train {}", context.program(), quoted(best.display())));
    } else {
        context.note(format!("The best trial, in {}, is not shown to be better than the base.", best.display()));
    }
    campaign::check(failures)
}
