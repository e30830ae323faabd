//! Beginning a run, or taking it up where its latest checkpoint left it.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::coordinator::Coordinator;
use super::events::{Event, Log, Start};
use super::pacing::Pacing;
use super::plan::{Plan, Preview, Venue};
use super::supervised::Supervised;
use crate::clock::Clock;
use crate::cluster::{Exchange, Heartbeat};
use crate::config::recipe::Machine;
use crate::config::{Config, DeviceChoice, Progress, presets};
use crate::device::Device;
use crate::device::placement::Placement;
use crate::evaluation::checkpoints::CheckpointEvaluator;
use crate::game::{Registry, Rules, conformance};
use crate::learner::Learner;
use crate::nn::{self, Model, Precision};
use crate::player::PlayerSpec;
use crate::replay::{ImportedGames, Sampler};
use crate::run::archive::{self, Archive};
use crate::run::checkpoint::Checkpoint;
use crate::run::counters::Counters;
use crate::run::metrics::StoredMetrics;
use crate::run::recovery::{self, LastGood, ShardReader, Warn};
use crate::run::starts::{self, Goal, OPERATING_KEYS, StoredStart, concerns};
use crate::run::{self, fingerprint, inventory};
use crate::scheduler::{Learning, Scheduler};
use crate::selfplay::{Network, Setup};
use crate::store::{Lock, RunFolder};
use crate::threads::{self, in_pool};
use crate::{Error, Result, Stop};

/// What to train, and where.
#[derive(Clone)]
pub struct Request<'a> {
    pub config: Config,
    pub folder: RunFolder,
    /// A MODEL whose weights a new run starts from.
    pub from: Option<PathBuf>,
    /// The keys that options such as `--set` have given, which a CONFIG does not undo later.
    pub overrides: Vec<String>,
    pub registry: &'a Registry,
    pub stop: Stop,
}

/// A request that has been found sound, and what it starts from.
pub struct Prepared<'a> {
    /// With the config of the plan.
    request: Request<'a>,
    model: Model,
    start_checkpoint: Option<usize>,
    machine: Option<Machine>,
    evaluator: CheckpointEvaluator,
    last_good: LastGood,
    /// The lock of a run that was there already.
    lock: Option<Lock>,
}

/// A run that is ready to go on.
pub struct Opened<'a> {
    pub request: Request<'a>,
    pub coordinator: Coordinator,
    pub evaluator: CheckpointEvaluator,
    pub start_checkpoint: Option<usize>,
    /// The checkpoints that were saved, but not evaluated, before the last stop.
    pub unevaluated: Vec<usize>,
    pub lock: Lock,
}

