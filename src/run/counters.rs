//! What a run has done, and what follows from that for its learner.

use super::checkpoint::RunState;
use super::metrics::Interval;
use crate::config::{Config, Progress};
use crate::game::Kind;
use crate::learner::Losses;
use crate::replay::PlayedGame;
use crate::replay::shard::Shard;
use crate::{Error, Result};

/// A game that has needed no evaluation in so many games never will.
const GAMES_WITHOUT_EVALUATION: u64 = 2000;

#[derive(Default)]
pub struct Counters {
    pub progress: Progress,
    /// The samples that training still has to draw for the positions played.
    pub samples_due: f64,
    /// The number of the next checkpoint.
    pub checkpoints: usize,
    /// Since the last one.
    pub interval: Interval,
}

impl Counters {
    pub fn after(&RunState { number, progress, samples_due, .. }: &RunState) -> Self {
        Self { progress, samples_due, checkpoints: number + 1, interval: Interval::starting_at(progress) }
    }

    pub fn count_game(&mut self, game: &PlayedGame, kind: Kind, config: &Config) {
        self.progress.games += 1;
        let positions = game.samples().count();
        self.progress.positions += positions as u64;
        self.samples_due += config.train.replay_ratio * positions as f64;
        self.interval.add_game(game, kind);
    }

    pub fn count_shard(&mut self, Shard { rules, games, delivery, .. }: &Shard, config: &Config) {
        games.iter().for_each(|game| self.count_game(game, rules.kind(), config));
        if let Some(delivery) = delivery {
            self.progress.evaluations += delivery.evaluations;
            self.interval.workers.add(delivery, games, self.progress.steps);
        }
    }

    pub fn count_losses(&mut self, losses: Losses) {
        self.progress.steps += losses.steps;
        self.interval.add_losses(losses);
    }

    /// No step is due while the learner waits for its window. The samples are drawn all the same, but later.
    pub fn steps_due(&self, config: &Config) -> u64 {
        let is_filling = self.progress.positions < config.replay.min_window;
        let waits = is_filling && config.budget.spent(&self.progress) < config.replay.wait_share;
        if waits { 0 } else { (self.samples_due / config.train.batch_size as f64) as u64 }
    }

    /// Records that the learner has taken so many of the steps that were due.
    pub fn record_steps(&mut self, steps: u64, config: &Config) {
        self.samples_due -= (steps * config.train.batch_size as u64) as f64;
    }

    pub fn drop_due_steps(&mut self, config: &Config) {
        self.record_steps(self.steps_due(config), config);
    }

    /// Whether a budget in games or evaluations has been played, and training has caught up with its last game.
    pub fn has_caught_up(&self, config: &Config) -> bool {
        let is_overspent = config.budget.games.is_some_and(|limit| self.progress.games > limit);
        is_overspent || (config.budget.left(&self.progress).is_nothing() && self.steps_due(config) == 0)
    }

    /// Refuses to go on towards a budget that can never be spent.
    pub fn check_can_end(&self, config: &Config) -> Result<()> {
        let counts_only_evaluations = config.budget.minutes.is_none() && config.budget.games.is_none();
        let needs_none = self.progress.evaluations == 0 && self.progress.games >= GAMES_WITHOUT_EVALUATION;
        if counts_only_evaluations && config.budget.evaluations.is_some() && needs_none {
            return Err(Error::input(format!(
                "no move of {} games has needed the network, so `budget.evaluations` is never reached; give --games or --minutes",
                self.progress.games
            )));
        }
        Ok(())
    }

    /// Whether anything has happened that no checkpoint records.
    pub fn has_unsaved_progress(&self) -> bool {
        self.checkpoints == 0 || self.progress != self.interval.start
    }

    /// Notes that a checkpoint has been saved.
    pub fn begin_interval(&mut self) {
        self.checkpoints += 1;
        self.interval = Interval::starting_at(self.progress);
    }
}
