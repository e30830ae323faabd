//! The search tree: its nodes, what visits have taught about them, and what has been proven.

use std::ops::Range;

use super::tactics::Tactics;
use super::{Algorithm, SearchConfig};
use crate::eval::{Evaluation, first_best, softmax};
use crate::game::{Action, Forced, Position, Side, Turn, Value};

pub type NodeId = usize;
pub const ROOT: NodeId = 0;

/// A guess at the memory behind a position of a slow game, which only that game knows.
const KEPT_POSITION_BYTES: usize = 1024;

/// A result that is certain, and how many moves away it is at most.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Proof {
    pub value: Value,
    pub plies: u32,
}

impl Proof {
    /// How much `side` likes it: a quick win best, and a slow loss better than a quick one.
    pub fn rank(self, side: Side) -> (i32, i64) {
        let result = self.value.to(side) as i32;
        (result, -i64::from(result) * i64::from(self.plies))
    }

    /// The plies to a win of `side`, or minus those to its loss.
    pub fn mate(self, side: Side) -> Option<i32> {
        (self.value != Value::DRAW).then(|| self.value.to(side) as i32 * self.plies as i32)
    }

    /// The same one move earlier.
    pub fn before(self) -> Self {
        Self { plies: self.plies + 1, ..self }
    }
}

/// A move. Most are never tried, so all statistics live in the node that it leads to.
#[derive(Clone, Copy)]
pub struct Edge {
    pub action: Action,
    pub prior: f32,
    /// [`ROOT`], which is nobody's child, until the move has been tried.
    child: u32,
}

/// Which of the moves that do not lose by the rules a node has edges for.
#[derive(Clone, Copy, PartialEq)]
enum Breadth {
    All,
    /// Those within the radius.
    Near,
    /// The same, once each of them is proven and none wins. That proves nothing about the others.
    Exhausted,
    /// The others have been added.
    Widened,
}

#[derive(Clone)]
pub struct Node {
    parent: NodeId,
    edges: Range<usize>,
    breadth: Breadth,
    /// Meaningless once the game is over.
    pub mover: Side,
    pub forced: Forced,
    /// Whether the priors and the estimate have yet to come from the network.
    pub awaits_network: bool,
    /// The network's value.
    pub estimate: Value,
    /// The mean of the values that visits have brought back.
    mean: Value,
    /// The mean of their probabilities of a draw, which tells a dead position from a sharp one of the same value.
    mean_draw: f32,
    pub visits: u32,
    /// Visits that have passed through and still wait for the network.
    pub pending: u32,
    pub proof: Option<Proof>,
}

impl Node {
    pub fn value(&self) -> Value {
        self.proof.map_or(self.mean, |proof| proof.value)
    }

    /// The probability of a draw.
    pub fn draw(&self) -> f32 {
        self.proof.map_or(self.mean_draw, |proof| f32::from(proof.value == Value::DRAW))
    }

    pub fn is_lost_for(&self, side: Side) -> bool {
        self.proof.is_some_and(|proof| proof.value.to(side) < 0.0)
    }
}

/// Nodes and edges in two arrays, whose memory is used again from move to move.
pub struct Tree {
    config: SearchConfig,
    tactics: Tactics,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// One for each node if the game [is slow](crate::Game::is_slow), and else none.
    positions: Vec<Position>,
    actions: Vec<Action>,
    priors: Vec<f32>,
}

impl Tree {
    /// A tree without even a root, until it is [`reset`](Self::reset).
    pub fn new(&config: &SearchConfig) -> Self {
        Self {
            config,
            tactics: Tactics::default(),
            nodes: Vec::new(),
            edges: Vec::new(),
            positions: Vec::new(),
            actions: Vec::new(),
            priors: Vec::new(),
        }
    }

