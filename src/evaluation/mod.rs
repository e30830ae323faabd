//! Measuring players: the opening benchmark, matches, puzzles and ratings.

mod benchmark;
pub mod checkpoints;
mod cost;
pub mod gain;
mod games;
mod match_game;
mod matches;
pub mod meter;
mod openings;
pub mod puzzles;
pub mod rating;
mod seating;
mod validation;

use std::ops::Add;

use serde::Serialize;

pub use self::benchmark::{Benchmark, Score, benchmark};
pub use self::games::Table;
pub use self::match_game::MatchGame;
pub use self::matches::{Match, MatchResult};
pub use self::openings::{RandomOpenings, standard_openings};
use crate::formats::record::RESIGNED;
use crate::stats::{Estimate, Sample, Tally, elo, mean};

/// The games that a player and its opponent have lost by forfeit.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Forfeits {
    pub forfeits: usize,
    pub opponent_forfeits: usize,
}

impl Forfeits {
    pub fn of(games: &[MatchGame]) -> Self {
        let all = games.iter().flat_map(MatchGame::concessions).filter(|&(_, reason)| reason != RESIGNED);
        let (own, others): (Vec<_>, Vec<_>) = all.partition(|&(player, _)| player == 0);
        Self { forfeits: own.len(), opponent_forfeits: others.len() }
    }

    /// A sentence about those of each of the two `players` that has any.
    pub fn sentences(self, players: [&str; 2]) -> impl Iterator<Item = String> {
        let counts = players.into_iter().zip([self.forfeits, self.opponent_forfeits]);
        counts
            .filter(|&(_, count)| count > 0)
            .map(|(name, count)| format!("{name} has forfeited {count} of these games."))
    }
}

/// A player's part of the wins in a game for three or more, with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Share {
    pub share: f64,
    pub share_low: f64,
    pub share_high: f64,
}

impl Share {
    /// Of the `player` with this number. The games of each of the `rounds` had the same luck, so a round counts as one.
    fn of<'a>(rounds: impl Iterator<Item = &'a [MatchGame]>, player: usize) -> Self {
        let of_round =
            |games: &[MatchGame]| games.iter().map(|game| game.share(player)).sum::<f64>() / games.len() as f64;
        let shares: Vec<_> = rounds.map(of_round).collect();
        let share = mean(&shares).unwrap_or(0.0);
        let (share_low, share_high) = elo::score_interval(share, &shares);
        Self { share, share_low, share_high }
    }
}

/// What a player and its opponent have scored in a game for one. An interval needs two games.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MeanScores {
    pub mean_score: f64,
    pub mean_score_low: Option<f64>,
    pub mean_score_high: Option<f64>,
    pub opponent_mean_score: f64,
    pub opponent_mean_score_low: Option<f64>,
    pub opponent_mean_score_high: Option<f64>,
    /// The mean of the differences between their games with the same dice.
    pub score_lead: f64,
    pub score_lead_low: Option<f64>,
    pub score_lead_high: Option<f64>,
}

impl MeanScores {
    /// `None` without games, or if they are for several players.
    pub fn of(games: &[MatchGame]) -> Option<Self> {
        let score = |game: &MatchGame| f64::from(game.returns()[0]);
        let estimate = |scores: Vec<f64>| Some(Sample::new(&scores, 0.0)?.estimate(1));
        let rivals = estimate(games.iter().filter_map(|game| game.rival.as_deref()).map(score).collect())?;
        let own = estimate(games.iter().map(score).collect())?;
        let lead_in = |game: &MatchGame| Some(score(game) - score(game.rival.as_deref()?));
        let lead = estimate(games.iter().filter_map(lead_in).collect())?;
        Some(Self {
            mean_score: own.mean,
            mean_score_low: own.low,
            mean_score_high: own.high,
            opponent_mean_score: rivals.mean,
            opponent_mean_score_low: rivals.low,
            opponent_mean_score_high: rivals.high,
            score_lead: lead.mean,
            score_lead_low: lead.low,
            score_lead_high: lead.high,
        })
    }

    /// The player's, and its opponent's.
    pub fn estimates(self) -> [Estimate; 2] {
        [
            Estimate { mean: self.mean_score, low: self.mean_score_low, high: self.mean_score_high },
            Estimate {
                mean: self.opponent_mean_score,
                low: self.opponent_mean_score_low,
                high: self.opponent_mean_score_high,
            },
        ]
    }
}

/// The first player's results against each other seat. Its score is a half among equals, however many play.
fn comparisons(games: &[MatchGame]) -> Tally {
    games.iter().map(MatchGame::comparisons).fold(Tally::default(), Add::add)
}

/// The first player's results.
fn tally<'a>(games: impl IntoIterator<Item = &'a MatchGame>) -> Tally {
    let mut tally = Tally::default();
    games.into_iter().for_each(|game| tally.count(game.outcome()));
    tally
}
