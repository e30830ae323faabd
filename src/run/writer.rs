//! A run's folder for a learner from outside the program.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value as Json, json};

use super::archive::{own_name, own_number};
use super::metrics::{Interval, StoredMetrics};
use crate::clock::Clock;
use crate::config::{Config, Progress};
use crate::error::catch_panic;
use crate::evaluation::{self, Benchmark, Table};
use crate::game::{Encoding, Registry, Rules};
use crate::player::PlayerSpec;
use crate::replay::{PlayedGame, shard};
use crate::report::TensorBoard;
use crate::store::{Lock, RunFolder};
use crate::{Batch, Bot, Error, Evaluator, Result, Run, Stop, run};

/// Writes the games and the metrics of an ordinary run, so that the plots, the dashboard and [`Run`](crate::Run) can read
/// what your own learner does. The run has no checkpoints.
///
/// ```
/// use zerokiln::{Config, Model, Run, RunWriter, SelfPlay, Stop, games};
///
/// # let scratch = tempfile::tempdir().unwrap();
/// # let folder = scratch.path();
/// let registry = games::registry();
/// let config = Config::builder().load("tictactoe").build(&registry)?;
/// let evaluator = Model::load("tictactoe", &registry)?.evaluator()?;
///
/// let mut writer = RunWriter::create(&config, folder, &registry)?;
/// for game in SelfPlay::new(&config, evaluator.clone(), &registry)?.play(5, &Stop::new())? {
///     writer.add(game)?;
/// }
/// writer.record(evaluator, &[("policy_loss".to_owned(), 1.5)].into(), &Stop::new())?;
/// assert_eq!(Run::open(folder, &registry)?.metrics()?[0]["games"], 5);
/// # Ok::<(), zerokiln::Error>(())
/// ```
pub struct RunWriter {
    folder: RunFolder,
    config: Config,
    rules: Rules,
    registry: Registry,
    clock: Clock,
    progress: Progress,
    interval: Interval,
    unsaved: Vec<PlayedGame>,
    shards: u64,
    lines: usize,
    tensorboard: TensorBoard,
    _lock: Lock,
}

impl RunWriter {
    /// Begins a run in a folder that is new or empty.
    ///
    /// # Errors
    /// If the folder holds anything, or cannot be written.
    pub fn create(config: &Config, folder: impl Into<PathBuf>, registry: &Registry) -> Result<Self> {
        let folder = RunFolder::new(folder);
        if folder.holds_run() {
            return Err(Error::input(format!(
                "{} holds a run already; choose another folder",
                folder.path().display()
            )));
        }
        let writer = Self::claim(config, folder, registry)?;
        config.save_in(&writer.folder)?;
        Ok(writer)
    }

    /// Continues a run that another writer has begun, from now on with this `config`. `take` gets each of its games, the
    /// oldest first, as a [`ReplayBuffer`](crate::ReplayBuffer) needs them.
    ///
    /// # Errors
    /// If the folder holds no such run, or one of another game; if a shard cannot be read; or if `take` fails.
    pub fn resume(
        config: &Config,
        folder: impl Into<PathBuf>,
        registry: &Registry,
        mut take: impl FnMut(PlayedGame) -> Result<()>,
    ) -> Result<Self> {
        let folder = RunFolder::new(folder);
        let run = Run::open(folder.path(), registry)?;
        let refusal =
            |why: String| Err(Error::input(format!("{} {why}; choose another folder", folder.path().display())));
        if run.config().game != config.game {
            return refusal(format!("is a run of {}, not of {}", run.config().game, config.game));
        }
        if !run.checkpoints()?.is_empty() {
            return refusal("has been trained by zerokiln's own learner".to_owned());
        }

        let mut writer = Self::claim(config, folder, registry)?;
        let last = StoredMetrics::read(&writer.folder)?.pop();
        writer.lines = last.as_ref().map_or(0, |line| line.checkpoint + 1);
        let recorded = last.map_or_else(Progress::default, |line| line.progress);
        writer.progress = Progress { games: 0, positions: 0, ..recorded };
        for game in run.games()? {
            let game = game?;
            writer.count(&game);
            take(game)?;
        }
        let numbers = writer.folder.shard_names()?.into_iter().filter_map(|name| own_number(&name));
        writer.shards = numbers.max().map_or(0, |last| last + 1);
        writer.clock = Clock::starting_at(recorded.seconds);
        writer.interval = Interval::starting_at(writer.progress);
        config.save_in(&writer.folder)?;
        Ok(writer)
    }

    /// The run's totals so far.
    pub fn progress(&self) -> Progress {
        self.progress
    }

    fn count(&mut self, game: &PlayedGame) {
        self.progress.games += 1;
        self.progress.positions += game.samples().count() as u64;
    }

