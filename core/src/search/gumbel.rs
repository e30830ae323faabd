//! Gumbel search (Danihelka et al. 2022, "Policy improvement by planning with Gumbel"), which improves the policy
//! even with a handful of simulations.

use rand::RngExt;

use super::SearchConfig;
use super::tree::{Node, NodeId, ROOT, Tree, Tried, Untried, best_move};
use super::utility::Utility;
use crate::eval::first_best;
use crate::game::{Action, Side};
use crate::math::{argmax, ln, vectorised};
use crate::random::Rng;

/// The paper's `c_visit`.
const VISIT_OFFSET: f32 = 50.0;

/// The improved policy of a node, `softmax(logits + σ(completed Q))`, in the paper's section 4.
pub struct Improved {
    mover: Side,
    utility: Utility,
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
        let utility = tree.utility(id);
        let visited = Visited::of(tree, id, utility);
        let mixed = visited.mixed_value(utility.of(node.estimate, node.estimated_lead));
        let has_unvisited = visited.moves < tree.actions(id).len();
        let top = if has_unvisited { visited.top_q.max(mixed) } else { visited.top_q };
        let bottom = if has_unvisited { visited.bottom_q.min(mixed) } else { visited.bottom_q };
        let range = if config.rescale_values { (top - bottom).max(config.rescale_epsilon as f32) } else { 1.0 };
        let sharpness = (VISIT_OFFSET + visited.most_visits as f32) * config.value_scale as f32 / range;
        Self { mover: node.mover, utility, sharpness, mixed, top, unvisited: (sharpness * (mixed - top)).exp() }
    }

    /// The probability of each of the node's moves, up to a factor that all share.
    pub fn weights(&self, tree: &Tree, id: NodeId) -> Vec<f32> {
        let mut weights: Vec<_> = tree.priors(id).iter().map(|prior| prior * self.unvisited).collect();
        tree.tried(id).for_each(|tried| weights[tried.index] = self.weight(tried));
        weights
    }

    fn completed_q(&self, child: Option<&Node>) -> f32 {
        child.filter(|child| child.visits > 0).map_or(self.mixed, |child| self.utility.of(child.value(), child.lead))
    }

    fn weight(&self, Tried { prior, child, .. }: Tried) -> f32 {
        if child.is_lost_for(self.mover) { 0.0 } else { prior * self.sigma(Some(child)).exp() }
    }

    /// `σ(completed Q)`, up to a term that all moves share.
    fn sigma(&self, child: Option<&Node>) -> f32 {
        self.sharpness * (self.completed_q(child) - self.top)
    }
}

