//! A group of games that advance together, one batch of evaluations at a time.

use std::sync::Arc;

use rand::RngExt;

use super::episode::{Effort, Episode, Pause};
use super::past::PastGames;
use super::{DrawChecks, Network, Setup};
use crate::eval::{Batch, Cache, CacheKey};
use crate::random::{self, Purpose, Rng};
use crate::replay::PlayedGame;

/// However small an actor is, so many games may end while it fills one batch.
const LEAST_ENDINGS: usize = 64;

/// Nothing in an actor depends on another, or on the thread that advances it.
pub struct Actor {
    setup: Arc<Setup>,
    number: usize,
    /// The games that it keeps in flight, which is the size of its batches.
    size: usize,
    /// The games that it has ever begun.
    begun: u64,
    episodes: Vec<Episode>,
    past: PastGames,
    /// The cache keys of the positions in the batch: one for each of the first episodes.
    keys: Vec<Option<CacheKey>>,
    /// Whoever advances the actor has this evaluated before the next advance.
    pub batch: Batch,
    cache: Cache,
    /// The one whose answers the cache holds.
    network: Option<Network>,
    seeds: Rng,
}

/// How much an actor may do, or how much it has done.
#[derive(Clone, Copy, Default)]
pub struct Allowance {
    pub new_games: u64,
    /// From the network or from the cache.
    pub answers: u64,
}

/// What self-play has produced.
#[derive(Default)]
pub struct Played {
    pub games: Vec<PlayedGame>,
    pub evaluations: u64,
    /// The evaluations that the cache has spared.
    pub cache_hits: u64,
    pub draw_checks: DrawChecks,
}

impl Played {
    pub fn append(&mut self, more: Self) {
        self.games.extend(more.games);
        self.evaluations += more.evaluations;
        self.cache_hits += more.cache_hits;
        self.draw_checks += more.draw_checks;
    }
}

impl Actor {
    pub fn new(setup: &Arc<Setup>, number: usize, size: usize, cache_bytes: usize) -> Self {
        Self {
            setup: Arc::clone(setup),
            number,
            size,
            begun: 0,
            episodes: Vec::new(),
            past: PastGames::default(),
            keys: Vec::new(),
            batch: Batch::with_encoding(setup.encoding),
            cache: Cache::new(cache_bytes),
            network: None,
            seeds: random::generator(setup.seed, Purpose::SelfPlay, &[setup.games_before, number as u64]),
        }
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn games_in_flight(&self) -> usize {
        self.episodes.len()
    }

    /// Applies the evaluations of the last batch, and fills the next one for `network`. Returns what that has produced,
    /// and what it has used of the `allowance`.
    pub fn advance(&mut self, network: &Network, deepening: f64, allowance: Allowance) -> (Played, Allowance) {
        self.apply_batch();
        self.switch_to(network);
        let begun_before = self.begun;
        let search = self.setup.growth.search(&self.setup.search, network.steps, deepening);
        let effort = Effort { steps: network.steps, simulations: search.simulations, root_moves: search.root_moves };
        let played = self.fill_batch(effort, allowance);
        let used = Allowance { new_games: self.begun - begun_before, answers: played.cache_hits + self.size as u64 };
        (played, used)
    }

    fn apply_batch(&mut self) {
        let answers = self.keys.drain(..).zip(self.batch.evaluations());
        for (episode, (key, evaluation)) in self.episodes.iter_mut().zip(answers) {
            episode.apply(&self.setup, evaluation);
            if let Some(key) = key {
                self.cache.insert(key, evaluation);
            }
        }
        self.batch.clear();
    }

    fn switch_to(&mut self, network: &Network) {
        if !self.network.as_ref().is_some_and(|own| Arc::ptr_eq(&own.evaluator, &network.evaluator)) {
            self.cache.invalidate();
            self.network = Some(network.clone());
        }
    }

    /// Takes each game to a leaf that needs the network. It also returns if the rules or the cache decide everything.
    fn fill_batch(&mut self, effort: Effort, allowance: Allowance) -> Played {
        let last_game = self.begun.saturating_add(allowance.new_games);
        let mut played = Played::default();
        while played.games.len() < self.size.max(LEAST_ENDINGS) {
            let index = self.keys.len();
            if index == self.episodes.len() {
                if index == self.size || self.begun == last_game {
                    break;
                }
                self.begin_game();
            }
            let (position, actions) = match self.episodes[index].play_on(&self.setup, effort) {
                Pause::Waiting { position, actions } => (position, actions),
                Pause::Moved => continue,
                Pause::Over(game, check) => {
                    if !self.episodes.swap_remove(index).is_reanalysis() {
                        self.past.remember(&game, &self.setup.rules);
                    }
                    played.games.push(game);
                    played.draw_checks += check;
                    continue;
                }
            };
            let key = self.cache.key(self.batch.encoding(), position, actions);
            let may_recall = played.cache_hits < allowance.answers;
            if let Some(evaluation) = key.filter(|_| may_recall).and_then(|key| self.cache.get(key)) {
                self.episodes[index].apply(&self.setup, evaluation);
                played.cache_hits += 1;
            } else {
                self.batch.push_with(position, actions, self.seeds.random());
                self.keys.push(key);
            }
        }
        played.evaluations = self.batch.len() as u64;
        played
    }

    fn begin_game(&mut self) {
        let place = [self.setup.games_before, self.number as u64, self.begun];
        let rng = random::generator(self.setup.seed, Purpose::SelfPlay, &place);
        self.episodes.push(Episode::new(&self.setup, &self.past, rng));
        self.begun += 1;
    }
}
