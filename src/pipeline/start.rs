//! Beginning a run, or taking it up where its latest checkpoint left it.

use std::fs::File;
use std::path::Path;

use serde::Serialize;

use super::archive::Archive;
use super::checkpoint::{Checkpoint, Progress};
use super::clock::Clock;
use super::recovery::{self, LastGood};
use super::workers::{Bulletin, Exchange};
use super::{Config, Event, Judge, Ledger, Log, Run, presets, settings, speed};
use crate::game::{Registry, Rules, conformance};
use crate::nn::{Device, DeviceChoice, Model, Precision};
use crate::player::load_model;
use crate::replay::Lessons;
use crate::store::{Build, RunFolder};
use crate::{Error, Result};

/// What to train, and where.
pub struct Request<'a> {
    pub config: Config,
    pub folder: RunFolder,
    /// A MODEL whose weights a new run starts from.
    pub from: Option<&'a Path>,
    pub draws_plots: bool,
    pub registry: &'a Registry,
}

/// A line of `starts.jsonl`.
#[derive(Clone, Debug, Serialize)]
pub struct Start {
    #[serde(flatten)]
    pub progress: Progress,
    pub seed: u64,
    pub threads: usize,
    pub device: String,
    pub precision: Precision,
    #[serde(flatten)]
    pub build: Build,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The imported games for training, and their positions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<[u64; 2]>,
    /// How the config differs from that of the start before.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<String>,
}

/// A request that has been found sound, and what it starts from.
struct Plan {
    model: Model,
    judge: Judge,
    last_good: LastGood,
    /// That of a run which was there already.
    lock: Option<File>,
}

impl Request<'_> {
    /// Refuses whatever the request can get wrong, apart from its device, and writes nothing.
    fn plan(&self) -> Result<Plan> {
        let Self { config, folder, from, registry, .. } = self;
        let rules = registry.rules(&config.game)?;
        check_laws(&rules)?;
        let lock = folder.holds_run().then(|| folder.claim()).transpose()?;
        let last_good = lock.as_ref().map(|_| recovery::last_good_checkpoint(folder, registry));
        let last_good = last_good.transpose()?.unwrap_or_default();
        let model = match (&last_good.checkpoint, from) {
            (Some((checkpoint, _)), _) => {
                checkpoint.check_continues_as(config).map_err(|error| error.at(folder.path().display()))?;
                checkpoint.model.clone()
            }
            (None, Some(path)) => borrow_weights(path, config, &rules, registry).map_err(|error| error.at("--from"))?,
            (None, None) => untrained(config, registry)?,
        };
        let judge = Judge::new(&config.evaluation, &model, config.seed, registry)?;
        Ok(Plan { model, judge, last_good, lock })
    }
}

/// Checks a request that another machine will carry out, and gets its folder ready for `workers` that come first.
pub fn reserve(request: &Request<'_>, workers: bool) -> Result<()> {
    let (Plan { last_good, lock, .. }, Request { config, folder, .. }) = (request.plan()?, request);
    let _lock = lock.map_or_else(|| folder.claim(), Ok)?;
    if !folder.holds_run() {
        config.save(&folder.config())?;
    }
    let state = last_good.checkpoint.as_ref().map(|(checkpoint, _)| &checkpoint.state);
    if workers { Bulletin::opening(folder, config, state).post(folder) } else { Ok(()) }
}

impl Run {
    pub(super) fn open(request: Request<'_>, log: &mut Log<'_>) -> Result<Self> {
        let Plan { model, judge, last_good: LastGood { checkpoint, damaged }, lock } = request.plan()?;
        let (Request { config, folder, mut from, draws_plots, registry }, rules) = (request, model.rules().clone());
        let before = checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.origin.device.as_str());
        let device = open_device(&config, &model, before, |error| log.warn(error))?;
        let precision = device.precision(config.selfplay.precision, &model)?;
        let lock = lock.map_or_else(|| folder.claim(), Ok)?;
        log.open(&folder)?;
        let warn = &mut |error| log.warn(error);
        if let Some(path) = from.take_if(|_| checkpoint.is_some()) {
            warn(Error::input(format!("the run continues with its own weights, not those of {}", path.display())));
        }

