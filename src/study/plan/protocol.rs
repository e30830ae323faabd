//! How many runs a study makes, and how their final networks are measured.

use serde::{Deserialize, Serialize};

use crate::game::Kind;
use crate::stats::sequential::Plan;
use crate::stats::show_score;

pub const MAX_SEEDS: usize = 1000;

/// Whatever is `None` has not been chosen.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Protocol {
    /// The number of seeds that every variant gets.
    pub seeds: usize,
    /// The number of seeds that a variant may get while its comparison has no answer.
    pub max_seeds: Option<usize>,
    /// The first seed is the one after these.
    #[serde(default)]
    pub skipped_seeds: u64,
    /// The smallest difference that matters, in the measure's [unit](Measure::unit).
    pub margin: Option<f64>,
    #[serde(default)]
    pub measure: Measure,
    pub final_games: Option<usize>,
    pub final_simulations: Option<usize>,
}

/// What the strength of a final network is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// The share of the games against the baseline that the network wins.
    #[default]
    WinRate,
    /// With three or more players: its part of the wins against the baseline.
    Share,
    /// In a game for one: its mean score.
    MeanScore,
    /// The network's rating in a pool of all the study's final networks.
    Elo,
}

impl Protocol {
    pub fn plan(self) -> Plan {
        let seeds = self.seeds.max(1);
        let margin = self.margin.map(|margin| margin / self.measure.scale());
        Plan { seeds, max_seeds: self.max_seeds.unwrap_or(0).max(seeds), margin }
    }

    /// The seed of a variant's run with this index.
    pub fn seed(self, index: usize) -> u64 {
        self.skipped_seeds + index as u64 + 1
    }

    /// The games of each match. By default they leave a noise of about 1.5 points, or of 12 Elo after four matches.
    pub fn games(self) -> usize {
        self.final_games.unwrap_or(match self.measure {
            Measure::WinRate | Measure::Share | Measure::MeanScore => 1000,
            Measure::Elo => 200,
        })
    }

    pub fn simulations(self) -> usize {
        self.final_simulations.unwrap_or(match self.measure {
            Measure::WinRate | Measure::Share | Measure::MeanScore => 0,
            Measure::Elo => 16,
        })
    }
}

impl Measure {
    pub const ALL: [Self; 4] = [Self::WinRate, Self::Share, Self::MeanScore, Self::Elo];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|measure| measure.key().eq_ignore_ascii_case(name))
    }

    /// What the benchmark of a game of this `kind` gives.
    pub fn usual(kind: Kind) -> Self {
        match kind.players {
            1 => Self::MeanScore,
            2 => Self::WinRate,
            _ => Self::Share,
        }
    }

    pub fn suits(self, kind: Kind) -> bool {
        match self {
            Self::WinRate => true,
            Self::Share | Self::MeanScore => self == Self::usual(kind),
            Self::Elo => kind.players > 1,
        }
    }

    /// Its name in a study's file, and in a run's metrics.
    pub fn key(self) -> &'static str {
        match self {
            Self::WinRate => "win_rate",
            Self::Share => "share",
            Self::MeanScore => "mean_score",
            Self::Elo => "elo",
        }
    }

    /// Whether its strengths go from 0 to 1.
    pub fn is_fraction(self) -> bool {
        matches!(self, Self::WinRate | Self::Share)
    }

    pub fn heading(self) -> &'static str {
        match self {
            Self::WinRate => "Win rate, %",
            Self::Share => "Share, %",
            Self::MeanScore => "Mean score",
            Self::Elo => "Elo",
        }
    }

    /// The unit of a difference of strengths.
    pub fn unit(self) -> &'static str {
        match self {
            Self::WinRate | Self::Share | Self::MeanScore => "points",
            Self::Elo => "Elo",
        }
    }

    /// The factor from a strength to the [unit](Self::unit).
    pub fn scale(self) -> f64 {
        if self.is_fraction() { 100.0 } else { 1.0 }
    }

    pub fn show(self, strength: f64) -> String {
        self.show_beside(strength, strength)
    }

    /// With the decimals that a `mean` has.
    pub fn show_beside(self, strength: f64, mean: f64) -> String {
        match self {
            Self::WinRate | Self::Share => format!("{:.1}", 100.0 * strength),
            Self::MeanScore => show_score(strength, mean),
            Self::Elo => format!("{}", strength.round() as i64),
        }
    }

    /// A difference from a `strength`, with its sign.
    pub fn show_lead(self, lead: f64, strength: f64) -> String {
        let number = self.show_beside(lead, strength);
        if number.starts_with('-') { number } else { format!("+{number}") }
    }
}
