//! Players without a network or a tree.

use rand::seq::IndexedRandom;

use super::{Memory, Player};
use crate::Result;
use crate::game::{Action, Position, WIN_SCORE};
use crate::random::Rng;
use crate::search::{Limits, SearchResult, alphabeta};

/// The hand-written score that is reported as the value 0.5.
const HALF_VALUE_SCORE: f32 = 2500.0;

pub struct RandomPlayer;

impl Player for RandomPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], _: Limits<'_>) -> Result<Vec<SearchResult>> {
        Ok(games.iter_mut().map(|(position, memory)| any_of(&position.legal_actions(), &mut memory.rng)).collect())
    }
}

/// A uniformly random one of some `choices`.
pub fn any_of(choices: &[Action], rng: &mut Rng) -> SearchResult {
    let policy = choices.iter().map(|&action| (action, (choices.len() as f32).recip())).collect();
    SearchResult::with_policy(*choices.choose(rng).expect("the game is not over"), policy)
}

#[derive(Clone, Copy)]
pub struct AlphaBetaPlayer {
    pub depth: usize,
    pub prune: bool,
}

impl Player for AlphaBetaPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        games.iter().map(|(position, _)| self.search(position, limits)).collect()
    }
}

impl AlphaBetaPlayer {
    fn search(self, position: &Position, limits: Limits<'_>) -> Result<SearchResult> {
        let found = if limits.may_want_answer() {
            Some(alphabeta::deepen(position, self.depth, self.prune, &|| limits.wants_answer() || limits.is_stopped()))
        } else {
            alphabeta::search_until(position, self.depth, self.prune, &|| limits.is_stopped())
        };
        limits.check_stop()?;
        let (action, score) = found.expect("only a stop leaves it without a move");
        let doubt = if score.abs() == WIN_SCORE { 0.0 } else { HALF_VALUE_SCORE };
        Ok(SearchResult { value: Some(score as f32 / (score.abs() as f32 + doubt)), ..SearchResult::of(action) })
    }
}
