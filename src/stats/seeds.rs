//! What a few runs, one for each seed, say about a setting and about the difference between two.

use serde::Serialize;

use super::{ALPHA, student_quantile};

/// The chance of a clear answer that [`Difference::seeds_needed`] plans for.
const POWER: f64 = 0.8;

pub const MOST_SEEDS: usize = 1000;

/// A number with the bounds of its interval, which one seed cannot give.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    pub mean: f64,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Estimate {
    pub(super) fn within(mean: f64, margin: Option<f64>) -> Self {
        Self { mean, low: margin.map(|margin| mean - margin), high: margin.map(|margin| mean + margin) }
    }

    pub fn bounds(self) -> Option<(f64, f64)> {
        self.low.zip(self.high)
    }

    pub fn scaled(self, factor: f64) -> Self {
        self.map(|value| factor * value)
    }

    pub fn shifted(self, offset: f64) -> Self {
        self.map(|value| value + offset)
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self { mean: change(self.mean), low: self.low.map(&change), high: self.high.map(&change) }
    }

    /// The same without values that the quantity cannot take.
    pub fn clamped(self, least: f64, most: f64) -> Self {
        Self { mean: self.mean, low: self.low.map(|low| low.max(least)), high: self.high.map(|high| high.min(most)) }
    }
}

/// One value from each seed.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    count: f64,
    mean: f64,
    variance: Option<f64>,
}

impl Sample {
    /// `None` without values. They are measured in steps of `resolution`, so seeds that happen to agree are still taken
    /// to differ by that much.
    pub fn new(values: &[f64], resolution: f64) -> Option<Self> {
        let count = values.len() as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>();
        let variance = (count > 1.0).then(|| (squares / (count - 1.0)).max(resolution.powi(2)));
        (count > 0.0).then_some(Self { count, mean, variance })
    }

    /// Student's interval, widened by Bonferroni's rule so that a `family` of them holds together at 95%.
    pub fn estimate(self, family: usize) -> Estimate {
        let margin = |variance: f64| student_quantile(level(family), self.count - 1.0) * (variance / self.count).sqrt();
        Estimate::within(self.mean, self.variance.map(margin))
    }

    /// How far this mean is above that of `control`, by Welch's interval, as one of a `family` of comparisons.
    pub fn lead(self, control: Self, family: usize) -> Estimate {
        let margin = self.variance.zip(control.variance).map(|(a, b)| {
            let (error, freedom) = welch([(a, self.count), (b, control.count)]);
            student_quantile(level(family), freedom) * error
        });
        Estimate::within(self.mean - control.mean, margin)
    }

    /// The same, with the seeds that would make it clear.
    pub fn minus(self, control: Self, family: usize) -> Difference {
        let estimate = self.lead(control, family);
        let variances = self.variance.zip(control.variance);
        let suffices = |&seeds: &usize| {
            let Some((a, b)) = variances else { return false };
            let (error, freedom) = welch([(a, seeds as f64), (b, seeds as f64)]);
            (student_quantile(level(family), freedom) + student_quantile(POWER, freedom)) * error <= estimate.mean.abs()
        };
        let seeds_needed = (self.count.min(control.count) as usize + 1..=MOST_SEEDS).find(suffices);
        Difference { estimate, seeds_needed }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub estimate: Estimate,
    /// The seeds, more than now, that would probably show a difference of this size, if [`MOST_SEEDS`] would.
    pub seeds_needed: Option<usize>,
}

/// The standard error of a difference of means and its degrees of freedom (Welch 1947), from variances and counts.
fn welch(samples: [(f64, f64); 2]) -> (f64, f64) {
    let squared_error = samples.iter().map(|(variance, count)| variance / count).sum::<f64>();
    let shares = samples.map(|(variance, count)| (variance / count / squared_error).powi(2) / (count - 1.0));
    (squared_error.sqrt(), (shares[0] + shares[1]).recip())
}

fn level(family: usize) -> f64 {
    1.0 - ALPHA / 2.0 / family.max(1) as f64
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::{Binomial, Normal};

    use super::*;
    use crate::random::{self, Purpose, Rng};

    /// Runs whose true strength varies with the seed, each measured by 208 games.
    fn simulate(strength: f64, spread: f64, seeds: usize, rng: &mut Rng) -> Sample {
        let mut run = |_| {
            let own = rng.sample(Normal::new(strength, spread).unwrap());
            rng.sample(Binomial::new(208, own.clamp(0.0, 1.0)).unwrap()) as f64 / 208.0
        };
        Sample::new(&(0..seeds).map(&mut run).collect::<Vec<_>>(), 1.0 / 208.0).unwrap()
    }

    fn covers(estimate: Estimate, truth: f64) -> bool {
        estimate.bounds().is_some_and(|(low, high)| (low..=high).contains(&truth))
    }

    #[test]
    fn intervals_cover_a_known_effect_about_95_times_in_100() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for (seeds, effects) in [(3, &[0.1][..]), (5, &[0.0]), (3, &[0.0, 0.05, -0.1]), (8, &[0.02, 0.0, 0.2])] {
            let (mut means, mut families) = (0, 0);
            for _ in 0..500 {
                let control = simulate(0.5, 0.03, seeds, &mut rng);
                let mut holds = |&effect: &f64| {
                    let variant = simulate(0.5 + effect, 0.07, seeds, &mut rng);
                    covers(variant.minus(control, effects.len()).estimate, effect)
                };
                families += usize::from(effects.iter().all(&mut holds));
                means += usize::from(covers(control.estimate(1), 0.5));
            }
            assert!([means, families].iter().all(|count| (460..=492).contains(count)), "{means} {families} of 500");
        }
    }

    #[test]
    fn the_interval_is_welchs_on_a_case_worked_by_hand() {
        // Variances 1 and 4 give a standard error of √(5/3) and 50/17 degrees of freedom, whose quantile is 3.2187.
        let [a, b] = [[4.0, 5.0, 6.0], [0.0, 2.0, 4.0]].map(|values| Sample::new(&values, 0.0).unwrap());
        let Difference { estimate, seeds_needed } = a.minus(b, 1);
        assert!((estimate.high.unwrap() - (3.0 + 3.2187 * (5.0_f64 / 3.0).sqrt())).abs() < 0.01, "{estimate:?}");
        assert_eq!(seeds_needed, Some(6));
        assert_eq!(a.minus(a, 1).seeds_needed, None);
    }

    #[test]
    fn one_seed_gives_no_interval_and_equal_seeds_no_certainty() {
        assert_eq!(Sample::new(&[0.5], 0.01).unwrap().estimate(1).bounds(), None);
        let [none, one] = [0.0, 0.01].map(|value| Sample::new(&[value; 3], 0.01).unwrap());
        assert!(covers(one.minus(none, 1).estimate, 0.0));
    }
}
