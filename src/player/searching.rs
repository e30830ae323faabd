//! A search as a player, on a network or on random playouts.

use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};

use super::oracle::Oracle;
use super::{Decision, Memory, Player};
use crate::Result;
use crate::game::Position;
use crate::random::Rng;
use crate::search::{self, Algorithm, Search, SearchConfig, Step};

/// From this many simulations on, trees are too large for many to be kept side by side.
const LARGE_TREE: usize = 2000;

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
        deadline: Option<Instant>,
    ) -> Result<Vec<Decision>> {
        let deadline = deadline.into_iter().chain(self.time.map(|time| Instant::now() + time)).min();
        let mut searches = Vec::new();
        for (position, Memory { search, .. }) in positions.iter().zip(memories) {
            search.take_if(|search| !search.follow(position));
            searches.push(
                search.get_or_insert_with(|| search::begin(self.config, position, Rng::seed_from_u64(rng.random()))),
            );
        }
        self.run(&mut searches, rng, deadline)?;
        Ok(searches.into_iter().map(|search| self.conclude(&mut **search)).collect())
    }

    fn plays_one_at_a_time(&self) -> bool {
        self.time.is_some() || self.config.simulations >= LARGE_TREE
    }
}

impl SearchingPlayer {
    fn run(&self, searches: &mut [&mut Box<dyn Search>], rng: &mut Rng, deadline: Option<Instant>) -> Result<()> {
        // A batch can be shared among the cores, but its leaves are chosen without each other's results.
        let widest =
            if self.config.algorithm == Algorithm::Playouts { 1 } else { 4 * rayon::current_num_threads().max(2) };
        let width = (self.config.simulations / 64).clamp(1, widest);
        let (mut positions, mut leaves) = (Vec::new(), Vec::new());
        loop {
            for (index, search) in searches.iter_mut().enumerate() {
                for _ in 0..width {
                    let Step::Evaluate(leaf, position) = search.next_leaf() else { break };
                    positions.push(position.clone());
                    leaves.push((index, leaf));
                }
            }
            if leaves.is_empty() {
                return Ok(());
            }
            for ((index, leaf), opinion) in leaves.drain(..).zip(self.oracle.opinions(&positions, rng)?) {
                searches[index].apply(leaf, opinion.evaluation());
            }
            positions.clear();
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok(());
            }
        }
    }

    fn conclude(&self, search: &mut dyn Search) -> Decision {
        let conclusion = search.conclude();
        let value = conclusion.value.zip(search.position().turn().mover()).map(|(value, mover)| value.to(mover));
        Decision {
            action: conclusion.action,
            value,
            policy: conclusion.policy,
            line: search.line_after(conclusion.action),
            simulations: search.visits(),
            resigns: value.is_some_and(|value| value < self.hopeless),
        }
    }
}
