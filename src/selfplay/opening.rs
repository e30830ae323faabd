//! Openings, which make games differ before search has a say.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Setup;
use super::episode::Pause;
use super::past::PastGame;
use crate::config::Openings;
use crate::config::SelfPlayConfig;
use crate::eval::Evaluation;
use crate::game::{Action, Position, Rules};
use crate::random::Rng;
use crate::replay::shift_randomly;

/// The search for a game's opening, which may need the network.
pub struct OpeningSampler {
    /// The opening that is being tried, and its legal actions.
    position: Position,
    actions: Vec<Action>,
    from_policy: bool,
    /// The moves that the policy has yet to add to the opening.
    moves_left: usize,
    /// This one included.
    tries_left: usize,
    /// The most level so far, with its distance from an even value.
    best: Option<(Position, f32)>,
}

impl OpeningSampler {
    /// `earlier` is a finished game, if there has been one.
    pub fn new(setup: &Setup, earlier: Option<&PastGame>, rng: &mut Rng) -> Self {
        let config = &setup.config;
        if config.openings != Openings::Random {
            let opening = draw(&setup.rules, config, &setup.book, setup.shift_max, rng);
            // A listed opening belongs to the usual start, so only a variant with that start can have it.
            let varied = Some(setup.rules_for_a_game(rng)).filter(|varied| setup.has_usual_start(varied));
            return Self::settled(varied.as_ref().unwrap_or(&setup.rules).after(&opening));
        }
        let rules = setup.rules_for_a_game(rng);
        let chance: f64 = rng.random();
        if chance < config.empty_share {
            return Self::settled(rules.start());
        }
        if let Some(game) = earlier.filter(|game| !game.actions.is_empty())
            && chance < config.empty_share + config.restart_share
        {
            return Self::settled(game.rules.after(&game.actions[..rng.random_range(0..game.actions.len())]));
        }
        let from_policy = chance >= 1.0 - config.policy_share;
        let mut sampler =
            Self { from_policy, tries_left: config.opening_tries, best: None, ..Self::settled(rules.start()) };
        sampler.try_another(setup, rng);
        if config.opening_tries == 1 && !from_policy { Self::settled(sampler.position) } else { sampler }
    }

    /// The opening, once it has been found.
    pub fn choice(&self) -> Option<&Position> {
        self.best.as_ref().filter(|_| self.tries_left == 0).map(|(position, _)| position)
    }

    pub fn question(&self) -> Pause<'_> {
        Pause::Waiting { position: &self.position, actions: &self.actions }
    }

    /// Takes the answer to its [question](Self::question).
    pub fn apply(&mut self, setup: &Setup, evaluation: Evaluation<'_>, rng: &mut Rng) {
        if self.moves_left > 0 && self.extend(evaluation, rng) {
            return;
        }
        let imbalance = evaluation.wdl.value().abs();
        if self.best.as_ref().is_none_or(|(_, least)| imbalance < *least) {
            self.best = Some((self.position.clone(), imbalance));
        }
        self.tries_left -= 1;
        if self.tries_left > 0 {
            self.try_another(setup, rng);
        }
    }

    fn settled(position: Position) -> Self {
        let best = Some((position.clone(), 0.0));
        Self { position, actions: Vec::new(), from_policy: false, moves_left: 0, tries_left: 0, best }
    }

    fn try_another(&mut self, Setup { config, shift_max, .. }: &Setup, rng: &mut Rng) {
        let rules = &self.position.rules();
        if self.from_policy {
            self.position = rules.start();
            self.moves_left = rng.random_range(0..=config.opening_moves);
        } else {
            self.position = rules.after(&draw(rules, config, &[], *shift_max, rng));
        }
        self.position.play_chance(rng);
        if self.position.turn().is_over() {
            *self = Self::settled(self.position.clone());
        }
        self.position.legal(&mut self.actions);
    }

    /// Adds a move from the policy, unless that would end the game.
    fn extend(&mut self, evaluation: Evaluation<'_>, rng: &mut Rng) -> bool {
        let policy: Vec<_> = self.actions.iter().zip(evaluation.probabilities()).collect();
        let drawn = policy.choose_weighted(rng, |(_, probability)| *probability).ok();
        let Some(mut next) = drawn.map(|&(&action, _)| self.position.then(action)) else { return false };
        next.play_chance(rng);
        if next.turn().is_over() {
            return false;
        }
        self.position = next;
        self.position.legal(&mut self.actions);
        self.moves_left -= 1;
        true
    }
}

/// An opening. Unless it comes from a file, it is shifted by up to `shift_max` cells.
fn draw(rules: &Rules, config: &SelfPlayConfig, book: &[Vec<Action>], shift_max: usize, rng: &mut Rng) -> Vec<Action> {
    let opening = match config.openings {
        Openings::Random => rules.random_opening(rng.random_range(0..=config.opening_moves), rng),
        Openings::Benchmark => book.choose(rng).cloned().unwrap_or_default(),
        Openings::File(_) => return book.choose(rng).cloned().unwrap_or_default(),
    };
    let shifted = shift_randomly(rules, &opening, shift_max, rng);
    shifted.filter(|shifted| !shifted.position.turn().is_over()).map_or(opening, |shifted| shifted.actions)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn shifting_widens_the_patch_in_which_openings_lie() {
        let rules = crate::games::registry().rules("gomoku:size=15").unwrap();
        let config = SelfPlayConfig { opening_moves: 6, ..SelfPlayConfig::default() };
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for (shift_max, columns) in [(0, 5..=9), (2, 3..=11), (9, 0..=14)] {
            let openings: Vec<_> = (0..400).map(|_| draw(&rules, &config, &[], shift_max, &mut rng)).collect();
            assert_eq!(openings.iter().map(Vec::len).collect::<BTreeSet<_>>(), (0..=6).collect());
            assert_eq!(
                openings.iter().flatten().map(|action| action.index() % 15).collect::<BTreeSet<_>>(),
                columns.collect()
            );
        }
    }
}
