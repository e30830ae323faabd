//! The outcomes of a turn of chance, and drawing one.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Action, Position, Rules, Turn};
use crate::random::{self, Purpose, Rng};

/// How often a game is begun in search of one that chance alone does not end.
const TRIES: u64 = 100;

impl Position {
    /// At a turn of chance, each legal action with its probability. At any other turn there are none.
    ///
    /// ```
    /// let position = zerokiln_core::games::registry().rules("backgammon")?.start();
    /// assert_eq!(position.outcomes().len(), 30);
    /// # Ok::<(), zerokiln_core::Error>(())
    /// ```
    pub fn outcomes(&self) -> Vec<(Action, f64)> {
        if self.turn() != Turn::Chance {
            return Vec::new();
        }
        let weighted = |outcome| (outcome, self.chance_weight(outcome));
        let mut outcomes: Vec<_> = self.legal_actions().into_iter().map(weighted).collect();
        let total: f64 = outcomes.iter().map(|(_, weight)| weight).sum();
        outcomes.iter_mut().for_each(|(_, weight)| *weight /= total);
        outcomes
    }
}

#[doc(hidden)]
impl Position {
    /// A random outcome of a turn of chance.
    pub fn roll(&self, rng: &mut Rng) -> Action {
        let outcomes = self.outcomes();
        outcomes[place_of_quantile(outcomes.iter().map(|&(_, probability)| probability), rng.random())].0
    }

    /// Plays random outcomes for as long as it is chance's turn.
    pub fn play_chance(&mut self, rng: &mut Rng) {
        while self.turn() == Turn::Chance {
            let outcome = self.roll(rng);
            self.play(outcome);
        }
    }

    /// Any legal move, or an outcome by its probability. `None` once the game is over.
    pub fn random_action(&self, rng: &mut Rng) -> Option<Action> {
        if self.turn() == Turn::Chance { Some(self.roll(rng)) } else { self.legal_actions().choose(rng).copied() }
    }
}

#[doc(hidden)]
impl Rules {
    /// A position in which a player makes the game's first move. It is the start, unless chance comes first.
    /// If nobody ever moves, it is an end of the game.
    pub fn first_decision(&self) -> Position {
        let after_chance = |seed| {
            let mut position = self.start();
            position.play_chance(&mut random::generator(seed, Purpose::Check, &[]));
            position
        };
        (0..TRIES).map(after_chance).find(|position| !position.turn().is_over()).unwrap_or_else(|| after_chance(0))
    }
}

/// The place at which the sum of some `probabilities` passes a `quantile` from 0 to 1.
pub(crate) fn place_of_quantile(mut probabilities: impl ExactSizeIterator<Item = f64>, quantile: f64) -> usize {
    let last = probabilities.len() - 1;
    let mut left = quantile;
    let passes = |probability| {
        left -= probability;
        left < 0.0
    };
    probabilities.position(passes).unwrap_or(last)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_outcome_takes_its_part_of_the_quantiles() {
        let place = |quantile| place_of_quantile([0.25, 0.5, 0.25].into_iter(), quantile);
        assert_eq!([0.0, 0.24, 0.25, 0.74, 0.75, 1.0].map(place), [0, 0, 1, 1, 2, 2]);
    }
}
