//! A worker's side: it plays with the published weights and delivers shards.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{Bulletin, WorkersConfig, unique};
use crate::eval::Evaluator;
use crate::game::{Registry, Rules};
use crate::nn::{Device, DeviceChoice, ModelFile, Precision};
use crate::pipeline::document::Entry;
use crate::pipeline::settings::{self, Setting};
use crate::pipeline::{Clock, Config, spent_share};
use crate::replay::shard::{self, Delivery};
use crate::selfplay::{SelfPlay, Wanted};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

/// How long a worker that finds its run finished waits for a trainer that has been started with it to extend the run.
const GRACE_SECONDS: f64 = 3.0;

/// The longest sleep between two looks at the folder, and so the longest wait for an interruption.
const NAP_SECONDS: f64 = 1.0;

pub struct Worker<'a> {
    pub folder: &'a RunFolder,
    /// Where it differs from the run's config.
    pub overrides: Vec<Setting>,
    pub device: DeviceChoice,
    pub registry: &'a Registry,
    pub interrupted: &'a AtomicBool,
}

/// What a worker has to tell while it works.
pub enum News<'a> {
    /// It has no weights to play with.
    Waiting,
    Playing {
        name: &'a str,
        game: &'a str,
        device: &'a Device,
    },
    Delivered {
        games: usize,
        steps: u64,
    },
    Paused,
    Warning(Error),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Farewell {
    Finished,
    Interrupted,
}

/// A worker's state for as long as the run and its config stay the same.
struct Shift {
    /// The config as the bulletin has it.
    posted: String,
    config: WorkersConfig,
    rules: Rules,
    device: Device,
    precision: Precision,
    self_play: SelfPlay,
    /// With the training steps behind it.
    network: (Arc<dyn Evaluator>, u64),
    /// What its play has cost since the last shard.
    delivery: Delivery,
    shards: u64,
    /// The shards that may still be in the inbox, with their seconds of play.
    waiting: Vec<(PathBuf, f64)>,
}

