//! Gumbel search (Danihelka et al. 2022, "Policy improvement by planning with Gumbel"), which improves the policy
//! even with a handful of simulations.

use rand::RngExt;

use super::SearchConfig;
use super::tree::{Edge, Node, NodeId, ROOT, Tree};
use crate::eval::first_best;
use crate::game::Side;
use crate::random::Rng;

/// The paper's `c_visit`.
const VISIT_OFFSET: f32 = 50.0;

/// The improved policy of a node, `softmax(logits + σ(completed Q))`, in the paper's section 4.
pub struct Improved {
    mover: Side,
    /// `σ(q)` is `q` times this.
    sharpness: f32,
    /// Unvisited moves get the mixed value rather than zero, so that in a lost position ignorance does not look better
    /// than knowledge (appendix D).
    mixed: f32,
    /// The greatest completed Q, which is subtracted so that no exponential overflows.
    top: f32,
    /// The factor on the prior of every unvisited move.
    unvisited: f32,
}

impl Improved {
    pub fn of(tree: &Tree, id: NodeId, config: &SearchConfig) -> Self {
        let node = tree.node(id);
        let visited = Visited::of(tree, id);
        let mixed = visited.mixed_value(node.estimate.to(node.mover));
        let has_unvisited = visited.moves < tree.edges(id).len();
        let top = if has_unvisited { visited.top_q.max(mixed) } else { visited.top_q };
        let bottom = if has_unvisited { visited.bottom_q.min(mixed) } else { visited.bottom_q };
        let range = if config.rescale_values { (top - bottom).max(config.rescale_epsilon as f32) } else { 1.0 };
        let sharpness = (VISIT_OFFSET + visited.most_visits as f32) * config.value_scale as f32 / range;
        Self { mover: node.mover, sharpness, mixed, top, unvisited: (sharpness * (mixed - top)).exp() }
    }

    pub fn completed_q(&self, child: Option<&Node>) -> f32 {
        child.filter(|child| child.visits > 0).map_or(self.mixed, |child| child.value().to(self.mover))
    }

    /// A move's probability, up to a factor that all moves share.
    pub fn weight(&self, edge: &Edge, child: Option<&Node>) -> f32 {
        match child {
            None => edge.prior * self.unvisited,
            Some(child) if child.is_lost_for(self.mover) => 0.0,
            Some(_) => edge.prior * self.sigma(child).exp(),
        }
    }

    /// `σ(completed Q)`, up to a term that all moves share.
    fn sigma(&self, child: Option<&Node>) -> f32 {
        self.sharpness * (self.completed_q(child) - self.top)
    }

    fn is_refuted(&self, child: Option<&Node>) -> bool {
        child.is_some_and(|child| child.is_lost_for(self.mover))
    }
}

/// Sums over the moves of a node that have been visited.
#[derive(Default)]
struct Visited {
    moves: usize,
    visits: u32,
    most_visits: u32,
    prior: f32,
    prior_times_q: f32,
    top_q: f32,
    bottom_q: f32,
}

impl Visited {
    fn of(tree: &Tree, id: NodeId) -> Self {
        let mover = tree.node(id).mover;
        let mut sums = Self { top_q: -1.0, bottom_q: 1.0, ..Self::default() };
        for (edge, child) in tree.moves(id) {
            let Some(child) = child.filter(|child| child.visits > 0) else { continue };
            let q = child.value().to(mover);
            sums.moves += 1;
            sums.visits += child.visits;
            sums.most_visits = sums.most_visits.max(child.visits);
            sums.prior += edge.prior;
            sums.prior_times_q += edge.prior * q;
            sums.top_q = sums.top_q.max(q);
            sums.bottom_q = sums.bottom_q.min(q);
        }
        sums
    }

    /// The network's `estimate`, which counts as one visit, mixed with the prior-weighted Q (appendix D).
    fn mixed_value(&self, estimate: f32) -> f32 {
        let searched = if self.visits > 0 { self.visits as f32 * self.prior_times_q / self.prior } else { 0.0 };
        (estimate + searched) / (1 + self.visits) as f32
    }
}

/// Below the root: the move whose share of the visits is furthest below the improved policy (section 5).
pub fn select(tree: &Tree, id: NodeId, config: &SearchConfig) -> usize {
    let improved = Improved::of(tree, id, config);
    let visits = |child: Option<&Node>| child.map_or(0, |child| child.visits + child.pending);
    let weights = tree.moves(id).map(|(edge, child)| improved.weight(edge, child)).sum::<f32>();
    let per_visit = weights / (1 + tree.moves(id).map(|(_, child)| visits(child)).sum::<u32>()) as f32;
    let open = tree.moves(id).enumerate().filter(|&(_, (_, child))| !improved.is_refuted(child));
    let shortfall = |&(_, (edge, child)): &_| improved.weight(edge, child) - per_visit * visits(child) as f32;
    first_best(open, shortfall).expect("an unproven node has a move that is not lost").0
}

