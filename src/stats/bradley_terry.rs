//! Ratings from results, under Bradley and Terry's model: a player's expected score is the logistic of its lead.
//!
//! The fit is by Newton's method. Each row of the Hessian reaches back only to the player's earliest opponent, so where
//! only near players meet, a fit takes time in proportion to the players.

use std::f64::consts::LN_10;

pub const ELO_PER_LOGIT: f64 = 400.0 / LN_10;

const MOST_NEWTON_STEPS: usize = 100;

/// A step that changes no lead by this many logits ends the fit.
const TOLERANCE: f64 = 1e-6;

/// In logits. So wide a prior moves no lead, but gives a rating to players who have not met the others.
const FLAT_PRIOR: f64 = 1000.0;

/// Two players, by their numbers.
#[derive(Clone, Copy)]
pub struct Sides {
    pub player: usize,
    /// `None` is the anchor, whose rating is 0.
    pub opponent: Option<usize>,
}

/// The games between two sides, and the points that the player has taken from them.
#[derive(Clone, Copy)]
pub struct Total {
    pub sides: Sides,
    pub points: f64,
    pub games: f64,
}

/// The belief that a player's lead is normally distributed around 0.
#[derive(Clone, Copy)]
pub struct Prior {
    pub sides: Sides,
    /// In logits.
    pub deviation: f64,
}

pub struct Fit {
    /// The most probable lead of each player over the anchor, in logits.
    pub ratings: Vec<f64>,
    /// The Cholesky factor of the Hessian at those ratings.
    factor: Envelope,
}

/// The lower half of a symmetric matrix: `rows[i][d]` lies `d` places to the left of the diagonal, and all entries
/// beyond a row's end are zero.
struct Envelope {
    rows: Vec<Vec<f64>>,
}

/// Each of the `players`' Elo above the first, in a pool without an anchor. A made-up draw in each total keeps the
/// ratings finite.
pub fn pool_ratings(players: usize, totals: &[Total]) -> Vec<f64> {
    let with_draw = |&Total { sides, points, games }: &Total| Total { sides, points: points + 0.5, games: games + 1.0 };
    let totals: Vec<_> = totals.iter().map(with_draw).collect();
    let flat = |player| Prior { sides: Sides { player, opponent: None }, deviation: FLAT_PRIOR };
    let priors: Vec<_> = (0..players).map(flat).collect();
    let ratings = Fit::new(players, &totals, &priors).ratings;
    ratings.iter().map(|rating| ELO_PER_LOGIT * (rating - ratings[0])).collect()
}

impl Sides {
    /// The player's expected score under these `ratings`, which are in logits.
    pub fn expected_score(self, ratings: &[f64]) -> f64 {
        1.0 / (1.0 + (-self.lead(ratings)).exp())
    }

    fn lead(self, ratings: &[f64]) -> f64 {
        ratings[self.player] - self.opponent.map_or(0.0, |opponent| ratings[opponent])
    }
}

impl Fit {
    /// The `priors` must tie every one of the `players` to the anchor, directly or through others.
    pub fn new(players: usize, totals: &[Total], priors: &[Prior]) -> Self {
        let mut ratings = vec![0.0; players];
        let mut steps = 0;
        loop {
            let (gradient, hessian) = derivatives(&ratings, totals, priors);
            let factor = hessian.factor();
            let step = factor.solve(gradient);
            // The curvature of a game's likelihood holds for about a logit, so no lead may change by more.
            let widest = totals.iter().map(|total| total.sides.lead(&step).abs()).fold(0.0, f64::max);
            ratings.iter_mut().zip(&step).for_each(|(rating, step)| *rating += step / widest.max(1.0));
            steps += 1;
            if widest < TOLERANCE || steps == MOST_NEWTON_STEPS {
                return Self { ratings, factor };
            }
        }
    }

    /// The standard deviation of the last player's rating, in logits: one over the factor's last diagonal entry.
    pub fn last_deviation(&self) -> Option<f64> {
        self.factor.rows.last().map(|row| row[0].recip())
    }
}

