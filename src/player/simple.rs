//! Players without a network or a tree.

use std::time::Instant;

use rand::seq::IndexedRandom;

use super::{Decision, Memory, Player};
use crate::Result;
use crate::game::{Position, WIN_SCORE};
use crate::random::Rng;
use crate::search::alphabeta;

/// The hand-written score that is reported as the value 0.5.
const HALF_VALUE_SCORE: f32 = 2500.0;

pub struct RandomPlayer;

impl Player for RandomPlayer {
    fn decide(
        &self,
        positions: &[Position],
        _: &mut [Memory],
        rng: &mut Rng,
        _: Option<Instant>,
    ) -> Result<Vec<Decision>> {
        let decide = |position: &Position| {
            let legal = position.legal_actions();
            let policy = legal.iter().map(|&action| (action, (legal.len() as f32).recip())).collect();
            Decision { policy, ..Decision::of(*legal.choose(rng).expect("the game is not over")) }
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
    fn decide(
        &self,
        positions: &[Position],
        _: &mut [Memory],
        _: &mut Rng,
        deadline: Option<Instant>,
    ) -> Result<Vec<Decision>> {
        let decide = |position: &Position| {
            let (action, score) = match deadline {
                Some(deadline) => alphabeta::deepen(position, self.depth, self.prune, deadline),
                None => alphabeta::search(position, self.depth, self.prune),
            };
            let doubt = if score.abs() == WIN_SCORE { 0.0 } else { HALF_VALUE_SCORE };
            Decision { value: Some(score as f32 / (score.abs() as f32 + doubt)), ..Decision::of(action) }
        };
        Ok(positions.iter().map(decide).collect())
    }
}
