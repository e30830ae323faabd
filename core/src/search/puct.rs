//! AlphaZero's search rule (Silver et al. 2018), with Dirichlet noise at the root.

use rand::RngExt;
use rand_distr::Gamma;

use super::SearchConfig;
use super::tree::{Node, NodeId, ROOT, Tree, Tried, Untried, best_move};
use crate::eval::first_best;
use crate::random::Rng;

/// The move with the greatest `Q + c · P · √N / (1 + n)`. A pending visit counts as a loss, which sends the next one
/// elsewhere. The move that is `barred` is taken only if no other is left.
pub fn select(
    tree: &Tree,
    id: NodeId,
    untried: Option<Untried>,
    config: &SearchConfig,
    barred: Option<usize>,
) -> usize {
    let node = tree.node(id);
    let exploration = config.cpuct as f32 * ((node.visits + node.pending).max(1) as f32).sqrt();
    let utility = tree.utility(id);
    let score = |Tried { index, prior, child, .. }| {
        let visits = (child.visits + child.pending) as f32;
        let total_value = child.visits as f32 * utility.of(child.value(), child.lead) - child.pending as f32;
        let q = total_value / visits.max(1.0);
        let u = exploration * prior / (1.0 + visits);
        (index, if barred == Some(index) { f32::NEG_INFINITY } else { q + u })
    };
    let open = tree.tried(id).filter(|tried| !tried.child.is_lost_for(node.mover));
    let untried_score = |prior: f32| first_play_urgency(tree, id, config) + exploration * prior;
    let untried = untried.map(|untried| (untried.likeliest, untried_score(untried.greatest_prior)));
    best_move(open.map(score), untried).expect("an unproven node has a move that is not lost")
}

/// The Q of a node's untried moves: its own value, less a multiple of the square root of the tried moves' prior.
fn first_play_urgency(tree: &Tree, id: NodeId, config: &SearchConfig) -> f32 {
    let node = tree.node(id);
    let tried_prior: f32 = tree.tried(id).map(|tried| tried.prior).sum();
    tree.utility(id).of(node.value(), None) - config.fpu_reduction as f32 * tried_prior.sqrt()
}

/// The root's most visited move that is not lost, and its lead in visits, pending ones included.
pub fn leader(tree: &Tree) -> (usize, u32) {
    let open = tree.tried(ROOT).filter(|tried| !tried.child.is_lost_for(tree.node(ROOT).mover));
    let visits = open.map(|tried| (tried.index, tried.child.visits + tried.child.pending));
    let (first, most) = first_best(visits.clone(), |&(_, visits)| visits).unwrap_or_default();
    (first, most - visits.filter(|&(index, _)| index != first).map(|(_, visits)| visits).max().unwrap_or(0))
}

/// Replaces the `share` of the root's priors by a sample of Dirichlet(`alpha`) over its moves.
pub fn add_noise(tree: &mut Tree, share: f32, alpha: f64, rng: &mut Rng) {
    let gamma = Gamma::new(alpha, 1.0).expect("the config keeps alpha positive");
    let draw = |rng: &mut Rng| rng.sample(gamma).max(f64::MIN_POSITIVE);
    let draws: Vec<_> = tree.priors(ROOT).iter().map(|_| draw(rng)).collect();
    let sum: f64 = draws.iter().sum();
    for (prior, draw) in tree.priors_mut(ROOT).iter_mut().zip(draws) {
        *prior += share * ((draw / sum) as f32 - *prior);
    }
}

/// A root move's share of the policy, up to a common factor: its visits, or nothing if it is proven to lose.
/// A little of the prior breaks ties, and stands in when no move that holds has been visited.
pub fn weight(tree: &Tree, prior: f32, child: Option<&Node>) -> f32 {
    match child {
        Some(child) if child.is_lost_for(tree.node(ROOT).mover) => 0.0,
        _ => child.map_or(0.0, |child| child.visits as f32) + 1e-3 * prior,
    }
}
