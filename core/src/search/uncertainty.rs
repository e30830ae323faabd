//! What a player's search makes of the spread of its values, after KataGo (its `docs/KataGoMethods.md`).

use super::tree::{ROOT, Tree, Tried};
use crate::eval::first_best;

/// The standard deviation of a node's values at which it explores as much as `cpuct` says.
const USUAL_DEVIATION: f32 = 0.3;

/// The visits that the usual deviation counts for, beside a node's own.
const PRIOR_VISITS: f32 = 2.0;

/// The share of the exploration that follows the deviation. A node whose values all agree keeps the rest.
const DYNAMIC_SHARE: f32 = 0.85;

/// A move with a smaller share of the most visited one's visits is not played, whatever its value.
const LEAST_VISIT_SHARE: f32 = 0.15;

/// The factor on `cpuct`: where values differ widely, a gap between two moves says less.
pub fn exploration_factor(variance: f32, visits: u32) -> f32 {
    let visits = visits as f32;
    let squares = visits * variance + PRIOR_VISITS * USUAL_DEVIATION.powi(2);
    let deviation = (squares / (visits + PRIOR_VISITS - 1.0)).sqrt();
    1.0 + DYNAMIC_SHARE * (deviation / USUAL_DEVIATION - 1.0)
}

/// The root's move with the greatest lower confidence bound, which lies so many `standard_errors` below its utility.
/// The most visited move is often one that has just been refuted.
pub fn best_by_lower_bound(tree: &Tree, standard_errors: f32) -> Option<usize> {
    let mover = tree.node(ROOT).mover;
    let open = tree.tried(ROOT).filter(|tried| tried.child.visits > 0 && !tried.child.is_lost_for(mover));
    let most_visits = open.clone().map(|tried| tried.child.visits).max()?;
    let trusted = open.filter(|tried| tried.child.visits as f32 >= LEAST_VISIT_SHARE * most_visits as f32);
    let utility = tree.utility(ROOT);
    let lower_bound = |Tried { child, .. }: &Tried| {
        utility.of(child.value(), child.lead) - standard_errors * standard_error(child.variance(), child.visits)
    };
    first_best(trusted, lower_bound).map(|tried| tried.index)
}

/// A few values may agree by chance, so each `variance` gets a share of the greatest possible one that fades with the `visits`.
fn standard_error(variance: f32, visits: u32) -> f32 {
    let visits = visits as f32;
    ((variance + visits.powi(-2)) / visits).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exploration_follows_the_deviation() {
        let after_many = |deviation: f32| exploration_factor(deviation.powi(2), 1_000_000);
        for (deviation, factor) in [(0.0, 0.15), (0.3, 1.0), (0.6, 1.85)] {
            assert!((after_many(deviation) - factor).abs() < 0.002, "{deviation}");
        }
    }

    #[test]
    fn one_visit_proves_nothing_and_many_give_the_usual_error() {
        assert_eq!(standard_error(0.0, 1), 1.0);
        assert!((standard_error(0.25, 10_000) - 0.005).abs() < 1e-6);
    }
}
