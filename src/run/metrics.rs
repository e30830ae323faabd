//! The lines of `metrics.jsonl`; `docs/reference/formats.md` explains each field.

use serde::{Deserialize, Serialize};

use super::{WorkerStats, WorkersReport};
use crate::Result;
use crate::config::Progress;
use crate::evaluation::checkpoints::Measurements;
use crate::evaluation::gain::Gain;
use crate::evaluation::rating::Rating;
use crate::game::{Kind, Side};
use crate::learner::Losses;
use crate::replay::PlayedGame;
use crate::selfplay::DrawChecks;
use crate::store::RunFolder;

/// What has been measured at one checkpoint; see [`Event::Evaluated`](crate::Event::Evaluated).
/// It serialises to its line of `metrics.jsonl`, whose keys `docs/reference/formats.md` explains.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Metrics {
    /// Where the run stood at the checkpoint.
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub(crate) measurements: Measurements,
    #[serde(flatten)]
    pub(crate) rating: Option<Rating>,
    #[serde(flatten)]
    pub(crate) gain: Option<Gain>,
    #[serde(flatten)]
    pub(crate) training: IntervalSummary,
    pub(crate) evaluation_seconds: f64,
    /// The checkpoint's number.
    pub checkpoint: usize,
}

impl Metrics {
    /// The fraction of the benchmark's games that the raw policy has won.
    pub fn win_rate(&self) -> f64 {
        self.measurements.benchmark.overall.win_rate
    }

    /// The raw policy's mean score in the benchmark, if the game is for one player.
    pub fn mean_score(&self) -> Option<f64> {
        Some(self.measurements.benchmark.scores?.mean_score)
    }

    /// Its lead in Elo, with a little search, over the model from which the run began, or else over the baseline.
    /// `None` while the run's matches say too little.
    pub fn elo(&self) -> Option<f64> {
        Some(self.rating.as_ref()?.estimate?.elo)
    }

    /// Any number of the line by its key, such as `policy_loss`; `None` if it has not been measured.
    pub fn get(&self, key: &str) -> Option<f64> {
        serde_json::to_value(self).ok()?[key].as_f64()
    }
}

/// What a later start needs of a line that has been written.
#[derive(Deserialize)]
pub struct StoredMetrics {
    pub checkpoint: usize,
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub rating: Option<Rating>,
    #[serde(flatten)]
    pub gain: Option<Gain>,
}

impl StoredMetrics {
    /// The lines of a run that can be read.
    pub fn read(folder: &RunFolder) -> Result<Vec<Self>> {
        let (lines, _) = folder.read_sound_metrics()?;
        Ok(lines.into_iter().filter_map(|line| serde_json::from_value(line).ok()).collect())
    }
}

/// Means and rates over an [`Interval`], absent where there was nothing to measure, and the state at its end.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IntervalSummary {
    policy_loss: Option<f64>,
    value_loss: Option<f64>,
    game_length: Option<f64>,
    draw_share: Option<f64>,
    false_draw_share: Option<f64>,
    #[serde(default)]
    draw_checks: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    self_play_score: Option<f64>,
    games_per_s: Option<f64>,
    evaluations_per_s: Option<f64>,
    pub cache_share: Option<f64>,
    #[serde(flatten)]
    pub workers: Option<WorkersReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deepening: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learning_rate: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<u64>,
}

/// What has happened since the last checkpoint.
#[derive(Default)]
pub struct Interval {
    /// Where the run stood when the interval began.
    pub start: Progress,
    pub cache_hits: u64,
    pub draw_checks: DrawChecks,
    pub workers: WorkerStats,
    losses: Losses,
    moves: u64,
    draws: u64,
    /// The sum of the returns, in a game for one.
    solo_score: Option<f64>,
}

impl Interval {
    pub fn starting_at(start: Progress) -> Self {
        Self { start, ..Self::default() }
    }

    pub fn add_losses(&mut self, more: Losses) {
        self.losses = self.losses + more;
    }

    pub fn add_game(&mut self, game: &PlayedGame, kind: Kind) {
        self.moves += game.actions.len() as u64;
        if kind.players == 1 {
            *self.solo_score.get_or_insert_default() += f64::from(game.result.to(Side::First));
            return;
        }
        self.draws += u64::from(kind.sides().all(|side| game.result.share(side, kind) < 1.0));
    }

    /// Sums up the interval that ends at `progress`, without the state of a learner.
    pub fn summary(&self, progress: Progress) -> IntervalSummary {
        let games = progress.games - self.start.games;
        let evaluations = progress.evaluations - self.start.evaluations;
        let mean = |sum: f64, count: u64| (count > 0).then(|| sum / count as f64);
        let seconds = progress.seconds - self.start.seconds;
        let rate = |count: u64| (evaluations > 0).then(|| count as f64 / seconds);
        IntervalSummary {
            policy_loss: mean(self.losses.policy, self.losses.steps),
            value_loss: mean(self.losses.value, self.losses.steps),
            game_length: mean(self.moves as f64, games),
            draw_share: mean(self.draws as f64, games).filter(|_| self.solo_score.is_none()),
            false_draw_share: mean(self.draw_checks.decisive as f64, self.draw_checks.games),
            draw_checks: self.draw_checks.games,
            self_play_score: self.solo_score.and_then(|sum| mean(sum, games)),
            games_per_s: rate(games),
            evaluations_per_s: rate(evaluations),
            cache_share: mean(self.cache_hits as f64, self.cache_hits + evaluations - self.workers.evaluations()),
            workers: self.workers.report(seconds),
            deepening: None,
            learning_rate: None,
            window: None,
        }
    }
}
