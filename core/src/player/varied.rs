//! A player whose games differ without its playing worse.

use std::sync::Arc;

use rand::seq::IndexedRandom;

use super::{Memory, Player};
use crate::Result;
use crate::game::{Action, Position};
use crate::random::Rng;
use crate::search::{Limits, SearchResult};

/// A move is considered if search gives it this share of the best one's probability.
const LEAST_SHARE: f32 = 0.2;

/// In a duel its value must also be this close to the best one's, which is two points in a hundred.
const TOLERANCE: f32 = 0.04;

/// Draws each move among those that a search finds about as good as its choice.
pub struct VariedPlayer(pub Arc<dyn Player>);

impl Player for VariedPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let mut results = self.0.decide(games, limits)?;
        for (result, (position, memory)) in results.iter_mut().zip(games) {
            result.action = draw_good_move(result, position.kind().is_duel(), &mut memory.rng);
        }
        Ok(results)
    }

    fn games_at_once(&self) -> Option<usize> {
        self.0.games_at_once()
    }
}

fn draw_good_move(result: &SearchResult, is_duel: bool, rng: &mut Rng) -> Action {
    let value = |action| result.candidates.iter().find(|candidate| candidate.action == action).map(|found| found.value);
    let least_value = value(result.action).filter(|_| is_duel).map(|best| best - TOLERANCE);
    let greatest = result.policy.iter().map(|&(_, probability)| probability).fold(0.0, f32::max);
    let is_good = |&&(action, probability): &&(Action, f32)| {
        probability >= LEAST_SHARE * greatest && least_value.is_none_or(|least| value(action) >= Some(least))
    };
    let good: Vec<_> = result.policy.iter().filter(is_good).collect();
    good.choose_weighted(rng, |(_, probability)| *probability).map_or(result.action, |(action, _)| *action)
}
