//! Successive halving (Jamieson and Talwalkar 2016): many trials get a short budget, and the best few a longer one.

/// The share of a whole run's budget that each round gives its trials.
pub const SHARES: [f64; 3] = [0.25, 0.5, 1.0];

/// One trial in so many goes on to the next round.
const REDUCTION: usize = 3;

pub const LEAST_TRIALS: usize = 2;

/// How many of the `trials` take part in a `round`.
pub fn contenders(trials: usize, round: usize) -> usize {
    (0..round).fold(trials, |left, _| left.div_ceil(REDUCTION).max(LEAST_TRIALS))
}

/// The cost of all rounds, in whole runs.
pub fn cost(trials: usize) -> f64 {
    SHARES.iter().enumerate().map(|(round, share)| share * contenders(trials, round) as f64).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn twenty_seven_trials_cost_about_half_as_many_runs() {
        assert_eq!([0, 1, 2].map(|round| contenders(27, round)), [27, 9, 3]);
        assert_eq!(cost(27), 14.25);
        assert_eq!(contenders(4, 2), 2);
    }
}
