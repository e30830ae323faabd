//! Elo from matches in which each opening is played with either colour.
//!
//! The two games of such a pair are not independent: an opening that favours Black gives each player one win. So the
//! pair is the unit of evidence, and its score is the mean of the two. With other than two seats, a round of one game
//! for each seat takes the place of the pair.

use rand::seq::IndexedRandom;

use super::bradley_terry::{Sides, Total, pool_ratings};
use super::{Estimate, Z_95};
use crate::random::Rng;

/// A score counts as at least this far from 0 and from 1, where Elo is infinite. It makes about 1200 the limit.
const LEAST_SCORE: f64 = 0.001;

/// The chance of either wrong answer from a [`Sprt`].
const ERROR_RATE: f64 = 0.05;

/// The matches that are made up by resampling for the interval of a rating.
const RESAMPLES: usize = 200;

pub fn elo(score: f64) -> f64 {
    let score = score.clamp(LEAST_SCORE, 1.0 - LEAST_SCORE);
    400.0 * (score / (1.0 - score)).log10()
}

fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + 10_f64.powf(-elo / 400.0))
}

/// The count, mean and variance of the `pairs`' scores, together with one made-up pair that was won and one that was
/// lost. Without those a few equal results would look certain.
fn moments(pairs: &[f64]) -> (f64, f64, f64) {
    let count = pairs.len() as f64 + 2.0;
    let mean = (pairs.iter().sum::<f64>() + 1.0) / count;
    (count, mean, pairs.iter().chain(&[0.0, 1.0]).map(|score| (score - mean).powi(2)).sum::<f64>() / count)
}

/// The Elo of a match's whole `score`, with the 95% interval that its `pairs` give.
pub fn difference(score: f64, pairs: &[f64]) -> Estimate {
    let (low, high) = score_interval(score, pairs);
    Estimate { mean: elo(score), low: Some(elo(low)), high: Some(elo(high)) }
}

/// The 95% interval of a match's whole `score`, from 0 to 1, that its `pairs` give.
pub fn score_interval(score: f64, pairs: &[f64]) -> (f64, f64) {
    let (count, mean, variance) = moments(pairs);
    let margin = Z_95 * (variance / count).sqrt();
    ((mean - margin).clamp(0.0, score), (mean + margin).clamp(score, 1.0))
}

/// Wald's sequential test between two Elo differences, with a normal approximation to the pairs' mean score.
#[derive(Clone, Copy)]
pub struct Sprt {
    pub low: f64,
    pub high: f64,
}

impl Sprt {
    /// The log-likelihood ratio of `high` to `low`.
    pub fn evidence(self, pairs: &[f64]) -> f64 {
        let (count, mean, variance) = moments(pairs);
        let [low, high] = [self.low, self.high].map(expected_score);
        count * (high - low) * (2.0 * mean - low - high) / (2.0 * variance)
    }

    /// Whether the difference is `high` rather than `low`, once that is clear.
    pub fn verdict(self, pairs: &[f64]) -> Option<bool> {
        let evidence = self.evidence(pairs);
        (evidence.abs() >= ((1.0 - ERROR_RATE) / ERROR_RATE).ln()).then_some(evidence > 0.0)
    }
}

/// A match between two players, by their numbers, with the first one's score in each pair.
pub type Meeting = ([usize; 2], Vec<f64>);

/// The rating of each of the `players` against the first, with an interval from resampling each meeting's pairs
/// together with the two that [`moments`] makes up.
pub fn ratings(players: usize, meetings: &[Meeting], rng: &mut Rng) -> Vec<Estimate> {
    let resample = |_| {
        let redraw = |(sides, pairs): &Meeting| {
            let pool = [pairs, &[0.0, 1.0][..]].concat();
            (*sides, pool.iter().filter_map(|_| pool.choose(rng).copied()).collect())
        };
        fit(players, &meetings.iter().map(redraw).collect::<Vec<_>>())
    };
    let others: Vec<_> = (0..RESAMPLES).map(resample).collect();
    let estimate = |(player, mean): (usize, f64)| {
        // The made-up pairs draw every resample towards zero, so only the resamples' spread is used.
        let values = || others.iter().map(|ratings| ratings[player]);
        let centre = values().sum::<f64>() / RESAMPLES as f64;
        let margin = Z_95 * (values().map(|value| (value - centre).powi(2)).sum::<f64>() / RESAMPLES as f64).sqrt();
        Estimate { mean, low: Some(mean - margin), high: Some(mean + margin) }
    };
    fit(players, meetings).into_iter().enumerate().map(estimate).collect()
}

