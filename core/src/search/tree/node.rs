//! One position of the tree, and what visits have taught about it.

use std::ops::Range;

use super::{NodeId, Proof, Untried};
use crate::game::{Forced, Side, Value};
use crate::search::chance::Luck;
use crate::search::utility::Lead;

/// Which of the moves that do not lose by the rules a node lists.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Breadth {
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
    pub(super) parent: NodeId,
    /// Its part of the tree's actions and priors.
    pub(super) moves: Range<usize>,
    /// Its part of the tree's edges, in the order of their moves. There is room up to the next power of two.
    pub(super) edges: Range<usize>,
    /// The answer of [`Tree::untried`], until a move is tried or the priors change.
    pub(super) untried: Option<Untried>,
    pub(super) breadth: Breadth,
    /// Meaningless at a turn of chance, and once the game is over.
    pub mover: Side,
    /// Whether its moves are the outcomes of chance.
    pub is_chance: bool,
    pub luck: Luck,
    pub forced: Forced,
    /// Whether the priors and the estimate have yet to come from the network.
    pub awaits_network: bool,
    /// The network's value. Until that arrives, it is what each side has earned so far.
    pub estimate: Value,
    /// The network's lead, if it has one.
    pub estimated_lead: Option<Lead>,
    /// The mean of the leads that visits have brought back, or that of a finished game.
    pub lead: Option<Lead>,
    /// The mean of the values that visits have brought back.
    pub(super) mean: Value,
    /// The mean of their squares, in a duel.
    pub(super) mean_square: f32,
    /// The mean of their probabilities of a draw, which tells a dead position from a sharp one of the same value.
    pub(super) mean_draw: f32,
    pub visits: u32,
    /// Visits that have passed through and still wait for the network.
    pub pending: u32,
    pub proof: Option<Proof>,
    /// Whether a loss that is proven here rules out the move that leads here. It does not while points count,
    /// or outside a duel.
    pub(super) is_decisive: bool,
}

impl Node {
    pub fn value(&self) -> Value {
        self.proof.map_or(self.mean, |proof| proof.value)
    }

    /// The variance of the values that visits have brought back, in a duel.
    pub fn variance(&self) -> f32 {
        if self.proof.is_some() { 0.0 } else { (self.mean_square - self.mean.to(Side::First).powi(2)).max(0.0) }
    }

    /// The probability of a draw.
    pub fn draw(&self) -> f32 {
        self.proof.map_or(self.mean_draw, |proof| f32::from(proof.value == Value::DRAW))
    }

    pub fn is_lost_for(&self, side: Side) -> bool {
        self.is_decisive && self.proof.is_some_and(|proof| proof.value.to(side) < 0.0)
    }
}
