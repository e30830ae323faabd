//! UCB1 in a tree (Kocsis and Szepesvári 2006). Priors only give the order in which moves are first tried.

use super::tree::{Node, NodeId, ROOT, Tree};
use crate::eval::first_best;
use crate::game::{Position, Turn};

/// For values from −1 to 1.
const EXPLORATION: f32 = 1.4;

/// Where the moves outnumber the playouts, each move that is tried gets this many on average.
const PLAYOUTS_PER_MOVE: usize = 3;

/// The untried move with the greatest prior, or else the move with the greatest `Q + c · √(ln N / n)`.
/// A move with no prior comes last.
pub fn select(tree: &Tree, id: NodeId) -> usize {
    let node = tree.node(id);
    let log_visits = (node.visits.max(1) as f32).ln();
    let utility = tree.utility(id);
    let bound =
        |child: &Node| utility.of(child.value(), None) + EXPLORATION * (log_visits / child.visits.max(1) as f32).sqrt();
    let priors = tree.priors(id);
    let rank = |&(index, child): &(usize, Option<&Node>)| match child {
        Some(child) => (bound(child), priors[index]),
        None if priors[index] > 0.0 => (f32::INFINITY, priors[index]),
        None => (f32::NEG_INFINITY, 0.0),
    };
    let is_lost = |child: &Node| child.is_lost_for(node.mover);
    let open = tree.children(id).enumerate().filter(|(_, child)| !child.is_some_and(is_lost));
    first_best(open, rank).expect("an unproven node has a move that is not lost").0
}

/// If the `playouts` cannot try every move of the `root`, keeps the prior only of a sample and of moves that win at once.
pub fn narrow_root(tree: &mut Tree, root: &Position, playouts: usize) {
    let won = Turn::Won(tree.node(ROOT).mover);
    let moves = tree.actions(ROOT).len();
    if moves <= playouts {
        return;
    }
    for index in 0..moves {
        if root.then(tree.actions(ROOT)[index]).turn() == won {
            tree.priors_mut(ROOT)[index] = 1.0;
        }
    }
    tree.sort_by_prior(ROOT);
    tree.priors_mut(ROOT)[playouts.div_ceil(PLAYOUTS_PER_MOVE)..].fill(0.0);
}

/// A root move's share of the policy, up to a common factor: its visits, or nothing if it is proven to lose.
/// Its value breaks ties.
pub fn weight(tree: &Tree, _prior: f32, child: Option<&Node>) -> f32 {
    let mover = tree.node(ROOT).mover;
    match child {
        Some(child) if child.is_lost_for(mover) => 0.0,
        Some(child) => child.visits as f32 + 0.1 * tree.utility(ROOT).of(child.value(), None),
        None => 1e-6,
    }
}
