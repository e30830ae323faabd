//! The most recent games, in memory.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::PlayedGame;
use super::entry::{Drawn, Entry, Source};
use crate::error::{BadValue, in_range};
use crate::random::Rng;

/// The window grows with this power of the positions played.
const GROWTH_POWER: f64 = 0.75;

/// A position's surprise counts up to this many nats, so that no few positions fill the batches.
const MOST_SURPRISE: f32 = 2.0;

/// What is assumed of a position whose surprise is unknown.
const USUAL_SURPRISE: f32 = 0.4;

/// The `[replay]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReplayConfig {
    /// The positions in the window when it begins to drop old ones.
    pub min_window: u64,
    /// The most positions that it ever holds.
    pub max_window: u64,
    /// By how many positions it grows for each new one at first; the growth then slows.
    pub growth: f64,
    /// The share of a value target that comes from the next position's target instead of this one's search.
    /// With 1 the target is the game's result.
    pub td_lambda: f64,
    /// A position is drawn in proportion to 1 plus this times its [surprise](super::SearchTarget::surprise).
    pub surprise_weight: f64,
    /// The value targets of this many positions at a game's end are moved towards its result.
    pub final_len: usize,
    /// The `i`th of them from the end, counted from 0, keeps the share `(i + ½) / final_len − final_bias` of its own.
    pub final_bias: f64,
    /// A shard is written after this many games, and with every checkpoint.
    pub shard_games: usize,
}

impl Default for ReplayConfig {
    fn default() -> Self {
        Self {
            min_window: 4000,
            max_window: 250_000,
            growth: 0.4,
            td_lambda: 0.8,
            surprise_weight: 2.5,
            final_len: 0,
            final_bias: 0.5,
            shard_games: 1000,
        }
    }
}

impl ReplayConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("replay.min_window", self.min_window, 1..=1_000_000_000)?;
        in_range("replay.max_window", self.max_window, 1..=1_000_000_000)?;
        in_range("replay.growth", self.growth, 0.0..=1.0)?;
        in_range("replay.td_lambda", self.td_lambda, 0.0..=1.0)?;
        in_range("replay.surprise_weight", self.surprise_weight, 0.0..=100.0)?;
        in_range("replay.final_bias", self.final_bias, 0.0..=1.0)?;
        in_range("replay.shard_games", self.shard_games, 1..=1_000_000)
    }

    /// The size of the window after `played` positions. It starts small, because the first games are soon outgrown
    /// (Wu 2019, "Accelerating Self-Play Learning in Go").
    pub fn window(&self, played: u64) -> u64 {
        let least = self.min_window as f64;
        let age = (played as f64 / least).max(1.0);
        let size = least * (1.0 + self.growth * (age.powf(GROWTH_POWER) - 1.0) / GROWTH_POWER);
        (size as u64).min(self.max_window)
    }
}

/// The fewest recent games that hold a window's worth of positions. Which those are depends only on the games that
/// were added, so a resumed run has the window that it left.
pub struct Window {
    config: ReplayConfig,
    /// Each with the number of its first position among all that were ever played.
    games: VecDeque<(u64, Arc<Entry>)>,
    played: u64,
}

/// A window that samplers read while games are added to it.
pub struct SharedWindow(RwLock<Window>);

impl Window {
    /// An empty window, for a run that has `played` positions before those that will be added.
    pub fn new(config: &ReplayConfig, played: u64) -> Self {
        Self { config: config.clone(), games: VecDeque::new(), played }
    }

    pub fn add(&mut self, game: PlayedGame) {
        let samples = game.samples().count() as u64;
        if samples == 0 {
            return;
        }
        let first = self.played;
        self.played += samples;
        self.games.push_back((first, Entry::new(game, &self.config)));
        let size = self.config.window(self.played);
        while self.games.get(1).is_some_and(|(second, _)| self.played - second >= size) {
            self.games.pop_front();
        }
    }

    pub fn positions(&self) -> u64 {
        self.games.front().map_or(0, |(oldest, _)| self.played - oldest)
    }

    fn draw_uniformly(&self, rng: &mut Rng) -> (&Arc<Entry>, usize) {
        let number = rng.random_range(self.played - self.positions()..self.played);
        let (first, entry) = &self.games[self.games.partition_point(|&(first, _)| first <= number) - 1];
        (entry, entry.game.samples().nth((number - first) as usize).expect("its samples have been counted"))
    }
}

impl Source for Window {
    /// A random position of a window that is not empty. Those that search found surprising have the most to teach.
    fn draw(&self, _: u64, rng: &mut Rng) -> Drawn {
        let weight = |surprise: f32| 1.0 + self.config.surprise_weight as f32 * surprise.min(MOST_SURPRISE);
        loop {
            let (entry, index) = self.draw_uniformly(rng);
            let surprise = entry.game.targets[index].surprise.unwrap_or(USUAL_SURPRISE);
            if rng.random::<f32>() * weight(MOST_SURPRISE) < weight(surprise) {
                return Drawn { entry: Arc::clone(entry), index };
            }
        }
    }
}

impl SharedWindow {
    pub fn new(window: Window) -> Arc<Self> {
        Arc::new(Self(RwLock::new(window)))
    }

    pub fn add(&self, game: PlayedGame) {
        self.0.write().unwrap_or_else(PoisonError::into_inner).add(game);
    }

    pub fn positions(&self) -> u64 {
        self.0.read().unwrap_or_else(PoisonError::into_inner).positions()
    }
}

impl Source for SharedWindow {
    fn draw(&self, sample: u64, rng: &mut Rng) -> Drawn {
        self.0.read().unwrap_or_else(PoisonError::into_inner).draw(sample, rng)
    }
}
