//! Monte Carlo tree search, by the rule of [Gumbel](super::gumbel) or [PUCT](super::puct).

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::chance::{self, Luck};
use super::gumbel::{self, Halving, Improved};
use super::tree::{Node, NodeId, Proof, ROOT, Tree};
use super::{Algorithm, Candidate, Leaf, Search, SearchConfig, SearchResult, Step, lower_bound, puct, ucb};
use crate::eval::{Evaluation, Wdl, first_best};
use crate::game::{Action, Forced, Position, Value};
use crate::math::{kl_divergence, sum};
use crate::random::Rng;

/// The simulations that end in proven positions before the caller is asked whether to go on.
const BUSY_SIMULATIONS: usize = 1024;

pub struct TreeSearch {
    config: SearchConfig,
    root: Position,
    /// The position at the end of the current simulation.
    pub(super) cursor: Position,
    pub(super) tree: Tree,
    spare: Tree,
    halving: Halving,
    rng: Rng,
    /// The simulations begun from this root; `None` until its priors have arrived and its noise has been drawn.
    simulations: Option<usize>,
    /// The simulations that there is still time for.
    expected: usize,
    moves_played: usize,
}

impl TreeSearch {
    pub fn new(config: SearchConfig, position: &Position, mut rng: Rng) -> Self {
        let mut tree = Tree::new(&config, position.kind());
        tree.reset(position, draw_luck(position, &mut rng));
        Self {
            config,
            root: position.clone(),
            cursor: position.clone(),
            tree,
            spare: Tree::new(&config, position.kind()),
            halving: Halving::default(),
            rng,
            simulations: None,
            expected: usize::MAX,
            moves_played: 0,
        }
    }

    fn has_enough(&self) -> bool {
        let left = self.simulations.map(|begun| self.config.simulations.saturating_sub(begun));
        left.is_some_and(|left| {
            left == 0 || (self.config.smart_accept && puct::leader(&self.tree).1 as usize > left.min(self.expected))
        })
    }

    pub(super) fn is_finished(&self) -> bool {
        self.tree.node(ROOT).proof.is_some() || self.has_enough()
    }

    /// Returns its leaf. If that is proven the simulation is complete, and else it waits for the network.
    pub(super) fn begin_simulation(&mut self) -> Option<NodeId> {
        let leaf = self.simulate()?;
        if self.tree.node(leaf).proof.is_none() {
            self.tree.reserve(leaf);
            return Some(leaf);
        }
        self.tree.visit_proven(leaf);
        if self.tree.widen_if_exhausted(ROOT, &self.root) && self.config.algorithm == Algorithm::Gumbel {
            self.halving.begin(&self.tree, &self.config, &mut self.rng);
        }
        Some(leaf)
    }

    /// Walks down to a node that is proven or new. `None` if the way leads to a leaf that is already pending.
    fn simulate(&mut self) -> Option<NodeId> {
        self.cursor.clone_from(&self.root);
        if self.tree.node(ROOT).awaits_network {
            return (self.tree.node(ROOT).pending == 0).then_some(ROOT);
        }
        self.prepare_root();
        let first = match self.config.algorithm {
            Algorithm::Gumbel => self.halving.next(&self.tree)?,
            _ => self.select(ROOT),
        };
        let mut id = self.tree.descend(ROOT, first, &mut self.cursor);
        while self.tree.node(id).proof.is_none() && !self.tree.node(id).awaits_network {
            self.tree.widen_if_exhausted(id, &self.cursor);
            let index = self.select(id);
            id = self.tree.descend(id, index, &mut self.cursor);
        }
        if self.tree.node(id).awaits_network && self.tree.node(id).pending > 0 {
            return None;
        }
        self.halving.count(first);
        self.simulations = self.simulations.map(|begun| begun + 1);
        Some(id)
    }

    fn select(&mut self, id: NodeId) -> usize {
        if self.tree.node(id).is_chance {
            return chance::select(&self.tree, id);
        }
        let untried = self.tree.untried(id);
        match self.config.algorithm {
            Algorithm::Gumbel => gumbel::select(&self.tree, id, untried, &self.config),
            Algorithm::Playouts => ucb::select(&self.tree, id),
            _ => {
                let leader = (id == ROOT && self.config.smart_root).then(|| puct::leader(&self.tree));
                let barred = leader.filter(|&(_, lead)| lead > 1).map(|(index, _)| index);
                puct::select(&self.tree, id, untried, &self.config, barred)
            }
        }
    }

    /// Draws the root's noise, once.
    fn prepare_root(&mut self) {
        if self.simulations.is_some() {
            return;
        }
        self.simulations = Some(0);
        let SearchConfig { simulations, noise, dirichlet_alpha, .. } = self.config;
        match self.config.algorithm {
            Algorithm::Gumbel => self.halving.begin(&self.tree, &self.config, &mut self.rng),
            Algorithm::Playouts => ucb::narrow_root(&mut self.tree, &self.root, simulations),
            _ if noise > 0.0 => puct::add_noise(&mut self.tree, noise as f32, dirichlet_alpha, &mut self.rng),
            _ => {}
        }
    }

