//! UCB1 in a tree (Kocsis and Szepesvári 2006), which needs no priors.

use super::tree::{Node, NodeId, Tree};
use crate::eval::first_best;

/// For values from −1 to 1.
const EXPLORATION: f32 = 1.4;

/// The first untried move, or else the one with the greatest `Q + c · √(ln N / n)`.
pub fn select(tree: &Tree, id: NodeId) -> usize {
    let node = tree.node(id);
    let log_visits = (node.visits.max(1) as f32).ln();
    let score =
        |child: &Node| child.value().to(node.mover) + EXPLORATION * (log_visits / child.visits.max(1) as f32).sqrt();
    let open =
        tree.moves(id).enumerate().filter(|(_, (_, child))| !child.is_some_and(|child| child.is_lost_for(node.mover)));
    let best = first_best(open, |(_, (_, child))| child.map_or(f32::INFINITY, score));
    best.expect("an unproven node has a move that is not lost").0
}
