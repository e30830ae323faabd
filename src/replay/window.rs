//! The most recent games, in memory.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError, RwLock};

use rand::RngExt;

use super::PlayedGame;
use super::entry::{Drawn, Entry, Source, ValueLimit};
use crate::config::ReplayConfig;
use crate::random::Rng;

/// A position's surprise counts up to this many nats, so that no few positions fill the batches.
const MOST_SURPRISE: f32 = 2.0;

/// What is assumed of a position whose surprise is unknown.
const USUAL_SURPRISE: f32 = 0.4;

/// The fewest recent games that hold a window's worth of positions. Which those are depends only on the games that
/// were added, so a resumed run has the window that it left.
pub struct Window {
    config: ReplayConfig,
    /// Each with the number of its first position among all that were ever played.
    games: VecDeque<(u64, Arc<Entry>)>,
    played: u64,
    limit: ValueLimit,
}

/// A window that samplers read while games are added to it.
pub struct SharedWindow(RwLock<Window>);

impl Window {
    /// An empty window, for a run that has `played` positions before those that will be added.
    pub fn new(config: &ReplayConfig, played: u64) -> Self {
        Self { config: config.clone(), games: VecDeque::new(), played, limit: ValueLimit::default() }
    }

    pub fn add(&mut self, game: PlayedGame) {
        let samples = game.samples().count() as u64;
        if samples == 0 {
            return;
        }
        let first = self.played;
        self.played += samples;
        self.games.push_back((first, Entry::new(game, &self.config, &mut self.limit)));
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
        (entry, entry.samples[(number - first) as usize] as usize)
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
