//! A worker's side: it plays with the published weights and delivers shards.

use std::path::PathBuf;
use std::time::Duration;

use super::{Heartbeat, unique};
use crate::clock::Clock;
use crate::config::document::Entry;
use crate::config::migrate::migrate;
use crate::config::{Config, DeviceChoice, Setting, WorkersConfig};
use crate::config::{Situation, resolve};
use crate::device::Device;
use crate::device::placement::Placement;
use crate::game::{Registry, Rules};
use crate::nn::{Backend, Model, ModelFile, Precision};
use crate::replay::shard::{self, Delivery};
use crate::run::spent_share;
use crate::scheduler::SelfPlay;
use crate::selfplay::Network;
use crate::store::{self, RunFolder};
use crate::{Error, Result, Stop};

/// How long a worker that finds its run finished waits for a trainer that has been started with it to extend the run.
const GRACE_SECONDS: f64 = 3.0;

/// The longest sleep between two looks at the folder, and so the longest wait for an interruption.
const NAP_SECONDS: f64 = 0.5;

pub struct Worker<'a> {
    pub folder: &'a RunFolder,
    /// Where it differs from the run's config.
    pub overrides: Vec<Setting>,
    pub device: DeviceChoice,
    pub registry: &'a Registry,
    pub stop: &'a Stop,
}

/// What a worker has to tell while it works.
pub enum News<'a> {
    /// The worker has no weights to play with.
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
pub enum ExitReason {
    Finished,
    Interrupted,
}

/// A worker's state for as long as the run and its config stay the same.
struct Session {
    /// The config as the heartbeat has it.
    posted: String,
    config: WorkersConfig,
    rules: Rules,
    device: Device,
    precision: Precision,
    self_play: SelfPlay,
    /// What its play has cost since the last shard.
    delivery: Delivery,
    shards: u64,
    /// The shards that may still be in the inbox, with their seconds of play.
    waiting: Vec<(PathBuf, f64)>,
}

