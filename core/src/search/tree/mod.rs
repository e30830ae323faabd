//! The search tree: its nodes, what visits have taught about them, and what has been proven.

mod edges;
mod node;
mod proofs;

use std::ops::Range;

use self::edges::{Edge, room_for};
pub use self::edges::{Tried, Untried, best_move};
use self::node::Breadth;
pub use self::node::Node;
pub use self::proofs::Proof;
use super::chance::Luck;
use super::tactics::Tactics;
use super::utility::{Bounds, Lead, ScoreUtility, Utility};
use super::{Algorithm, SearchConfig};
use crate::eval::{Evaluation, first_best, softmax};
use crate::game::{Action, Forced, Kind, Position, Side, Turn, Value};
use crate::math::vectorised;

pub type NodeId = usize;
pub const ROOT: NodeId = 0;

/// A guess at the memory behind a position of a slow game, which only that game knows.
const KEPT_POSITION_BYTES: usize = 1024;

/// The room that a new tree has, so that a short game of self-play does not spend its time growing arrays.
const FIRST_NODES: usize = 32;
const FIRST_MOVES: usize = 2048;

/// A prior of zero would have no logarithm.
const LEAST_PRIOR: f32 = 1e-12;

/// What a tree knows of a game that is won on points.
#[derive(Clone, Copy)]
struct Scoring {
    komi: f32,
    cells: usize,
}

/// Nodes, moves and edges in a few arrays, whose memory is used again from move to move.
pub struct Tree {
    config: SearchConfig,
    tactics: Tactics,
    kind: Kind,
    /// `None` in a duel, whose values need no rescaling, and until there is a value.
    bounds: Option<Bounds>,
    /// `None` in a game without a komi.
    scoring: Option<Scoring>,
    nodes: Vec<Node>,
    actions: Vec<Action>,
    /// One for each of the `actions`.
    priors: Vec<f32>,
    edges: Vec<Edge>,
    /// One for each node if the game [is slow](crate::Game::is_slow), and else none.
    positions: Vec<Position>,
    /// The moves that the game has listed last.
    listed: Vec<Action>,
    /// Room for one node's priors, in which the tried moves are masked.
    masked: Vec<f32>,
}

impl Tree {
    /// A tree for a game of this `kind`, without even a root until it is [`reset`](Self::reset).
    pub fn new(&config: &SearchConfig, kind: Kind) -> Self {
        Self {
            config,
            kind,
            bounds: None,
            tactics: Tactics::default(),
            scoring: None,
            nodes: Vec::with_capacity(FIRST_NODES),
            actions: Vec::with_capacity(FIRST_MOVES),
            priors: Vec::with_capacity(FIRST_MOVES),
            edges: Vec::with_capacity(2 * FIRST_NODES),
            positions: Vec::new(),
            listed: Vec::new(),
            masked: Vec::new(),
        }
    }

    pub fn reset(&mut self, position: &Position, luck: Luck) {
        self.clear();
        self.scoring = position.komi().map(|komi| Scoring { komi, cells: position.rules().shape().cells() });
        self.add(ROOT, position, luck);
    }

    /// How a node's mover compares its moves.
    pub fn utility(&self, id: NodeId) -> Utility {
        let node = &self.nodes[id];
        if let Some(bounds) = self.bounds {
            return Utility::rescaled(node.mover, bounds);
        }
        let score = self.scoring.zip(node.lead).map(|(scoring, expected_lead)| ScoreUtility {
            weight: self.config.score_weight as f32,
            scale: (scoring.cells as f32).sqrt(),
            expected_lead,
        });
        Utility::new(node.mover, score)
    }

    fn values_points(&self) -> bool {
        self.scoring.is_some() && self.config.score_weight > 0.0
    }

    /// The lead if a `side` ends with so many more `cells`.
    fn lead_with(&self, side: Side, cells: f32) -> Option<Lead> {
        Some(Lead::of(side, cells).with_komi(self.scoring?.komi))
    }

