//! Which outcome a simulation follows at a node of chance.
//!
//! A node's visits take their outcomes from the golden-ratio sequence, so each outcome's share of them approaches its
//! probability much faster than random draws would. The sequence begins at a random point, which makes every visit a
//! fair draw.
//!
//! That point depends on the outcomes that have led to the node, and not on the moves. So all moves meet the same rolls,
//! and little luck is left in the difference of their values. Simulations call this common random numbers.

use super::tree::{NodeId, Tree};
use crate::game::place_of_quantile;
use crate::random;

/// 2³² divided by the golden ratio.
const GOLDEN_STEP: u32 = 0x9e37_79b9;

/// The point at which the sequence of the next node of chance begins, as a fraction of 2³².
#[derive(Clone, Copy)]
pub struct Luck(pub u32);

impl Luck {
    /// An unrelated one, for whatever follows the outcome with this `index`.
    pub fn after(self, index: usize) -> Self {
        Self(random::mix(u64::from(self.0) << 32 | index as u64) as u32)
    }

    /// From 0 to 1.
    fn quantile(self, visit: u32) -> f64 {
        f64::from(self.0.wrapping_add(visit.wrapping_mul(GOLDEN_STEP))) / 2_f64.powi(32)
    }
}

/// The outcome for a node's next visit. Its priors are the probabilities.
pub fn select(tree: &Tree, id: NodeId) -> usize {
    let node = tree.node(id);
    let probabilities = tree.priors(id).iter().copied().map(f64::from);
    place_of_quantile(probabilities, node.luck.quantile(node.visits + node.pending))
}
