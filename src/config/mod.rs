//! A run's whole configuration: its keys, and where their values come from.

mod builder;
pub mod document;
mod limits;
pub mod migrate;
pub mod presets;
pub mod recipe;
mod resolve;
mod sections;
mod setting;
pub mod sources;
mod stored;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::builder::ConfigBuilder;
pub use self::recipe::{Situation, evaluation_seconds, game_length};
pub use self::resolve::resolve;
pub use self::sections::*;
pub use self::setting::{Setting, game_in};
pub use self::stored::stored_settings;
use crate::error::{BadValue, in_range};
use crate::game::{Colours, Registry, Rules, Side};
use crate::nn::{Heads, Model, NetworkConfig};
use crate::search::SearchConfig;

pub const MAX_THREADS: usize = 1024;

/// Every setting of a run. `docs/reference/configuration.md` explains the keys; the default is the preset `gomoku9`.
///
/// The keys that nobody has set follow from the game and the budget. [`Training`](crate::Training) adapts those keys to
/// the machine and to a model that it starts from, and a run that continues keeps its own values of them.
///
/// ```
/// use zerokiln::{Config, games};
///
/// let config = Config::builder()
///     .load("connect4")
///     .set("network.blocks", 2)
///     .set("budget.minutes", 1.5)
///     .build(&games::registry())?;
/// assert_eq!(config.get("network.blocks").unwrap(), "2");
/// assert!(config.to_toml().contains("minutes = 1.5"));
/// # Ok::<(), zerokiln::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default = "Config::general", deny_unknown_fields)]
pub struct Config {
    /// A GAME string.
    pub(crate) game: String,
    pub(crate) seed: u64,
    /// 0 means one for each core.
    pub(crate) threads: usize,
    pub(crate) device: DeviceChoice,
    pub(crate) schedule: Schedule,
    pub(crate) budget: Budget,
    pub(crate) network: NetworkConfig,
    pub(crate) search: SearchConfig,
    pub(crate) selfplay: SelfPlayConfig,
    pub(crate) augment: AugmentConfig,
    pub(crate) replay: ReplayConfig,
    pub(crate) records: RecordsConfig,
    pub(crate) train: TrainConfig,
    pub(crate) growth: GrowthConfig,
    pub(crate) evaluation: EvaluationConfig,
    pub(crate) retention: RetentionConfig,
    pub(crate) workers: WorkersConfig,
    pub(crate) slurm: SlurmConfig,
    /// The values that the recipe has given. A key that is absent here, or has another value by now, has been chosen.
    #[serde(skip)]
    pub(crate) defaults: BTreeMap<String, toml::Value>,
}

/// How self-play and training take turns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// Lock step where it makes a run repeat: on a CPU, with a budget in games or evaluations.
    Auto,
    /// In rounds, at the end of which each side waits for the other. The result does not depend on timing.
    LockStep,
    /// Neither side waits unless it is far ahead.
    Async,
}

impl Default for Config {
    fn default() -> Self {
        Self::builder().build(&crate::games::registry()).expect("the first preset is valid")
    }
}

/// Two configs are equal if all their values are, whoever has set them.
impl PartialEq for Config {
    fn eq(&self, other: &Self) -> bool {
        self.to_table() == other.to_table()
    }
}

impl Config {
    /// What the recipe starts from.
    pub(crate) fn general() -> Self {
        Self {
            game: "gomoku:size=9".to_owned(),
            seed: 1,
            threads: 0,
            device: DeviceChoice::Auto,
            schedule: Schedule::Auto,
            budget: Budget { minutes: Some(5.0), ..Budget::default() },
            network: NetworkConfig::default(),
            search: SearchConfig::default(),
            selfplay: SelfPlayConfig::default(),
            augment: AugmentConfig::default(),
            replay: ReplayConfig::default(),
            records: RecordsConfig::default(),
            train: TrainConfig::default(),
            growth: GrowthConfig::default(),
            evaluation: EvaluationConfig::default(),
            retention: RetentionConfig::default(),
            workers: WorkersConfig::default(),
            slurm: SlurmConfig::default(),
            defaults: BTreeMap::new(),
        }
    }

    /// The GAME string of its game.
    pub fn game(&self) -> &str {
        &self.game
    }

