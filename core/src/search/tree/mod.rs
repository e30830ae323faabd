//! The search tree: its nodes, what visits have taught about them, and what has been proven.

mod edges;

use std::ops::Range;

use self::edges::{Edge, room_for};
pub use self::edges::{Tried, Untried, best_move};
use super::tactics::Tactics;
use super::utility::{ScoreUtility, Utility};
use super::{Algorithm, SearchConfig};
use crate::eval::{Evaluation, first_best, softmax};
use crate::game::{Action, Forced, Position, Side, Turn, Value};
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

    /// This proof as seen one move earlier.
    pub fn before(self) -> Self {
        Self { plies: self.plies + 1, ..self }
    }
}

/// Which of the moves that do not lose by the rules a node lists.
#[derive(Clone, Copy, PartialEq)]
enum Breadth {
    All,
    /// The moves within the radius.
    Near,
    /// The moves within the radius, once each is proven and none wins. That proves nothing about the others.
    Exhausted,
    /// The others have been added.
    Widened,
}

#[derive(Clone)]
pub struct Node {
    parent: NodeId,
    /// Its part of the tree's actions and priors.
    moves: Range<usize>,
    /// Its part of the tree's edges, in the order of their moves. There is room up to the next power of two.
    edges: Range<usize>,
    /// The answer of [`Tree::untried`], until a move is tried or the priors change.
    untried: Option<Untried>,
    breadth: Breadth,
    /// Meaningless once the game is over.
    pub mover: Side,
    pub forced: Forced,
    /// Whether the priors and the estimate have yet to come from the network.
    pub awaits_network: bool,
    /// The network's value.
    pub estimate: Value,
    /// The network's lead, if it has one.
    pub estimated_lead: Option<Value>,
    /// The mean of the leads that visits have brought back, or that of a finished game.
    pub lead: Option<Value>,
    /// The mean of the values that visits have brought back.
    mean: Value,
    /// The mean of their probabilities of a draw, which tells a dead position from a sharp one of the same value.
    mean_draw: f32,
    pub visits: u32,
    /// Visits that have passed through and still wait for the network.
    pub pending: u32,
    pub proof: Option<Proof>,
    /// Whether a loss that is proven here rules out the move that leads here. It does not while points count.
    is_decisive: bool,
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
        self.is_decisive && self.proof.is_some_and(|proof| proof.value.to(side) < 0.0)
    }
}

/// What a tree knows of a game that is won on points.
#[derive(Clone, Copy)]
struct Scoring {
    /// The first side's lead if both hold as many cells.
    level_lead: f32,
    cells: usize,
}

/// Nodes, moves and edges in a few arrays, whose memory is used again from move to move.
pub struct Tree {
    config: SearchConfig,
    tactics: Tactics,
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
    /// A tree without even a root, until it is [`reset`](Self::reset).
    pub fn new(&config: &SearchConfig) -> Self {
        Self {
            config,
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

    pub fn reset(&mut self, position: &Position) {
        self.clear();
        self.scoring =
            position.komi().map(|komi| Scoring { level_lead: -komi, cells: position.rules().shape().cells() });
        self.add(ROOT, position);
    }

    /// How a node's mover compares its moves.
    pub fn utility(&self, id: NodeId) -> Utility {
        let node = &self.nodes[id];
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
    fn lead_with(&self, side: Side, cells: f32) -> Option<Value> {
        Some(Value::of(Side::First, Value::of(side, cells).to(Side::First) + self.scoring?.level_lead))
    }

    /// The lead in a finished game.
    fn final_lead(&mut self, position: &Position) -> Option<Value> {
        self.masked.resize(self.scoring?.cells, 0.0);
        position.ownership(Side::First, &mut self.masked);
        self.lead_with(Side::First, self.masked.iter().sum())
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
        let temperature = self.config.policy_temperature as f32;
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
            let child = self.add(id, position);
            self.add_edge(id, index, child);
            child
        })
    }

    /// Counts a visit to `leaf` as under way.
    pub fn reserve(&mut self, leaf: NodeId) {
        self.for_path(leaf, |node| node.pending += 1);
    }

    /// Completes a reserved visit with the evaluation of the leaf's [`actions`](Self::actions).
    pub fn expand(&mut self, leaf: NodeId, Evaluation { logits, wdl, lead }: Evaluation<'_>) {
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
        let value = Value::of(node.mover, wdl.value());
        node.estimate = value;
        node.awaits_network = false;
        self.for_path(leaf, |node| node.pending -= 1);
        self.back_up(leaf, value, wdl.draw, lead);
    }

    /// Completes a visit to a proven `leaf`, and proves every ancestor that follows from it (Winands et al. 2008).
    pub fn visit_proven(&mut self, leaf: NodeId) {
        self.back_up(leaf, self.nodes[leaf].value(), self.nodes[leaf].draw(), self.nodes[leaf].lead);
        let mut id = leaf;
        while id != ROOT && self.nodes[id].is_decisive && self.nodes[id].proof.is_some() {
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
        let near = self.nodes[id].moves.clone();
        position.legal(&mut self.listed);
        self.listed.retain(|action| !self.actions[near.clone()].contains(action));
        let first = self.actions.len();
        self.actions.extend_from_within(near.clone());
        self.priors.extend_from_within(near);
        self.nodes[id].moves = first..self.add_listed_moves().end;
        self.nodes[id].breadth = Breadth::Widened;
        true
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
        let Node { mover, forced, .. } = self.nodes[id];
        let rank = |Tried { child, .. }: &Tried| (child.is_lost_for(!mover), !child.is_lost_for(mover), child.visits);
        let is_named = forced != Forced::Nothing && !self.actions(id).is_empty();
        first_best(self.tried(id), rank).map(|tried| tried.index).or(is_named.then_some(0))
    }

    fn add(&mut self, parent: NodeId, position: &Position) -> NodeId {
        if position.is_slow() {
            self.positions.push(position.clone());
        }
        let turn = position.turn();
        let (mover, forced) = match turn {
            Turn::Move(mover) if self.values_points() => (mover, Forced::Nothing),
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
        let moves = self.add_listed_moves();
        let lead = if turn.mover().is_none() { self.final_lead(position) } else { None };
        self.nodes.push(Node {
            parent,
            moves,
            edges: 0..0,
            untried: None,
            breadth,
            mover,
            forced,
            // With one move there is nothing to ask: the visit goes straight on.
            awaits_network: proof.is_none() && self.listed.len() > 1,
            estimate: Value::DRAW,
            estimated_lead: None,
            lead,
            mean: Value::DRAW,
            mean_draw: 0.0,
            visits: 0,
            pending: 0,
            proof,
            is_decisive: !self.values_points(),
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
    fn list_moves(&mut self, position: &Position) -> Breadth {
        position.legal(&mut self.listed);
        let legal = self.listed.len();
        if self.config.radius > 0 && legal > 0 {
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

    /// One winning move proves a node; anything less does only when every move is proven.
    fn proof_from_children(&self, id: NodeId) -> Option<Proof> {
        let mover = self.nodes[id].mover;
        let proofs = self.tried(id).filter_map(|tried| tried.child.proof);
        let best = proofs.clone().max_by_key(|proof| proof.rank(mover))?;
        let is_certain = best.value.to(mover) > 0.0 || proofs.count() == self.actions(id).len();
        is_certain.then_some(best.before())
    }

    fn back_up(&mut self, leaf: NodeId, value: Value, draw: f32, lead: Option<Value>) {
        self.for_path(leaf, |node| {
            node.visits += 1;
            let weight = (node.visits as f32).recip();
            node.mean = node.mean.towards(value, weight);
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