/// The gradient of the logarithm of the posterior, and minus its Hessian.
fn derivatives(ratings: &[f64], totals: &[Total], priors: &[Prior]) -> (Vec<f64>, Envelope) {
    let mut gradient = vec![0.0; ratings.len()];
    let mut hessian = Envelope { rows: vec![Vec::new(); ratings.len()] };
    let mut add = |Sides { player, opponent }: Sides, slope: f64, curvature: f64| {
        gradient[player] += slope;
        hessian.add(player, player, curvature);
        if let Some(opponent) = opponent {
            gradient[opponent] -= slope;
            hessian.add(opponent, opponent, curvature);
            hessian.add(player.max(opponent), player.min(opponent), -curvature);
        }
    };
    for &Prior { sides, deviation } in priors {
        let precision = deviation.powi(-2);
        add(sides, -precision * sides.lead(ratings), precision);
    }
    for &Total { sides, points, games } in totals {
        let expected = sides.expected_score(ratings);
        add(sides, points - games * expected, games * expected * (1.0 - expected));
    }
    (gradient, hessian)
}

impl Envelope {
    fn add(&mut self, row: usize, column: usize, value: f64) {
        let distance = row - column;
        let entries = &mut self.rows[row];
        entries.resize(entries.len().max(distance + 1), 0.0);
        entries[distance] += value;
    }

    /// The lower triangular `L` for which `L Lᵀ` is this matrix. It has the same envelope.
    fn factor(mut self) -> Self {
        for row in 0..self.rows.len() {
            for distance in (0..self.rows[row].len()).rev() {
                let column = row - distance;
                let further_left = self.rows[row][distance + 1..].iter().zip(&self.rows[column][1..]);
                let rest = self.rows[row][distance] - further_left.map(|(a, b)| a * b).sum::<f64>();
                self.rows[row][distance] = if distance == 0 { rest.sqrt() } else { rest / self.rows[column][0] };
            }
        }
        self
    }

    /// For a factor `L`: the `x` for which `L Lᵀ x` is the given vector.
    fn solve(&self, mut x: Vec<f64>) -> Vec<f64> {
        for (row, entries) in self.rows.iter().enumerate() {
            let known: f64 = entries[1..].iter().zip(x[..row].iter().rev()).map(|(entry, x)| entry * x).sum();
            x[row] = (x[row] - known) / entries[0];
        }
        for (row, entries) in self.rows.iter().enumerate().rev() {
            x[row] /= entries[0];
            let solved = x[row];
            x[..row].iter_mut().rev().zip(&entries[1..]).for_each(|(x, entry)| *x -= entry * solved);
        }
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn total(player: usize, opponent: usize, points: f64, games: f64) -> Total {
        Total { sides: Sides { player, opponent: Some(opponent) }, points, games }
    }

    #[test]
    fn odds_of_ten_to_one_are_400_elo_whoever_is_named_first() {
        // With the made-up draw, the scores are 10 of 11, 1 of 11 and 100 of 101. Player 3 has met nobody.
        let totals = [total(1, 0, 9.5, 10.0), total(1, 2, 0.5, 10.0), total(2, 0, 99.5, 100.0)];
        for (rating, expected) in pool_ratings(4, &totals).into_iter().zip([0.0, 400.0, 800.0, 400.0]) {
            assert!((rating - expected).abs() < 0.01, "{rating}");
        }
    }

    #[test]
    fn the_variances_along_a_chain_add_up_and_its_factor_stays_narrow() {
        // Four level games have a curvature of 1, and so has the prior, which makes a variance of ½ for each link.
        let links = || (0..5000).map(|player: usize| Sides { player, opponent: player.checked_sub(1) });
        let totals: Vec<_> = links().map(|sides| Total { sides, points: 2.0, games: 4.0 }).collect();
        let priors: Vec<_> = links().map(|sides| Prior { sides, deviation: 1.0 }).collect();
        let fit = Fit::new(5000, &totals, &priors);
        assert!((fit.last_deviation().unwrap() - 50.0).abs() < 1e-6);
        assert!(fit.factor.rows.iter().all(|row| row.len() <= 2));
    }
}
