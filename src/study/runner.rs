//! Training a study's runs side by side, and matching their final networks.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crossbeam::channel::{self, Sender};
use rayon::prelude::*;

use super::design::{Study, Variant};
use super::manifest::{Manifest, Match, StudyFolder};
use crate::game::Registry;
use crate::nn::{Device, DeviceChoice};
use crate::pipeline::{self, Config, Ending, Request, settings};
use crate::player::{PlayerSpec, load_model};
use crate::store::RunFolder;
use crate::{Error, Result, arena, threads};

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
    pub interrupted: &'a AtomicBool,
}

/// One run of the study.
struct Job {
    name: String,
    config: Config,
    folder: RunFolder,
    /// The share of its budget that it has spent.
    spent: f64,
}

/// From a job's thread to the one that reports.
enum Message {
    Spent { job: usize, share: f64 },
    Event(Event),
}

impl Runner<'_> {
    /// Trains what is left to train, on as many threads as the current rayon pool has.
    pub fn run(&self, report: &mut dyn FnMut(Event)) -> Result<Outcome> {
        let _lock = self.folder.claim()?;
        // Seed by seed, so that a change in the machine's speed meets all variants alike.
        let seeds =
            (1..=self.study.seeds).flat_map(|seed| self.study.variants.iter().map(move |variant| (variant, seed)));
        let jobs = seeds.map(|(variant, seed)| self.job(variant, seed)).collect::<Result<Vec<_>>>()?;
        let mut manifest = Manifest::from(self.study);
        self.folder.read().into_iter().for_each(|old| manifest.keep_matches(old));
        self.folder.write(&manifest)?;

        let mut failures = self.train_all(&jobs, report);
        if self.interrupted.load(Ordering::Relaxed) {
            return Ok(Outcome::Interrupted);
        }
        report(Event::Matching);
        let (variants, control) = (&self.study.variants, &self.study.variants[0]);
        for (variant, entry) in variants.iter().zip(&mut manifest.variants).skip(1) {
            let matches: Vec<_> =
                (1..=self.study.seeds).into_par_iter().map(|seed| self.play(variant, control, seed)).collect();
            entry.matches.clear();
            for result in matches {
                match result {
                    Ok(played) => entry.matches.extend(played),
                    Err(error) => {
                        report(Event::Failed { run: format!("the match of {}", variant.name), error });
                        failures += 1;
                    }
                }
            }
        }
        self.folder.write(&manifest)?;
        Ok(Outcome::Finished(failures))
    }

    /// Refuses a run that was begun with other settings: going on would mix two experiments.
    fn job(&self, variant: &Variant, seed: u64) -> Result<Job> {
        let (folder, config) = (self.folder.run(&variant.folder, seed), Config { seed, ..variant.config.clone() });
        let saved = settings::of_run(&folder, self.registry);
        if let Ok(saved) = saved.map(|saved| Config { device: config.device, ..saved })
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
        Ok(Job { name: format!("{}, seed {seed}", variant.name), config, folder, spent })
    }

    /// Returns the number of runs that have failed.
    fn train_all(&self, jobs: &[Job], report: &mut dyn FnMut(Event)) -> usize {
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
                let wanted = numbers.take_while(|&job| job < jobs.len() && !self.interrupted.load(Ordering::Relaxed));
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

    fn train(&self, number: usize, job: &Job, sender: &Sender<Message>) {
        // The receiver outlives every job.
        let send = |message| drop(sender.send(message));
        let (config, folder, mut win_rate) = (job.config.clone(), job.folder.clone(), 0.0);
        let request = Request { config, folder, from: None, draws_plots: false, registry: self.registry };
        let mut listen = |event: pipeline::Event<'_>| match event {
            pipeline::Event::Started(_) => {}
            pipeline::Event::Advanced(progress) => {
                send(Message::Spent { job: number, share: job.config.budget.spent(progress) })
            }
            pipeline::Event::Evaluated(metrics) => win_rate = metrics.verdict.benchmark.overall.win_rate,
            pipeline::Event::Warning(error) => {
                send(Message::Event(Event::Warning { run: job.name.clone(), error: error.clone() }))
            }
        };
        let train = || threads::in_pool(job.config.threads, || pipeline::train(request, self.interrupted, &mut listen));
        let run = job.name.clone();
        match panic::catch_unwind(AssertUnwindSafe(train)).unwrap_or_else(|_| Err(Error::fault())) {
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

    /// The raw policies of two variants' runs in the benchmark's games, if both are finished and play the same game.
    fn play(&self, variant: &Variant, control: &Variant, seed: u64) -> Result<Option<Match>> {
        let runs = [variant, control].map(|variant| self.folder.run(&variant.folder, seed));
        let is_finished = |run| pipeline::spent_share(run, self.study.budget).is_ok_and(|spent| spent >= 1.0);
        if variant.config.game != control.config.game || !runs.iter().all(is_finished) {
            return Ok(None);
        }
        let rules = self.registry.rules(&control.config.game)?;
        let [player, opponent] = runs.map(|run| {
            let model = load_model(run.path(), self.registry)?.0.model;
            PlayerSpec::raw_policy(&model, &Device::open(DeviceChoice::Cpu, &model, drop)?).for_game(&rules)
        });
        let result = arena::benchmark(&rules, &arena::standard_openings(&rules), &*player?, &*opponent?, seed)?;
        Ok(Some(Match { seed, tally: result.overall.tally }))
    }
}

fn mean(shares: &[f64]) -> f64 {
    shares.iter().sum::<f64>() / shares.len() as f64
}