    /// The value of a key, as [`ConfigBuilder::set`] takes it; `None` for an unknown key or one that is not set.
    pub fn get(&self, key: &str) -> Option<String> {
        let key = key.to_ascii_lowercase();
        let (_, value) = self.entries().into_iter().find(|(known, _)| *known == key)?;
        Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    /// All of it as the text of a config file.
    pub fn to_toml(&self) -> String {
        self.to_table().to_string()
    }

    /// The defaults of a game, for whatever needs a config and has none.
    pub(crate) fn of_game(rules: &Rules, registry: &Registry) -> crate::Result<Self> {
        Self::builder().layer([Setting::new("game", rules.name(), "the game")]).build(registry)
    }

    /// The settings that somebody has chosen, with the game and the budget.
    pub(crate) fn choices(&self) -> Vec<Setting> {
        let chosen = self.entries().into_iter().filter(|(key, value)| !self.is_default(key, value));
        chosen.map(|(key, value)| Setting::new(&key, value, "the config")).collect()
    }

    /// Its [choices](Self::choices) as the text of a config file.
    pub(crate) fn choices_as_toml(&self) -> String {
        document::write(self.choices().into_iter().map(|setting| (setting.key, setting.value)))
    }

    /// Makes every value a chosen one, so that neither the machine nor a model changes it.
    pub(crate) fn pinned(self) -> Self {
        Self { defaults: BTreeMap::new(), ..self }
    }

    pub(crate) fn is_pinned(&self) -> bool {
        self.defaults.is_empty()
    }

    /// Makes every value a default, except the game and the budget, from which the defaults follow.
    fn with_nothing_chosen(self) -> Self {
        let follows = |(key, _): &(String, _)| key != "game" && !key.starts_with("budget.");
        Self { defaults: self.entries().into_iter().filter(follows).collect(), ..self }
    }

    fn is_default(&self, key: &str, value: &toml::Value) -> bool {
        self.defaults.get(key) == Some(value)
    }

    fn check(&self, rules: &Rules) -> Result<(), BadValue> {
        if !(1..=Side::ALL.len()).contains(&rules.players()) {
            return Err(BadValue::new("game", format!("has {} players, but may have one to six", rules.players())));
        }
        if rules.first_decision().turn().is_over() {
            return Err(BadValue::new("game", "is over before it begins"));
        }
        let mut planes = vec![0.0; rules.shape().inputs()];
        if self.network.colours == Colours::Absolute && !rules.start().encode_colours(Side::First, &mut planes) {
            return Err(BadValue::new("network.colours", format!("is absolute, but {} has no such input", self.game)));
        }
        if let Some(obstacle) = self.ownership_obstacle(rules).filter(|_| self.network.ownership) {
            return Err(BadValue::new("network.ownership", format!("is true, but {obstacle}; set it to false")));
        }
        if self.network.score && (rules.start().score().is_none() || rules.players() != 2) {
            return Err(BadValue::new(
                "network.score",
                format!("is true, but {} keeps no score of two sides", self.game),
            ));
        }
        if self.network.history > 0 && rules.kind().has_chance {
            return Err(BadValue::new(
                "network.history",
                format!("must be 0, as chance makes some moves of {}", self.game),
            ));
        }
        if !self.search.algorithm.suits(rules.kind()) {
            let problem =
                format!("is lookahead, which needs two players, no chance and no scores, unlike {}", self.game);
            return Err(BadValue::new("search.algorithm", problem));
        }
        if self.network.lead && rules.start().komi().is_none() {
            return Err(BadValue::new("network.lead", format!("is true, but {} has no komi", self.game)));
        }
        if ![0, rules.hint_planes()].contains(&self.network.hints) {
            let problem =
                format!("is {}, but {} has {} planes of hints", self.network.hints, self.game, rules.hint_planes());
            return Err(BadValue::new("network.hints", problem));
        }
        if rules.shape().action_planes == 0 && self.network.heads != Heads::Dense {
            return Err(BadValue::new(
                "network.heads",
                format!("must be dense, as no action of {} has a cell", self.game),
            ));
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
        self.growth.check(&self.network)?;
        self.retention.check()?;
        self.workers.check()?;
        self.slurm.check()?;
        limits::check(self, rules)
    }

    /// Why the network cannot learn the ownership, if it cannot.
    fn ownership_obstacle(&self, rules: &Rules) -> Option<&'static str> {
        let has_ownership = rules.start().ownership(Side::First, &mut vec![0.0; rules.shape().cells()]);
        let obstacles = [
            (!has_ownership, "this game has none"),
            (self.network.pooling, "`network.pooling` shrinks the board"),
            (self.augment.translate, "`augment.translate` cannot move it"),
        ];
        obstacles.into_iter().find_map(|(applies, obstacle)| applies.then_some(obstacle))
    }

    /// The fraction of a run's present stage that has gone: of its epochs, while it `has_records` to learn, and then of
    /// its budget.
    pub(crate) fn spent(&self, progress: &Progress, has_records: bool) -> f64 {
        if !has_records || progress.epochs >= self.records.epochs {
            return self.budget.spent(progress);
        }
        (progress.epochs / self.records.epochs)
            .max(Budget { minutes: self.budget.minutes, ..Budget::default() }.spent(progress))
    }

    /// Its game, unless the config is unsound: it may have been deserialised, or built for another registry.
    pub(crate) fn checked_rules(&self, registry: &Registry) -> crate::Result<Rules> {
        resolve::checked_rules(self, &[], registry)
    }

    /// The evaluations of a round. A short run has shorter rounds, so that each of its checkpoints has one to follow.
    pub(crate) fn round_evaluations(&self, progress: &Progress) -> u64 {
        /// A game is taken to have so many searches, unless those so far have had fewer.
        const MOVES: u64 = 10;
        const ROUNDS_PER_CHECKPOINT: f64 = 3.0;
        let so_far = progress.evaluations.checked_div(progress.games).unwrap_or(u64::MAX);
        let per_game = so_far.clamp(1, MOVES * self.search.simulations as u64);
        let of_games = self.budget.games.map(|games| games.saturating_mul(per_game));
        let total =
            of_games.into_iter().chain(self.budget.evaluations).min().filter(|_| self.evaluation.every_share < 1.0);
        let short =
            total.map_or(u64::MAX, |total| (total as f64 * self.evaluation.every_share / ROUNDS_PER_CHECKPOINT) as u64);
        short.clamp(1, self.selfplay.round_evaluations as u64)
    }

    /// The games that self-play may still finish. A small budget is played one checkpoint's games at a time, or all
    /// its games would be under way together and end in a burst.
    pub(crate) fn games_to_order(&self, progress: &Progress) -> u64 {
        const SMALL_BUDGET: u64 = 500;
        let left = self.budget.left(progress).games;
        let Some(limit) = self.budget.games.filter(|&limit| limit <= SMALL_BUDGET) else { return left };
        let parts = (1.0 / self.evaluation.every_share).ceil().min(10.0) as u64;
        let mut ends = (1..=parts).map(|part| (limit * part).div_ceil(parts));
        ends.find(|&end| end > progress.games).map_or(left, |end| left.min(end - progress.games))
    }

    /// What a `model` should become, unless it has the config's layers and is as large as it has to be by now.
    pub(crate) fn grow(&self, model: &Model, steps: u64, spent: f64) -> Option<Model> {
        let mut wanted = self.growth.network(&self.network, steps, spent);
        wanted.blocks = wanted.blocks.max(model.config().blocks);
        wanted.channels = wanted.channels.max(model.config().channels);
        if wanted == *model.config() { None } else { model.grown(&wanted, self.seed) }
    }

    /// The keys of `[network]` that keep a `model` from being this run's network, now or once that has grown.
    pub(crate) fn network_conflicts(&self, model: &Model) -> Vec<String> {
        if model.config().can_grow_into(&self.growth.largest(&self.network)) {
            return Vec::new();
        }
        Self { network: model.config().grown_towards(&self.network), ..self.clone() }.differences_from(self)
    }

    /// Every key that has a value, as `section.name`.
    pub(crate) fn entries(&self) -> Vec<(String, toml::Value)> {
        let entries_of = |(name, value): (String, toml::Value)| match value {
            toml::Value::Table(section) => {
                section.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)).collect()
            }
            value => vec![(name, value)],
        };
        self.to_table().into_iter().flat_map(entries_of).collect()
    }

    /// The keys that have one value here and another in `other`, in words.
    pub(crate) fn differences_from(&self, other: &Self) -> Vec<String> {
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

    fn to_table(&self) -> toml::Table {
        toml::Table::try_from(self).expect("every value came from TOML, and so fits it")
    }
}