    /// The lead in a finished game.
    fn final_lead(&self, position: &Position) -> Option<Lead> {
        let mut owners = vec![0.0; self.scoring?.cells];
        position.ownership(Side::First, &mut owners);
        self.lead_with(Side::First, owners.iter().sum())
    }

    pub fn bytes(&self) -> usize {
        let moves = size_of_val(&self.actions[..]) + size_of_val(&self.priors[..]);
        size_of_val(&self.nodes[..]) + moves + size_of_val(&self.edges[..]) + self.positions.len() * KEPT_POSITION_BYTES
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    /// A node's moves. A move's *index* is its place here.
    pub fn actions(&self, id: NodeId) -> &[Action] {
        &self.actions[self.nodes[id].moves.clone()]
    }

    /// One for each of a node's [`actions`](Self::actions).
    pub fn priors(&self, id: NodeId) -> &[f32] {
        &self.priors[self.nodes[id].moves.clone()]
    }

    pub fn priors_mut(&mut self, id: NodeId) -> &mut [f32] {
        self.nodes[id].untried = None;
        &mut self.priors[self.nodes[id].moves.clone()]
    }

    /// A node's priors as they were before the policy's temperature.
    pub fn untempered_priors(&self, id: NodeId) -> Vec<f32> {
        let temperature = if self.nodes[id].is_chance { 1.0 } else { self.config.policy_temperature as f32 };
        let mut priors: Vec<_> = self.priors(id).iter().map(|prior| temperature * prior.ln()).collect();
        softmax(&mut priors);
        priors
    }

    /// Puts a node's moves in the order of their priors, the likeliest first.
    pub fn sort_by_prior(&mut self, id: NodeId) {
        let mut moves: Vec<_> = (0..self.actions(id).len())
            .map(|index| (self.actions(id)[index], self.priors(id)[index], self.child_id(id, index)))
            .collect();
        moves.sort_by(|(_, a, _), (_, b, _)| b.total_cmp(a));
        self.nodes[id].edges = 0..0;
        for (index, (action, prior, child)) in moves.into_iter().enumerate() {
            self.actions[self.nodes[id].moves.start + index] = action;
            self.priors_mut(id)[index] = prior;
            if let Some(child) = child {
                self.add_edge(id, index, child);
            }
        }
    }

    /// The root's `action`, and then for either side a proven win or else the most visited move.
    pub fn line_after(&self, action: Action) -> Vec<(Action, u32)> {
        let next = |&(parent, index): &(NodeId, usize)| {
            let id = self.child_id(parent, index)?;
            Some((id, self.principal_move(id)?))
        };
        let visits = |id, index| self.child(id, index).map_or(0, |child| child.visits);
        std::iter::successors(self.root_index(action).map(|index| (ROOT, index)), next)
            .map(|(id, index)| (self.actions(id)[index], visits(id, index)))
            .collect()
    }

    /// Plays a node's move number `index` in its `position`, and returns the node that this leads to.
    pub fn descend(&mut self, id: NodeId, index: usize, position: &mut Position) -> NodeId {
        let child = self.child_id(id, index);
        match child.and_then(|child| self.positions.get(child)) {
            Some(kept) => position.clone_from(kept),
            None => position.play(self.actions(id)[index]),
        }
        child.unwrap_or_else(|| {
            let Node { luck, is_chance, .. } = self.nodes[id];
            let child = self.add(id, position, if is_chance { luck.after(index) } else { luck });
            self.add_edge(id, index, child);
            child
        })
    }

    /// Counts a visit to `leaf` as under way.
    pub fn reserve(&mut self, leaf: NodeId) {
        self.for_path(leaf, |node| node.pending += 1);
    }

    /// Completes a reserved visit with the evaluation of the leaf's [`actions`](Self::actions).
    pub fn expand(&mut self, leaf: NodeId, evaluation: Evaluation<'_>) {
        let Evaluation { logits, wdl, lead, .. } = evaluation;
        let sharpness = self.config.policy_temperature.recip() as f32;
        let priors = self.priors_mut(leaf);
        vectorised(
            #[inline(always)]
            || {
                priors.iter_mut().zip(logits).for_each(|(prior, logit)| *prior = logit * sharpness);
                softmax(priors);
                priors.iter_mut().for_each(|prior| *prior = prior.max(LEAST_PRIOR));
            },
        );
        let lead = lead.and_then(|cells| self.lead_with(self.nodes[leaf].mover, cells));
        let node = &mut self.nodes[leaf];
        node.estimated_lead = lead;
        let value = evaluation.value(node.mover, node.estimate);
        node.estimate = value;
        node.awaits_network = false;
        self.for_path(leaf, |node| node.pending -= 1);
        self.back_up(leaf, value, wdl.draw, lead);
    }

    /// Becomes the part of `other` that follows its root's `action`. False if there is no such part.
    pub fn copy_subtree(&mut self, other: &Self, action: Action) -> bool {
        let Some(root) = other.root_index(action).and_then(|index| other.child_id(ROOT, index)) else {
            return false;
        };
        // A new root has only the near moves again, so a side that is lost in Go passes and does not fill its eyes.
        if matches!(other.nodes[root].breadth, Breadth::Exhausted | Breadth::Widened) {
            return false;
        }
        self.clear();
        self.scoring = other.scoring;
        self.copy_node(ROOT, other, root);
        // Breadth first: a node's edges lead into `other` until its turn comes, and append its children to the queue.
        let mut id = ROOT;
        while id < self.nodes.len() {
            for edge in self.nodes[id].edges.clone() {
                self.edges[edge].child = self.copy_node(id, other, self.edges[edge].child as NodeId) as u32;
            }
            id += 1;
        }
        for id in 0..self.nodes.len() {
            if self.nodes[id].visits > 0 {
                self.widen_bounds(self.nodes[id].value());
            }
        }
        true
    }

    /// Appends the node `id` of an `other` tree, with its moves and its edges.
    fn copy_node(&mut self, parent: NodeId, other: &Self, id: NodeId) -> NodeId {
        let moves = append(&mut self.actions, other.actions(id));
        self.priors.extend_from_slice(other.priors(id));
        let edges = append(&mut self.edges, other.edges(id));
        self.edges.resize(edges.start + room_for(edges.len()), Edge::default());
        self.positions.extend(other.positions.get(id).cloned());
        self.nodes.push(Node { parent, moves, edges, ..other.nodes[id].clone() });
        self.nodes.len() - 1
    }

    fn clear(&mut self) {
        self.bounds = None;
        self.nodes.clear();
        self.actions.clear();
        self.priors.clear();
        self.edges.clear();
        self.positions.clear();
    }

    fn root_index(&self, action: Action) -> Option<usize> {
        self.actions(ROOT).iter().position(|&listed| listed == action)
    }

    /// A proven win, or else the most visited move that is not lost, or else the first that the rules have named.
    fn principal_move(&self, id: NodeId) -> Option<usize> {
        let Node { mover, forced, is_chance, .. } = self.nodes[id];
        if is_chance {
            return first_best(self.tried(id), |tried| tried.child.visits).map(|tried| tried.index);
        }
        let rank = |Tried { child, .. }: &Tried| (child.is_lost_for(!mover), !child.is_lost_for(mover), child.visits);
        let is_named = forced != Forced::Nothing && !self.actions(id).is_empty();
        first_best(self.tried(id), rank).map(|tried| tried.index).or(is_named.then_some(0))
    }

    fn add(&mut self, parent: NodeId, position: &Position, luck: Luck) -> NodeId {
        if position.is_slow() {
            self.positions.push(position.clone());
        }
        let turn = position.turn();
        let is_chance = turn == Turn::Chance;
        let is_decisive = self.kind.is_duel() && !self.values_points();
        let (mover, forced) = match turn {
            Turn::Move(mover) if is_decisive => (mover, self.forced(position)),
            _ => (turn.mover().unwrap_or(Side::First), Forced::Nothing),
        };
        let breadth = match forced {
            Forced::Nothing | Forced::Draw => self.list_moves(position, turn),
            _ => Breadth::All,
        };
        let proof = match forced {
            Forced::Win { plies } => Some(Proof { value: Value::of(mover, 1.0), plies }),
            Forced::Loss { plies } => Some(Proof { value: Value::of(mover, -1.0), plies }),
            Forced::Draw => Some(Proof { value: Value::DRAW, plies: 0 }),
            Forced::Nothing | Forced::Choice => turn.is_over().then(|| Proof { value: position.earned(), plies: 0 }),
        };
        let moves = self.add_listed_moves();
        if is_chance {
            self.weigh_outcomes(position, moves.clone());
        }
        let lead = if turn.is_over() { self.final_lead(position) } else { None };
        self.nodes.push(Node {
            parent,
            moves,
            edges: 0..0,
            untried: None,
            breadth,
            mover,
            is_chance,
            luck,
            forced,
            // With one move there is nothing to ask: the visit goes straight on.
            awaits_network: proof.is_none() && !is_chance && self.listed.len() > 1,
            estimate: if self.kind.has_returns { position.earned() } else { Value::DRAW },
            estimated_lead: None,
            lead,
            mean: Value::DRAW,
            mean_square: 0.0,
            mean_draw: 0.0,
            visits: 0,
            pending: 0,
            proof,
            is_decisive,
        });
        self.nodes.len() - 1
    }

    fn forced(&mut self, position: &Position) -> Forced {
        match position.forced(self.config.rule_depth, &mut self.listed) {
            Forced::Nothing if self.config.try_moves => self.tactics.forced(position, &mut self.listed),
            forced => forced,
        }
    }

    /// Puts the moves that are worth trying into `listed`.
    fn list_moves(&mut self, position: &Position, turn: Turn) -> Breadth {
        position.legal(&mut self.listed);
        let legal = self.listed.len();
        if self.config.radius > 0 && turn.mover().is_some() {
            position.nearby(self.config.radius, &mut self.listed);
        }
        // Playouts have too few visits for the far moves, and would spend a lost game of Go filling their own eyes.
        let may_widen = self.config.algorithm != Algorithm::Playouts;
        if may_widen && self.listed.len() < legal { Breadth::Near } else { Breadth::All }
    }

    /// Appends the `listed` moves, with equal priors.
    fn add_listed_moves(&mut self) -> Range<usize> {
        let moves = append(&mut self.actions, &self.listed);
        self.priors.resize(moves.end, (moves.len() as f32).recip());
        moves
    }

    /// Makes the priors of some `outcomes` their probabilities.
    fn weigh_outcomes(&mut self, position: &Position, outcomes: Range<usize>) {
        let priors = &mut self.priors[outcomes.clone()];
        for (prior, &outcome) in priors.iter_mut().zip(&self.actions[outcomes]) {
            *prior = position.chance_weight(outcome) as f32;
        }
        let total: f32 = priors.iter().sum();
        priors.iter_mut().for_each(|prior| *prior /= total);
    }

    fn widen_bounds(&mut self, value: Value) {
        if !self.kind.is_duel() {
            self.bounds = Some(Bounds::including(self.bounds, value));
        }
    }

    fn back_up(&mut self, leaf: NodeId, value: Value, draw: f32, lead: Option<Lead>) {
        self.widen_bounds(value);
        self.for_path(leaf, |node| {
            node.visits += 1;
            let weight = (node.visits as f32).recip();
            node.mean = node.mean.towards(value, weight);
            node.mean_square += weight * (value.to(Side::First).powi(2) - node.mean_square);
            node.mean_draw += weight * (draw - node.mean_draw);
            if let Some(lead) = lead {
                node.lead =
                    if node.visits == 1 { Some(lead) } else { node.lead.map(|mean| mean.towards(lead, weight)) };
            }
        });
    }

    fn for_path(&mut self, leaf: NodeId, mut update: impl FnMut(&mut Node)) {
        let mut id = leaf;
        update(&mut self.nodes[id]);
        while id != ROOT {
            id = self.nodes[id].parent;
            update(&mut self.nodes[id]);
        }
    }
}

/// Returns the places that the `items` get.
fn append<T: Copy>(array: &mut Vec<T>, items: &[T]) -> Range<usize> {
    array.extend_from_slice(items);
    array.len() - items.len()..array.len()
}
