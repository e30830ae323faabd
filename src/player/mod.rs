//! Anything that picks a move.

mod bot;
mod engine;
mod models;
mod oracle;
mod raw;
mod searching;
mod simple;
mod spec;
#[cfg(test)]
mod tests;

use std::time::Instant;

pub use bot::Bot;
pub use engine::EngineClock;
pub use models::{built_in_for, is_built_in, load_model};
#[cfg(test)]
pub use simple::{AlphaBetaPlayer, RandomPlayer};
pub use spec::PlayerSpec;

use crate::Result;
use crate::formats::Client;
use crate::game::{Action, Position};
use crate::random::Rng;
use crate::search::Search;

/// A player's answer to one position.
#[derive(Clone)]
pub struct Decision {
    pub action: Action,
    /// The mover's expected result, if the player has an opinion.
    pub value: Option<f32>,
    /// Legal moves that are left out have the probability 0.
    pub policy: Vec<(Action, f32)>,
    /// The best play for both sides, as far as a search has looked.
    pub line: Vec<Action>,
    /// The visits behind it, including those kept from earlier moves.
    pub simulations: usize,
    /// Whether it would rather give up, where it may.
    pub resigns: bool,
}

impl Decision {
    /// A move and nothing more.
    pub fn of(action: Action) -> Self {
        Self { action, value: None, policy: vec![(action, 1.0)], line: Vec::new(), simulations: 0, resigns: false }
    }

    /// Up to `count` moves that have a probability worth naming, the likeliest first.
    pub fn top(&self, count: usize) -> Vec<(Action, f32)> {
        let mut policy = self.policy.clone();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        policy.into_iter().take(count).filter(|&(_, share)| share >= 0.005).collect()
    }
}

/// What one player keeps from move to move of one game. It is of no harm in a position that does not follow.
#[derive(Default)]
pub struct Memory {
    search: Option<Box<dyn Search>>,
    engine: Option<Box<dyn Client>>,
    /// A search stops before its tree takes more than this.
    pub most_bytes: Option<usize>,
}

pub trait Player: Send + Sync {
    /// Decides in an unfinished position of each of several games, so that a network gets them as a batch. A player
    /// that can cut its search short does so at the `deadline`.
    fn decide(
        &self,
        positions: &[Position],
        memories: &mut [Memory],
        rng: &mut Rng,
        deadline: Option<Instant>,
    ) -> Result<Vec<Decision>>;

    /// Whether it gains nothing from several games at once, or would pay for each.
    fn plays_one_at_a_time(&self) -> bool {
        false
    }

    fn decide_one(&self, position: &Position, memory: &mut Memory, rng: &mut Rng) -> Result<Decision> {
        Ok(self.decide(std::slice::from_ref(position), std::slice::from_mut(memory), rng, None)?.remove(0))
    }

    /// Decides in positions that have no past and no future.
    fn judge(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Decision>> {
        let mut decisions = Vec::new();
        for positions in positions.chunks(if self.plays_one_at_a_time() { 1 } else { positions.len().max(1) }) {
            let mut memories: Vec<_> = positions.iter().map(|_| Memory::default()).collect();
            decisions.extend(self.decide(positions, &mut memories, rng, None)?);
        }
        Ok(decisions)
    }

    fn moves(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Action>> {
        Ok(self.judge(positions, rng)?.into_iter().map(|decision| decision.action).collect())
    }
}