impl Worker<'_> {
    /// Plays on as many threads as the current rayon pool has until the run ends, and returns the number of games that it has delivered.
    pub fn run(&self, report: &mut dyn FnMut(News<'_>)) -> Result<(u64, ExitReason)> {
        let mut delivered = 0;
        let reason = self.serve(&mut |news| {
            if let News::Delivered { games, .. } = news {
                delivered += games as u64;
            }
            report(news);
        })?;
        Ok((delivered, reason))
    }

    fn serve(&self, report: &mut dyn FnMut(News<'_>)) -> Result<ExitReason> {
        let clock = Clock::starting_at(0.0);
        let mut session = None::<Session>;
        let mut heartbeat = Heartbeat::read(self.folder)?;
        let mut heard = None;
        let mut config = self.config(heartbeat.as_ref())?.workers;
        let mut failed_reads = 0;
        while !self.stop.is_requested() {
            if let Some(news) = Heartbeat::read(self.folder)?.filter(|news| Some(news) != heartbeat.as_ref()) {
                heartbeat = Some(news);
                heard = Some(clock.seconds());
            }
            let live = heartbeat.as_ref().filter(|heartbeat| !heartbeat.ended);
            if live.is_none() && (heard.is_some() || clock.seconds() > GRACE_SECONDS && self.run_is_finished()) {
                return Ok(ExitReason::Finished);
            }
            if clock.seconds() - heard.unwrap_or(0.0) > 60.0 * config.patience_minutes {
                let (run, minutes) = (self.folder.path().display(), config.patience_minutes);
                return Err(Error::failure(format!("no trainer of {run} has been heard for {minutes} minutes")));
            }
            match live.filter(|heartbeat| heartbeat.steps.is_some()) {
                Some(heartbeat) => {
                    session
                        .take_if(|session| session.posted != heartbeat.config || session.delivery.run != heartbeat.run);
                    let fault = self.follow(heartbeat, &mut session, report)?.err();
                    // Weights that were being replaced can be read the next time; only what lasts is worth a word.
                    failed_reads = if fault.is_some() { failed_reads + 1 } else { 0 };
                    fault.filter(|_| failed_reads == 3).into_iter().for_each(|error| report(News::Warning(error)));
                }
                // The inbox is what tells the trainer that it has workers.
                None if self.folder.holds_run() => store::create_folder(&self.folder.inbox())?,
                None => {}
            }
            config = session.as_ref().map_or(config, |session| session.config);
            let interval = config.interval(live.map_or(0.0, |heartbeat| heartbeat.seconds));
            match session
                .as_mut()
                .map(|session| (session.is_ahead(live.is_some_and(|heartbeat| heartbeat.is_behind)), session))
            {
                Some((false, session)) => session.play(interval, self, &clock, report)?,
                idle => {
                    report(if idle.is_some() { News::Paused } else { News::Waiting });
                    std::thread::sleep(Duration::from_secs_f64((interval / 2.0).min(NAP_SECONDS)));
                }
            }
        }
        Ok(ExitReason::Interrupted)
    }

    /// Takes up the weights that a `heartbeat` announces. The inner error says why they cannot be read just now.
    fn follow(
        &self,
        heartbeat: &Heartbeat,
        session: &mut Option<Session>,
        report: &mut dyn FnMut(News<'_>),
    ) -> Result<Result<()>> {
        if session.as_ref().is_some_and(|session| Some(session.self_play.steps()) == heartbeat.steps) {
            return Ok(Ok(()));
        }
        let ModelFile { model, .. } = match ModelFile::read(&self.folder.published_weights(), self.registry) {
            Ok(file) => file,
            Err(error) => return Ok(Err(error)),
        };
        match session {
            Some(session) => session.self_play.set_network(network(&session.device, session.precision, &model))?,
            None => *session = Some(self.begin_session(heartbeat, &model, report)?),
        }
        Ok(Ok(()))
    }

    /// Every session has a name and a seed of its own, so it needs to know nothing of any other.
    fn begin_session(&self, heartbeat: &Heartbeat, model: &Model, report: &mut dyn FnMut(News<'_>)) -> Result<Session> {
        let rules = model.rules().clone();
        let config = Config {
            seed: unique(),
            threads: rayon::current_num_threads(),
            game: rules.name(),
            network: model.config().clone(),
            ..self.config(Some(heartbeat))?
        };
        let Placement { device, precision, .. } =
            Placement::of_worker(self.device, &config, model, &mut |error| report(News::Warning(error)))?;
        let name = format!("{}.{:016x}", host(), config.seed);
        report(News::Playing { name: &name, game: &config.game, device: &device });
        let run = heartbeat.run.clone();
        Ok(Session {
            posted: heartbeat.config.clone(),
            config: config.workers,
            self_play: SelfPlay::start(&config, &rules, network(&device, precision, model), 0)?,
            delivery: Delivery { run, worker: name, device: device.to_string(), evaluations: 0, seconds: 0.0 },
            shards: 0,
            waiting: Vec::new(),
            rules,
            device,
            precision,
        })
    }

    /// The trainer's, or the defaults until it has posted one.
    fn config(&self, heartbeat: Option<&Heartbeat>) -> Result<Config> {
        let posted = Entry::parse(heartbeat.map_or("", |heartbeat| &heartbeat.config), "the trainer's config")?;
        resolve(&[migrate(posted.settings()), self.overrides.clone()], &Situation::default(), self.registry)
    }

    fn run_is_finished(&self) -> bool {
        let spent = Config::of_run(self.folder, self.registry).and_then(|run| spent_share(self.folder, run.budget));
        spent.is_ok_and(|share| share >= 1.0)
    }
}

impl Session {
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
        let began = clock.seconds();
        let evaluations_before = self.self_play.evaluations();
        let games = self.self_play.play_for(Duration::from_secs_f64(seconds), worker.stop)?;
        self.delivery.evaluations += self.self_play.evaluations() - evaluations_before;
        self.delivery.seconds += clock.seconds() - began;
        if games.is_empty() {
            return Ok(());
        }
        let path = worker.folder.inbox().join(format!("{}-{:06}.h5", self.delivery.worker, self.shards));
        shard::write(&path, &self.rules, &games, Some(&self.delivery))?;
        report(News::Delivered { games: games.len(), steps: self.self_play.steps() });
        self.waiting.push((path, self.delivery.seconds));
        self.shards += 1;
        self.delivery.evaluations = 0;
        self.delivery.seconds = 0.0;
        Ok(())
    }
}

fn network(device: &Device, precision: Precision, model: &Model) -> Network {
    Network { evaluator: device.load_in(precision, model), steps: model.origin.steps }
}

/// The machine's name, fit to stand in a file's name before the first `-`.
fn host() -> String {
    let name = hostname::get().map_or("worker".to_owned(), |name| name.to_string_lossy().into_owned());
    name.chars().take_while(|&c| c != '.').map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).take(32).collect()
}
