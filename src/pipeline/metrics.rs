//! The lines of `metrics.jsonl`; `docs/formats.md` explains each field.

use serde::Serialize;

use super::checkpoint::Progress;
use super::evaluation::Verdict;
use super::lessons::Validation;
use super::workers::{Crew, CrewReport};
use crate::game::{Side, Value};
use crate::replay::PlayedGame;
use crate::train::Losses;

/// One evaluation of a run.
#[derive(Clone, Debug, Serialize)]
pub struct Metrics {
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub verdict: Verdict,
    #[serde(flatten)]
    pub recent: Recent,
    #[serde(flatten)]
    pub validation: Option<Validation>,
    pub learning_rate: f64,
    pub window: u64,
    pub evaluation_seconds: f64,
    pub checkpoint: usize,
}

/// Means and rates over an [`Interval`], absent where there was nothing to measure.
#[derive(Clone, Debug, Serialize)]
pub struct Recent {
    policy_loss: Option<f64>,
    value_loss: Option<f64>,
    game_length: Option<f64>,
    draw_share: Option<f64>,
    first_side_share: Option<f64>,
    games_per_s: Option<f64>,
    evaluations_per_s: Option<f64>,
    cache_share: Option<f64>,
    #[serde(flatten)]
    pub crew: Option<CrewReport>,
}

/// What has happened since the last evaluation.
#[derive(Default)]
pub struct Interval {
    /// Where the run stood when the interval began.
    pub start: Progress,
    pub cache_hits: u64,
    pub crew: Crew,
    losses: Losses,
    moves: u64,
    draws: u64,
    first_side_wins: u64,
}

impl Interval {
    pub fn starting_at(start: Progress) -> Self {
        Self { start, ..Self::default() }
    }

    pub fn add_losses(&mut self, more: Losses) {
        let Losses { steps, policy, value } = self.losses;
        self.losses = Losses { steps: steps + more.steps, policy: policy + more.policy, value: value + more.value };
    }

    pub fn add_game(&mut self, game: &PlayedGame) {
        self.moves += game.actions.len() as u64;
        self.draws += u64::from(game.result == Value::DRAW);
        self.first_side_wins += u64::from(game.result.to(Side::First) > 0.0);
    }

    /// Sums up the interval that ends at `progress`.
    pub fn summary(&self, progress: Progress) -> Recent {
        let (games, evaluations) = (progress.games - self.start.games, progress.evaluations - self.start.evaluations);
        let mean = |sum: f64, count: u64| (count > 0).then(|| sum / count as f64);
        let seconds = progress.seconds - self.start.seconds;
        let rate = |count: u64| (evaluations > 0).then(|| count as f64 / seconds);
        Recent {
            policy_loss: mean(self.losses.policy, self.losses.steps),
            value_loss: mean(self.losses.value, self.losses.steps),
            game_length: mean(self.moves as f64, games),
            draw_share: mean(self.draws as f64, games),
            first_side_share: mean(self.first_side_wins as f64, games),
            games_per_s: rate(games),
            evaluations_per_s: rate(evaluations),
            cache_share: mean(self.cache_hits as f64, self.cache_hits + evaluations - self.crew.evaluations()),
            crew: self.crew.report(seconds),
        }
    }
}
