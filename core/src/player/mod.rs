//! Anything that picks a move.

mod bot;
mod counting;
mod engine;
mod models;
mod ongoing;
mod options;
mod raw;
mod scoring;
mod searching;
mod simple;
mod spec;
mod string;
#[cfg(test)]
mod tests;
mod varied;

pub use bot::Bot;
pub use engine::EngineClock;
pub use models::{Difficulty, built_in_names, is_built_in, load_model};
use rand::{RngExt, SeedableRng};
pub use simple::{AlphaBetaPlayer, RandomPlayer};
pub use spec::{Opened, PlayerSpec};
pub use string::PlayerString;
pub use varied::VariedPlayer;

use crate::eval::Cache;
use crate::formats::Client;
use crate::game::{Action, Position};
use crate::random::Rng;
use crate::search::{Limits, Search, SearchResult};
use crate::{Result, Stop};

/// The batch that is worth gathering for a network on a CPU.
const CPU_BATCH: usize = 32;

/// What one player keeps from move to move of one game. It is of no harm in a position that does not follow.
///
/// It includes the generator, so that a game does not depend on the others that are played in step with it.
pub struct Memory {
    rng: Rng,
    search: Option<Box<dyn Search>>,
    cache: Option<Cache>,
    engine: Option<Box<dyn Client>>,
}

impl Memory {
    /// An empty one, whose generator is seeded from `rng`.
    pub fn new(rng: &mut Rng) -> Self {
        Self { rng: Rng::seed_from_u64(rng.random()), search: None, cache: None, engine: None }
    }

    /// What an outside program says about a finished game, if it disputes the result.
    pub fn dispute(&mut self, end: &Position) -> Option<String> {
        self.engine.as_mut()?.dispute(end)
    }
}

/// A player is shared by all its games.
pub trait Player: Send + Sync {
    /// Decides in an unfinished position of each of several games, so that a network gets them as a batch.
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>>;

    /// The most games that it should be asked about at once. `None` if that makes no difference to it.
    fn games_at_once(&self) -> Option<usize> {
        None
    }

    /// The probability that its evaluator gives each legal move, if it is a tree search. The search's own priors are only
    /// those among the moves that the rules leave open, and it asks for none in a position that they decide.
    fn priors(&self, _position: &Position) -> Result<Option<Vec<(Action, f32)>>> {
        Ok(None)
    }

    /// Who will hold each cell of an unfinished position, from 1 for the mover to −1, if its network knows.
    fn ownership(&self, _position: &Position) -> Option<Vec<f32>> {
        None
    }

    fn decide_one(&self, position: &Position, memory: &mut Memory, limits: Limits<'_>) -> Result<SearchResult> {
        Ok(self.decide(&mut [(position, memory)], limits)?.remove(0))
    }

    /// Decides in unrelated positions, and keeps nothing.
    fn analyze(&self, positions: &[Position], rng: &mut Rng, stop: &Stop) -> Result<Vec<SearchResult>> {
        let mut results = Vec::new();
        for positions in positions.chunks(self.games_at_once().unwrap_or(1)) {
            stop.check()?;
            let mut memories: Vec<_> = positions.iter().map(|_| Memory::new(rng)).collect();
            let mut games: Vec<_> = positions.iter().zip(&mut memories).collect();
            results.extend(self.decide(&mut games, Limits::until(stop))?);
        }
        Ok(results)
    }

    fn moves(&self, positions: &[Position], rng: &mut Rng, stop: &Stop) -> Result<Vec<Action>> {
        Ok(self.analyze(positions, rng, stop)?.into_iter().map(|result| result.action).collect())
    }
}
