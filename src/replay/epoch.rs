//! Every position of some games, each once.

use std::sync::Arc;

use rand::seq::SliceRandom;

use super::PlayedGame;
use super::entry::{Drawn, Entry, Source, ValueLimit};
use crate::config::ReplayConfig;
use crate::random::Rng;

#[derive(Clone, Default)]
pub struct Epoch {
    positions: Vec<Drawn>,
    limit: ValueLimit,
}

impl Epoch {
    pub fn add(&mut self, game: PlayedGame, config: &ReplayConfig) {
        let entry = Entry::new(game, config, &mut self.limit);
        self.positions
            .extend(entry.samples.iter().map(|&index| Drawn { entry: Arc::clone(&entry), index: index as usize }));
    }

    pub fn len(&self) -> usize {
        self.positions.len()
    }

    pub fn truncate(&mut self, len: usize) {
        self.positions.truncate(len);
    }

    pub fn shuffle(&mut self, rng: &mut Rng) {
        self.positions.shuffle(rng);
    }
}

impl Source for Epoch {
    fn draw(&self, sample: u64, _: &mut Rng) -> Drawn {
        self.positions[sample as usize].clone()
    }
}
