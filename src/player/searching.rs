//! A search as a player, on a network or on random playouts.

use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};

use super::oracle::Oracle;
use super::{Decision, Limits, Memory, Player};
use crate::Result;
use crate::game::Position;
use crate::random::Rng;
use crate::search::{self, Algorithm, Search, SearchConfig, Step};

/// From this many simulations on, trees are too large for many to be kept side by side.
const LARGE_TREE: usize = 2000;

/// What each move of each node may take: an edge of 12 bytes, in the tree and in its spare, whose arrays double.
const BYTES_PER_MOVE: usize = 12 * 2 * 2;

const REPORT_EVERY: Duration = Duration::from_millis(100);

/// A search with the most visits that its tree has room for.
type Bounded<'a> = (&'a mut Box<dyn Search>, usize);

pub struct SearchingPlayer {
    pub oracle: Box<dyn Oracle>,
    pub config: SearchConfig,
    /// For each move.
    pub time: Option<Duration>,
    /// It resigns at a value below this.
    pub hopeless: f32,
}

impl Player for SearchingPlayer {
    fn decide(
        &self,
        positions: &[Position],
        memories: &mut [Memory],
        rng: &mut Rng,
        limits: Limits<'_>,
    ) -> Result<Vec<Decision>> {
        let deadline = limits.deadline.into_iter().chain(self.time.map(|time| Instant::now() + time)).min();
        let mut searches = Vec::new();
        for (position, Memory { search, .. }) in positions.iter().zip(memories) {
            search.take_if(|search| !search.follow(position));
            let room = limits.bytes.map(|bytes| bytes / (BYTES_PER_MOVE * (8 + position.legal_actions().len())));
            let most_visits = room.into_iter().chain(limits.visits).min().unwrap_or(usize::MAX);
            searches.push((
                search.get_or_insert_with(|| search::begin(self.config, position, Rng::seed_from_u64(rng.random()))),
                most_visits,
            ));
        }
        self.run(&mut searches, rng, Limits { deadline, ..limits })?;
        Ok(searches.into_iter().map(|(search, _)| self.conclude(&mut **search)).collect())
    }

    fn plays_one_at_a_time(&self) -> bool {
        self.time.is_some() || self.config.simulations >= LARGE_TREE
    }
}

impl SearchingPlayer {
    fn run(&self, searches: &mut [Bounded<'_>], rng: &mut Rng, limits: Limits<'_>) -> Result<()> {
        let (deadline, mut reported) = (limits.deadline, Instant::now());
        let (mut positions, mut leaves, start) = (Vec::new(), Vec::new(), Instant::now());
        for round in 0_usize.. {
            for (index, (search, most_visits)) in searches.iter_mut().enumerate() {
                if round > 0 && (search.visits() >= *most_visits || deadline.is_some() && !search.has_choice()) {
                    continue;
                }
                if let Some(deadline) = deadline.filter(|_| round > 0) {
                    let rounds_left = round as f64 * (deadline - Instant::now()).div_duration_f64(start.elapsed());
                    search.expect_at_most((rounds_left * self.width() as f64) as usize);
                }
                for _ in 0..self.width() {
                    let Step::Evaluate(leaf, position) = search.next_leaf() else { break };
                    positions.push(position.clone());
                    leaves.push((index, leaf));
                }
            }
            if leaves.is_empty() {
                break;
            }
            for ((index, leaf), opinion) in leaves.drain(..).zip(self.oracle.opinions(&positions, rng)?) {
                searches[index].0.apply(leaf, opinion.evaluation());
            }
            positions.clear();
            if limits.interrupts() {
                break;
            }
            if let Some(watcher) = limits.watcher.filter(|_| reported.elapsed() >= REPORT_EVERY) {
                searches.iter_mut().for_each(|(search, _)| watcher.hear(&self.conclude(&mut ***search)));
                reported = Instant::now();
            }
        }
        Ok(())
    }

    /// The leaves of a batch. They can be shared among the cores, but are chosen without each other's results.
    fn width(&self) -> usize {
        match self.config {
            SearchConfig { algorithm: Algorithm::Playouts, .. } => 1,
            SearchConfig { simulations, .. } => (simulations / 64).clamp(1, 8).max(simulations / 256).min(32),
        }
    }

    fn conclude(&self, search: &mut dyn Search) -> Decision {
        let conclusion = search.conclude();
        let value = conclusion.value.zip(search.position().turn().mover()).map(|(value, mover)| value.to(mover));
        let (line, line_visits) = search.line_after(conclusion.action).into_iter().unzip();
        Decision {
            action: conclusion.action,
            value,
            policy: conclusion.policy,
            line,
            line_visits,
            simulations: search.visits(),
            resigns: value.is_some_and(|value| value < self.hopeless),
        }
    }
}