impl<'a> Request<'a> {
    /// Refuses whatever the request can get wrong, apart from its device, and writes nothing.
    pub fn prepare(&self, venue: Venue) -> Result<Prepared<'a>> {
        self.check_has_no_other_learner()?;
        let lock = self.folder.holds_run().then(|| self.folder.claim()).transpose()?;
        Ok(Prepared { lock, ..self.prepare_unclaimed(venue)? })
    }

    /// How the run would start here and now. Another trainer may be at work in its folder.
    pub fn preview(&self) -> Result<Preview> {
        self.folder.check_vacant_or_run()?;
        self.check_has_no_other_learner()?;
        let Prepared { request, machine, last_good, .. } = self.prepare_unclaimed(Venue::Here)?;
        let progress = last_good.checkpoint.map(|(checkpoint, _)| checkpoint.state.progress);
        let changes = if progress.is_some() { request.changes()? } else { Vec::new() };
        // Whether imported games are left to learn shows only when they are read.
        let has_imports = !self.folder.imported_shards()?.is_empty();
        if !has_imports && progress.is_some_and(|progress| Goal::of(&request.config).is_reached(&progress)) {
            request.check_nothing_is_asked(&changes, false)?;
        }
        Ok(Preview { config: request.config, machine, progress, changes })
    }

    /// How the config and its openings differ from those of the run's last start.
    fn changes(&self) -> Result<Vec<String>> {
        let stored = Config::of_run(&self.folder, self.registry);
        let mut changes = stored.map(|stored| self.config.differences_from(&stored)).unwrap_or_default();
        let books = StoredStart::last(&self.folder).openings.zip(self.openings_fingerprint()?);
        if books.is_some_and(|(before, now)| before != now) {
            changes.push("`selfplay.openings` with other openings than before".to_owned());
        }
        Ok(changes)
    }

    fn openings_fingerprint(&self) -> Result<Option<String>> {
        let rules = self.registry.rules(&self.config.game)?;
        Ok(fingerprint::of_openings(&self.config.selfplay.openings.book(&rules)?))
    }

    /// The MODEL to start from, unless the run has begun from just that.
    fn other_source(&self) -> Option<&Path> {
        self.from.as_deref().filter(|from| starts::source_model(&self.folder).as_deref() != Some(from))
    }

    /// A finished run cannot follow new settings, and must not pass for one that had them.
    fn check_nothing_is_asked(&self, changes: &[String], has_unevaluated: bool) -> Result<()> {
        let harmless = [&OPERATING_KEYS[..], &["budget"], if has_unevaluated { &["evaluation"] } else { &[] }].concat();
        let mut asked: Vec<_> = changes.iter().filter(|change| !concerns(change, &harmless)).cloned().collect();
        asked.extend(self.other_source().map(|from| format!("the weights of {}", from.display())));
        if asked.is_empty() {
            return Ok(());
        }
        Err(Error::input(format!(
            "{} has finished already, so it cannot have {}; start another run with --run, or give this one a larger budget",
            self.folder.path().display(),
            asked.join(" and ")
        )))
    }

    /// A trainer records its start before it plays, so games without a start are those of a [`RunWriter`](crate::RunWriter).
    fn check_has_no_other_learner(&self) -> Result<()> {
        let folder = &self.folder;
        if !folder.holds_run() {
            return Ok(());
        }
        let has_played =
            folder.metrics().exists() || folder.shard_names()?.iter().any(|name| archive::own_number(name).is_some());
        if has_played && !folder.starts().exists() && folder.checkpoint_numbers()?.is_empty() {
            return Err(Error::input(format!(
                "{} holds the games of a learner of your own, and no checkpoint to go on from; choose another folder \
                 with --run, into which `import` can copy those games",
                folder.path().display()
            )));
        }
        Ok(())
    }

    fn prepare_unclaimed(&self, venue: Venue) -> Result<Prepared<'a>> {
        let Self { folder, registry, .. } = self;
        let rules = self.config.checked_rules(registry)?;
        check_laws(&rules)?;
        if folder.holds_run() {
            starts::check_rules(folder, &rules)?;
        }
        let last_good = folder.holds_run().then(|| recovery::last_good_checkpoint(folder, registry));
        let last_good = last_good.transpose()?.unwrap_or_default();
        let last = last_good.checkpoint.as_ref().map(|(checkpoint, _)| checkpoint);
        let Plan { config, model, start_checkpoint, machine } = Plan::new(self, rules.clone(), last, venue)?;
        config.check_games_in_flight()?;
        config.selfplay.openings.book(&rules)?;
        let evaluator = CheckpointEvaluator::new(&config, &model, registry)?;
        let request = Self { config, ..self.clone() };
        Ok(Prepared { request, model, start_checkpoint, machine, evaluator, last_good, lock: None })
    }

    /// Checks a request that another machine will carry out, and gets its folder ready for `workers` that come first.
    pub fn reserve(&self, workers: bool) -> Result<()> {
        let Prepared { request: Self { config, folder, .. }, last_good, lock, .. } = self.prepare(Venue::Elsewhere)?;
        let _lock = lock.map_or_else(|| folder.claim(), Ok)?;
        if !folder.holds_run() {
            config.save_in(&folder)?;
        }
        if workers { Heartbeat::first(&folder, &config, last_good.run_id()).post(&folder) } else { Ok(()) }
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
        let last_line = StoredMetrics::read(&self.folder)?.pop();
        let first = last_line.map_or(0, |line| line.checkpoint + 1);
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

    fn record_start(
        &self,
        run: &Coordinator,
        training_precision: Precision,
        start_checkpoint: Option<usize>,
        log: &mut Log<'_>,
    ) -> Result<()> {
        // Until it has a checkpoint, a run's config is at most what `import` has proposed.
        let continues = run.counters.checkpoints > 0;
        if continues {
            self.config.check_stored_whole(&self.folder).unwrap_or_else(|error| log.warn(error));
        }
        let model = run.weights.template();
        let network = model.config();
        let mut overrides = BTreeSet::from_iter(StoredStart::last(&self.folder).overrides);
        overrides.extend(self.overrides.iter().cloned());
        let start = Start {
            progress: run.counters.progress,
            seed: self.config.seed,
            threads: run.scheduler.threads(),
            device: run.device.to_string(),
            config: self.config.clone(),
            baseline: PlayerSpec::baseline(model.rules()).0,
            players: model.rules().players(),
            began_from_model: model.origin.inherited.is_some(),
            id: run.exchange.run_id().to_owned(),
            goal: Goal::of(&self.config),
            rules: fingerprint::of_rules(model.rules()),
            openings: self.openings_fingerprint()?,
            overrides: overrides.into_iter().collect(),
            start_checkpoint,
            precision: run.precision,
            training_precision,
            tower: [network.blocks, network.channels],
            build: nn::current_build(),
            from: self.from.as_ref().filter(|_| !continues).map(|path| path.display().to_string()),
            records: run.supervised.as_ref().map(|Supervised { dataset, .. }| [dataset.games, dataset.positions]),
            changes: if continues { self.changes()? } else { Vec::new() },
        };
        self.config.save_in(&self.folder)?;
        self.folder.add_start(&start)?;
        log.report(Event::Started(&start));
        Ok(())
    }
}

