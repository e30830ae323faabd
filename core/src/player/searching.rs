//! A search as a player, with any evaluator.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};

use super::options::DEFAULT_SIMULATIONS;
use super::{CPU_BATCH, Memory, Player};
use crate::Result;
use crate::eval::{Batch, Cache, CacheKey, Evaluator};
use crate::game::{Action, Encoding, Position};
use crate::random::Rng;
use crate::search::{self, Algorithm, Leaf, Limits, MOST_VISITS, Search, SearchConfig, SearchResult, Step};

/// The trees of the games that are played in step have at most about this many simulations together.
const SIMULATIONS_AT_ONCE: usize = 32_000;

/// A game's cache has room for so many evaluations for each simulation of a move, but no more than the bytes.
const CACHED_PER_SIMULATION: usize = 4;
const MOST_CACHE_BYTES: usize = 32 << 20;

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub struct SearchingPlayer {
    pub evaluator: Arc<dyn Evaluator>,
    pub encoding: Encoding,
    pub config: SearchConfig,
    /// Whether the config's simulations give way to limits that [are a budget](Limits::are_budget).
    pub has_usual_simulations: bool,
    /// Whether the config's rule depth gives way to [the game's](crate::Game::forced_depth).
    pub has_usual_rule_depth: bool,
    pub caches: bool,
    /// The memory of a tree.
    pub bytes: Option<usize>,
    /// For each move.
    pub time: Option<Duration>,
    pub resign_threshold: f32,
}

/// One game's search for the present move.
struct Ongoing<'a> {
    search: &'a mut dyn Search,
    rng: &'a mut Rng,
    cache: &'a mut Cache,
    /// The leaves that it has handed out.
    leaves: usize,
}

impl Ongoing<'_> {
    /// Adds up to `width` leaves to a `batch`, and answers those from the cache that it meets on the way.
    /// Returns whether it has done anything.
    fn gather(&mut self, width: usize, batch: &mut Batch, mut wait_for: impl FnMut(Leaf, Option<CacheKey>)) -> bool {
        for tried in 0..width {
            let (leaf, position, actions) = match self.search.next_leaf() {
                Step::Evaluate { leaf, position, actions } => (leaf, position, actions),
                Step::Busy => return true,
                Step::Wait | Step::Done => return tried > 0,
            };
            self.leaves += 1;
            let key = self.cache.key(batch.encoding(), position, actions);
            if let Some(evaluation) = key.and_then(|key| self.cache.get(key)) {
                self.search.apply(leaf, evaluation);
            } else {
                batch.push_with(position, actions, self.rng.random());
                wait_for(leaf, key);
            }
        }
        true
    }
}

impl Player for SearchingPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let own_deadline = self.time.map(|time| Instant::now() + time);
        let limits = Limits {
            deadline: limits.deadline.into_iter().chain(own_deadline).min(),
            bytes: limits.bytes.into_iter().chain(self.bytes).min(),
            ..limits
        };
        let mut searches: Vec<_> =
            games.iter_mut().map(|(position, memory)| self.resume(position, memory, limits)).collect();
        self.run(&mut searches, limits)?;
        Ok(searches.iter_mut().map(|ongoing| self.result(ongoing.search)).collect())
    }

    fn games_at_once(&self) -> Option<usize> {
        let to_fill_a_batch = self.evaluator.batch_size().unwrap_or(CPU_BATCH) / self.width(self.config.simulations);
        let in_memory = SIMULATIONS_AT_ONCE / self.config.simulations;
        let has_clock = self.time.is_some();
        Some(if has_clock { 1 } else { to_fill_a_batch.min(in_memory).max(1) })
    }
}

impl SearchingPlayer {
    fn simulations(&self, limits: Limits<'_>) -> usize {
        if self.has_usual_simulations && limits.are_budget { MOST_VISITS } else { self.config.simulations }
    }

    /// Goes on with the game's tree if the position follows from it, and else begins another.
    fn resume<'a>(&self, position: &Position, memory: &'a mut Memory, limits: Limits<'_>) -> Ongoing<'a> {
        let Memory { search, rng, cache, .. } = memory;
        search.take_if(|search| !search.follow(position));
        let config = SearchConfig { rule_depth: self.rule_depth(position), ..self.config };
        if search.is_none() {
            // The position may be another game's.
            *cache = None;
        }
        let search = search.get_or_insert_with(|| search::begin(config, position, Rng::seed_from_u64(rng.random())));
        let cache = cache.get_or_insert_with(|| Cache::new(self.cache_bytes(limits)));
        search.set_simulations(self.simulations(limits));
        Ongoing { search: &mut **search, rng, cache, leaves: 0 }
    }

    fn rule_depth(&self, position: &Position) -> usize {
        if self.has_usual_rule_depth { position.rules().forced_depth() } else { self.config.rule_depth }
    }

