//! A search as a player, with any evaluator.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};

use super::{CPU_BATCH, Memory, Player};
use crate::Result;
use crate::eval::{Batch, Evaluator};
use crate::game::{Encoding, Position};
use crate::random::Rng;
use crate::search::{self, Algorithm, Limits, Search, SearchConfig, SearchResult, Step};

/// The trees of the games that are played in step have at most about this many simulations together.
const SIMULATIONS_AT_ONCE: usize = 32_000;

/// What each move of each node may take: an edge of 12 bytes, in the tree and in its spare, whose arrays double.
const BYTES_PER_MOVE: usize = 12 * 2 * 2;

const REPORT_EVERY: Duration = Duration::from_millis(100);

pub struct SearchingPlayer {
    pub evaluator: Arc<dyn Evaluator>,
    pub encoding: Encoding,
    pub config: SearchConfig,
    /// For each move.
    pub time: Option<Duration>,
    pub resign_threshold: f32,
}

/// One game's search for the present move.
struct Ongoing<'a> {
    search: &'a mut dyn Search,
    rng: &'a mut Rng,
    /// As many as its limits and its tree's memory allow.
    most_visits: usize,
}

impl Player for SearchingPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let own_deadline = self.time.map(|time| Instant::now() + time);
        let limits = Limits { deadline: limits.deadline.into_iter().chain(own_deadline).min(), ..limits };
        let mut searches: Vec<_> =
            games.iter_mut().map(|(position, memory)| self.resume(position, memory, limits)).collect();
        self.run(&mut searches, limits)?;
        Ok(searches.iter_mut().map(|ongoing| self.result(ongoing.search)).collect())
    }

    fn games_at_once(&self) -> Option<usize> {
        let to_fill_a_batch = self.evaluator.batch_size().unwrap_or(CPU_BATCH) / self.width();
        let in_memory = SIMULATIONS_AT_ONCE / self.config.simulations;
        let has_clock = self.time.is_some();
        Some(if has_clock { 1 } else { to_fill_a_batch.min(in_memory).max(1) })
    }
}

impl SearchingPlayer {
    /// Goes on with the game's tree if the position follows from it, and else begins another.
    fn resume<'a>(&self, position: &Position, memory: &'a mut Memory, limits: Limits<'_>) -> Ongoing<'a> {
        let Memory { search, rng, .. } = memory;
        search.take_if(|search| !search.follow(position));
        let search =
            search.get_or_insert_with(|| search::begin(self.config, position, Rng::seed_from_u64(rng.random())));
        let room = limits.bytes.map(|bytes| bytes / (BYTES_PER_MOVE * (8 + position.legal_actions().len())));
        let most_visits = room.into_iter().chain(limits.visits).min().unwrap_or(usize::MAX);
        Ongoing { search: &mut **search, rng, most_visits }
    }

    fn run(&self, searches: &mut [Ongoing<'_>], limits: Limits<'_>) -> Result<()> {
        let began = Instant::now();
        let mut reported = began;
        let mut batch = Batch::with_encoding(self.encoding);
        let mut leaves = Vec::new();
        for batches_done in 0_usize.. {
            for (index, ongoing) in searches.iter_mut().enumerate() {
                // Every search gets one batch, without which it would know nothing.
                if batches_done > 0 && !self.goes_on(ongoing, limits.deadline, began, batches_done) {
                    continue;
                }
                for _ in 0..self.width() {
                    let Step::Evaluate { leaf, position, actions } = ongoing.search.next_leaf() else { break };
                    batch.push_with(position, actions, ongoing.rng.random());
                    leaves.push((index, leaf));
                }
            }
            if leaves.is_empty() {
                break;
            }
            self.evaluator.evaluate(&mut batch)?;
            for ((index, leaf), evaluation) in leaves.drain(..).zip(batch.evaluations()) {
                searches[index].search.apply(leaf, evaluation);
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
    fn goes_on(&self, ongoing: &mut Ongoing<'_>, deadline: Option<Instant>, began: Instant, batches: usize) -> bool {
        if ongoing.search.visits() >= ongoing.most_visits {
            return false;
        }
        let Some(deadline) = deadline else { return true };
        let batches_left = batches as f64 * (deadline - Instant::now()).div_duration_f64(began.elapsed());
        ongoing.search.expect_at_most((batches_left * self.width() as f64) as usize);
        ongoing.search.has_choice()
    }

    /// A search's leaves in one batch. They can be shared among the cores, but are chosen without each other's results.
    fn width(&self) -> usize {
        match self.config {
            SearchConfig { algorithm: Algorithm::Playouts, .. } => 1,
            SearchConfig { simulations, .. } => (simulations / 64).clamp(1, 8).max(simulations / 256).min(32),
        }
    }

    fn result(&self, search: &mut dyn Search) -> SearchResult {
        let result = search.result();
        let (line, line_visits) = search.line_after(result.action).into_iter().unzip();
        SearchResult {
            line,
            line_visits,
            candidates: search.candidates(),
            simulations: search.visits(),
            resigns: result.value.is_some_and(|value| value < self.resign_threshold),
            ..result
        }
    }
}
