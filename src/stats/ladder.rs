//! Ratings for a sequence of players, each of whom has met a few of those before it and a fixed anchor.
//!
//! The interval comes from the curvature of the [fit](super::bradley_terry). Since only near players meet, a fit takes
//! time in proportion to the players.

use super::bradley_terry::{ELO_PER_LOGIT, Fit, Prior, Sides, Total};
use super::{Estimate, Z_95};

/// The most places by which two players who meet may be apart.
pub const REACH: usize = 9;

/// The standard deviation, in logits, that is expected of a player's lead over one with half its training or less, or of
/// the first one's over the anchor. It is wide, but keeps the rating finite after a clean sweep.
const PRIOR_STEP: f64 = 2.0;

/// The standard deviation of the lead between two players with nearly the same training. From there up to
/// [`PRIOR_STEP`], the variance grows with the doublings of the training.
const LEAST_PRIOR_STEP: f64 = 0.3;

/// The evidence, as a sum of variances, that pairs vary as much as two independent games do.
const PRIOR_VARIANCE: f64 = 1.0;

/// How many pairs of games have brought a player 0, ½, 1, 1½ and 2 points.
pub type Pentanomial = [u32; 5];

/// A match of one player.
#[derive(Clone, Copy)]
pub struct Meeting {
    /// The place of an earlier player, or `None` for the anchor.
    pub opponent: Option<usize>,
    pub pairs: Pentanomial,
}

/// The players in their order.
#[derive(Default)]
pub struct Ladder(Vec<Rung>);

struct Rung {
    meetings: Vec<Meeting>,
    steps: u64,
    /// The prior's standard deviation of its lead over the player before.
    deviation: f64,
}

/// Counts the `scores` of pairs, each from 0 to 1. A round of more seats may score between two quarters. What rounding
/// takes from one then goes to the next, which keeps the mean.
pub fn pentanomial(scores: &[f64]) -> Pentanomial {
    let mut counts = [0; 5];
    let mut carry = 0.0;
    for score in scores {
        let quarters = 4.0 * score + carry;
        let rounded = quarters.round().clamp(0.0, 4.0);
        carry = quarters - rounded;
        counts[rounded as usize] += 1;
    }
    counts
}

impl Ladder {
    /// Adds a player that has had so many `steps` of training. Meetings with opponents who are not within [`REACH`]
    /// before it are left out.
    pub fn push(&mut self, steps: u64, mut meetings: Vec<Meeting>) {
        let near = self.0.len().saturating_sub(REACH)..self.0.len();
        meetings.retain(|meeting| meeting.opponent.is_none_or(|opponent| near.contains(&opponent)));
        let doublings = self.0.last().map_or(1.0, |before| ((steps + 1) as f64 / (before.steps + 1) as f64).log2());
        let deviation = (PRIOR_STEP * doublings.clamp(0.0, 1.0).sqrt()).max(LEAST_PRIOR_STEP);
        self.0.push(Rung { meetings, steps, deviation });
    }

    /// The last player's lead over the anchor in Elo, with its 95% interval.
    pub fn rating(&self) -> Option<Estimate> {
        let dispersion = self.dispersion(&self.fit(1.0).ratings);
        let fit = self.fit(dispersion);
        let mean = ELO_PER_LOGIT * fit.ratings.last()?;
        let margin = ELO_PER_LOGIT * Z_95 * fit.last_deviation()?;
        Some(Estimate::within(mean, Some(margin)))
    }

    /// Games that vary `dispersion` times as much as the model expects count as that many times fewer.
    fn fit(&self, dispersion: f64) -> Fit {
        let total = |(sides, meeting): (Sides, &Meeting)| Total {
            sides,
            points: 2.0 * meeting.sum(|score| score) / dispersion,
            games: 2.0 * meeting.sum(|_| 1.0) / dispersion,
        };
        let prior = |(player, rung): (usize, &Rung)| Prior {
            sides: Sides { player, opponent: player.checked_sub(1) },
            deviation: rung.deviation,
        };
        let totals: Vec<_> = self.meetings().map(total).collect();
        let priors: Vec<_> = self.0.iter().enumerate().map(prior).collect();
        Fit::new(self.0.len(), &totals, &priors)
    }