    fn claim(config: &Config, folder: RunFolder, registry: &Registry) -> Result<Self> {
        let rules = config.checked_rules(registry)?;
        let lock = folder.claim()?;
        Ok(Self {
            folder,
            config: config.clone(),
            rules,
            registry: registry.clone(),
            clock: Clock::starting_at(0.0),
            progress: Progress::default(),
            interval: Interval::default(),
            unsaved: Vec::new(),
            shards: 0,
            lines: 0,
            tensorboard: TensorBoard::default(),
            _lock: lock,
        })
    }

    /// Adds a game. A shard is written after every `replay.shard_games`.
    ///
    /// # Errors
    /// If it is not a game of the run's rules, or the shard cannot be written.
    pub fn add(&mut self, game: PlayedGame) -> Result<()> {
        game.check_belongs_to(&self.rules)?;
        self.count(&game);
        self.interval.add_game(&game, self.rules.kind());
        self.unsaved.push(game);
        if self.unsaved.len() >= self.config.replay.shard_games { self.save() } else { Ok(()) }
    }

    /// Sets the totals of training steps and of network evaluations that the next line of metrics reports.
    pub fn set_work(&mut self, steps: u64, evaluations: u64) {
        self.progress.steps = steps;
        self.progress.evaluations = evaluations.max(self.interval.start.evaluations);
    }

    /// Writes the games that are in no shard yet.
    ///
    /// # Errors
    /// If the shard cannot be written.
    pub fn save(&mut self) -> Result<()> {
        if !self.unsaved.is_empty() {
            shard::write(&self.folder.shard(&own_name(self.shards)), &self.rules, &self.unsaved, None)?;
            self.shards += 1;
            self.unsaved.clear();
        }
        Ok(())
    }

    /// Saves the games, plays the benchmark with an evaluator's raw policy, and adds a line of metrics with your own
    /// `numbers`, such as `policy_loss`. It draws the charts again, and returns the line.
    ///
    /// # Errors
    /// If a number has the name of one that is measured here, if the evaluator or the game fails, if a file cannot be
    /// written, or if a stop is requested.
    pub fn record(
        &mut self,
        evaluator: Arc<dyn Evaluator>,
        numbers: &BTreeMap<String, f64>,
        stop: &Stop,
    ) -> Result<Json> {
        self.save()?;
        self.progress.seconds = self.clock.seconds();
        let (opponent, benchmark) = catch_panic(|| self.benchmark(evaluator, stop))?;
        let mut training = self.interval.summary(self.progress);
        training.cache_share = None;
        let labels = json!({"opponent": opponent, "checkpoint": self.lines});
        let parts = [json!(training), json!(self.progress), labels, json!(benchmark)];
        let mut line: Map<_, _> = parts.iter().filter_map(Json::as_object).flat_map(Map::clone).collect();
        for (key, &number) in numbers {
            if line.insert(key.clone(), number.into()).is_some_and(|measured| !measured.is_null()) {
                return Err(Error::input(format!(
                    "`{key}` is measured by the run itself; give your number another name"
                )));
            }
        }
        self.folder.add_metrics(&line)?;
        self.lines += 1;
        self.interval = Interval::starting_at(self.progress);

        let line = Json::from(line);
        self.tensorboard.add(&self.folder, &line)?;
        run::update_plots(&self.folder, &self.registry)?;
        Ok(line)
    }

    fn benchmark(&self, evaluator: Arc<dyn Evaluator>, stop: &Stop) -> Result<(&'static str, Benchmark)> {
        let rules = &self.rules;
        let evaluator = Encoded { evaluator, encoding: self.config.network.encoding(rules.shape()) };
        let raw_policy = Bot::with_evaluator(rules, Arc::new(evaluator), "sims=0")?;
        let (name, baseline) = PlayerSpec::baseline(rules);
        let table =
            Table { rules, players: &[raw_policy.player(), &*baseline.for_game(rules)?], stop, advance: &|| () };
        Ok((name, evaluation::benchmark(table, &evaluation::standard_openings(rules), self.config.seed)?))
    }
}

impl fmt::Debug for RunWriter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RunWriter")
            .field("folder", &self.folder)
            .field("progress", &self.progress)
            .finish_non_exhaustive()
    }
}

/// Shows an evaluator the same planes as self-play does.
struct Encoded {
    evaluator: Arc<dyn Evaluator>,
    encoding: Encoding,
}

impl Evaluator for Encoded {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        batch.encode_as(self.encoding)?;
        self.evaluator.evaluate(batch)
    }

    fn batch_size(&self) -> Option<usize> {
        self.evaluator.batch_size()
    }
}
