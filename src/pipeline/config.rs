//! A run's whole configuration. Each stage owns the struct of its section.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::checkpoint::Progress;
use super::evaluation::EvaluationConfig;
use super::limits;
use super::retention::RetentionConfig;
use super::workers::WorkersConfig;
use crate::error::{BadValue, in_range};
use crate::game::{Colours, Registry, Rules, Side};
use crate::nn::{Device, DeviceChoice, Model, NetworkConfig};
use crate::replay::{AugmentConfig, RecordsConfig, ReplayConfig, Sampler};
use crate::search::SearchConfig;
use crate::selfplay::{Openings, SelfPlay, SelfPlayConfig, Setup, Wanted};
use crate::slurm::SlurmConfig;
use crate::store;
use crate::train::{TrainConfig, Trainer};

pub const MAX_THREADS: usize = 1024;

/// The default of every key is its value in the preset `gomoku9`, where the game's own defaults leave it out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// A GAME string.
    pub game: String,
    pub seed: u64,
    /// 0 means one for each core.
    pub threads: usize,
    pub device: DeviceChoice,
    pub budget: Budget,
    pub network: NetworkConfig,
    pub search: SearchConfig,
    pub selfplay: SelfPlayConfig,
    pub augment: AugmentConfig,
    pub replay: ReplayConfig,
    pub records: RecordsConfig,
    pub train: TrainConfig,
    pub evaluation: EvaluationConfig,
    pub retention: RetentionConfig,
    pub workers: WorkersConfig,
    pub slurm: SlurmConfig,
}

/// The `[budget]` section: totals for the run, over all its starts. The first limit to be reached ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub minutes: Option<f64>,
    pub games: Option<u64>,
    /// By the network, for self-play. The batch in which it is reached is finished.
    pub evaluations: Option<u64>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            game: "gomoku:size=9".to_owned(),
            seed: 1,
            threads: 0,
            device: DeviceChoice::Auto,
            budget: Budget { minutes: Some(5.0), ..Budget::default() },
            network: NetworkConfig::default(),
            search: SearchConfig::default(),
            selfplay: SelfPlayConfig::default(),
            augment: AugmentConfig::default(),
            replay: ReplayConfig::default(),
            records: RecordsConfig::default(),
            train: TrainConfig::default(),
            evaluation: EvaluationConfig::default(),
            retention: RetentionConfig::default(),
            workers: WorkersConfig::default(),
            slurm: SlurmConfig::default(),
        }
    }
}

impl Config {
    pub fn check(&self, registry: &Registry) -> Result<(), BadValue> {
        let rules = registry.rules(&self.game).map_err(|error| BadValue::new("game", format!("is wrong: {error}")))?;
        if rules.start().turn().mover().is_none() {
            return Err(BadValue::new("game", "is over before it begins"));
        }
        let mut planes = vec![0.0; rules.shape().inputs()];
        if self.network.colours == Colours::Absolute && !rules.start().encode_colours(Side::First, &mut planes) {
            return Err(BadValue::new("network.colours", format!("is absolute, but {} has no such input", self.game)));
        }
        if self.selfplay.openings == Openings::Benchmark && rules.benchmark_openings().is_empty() {
            return Err(BadValue::new("selfplay.openings", format!("is benchmark, but {} has none", self.game)));
        }
        in_range("threads", self.threads, 0..=MAX_THREADS)?;
        in_range("budget.minutes", self.budget.minutes.unwrap_or_default(), 0.0..=1e7)?;
        self.evaluation.check()?;
        self.network.check()?;
        self.search.check()?;
        self.selfplay.check()?;
        self.augment.check()?;
        self.replay.check()?;
        self.records.check()?;
        self.train.check()?;
        self.retention.check()?;
        self.workers.check()?;
        self.slurm.check()?;
        limits::check(self, &rules)
    }

    /// The share of a run's present stage that has gone: of its lessons, while it `has_records` to learn, and then of
    /// its budget.
    pub fn spent(&self, progress: &Progress, has_records: bool) -> f64 {
        if !has_records || progress.epochs >= self.records.epochs {
            return self.budget.spent(progress);
        }
        (progress.epochs / self.records.epochs)
            .max(Budget { minutes: self.budget.minutes, ..Budget::default() }.spent(progress))
    }

