//! The moves of a node that have been tried, and those that have not.

use std::cmp::Reverse;

use super::{Node, NodeId, Tree};
use crate::eval::first_best;
use crate::math::{argmax, sum};

/// Leads from a node to a child. Most moves are never tried, and have no edge.
#[derive(Clone, Copy, Default)]
pub(super) struct Edge {
    /// The move's place among those of the node.
    index: u32,
    pub(super) child: u32,
}

/// A move that has been tried. All its statistics live in the node that it leads to.
#[derive(Clone, Copy)]
pub struct Tried<'a> {
    /// The move's place among those of the node.
    pub index: usize,
    pub prior: f32,
    pub child_id: NodeId,
    pub child: &'a Node,
}

/// A node's moves that have not been tried. They differ only in their priors, so only the likeliest can be selected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Untried {
    /// The place of the first move with the greatest prior.
    pub likeliest: usize,
    pub greatest_prior: f32,
    pub total_prior: f32,
}

impl Tree {
    /// The node that a move leads to, if it has been tried.
    pub fn child(&self, id: NodeId, index: usize) -> Option<&Node> {
        self.child_id(id, index).map(|child| &self.nodes[child])
    }

    /// The [`child`](Self::child) of each of a node's moves.
    pub fn children(&self, id: NodeId) -> impl Iterator<Item = Option<&Node>> {
        let mut tried = self.tried(id).peekable();
        (0..self.actions(id).len()).map(move |index| Some(tried.next_if(|tried| tried.index == index)?.child))
    }

    /// A node's moves that have a child, by rising index.
    pub fn tried(&self, id: NodeId) -> impl ExactSizeIterator<Item = Tried<'_>> + Clone {
        let priors = self.priors(id);
        self.edges(id).iter().map(|edge| Tried {
            index: edge.index as usize,
            prior: priors[edge.index as usize],
            child_id: edge.child as NodeId,
            child: &self.nodes[edge.child as NodeId],
        })
    }

    /// `None` if every move of the node has been tried.
    pub fn untried(&mut self, id: NodeId) -> Option<Untried> {
        let node = &self.nodes[id];
        if node.untried.is_none() && node.edges.len() < node.moves.len() {
            self.nodes[id].untried = self.find_untried(id);
        }
        self.nodes[id].untried
    }

    pub(super) fn edges(&self, id: NodeId) -> &[Edge] {
        &self.edges[self.nodes[id].edges.clone()]
    }

    pub(super) fn child_id(&self, id: NodeId, index: usize) -> Option<NodeId> {
        let edges = self.edges(id);
        let place = edges.binary_search_by_key(&index, |edge| edge.index as usize).ok()?;
        Some(edges[place].child as NodeId)
    }

    /// Edges that have filled their room first move to the end of the array, where they get twice as much.
    pub(super) fn add_edge(&mut self, id: NodeId, index: usize, child: NodeId) {
        let Node { edges, untried, .. } = &mut self.nodes[id];
        if edges.len() == room_for(edges.len()) {
            let first = self.edges.len();
            self.edges.extend_from_within(edges.clone());
            *edges = first..self.edges.len();
            self.edges.resize(first + room_for(edges.len() + 1), Edge::default());
        }
        let mut place = edges.end;
        while place > edges.start && self.edges[place - 1].index as usize > index {
            self.edges[place] = self.edges[place - 1];
            place -= 1;
        }
        self.edges[place] = Edge { index: index as u32, child: child as u32 };
        edges.end += 1;
        *untried = None;
    }

    fn find_untried(&mut self, id: NodeId) -> Option<Untried> {
        let node = &self.nodes[id];
        let tried = self.edges[node.edges.clone()].iter().map(|edge| edge.index as usize);
        self.masked.clear();
        self.masked.extend_from_slice(&self.priors[node.moves.clone()]);
        // One minus the tried moves' priors would be all rounding error under a sharp policy.
        tried.clone().for_each(|index| self.masked[index] = 0.0);
        let total_prior = sum(&self.masked);
        tried.for_each(|index| self.masked[index] = f32::NEG_INFINITY);
        argmax(&self.masked).map(|likeliest| Untried { likeliest, greatest_prior: self.masked[likeliest], total_prior })
    }
}

/// The length of the part of the array that a node with so many `edges` owns.
pub(super) fn room_for(edges: usize) -> usize {
    if edges == 0 { 0 } else { edges.next_power_of_two() }
}

/// The index of the move with the greatest score, and the lowest among equals. Each move is an index and a score.
pub fn best_move(tried: impl Iterator<Item = (usize, f32)>, untried: Option<(usize, f32)>) -> Option<usize> {
    let finalists = first_best(tried, |&(_, score)| score).into_iter().chain(untried);
    first_best(finalists, |&(index, score)| (score, Reverse(index))).map(|(index, _)| index)
}
