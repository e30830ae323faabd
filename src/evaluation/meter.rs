//! Keeping evaluation within its share of a run.

use std::time::Instant;

use super::MatchGame;
use crate::Result;
use crate::config::recipe::{SAMPLE_COST, evaluation_seconds};
use crate::config::{Config, Progress};
use crate::nn::Model;

/// A round of games is at most this many times as large as all before it, from which its cost is estimated.
const ROUND_GROWTH: usize = 4;

/// How work is turned into seconds.
#[derive(Clone, Copy)]
pub enum Tariff {
    /// By the clock.
    Elapsed,
    /// By counting moves, evaluations and samples, for a run that repeats bit for bit and so must not look at the clock.
    Counted { evaluation_seconds: f64, batch_size: usize },
}

/// Measures the cost of the games that are played through it.
pub struct Meter {
    tariff: Tariff,
    began: Instant,
    /// The estimated cost of the games so far.
    counted_seconds: f64,
}

impl Tariff {
    pub fn counted(config: &Config, model: &Model) -> Self {
        let evaluation_seconds = evaluation_seconds(model.config(), model.rules());
        Self::Counted { evaluation_seconds, batch_size: config.train.batch_size }
    }

    /// What a run's self-play and training have cost.
    pub fn seconds_of(self, progress: &Progress) -> f64 {
        let Self::Counted { evaluation_seconds, batch_size } = self else { return progress.seconds };
        let samples = progress.steps as f64 * batch_size as f64;
        evaluation_seconds * (progress.evaluations as f64 + SAMPLE_COST * samples)
    }
}

impl Meter {
    pub fn start(tariff: Tariff) -> Self {
        Self { tariff, began: Instant::now(), counted_seconds: 0.0 }
    }

    pub fn seconds(&self) -> f64 {
        match self.tariff {
            Tariff::Elapsed => self.began.elapsed().as_secs_f64(),
            Tariff::Counted { .. } => self.counted_seconds,
        }
    }

    /// Plays pairs of games for as long as the meter stays below a `limit`, and at least one pair. `play` is asked for
    /// so many more pairs, and returns fewer games once it has no more. A move is counted as `move_seconds`.
    pub fn play_until(
        &mut self,
        limit: f64,
        move_seconds: f64,
        mut play: impl FnMut(usize) -> Result<Vec<MatchGame>>,
    ) -> Result<Vec<MatchGame>> {
        let before = self.seconds();
        let mut games = Vec::new();
        let mut pairs = 1;
        while pairs > 0 {
            let round = play(pairs)?;
            let has_run_out = round.len() < 2 * pairs;
            self.counted_seconds += move_seconds * round.iter().map(|game| game.actions().len() as f64).sum::<f64>();
            games.extend(round);
            if has_run_out {
                break;
            }
            let played = games.len() / 2;
            let per_pair = (self.seconds() - before) / played as f64;
            let affordable = ((limit - self.seconds()) / per_pair) as usize;
            pairs = affordable.min(ROUND_GROWTH * played);
        }
        Ok(games)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Action, Side, Value};

    /// The games of ten moves that a `limit` allows if a move takes a second, and if there are `most_pairs`.
    fn games_within(limit: f64, mut most_pairs: usize) -> usize {
        let actions = vec![Action::new(0); 10];
        let game = MatchGame {
            actions,
            fingerprint: 0,
            side: Side::First,
            result: Value::DRAW,
            reason: None,
            disputes: [None, None],
        };
        let play = |wanted: usize| {
            let pairs = wanted.min(most_pairs);
            most_pairs -= pairs;
            Ok(vec![game.clone(); 2 * pairs])
        };
        let mut meter = Meter::start(Tariff::Counted { evaluation_seconds: 0.5, batch_size: 1 });
        meter.play_until(limit, 1.0, play).unwrap().len()
    }

    #[test]
    fn it_plays_the_pairs_that_fit_the_limit_and_at_least_one() {
        assert_eq!([0.0, 39.0, 40.0, 1010.0].map(|limit| games_within(limit, 1000)), [2, 2, 4, 100]);
        assert_eq!(games_within(1e6, 30), 60);
    }
}