    /// Self-play for a run that already has `games_before`.
    pub fn self_play(&self, rules: &Rules, games_before: u64) -> SelfPlay {
        let (config, search, shift_max) = (self.selfplay.clone(), self.search, self.augment.shift_max);
        SelfPlay::new(Setup {
            rules: rules.clone(),
            encoding: self.network.encoding(rules.shape()),
            config,
            search,
            shift_max,
            seed: self.seed,
            games_before,
        })
    }

    pub fn trainer(&self, device: &Device, model: Model) -> Trainer {
        Trainer::new(
            &self.train,
            device,
            Sampler::new(model.rules(), model.encoding(), &self.augment),
            self.seed,
            model,
        )
    }

    /// Every key that has a value, as `section.name`.
    pub fn entries(&self) -> Vec<(String, toml::Value)> {
        let entries_of = |(name, value): (String, toml::Value)| match value {
            toml::Value::Table(section) => {
                section.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)).collect()
            }
            value => vec![(name, value)],
        };
        self.to_table().into_iter().flat_map(entries_of).collect()
    }

    /// The keys that have one value here and another in `other`, in words.
    pub fn differences_from(&self, other: &Self) -> Vec<String> {
        let (now, before) = (self.entries(), other.entries());
        let shown = |entries: &[(String, toml::Value)], key: &str| {
            entries.iter().find(|(known, _)| known == key).map_or("none".to_owned(), |(_, value)| value.to_string())
        };
        let dropped = before.iter().filter(|(key, _)| now.iter().all(|(known, _)| known != key));
        let difference = |(key, _): &(String, _)| {
            let (new, old) = (shown(&now, key), shown(&before, key));
            (new != old).then(|| format!("`{key}` = {new} instead of {old}"))
        };
        now.iter().chain(dropped).filter_map(difference).collect()
    }

    pub fn save(&self, path: &Path) -> crate::Result<()> {
        store::write_atomically(path, self.to_table().to_string().as_bytes())
    }

    pub fn to_table(&self) -> toml::Table {
        toml::Table::try_from(self).expect("every value came from TOML, and so fits it")
    }
}

impl Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = [
            self.minutes.map(|minutes| format!("{minutes} min")),
            self.games.map(|games| format!("{games} games")),
            self.evaluations.map(|evaluations| format!("{evaluations} evaluations")),
        ];
        f.write_str(&limits.into_iter().flatten().collect::<Vec<_>>().join(" or "))
    }
}

impl Budget {
    /// The share that has gone, 1 or more once the run is over.
    pub fn spent(self, progress: &Progress) -> f64 {
        let limits = [
            self.games.map(|games| (progress.games as f64, games as f64)),
            self.evaluations.map(|evaluations| (progress.evaluations as f64, evaluations as f64)),
            self.minutes.map(|minutes| (progress.seconds, 60.0 * minutes)),
        ];
        limits
            .into_iter()
            .flatten()
            .map(|(used, limit)| if used >= limit { 1.0 } else { used / limit })
            .fold(0.0, f64::max)
    }

    /// One of the limits, as a key of the metrics and the value at which it ends the run.
    pub fn first_limit(self) -> (&'static str, f64) {
        match (self.games, self.evaluations) {
            (Some(games), _) => ("games", games as f64),
            (_, Some(evaluations)) => ("evaluations", evaluations as f64),
            _ => ("seconds", 60.0 * self.minutes.unwrap_or_default()),
        }
    }

    pub fn is_out_of_time(self, seconds: f64) -> bool {
        self.minutes.is_some_and(|minutes| seconds >= 60.0 * minutes)
    }

    pub fn left(self, progress: &Progress) -> Wanted {
        let left = |limit: Option<u64>, used| limit.map_or(u64::MAX, |limit| limit.saturating_sub(used));
        Wanted { games: left(self.games, progress.games), evaluations: left(self.evaluations, progress.evaluations) }
    }
}