    /// How much the pairs vary, relative to two independent games without draws. Draws lower it, and so do openings
    /// that give each player one win.
    fn dispersion(&self, ratings: &[f64]) -> f64 {
        let mut observed = PRIOR_VARIANCE;
        let mut modelled = PRIOR_VARIANCE;
        for (sides, meeting) in self.meetings() {
            let expected = sides.expected_score(ratings);
            observed += meeting.sum(|score| (score - expected).powi(2));
            modelled += meeting.sum(|_| expected * (1.0 - expected) / 2.0);
        }
        observed / modelled
    }

    fn meetings(&self) -> impl Iterator<Item = (Sides, &Meeting)> {
        self.0.iter().enumerate().flat_map(|(player, rung)| {
            rung.meetings.iter().map(move |meeting| (Sides { player, opponent: meeting.opponent }, meeting))
        })
    }
}

impl Meeting {
    /// The sum of a `term` over the pairs' scores.
    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.pairs.iter().zip(0..).map(|(&count, quarters)| f64::from(count) * term(f64::from(quarters) / 4.0)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{self, Purpose, Rng};
    use crate::stats::elo::tests::pair;

    /// Each player meets the anchor and those 1, 3 and 9 places before it, in turns until it has played so many `pairs`.
    fn ladder(truths: &[f64], pairs: usize, bias: f64, rng: &mut Rng) -> Ladder {
        let mut ladder = Ladder::default();
        for (player, truth) in truths.iter().enumerate() {
            let earlier = [1, 3, 9].into_iter().filter_map(|back| player.checked_sub(back));
            let opponents: Vec<_> = earlier.map(Some).chain([None]).collect();
            let meet = |turn: usize| {
                let opponent = opponents[(player + turn) % opponents.len()];
                let pairs = (pairs - turn).div_ceil(opponents.len());
                let lead = truth - opponent.map_or(0.0, |opponent| truths[opponent]);
                let bias = if lead.abs() < 150.0 { bias } else { 0.0 };
                let scores: Vec<_> = (0..pairs).map(|_| pair(lead, bias, rng)).collect();
                Meeting { opponent, pairs: pentanomial(&scores) }
            };
            ladder.push(100 * player as u64, (0..pairs.min(opponents.len())).map(meet).collect());
        }
        ladder
    }

    #[test]
    fn the_interval_covers_the_true_rating_about_95_times_in_100_also_far_above_the_anchor() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for (players, gain, pairs, bias) in
            [(11, 40.0, 1, 0.0), (11, 40.0, 8, 0.0), (11, 90.0, 80, 0.0), (30, 10.0, 40, 0.25)]
        {
            let truths: Vec<_> = (0..players).map(|player| gain * f64::from(player) - 100.0).collect();
            let covers = |_: &i32| {
                let (low, high) = ladder(&truths, pairs, bias, &mut rng).rating().unwrap().bounds().unwrap();
                (low..=high).contains(truths.last().unwrap())
            };
            let covered = (0..1000).filter(covers).count();
            assert!((925..=975).contains(&covered), "{covered} of 1000 with {pairs} pairs");
        }
    }

    #[test]
    fn a_player_with_few_games_borrows_from_one_with_nearly_the_same_training() {
        let width = |steps: u64| {
            let mut ladder = Ladder::default();
            ladder.push(1000, vec![Meeting { opponent: None, pairs: [10, 0, 30, 0, 10] }]);
            ladder.push(steps, vec![Meeting { opponent: None, pairs: [0, 0, 1, 0, 0] }]);
            let (low, high) = ladder.rating().unwrap().bounds().unwrap();
            high - low
        };
        assert!(width(1010) < width(2000) / 2.0);
    }

    #[test]
    fn a_clean_sweep_has_a_finite_rating_with_a_wide_interval() {
        let mut ladder = Ladder::default();
        ladder.push(0, vec![Meeting { opponent: None, pairs: [0, 0, 0, 0, 10] }]);
        let Estimate { mean, low, .. } = ladder.rating().unwrap();
        assert!((300.0..800.0).contains(&mean) && low.unwrap() < mean - 100.0, "{mean} from {low:?}");
    }
}