    fn proven_result(&mut self) -> SearchResult {
        let policy = self.proven_policy();
        SearchResult::with_policy(self.pick(&policy, 0.0), policy).with_value(&self.root, self.root_value())
    }

    fn gumbel_result(&mut self) -> SearchResult {
        self.prepare_root();
        let improved = Improved::of(&self.tree, ROOT, &self.config);
        let policy = self.policy(&improved.weights(&self.tree, ROOT));
        // The mean over all visits would include those that only showed a move to be bad.
        let value_to = |side| gumbel::policy_value(&self.tree, ROOT, &policy, side);
        let kind = self.root.kind();
        let mover = self.tree.node(ROOT).mover;
        let value = if kind.is_duel() {
            Value::of(mover, value_to(mover).clamp(-1.0, 1.0))
        } else {
            Value::from_fn(kind.players, value_to)
        };
        let (action, _) = policy[self.halving.winner(&self.tree)];
        SearchResult::with_policy(action, policy).with_value(&self.root, Some(value))
    }

    /// The policy is that of the visit counts.
    fn visited_result(&mut self) -> SearchResult {
        self.prepare_root();
        let weight = if self.config.algorithm == Algorithm::Playouts { ucb::weight } else { puct::weight };
        let mut weights: Vec<_> = self.tree.priors(ROOT).iter().map(|&prior| weight(&self.tree, prior, None)).collect();
        for tried in self.tree.tried(ROOT) {
            weights[tried.index] = weight(&self.tree, tried.prior, Some(tried.child));
        }
        let policy = self.policy(&weights);
        let is_early = self.moves_played < self.config.temperature_moves;
        let temperature = if is_early { self.config.temperature as f32 } else { 0.0 };
        // With dice or scores, the spread of a move's values does not show how well it is known.
        let kind = self.root.kind();
        let uses_bound = temperature == 0.0 && self.config.lcb > 0.0 && kind.is_duel() && !kind.has_chance;
        let safest = uses_bound.then(|| lower_bound::best_move(&self.tree, self.config.lcb as f32)).flatten();
        let action = safest.map_or_else(|| self.pick(&policy, temperature), |index| policy[index].0);
        SearchResult::with_policy(action, policy).with_value(&self.root, self.root_value())
    }

    /// `None` if nothing has been evaluated or proven.
    fn root_value(&self) -> Option<Value> {
        let root = self.tree.node(ROOT);
        (root.visits > 0 || root.proof.is_some()).then(|| root.value())
    }

    /// Equal probabilities for the moves with the best proof, or for all if the rules proved the root without trying any.
    fn proven_policy(&self) -> Vec<(Action, f32)> {
        let mover = self.tree.node(ROOT).mover;
        let rank = |child: Option<&Node>| child.and_then(|child| child.proof).map(|proof| proof.rank(mover));
        let best = self.tree.tried(ROOT).map(|tried| rank(Some(tried.child))).max().flatten();
        self.policy(&self.tree.children(ROOT).map(|child| f32::from(rank(child) == best)).collect::<Vec<_>>())
    }

    /// The root's moves with probabilities in proportion to their `weights`.
    fn policy(&self, weights: &[f32]) -> Vec<(Action, f32)> {
        let total = sum(weights).max(f32::MIN_POSITIVE);
        self.tree.actions(ROOT).iter().zip(weights).map(|(&action, weight)| (action, weight / total)).collect()
    }

    /// `None` if nothing is known about the move.
    fn candidate(&self, action: Action, child: Option<&Node>, prior: f32) -> Option<Candidate> {
        let root = self.tree.node(ROOT);
        let (known, proof) = match root.forced {
            // The rules have said what each of the root's moves leads to.
            Forced::Win { .. } | Forced::Loss { .. } => (root, root.proof),
            _ => child.filter(|child| child.visits > 0).map(|child| (child, child.proof.map(Proof::before)))?,
        };
        let value = known.value().to(root.mover);
        let is_duel = self.root.kind().is_duel();
        Some(Candidate {
            action,
            visits: child.map_or(0, |child| child.visits),
            prior,
            value,
            wdl: if is_duel { Wdl::from_value_and_draw(value, known.draw()) } else { Wdl::DRAW },
            lead: known.lead.map(|lead| lead.to(root.mover)),
            mate: proof.filter(|_| is_duel).and_then(|proof| proof.mate(root.mover)),
            line: self.tree.line_after(action).into_iter().map(|(action, _)| action).collect(),
        })
    }

