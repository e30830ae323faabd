//! UCB1 in a tree (Kocsis and Szepesvári 2006). Priors only give the order in which moves are first tried.

use super::tree::{Edge, Node, NodeId, ROOT, Tree};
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
    let bound =
        |child: &Node| child.value().to(node.mover) + EXPLORATION * (log_visits / child.visits.max(1) as f32).sqrt();
    let rank = |&(_, (edge, child)): &(usize, (&Edge, Option<&Node>))| match child {
        Some(child) => (bound(child), edge.prior),
        None if edge.prior > 0.0 => (f32::INFINITY, edge.prior),
        None => (f32::NEG_INFINITY, 0.0),
    };
    let open =
        tree.moves(id).enumerate().filter(|(_, (_, child))| !child.is_some_and(|child| child.is_lost_for(node.mover)));
    first_best(open, rank).expect("an unproven node has a move that is not lost").0
}

/// If the `playouts` cannot try every move of the `root`, keeps the prior only of a sample and of moves that win at once.
pub fn narrow_root(tree: &mut Tree, root: &Position, playouts: usize) {
    let won = Turn::Won(tree.node(ROOT).mover);
    let edges = tree.edges_mut(ROOT);
    if edges.len() <= playouts {
        return;
    }
    edges.iter_mut().filter(|edge| root.then(edge.action).turn() == won).for_each(|edge| edge.prior = 1.0);
    edges.sort_by(|a, b| b.prior.total_cmp(&a.prior));
    edges[playouts.div_ceil(PLAYOUTS_PER_MOVE)..].iter_mut().for_each(|edge| edge.prior = 0.0);
}

/// A root move's share of the policy, up to a common factor: its visits, or nothing if it is proven to lose.
/// Its value breaks ties.
pub fn weight(tree: &Tree, _: &Edge, child: Option<&Node>) -> f32 {
    let mover = tree.node(ROOT).mover;
    match child {
        Some(child) if child.is_lost_for(mover) => 0.0,
        Some(child) => child.visits as f32 + 0.1 * child.value().to(mover),
        None => 1e-6,
    }
}
