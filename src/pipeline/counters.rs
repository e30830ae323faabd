//! What a run has done, and what follows from that for its learner and its checkpoints.

use super::checkpoint::RunState;
use super::metrics::Interval;
use crate::config::{Config, Progress};
use crate::replay::PlayedGame;
use crate::replay::shard::Shard;
use crate::train::Losses;
use crate::{Error, Result};

/// A checkpoint that falls due this close to the end of the budget is left to the final one.
const LAST_SECONDS: f64 = 2.0;

/// The greatest fraction of the supervised training from one checkpoint to the next.
const SUPERVISED_INTERVAL: f64 = 0.1;

/// Checkpoints that are closer than this fraction of the budget are wanted, but not owed.
const OWED_INTERVAL: f64 = 0.1;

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

    pub fn count_game(&mut self, game: &PlayedGame, config: &Config) {
        self.progress.games += 1;
        let positions = game.samples().count();
        self.progress.positions += positions as u64;
        self.samples_due += config.train.replay_ratio * positions as f64;
        self.interval.add_game(game);
    }

    pub fn count_shard(&mut self, Shard { games, delivery, .. }: &Shard, config: &Config) {
        games.iter().for_each(|game| self.count_game(game, config));
        if let Some(delivery) = delivery {
            self.progress.evaluations += delivery.evaluations;
            self.interval.workers.add(delivery, games, self.progress.steps);
        }
    }

    pub fn count_losses(&mut self, losses: Losses) {
        self.progress.steps += losses.steps;
        self.interval.add_losses(losses);
    }

    pub fn steps_due(&self, config: &Config) -> u64 {
        (self.samples_due / config.train.batch_size as f64) as u64
    }

    pub fn pay_samples(&mut self, steps: u64, config: &Config) {
        self.samples_due -= (steps * config.train.batch_size as u64) as f64;
    }

    pub fn forgive_steps(&mut self, config: &Config) {
        self.pay_samples(self.steps_due(config), config);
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
    pub fn has_news(&self) -> bool {
        self.checkpoints == 0 || self.progress != self.interval.start
    }

    /// Notes that a checkpoint has been saved.
    pub fn begin_interval(&mut self) {
        self.checkpoints += 1;
        self.interval = Interval::starting_at(self.progress);
    }

    pub fn checkpoint_is_due(&self, config: &Config, has_records: bool) -> bool {
        let (now, then) = (&self.progress, &self.interval.start);
        let is_supervised = has_records && now.epochs < config.records.epochs;
        let every = config.evaluation.every_share.min(if is_supervised { SUPERVISED_INTERVAL } else { 1.0 });
        let part = |progress| whole_parts(config.spent(progress, has_records), every);

        let begins_part = part(now) > part(then);
        let ends_supervision = now.epochs > then.epochs && !is_supervised;
        let has_games = now.games / config.evaluation.every_games > then.games / config.evaluation.every_games;
        let is_time = begins_part || ends_supervision || has_games || self.has_gone_long_unsaved(config);

        let is_spent = config.spent(now, has_records) >= 1.0;
        let end_is_near = is_spent || config.budget.is_out_of_time(now.seconds + LAST_SECONDS);
        is_time && !end_is_near
    }

    /// Whether it has fewer checkpoints than parts of its budget have begun. A short run's curves need each of them.
    pub fn owes_checkpoint(&self, config: &Config, has_records: bool) -> bool {
        let spent = config.spent(&self.progress, has_records);
        let parts_begun = 1 + whole_parts(spent, config.evaluation.every_share.max(OWED_INTERVAL));
        self.checkpoints < parts_begun && spent < 1.0 && self.has_news()
    }

    pub fn has_gone_long_unsaved(&self, config: &Config) -> bool {
        self.progress.seconds - self.interval.start.seconds >= 60.0 * config.evaluation.every_minutes
    }
}

/// How many parts of this `size` a `fraction` has. Rounding must not make 0.3 less than three tenths.
fn whole_parts(fraction: f64, size: f64) -> usize {
    (fraction / size + 1e-9) as usize
}
