//! How a player uses its evaluator: the options that follow a model in a PLAYER string.

use std::sync::Arc;
use std::time::Duration;

use super::Player;
use super::counting::CountingPlayer;
use super::raw::RawPlayer;
use super::searching::SearchingPlayer;
use crate::eval::Evaluator;
use crate::game::{Encoding, Options, Rules};
use crate::nn::cpu::CpuNetwork;
use crate::referee::Referee;
use crate::search::{Algorithm, MAX_RULE_DEPTH, MAX_SCORE_WEIGHT, MOST_VISITS, SearchConfig};
use crate::{Error, Result};

pub const DEFAULT_SIMULATIONS: usize = 400;
const MAX_SECONDS: f64 = 86_400.0;
const MAX_MEGABYTES: usize = 1 << 20;

/// In standard errors.
const USUAL_LCB: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct PlayerOptions {
    /// With 0 simulations there is no search.
    pub search: SearchConfig,
    /// Whether the simulations are only the default, which gives way to a manager's clock.
    has_usual_simulations: bool,
    left_to_game: LeftToGame,
    /// Whether a position that comes up again gets the evaluation that it had.
    caches: bool,
    /// The memory of a tree.
    bytes: Option<usize>,
    /// For each move.
    time: Option<Duration>,
    /// The inverse temperature of a [`RawPlayer`].
    inverse_temperature: f32,
    /// The player resigns at a value below this.
    resign_threshold: f32,
    /// Whether it resigns by the custom of its game, because nobody has given it a threshold.
    resigns_as_usual: bool,
}

/// The options of a search that nobody has given, and for which each game has its own default.
#[derive(Clone, Copy, Default)]
pub struct LeftToGame {
    rule_depth: bool,
    cpuct: bool,
    policy_temperature: bool,
    radius: bool,
    score_weight: bool,
}

impl LeftToGame {
    pub fn fill_in(self, mut config: SearchConfig, rules: &Rules) -> SearchConfig {
        if self.rule_depth {
            config.rule_depth = rules.forced_depth();
        }
        if self.cpuct {
            config.cpuct = rules.exploration().cpuct;
        }
        if self.policy_temperature {
            config.policy_temperature = rules.exploration().policy_temperature;
        }
        if self.radius {
            config.radius = rules.exploration().radius;
        }
        if self.score_weight {
            config.score_weight = rules.exploration().score_weight;
        }
        config
    }
}

impl PlayerOptions {
    pub fn searching(search: SearchConfig) -> Self {
        let is_for_play = search.algorithm == Algorithm::Puct;
        Self {
            search,
            has_usual_simulations: false,
            left_to_game: LeftToGame { radius: is_for_play, score_weight: is_for_play, ..LeftToGame::default() },
            caches: false,
            bytes: None,
            time: None,
            inverse_temperature: f32::INFINITY,
            resign_threshold: f32::NEG_INFINITY,
            resigns_as_usual: false,
        }
    }

    /// Reads `key=value,key=value`.
    pub fn parse(text: &str) -> Result<Self> {
        let mut options = Options::parse(text)?;
        let parsed = Self::read(&mut options)?;
        options.finish().map(|()| parsed)
    }

