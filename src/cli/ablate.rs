//! `zerokiln ablate`

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::ProgressBar;

use super::output::{bar, detail, minutes_and_seconds, note, print, table};
use super::{Context, slurm};
use crate::pipeline::Clock;
use crate::study::{self, Event, Findings, Outcome, Runner, Study, StudyFolder, Table};
use crate::{Error, Result};

const BAR_STEPS: f64 = 1000.0;

/// Train the variants of a study with several seeds each, and report which differ
#[derive(Args)]
#[command(after_help = "Example: zerokiln ablate configs/studies/symmetry.toml")]
pub struct Arguments {
    /// A TOML file with `seeds`, a budget such as `games`, and keys under [vary] or tables such as [variants.no-flip];
    /// or a study's folder, to match and report the runs that it has finished
    study: PathBuf,
    /// The study's folder; runs that it holds are continued or kept [default: runs/<the study's name>]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    #[command(flatten)]
    cluster: slurm::Arguments,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    if context.common.seed.is_some() {
        return Err(Error::input("a study's runs have the seeds from 1 to its `seeds`, so it takes no --seed"));
    }
    let given = StudyFolder::new(&arguments.study);
    if given.holds_study() {
        if arguments.run.is_some() || arguments.cluster.slurm {
            return Err(Error::input("--run and --slurm need the study's file, not its folder"));
        }
        let outcome = study::conclude(&given, &context.registry, &context.stop(), &mut |event| {
            Display::new(String::new()).show(event)
        })?;
        return report(&given, outcome, context);
    }
    let device = context.common.device_setting();
    let study = Study::read(&arguments.study, device.as_slice(), &context.registry)?;
    let default_folder = || Path::new("runs").join(arguments.study.file_stem().unwrap_or_default());
    let folder = StudyFolder::new(arguments.run.clone().unwrap_or_else(default_folder));
    if arguments.cluster.slurm {
        return arguments.cluster.submit_study(&study, &folder, context);
    }
    let stop = context.watch_for_interruption()?;
    let Study { variants, seeds, budget, .. } = &study;
    let mut display = Display::new(format!(
        "{} variants × {seeds} seeds of {budget} each in {}",
        variants.len(),
        folder.path().display()
    ));
    let outcome = Runner { study: &study, folder: &folder, registry: &context.registry, stop: &stop }
        .run(&mut |event| display.show(event));
    drop(display);
    report(&folder, outcome?, context)
}

fn report(folder: &StudyFolder, outcome: Outcome, context: &Context) -> Result<()> {
    let Outcome::Finished(failures) = outcome else {
        note("Interrupted and saved. The same command continues the study.".to_owned());
        return Ok(());
    };
    let failed = Error::failure(format!("{failures} of the study's runs failed; the same command tries them again"));
    let findings = Findings::read(folder).map_err(|error| if failures > 0 { failed.clone() } else { error })?;
    study::write_report(&findings, &folder.report())?;
    show(&findings, context.common.json)?;
    note(format!("The report is {}, beside its charts and CSV files.", folder.report().join("report.html").display()));
    if failures > 0 { Err(failed) } else { Ok(()) }
}

fn show(findings: &Findings, json: bool) -> Result<()> {
    findings.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    if json {
        return findings.records().into_iter().try_for_each(print);
    }
    let tables = findings.tables().into_iter().filter(|table| !table.rows.is_empty());
    tables.map(|Table { headings, rows }| table(&headings, rows) + "\n").try_for_each(print)
}

struct Display {
    heading: String,
    bar: ProgressBar,
    /// The time since this start and the share that was done then, from which the time left is estimated.
    start: Option<(Clock, f64)>,
    left: String,
}

impl Display {
    fn new(heading: String) -> Self {
        Self { heading, bar: bar(BAR_STEPS as u64), start: None, left: String::new() }
    }

    fn show(&mut self, event: Event) {
        let line = match event {
            Event::Started { runs, finished, at_once } => format!(
                "{}: {} of {runs} runs to go, {at_once} at a time. Ctrl-C saves and stops.",
                self.heading,
                runs - finished,
            ),
            Event::Detail(line) => return self.bar.suspend(|| detail(line)),
            Event::Advanced(done) => return self.advance(done),
            Event::Finished { run, win_rate } => format!("{:5.1}%  {run}   {}", 100.0 * win_rate, self.left),
            Event::Failed { run, error } => format!("error: {run}: {error}"),
            Event::Warning { run, error } => format!("warning: {run}: {error}"),
            Event::Matching => "Matching the final networks against the control's\n".to_owned(),
        };
        self.bar.suspend(|| note(line));
    }

    fn advance(&mut self, done: f64) {
        let (clock, before) = self.start.get_or_insert_with(|| (Clock::starting_at(0.0), done));
        if done > *before {
            self.left = format!("{} left", minutes_and_seconds(clock.seconds() / (done - *before) * (1.0 - done)));
        }
        self.bar.set_position((done * BAR_STEPS) as u64);
        self.bar.set_message(self.left.clone());
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
