//! Anything that picks a move.

mod bot;
mod models;
mod network;
mod spec;

use std::time::Instant;

pub use bot::Bot;
pub use models::{is_built_in, load_model};
use network::NetworkPlayer;
use rand::seq::IndexedRandom;
pub use spec::PlayerSpec;

use crate::Result;
use crate::game::{Action, Position, WIN_SCORE};
use crate::random::Rng;
use crate::search::alphabeta;

/// The hand-written score that is reported as the value 0.5.
const HALF_VALUE_SCORE: f32 = 2500.0;

/// A player's answer to one position.
pub struct Decision {
    pub action: Action,
    /// The mover's expected result, if the player has an opinion.
    pub value: Option<f32>,
    /// Legal moves that are left out have the probability 0.
    pub policy: Vec<(Action, f32)>,
}

pub trait Player: Send + Sync {
    /// Decides in each of several unfinished positions, so that a network gets them as a batch. A player that can cut
    /// its search short does so at the `deadline`.
    fn decide(&self, positions: &[Position], rng: &mut Rng, deadline: Option<Instant>) -> Result<Vec<Decision>>;

    fn moves(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Action>> {
        Ok(self.decide(positions, rng, None)?.into_iter().map(|decision| decision.action).collect())
    }
}

pub struct RandomPlayer;

impl Player for RandomPlayer {
    fn decide(&self, positions: &[Position], rng: &mut Rng, _: Option<Instant>) -> Result<Vec<Decision>> {
        let decide = |position: &Position| {
            let legal = position.legal_actions();
            let policy = legal.iter().map(|&action| (action, (legal.len() as f32).recip())).collect();
            Decision { action: *legal.choose(rng).expect("the game is not over"), value: None, policy }
        };
        Ok(positions.iter().map(decide).collect())
    }
}

#[derive(Clone, Copy)]
pub struct AlphaBetaPlayer {
    pub depth: usize,
    pub prune: bool,
}

impl Player for AlphaBetaPlayer {
    fn decide(&self, positions: &[Position], _: &mut Rng, _: Option<Instant>) -> Result<Vec<Decision>> {
        let decide = |position: &Position| {
            let (action, score) = alphabeta::search(position, self.depth, self.prune);
            let doubt = if score.abs() == WIN_SCORE { 0.0 } else { HALF_VALUE_SCORE };
            Decision { action, value: Some(score as f32 / (score.abs() as f32 + doubt)), policy: vec![(action, 1.0)] }
        };
        Ok(positions.iter().map(decide).collect())
    }
}
