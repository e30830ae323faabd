//! AlphaZero's search rule (Silver et al. 2018), with Dirichlet noise at the root.

use rand::RngExt;
use rand_distr::Gamma;

use super::SearchConfig;
use super::tree::{Edge, Node, NodeId, ROOT, Tree};
use crate::eval::first_best;
use crate::random::Rng;

/// The move with the greatest `Q + c · P · √N / (1 + n)`. A pending visit counts as a loss, which sends the next one
/// elsewhere. The move that is `barred` is taken only if no other is left.
pub fn select(tree: &Tree, id: NodeId, config: &SearchConfig, barred: Option<usize>) -> usize {
    let node = tree.node(id);
    let tried = tree.moves(id).filter(|(_, child)| child.is_some()).map(|(edge, _)| edge.prior).sum::<f32>();
    let untried_q = node.value().to(node.mover) - config.fpu_reduction as f32 * tried.sqrt();
    let exploration = config.cpuct as f32 * ((node.visits + node.pending).max(1) as f32).sqrt();
    let score = |&(index, (edge, child)): &(usize, (&Edge, Option<&Node>))| match child {
        _ if barred == Some(index) => f32::NEG_INFINITY,
        None => untried_q + exploration * edge.prior,
        Some(child) => {
            let (visits, pending) = (child.visits as f32, child.pending as f32);
            let q = (visits * child.value().to(node.mover) - pending) / (visits + pending).max(1.0);
            q + exploration * edge.prior / (1.0 + visits + pending)
        }
    };
    let open =
        tree.moves(id).enumerate().filter(|(_, (_, child))| !child.is_some_and(|child| child.is_lost_for(node.mover)));
    first_best(open, score).expect("an unproven node has a move that is not lost").0
}

/// The root's most visited move that is not lost, and its lead in visits, pending ones included.
pub fn leader(tree: &Tree) -> (usize, u32) {
    let is_open = |child: &&Node| !child.is_lost_for(tree.node(ROOT).mover);
    let visits =
        tree.moves(ROOT).map(|(_, child)| child.filter(is_open).map_or(0, |child| child.visits + child.pending));
    let (first, most) = first_best(visits.clone().enumerate(), |&(_, visits)| visits).unwrap_or_default();
    (first, most - visits.enumerate().filter(|&(index, _)| index != first).map(|(_, visits)| visits).max().unwrap_or(0))
}

/// Replaces the `share` of the root's priors by a sample of Dirichlet(`alpha`) over its moves.
pub fn add_noise(tree: &mut Tree, share: f32, alpha: f64, rng: &mut Rng) {
    let gamma = Gamma::new(alpha, 1.0).expect("the config keeps alpha positive");
    let draw = |rng: &mut Rng| rng.sample(gamma).max(f64::MIN_POSITIVE);
    // The same numbers are drawn twice, first for their sum, so that they need not be stored.
    let mut preview = rng.clone();
    let sum: f64 = tree.edges(ROOT).iter().map(|_| draw(&mut preview)).sum();
    for edge in tree.edges_mut(ROOT) {
        edge.prior += share * ((draw(rng) / sum) as f32 - edge.prior);
    }
}

/// A root move's share of the policy, up to a common factor: its visits, or nothing if it is proven to lose.
/// A little of the prior breaks ties, and stands in when no move that holds has been visited.
pub fn weight(tree: &Tree, edge: &Edge, child: Option<&Node>) -> f32 {
    match child {
        Some(child) if child.is_lost_for(tree.node(ROOT).mover) => 0.0,
        _ => child.map_or(0.0, |child| child.visits as f32) + 1e-3 * edge.prior,
    }
}