    fn cache_bytes(&self, limits: Limits<'_>) -> usize {
        let evaluations = if self.caches { self.simulations(limits).saturating_mul(CACHED_PER_SIMULATION) } else { 0 };
        let wanted = evaluations.saturating_mul(self.encoding.shape().actions() * size_of::<f32>());
        wanted.min(MOST_CACHE_BYTES).min(limits.bytes.unwrap_or(usize::MAX) / 8)
    }

    fn run(&self, searches: &mut [Ongoing<'_>], limits: Limits<'_>) -> Result<()> {
        let began = Instant::now();
        let mut reported = began;
        let mut batch = Batch::with_encoding(self.encoding);
        let mut leaves = Vec::new();
        for batches_done in 0_usize.. {
            let mut is_busy = false;
            for (index, ongoing) in searches.iter_mut().enumerate() {
                // Every search gets one batch, without which it would know nothing.
                if batches_done > 0 && !self.goes_on(ongoing, limits, began) {
                    continue;
                }
                let width = self.next_width(ongoing.search.visits(), limits);
                is_busy |= ongoing.gather(width, &mut batch, |leaf, key| leaves.push((index, leaf, key)));
            }
            if !is_busy {
                break;
            }
            self.evaluate(&mut batch, limits)?;
            for ((index, leaf, key), evaluation) in leaves.drain(..).zip(batch.evaluations()) {
                searches[index].search.apply(leaf, evaluation);
                if let Some(key) = key {
                    searches[index].cache.insert(key, evaluation);
                }
            }
            batch.clear();
            limits.check_stop()?;
            if limits.wants_answer() {
                break;
            }
            if let Some(watcher) = limits.watcher.filter(|_| reported.elapsed() >= REPORT_EVERY) {
                searches.iter_mut().for_each(|ongoing| watcher.hear(&self.result(ongoing.search)));
                reported = Instant::now();
            }
        }
        Ok(())
    }

    /// Whether a search takes part in the next batch. Under a clock it is also told how many simulations are left.
    fn goes_on(&self, ongoing: &mut Ongoing<'_>, limits: Limits<'_>, began: Instant) -> bool {
        let Ongoing { search, leaves, .. } = ongoing;
        let has_visits = limits.visits.is_some_and(|most| search.visits() >= most);
        if has_visits || search.bytes() >= limits.bytes.unwrap_or(Limits::USUAL_BYTES) {
            return false;
        }
        let Some(deadline) = limits.deadline else { return true };
        let leaves_left = *leaves as f64 * (deadline - Instant::now()).div_duration_f64(began.elapsed());
        search.expect_at_most(leaves_left as usize);
        // A forced move saves its time. A short search goes on, so that it keeps the same tree as without a clock.
        search.has_choice() || self.simulations(limits) <= DEFAULT_SIMULATIONS
    }

    fn evaluate(&self, batch: &mut Batch, limits: Limits<'_>) -> Result<()> {
        match limits.threads {
            _ if batch.is_empty() => Ok(()),
            Some(threads) => threads.install(|| self.evaluator.evaluate(batch)),
            None => self.evaluator.evaluate(batch),
        }
    }

    /// The leaves in one batch of a search of so many `simulations`. They can be shared among the cores, but are chosen
    /// without each other's results.
    fn width(&self, simulations: usize) -> usize {
        match self.config.algorithm {
            Algorithm::Playouts => 1,
            _ => (simulations / 64).clamp(1, 8).max(simulations / 256).min(32),
        }
    }

    /// The same after so many `visits`. A search whose end is open is taken to go on for a few times as long.
    fn next_width(&self, visits: usize, limits: Limits<'_>) -> usize {
        let expected = match self.simulations(limits) {
            MOST_VISITS => DEFAULT_SIMULATIONS.max(4 * visits),
            simulations => simulations,
        };
        let left = limits.visits.map_or(usize::MAX, |most| most.saturating_sub(visits));
        self.width(expected).min(left).max(1)
    }

    fn result(&self, search: &mut dyn Search) -> SearchResult {
        let result = search.result();
        let (mut line, line_visits) = search.line_after(result.action).into_iter().unzip();
        self.play_out_proof(search.position(), &mut line, result.mate);
        let mut candidates = search.candidates();
        for candidate in &mut candidates {
            self.play_out_proof(search.position(), &mut candidate.line, candidate.mate);
        }
        SearchResult {
            line,
            line_visits,
            candidates,
            simulations: search.visits(),
            resigns: result.value.is_some_and(|value| value < self.resign_threshold),
            ..result
        }
    }

    /// Continues the `line` to a `mate` with the moves that the rules have proven, and the tree therefore lacks.
    fn play_out_proof(&self, root: &Position, line: &mut Vec<Action>, mate: Option<i32>) {
        let Some(plies) = mate.map(|mate| mate.unsigned_abs() as usize) else { return };
        let mut position = root.clone();
        line.iter().for_each(|&action| position.play(action));
        let mut forced = Vec::new();
        while line.len() < plies && position.turn().mover().is_some() {
            position.forced(self.rule_depth(root), &mut forced);
            let Some(&action) = forced.first() else { break };
            position.play(action);
            line.push(action);
        }
    }
}
