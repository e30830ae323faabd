//! Measuring players: the opening benchmark, matches, puzzles and ratings.

mod benchmark;
pub mod checkpoints;
mod cost;
pub mod gain;
mod games;
mod matches;
pub mod meter;
mod openings;
pub mod puzzles;
pub mod rating;
mod validation;

use serde::Serialize;

pub use self::benchmark::{Benchmark, Score, benchmark};
pub use self::games::{MatchGame, Table};
pub use self::matches::{Match, MatchResult};
pub use self::openings::{RandomOpenings, standard_openings};
use crate::stats::Tally;

/// The games that a player and its opponent have lost by forfeit.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Forfeits {
    pub forfeits: usize,
    pub opponent_forfeits: usize,
}

impl Forfeits {
    pub fn of(games: &[MatchGame]) -> Self {
        let Tally { wins, losses, .. } = tally(games.iter().filter(|game| game.forfeit().is_some()));
        Self { forfeits: losses as usize, opponent_forfeits: wins as usize }
    }

    /// A sentence about those of each of the two `players` that has any.
    pub fn sentences(self, players: [&str; 2]) -> impl Iterator<Item = String> {
        let counts = players.into_iter().zip([self.forfeits, self.opponent_forfeits]);
        counts
            .filter(|&(_, count)| count > 0)
            .map(|(name, count)| format!("{name} has forfeited {count} of these games."))
    }
}

/// The first player's results.
fn tally<'a>(games: impl IntoIterator<Item = &'a MatchGame>) -> Tally {
    let mut tally = Tally::default();
    games.into_iter().for_each(|game| tally.count(game.outcome()));
    tally
}
