//! What a run may spend, and what it has spent.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// The `[budget]` section: totals for the run, over all its starts. The first limit to be reached ends it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    pub minutes: Option<f64>,
    pub games: Option<u64>,
    /// By the network, for self-play. The batch in which it is reached is finished.
    pub evaluations: Option<u64>,
}

/// A run's totals over all its starts. [`Training`](crate::Training) has an example.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Progress {
    /// Finished games of self-play.
    pub games: u64,
    /// Positions of those games that training can draw.
    pub positions: u64,
    /// Training steps.
    pub steps: u64,
    /// Positions that the network has evaluated for self-play.
    pub evaluations: u64,
    /// Time at work.
    pub seconds: f64,
    /// How often the imported games have been learned.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub epochs: f64,
    /// How many games that has made.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub imported_games: f64,
}

/// What self-play may still do.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub games: u64,
    pub evaluations: u64,
}

impl Budget {
    /// The fraction that has gone, 1 once the run is over.
    pub fn spent(self, progress: &Progress) -> f64 {
        let fraction = |used: f64, limit: f64| if used >= limit { 1.0 } else { used / limit };
        let fractions = [
            self.games.map(|games| fraction(progress.games as f64, games as f64)),
            self.evaluations.map(|evaluations| fraction(progress.evaluations as f64, evaluations as f64)),
            self.minutes.map(|minutes| fraction(progress.seconds, 60.0 * minutes)),
        ];
        fractions.into_iter().flatten().fold(0.0, f64::max)
    }

    /// One of the limits, as a key of the metrics and the value at which it ends the run.
    pub fn first_limit(self) -> (&'static str, f64) {
        match (self.games, self.evaluations) {
            (Some(games), _) => ("games", games as f64),
            (_, Some(evaluations)) => ("evaluations", evaluations as f64),
            _ => ("seconds", 60.0 * self.minutes.unwrap_or_default()),
        }
    }

    /// Whether it has a limit that is reached at the same point on any machine.
    pub fn counts_work(self) -> bool {
        self.games.is_some() || self.evaluations.is_some()
    }

    pub fn is_out_of_time(self, seconds: f64) -> bool {
        self.minutes.is_some_and(|minutes| seconds >= 60.0 * minutes)
    }

    /// What remains of each limit after some `progress`.
    pub fn beyond(self, progress: &Progress) -> Self {
        Self {
            minutes: self.minutes.map(|minutes| (minutes - progress.seconds / 60.0).max(0.0)),
            games: self.games.map(|games| games.saturating_sub(progress.games)),
            evaluations: self.evaluations.map(|evaluations| evaluations.saturating_sub(progress.evaluations)),
        }
    }

    pub fn left(self, progress: &Progress) -> Wanted {
        let left = |limit: Option<u64>, used| limit.map_or(u64::MAX, |limit| limit.saturating_sub(used));
        Wanted { games: left(self.games, progress.games), evaluations: left(self.evaluations, progress.evaluations) }
    }
}

impl Wanted {
    pub fn is_nothing(self) -> bool {
        self.games == 0 || self.evaluations == 0
    }
}

impl Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limits = [
            self.minutes.map(|minutes| format!("{minutes} min")),
            self.games.map(|games| format!("{games} games")),
            self.evaluations.map(|evaluations| format!("{evaluations} evaluations")),
        ];
        f.write_str(&limits.into_iter().flatten().collect::<Vec<_>>().join(" or "))
    }
}

impl Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} games, {} steps and {:.1} s", self.games, self.steps, self.seconds)
    }
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}
