//! Results that are certain, and how they pass up the tree.

use super::node::Breadth;
use super::{Node, NodeId, ROOT, Tree};
use crate::game::{Position, Side, Value};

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

impl Tree {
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

    /// One winning move proves a node; anything less does only when every move is proven.
    /// A node of chance is proven once all its outcomes lead to one result.
    fn proof_from_children(&self, id: NodeId) -> Option<Proof> {
        let Node { mover, is_chance, .. } = self.nodes[id];
        let proofs = self.tried(id).filter_map(|tried| tried.child.proof);
        if is_chance {
            let longest = proofs.clone().max_by_key(|proof| proof.plies)?;
            let agreeing = proofs.filter(|proof| proof.value == longest.value).count();
            return (agreeing == self.actions(id).len()).then_some(longest.before());
        }
        let best = proofs.clone().max_by_key(|proof| proof.rank(mover))?;
        let is_certain = best.value.to(mover) > 0.0 || proofs.count() == self.actions(id).len();
        is_certain.then_some(best.before())
    }
}