impl Worker<'_> {
    /// Plays on the current rayon pool until the run ends, and returns the number of games that it has delivered.
    pub fn run(&self, report: &mut dyn FnMut(News<'_>)) -> Result<(u64, Farewell)> {
        let mut delivered = 0;
        let farewell = self.serve(&mut |news| {
            if let News::Delivered { games, .. } = news {
                delivered += games as u64;
            }
            report(news);
        })?;
        Ok((delivered, farewell))
    }

    fn serve(&self, report: &mut dyn FnMut(News<'_>)) -> Result<Farewell> {
        let (clock, mut shift) = (Clock::starting_at(0.0), None::<Shift>);
        let (mut bulletin, mut heard) = (Bulletin::read(self.folder)?, None);
        let (mut config, mut failed_reads) = (self.config(bulletin.as_ref())?.workers, 0);
        while !self.is_interrupted() {
            if let Some(news) = Bulletin::read(self.folder)?.filter(|news| Some(news) != bulletin.as_ref()) {
                (bulletin, heard) = (Some(news), Some(clock.seconds()));
            }
            let live = bulletin.as_ref().filter(|bulletin| !bulletin.ended);
            if live.is_none() && (heard.is_some() || clock.seconds() > GRACE_SECONDS && self.run_is_finished()) {
                return Ok(Farewell::Finished);
            }
            if clock.seconds() - heard.unwrap_or(0.0) > 60.0 * config.patience_minutes {
                let (run, minutes) = (self.folder.path().display(), config.patience_minutes);
                return Err(Error::failure(format!("no trainer of {run} has been heard for {minutes} minutes")));
            }
            match live.filter(|bulletin| bulletin.steps.is_some()) {
                Some(bulletin) => {
                    shift.take_if(|shift| shift.posted != bulletin.config || shift.delivery.run != bulletin.run);
                    let fault = self.follow(bulletin, &mut shift, report)?.err();
                    // Weights that were being replaced can be read the next time; only what lasts is worth a word.
                    failed_reads = if fault.is_some() { failed_reads + 1 } else { 0 };
                    fault.filter(|_| failed_reads == 3).into_iter().for_each(|error| report(News::Warning(error)));
                }
                // The inbox is what tells the trainer that it has workers.
                None if self.folder.holds_run() => store::create_folder(&self.folder.inbox())?,
                None => {}
            }
            config = shift.as_ref().map_or(config, |shift| shift.config);
            let interval = config.interval(live.map_or(0.0, |bulletin| bulletin.seconds));
            match shift.as_mut().map(|shift| (shift.is_ahead(live.is_some_and(|bulletin| bulletin.is_behind)), shift)) {
                Some((false, shift)) => shift.play(interval, self, &clock, report)?,
                idle => {
                    report(if idle.is_some() { News::Paused } else { News::Waiting });
                    std::thread::sleep(Duration::from_secs_f64((interval / 2.0).min(NAP_SECONDS)));
                }
            }
        }
        Ok(Farewell::Interrupted)
    }

    /// Takes up the weights that a `bulletin` announces. The inner error says why they cannot be read just now.
    fn follow(
        &self,
        bulletin: &Bulletin,
        shift: &mut Option<Shift>,
        report: &mut dyn FnMut(News<'_>),
    ) -> Result<Result<()>> {
        if shift.as_ref().is_some_and(|shift| Some(shift.network.1) == bulletin.steps) {
            return Ok(Ok(()));
        }
        let ModelFile { model, origin, .. } = match ModelFile::read(&self.folder.published_weights(), self.registry) {
            Ok(file) => file,
            Err(error) => return Ok(Err(error)),
        };
        if let Some(shift) = shift {
            shift.network = (shift.device.load_in(shift.precision, &model), origin.steps);
            return Ok(Ok(()));
        }
        // Every shift has a name and a seed of its own, so it needs to know nothing of any other.
        let (seed, rules) = (unique(), model.rules().clone());
        let config =
            Config { seed, game: rules.name(), network: model.config().clone(), ..self.config(Some(bulletin))? };
        let device = Device::open(self.device, &model, |error| report(News::Warning(error)))?;
        let (precision, name) =
            (device.precision(config.selfplay.precision, &model)?, format!("{}.{seed:016x}", host()));
        report(News::Playing { name: &name, game: &config.game, device: &device });
        *shift = Some(Shift {
            posted: bulletin.config.clone(),
            config: config.workers,
            self_play: config.self_play(&rules, 0),
            network: (device.load_in(precision, &model), origin.steps),
            delivery: Delivery {
                run: bulletin.run.clone(),
                worker: name,
                device: device.to_string(),
                evaluations: 0,
                seconds: 0.0,
            },
            shards: 0,
            waiting: Vec::new(),
            rules,
            device,
            precision,
        });
        Ok(Ok(()))
    }

    /// The trainer's, or the defaults until it has posted one.
    fn config(&self, bulletin: Option<&Bulletin>) -> Result<Config> {
        let posted = Entry::parse(bulletin.map_or("", |bulletin| &bulletin.config), "the trainer's config")?;
        settings::resolve(&[posted.settings(), self.overrides.clone()], self.registry)
    }

    fn run_is_finished(&self) -> bool {
        let spent = settings::of_run(self.folder, self.registry).and_then(|run| spent_share(self.folder, run.budget));
        spent.is_ok_and(|share| share >= 1.0)
    }

    fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }
}

impl Shift {
    /// More games for a trainer that is behind would only grow stale in the inbox.
    fn is_ahead(&mut self, trainer_is_behind: bool) -> bool {
        self.waiting.retain(|(path, _)| path.exists());
        // The latest does not count: the trainer may have had no time to see it.
        let seconds: f64 = self.waiting.iter().rev().skip(1).map(|(_, seconds)| seconds).sum();
        seconds >= self.config.ahead_seconds || trainer_is_behind && !self.waiting.is_empty()
    }

    /// Plays for so many `seconds`, and delivers the games that are finished by then.
    fn play(
        &mut self,
        seconds: f64,
        worker: &Worker<'_>,
        clock: &Clock,
        report: &mut dyn FnMut(News<'_>),
    ) -> Result<()> {
        let (began, (network, steps), mut games) = (clock.seconds(), &self.network, Vec::new());
        let stop = || worker.is_interrupted() || clock.seconds() - began >= seconds;
        while !stop() {
            let round = self.self_play.round(&**network, *steps, Wanted::games(u64::MAX), &stop)?;
            games.extend(round.games);
            self.delivery.evaluations += round.evaluations;
        }
        self.delivery.seconds += clock.seconds() - began;
        if !games.is_empty() {
            let path = worker.folder.inbox().join(format!("{}-{:06}.h5", self.delivery.worker, self.shards));
            shard::write(&path, &self.rules, &games, Some(&self.delivery))?;
            report(News::Delivered { games: games.len(), steps: *steps });
            self.waiting.push((path, self.delivery.seconds));
            (self.shards, self.delivery.evaluations, self.delivery.seconds) = (self.shards + 1, 0, 0.0);
        }
        Ok(())
    }
}

/// The machine's name, fit to stand in a file's name before the first `-`.
fn host() -> String {
    let name = hostname::get().map_or("worker".to_owned(), |name| name.to_string_lossy().into_owned());
    name.chars().take_while(|&c| c != '.').map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(32).collect()
}
