//! Beginning a run, or taking it up where its latest checkpoint left it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::archive::Archive;
use super::checkpoint::Checkpoint;
use super::clock::Clock;
use super::coordinator::Coordinator;
use super::counters::Counters;
use super::events::{Event, Log, Start};
use super::judge::Judge;
use super::pacing::Pacing;
use super::placement::Placement;
use super::recovery::{self, LastGood, ShardReader, Warn};
use super::supervised::Supervised;
use super::workers::{Exchange, Heartbeat};
use super::{inventory, run};
use crate::config::{Config, Progress, presets, settings};
use crate::device::{Device, DeviceChoice};
use crate::game::{Registry, Rules, conformance};
use crate::nn::{self, Backend, Model, Precision};
use crate::replay::ImportedGames;
use crate::scheduler::{Learning, Scheduler};
use crate::selfplay::Network;
use crate::store::{Lock, RunFolder};
use crate::threads::in_pool;
use crate::train::Learner;
use crate::{Error, Result, Stop};

/// What to train, and where.
pub struct Request<'a> {
    pub config: Config,
    pub folder: RunFolder,
    /// A MODEL whose weights a new run starts from.
    pub from: Option<PathBuf>,
    pub registry: &'a Registry,
    pub stop: Stop,
}

/// A request that has been found sound, and what it starts from.
pub struct Plan<'a> {
    request: &'a Request<'a>,
    model: Model,
    judge: Judge,
    last_good: LastGood,
    /// That of a run which was there already.
    lock: Option<Lock>,
}

/// A run that is ready to go on.
pub struct Opened {
    pub coordinator: Coordinator,
    pub judge: Judge,
    /// The checkpoints that were saved, but not evaluated, before the last stop.
    pub unevaluated: Vec<usize>,
    pub lock: Lock,
}

impl Request<'_> {
    /// Refuses whatever the request can get wrong, apart from its device, and writes nothing.
    pub fn plan(&self) -> Result<Plan<'_>> {
        let Self { config, folder, from, registry, .. } = self;
        let rules = config.checked_rules(registry)?;
        check_laws(&rules)?;
        config.check_games_in_flight()?;
        config.selfplay.openings.book(&rules)?;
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
        let judge = Judge::new(config, &model, registry)?;
        Ok(Plan { request: self, model, judge, last_good, lock })
    }

    /// Checks a request that another machine will carry out, and gets its folder ready for `workers` that come first.
    pub fn reserve(&self, workers: bool) -> Result<()> {
        let Self { config, folder, .. } = self;
        let Plan { last_good, lock, .. } = self.plan()?;
        let _lock = lock.map_or_else(|| folder.claim(), Ok)?;
        if !folder.holds_run() {
            config.save(&folder.config())?;
        }
        if workers { Heartbeat::first(folder, config, last_good.run_id()).post(folder) } else { Ok(()) }
    }

    /// Charts can be drawn again at any time, so a failure is only a warning.
    pub fn update_plots(&self, log: &mut Log<'_>) {
        let drawn = in_pool(self.config.threads, || run::update_plots(&self.folder, self.registry));
        drawn.unwrap_or_else(|error| log.warn(error));
    }

    /// Drops the lines of metrics that have no checkpoint, and returns the checkpoints that have no line yet.
    fn reconcile_metrics(&self, checkpoints: usize, warn: Warn<'_>) -> Result<Vec<usize>> {
        if let Some(copy) = self.folder.trim_metrics(checkpoints)? {
            warn(Error::input(format!(
                "{} had lines that are damaged or have no whole checkpoint; {} keeps them",
                self.folder.metrics().display(),
                copy.display()
            )));
        }
        let last_line = self.folder.read_metrics()?.pop().and_then(|line| line["checkpoint"].as_u64());
        let first = last_line.map_or(0, |number| number as usize + 1);
        Ok(self
            .folder
            .checkpoint_numbers()?
            .into_iter()
            .filter(|number| (first..checkpoints).contains(number))
            .collect())
    }

    /// The network that was evaluated last, if its checkpoint is still there.
    fn last_evaluated(&self, first_unevaluated: usize) -> Option<Model> {
        Model::load(self.folder.checkpoint(first_unevaluated.checked_sub(1)?), self.registry).ok()
    }

    fn open_dataset(&self, rules: &Rules, warn: Warn<'_>) -> Result<Option<ImportedGames>> {
        let Self { config, folder, registry, stop, .. } = self;
        inventory::report_lost_imports(folder, warn);
        let reader = ShardReader::new(folder, rules, registry);
        let shards = reader.imported_games(stop, warn)?;
        let dataset = ImportedGames::open(shards, rules, registry, &config.records, &config.replay, config.seed)?;
        inventory::list_imports(folder, &HashMap::new())?;
        Ok(dataset)
    }

    fn record_start(&self, run: &Coordinator, training_precision: Precision, log: &mut Log<'_>) -> Result<()> {
        // Until it has a checkpoint, a run's config is at most what `import` has proposed.
        let continues = run.counters.checkpoints > 0;
        if continues {
            settings::check_complete(&self.folder, &self.config).unwrap_or_else(|error| log.warn(error));
        }
        let before = settings::of_run(&self.folder, self.registry).ok().filter(|_| continues);
        let start = Start {
            progress: run.counters.progress,
            seed: self.config.seed,
            threads: run.scheduler.threads(),
            device: run.device.to_string(),
            precision: run.precision,
            training_precision,
            tower: [run.model.config().blocks, run.model.config().channels],
            build: nn::current_build(),
            from: self.from.as_ref().filter(|_| !continues).map(|path| path.display().to_string()),
            records: run.supervised.as_ref().map(|Supervised { dataset, .. }| [dataset.games, dataset.positions]),
            changes: before.map(|before| self.config.differences_from(&before)).unwrap_or_default(),
        };
        self.config.save(&self.folder.config())?;
        self.folder.add_start(&start)?;
        log.report(Event::Started(&start));
        Ok(())
    }
}

