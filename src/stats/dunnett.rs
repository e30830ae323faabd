//! Dunnett's (1955) critical values, for comparing several variants with one control.

use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;
use std::sync::{Mutex, PoisonError};

use statrs::function::erf::erfc;

use super::student_quantile;

/// The points on which each of the two integrals is summed.
const NODES: u32 = 60;
const BISECTIONS: usize = 14;

/// The standard errors that all of some `comparisons` stay within, except with the chance `alpha`. The errors come from
/// one variance with so many degrees of `freedom`.
pub fn critical_value(comparisons: usize, freedom: usize, alpha: f64) -> f64 {
    // A value takes milliseconds, and a study asks for the same few whenever it is read.
    static KNOWN: Mutex<BTreeMap<(usize, usize, u64), f64>> = Mutex::new(BTreeMap::new());
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    *known.entry((comparisons, freedom, alpha.to_bits())).or_insert_with(|| solve(comparisons, freedom as f64, alpha))
}

/// The value lies between that for one comparison and Bonferroni's.
fn solve(comparisons: usize, freedom: f64, alpha: f64) -> f64 {
    let mut low = student_quantile(1.0 - alpha / 2.0, freedom);
    let mut high = student_quantile(1.0 - alpha / 2.0 / comparisons as f64, freedom);
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        if chance_beyond(middle, comparisons, freedom) > alpha {
            low = middle;
        } else {
            high = middle;
        }
    }
    high
}

/// Integrates over the logarithm of the ratio of the estimated standard error to the true one.
fn chance_beyond(bound: f64, comparisons: usize, freedom: f64) -> f64 {
    let deviation = (2.0 * freedom).sqrt().recip();
    let density = |logarithm: f64| (freedom * (logarithm - (2.0 * logarithm).exp_m1() / 2.0)).exp();
    let chance = |logarithm: f64| chance_with_known_error(bound * logarithm.exp(), comparisons);
    expectation((-14.0 * deviation, 6.0 * deviation), density, chance)
}

/// Integrates over the control's own error, given which the comparisons are independent.
fn chance_with_known_error(bound: f64, comparisons: usize) -> f64 {
    let normal_tail = |x: f64| erfc(x / SQRT_2) / 2.0;
    let density = |error: f64| (-error * error / 2.0).exp();
    let chance = |error: f64| {
        let for_one = normal_tail(SQRT_2 * bound + error) + normal_tail(SQRT_2 * bound - error);
        1.0 - (1.0 - for_one).powi(comparisons as i32)
    };
    expectation((-7.0, 7.0), density, chance)
}

/// The mean of `value` under a `density` that need not be normalised, by the midpoint rule.
fn expectation((from, to): (f64, f64), density: impl Fn(f64) -> f64, value: impl Fn(f64) -> f64) -> f64 {
    let nodes = || (0..NODES).map(|node| from + (to - from) * (f64::from(node) + 0.5) / f64::from(NODES));
    nodes().map(|x| density(x) * value(x)).sum::<f64>() / nodes().map(&density).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// From the multivariate t distribution of SciPy 1.17.
    #[test]
    fn the_values_are_those_of_another_library() {
        let table =
            [(1, 10, 0.05, 2.23), (2, 5, 0.05, 3.03), (5, 10, 0.05, 2.99), (9, 60, 0.05, 2.77), (3, 20, 0.01, 3.29)];
        for (comparisons, freedom, alpha, expected) in table {
            let found = critical_value(comparisons, freedom, alpha);
            assert!((found - expected).abs() < 0.01, "{found} instead of {expected}");
        }
    }
}
