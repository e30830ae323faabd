//! Evaluations that are kept for positions that come up again.

use super::{Batch, Evaluation};
use crate::game::{Encoding, Position};
use crate::random;

/// A table of fixed size in which a new evaluation replaces the one in its slot. It serves one network at a time, and
/// holds nothing for a game whose positions have no [key](crate::Game::key).
pub struct Cache {
    encoding: Encoding,
    actions: usize,
    /// The key and the value in each slot.
    slots: Vec<Option<(u64, f32)>>,
    logits: Vec<f32>,
}

impl Cache {
    pub fn new(encoding: Encoding, megabytes: usize) -> Self {
        let shape = encoding.shape();
        let slots = (megabytes << 20) / (shape.actions() * size_of::<f32>() + size_of::<Option<(u64, f32)>>());
        Self {
            encoding,
            actions: shape.actions(),
            slots: vec![None; slots],
            logits: vec![0.0; slots * shape.actions()],
        }
    }

    pub fn get(&self, position: &Position) -> Option<Evaluation<'_>> {
        let key = self.encoding.key(position)?;
        let slot = self.slot(key)?;
        let (_, value) = self.slots[slot].filter(|&(held, _)| held == key)?;
        Some(Evaluation { logits: &self.logits[slot * self.actions..][..self.actions], value })
    }

    /// Keeps the outputs of an evaluated batch.
    pub fn remember(&mut self, batch: &Batch) {
        for (&key, evaluation) in batch.keys.iter().zip(batch.evaluations()) {
            let Some((key, slot)) = key.and_then(|key| Some((key, self.slot(key)?))) else { continue };
            self.slots[slot] = Some((key, evaluation.value));
            self.logits[slot * self.actions..][..self.actions].copy_from_slice(evaluation.logits);
        }
    }

    pub fn clear(&mut self) {
        self.slots.fill(None);
    }

    fn slot(&self, key: u64) -> Option<usize> {
        (random::mix(key) as usize).checked_rem(self.slots.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transposition_is_found_until_the_cache_is_cleared() {
        let rules = crate::games::registry().rules("gomoku:size=5").unwrap();
        let [seen, transposed, other] = [["a1", "b1", "c1"], ["c1", "b1", "a1"], ["b1", "a1", "c1"]]
            .map(|moves| rules.after(&rules.parse_moves(&moves).unwrap()));
        let mut batch = Batch::of(rules.shape(), [&seen]);
        (batch.values[0], batch.logits[7]) = (0.5, 2.0);
        let [mut cache, mut empty] = [1, 0].map(|megabytes| Cache::new(rules.shape().into(), megabytes));
        cache.remember(&batch);
        empty.remember(&batch);
        assert_eq!(cache.get(&transposed).map(|found| (found.value, found.logits[7])), Some((0.5, 2.0)));
        assert!(cache.get(&other).is_none() && empty.get(&seen).is_none());
        cache.clear();
        assert!(cache.get(&seen).is_none());
    }
}
