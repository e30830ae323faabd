//! Openings for two players, who might otherwise repeat one game.

use std::collections::HashSet;

use crate::game::{Action, Rules};
use crate::random::{self, Purpose, Rng};

/// The number of random openings for a game that has no benchmark openings of its own.
const BENCHMARK_OPENINGS: usize = 104;
const BENCHMARK_MOVES: usize = 3;

/// How often an opening is drawn before one that has been played is accepted.
const TRIES: usize = 20;

/// An endless supply of random openings, drawn as they are needed.
pub struct RandomOpenings<'a> {
    rules: &'a Rules,
    moves: usize,
    rng: Rng,
    /// `None` if openings may repeat.
    seen: Option<HashSet<Vec<Action>>>,
}

impl<'a> RandomOpenings<'a> {
    pub fn for_benchmark(rules: &'a Rules, seed: u64) -> Self {
        Self { rules, moves: BENCHMARK_MOVES, rng: random::generator(seed, Purpose::Match, &[0]), seen: None }
    }

    /// They differ, as far as the game has enough.
    pub fn for_match(rules: &'a Rules, moves: usize, seed: u64) -> Self {
        Self { rules, moves, rng: random::generator(seed, Purpose::Match, &[2]), seen: Some(HashSet::new()) }
    }
}

impl Iterator for RandomOpenings<'_> {
    type Item = Vec<Action>;

    fn next(&mut self) -> Option<Vec<Action>> {
        (1..=TRIES).find_map(|tries| {
            let opening = self.rules.random_opening(self.moves, &mut self.rng);
            let is_new = self.seen.as_mut().is_none_or(|seen| seen.insert(opening.clone()));
            (is_new || tries == TRIES).then_some(opening)
        })
    }
}

/// The game's benchmark openings, or else fixed random ones.
pub fn standard_openings(rules: &Rules) -> Vec<Vec<Action>> {
    let own = rules.benchmark_openings();
    if own.is_empty() { RandomOpenings::for_benchmark(rules, 0).take(BENCHMARK_OPENINGS).collect() } else { own }
}
