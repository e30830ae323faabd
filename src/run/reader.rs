//! Reading what a run has left in its folder.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::archive::{own_name, own_number};
use super::checkpoint::ShardEntry;
use super::metrics::StoredMetrics;
use super::{inventory, recovery, starts};
use crate::config::{Budget, Config};
use crate::game::{Registry, Rules};
use crate::nn::checkpoint_files;
use crate::replay::{Dataset, PlayedGame, ReplayBuffer, shard};
use crate::report::{self, Against, Probe, Series};
use crate::store::{self, RunFolder};
use crate::{Error, Result, Stop};

/// A stray file with a huge number must not flood the warnings.
const MOST_GAPS: usize = 100;

/// A run's folder, for reading. It may be in training meanwhile. [`Model::load`](crate::Model::load) reads its network.
///
/// ```
/// use zerokiln::game::Side;
/// use zerokiln::{Run, games};
///
/// let run = Run::open("tests/data/version-3/run", &games::registry())?;
/// for game in run.games()? {
///     let game = game?;
///     let start = game.variant().unwrap_or(run.rules()).start();
///     println!("{:?}: {}", start.line_names(game.actions()), game.outcome(Side::First));
/// }
/// let samples = run.replay_buffer()?.sample(32)?;
/// assert_eq!(samples.wdl.len(), 32 * 3);
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Run {
    folder: RunFolder,
    config: Config,
    rules: Rules,
    registry: Registry,
}

impl Run {
    /// Reads the run's config.
    ///
    /// # Errors
    /// If the folder holds no run, or its game is not in the `registry`.
    pub fn open(folder: impl Into<PathBuf>, registry: &Registry) -> Result<Self> {
        let folder = RunFolder::new(folder);
        let config = Config::of_run(&folder, registry)?;
        Ok(Self { rules: registry.rules(&config.game)?, folder, config, registry: registry.clone() })
    }

    /// The config with which it was last started.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Its game.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The lines of its `metrics.jsonl`, which `docs/reference/formats.md` explains.
    ///
    /// # Errors
    /// If the file cannot be read.
    pub fn metrics(&self) -> Result<Vec<serde_json::Value>> {
        self.folder.read_metrics()
    }

    /// The files of its checkpoints, the oldest first. Each is a model.
    ///
    /// # Errors
    /// If their folder cannot be read.
    pub fn checkpoints(&self) -> Result<Vec<PathBuf>> {
        checkpoint_files(&self.folder)
    }

    /// Its games, one shard in memory at a time: in the order in which the shards were written.
    /// A copy of a shard is passed over. A shard that cannot be read gives one error in the place of its games, and
    /// [`Self::losses`] names those that are missing.
    ///
    /// # Errors
    /// If the folder of the shards cannot be read, or the game's rules have changed.
    pub fn games(&self) -> Result<impl Iterator<Item = Result<PlayedGame>> + use<>> {
        let rules = self.rules.clone();
        let registry = self.registry.clone();
        let mut seen = HashSet::new();
        starts::check_rules(&self.folder, &rules)?;
        Ok(self.shards()?.into_iter().flat_map(move |path| match shard::read(&path, &rules, &registry) {
            Ok(shard) if !seen.insert(shard.digest) => Vec::new(),
            Ok(shard) => shard.games.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }))
    }

    /// A warning for each shard that the run has had and lost, so that [`Self::games`] lacks its games.
    ///
    /// # Errors
    /// If the folder of the shards cannot be read.
    pub fn losses(&self) -> Result<Vec<Error>> {
        let mut counted = self.counted_shards();
        if self.config.retention.drop_shards {
            // The checkpoint still lists the oldest ones, which were deleted on purpose after it.
            let dropped = counted.iter().take_while(|shard| !self.folder.shard(&shard.name).exists()).count();
            counted.drain(..dropped);
        }
        let gaps = if counted.is_empty() && !self.config.retention.drop_shards { self.gaps()? } else { Vec::new() };
        let loss = |path: PathBuf| Error::input(format!("{} is missing, so its games are left out", path.display()));
        Ok(inventory::missing(&self.folder, counted)?.into_iter().chain(gaps).map(loss).collect())
    }

    /// The shards that are missing between others. Only their numbers tell in a run without checkpoints.
    fn gaps(&self) -> Result<Vec<PathBuf>> {
        let present: BTreeSet<_> = self.folder.shard_names()?.iter().filter_map(|name| own_number(name)).collect();
        let absent = (0..present.last().copied().unwrap_or(0)).filter(|number| !present.contains(number));
        Ok(absent.take(MOST_GAPS).map(|number| self.folder.shard(&own_name(number))).collect())
    }

    /// The oldest first. Copying a folder changes its files' times, so those count only where the checkpoint is silent.
    pub(crate) fn shards(&self) -> Result<Vec<PathBuf>> {
        let counted = self.counted_shards().into_iter().map(|shard| self.folder.shard(&shard.name));
        let places: HashMap<_, _> = counted.zip(1_usize..).collect();
        let own: HashSet<_> = self.folder.shard_names()?.iter().map(|name| self.folder.shard(name)).collect();
        let mut shards = self.folder.all_shards()?;
        shards.sort_by_cached_key(|path| match places.get(path) {
            Some(&place) => (place, None),
            None if own.contains(path) => (usize::MAX, store::written(path)),
            // Imported and shelved shards come first, and are in order.
            None => (0, None),
        });
        Ok(shards)
    }

    /// The shards of the latest checkpoint. The games can be read without it.
    fn counted_shards(&self) -> Vec<ShardEntry> {
        recovery::last_good_checkpoint(&self.folder, &self.registry).unwrap_or_default().shards().to_vec()
    }

    /// The positions of all its [games](Self::games), which it holds in memory as moves and targets.
    ///
    /// # Errors
    /// If a shard cannot be read, or a stop is requested first.
    pub fn dataset(&self, stop: &Stop) -> Result<Dataset> {
        Dataset::read(self.games()?, &self.rules, &self.config, stop)
    }

    /// A buffer to which all its [games](Self::games) have been added, so that it holds the last window of them.
    ///
    /// # Errors
    /// If a shard cannot be read.
    pub fn replay_buffer(&self) -> Result<ReplayBuffer> {
        let mut buffer = ReplayBuffer::of_rules(&self.config, &self.rules);
        for game in self.games()? {
            buffer.add(game?)?;
        }
        Ok(buffer)
    }
}

/// The fraction of a `budget` that a run had spent at its last evaluation.
pub fn spent_share(folder: &RunFolder, budget: Budget) -> Result<f64> {
    Ok(StoredMetrics::read(folder)?.last().map_or(0.0, |line| budget.spent(&line.progress)))
}

/// The probe of the first of some `runs` whose game has one. A run of an unknown game has none.
pub fn charted_probe(runs: &[RunFolder], registry: &Registry) -> Option<Probe> {
    runs.iter().find_map(|run| Run::open(run.path(), registry).ok()?.rules.charted_probe())
}

/// Draws a run's own charts, if it has a line of metrics that they lack.
pub fn update_plots(folder: &RunFolder, registry: &Registry) -> Result<()> {
    if report::is_up_to_date(folder) {
        return Ok(());
    }
    let runs = std::slice::from_ref(folder);
    report::plot(&Series::of_runs(runs)?, Against::Games, charted_probe(runs, registry), &folder.plots()).map(drop)
}
