//! From a network's ownership to the dead stones.
//!
//! One dead stone that is taken for alive makes a whole territory neutral. So the chains are not judged one by one:
//! the dead ones are those without which the count agrees best with the ownership of all points.

use super::{Chain, Ownership};
use crate::eval::first_best;
use crate::game::{Position, Side};

/// The search begins with the chains dead that their side keeps less of than one of these, for either side.
const THRESHOLDS: [f32; 4] = [-0.2, 0.2, 0.5, 0.8];

/// A chain whose ownership is further from zero than this keeps its status.
const CERTAIN: f32 = 0.9;

/// A position with the dead stones that suit an `ownership` best.
pub(super) fn mark_dead(position: &Position, chains: &[Chain], ownership: &Ownership) -> Position {
    let judge = Judge { position, chains, ownership };
    let starts = THRESHOLDS.into_iter().flat_map(|black| THRESHOLDS.map(|white| judge.below([black, white])));
    let mut starts: Vec<_> = starts.collect();
    starts.dedup();
    let best = first_best(starts.into_iter().map(|dead| judge.improved(dead)), |dead| judge.agreement(dead));
    judge.marked(&best.expect("there are thresholds"))
}

/// A position in which each chain is judged alone, which is quicker.
pub(super) fn mark_dead_quickly(position: &Position, chains: &[Chain], ownership: &Ownership) -> Position {
    let judge = Judge { position, chains, ownership };
    judge.marked(&judge.below([THRESHOLDS[0]; 2]))
}

/// Whether each chain is dead.
type Statuses = Vec<bool>;

struct Judge<'a> {
    position: &'a Position,
    chains: &'a [Chain],
    ownership: &'a Ownership,
}

impl Judge<'_> {
    fn below(&self, thresholds: [f32; Side::BOTH.len()]) -> Statuses {
        self.chains.iter().map(|chain| self.ownership.of_chain(chain) < thresholds[chain.side.index()]).collect()
    }

    /// Changes one doubtful chain at a time, for as long as that helps.
    fn improved(&self, mut dead: Statuses) -> Statuses {
        let is_doubtful = |&index: &usize| self.ownership.of_chain(&self.chains[index]).abs() < CERTAIN;
        let doubtful: Vec<_> = (0..self.chains.len()).filter(is_doubtful).collect();
        let mut best = self.agreement(&dead);
        loop {
            let before = best;
            for &index in &doubtful {
                dead[index] ^= true;
                match self.agreement(&dead) {
                    agreement if agreement > best => best = agreement,
                    _ => dead[index] ^= true,
                }
            }
            if best <= before {
                return dead;
            }
        }
    }

    fn agreement(&self, dead: &Statuses) -> f32 {
        let counted = Ownership::counted(&self.marked(dead));
        counted.cells.iter().zip(&self.ownership.cells).map(|(owner, expected)| owner * expected).sum()
    }

    fn marked(&self, dead: &Statuses) -> Position {
        let chains = self.chains.iter().zip(dead).filter(|(_, is_dead)| **is_dead);
        let stones: Vec<_> = chains.map(|(chain, _)| chain.stones[0]).collect();
        self.position.with_dead(&stones).expect("the stones are on the board")
    }
}
