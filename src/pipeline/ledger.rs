//! A run's bookkeeping.

use super::checkpoint::{Progress, RunState};
use super::metrics::Interval;
use crate::replay::PlayedGame;
use crate::replay::shard::Shard;

#[derive(Default)]
pub struct Ledger {
    pub progress: Progress,
    /// The samples that training still has to draw for the positions played.
    pub samples_due: f64,
    /// The number of the next checkpoint.
    pub checkpoints: usize,
    /// Whether there is a latest one, with its line of metrics.
    pub is_recorded: bool,
    pub interval: Interval,
}

impl Ledger {
    pub fn after(&RunState { number, progress, samples_due, .. }: &RunState) -> Self {
        Self {
            progress,
            samples_due,
            checkpoints: number + 1,
            is_recorded: true,
            interval: Interval::starting_at(progress),
        }
    }

    pub fn count(&mut self, game: &PlayedGame, reuse: f64) {
        self.progress.games += 1;
        self.progress.positions += game.notes.len() as u64;
        self.samples_due += reuse * game.notes.len() as f64;
        self.interval.add_game(game);
    }

    pub fn count_shard(&mut self, Shard { games, delivery }: &Shard, reuse: f64) {
        games.iter().for_each(|game| self.count(game, reuse));
        if let Some(delivery) = delivery {
            self.progress.evaluations += delivery.evaluations;
            self.interval.crew.add(delivery, games, self.progress.steps);
        }
    }

    /// Whether anything has happened that no checkpoint records.
    pub fn has_news(&self) -> bool {
        !self.is_recorded || self.progress != self.interval.start
    }
}
