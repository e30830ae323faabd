//! Every position of some games, each once.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::PlayedGame;
use super::entry::{Drawn, Entry, Source};
use crate::config::ReplayConfig;
use crate::random::Rng;

#[derive(Clone, Default)]
pub struct Epoch(Vec<Drawn>);

impl Epoch {
    pub fn add(&mut self, game: PlayedGame, config: &ReplayConfig) {
        let entry = Entry::new(game, config);
        self.0.extend(entry.game.samples().map(|index| Drawn { entry: Arc::clone(&entry), index }));
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn shuffle(&mut self, rng: &mut Rng) {
        self.0.shuffle(rng);
    }
}

impl Source for Epoch {
    fn draw(&self, sample: u64, _: &mut Rng) -> Drawn {
        self.0[sample as usize].clone()
    }
}
