//! Choosing a move by a lower confidence bound, as Leela Zero and KataGo do.

use super::tree::{ROOT, Tree, Tried};
use crate::eval::first_best;

/// A move with a smaller share of the most visited one's visits is not played, whatever its value.
const LEAST_VISIT_SHARE: f32 = 0.15;

/// The root's move with the greatest lower confidence bound, which lies so many `standard_errors` below its utility.
/// The most visited move is often one that has just been refuted.
pub fn best_move(tree: &Tree, standard_errors: f32) -> Option<usize> {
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
    fn one_visit_proves_nothing_and_many_give_the_usual_error() {
        assert_eq!(standard_error(0.0, 1), 1.0);
        assert!((standard_error(0.25, 10_000) - 0.005).abs() < 1e-6);
    }
}
