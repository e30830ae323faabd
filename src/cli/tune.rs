//! `zerokiln tune`

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::Context;
use super::campaign::{self, Work, print_table, warn};
use super::output::{note, print, quoted};
use crate::report::csv::record;
use crate::stats::sequential::Verdict;
use crate::tune::{Tuning, TuningFolder};
use crate::{Error, Result};

/// Search for better settings within a budget, and compare the best with the base on fresh seeds
#[derive(Args)]
#[command(after_help = "Example: zerokiln tune configs/tunings/gomoku9.toml")]
pub struct Arguments {
    /// A TOML file with the budget of a run, such as `minutes`, the `total` of all runs, and keys under [vary], each
    /// with a list of choices, { range = [LOW, HIGH] } or { log = [LOW, HIGH] }
    file: PathBuf,
    #[command(flatten)]
    campaign: campaign::Arguments,
}

pub fn run(Arguments { file, campaign: arguments }: &Arguments, context: &Context) -> Result<()> {
    if context.common.seed.is_some() {
        return Err(Error::input("a tuning chooses the seeds of its runs itself, so it takes no --seed"));
    }
    let device = context.common.device_setting();
    let tuning = Tuning::read(file, TuningFolder::new(arguments.folder(file)), device.as_slice(), &context.registry)?;
    let traps = tuning.traps()?;
    if arguments.is_first_call() {
        warn(&traps);
    }
    let stop = context.watch_for_interruption()?;
    let _lock = (!arguments.cluster.dry_run).then(|| tuning.folder.claim()).transpose()?;
    let work = Work { campaign: &tuning, command: "tune", file, folder: tuning.folder.path() };
    let Some(mut failures) = arguments.work_through(&work, &stop, context)? else { return Ok(()) };

    let results = tuning.conclude()?;
    let comparison = tuning.folder.comparison();
    let Some(findings) = campaign::conclude(&comparison, &mut failures, &stop, context)? else { return Ok(()) };
    warn(&results.warnings);
    warn(&findings.warnings);
    let best = tuning.folder.best();
    let winner = findings.variants.iter().find(|variant| !variant.is_control);
    if context.common.json {
        results.records().into_iter().map(Value::from).try_for_each(print)?;
        let verdict = winner.map_or("not compared", |winner| winner.verdict());
        let mut summary = record(json!({"best": best.display().to_string(), "verdict": verdict}));
        summary.insert("settings".to_owned(), results.best_settings().into());
        summary.extend(winner.into_iter().flat_map(|winner| findings.comparison(winner)));
        print(Value::from(summary))?;
    } else {
        print_table(results.table())?;
        print_table(findings.answers())?;
    }
    note(format!("The comparison's report is {}.", comparison.report().join("report.html").display()));
    if winner.and_then(|winner| winner.comparison).is_some_and(|comparison| comparison.verdict == Verdict::Better) {
        note(format!("  Train the best trial   {} train {}", context.program(), quoted(best.display())));
    } else {
        note(format!("The best trial, in {}, is not shown to be better than the base.", best.display()));
    }
    campaign::check(failures)
}
