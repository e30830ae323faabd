//! Means over the games of several networks, with 95% intervals that allow for the luck of both.
//!
//! Each argument has a list for each network, with a number for each of its games.

use crate::stats::{Estimate, Sample, elo, mean};

/// For numbers from 0 to 1.
pub fn fraction(networks: &[Vec<f64>]) -> Estimate {
    let games = networks.concat();
    let share = mean(&games).unwrap_or(0.0);
    let (low, high) = elo::score_interval(share, &games);
    widened(Estimate { mean: share, low: Some(low), high: Some(high) }, networks).clamped(0.0, 1.0)
}

/// For numbers from 0 on.
pub fn quantity(networks: &[Vec<f64>]) -> Estimate {
    let of_games = Sample::new(&networks.concat(), 0.0).expect("a game has been played").estimate(1);
    widened(of_games, networks).clamped(0.0, f64::INFINITY)
}

/// The networks' means vary by the luck of training and of the games. A few may agree by chance, so the interval of the
/// games alone is the narrowest.
fn widened(of_games: Estimate, networks: &[Vec<f64>]) -> Estimate {
    let means: Vec<_> = networks.iter().filter_map(|games| mean(games)).collect();
    let of_networks = Sample::new(&means, 0.0).and_then(|sample| sample.estimate(1).bounds());
    let bounds = [of_games.bounds(), of_networks].into_iter().flatten();
    let (low, high) = bounds.reduce(|(a, b), (c, d)| (a.min(c), b.max(d))).unzip();
    Estimate { mean: of_games.mean, low, high }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn the_interval_holds_the_mean_of_networks_that_differ() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        let mut network = || {
            let own = rng.random_range(0.35..0.85);
            (0..50).map(|_| f64::from(rng.random_bool(own))).collect()
        };
        let intervals = (0..400).map(|_| fraction(&[(); 4].map(|()| network())).bounds().unwrap());
        let misses = intervals.filter(|(low, high)| !(low..=high).contains(&&0.6)).count();
        assert!(misses <= 30, "{misses}");
    }
}