impl<'a> Prepared<'a> {
    /// The progress of the checkpoint from which the run continues.
    pub fn progress(&self) -> Progress {
        self.last_good.checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.state.progress).unwrap_or_default()
    }

    pub fn open(self, log: &mut Log<'_>) -> Result<Opened<'a>> {
        let Self { request, model, start_checkpoint, mut evaluator, mut last_good, lock, .. } = self;
        let Request { config, folder, registry, stop, .. } = &request;
        let rules = model.rules();
        let continues = last_good.checkpoint.is_some();
        let Placement { device, precision, train } =
            Placement::of_trainer(config, &model, continues, &mut |error| log.warn(error))?;
        let lock = lock.map_or_else(|| folder.claim(), Ok)?;
        log.open(folder)?;
        let warn = &mut |error| log.warn(error);

        let heartbeat = Heartbeat::first(folder, config, last_good.run_id());
        let mut counters = Counters::default();
        let pool = threads::pool(config.threads)?;
        let mut learner = Learner::new(&train, &device, model.clone(), pool.current_num_threads());
        let reader = ShardReader::new(folder, rules, registry);
        inventory::sort_out(&reader, last_good.shards(), stop, warn)?;
        last_good.disorder.mend(folder, warn)?;
        let mut archive = Archive::new(reader, &config.replay, &heartbeat.run);
        if let Some((Checkpoint { training, state, .. }, path)) = last_good.checkpoint {
            if let Some(from) = request.other_source() {
                warn(Error::input(format!("the run continues with its own weights, not those of {}", from.display())));
            }
            counters = Counters::after(&state);
            learner.restore(training, state.progress.steps).map_err(|error| error.at(path.display()))?;
            archive.restore(state.shards, state.progress.positions, stop, warn)?;
        }
        let unevaluated = request.reconcile_metrics(counters.checkpoints, warn)?;
        archive.adopt_new_shards(|shard| counters.count_shard(shard, config), stop, warn)?;
        let mut dataset = request.open_dataset(rules, warn)?;

        evaluator.device = device.clone();
        evaluator.held_out =
            dataset.as_mut().map(|dataset| std::mem::take(&mut dataset.validation)).unwrap_or_default();
        if let Some(previous) = unevaluated.first().and_then(|&first| request.last_evaluated(first)) {
            evaluator.previous = previous;
        }

        let Progress { games, steps, seconds, .. } = counters.progress;
        let weights = learner.weights();
        let network = Network { evaluator: weights.evaluator(precision), steps };
        let setup = Setup::new(config, rules, games)?;
        let learning = Learning::new(learner, Sampler::of_run(config, rules));
        let coordinator = Coordinator {
            scheduler: Scheduler::start(pool, setup, network.evaluator.batch_size(), Some(learning))?,
            pacing: Pacing::default(),
            exchange: Exchange::new(folder, heartbeat, seconds),
            supervised: dataset.map(|dataset| Supervised::new(dataset, config)),
            clock: Clock::starting_at(seconds),
            config: config.clone(),
            folder: folder.clone(),
            stop: stop.clone(),
            verifies_games: !presets::is_built_in(rules),
            network: Some(network),
            device,
            precision,
            archive,
            counters,
            weights,
        };
        let mut has_work = !unevaluated.is_empty();
        if coordinator.is_complete() {
            let changes = request.changes()?;
            request.check_nothing_is_asked(&changes, !unevaluated.is_empty())?;
            has_work |= changes.iter().any(|change| concerns(change, &["retention"]));
        }
        if has_work || !coordinator.is_complete() {
            request.record_start(&coordinator, train.precision, start_checkpoint, log)?;
        }
        Ok(Opened { request, coordinator, evaluator, start_checkpoint, unevaluated, lock })
    }
}

/// A game that is not built in might train on nonsense in silence.
fn check_laws(rules: &Rules) -> Result<()> {
    const GAMES: usize = 10;
    if presets::is_built_in(rules) { Ok(()) } else { conformance::check_rules(rules, GAMES) }
}

/// Finds what would keep a new run of a checked `config` from starting on any machine, and writes nothing.
pub fn rehearse(config: &Config, registry: &Registry) -> Result<()> {
    config.check_games_in_flight()?;
    let model = untrained(config, registry)?;
    config.selfplay.openings.book(model.rules())?;
    CheckpointEvaluator::new(config, &model, registry).map(drop)
}

/// Finds what would keep a new run from starting on this machine's device.
pub fn check_device(config: &Config, registry: &Registry) -> Result<()> {
    match config.device {
        DeviceChoice::Auto => Ok(()),
        choice => Device::open(choice, &untrained(config, registry)?, drop).map(drop),
    }
}

fn untrained(config: &Config, registry: &Registry) -> Result<Model> {
    Ok(Model::random(&registry.rules(&config.game)?, &config.network, config.seed))
}