impl Plan<'_> {
    /// That of the checkpoint from which the run continues.
    pub fn progress(&self) -> Progress {
        self.last_good.checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.state.progress).unwrap_or_default()
    }

    pub fn open(self, log: &mut Log<'_>) -> Result<Opened> {
        let Self { request, model, mut judge, mut last_good, lock } = self;
        let Request { config, folder, registry, stop, .. } = request;
        let rules = model.rules();
        let continues = last_good.checkpoint.is_some();
        let Placement { device, precision, train } =
            Placement::of_trainer(config, &model, continues, &mut |error| log.warn(error))?;
        let lock = lock.map_or_else(|| folder.claim(), Ok)?;
        log.open(folder)?;
        let warn = &mut |error| log.warn(error);

        let heartbeat = Heartbeat::first(folder, config, last_good.run_id());
        let mut counters = Counters::default();
        let mut learner = Learner::new(&train, &device, model.clone());
        let reader = ShardReader::new(folder, rules, registry);
        inventory::sort_out(&reader, last_good.shards(), stop, warn)?;
        last_good.disorder.mend(folder, warn)?;
        let mut archive = Archive::new(reader, &config.replay, &heartbeat.run);
        if let Some((Checkpoint { training, state, .. }, path)) = last_good.checkpoint {
            if let Some(from) = &request.from {
                warn(Error::input(format!("the run continues with its own weights, not those of {}", from.display())));
            }
            counters = Counters::after(&state);
            learner.restore(training, state.progress.steps).map_err(|error| error.at(path.display()))?;
            archive.restore(state.shards, state.progress.positions, stop, warn)?;
        }
        let unevaluated = request.reconcile_metrics(counters.checkpoints, warn)?;
        archive.adopt_new_shards(|shard| counters.count_shard(shard, config), stop, warn)?;
        let mut dataset = request.open_dataset(rules, warn)?;

        judge.device = device.clone();
        judge.held_out = dataset.as_mut().map(|dataset| std::mem::take(&mut dataset.validation)).unwrap_or_default();
        if let Some(previous) = unevaluated.first().and_then(|&first| request.last_evaluated(first)) {
            judge.previous = previous;
        }

        let Progress { games, steps, seconds, .. } = counters.progress;
        let network = Network { evaluator: device.load_in(precision, &model), steps };
        let setup = config.self_play_setup(rules, games)?;
        let learning = Learning::new(learner, config.sampler(rules));
        let coordinator = Coordinator {
            scheduler: Scheduler::start(config.threads, setup, network.evaluator.batch_size(), Some(learning))?,
            pacing: Pacing::default(),
            exchange: Exchange::new(folder, heartbeat, seconds),
            supervised: dataset.map(|dataset| Supervised::new(dataset, config)),
            clock: Clock::starting_at(seconds),
            config: config.clone(),
            folder: folder.clone(),
            stop: stop.clone(),
            network: Some(network),
            device,
            precision,
            archive,
            counters,
            model,
        };
        if !coordinator.is_complete() || !unevaluated.is_empty() {
            request.record_start(&coordinator, train.precision, log)?;
        }
        Ok(Opened { coordinator, judge, unevaluated, lock })
    }
}

/// A game with a preset has been tested with the program. Any other might train on nonsense in silence.
fn check_laws(rules: &Rules) -> Result<()> {
    const GAMES: usize = 10;
    presets::first_of(&rules.family()).map_or_else(|| conformance::check_rules(rules, GAMES), |_| Ok(()))
}

/// Finds what would keep a new run of a checked `config` from starting on any machine, and writes nothing.
pub fn rehearse(config: &Config, registry: &Registry) -> Result<()> {
    config.check_games_in_flight()?;
    let model = untrained(config, registry)?;
    config.selfplay.openings.book(model.rules())?;
    Judge::new(config, &model, registry).map(drop)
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

fn borrow_weights(path: &Path, config: &Config, rules: &Rules, registry: &Registry) -> Result<Model> {
    let mut model = Model::load(path, registry)?.for_game(rules)?;
    model.origin = nn::Origin::default();
    let needed = config.network_conflicts(&model);
    if needed.is_empty() {
        return Ok(config.grow(&model, 0, 0.0).unwrap_or(model));
    }
    Err(Error::input(format!("{} needs {}; change that with --set", path.display(), needed.join(" and "))))
}
