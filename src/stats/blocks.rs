//! A randomised block design: each variant is trained with the same seeds, and a seed's luck is shared by all of them.
//!
//! A result is modelled as the variant's effect, plus the seed's, plus noise. The seed's effect then drops out of every
//! comparison, and all runs together tell how large the noise is.

use super::{Estimate, dunnett, fisher_tail, mean, student_quantile};

/// The level of the test for unequal spreads. To overlook them is the worse mistake, so it is above the usual 5%.
const UNEQUAL_SPREADS: f64 = 0.1;

/// The control's noise enters every comparison at once, and a few seeds hardly show it. It is therefore suspected at
/// this far higher level, which is the least that holds the errors to 5% in simulation.
const NOISY_CONTROL: f64 = 0.3;

/// The rounds in which the two kinds of effect are fitted in turn. A table without gaps needs one.
const MOST_SWEEPS: usize = 500;

pub struct Blocks {
    /// By variant and seed, with the control first. The rows may have gaps, and different lengths.
    rows: Vec<Vec<Option<f64>>>,
    /// Results are measured in such steps, so runs that happen to agree are still taken to differ by that much.
    resolution: f64,
    residual: Squares,
    has_unequal_spreads: bool,
    may_have_noisy_control: bool,
}

/// A sum of squares with its degrees of freedom.
#[derive(Clone, Copy)]
pub struct Squares {
    pub sum: f64,
    pub freedom: usize,
}

