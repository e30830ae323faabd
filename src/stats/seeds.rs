//! What a few runs, one for each seed, say about a setting.

use serde::Serialize;

use super::{ALPHA, student_quantile};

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

    /// Cuts the interval down to the values that the quantity can take.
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
    fn a_family_of_intervals_covers_its_true_values_about_95_times_in_100() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for (seeds, strengths) in [(3, &[0.6][..]), (5, &[0.5]), (3, &[0.5, 0.55, 0.4]), (8, &[0.52, 0.5, 0.7])] {
            let mut holds =
                |&truth: &f64| covers(simulate(truth, 0.05, seeds, &mut rng).estimate(strengths.len()), truth);
            let covered = (0..500).filter(|_| strengths.iter().all(&mut holds)).count();
            assert!((460..=492).contains(&covered), "{covered} of 500");
        }
    }

    #[test]
    fn one_seed_gives_no_interval_and_equal_seeds_no_certainty() {
        assert_eq!(Sample::new(&[0.5], 0.01).unwrap().estimate(1).bounds(), None);
        assert!(covers(Sample::new(&[0.01; 3], 0.01).unwrap().estimate(1), 0.0));
    }
}