    pub fn read(options: &mut Options) -> Result<Self> {
        let time = options.text("time").map(|text| seconds(&text)).transpose()?;
        let level = options.optional("level", 0.0..=1.0_f32)?;
        let usual = if time.is_some() { MOST_VISITS } else { level.map_or(DEFAULT_SIMULATIONS, |_| 0) };
        let simulations = options.optional("sims", 0..=MOST_VISITS)?;
        let plain = SearchConfig::for_play(simulations.unwrap_or(usual));
        if plain.simulations > 0 && level.is_some_and(|level| level < 1.0) {
            return Err(Error::input("`level` is for the raw policy, sims=0; a search is varied by `temperature`"));
        }
        if plain.simulations == 0 && time.is_some() {
            return Err(Error::input("`time` is for a search, and sims=0 has none"));
        }
        let rule_depth = options.optional("rule_depth", 0..=MAX_RULE_DEPTH)?;
        let cpuct = options.optional("cpuct", 0.0..=100.0)?;
        let policy_temperature = options.optional("policy_temperature", 0.1..=10.0)?;
        let score_weight = options.optional("score_weight", 0.0..=MAX_SCORE_WEIGHT)?;
        let search = SearchConfig {
            score_weight: score_weight.unwrap_or(plain.score_weight),
            rule_depth: rule_depth.unwrap_or(plain.rule_depth),
            fpu_reduction: options.number("fpu", plain.fpu_reduction, 0.0..=2.0)?,
            policy_temperature: policy_temperature.unwrap_or(plain.policy_temperature),
            cpuct: cpuct.unwrap_or(plain.cpuct),
            noise: options.number("noise", 0.0, 0.0..=1.0)?,
            temperature: options.number("temperature", 0.0, 0.0..=100.0)?,
            smart_accept: options.switch("smart_accept", false)?,
            smart_root: options.switch("smart_root", false)?,
            lcb: options.number("lcb", USUAL_LCB, 0.0..=10.0)?,
            ..plain
        };
        let resign = options.text("resign").map(|text| resign_threshold(&text)).transpose()?;
        Ok(Self {
            search,
            has_usual_simulations: simulations.is_none(),
            left_to_game: LeftToGame {
                rule_depth: rule_depth.is_none(),
                cpuct: cpuct.is_none(),
                policy_temperature: policy_temperature.is_none(),
                radius: true,
                score_weight: score_weight.is_none(),
            },
            caches: options.switch("cache", true)?,
            bytes: options.optional("memory", 1..=MAX_MEGABYTES)?.map(|megabytes| megabytes.saturating_mul(1 << 20)),
            time,
            inverse_temperature: level.map_or(search.temperature.abs().recip() as f32, |level| level / (1.0 - level)),
            resign_threshold: resign.unwrap_or(f32::NEG_INFINITY),
            resigns_as_usual: resign.is_none() && search.simulations > 0,
        })
    }

    /// Whether it searches for as long as a clock or the default allows, so that nobody counts on its exact numbers.
    pub fn has_usual_search(&self) -> bool {
        self.has_usual_simulations && self.search.simulations > 0
    }

    /// Whether it has been given a value at which to resign.
    pub fn may_resign(&self) -> bool {
        self.resign_threshold.is_finite()
    }

    /// The player for an `evaluator` that reads this `encoding`.
    pub fn player(self, evaluator: Arc<dyn Evaluator>, encoding: Encoding) -> Arc<dyn Player> {
        let Self { search, bytes, time, inverse_temperature, resign_threshold, .. } = self;
        match search.simulations {
            0 => Arc::new(RawPlayer { evaluator, encoding, inverse_temperature, resign_threshold }),
            _ => Arc::new(SearchingPlayer {
                evaluator,
                encoding,
                config: search,
                has_usual_simulations: self.has_usual_simulations,
                left_to_game: self.left_to_game,
                caches: self.caches,
                bytes,
                time,
                resign_threshold,
            }),
        }
    }

    /// A [`player`](Self::player) as it behaves under these `rules`, with the `network` that says who owns what.
    pub fn with_manners(self, player: Arc<dyn Player>, rules: &Rules, network: Option<CpuNetwork>) -> Arc<dyn Player> {
        if rules.start().komi().is_none() {
            return player;
        }
        Arc::new(CountingPlayer {
            inner: player,
            network: network.map(|network| (network, rules.views())),
            referee: rules.removes_dead_stones().then(|| Referee::of(rules)).flatten(),
            resigns: self.resigns_as_usual && rules.exploration().resigns,
        })
    }
}

fn resign_threshold(text: &str) -> Result<f32> {
    match text.parse::<f32>() {
        Ok(threshold @ -1.0..=1.0) => Ok(-threshold.abs()),
        _ if ["never", "off", "false"].contains(&text.to_ascii_lowercase().as_str()) => Ok(f32::NEG_INFINITY),
        _ => Err(Error::input(format!("`resign` is `{text}`, but must be a number from -1 to 1, or never"))),
    }
}

fn seconds(text: &str) -> Result<Duration> {
    let (number, unit) = text.strip_suffix("ms").map_or((text.trim_end_matches('s'), 1.0), |number| (number, 1e-3));
    match number.parse::<f64>().map(|number| number * unit) {
        Ok(seconds @ 0.0..=MAX_SECONDS) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err(Error::input(format!("`time` is `{text}`, but must be seconds such as 0.5, or 500ms, up to a day"))),
    }
}