impl Blocks {
    pub fn new(rows: Vec<Vec<Option<f64>>>, resolution: f64) -> Self {
        let residual = residual(&rows.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let mut blocks = Self { rows, resolution, residual, has_unequal_spreads: false, may_have_noisy_control: false };
        let level = UNEQUAL_SPREADS / blocks.rows.len() as f64;
        blocks.has_unequal_spreads = (0..blocks.rows.len()).any(|variant| blocks.chance_of_spread(variant) < level);
        blocks.may_have_noisy_control = !blocks.rows.is_empty() && blocks.chance_of_spread(0) < NOISY_CONTROL;
        blocks
    }

    pub fn get(&self, variant: usize, seed: usize) -> Option<f64> {
        *self.rows[variant].get(seed)?
    }

    pub fn seeds(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub fn resolution(&self) -> f64 {
        self.resolution
    }

    /// What the effects of variants and seeds leave unexplained.
    pub fn residual(&self) -> Squares {
        self.residual
    }

    /// Whether some variant is so much noisier than the others that one variance does not describe them all.
    pub fn has_unequal_spreads(&self) -> bool {
        self.has_unequal_spreads
    }

    /// Whether a lead's interval is at least as wide as its own pairs of runs make it.
    pub fn trusts_only_pairs(&self) -> bool {
        self.has_unequal_spreads || self.may_have_noisy_control
    }

    /// `None` without degrees of freedom.
    pub fn variance(&self, squares: Squares) -> Option<f64> {
        (squares.freedom > 0).then(|| (squares.sum / squares.freedom as f64).max(self.resolution.powi(2)))
    }

    /// A variant's lead over the control on the seeds that both have. The intervals of all variants hold together,
    /// except with the chance `alpha`.
    pub fn lead(&self, variant: usize, alpha: f64) -> Option<Estimate> {
        let lead_with = |seed| Some(self.get(variant, seed)? - self.get(0, seed)?);
        let leads: Vec<_> = (0..self.seeds()).filter_map(lead_with).collect();
        let centre = mean(&leads)?;
        let own = Squares { sum: leads.iter().map(|lead| (lead - centre).powi(2)).sum(), freedom: leads.len() - 1 };
        Some(Estimate::within(centre, self.half_width(own, alpha)))
    }

    /// Of the interval around a mean of leads whose `own` spread is given.
    fn half_width(&self, own: Squares, alpha: f64) -> Option<f64> {
        let comparisons = self.rows.len() - 1;
        let seeds = own.freedom as f64 + 1.0;
        let own_error = (self.variance(own)? / seeds).sqrt();
        let pooled_error = (2.0 * self.variance(self.residual)? / seeds).sqrt();

        // A few seeds seldom prove that a variant is noisier than the rest, so the larger error counts in any case.
        let pooled = dunnett::critical_value(comparisons, self.residual.freedom, alpha) * pooled_error.max(own_error);
        if !self.trusts_only_pairs() {
            return Some(pooled);
        }
        let paired = student_quantile(1.0 - alpha / 2.0 / comparisons as f64, own.freedom as f64) * own_error;
        Some(paired.max(pooled))
    }

    /// The chance that a variant adds at least this much to the residual, if it is no noisier than the others.
    fn chance_of_spread(&self, variant: usize) -> f64 {
        let mut others: Vec<_> = self.rows.iter().map(Vec::as_slice).collect();
        others.remove(variant);
        let rest = residual(&others);
        let freedom = self.residual.freedom.saturating_sub(rest.freedom);
        let added = Squares { sum: self.residual.sum - rest.sum, freedom };
        let variances = self.variance(added).zip(self.variance(rest));
        variances.map_or(1.0, |(own, theirs)| fisher_tail(own / theirs, added.freedom, rest.freedom))
    }
}

/// Fits the effects by least squares: takes away the means of the rows and of the columns, until none are left.
fn residual(rows: &[&[Option<f64>]]) -> Squares {
    let mut places = Vec::new();
    let mut values = Vec::new();
    for (variant, row) in rows.iter().enumerate() {
        for (seed, value) in row.iter().enumerate() {
            places.extend(value.map(|_| [variant, seed]));
            values.extend(value);
        }
    }
    let [variants, seeds] = [0, 1].map(|axis| Groups::new(places.iter().map(|place| place[axis]).collect()));
    let mut sum = f64::INFINITY;
    for _ in 0..MOST_SWEEPS {
        variants.centre(&mut values);
        seeds.centre(&mut values);
        let before = std::mem::replace(&mut sum, values.iter().map(|value| value * value).sum());
        if sum >= before * (1.0 - 1e-9) {
            break;
        }
    }
    let fitted = (variants.count() + seeds.count()).saturating_sub(1);
    Squares { sum, freedom: values.len().saturating_sub(fitted) }
}

/// A partition of some values.
pub struct Groups {
    /// The number of each value's group.
    numbers: Vec<usize>,
    sizes: Vec<u32>,
}

impl Groups {
    pub fn new(numbers: Vec<usize>) -> Self {
        let mut sizes = vec![0; numbers.iter().max().map_or(0, |last| last + 1)];
        numbers.iter().for_each(|&number| sizes[number] += 1);
        Self { numbers, sizes }
    }

    /// For each of the `values`, the mean of its group.
    pub fn means(&self, values: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.sizes.len()];
        self.numbers.iter().zip(values).for_each(|(&number, value)| sums[number] += value);
        self.numbers.iter().map(|&number| sums[number] / f64::from(self.sizes[number])).collect()
    }

    pub fn centre(&self, values: &mut [f64]) {
        let means = self.means(values);
        values.iter_mut().zip(means).for_each(|(value, mean)| *value -= mean);
    }

    fn count(&self) -> usize {
        self.sizes.iter().filter(|&&size| size > 0).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blocks<const SEEDS: usize>(rows: &[[f64; SEEDS]]) -> Blocks {
        Blocks::new(rows.iter().map(|row| row.map(|value| (!value.is_nan()).then_some(value)).into()).collect(), 0.001)
    }

    #[test]
    fn two_variants_get_the_paired_interval_whatever_the_luck_of_the_seeds() {
        // The leads 1, 2 and 3 have a standard error of 1/√3, and two degrees of freedom have the quantile 4.3027.
        let lead = blocks(&[[10.0, 50.0, 90.0], [11.0, 52.0, 93.0]]).lead(1, 0.05).unwrap();
        assert_eq!(lead.mean, 2.0);
        assert!((lead.high.unwrap() - 2.0 - 4.3027 / 3.0_f64.sqrt()).abs() < 1e-3, "{lead:?}");
    }

    #[test]
    fn a_gap_costs_one_degree_of_freedom_and_no_fit() {
        let Squares { sum, freedom } = blocks(&[[1.0, 5.0, 9.0], [2.0, f64::NAN, 10.0], [4.0, 8.0, 12.0]]).residual();
        assert!(sum < 1e-9, "{sum}");
        assert_eq!(freedom, 3);
    }

    #[test]
    fn one_seed_gives_no_interval_and_a_variant_without_runs_no_lead() {
        let blocks = blocks(&[[1.0], [3.0], [f64::NAN]]);
        assert_eq!(blocks.lead(1, 0.05), Some(Estimate { mean: 2.0, low: None, high: None }));
        assert_eq!(blocks.lead(2, 0.05), None);
    }

    #[test]
    fn a_far_noisier_variant_is_noticed() {
        let quiet = [[0.0, 1.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0], [1.0, 1.0, 0.0, 0.0]];
        assert!(!blocks(&quiet).has_unequal_spreads());
        assert!(blocks(&[&quiet[..], &[[9.0, -9.0, 9.0, -9.0]]].concat()).has_unequal_spreads());
    }
}
