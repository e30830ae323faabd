//! Beginning a run, or taking it up where its latest checkpoint left it.

use std::path::Path;

use serde::Serialize;

use super::archive::Archive;
use super::checkpoint::{Checkpoint, Progress};
use super::clock::Clock;
use super::metrics::Interval;
use super::{Config, Event, Judge, Ledger, Run, presets, settings, speed};
use crate::game::{Registry, Rules, conformance};
use crate::nn::{Device, DeviceChoice, Model, Precision};
use crate::player::load_model;
use crate::replay::Lessons;
use crate::store::{self, Build, RunFolder};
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

impl Run {
    /// Everything that the request can get wrong is refused before anything is written.
    pub(super) fn open(
        Request { config, folder, mut from, draws_plots, registry }: Request<'_>,
        report: &mut dyn FnMut(Event<'_>),
    ) -> Result<Self> {
        let rules = registry.rules(&config.game)?;
        check_laws(&rules)?;
        let early_lock = folder.holds_run().then(|| folder.claim()).transpose()?;
        let latest = if early_lock.is_some() { folder.latest_checkpoint()? } else { None };
        let advise =
            |error| Error::input(format!("{error}\nMove it out of the folder to continue from the checkpoint before."));
        let checkpoint = latest.as_ref().map(|path| Checkpoint::read(path, registry).map_err(advise)).transpose()?;
        if let Some(path) = from.take_if(|_| checkpoint.is_some()) {
            report(Event::Warning(&Error::input(format!(
                "the run continues with its own weights, not those of {}",
                path.display()
            ))));
        }
        let model = match (&checkpoint, from) {
            (Some(checkpoint), _) => {
                checkpoint.check_continues_as(&config).map_err(|error| error.at(folder.path().display()))?;
                checkpoint.model.clone()
            }
            (None, Some(path)) => {
                borrow_weights(path, &config, &rules, registry).map_err(|error| error.at("--from"))?
            }
            (None, None) => Model::random(&rules, &config.network, config.seed),
        };
        let judge = Judge::new(&config.evaluation, &model, config.seed, registry)?;
        let before = checkpoint.as_ref().map(|checkpoint| checkpoint.origin.device.as_str());
        let device = open_device(&config, &model, before, |error| report(Event::Warning(&error)))?;
        let precision = device.precision(config.selfplay.precision, &model)?;
        let lock = early_lock.map_or_else(|| folder.claim(), Ok)?;

        let mut trainer = config.trainer(&device, model);
        let (mut ledger, mut shards) = (Ledger::default(), Vec::new());
        if let Some((Checkpoint { training, state, .. }, path)) = checkpoint.zip(latest) {
            trainer.restore(training, state.progress.steps).map_err(|error| error.at(path.display()))?;
            let interval = Interval::starting_at(state.progress);
            ledger = Ledger {
                progress: state.progress,
                samples_due: state.samples_due,
                checkpoints: state.number + 1,
                interval,
            };
            shards = state.shards;
        }
        let clock = Clock::starting_at(ledger.progress.seconds);
        let mut archive = Archive::open(&folder, &rules, &config.replay, shards)?;
        archive.adopt_new_shards(|game| ledger.count(game, config.train.reuse))?;
        let lessons = Lessons::open(folder.imported_shards()?, &rules, (&config.records, &config.replay), config.seed)?;
        folder.trim_metrics(ledger.checkpoints)?;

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
            lessons,
            ledger,
            clock,
            plotted: None,
            _lock: lock,
        };
        if !run.is_finished() || run.has_news() {
            report(Event::Started(&run.record_start(from, registry)?));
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
        store::write_atomically(&self.folder.config(), self.config.to_table().to_string().as_bytes())?;
        self.folder.add_start(&start)?;
        Ok(start)
    }
}

/// A game with a preset has been tested with the program. Any other might train on nonsense in silence.
fn check_laws(rules: &Rules) -> Result<()> {
    const GAMES: usize = 10;
    presets::first_of(&rules.family()).map_or_else(|| conformance::check_rules(rules, GAMES), |_| Ok(()))
}

/// Finds what would keep a new run of a checked `config` from starting, and writes nothing.
pub fn rehearse(config: &Config, registry: &Registry) -> Result<()> {
    let model = Model::random(&registry.rules(&config.game)?, &config.network, config.seed);
    Judge::new(&config.evaluation, &model, config.seed, registry)?;
    if config.device == DeviceChoice::Auto { Ok(()) } else { Device::open(config.device, &model, drop).map(drop) }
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
