//! Keeping evaluation within its share of a run.

use std::time::Instant;

use super::MatchGame;
use crate::Result;
use crate::config::recipe::{SAMPLE_COST, evaluation_seconds};
use crate::config::{Config, Progress};
use crate::nn::Model;

/// The games that are played at once are at most this many times those before them, from which their cost is estimated.
const GROWTH: usize = 4;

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

    /// Plays rounds of a game for so many `seats` for as long as the meter stays below a `limit`, and at least one. `play`
    /// is asked for so many more rounds, and returns fewer games once it has no more. A move counts as `move_seconds`.
    pub fn play_until(
        &mut self,
        limit: f64,
        move_seconds: f64,
        seats: usize,
        mut play: impl FnMut(usize) -> Result<Vec<MatchGame>>,
    ) -> Result<Vec<MatchGame>> {
        let before = self.seconds();
        let mut games = Vec::new();
        let mut rounds = 1;
        while rounds > 0 {
            let more = play(rounds)?;
            let has_run_out = more.len() < seats * rounds;
            let moves: usize = more.iter().flat_map(MatchGame::with_rival).map(|game| game.actions().len()).sum();
            self.counted_seconds += move_seconds * moves as f64;
            games.extend(more);
            if has_run_out {
                break;
            }
            let played = games.len() / seats;
            let per_round = (self.seconds() - before) / played as f64;
            let affordable = ((limit - self.seconds()) / per_round) as usize;
            rounds = affordable.min(GROWTH * played);
        }
        Ok(games)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evaluation::seating::Lineup;
    use crate::game::{Action, Kind, Side, Value};

    /// The games of ten moves that a `limit` allows if a move takes a second, and if there are `most_pairs`.
    fn games_within(limit: f64, mut most_pairs: usize) -> usize {
        let actions = vec![Action::new(0); 10];
        let game = MatchGame {
            actions,
            fingerprint: 0,
            kind: Kind { players: 2, has_chance: false, has_returns: false },
            lineup: Lineup::new(2, 2, 0, Side::First),
            result: Value::DRAW,
            concession: None,
            disputes: Vec::new(),
            rival: None,
        };
        let play = |wanted: usize| {
            let pairs = wanted.min(most_pairs);
            most_pairs -= pairs;
            Ok(vec![game.clone(); 2 * pairs])
        };
        let mut meter = Meter::start(Tariff::Counted { evaluation_seconds: 0.5, batch_size: 1 });
        meter.play_until(limit, 1.0, 2, play).unwrap().len()
    }

    #[test]
    fn it_plays_the_pairs_that_fit_the_limit_and_at_least_one() {
        assert_eq!([0.0, 39.0, 40.0, 1010.0].map(|limit| games_within(limit, 1000)), [2, 2, 4, 100]);
        assert_eq!(games_within(1e6, 30), 60);
    }
}