fn fit(players: usize, meetings: &[Meeting]) -> Vec<f64> {
    let total = |([player, opponent], pairs): &Meeting| Total {
        sides: Sides { player: *player, opponent: Some(*opponent) },
        points: 2.0 * pairs.iter().sum::<f64>(),
        games: 2.0 * pairs.len() as f64,
    };
    pool_ratings(players, &meetings.iter().map(total).collect::<Vec<_>>())
}

#[cfg(test)]
pub mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{self, Purpose};

    /// A pair of games with draws, from an opening that adds up to `bias` to one colour's score.
    pub fn pair(elo: f64, bias: f64, rng: &mut Rng) -> f64 {
        let bias = bias * rng.random::<f64>();
        let mut game = |score: f64| {
            let roll = rng.random::<f64>() - score;
            if roll.abs() < 0.03 { 0.5 } else { f64::from(roll < 0.0) }
        };
        game(expected_score(elo) + bias).midpoint(game(expected_score(elo) - bias))
    }

    #[test]
    fn the_interval_covers_the_true_elo_about_95_times_in_100() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for (truth, bias, count) in [(0.0, 0.0, 50), (0.0, 0.45, 50), (100.0, 0.3, 20), (-300.0, 0.1, 200)] {
            let covers = |_: &i32| {
                let pairs: Vec<_> = (0..count).map(|_| pair(truth, bias, &mut rng)).collect();
                let (low, high) = difference(pairs.iter().sum::<f64>() / f64::from(count), &pairs).bounds().unwrap();
                (low..=high).contains(&truth)
            };
            let covered = (0..2000).filter(covers).count();
            assert!((1870..=1965).contains(&covered), "{covered} of 2000 at {truth}");
        }
    }

    #[test]
    fn the_sequential_test_errs_at_most_5_times_in_100_either_way() {
        let mut rng = random::generator(1, Purpose::Check, &[]);
        let sprt = Sprt { low: 0.0, high: 60.0 };
        for (truth, bias) in [(sprt.low, 0.0), (sprt.high, 0.0), (sprt.low, 0.35), (sprt.high, 0.35)] {
            let errs = |_: &i32| {
                let mut pairs = Vec::new();
                while sprt.verdict(&pairs).is_none() {
                    pairs.push(pair(truth, bias, &mut rng));
                }
                sprt.verdict(&pairs) != Some(truth == sprt.high)
            };
            let errors = (0..2000).filter(errs).count();
            assert!((40..=120).contains(&errors), "{errors} of 2000 at {truth}");
        }
    }

    #[test]
    fn the_intervals_of_ratings_cover_the_truth_about_95_times_in_100() {
        let mut rng = random::generator(3, Purpose::Check, &[]);
        let truth = [0.0, 60.0, 140.0];
        let mut covered = 0;
        for _ in 0..200 {
            let meetings = [[0, 1], [2, 0], [1, 2]]
                .map(|[a, b]| ([a, b], (0..30).map(|_| pair(truth[a] - truth[b], 0.25, &mut rng)).collect()));
            for (rating, truth) in ratings(3, &meetings, &mut rng).into_iter().zip(truth).skip(1) {
                covered += i32::from((rating.low.unwrap()..=rating.high.unwrap()).contains(&truth));
            }
        }
        assert!((370..=392).contains(&covered), "{covered} of 400");
    }

    #[test]
    fn ratings_recover_a_ladder_and_a_clean_sweep_stays_finite() {
        let mut rng = random::generator(2, Purpose::Check, &[]);
        let truth = [0.0, 150.0, 400.0];
        let meetings = [[0, 1], [2, 0], [1, 2]]
            .map(|[a, b]| ([a, b], (0..1000).map(|_| pair(truth[a] - truth[b], 0.0, &mut rng)).collect()));
        for (rating, truth) in ratings(3, &meetings, &mut rng).into_iter().zip(truth) {
            assert!(
                (rating.mean - truth).abs() < 20.0 && rating.high.unwrap() - rating.low.unwrap() < 45.0,
                "{rating:?}"
            );
        }
        let swept = ratings(2, &[([1, 0], vec![1.0; 3])], &mut rng)[1];
        assert!(swept.low.unwrap() < swept.mean / 2.0, "{swept:?}");
        let sweep = difference(1.0, &[1.0; 10]);
        assert!(sweep.low.unwrap() > 100.0 && sweep.high.unwrap() < 1201.0, "{sweep:?}");
    }
}
