//! Anything that picks a move.

mod bot;
mod engine;
mod models;
mod oracle;
mod raw;
mod scoring;
mod searching;
mod simple;
mod spec;
#[cfg(test)]
mod tests;

pub use bot::Bot;
pub use engine::EngineClock;
pub use models::{Difficulty, built_in_names, is_built_in, load_model};
#[cfg(test)]
pub use simple::{AlphaBetaPlayer, RandomPlayer};
pub use spec::PlayerSpec;

use crate::Result;
pub use crate::decision::{Decision, Limits};
use crate::formats::Client;
use crate::game::{Action, Position};
use crate::random::Rng;
use crate::search::Search;

/// What one player keeps from move to move of one game. It is of no harm in a position that does not follow.
#[derive(Default)]
pub struct Memory {
    search: Option<Box<dyn Search>>,
    engine: Option<Box<dyn Client>>,
}

pub trait Player: Send + Sync {
    /// Decides in an unfinished position of each of several games, so that a network gets them as a batch.
    fn decide(
        &self,
        positions: &[Position],
        memories: &mut [Memory],
        rng: &mut Rng,
        limits: Limits<'_>,
    ) -> Result<Vec<Decision>>;

    /// Whether it gains nothing from several games at once, or would pay for each.
    fn plays_one_at_a_time(&self) -> bool {
        false
    }

    fn decide_one(&self, position: &Position, memory: &mut Memory, rng: &mut Rng) -> Result<Decision> {
        self.decide_within(position, memory, rng, Limits::default())
    }

    fn decide_within(
        &self,
        position: &Position,
        memory: &mut Memory,
        rng: &mut Rng,
        limits: Limits<'_>,
    ) -> Result<Decision> {
        Ok(self.decide(std::slice::from_ref(position), std::slice::from_mut(memory), rng, limits)?.remove(0))
    }

    /// Decides in positions that have no past and no future.
    fn judge(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Decision>> {
        let mut decisions = Vec::new();
        for positions in positions.chunks(if self.plays_one_at_a_time() { 1 } else { positions.len().max(1) }) {
            let mut memories: Vec<_> = positions.iter().map(|_| Memory::default()).collect();
            decisions.extend(self.decide(positions, &mut memories, rng, Limits::default())?);
        }
        Ok(decisions)
    }

    fn moves(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Action>> {
        Ok(self.judge(positions, rng)?.into_iter().map(|decision| decision.action).collect())
    }
}
