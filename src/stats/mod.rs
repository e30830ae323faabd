//! Counts of results, timings and their uncertainty.

pub mod blocks;
pub mod bradley_terry;
mod dunnett;
pub mod elo;
pub mod factorial;
pub mod ladder;
mod seeds;
pub mod sequential;
#[cfg(test)]
mod simulated_studies;

use std::ops::Add;
use std::time::{Duration, Instant};

pub use seeds::{Estimate, Sample};
use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, FisherSnedecor, StudentsT};

/// The chance that any of a family of intervals misses its true value.
const ALPHA: f64 = 0.05;

/// The standard normal quantile of a two-sided 95% interval.
const Z_95: f64 = 1.959_964;

const LEAST_CALLS: u64 = 3;

/// A `score` with the decimals that give four digits to a `mean`. Those tell all that a few hundred games can.
pub fn show_score(score: f64, mean: f64) -> String {
    const MOST_DECIMALS: f64 = 9.0;
    let size = if mean == 0.0 { 1.0 } else { mean.abs() };
    let decimals = (3.0 - size.log10().floor()).clamp(0.0, MOST_DECIMALS) as usize;
    format!("{score:.decimals$}")
}

/// Results of games, from one player's view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    pub wins: u32,
    pub draws: u32,
    pub losses: u32,
}

impl Tally {
    pub fn games(self) -> u32 {
        self.wins + self.draws + self.losses
    }

    /// Adds a game whose `result` is above zero for a win and below for a loss.
    pub fn count(&mut self, result: f32) {
        *self =
            *self + Self { wins: (result > 0.0).into(), draws: (result == 0.0).into(), losses: (result < 0.0).into() };
    }

    /// The share of the points, where a draw is half a win.
    pub fn score(self) -> f64 {
        (f64::from(self.wins) + f64::from(self.draws) / 2.0) / f64::from(self.games().max(1))
    }

    /// The share of games won; a draw is no win.
    pub fn win_rate(self) -> f64 {
        f64::from(self.wins) / f64::from(self.games().max(1))
    }

    /// Wilson's 95% score interval for the win rate, which stays sensible at 0% and 100%.
    pub fn interval(self) -> (f64, f64) {
        let rate = self.win_rate();
        let games = f64::from(self.games().max(1));
        let prior = Z_95 * Z_95 / games;
        let centre = rate + prior / 2.0;
        let spread = Z_95 * ((rate * (1.0 - rate) + prior / 4.0) / games).sqrt();
        let bound = |x: f64| (x / (1.0 + prior)).clamp(0.0, 1.0);
        (bound(centre - spread).min(rate), bound(centre + spread).max(rate))
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { wins: self.wins + other.wins, draws: self.draws + other.draws, losses: self.losses + other.losses }
    }
}

/// `None` without values.
pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

fn student_quantile(probability: f64, freedom: f64) -> f64 {
    StudentsT::new(0.0, 1.0, freedom).map_or(0.0, |student| student.inverse_cdf(probability))
}

/// The chance of at least this `ratio` between two estimates of one variance, which have these degrees of freedom.
fn fisher_tail(ratio: f64, above: usize, below: usize) -> f64 {
    FisherSnedecor::new(above as f64, below as f64).map_or(1.0, |fisher| fisher.sf(ratio))
}

/// The seconds of the fastest call to `work` in a `span` of time, after one that warms up. Other programs can only
/// slow a call down, so the fastest says the most. There are several, as a GPU may compile kernels in any one.
pub fn fastest_call(span: Duration, mut work: impl FnMut() -> crate::Result<()>) -> crate::Result<f64> {
    work()?;
    let start = Instant::now();
    let mut fastest = Duration::MAX;
    for _ in (0..).take_while(|&calls| calls < LEAST_CALLS || start.elapsed() < span) {
        let call = Instant::now();
        work()?;
        fastest = fastest.min(call.elapsed());
    }
    Ok(fastest.as_secs_f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let (low, high) = Tally { wins: 8, draws: 1, losses: 1 }.interval();
        assert!((low - 0.4902).abs() < 1e-4 && (high - 0.9433).abs() < 1e-4, "{low} {high}");
        let (low, high) = Tally { wins: 0, draws: 0, losses: 208 }.interval();
        assert!(low == 0.0 && (high - 0.01813).abs() < 1e-4, "{low} {high}");
    }
}