/// The expected result of a `side` under a `policy` over a node's moves: the mean of their completed Q, in which points do not count.
pub fn policy_value(tree: &Tree, id: NodeId, policy: &[(Action, f32)], side: Side) -> f32 {
    let node = tree.node(id);
    let mixed = Visited::of(tree, id, Utility::new(side, None)).mixed_value(node.estimate.to(side));
    let visited = tree.tried(id).filter(|tried| tried.child.visits > 0);
    mixed + visited.map(|tried| policy[tried.index].1 * (tried.child.value().to(side) - mixed)).sum::<f32>()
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
    fn of(tree: &Tree, id: NodeId, utility: Utility) -> Self {
        let mut sums = Self { top_q: f32::MIN, bottom_q: f32::MAX, ..Self::default() };
        for Tried { prior, child, .. } in tree.tried(id).filter(|tried| tried.child.visits > 0) {
            let q = utility.of(child.value(), child.lead);
            sums.moves += 1;
            sums.visits += child.visits;
            sums.most_visits = sums.most_visits.max(child.visits);
            sums.prior += prior;
            sums.prior_times_q += prior * q;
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
pub fn select(tree: &Tree, id: NodeId, untried: Option<Untried>, config: &SearchConfig) -> usize {
    if let Some(untried) = untried.filter(|_| tree.tried(id).len() == 0) {
        return untried.likeliest;
    }
    let improved = Improved::of(tree, id, config);
    let visits = |tried: Tried| tried.child.visits + tried.child.pending;
    let untried_weight = untried.map_or(0.0, |untried| untried.total_prior * improved.unvisited);
    let total_weight = untried_weight + tree.tried(id).map(|tried| improved.weight(tried)).sum::<f32>();
    let per_visit = total_weight / (1 + tree.tried(id).map(visits).sum::<u32>()) as f32;

    let open = tree.tried(id).filter(|tried| !tried.child.is_lost_for(improved.mover));
    let shortfalls = open.map(|tried| (tried.index, improved.weight(tried) - per_visit * visits(tried) as f32));
    let untried = untried.map(|untried| (untried.likeliest, untried.greatest_prior * improved.unvisited));
    best_move(shortfalls, untried).expect("an unproven node has a move that is not lost")
}

/// At the root: sequential halving (Karnin et al. 2013) among moves sampled without replacement.
#[derive(Default)]
pub struct Halving {
    /// Each move's logit plus its Gumbel noise, which a greedy search drops once it has its candidates.
    noisy: Vec<f32>,
    /// Room for a copy of `noisy`, in which some moves are ruled out.
    masked: Vec<f32>,
    candidates: Vec<Candidate>,
    /// The simulations that each phase may spend.
    per_phase: usize,
    config: SearchConfig,
}

struct Candidate {
    index: usize,
    /// The visits that it is still due in this phase.
    due: usize,
    /// Its [score](Halving::score) when the candidates were last ranked.
    score: f32,
}

impl Halving {
    pub fn begin(&mut self, tree: &Tree, config: &SearchConfig, rng: &mut Rng) {
        let SearchConfig { simulations, root_moves, .. } = *config;
        self.draw_noise(tree.priors(ROOT), rng);
        self.masked.clone_from(&self.noisy);
        refuted(tree).for_each(|index| self.masked[index] = f32::NEG_INFINITY);
        self.candidates.clear();
        while self.candidates.len() < root_moves.min(simulations).max(1)
            && let Some(index) = argmax(&self.masked)
        {
            self.masked[index] = f32::NEG_INFINITY;
            self.candidates.push(Candidate { index, due: 0, score: 0.0 });
        }
        if config.greedy {
            self.noisy.iter_mut().zip(tree.priors(ROOT)).for_each(|(noisy, &prior)| *noisy = ln(prior));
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
            self.score_candidates(tree);
            self.candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
            self.candidates.truncate((self.candidates.len() / 2).max(2));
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
        self.score_candidates(tree);
        let winner = first_best(&self.candidates, |candidate| candidate.score);
        winner.expect("an unproven root has a move that is not lost").index
    }

    /// The uniform numbers are drawn in a loop of their own, so that the one with the logarithms is vectorised.
    fn draw_noise(&mut self, priors: &[f32], rng: &mut Rng) {
        self.noisy.clear();
        self.noisy.extend(priors.iter().map(|_| rng.random_range(f32::MIN_POSITIVE..1.0)));
        // With `u` uniform, `−ln(−ln u)` has the Gumbel distribution.
        vectorised(
            #[inline(always)]
            || self.noisy.iter_mut().zip(priors).for_each(|(u, prior)| *u = ln(prior / -ln(*u))),
        );
    }

    /// `g + logit + σ(q)` of a root move.
    fn score(&self, improved: &Improved, index: usize, child: Option<&Node>) -> f32 {
        self.noisy[index] + improved.sigma(child)
    }

    fn score_candidates(&mut self, tree: &Tree) {
        let improved = Improved::of(tree, ROOT, &self.config);
        for place in 0..self.candidates.len() {
            let index = self.candidates[place].index;
            self.candidates[place].score = self.score(&improved, index, tree.child(ROOT, index));
        }
    }

    fn share_out(&mut self) {
        let due = (self.per_phase / self.candidates.len()).max(1);
        self.candidates.iter_mut().for_each(|candidate| candidate.due = due);
    }

    /// A candidate that is proven to lose hands its visits to the best move outside, if there is one.
    fn replace_refuted(&mut self, tree: &Tree) {
        while let Some(place) = refuted(tree).filter_map(|index| self.place_of(index)).min() {
            let refuted = self.candidates.remove(place);
            let outsider = self.best_outsider(tree);
            self.candidates.extend(outsider.map(|index| Candidate { index, ..refuted }));
        }
    }

    /// The move with the best score that is neither a candidate nor proven to lose.
    fn best_outsider(&mut self, tree: &Tree) -> Option<usize> {
        let improved = Improved::of(tree, ROOT, &self.config);
        self.masked.clone_from(&self.noisy);
        tree.tried(ROOT).for_each(|tried| self.masked[tried.index] = f32::NEG_INFINITY);
        self.candidates.iter().for_each(|candidate| self.masked[candidate.index] = f32::NEG_INFINITY);
        let untried = argmax(&self.masked).map(|index| (index, self.score(&improved, index, None)));

        let open = tree.tried(ROOT).filter(|tried| !tried.child.is_lost_for(improved.mover));
        let outside = open.filter(|tried| self.place_of(tried.index).is_none());
        best_move(outside.map(|tried| (tried.index, self.score(&improved, tried.index, Some(tried.child)))), untried)
    }

    /// Where a root move stands among the candidates.
    fn place_of(&self, index: usize) -> Option<usize> {
        self.candidates.iter().position(|candidate| candidate.index == index)
    }
}

/// The root's moves that are proven to lose.
fn refuted(tree: &Tree) -> impl Iterator<Item = usize> {
    let mover = tree.node(ROOT).mover;
    tree.tried(ROOT).filter(move |tried| tried.child.is_lost_for(mover)).map(|tried| tried.index)
}
