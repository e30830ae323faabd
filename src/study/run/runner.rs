//! Training a study's runs side by side.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::channel::{self, Sender};

use super::control_matches::play_matches;
use super::final_matches::measure;
use super::rounds::{Campaign, PlannedRun, Round};
use crate::error::unless_interrupted;
use crate::game::Registry;
use crate::stats::mean;
use crate::study::folder::StudyFolder;
use crate::training;
use crate::training::{Ending, Training};
use crate::{Error, Result, Stop};

/// What a study has to tell while it works. A run is named by its variant and its seed.
pub enum Event {
    /// A round begins.
    Started {
        description: String,
        runs: usize,
        finished: usize,
        at_once: usize,
    },
    /// The share of the round's budget that has been spent.
    Advanced(f64),
    Finished {
        run: String,
        /// Its last benchmark, in words.
        strength: String,
    },
    Failed {
        run: String,
        error: Error,
    },
    Warning {
        run: String,
        error: Error,
    },
    /// A line of a run's log.
    Detail(String),
    Measuring,
    Matching,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// With this many runs or matches that have failed.
    Finished(usize),
    Interrupted,
}

/// Works through a study. Each method reports the runs and matches that fail, and returns their number.
pub struct Runner<'a> {
    pub registry: &'a Registry,
    pub stop: &'a Stop,
}

/// From a job's thread to the one that reports.
enum Message {
    Spent { job: usize, share: f64 },
    Event(Event),
}

impl Runner<'_> {
    /// Trains and measures what is left of each round, on as many threads as the current rayon pool has.
    pub fn run(&self, campaign: &dyn Campaign, report: &mut dyn FnMut(Event)) -> Result<Outcome> {
        // A later round in the same folder tries again what has failed there.
        let mut failures_by_folder = HashMap::new();
        for number in 0.. {
            let Some(round) = campaign.round(number)? else { break };
            let Some(failures) = unless_interrupted(self.run_round(&round, report))? else {
                return Ok(Outcome::Interrupted);
            };
            failures_by_folder.insert(round.folder.path().to_owned(), failures);
        }
        Ok(Outcome::Finished(failures_by_folder.values().sum()))
    }

    /// Measures the runs that a study has finished, wherever they were trained.
    pub fn measure(&self, folder: &StudyFolder, report: &mut dyn FnMut(Event)) -> Result<usize> {
        let _lock = folder.claim()?;
        self.measure_claimed(folder, report)
    }

    /// Has each finished run play the control's run of the same seed.
    pub fn play_matches(&self, folder: &StudyFolder, report: &mut dyn FnMut(Event)) -> Result<usize> {
        let _lock = folder.claim()?;
        report(Event::Matching);
        Ok(report_failures(play_matches(folder, self.registry, self.stop)?, report))
    }

    fn run_round(&self, round: &Round, report: &mut dyn FnMut(Event)) -> Result<usize> {
        for variant in &round.study.variants {
            let checked = training::check_device(&variant.config, self.registry);
            checked.map_err(|error| error.at(format!("variant `{}`", variant.name)))?;
        }
        let jobs = round.runs(self.registry)?;
        let _lock = round.folder.begin(&round.study)?;
        let failures = self.train_all(&jobs, round.describe(), report);
        self.stop.check()?;
        Ok(failures + self.measure_claimed(&round.folder, report)?)
    }

    fn measure_claimed(&self, folder: &StudyFolder, report: &mut dyn FnMut(Event)) -> Result<usize> {
        report(Event::Measuring);
        Ok(report_failures(measure(folder, self.registry, self.stop)?, report))
    }

    fn train_all(&self, jobs: &[PlannedRun], description: String, report: &mut dyn FnMut(Event)) -> usize {
        let cores = rayon::current_num_threads();
        let widest = jobs.iter().map(|job| if job.config.threads == 0 { cores } else { job.config.threads }).max();
        let at_once = (cores / widest.unwrap_or(1)).max(1);
        let mut shares: Vec<_> = jobs.iter().map(|job| job.spent).collect();
        report(Event::Started {
            description,
            runs: jobs.len(),
            finished: shares.iter().filter(|&&share| share >= 1.0).count(),
            at_once,
        });
        report(Event::Advanced(mean(&shares).unwrap_or_default()));

        let (sender, messages) = channel::bounded(at_once);
        let next = AtomicUsize::new(0);
        let mut failures = 0;
        std::thread::scope(|scope| {
            for sender in vec![sender; at_once] {
                let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                let wanted = numbers.take_while(|&job| job < jobs.len() && !self.stop.is_requested());
                scope.spawn(move || wanted.for_each(|job| self.train(job, &jobs[job], &sender)));
            }
            for message in messages {
                match message {
                    Message::Spent { job, share } => {
                        shares[job] = share;
                        report(Event::Advanced(mean(&shares).unwrap_or_default()));
                    }
                    Message::Event(event) => {
                        failures += usize::from(matches!(event, Event::Failed { .. }));
                        report(event);
                    }
                }
            }
        });
        failures
    }

    fn train(&self, number: usize, job: &PlannedRun, sender: &Sender<Message>) {
        // The receiver outlives every job.
        let send = |message| drop(sender.send(message));
        let mut strength = String::new();
        let listen = |event: training::Event<'_>| match event {
            training::Event::Started(_) | training::Event::Saved(_) | training::Event::Evaluating(_) => {}
            training::Event::Advanced(progress) => {
                send(Message::Spent { job: number, share: job.config.budget.spent(progress) })
            }
            training::Event::Evaluated(metrics) => {
                strength = metrics.measurements.benchmark.to_string();
                send(Message::Event(Event::Detail(format!("{}: {event}", job.name))));
            }
            training::Event::Warning(error) => {
                send(Message::Event(Event::Warning { run: job.name.clone(), error: error.clone() }))
            }
        };
        let training = Training::new(&job.config, job.folder.path(), self.registry).plots(false).stop_on(self.stop);
        let run = job.name.clone();
        match training.run(listen) {
            Ok(summary) if summary.ending == Ending::Finished => {
                send(Message::Event(Event::Finished { run, strength }))
            }
            Ok(_) => {}
            Err(error) => {
                send(Message::Spent { job: number, share: 1.0 });
                send(Message::Event(Event::Failed { run, error }));
            }
        }
    }
}

fn report_failures(failures: Vec<(String, Error)>, report: &mut dyn FnMut(Event)) -> usize {
    let count = failures.len();
    for (name, error) in failures {
        report(Event::Failed { run: format!("the match of {name}"), error });
    }
    count
}
