//! A network's policy as a player, with no search and no rule beyond legality.

use rand::seq::IndexedRandom;

use super::oracle::{NetworkOracle, Opinion, Oracle};
use super::{Decision, Limits, Memory, Player};
use crate::Result;
use crate::eval::first_best;
use crate::game::{Action, Position};
use crate::random::Rng;

pub struct RawPlayer {
    pub oracle: NetworkOracle,
    /// Moves are drawn in proportion to their probabilities to this power. Infinity plays the likeliest.
    pub power: f32,
    /// It resigns at a value below this.
    pub hopeless: f32,
}

impl Player for RawPlayer {
    fn decide(&self, positions: &[Position], _: &mut [Memory], rng: &mut Rng, _: Limits<'_>) -> Result<Vec<Decision>> {
        let opinions = self.oracle.opinions(positions, rng)?;
        Ok(positions.iter().zip(opinions).map(|(position, opinion)| self.choose(position, &opinion, rng)).collect())
    }
}

impl RawPlayer {
    fn choose(&self, position: &Position, opinion: &Opinion, rng: &mut Rng) -> Decision {
        let mut legal = position.legal_actions();
        legal.sort();
        let logit = |action: &Action| opinion.logits[action.index()];
        let best = first_best(&legal, |action| logit(action)).expect("the game is not over");
        let weight = |action: &Action| (self.power * (logit(action) - logit(best))).exp();
        let action = if self.power.is_finite() { legal.choose_weighted(rng, weight).unwrap_or(best) } else { best };
        Decision {
            value: Some(opinion.value),
            policy: legal.iter().copied().zip(opinion.shares(&legal)).collect(),
            resigns: opinion.value < self.hopeless,
            ..Decision::of(*action)
        }
    }
}
