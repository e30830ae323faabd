//! The games that an actor has finished, from which later ones may start and which they may follow.

use std::collections::VecDeque;

use rand::seq::IteratorRandom;

use crate::game::{Action, Value};
use crate::random::Rng;
use crate::replay::PlayedGame;

/// About as many as a replay window holds.
const REMEMBERED: usize = 1000;

/// A finished game without its targets.
#[derive(Clone)]
pub struct PastGame {
    pub actions: Vec<Action>,
    pub opening_length: usize,
    pub result: Value,
}

#[derive(Default)]
pub struct PastGames(VecDeque<PastGame>);

impl PastGames {
    pub fn remember(&mut self, game: &PlayedGame) {
        if self.0.len() == REMEMBERED {
            self.0.pop_front();
        }
        let actions = game.actions.clone();
        self.0.push_back(PastGame { actions, opening_length: game.opening_length(), result: game.result });
    }

    /// The moves of the latest, if there is one.
    pub fn last_moves(&self) -> &[Action] {
        self.0.back().map_or(&[], |game| &game.actions)
    }

    pub fn draw(&self, rng: &mut Rng) -> Option<&PastGame> {
        self.0.iter().choose(rng)
    }
}