        let state = checkpoint.as_ref().map(|(checkpoint, _)| &checkpoint.state);
        let mut ledger = state.map(Ledger::after).unwrap_or_default();
        let clock = Clock::starting_at(ledger.progress.seconds);
        let exchange = Exchange::new(Bulletin::opening(&folder, &config, state), ledger.progress.seconds);
        let mut trainer = config.trainer(&device, model);
        let mut archive = Archive::new(&folder, &rules, &config.replay, exchange.run_id());
        if let Some((Checkpoint { training, state, .. }, path)) = checkpoint {
            trainer.restore(training, state.progress.steps).map_err(|error| error.at(path.display()))?;
            archive.restore(state.shards, state.progress.positions, warn)?;
        }
        if let Some(copy) = folder.trim_metrics(ledger.checkpoints, !damaged.is_empty())? {
            let (metrics, copy) = (folder.metrics().display().to_string(), copy.display());
            warn(Error::input(format!(
                "{metrics} had lines that are damaged or have no whole checkpoint; {copy} keeps them"
            )));
        }
        let last_line = folder.read_metrics()?.pop().and_then(|line| line["checkpoint"].as_u64());
        ledger.is_recorded = last_line.is_some_and(|number| number + 1 == ledger.checkpoints as u64);
        damaged.iter().try_for_each(|(path, error)| recovery::set_aside(&folder, path, error, warn))?;
        archive.adopt_new_shards(|shard| ledger.count_shard(shard, config.train.reuse), warn)?;
        let imported = recovery::imported_games(&folder, &rules, warn)?;
        let lessons = Lessons::open(imported, &rules, (&config.records, &config.replay), config.seed)?;

        let self_play = config.self_play(&rules, ledger.progress.games);
        let run = Self {
            config,
            folder,
            judge,
            draws_plots,
            device,
            precision,
            trainer,
            self_play,
            archive,
            exchange,
            lessons,
            ledger,
            clock,
            plotted: None,
            _lock: lock,
        };
        if !run.is_finished() || run.ledger.has_news() {
            if run.ledger.checkpoints > 0 {
                settings::check_complete(&run.folder, &run.config).unwrap_or_else(|error| log.warn(error));
            }
            log.report(Event::Started(&run.record_start(from, registry)?));
        }
        Ok(run)
    }

    fn record_start(&self, from: Option<&Path>, registry: &Registry) -> Result<Start> {
        // Until it has a checkpoint, a run's config is at most what `import` has proposed.
        let before = settings::of_run(&self.folder, registry).ok().filter(|_| self.ledger.checkpoints > 0);
        let start = Start {
            progress: self.ledger.progress,
            seed: self.config.seed,
            threads: rayon::current_num_threads(),
            device: self.device.to_string(),
            precision: self.precision,
            build: Build::current(),
            from: from.map(|path| path.display().to_string()),
            records: self.lessons.as_ref().map(|lessons| [lessons.games, lessons.positions]),
            changes: before.map(|before| self.config.differences_from(&before)).unwrap_or_default(),
        };
        self.config.save(&self.folder.config())?;
        self.folder.add_start(&start)?;
        Ok(start)
    }
}

/// A game with a preset has been tested with the program. Any other might train on nonsense in silence.
fn check_laws(rules: &Rules) -> Result<()> {
    const GAMES: usize = 10;
    presets::first_of(&rules.family()).map_or_else(|| conformance::check_rules(rules, GAMES), |_| Ok(()))
}

/// Finds what would keep a new run of a checked `config` from starting on any machine, and writes nothing.
pub fn rehearse(config: &Config, registry: &Registry) -> Result<()> {
    Judge::new(&config.evaluation, &untrained(config, registry)?, config.seed, registry).map(drop)
}

/// The same for this machine's device.
pub fn check_device(config: &Config, registry: &Registry) -> Result<()> {
    match config.device {
        DeviceChoice::Auto => Ok(()),
        choice => Device::open(choice, &untrained(config, registry)?, drop).map(drop),
    }
}

fn untrained(config: &Config, registry: &Registry) -> Result<Model> {
    Ok(Model::random(&registry.rules(&config.game)?, &config.network, config.seed))
}

/// Under `auto` a new run times both devices at its own work, and one that continues keeps the device from `before`.
fn open_device(config: &Config, model: &Model, before: Option<&str>, warn: impl FnOnce(Error)) -> Result<Device> {
    match (config.device, before) {
        (DeviceChoice::Auto, Some(before)) if before.starts_with("cpu") => Device::open(DeviceChoice::Cpu, model, warn),
        // Counting the GPU as the faster keeps it for as long as it works.
        (choice, Some(_)) => Device::open_for(choice, model, |device| Ok(f64::from(device.tuned().is_some())), warn),
        (choice, None) => Device::open_for(choice, model, |device| speed::per_position(config, model, device), warn),
    }
}

fn borrow_weights(path: &Path, config: &Config, rules: &Rules, registry: &Registry) -> Result<Model> {
    let model = load_model(path, registry)?.0.model.for_game(rules)?;
    let needed = Config { network: model.config().clone(), ..config.clone() }.differences_from(config);
    if needed.is_empty() {
        return Ok(model);
    }
    Err(Error::input(format!("{} needs {}; change that with --set", path.display(), needed.join(" and "))))
}