    fn surprise(&self, policy: &[(Action, f32)]) -> Option<f32> {
        let root = self.tree.node(ROOT);
        let probabilities = policy.iter().map(|&(_, probability)| probability);
        (root.visits > 0 && !root.awaits_network).then(|| kl_divergence(probabilities, self.tree.priors(ROOT)))
    }

    fn pick(&mut self, policy: &[(Action, f32)], temperature: f32) -> Action {
        let best = first_best(policy, |(_, probability)| *probability).expect("the game is not over");
        let sharpened = |(_, probability): &(Action, f32)| (probability / best.1).powf(temperature.recip());
        if temperature > 0.0 { policy.choose_weighted(&mut self.rng, sharpened).unwrap_or(best).0 } else { best.0 }
    }
}

/// A game without chance takes no number from the generator.
fn draw_luck(position: &Position, rng: &mut Rng) -> Luck {
    Luck(if position.kind().has_chance { rng.random() } else { 0 })
}

impl Search for TreeSearch {
    fn position(&self) -> &Position {
        &self.root
    }

    fn set_simulations(&mut self, simulations: usize) {
        self.config.simulations = simulations;
    }

    fn set_root_moves(&mut self, root_moves: usize) {
        self.config.root_moves = root_moves;
    }

    /// The next move copies up to all of the tree.
    fn bytes(&self) -> usize {
        2 * self.tree.bytes()
    }

    fn expect_at_most(&mut self, simulations: usize) {
        self.expected = simulations;
    }

    fn visits(&self) -> usize {
        self.tree.node(ROOT).visits as usize
    }

    fn runner_up_share(&self) -> Option<f32> {
        let (leader, lead) = puct::leader(&self.tree);
        let visits = self.tree.child(ROOT, leader)?.visits;
        (visits > 0).then(|| 1.0 - lead as f32 / visits as f32)
    }

    fn line_after(&self, action: Action) -> Vec<(Action, u32)> {
        self.tree.line_after(action)
    }

    fn candidates(&self) -> Vec<Candidate> {
        let moves = self.tree.actions(ROOT).iter().zip(self.tree.children(ROOT)).zip(self.tree.untempered_priors(ROOT));
        let mut candidates: Vec<_> =
            moves.filter_map(|((&action, child), prior)| self.candidate(action, child, prior)).collect();
        candidates.sort_by(|a, b| b.visits.cmp(&a.visits).then(b.prior.total_cmp(&a.prior)));
        // A proof ends the search, so a winning move may have had a single visit.
        candidates.sort_by_key(|candidate| candidate.mate.filter(|&plies| plies > 0).unwrap_or(i32::MAX));
        candidates
    }

    fn forced(&self) -> Forced {
        self.tree.node(ROOT).forced
    }

    fn has_choice(&self) -> bool {
        self.tree.actions(ROOT).len() > 1
    }

    fn play(&mut self, action: Action) {
        assert_eq!(self.tree.node(ROOT).pending, 0, "a leaf of the old tree is still pending");
        self.root.play(action);
        if self.config.reuse_tree && self.spare.copy_subtree(&self.tree, action) {
            std::mem::swap(&mut self.tree, &mut self.spare);
        } else {
            self.tree.reset(&self.root, draw_luck(&self.root, &mut self.rng));
        }
        self.simulations = None;
        self.expected = usize::MAX;
        self.moves_played += 1;
    }

    /// Runs simulations until one needs the network. Those that end in a proven position need none.
    fn next_leaf(&mut self) -> Step<'_> {
        for _ in 0..BUSY_SIMULATIONS {
            if self.is_finished() {
                return if self.tree.node(ROOT).pending > 0 { Step::Wait } else { Step::Done };
            }
            let Some(leaf) = self.begin_simulation() else { return Step::Wait };
            if self.tree.node(leaf).proof.is_none() {
                return Step::Evaluate { leaf: Leaf(leaf), position: &self.cursor, actions: self.tree.actions(leaf) };
            }
        }
        Step::Busy
    }

    fn apply(&mut self, Leaf(leaf): Leaf, evaluation: Evaluation<'_>) {
        self.tree.expand(leaf, evaluation);
    }

    fn result(&mut self) -> SearchResult {
        let result = match self.config.algorithm {
            _ if self.tree.node(ROOT).proof.is_some() || !self.has_choice() => self.proven_result(),
            Algorithm::Gumbel => self.gumbel_result(),
            _ => self.visited_result(),
        };
        let root = self.tree.node(ROOT);
        SearchResult {
            wdl: result
                .value
                .filter(|_| self.root.kind().is_duel())
                .map(|value| Wdl::from_value_and_draw(value, root.draw())),
            lead: root.lead.map(|lead| lead.to(root.mover)),
            mate: root.proof.and_then(|proof| proof.mate(root.mover)),
            surprise: self.surprise(&result.policy),
            ..result
        }
    }
}
