//! The part of a run in which it learns from imported games.

use std::sync::Arc;

use crate::config::{Config, Progress, Stage};
use crate::replay::ImportedGames;
use crate::scheduler::{TrainOrder, UPDATE_STEPS};
use crate::{Result, Stop};

pub struct Supervised {
    pub dataset: ImportedGames,
    epochs: f64,
    batch_size: u64,
    /// The positions of the last order. Its last batch may have been filled up with repeats, which do not count.
    ordered: u64,
}

impl Supervised {
    pub fn new(dataset: ImportedGames, config: &Config) -> Self {
        Self { dataset, epochs: config.records.epochs, batch_size: config.train.batch_size as u64, ordered: 0 }
    }

    /// The steps that come next, once all earlier ones have been [counted](Self::count).
    pub fn order(&mut self, progress: &Progress, stage: Stage, stop: &Stop) -> Result<TrainOrder> {
        let stretch = self.dataset.next(self.learned(progress), progress.steps * self.batch_size, stop)?;
        self.ordered = stretch.positions().min(self.left(progress)).min(UPDATE_STEPS * self.batch_size);
        // Rounding can leave a fraction of an epoch without a position. One more step then ends it.
        let steps = self.ordered.div_ceil(self.batch_size).max(1);
        Ok(TrainOrder { source: Arc::new(stretch), steps, publish_every: UPDATE_STEPS, stage })
    }

    /// Counts the `steps` that the learner has taken of the last order.
    pub fn count(&mut self, steps: u64, progress: &mut Progress) {
        let positions = self.ordered.min(steps * self.batch_size);
        let epochs = if positions == self.left(progress) {
            self.dataset.rest();
            self.epochs
        } else {
            (self.learned(progress) + positions) as f64 / self.dataset.positions as f64
        };
        progress.imported_games += (epochs - progress.epochs) * self.dataset.games as f64;
        progress.epochs = epochs;
    }

    /// The positions that have been learned, counted through all epochs.
    fn learned(&self, progress: &Progress) -> u64 {
        (progress.epochs * self.dataset.positions as f64).round() as u64
    }

    fn left(&self, progress: &Progress) -> u64 {
        ((self.epochs * self.dataset.positions as f64).ceil() as u64).saturating_sub(self.learned(progress))
    }
}
