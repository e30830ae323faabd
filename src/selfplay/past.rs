//! The games that an actor has finished, from which later ones may start and which they may follow.

use std::collections::VecDeque;

use rand::seq::IteratorRandom;

use crate::game::{Action, Rules, Value};
use crate::random::Rng;
use crate::replay::PlayedGame;

/// About as many as a replay window holds.
const REMEMBERED: usize = 1000;

/// A finished game without its targets.
#[derive(Clone)]
pub struct PastGame {
    pub rules: Rules,
    pub actions: Vec<Action>,
    pub opening_length: usize,
    pub result: Value,
}

#[derive(Default)]
pub struct PastGames(VecDeque<PastGame>);

impl PastGames {
    pub fn remember(&mut self, game: &PlayedGame, usual: &Rules) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        let rules = game.rules(usual).clone();
        let actions = game.actions.clone();
        self.0.push_back(PastGame { rules, actions, opening_length: game.opening_length(), result: game.result });
    }

    pub fn latest(&self) -> Option<&PastGame> {
        self.0.back()
    }

    pub fn draw(&self, rng: &mut Rng) -> Option<&PastGame> {
        self.0.iter().choose(rng)
    }
}