    pub fn reset(&mut self, position: &Position) {
        self.clear();
        self.add(ROOT, position);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + size_of_val(&self.edges[..]) + self.positions.len() * KEPT_POSITION_BYTES
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id]
    }

    pub fn edges(&self, id: NodeId) -> &[Edge] {
        &self.edges[self.nodes[id].edges.clone()]
    }

    pub fn edges_mut(&mut self, id: NodeId) -> &mut [Edge] {
        &mut self.edges[self.nodes[id].edges.clone()]
    }

    /// A node's moves, in the order of its edges.
    pub fn actions(&mut self, id: NodeId) -> &[Action] {
        self.actions.clear();
        self.actions.extend(self.edges[self.nodes[id].edges.clone()].iter().map(|edge| edge.action));
        &self.actions
    }

    pub fn child(&self, edge: &Edge) -> Option<&Node> {
        child_id(edge).map(|id| &self.nodes[id])
    }

    /// Each move of a node, with the node that it leads to if it has been tried.
    pub fn moves(&self, id: NodeId) -> impl Iterator<Item = (&Edge, Option<&Node>)> + Clone {
        self.edges(id).iter().map(|edge| (edge, self.child(edge)))
    }

    /// A node's priors as they were before the policy's temperature, in the order of its edges.
    pub fn untempered_priors(&self, id: NodeId) -> Vec<f32> {
        let temperature = self.config.policy_temperature as f32;
        let mut priors: Vec<_> = self.edges(id).iter().map(|edge| temperature * edge.prior.ln()).collect();
        softmax(&mut priors);
        priors
    }

    /// The root's `action`, and then for either side a proven win or else the most visited move.
    pub fn line_after(&self, action: Action) -> Vec<(Action, u32)> {
        let next = |edge: &&Edge| {
            let (id, mover) = child_id(edge).map(|id| (id, self.nodes[id].mover))?;
            let tried = self.moves(id).filter_map(|(edge, child)| Some((edge, child?)));
            let best =
                first_best(tried, |(_, child)| (child.is_lost_for(!mover), !child.is_lost_for(mover), child.visits));
            best.map(|(edge, _)| edge)
                .or_else(|| self.edges(id).first().filter(|_| self.nodes[id].forced != Forced::Nothing))
        };
        let first = self.edges(ROOT).iter().find(|edge| edge.action == action);
        std::iter::successors(first, next)
            .map(|edge| (edge.action, self.child(edge).map_or(0, |child| child.visits)))
            .collect()
    }

    /// Plays a node's move number `index` in its `position`, and returns the node that this leads to.
    pub fn descend(&mut self, id: NodeId, index: usize, position: &mut Position) -> NodeId {
        let edge = self.edges(id)[index];
        match child_id(&edge).and_then(|child| self.positions.get(child)) {
            Some(kept) => position.clone_from(kept),
            None => position.play(edge.action),
        }
        child_id(&edge).unwrap_or_else(|| {
            let child = self.add(id, position);
            self.edges_mut(id)[index].child = child as u32;
            child
        })
    }

    /// Counts a visit to `leaf` as under way.
    pub fn reserve(&mut self, leaf: NodeId) {
        self.for_path(leaf, |node| node.pending += 1);
    }

    /// Completes a reserved visit with the evaluation of the leaf's [`actions`](Self::actions).
    pub fn expand(&mut self, leaf: NodeId, Evaluation { logits, wdl }: Evaluation<'_>) {
        self.priors.clear();
        let sharpness = self.config.policy_temperature.recip() as f32;
        self.priors.extend(logits.iter().map(|logit| logit * sharpness));
        softmax(&mut self.priors);
        let node = &mut self.nodes[leaf];
        for (edge, prior) in self.edges[node.edges.clone()].iter_mut().zip(&self.priors) {
            // A prior of zero would have no logarithm.
            edge.prior = prior.max(1e-12);
        }
        let value = Value::of(node.mover, wdl.value());
        node.estimate = value;
        node.awaits_network = false;
        self.for_path(leaf, |node| node.pending -= 1);
        self.back_up(leaf, value, wdl.draw);
    }

    /// Completes a visit to a proven `leaf`, and proves every ancestor that follows from it (Winands et al. 2008).
    pub fn visit_proven(&mut self, leaf: NodeId) {
        self.back_up(leaf, self.nodes[leaf].value(), self.nodes[leaf].draw());
        let mut id = leaf;
        while id != ROOT && self.nodes[id].proof.is_some() {
            id = self.nodes[id].parent;
            let proof = self.proof_from_children(id);
            let node = &mut self.nodes[id];
            let may_do_better = proof.is_some_and(|proof| proof.value.to(node.mover) <= 0.0);
            if may_do_better && matches!(node.breadth, Breadth::Near | Breadth::Exhausted) {
                node.breadth = Breadth::Exhausted;
            } else {
                node.proof = proof;
            }
        }
    }

    /// Gives a node the other legal moves of its `position` if none of the near ones is left, and says whether it has.
    pub fn widen_if_exhausted(&mut self, id: NodeId, position: &Position) -> bool {
        if self.nodes[id].breadth != Breadth::Exhausted {
            return false;
        }
        let near = self.nodes[id].edges.clone();
        position.legal(&mut self.actions);
        self.actions.retain(|&action| self.edges[near.clone()].iter().all(|edge| edge.action != action));
        let first = self.edges.len();
        self.edges.extend_from_within(near);
        self.add_edges();
        self.nodes[id].edges = first..self.edges.len();
        self.nodes[id].breadth = Breadth::Widened;
        true
    }

    /// Becomes the part of `other` that follows its root's `action`. False if there is no such part.
    pub fn copy_subtree(&mut self, other: &Self, action: Action) -> bool {
        let Some(root) = other.edges(ROOT).iter().find(|edge| edge.action == action).and_then(child_id) else {
            return false;
        };
        // A new root has only the near moves again, so a side that is lost in Go passes and does not fill its eyes.
        if matches!(other.nodes[root].breadth, Breadth::Exhausted | Breadth::Widened) {
            return false;
        }
        self.clear();
        self.nodes.push(Node { parent: ROOT, ..other.nodes[root].clone() });
        self.positions.extend(other.positions.get(root).cloned());
        // Breadth first: a node's edges are copied when its turn comes, and append its children to the queue.
        let mut id = ROOT;
        while id < self.nodes.len() {
            let first = self.edges.len();
            self.edges.extend_from_slice(&other.edges[self.nodes[id].edges.clone()]);
            self.nodes[id].edges = first..self.edges.len();
            for edge in &mut self.edges[first..] {
                if let Some(child) = child_id(edge) {
                    edge.child = self.nodes.len() as u32;
                    self.nodes.push(Node { parent: id, ..other.nodes[child].clone() });
                    self.positions.extend(other.positions.get(child).cloned());
                }
            }
            id += 1;
        }
        true
    }

    fn clear(&mut self) {
        self.nodes.clear();
        self.edges.clear();
        self.positions.clear();
    }

    fn add(&mut self, parent: NodeId, position: &Position) -> NodeId {
        if position.is_slow() {
            self.positions.push(position.clone());
        }
        let turn = position.turn();
        let (mover, forced) = match turn {
            Turn::Move(mover) => (mover, self.forced(position)),
            Turn::Won(_) | Turn::Drawn => (Side::First, Forced::Nothing),
        };
        let breadth = match forced {
            Forced::Nothing | Forced::Draw => self.list_moves(position),
            _ => Breadth::All,
        };
        let proof = match forced {
            Forced::Win { plies } => Some(Proof { value: Value::of(mover, 1.0), plies }),
            Forced::Loss { plies } => Some(Proof { value: Value::of(mover, -1.0), plies }),
            Forced::Draw => Some(Proof { value: Value::DRAW, plies: 0 }),
            Forced::Nothing | Forced::Choice => turn.result().map(|value| Proof { value, plies: 0 }),
        };
        let first = self.edges.len();
        self.add_edges();
        self.nodes.push(Node {
            parent,
            edges: first..self.edges.len(),
            breadth,
            mover,
            forced,
            // With one move there is nothing to ask: the visit goes straight on.
            awaits_network: proof.is_none() && self.actions.len() > 1,
            estimate: Value::DRAW,
            mean: Value::DRAW,
            mean_draw: 0.0,
            visits: 0,
            pending: 0,
            proof,
        });
        self.nodes.len() - 1
    }

    fn forced(&mut self, position: &Position) -> Forced {
        match position.forced(self.config.rule_depth, &mut self.actions) {
            Forced::Nothing if self.config.try_moves => self.tactics.forced(position, &mut self.actions),
            forced => forced,
        }
    }

    /// Puts the moves that are worth trying into `actions`.
    fn list_moves(&mut self, position: &Position) -> Breadth {
        position.legal(&mut self.actions);
        let legal = self.actions.len();
        if self.config.radius > 0 && legal > 0 {
            position.nearby(self.config.radius, &mut self.actions);
        }
        // Playouts have too few visits for the far moves, and would spend a lost game of Go filling their own eyes.
        let may_widen = self.config.algorithm != Algorithm::Playouts;
        if may_widen && self.actions.len() < legal { Breadth::Near } else { Breadth::All }
    }

    /// One for each of the `actions`, with equal priors.
    fn add_edges(&mut self) {
        let prior = (self.actions.len() as f32).recip();
        self.edges.extend(self.actions.iter().map(|&action| Edge { action, prior, child: ROOT as u32 }));
    }

    /// One winning move proves a node; anything less does only when every move is proven.
    fn proof_from_children(&self, id: NodeId) -> Option<Proof> {
        let mover = self.nodes[id].mover;
        let proofs = self.moves(id).map(|(_, child)| child.and_then(|child| child.proof));
        let best = proofs.clone().flatten().max_by_key(|proof| proof.rank(mover))?;
        let is_certain = best.value.to(mover) > 0.0 || proofs.clone().all(|proof| proof.is_some());
        is_certain.then_some(best.before())
    }

    fn back_up(&mut self, leaf: NodeId, value: Value, draw: f32) {
        self.for_path(leaf, |node| {
            node.visits += 1;
            let weight = (node.visits as f32).recip();
            node.mean = node.mean.towards(value, weight);
            node.mean_draw += weight * (draw - node.mean_draw);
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

pub fn child_id(edge: &Edge) -> Option<NodeId> {
    Some(edge.child as NodeId).filter(|&id| id != ROOT)
}
