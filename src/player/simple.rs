//! Players without a network or a tree.

use rand::seq::IndexedRandom;

use super::{Decision, Limits, Memory, Player};
use crate::Result;
use crate::game::{Action, Position, WIN_SCORE};
use crate::random::Rng;
use crate::search::alphabeta;

/// The hand-written score that is reported as the value 0.5.
const HALF_VALUE_SCORE: f32 = 2500.0;

pub struct RandomPlayer;

impl Player for RandomPlayer {
    fn decide(&self, positions: &[Position], _: &mut [Memory], rng: &mut Rng, _: Limits<'_>) -> Result<Vec<Decision>> {
        Ok(positions.iter().map(|position| any_of(&position.legal_actions(), rng)).collect())
    }
}

/// A uniformly random one of some `choices`.
pub fn any_of(choices: &[Action], rng: &mut Rng) -> Decision {
    let policy = choices.iter().map(|&action| (action, (choices.len() as f32).recip())).collect();
    Decision { policy, ..Decision::of(*choices.choose(rng).expect("the game is not over")) }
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
        limits: Limits<'_>,
    ) -> Result<Vec<Decision>> {
        let decide = |position: &Position| {
            let (action, score) = if limits.can_interrupt() {
                alphabeta::deepen(position, self.depth, self.prune, &|| limits.interrupts())
            } else {
                alphabeta::search(position, self.depth, self.prune)
            };
            let doubt = if score.abs() == WIN_SCORE { 0.0 } else { HALF_VALUE_SCORE };
            Decision { value: Some(score as f32 / (score.abs() as f32 + doubt)), ..Decision::of(action) }
        };
        Ok(positions.iter().map(decide).collect())
    }
}
