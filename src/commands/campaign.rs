//! What `ablate` and `tune` share: working through rounds of runs, here or on Slurm, and showing the comparisons.

use std::path::{Path, PathBuf};

use clap::Args;
use indicatif::ProgressBar;
use serde::Deserialize;

use super::wording::minutes_and_seconds;
use super::{Context, Message, slurm};
use crate::clock::Clock;
use crate::error::unless_interrupted;
use crate::report::print::Style;
use crate::study::{self, Campaign, Comparisons, Event, Outcome, Runner, StudyFolder};
use crate::{Error, Result, Stop};

const BAR_STEPS: f64 = 1000.0;

#[derive(Args, Deserialize)]
#[group(skip)]
pub struct Arguments {
    /// The folder for the runs; those that it holds are continued or kept [default: runs/<the file's name>]
    #[arg(long, value_name = "DIR")]
    pub run: Option<PathBuf>,
    /// Given by the job that follows a round on Slurm
    #[arg(long, hide = true, requires = "slurm")]
    #[serde(skip)]
    after_round: Option<usize>,
}

/// A campaign, and how to ask for it again.
pub struct Work<'a> {
    pub campaign: &'a dyn Campaign,
    pub command: &'a str,
    pub file: &'a Path,
    pub folder: &'a Path,
    pub cluster: &'a slurm::Arguments,
}

impl Arguments {
    pub fn folder(&self, file: &Path) -> PathBuf {
        self.run.clone().unwrap_or_else(|| Path::new("runs").join(file.file_stem().unwrap_or_default()))
    }

    /// Whether a person has given the command, and not an earlier job.
    pub fn is_first_call(&self) -> bool {
        self.after_round.is_none()
    }

    /// Returns the number of failures once all rounds are done, and `None` if there is nothing to report yet.
    pub fn work_through(&self, work: &Work<'_>, stop: &Stop, context: &Context<'_>) -> Result<Option<usize>> {
        if work.cluster.slurm {
            return self.submit_next(work, stop, context);
        }
        let runner = Runner { registry: &context.registry, stop };
        let mut display = Display::new(context);
        match runner.run(work.campaign, &mut |event| display.show(event))? {
            Outcome::Finished(failures) => Ok(Some(failures)),
            Outcome::Interrupted => {
                drop(display);
                note_interruption(context);
                Ok(None)
            }
        }
    }

    /// Measures the round that has just ended, if one has, and submits the next.
    fn submit_next(&self, work: &Work<'_>, stop: &Stop, context: &Context<'_>) -> Result<Option<usize>> {
        let mut failures = 0;
        if let Some(ended) = self.after_round.map(|number| work.campaign.round(number)).transpose()?.flatten() {
            failures += ended.runs(&context.registry)?.iter().filter(|run| run.spent < 1.0).count();
            failures += measure(&ended.folder, stop, context)?;
        }
        let number = self.after_round.map_or(0, |ended| ended + 1);
        let Some(round) = work.campaign.round(number)? else { return Ok(Some(failures)) };

        let file = slurm::absolute_text(work.file)?;
        let folder = slurm::absolute_text(work.folder)?;
        let words = [work.command, &file, "--run", &folder, "--slurm", "--after-round", &number.to_string()];
        let mut sequel = Vec::from(words.map(str::to_owned));
        sequel.extend(context.options.device.map(|device| format!("--device={}", String::from(device))));
        work.cluster.submit_round(&round, &sequel, context).map(|()| None)
    }
}

/// Measures the runs that a study has finished, and returns the number of failures.
pub fn measure(folder: &StudyFolder, stop: &Stop, context: &Context<'_>) -> Result<usize> {
    Runner { registry: &context.registry, stop }.measure(folder, &mut |event| Display::new(context).show(event))
}

/// Plays a finished study's matches against the control, and writes its report. `None` if it is stopped before that.
/// The `failures` so far are raised by those of the matches.
pub fn conclude(
    folder: &StudyFolder,
    failures: &mut usize,
    stop: &Stop,
    context: &Context<'_>,
) -> Result<Option<Comparisons>> {
    let runner = Runner { registry: &context.registry, stop };
    let Some(more) = unless_interrupted(runner.play_matches(folder, &mut |event| Display::new(context).show(event)))?
    else {
        note_interruption(context);
        return Ok(None);
    };
    *failures += more;
    let comparisons = Comparisons::read(folder).or_else(|error| check(*failures).and(Err(error)))?;
    study::write_report(&comparisons, &Style::default(), &folder.report())?;
    Ok(Some(comparisons))
}

pub fn check(failures: usize) -> Result<()> {
    if failures > 0 {
        return Err(Error::failure(format!(
            "{failures} of the study's runs failed; the same command tries them again"
        )));
    }
    Ok(())
}

fn note_interruption(context: &Context<'_>) {
    context.note("Interrupted and saved. The same command continues.");
}

struct Display<'a> {
    context: &'a Context<'a>,
    bar: ProgressBar,
    /// The time since the round's start and the share that was done then, from which the time left is estimated.
    start: Option<(Clock, f64)>,
    left: String,
}

impl<'a> Display<'a> {
    fn new(context: &'a Context<'a>) -> Self {
        Self { context, bar: context.bar(BAR_STEPS as u64), start: None, left: String::new() }
    }

    fn show(&mut self, event: Event) {
        let message = match event {
            Event::Started { description, runs, finished, at_once } => {
                self.start = None;
                let left = runs - finished;
                Message::Note(format!(
                    "{description}: {left} of {runs} runs to go, {at_once} at a time. Ctrl-C saves and stops."
                ))
            }
            Event::Detail(line) => Message::Detail(line),
            Event::Advanced(done) => return self.advance(done),
            Event::Finished { run, strength } => Message::Note(format!("{strength:>6}  {run}   {}", self.left)),
            Event::Failed { run, error } => Message::Failure(format!("{run}: {error}")),
            Event::Warning { run, error } => Message::Warning(format!("{run}: {error}")),
            Event::Measuring => Message::Note("Measuring the final networks".to_owned()),
            Event::Matching => Message::Note("Matching the final networks against the control's\n".to_owned()),
        };
        self.bar.suspend(|| self.context.caller.tell(message));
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

impl Drop for Display<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
