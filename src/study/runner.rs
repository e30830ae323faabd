//! Training a study's runs side by side.

use std::sync::atomic::{AtomicUsize, Ordering};

use crossbeam::channel::{self, Sender};

use super::design::Study;
use super::manifest::StudyFolder;
use super::matches::play_matches;
use super::runs::PlannedRun;
use crate::error::unless_interrupted;
use crate::game::Registry;
use crate::pipeline::{self, Ending, Training};
use crate::{Error, Result, Stop};

/// What a study has to tell while it works. A run is named by its variant and its seed.
pub enum Event {
    Started {
        runs: usize,
        finished: usize,
        at_once: usize,
    },
    /// The share of all runs' budgets that has been spent.
    Advanced(f64),
    Finished {
        run: String,
        win_rate: f64,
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
    Matching,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    /// With this many runs that have failed.
    Finished(usize),
    Interrupted,
}

pub struct Runner<'a> {
    pub study: &'a Study,
    pub folder: &'a StudyFolder,
    pub registry: &'a Registry,
    pub stop: &'a Stop,
}

/// From a job's thread to the one that reports.
enum Message {
    Spent { job: usize, share: f64 },
    Event(Event),
}

impl Runner<'_> {
    /// Trains what is left to train, on as many threads as the current rayon pool has.
    pub fn run(&self, report: &mut dyn FnMut(Event)) -> Result<Outcome> {
        for variant in &self.study.variants {
            let checked = pipeline::check_device(&variant.config, self.registry);
            checked.map_err(|error| error.at(format!("variant `{}`", variant.name)))?;
        }
        let jobs = self.study.runs(self.folder, self.registry)?;
        let _lock = self.folder.begin(self.study)?;
        let failures = self.train_all(&jobs, report);
        if self.stop.is_requested() {
            return Ok(Outcome::Interrupted);
        }
        let matched = unless_interrupted(match_finals(self.folder, self.registry, self.stop, report))?;
        Ok(matched.map_or(Outcome::Interrupted, |more| Outcome::Finished(failures + more)))
    }

    /// Returns the number of runs that have failed.
    fn train_all(&self, jobs: &[PlannedRun], report: &mut dyn FnMut(Event)) -> usize {
        let cores = rayon::current_num_threads();
        let widest = jobs.iter().map(|job| if job.config.threads == 0 { cores } else { job.config.threads }).max();
        let at_once = (cores / widest.unwrap_or(1)).max(1);
        let mut shares: Vec<_> = jobs.iter().map(|job| job.spent).collect();
        report(Event::Started {
            runs: jobs.len(),
            finished: shares.iter().filter(|&&share| share >= 1.0).count(),
            at_once,
        });
        report(Event::Advanced(mean(&shares)));

        let ((sender, messages), next, mut failures) = (channel::bounded(at_once), AtomicUsize::new(0), 0);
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
                        report(Event::Advanced(mean(&shares)));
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
        let mut win_rate = 0.0;
        let listen = |event: pipeline::Event<'_>| match event {
            pipeline::Event::Started(_) | pipeline::Event::Saved(_) | pipeline::Event::Evaluating(_) => {}
            pipeline::Event::Advanced(progress) => {
                send(Message::Spent { job: number, share: job.config.budget.spent(progress) })
            }
            pipeline::Event::Evaluated(metrics) => {
                win_rate = metrics.win_rate();
                send(Message::Event(Event::Detail(format!("{}: {event}", job.name))));
            }
            pipeline::Event::Warning(error) => {
                send(Message::Event(Event::Warning { run: job.name.clone(), error: error.clone() }))
            }
        };
        let training = Training::new(&job.config, job.folder.path(), self.registry).plots(false).stop_on(self.stop);
        let run = job.name.clone();
        match training.run(listen) {
            Ok(summary) if summary.ending == Ending::Finished => {
                send(Message::Event(Event::Finished { run, win_rate }))
            }
            Ok(_) => {}
            Err(error) => {
                send(Message::Spent { job: number, share: 1.0 });
                send(Message::Event(Event::Failed { run, error }));
            }
        }
    }
}

/// Does for a study whose runs have been trained elsewhere what [`Runner::run`] does after training.
pub fn conclude(
    folder: &StudyFolder,
    registry: &Registry,
    stop: &Stop,
    report: &mut dyn FnMut(Event),
) -> Result<Outcome> {
    let _lock = folder.claim()?;
    match_finals(folder, registry, stop, report).map(Outcome::Finished)
}

/// Returns the number of matches that have failed.
fn match_finals(
    folder: &StudyFolder,
    registry: &Registry,
    stop: &Stop,
    report: &mut dyn FnMut(Event),
) -> Result<usize> {
    report(Event::Matching);
    let failures = play_matches(folder, registry, stop)?;
    let count = failures.len();
    failures.into_iter().for_each(|(name, error)| report(Event::Failed { run: format!("the match of {name}"), error }));
    Ok(count)
}

fn mean(shares: &[f64]) -> f64 {
    shares.iter().sum::<f64>() / shares.len() as f64
}
