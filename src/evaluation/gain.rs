//! What a run has gained over the network with which it began.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::MatchResult;
use super::rating::SIMULATIONS;

/// The result of a run's closing match against the network that it began from, or had before it was extended.
/// [`Summary`](crate::Summary) has it, and it displays as a sentence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gain {
    /// The lead in Elo.
    #[serde(rename = "gain")]
    pub elo: f64,
    /// The lower end of its 95% interval.
    #[serde(rename = "gain_low")]
    pub low: f64,
    /// The upper end of its 95% interval.
    #[serde(rename = "gain_high")]
    pub high: f64,
    /// The games of the match. There are none if the weights have not changed.
    #[serde(rename = "gain_games")]
    pub games: usize,
    /// The number of the checkpoint that it has met, which is 0 unless the run was extended.
    #[serde(rename = "gain_over")]
    pub opponent: usize,
}

impl Gain {
    /// The gain of a network that has the same weights as its `opponent`.
    pub(crate) fn none(opponent: usize) -> Self {
        Self { opponent, ..Self::default() }
    }

    pub(crate) fn of(result: &MatchResult, opponent: usize) -> Self {
        let (low, high) = result.elo_interval().expect("a match with a pair of games has an interval");
        Self { elo: result.elo(), low, high, games: result.games().len(), opponent }
    }
}

impl Display for Gain {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { elo, low, high, games, opponent } = *self;
        let opponent = match opponent {
            0 => "the one that it began from".to_owned(),
            number => format!("checkpoint {number}, where the run was extended"),
        };
        let verdict = match games {
            0 => return write!(f, "The network is the same as {opponent}."),
            _ if low > 0.0 => "is stronger than",
            _ if high < 0.0 => "is WEAKER than",
            _ => "is not clearly stronger or weaker than",
        };
        write!(f, "The network {verdict} {opponent}: {elo:+.0} Elo ({low:+.0} to {high:+.0}) ")?;
        write!(f, "in {games} games with {SIMULATIONS} simulations a move.")
    }
}