/// At the root: sequential halving (Karnin et al. 2013) among moves sampled without replacement.
#[derive(Default)]
pub struct Halving {
    /// Each move's logit plus its Gumbel noise.
    noisy: Vec<f32>,
    candidates: Vec<Candidate>,
    /// The simulations that each phase may spend.
    per_phase: usize,
    config: SearchConfig,
}

struct Candidate {
    index: usize,
    /// The visits that it is still due in this phase.
    due: usize,
}

impl Halving {
    pub fn begin(&mut self, tree: &Tree, config: &SearchConfig, rng: &mut Rng) {
        let SearchConfig { simulations, root_moves, .. } = *config;
        self.noisy.clear();
        // With `u` uniform, `−ln(−ln u)` has the Gumbel distribution.
        let exponential = |rng: &mut Rng| -rng.random_range(f32::MIN_POSITIVE..1.0).ln();
        self.noisy.extend(tree.edges(ROOT).iter().map(|edge| (edge.prior / exponential(rng)).ln()));
        self.candidates.clear();
        for _ in 0..root_moves.min(simulations).max(1) {
            let next = first_best(self.outsiders(tree), |&index| self.noisy[index]);
            self.candidates.extend(next.map(|index| Candidate { index, due: 0 }));
        }
        let phases = self.candidates.len().next_power_of_two().ilog2().max(1);
        self.per_phase = simulations / phases as usize;
        self.config = *config;
        self.share_out();
    }

    /// The move to visit next, or `None` while the end of a phase waits for pending visits.
    pub fn next(&mut self, tree: &Tree) -> Option<usize> {
        self.replace_refuted(tree);
        if self.candidates.iter().all(|candidate| candidate.due == 0) {
            if tree.node(ROOT).pending > 0 {
                return None;
            }
            let score = scorer(&self.noisy, tree, &self.config);
            self.candidates.sort_by(|a, b| score(b.index).total_cmp(&score(a.index)));
            self.candidates.truncate((self.candidates.len() / 2).max(2));
            drop(score);
            self.share_out();
        }
        first_best(&self.candidates, |candidate| candidate.due).map(|candidate| candidate.index)
    }

    /// Notes that the move from [`Self::next`] has been visited.
    pub fn count(&mut self, index: usize) {
        self.candidates
            .iter_mut()
            .filter(|candidate| candidate.index == index)
            .for_each(|candidate| candidate.due -= 1);
    }

    /// The move to play.
    pub fn winner(&mut self, tree: &Tree) -> usize {
        self.replace_refuted(tree);
        let score = scorer(&self.noisy, tree, &self.config);
        let candidates = self.candidates.iter().map(|candidate| candidate.index);
        first_best(candidates, |&index| score(index)).expect("an unproven root has a move that is not lost")
    }

    fn share_out(&mut self) {
        let due = (self.per_phase / self.candidates.len()).max(1);
        self.candidates.iter_mut().for_each(|candidate| candidate.due = due);
    }

    /// A candidate that is proven to lose hands its visits to the best move outside, if there is one.
    fn replace_refuted(&mut self, tree: &Tree) {
        while let Some(place) = self.candidates.iter().position(|candidate| is_refuted(tree, candidate.index)) {
            let due = self.candidates.remove(place).due;
            let score = scorer(&self.noisy, tree, &self.config);
            let next = first_best(self.outsiders(tree), |&index| score(index));
            self.candidates.extend(next.map(|index| Candidate { index, due }));
        }
    }

    fn outsiders(&self, tree: &Tree) -> impl Iterator<Item = usize> {
        let is_outside = |index| self.candidates.iter().all(|candidate| candidate.index != index);
        (0..self.noisy.len()).filter(move |&index| is_outside(index) && !is_refuted(tree, index))
    }
}

/// `g + logit + σ(q)` of the root's moves.
fn scorer(noisy: &[f32], tree: &Tree, config: &SearchConfig) -> impl Fn(usize) -> f32 {
    let improved = Improved::of(tree, ROOT, config);
    move |index| noisy[index] + improved.sigma(tree.child(&tree.edges(ROOT)[index]))
}

fn is_refuted(tree: &Tree, index: usize) -> bool {
    tree.child(&tree.edges(ROOT)[index]).is_some_and(|child| child.is_lost_for(tree.node(ROOT).mover))
}
