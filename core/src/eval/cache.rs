//! Evaluations that are kept for positions that come up again.

use super::{Evaluation, Wdl};
use crate::game::{Action, Encoding, Position};
use crate::random;

/// The part of the memory that goes to the slots. The rest holds logits.
const SLOT_FRACTION: usize = 4;

/// A table of fixed size for the answers of any one evaluator at a time. It stores the logits of legal moves only.
///
/// The logits and any returns lie in a ring, one position after the other, so the newest overwrite the oldest.
pub struct Cache {
    slots: Vec<Option<Slot>>,
    ring: Vec<f32>,
    /// The logits that have ever been written, gaps at the end of the ring included.
    written: u64,
}

#[derive(Clone, Copy)]
struct Slot {
    key: CacheKey,
    /// What `written` was when its logits began.
    start: u64,
    logits: u32,
    returns: u8,
    wdl: Wdl,
    lead: Option<f32>,
}

/// Stands for a position's input together with the actions that are asked about.
#[derive(Clone, Copy, PartialEq)]
pub struct CacheKey(u64);

impl Cache {
    pub fn new(bytes: usize) -> Self {
        let slot_bytes = bytes / SLOT_FRACTION;
        Self {
            slots: vec![None; slot_bytes / size_of::<Option<Slot>>()],
            ring: vec![0.0; (bytes - slot_bytes) / size_of::<f32>()],
            written: 0,
        }
    }

    /// `None` if the cache has no memory, or the game has no [keys](crate::Game::key).
    pub fn key(&self, encoding: Encoding, position: &Position, actions: &[Action]) -> Option<CacheKey> {
        if self.slots.is_empty() {
            return None;
        }
        // Logits are stored in the order of their actions, which a transposition need not share.
        let order = actions.iter().fold(0_u64, |hash, action| hash.wrapping_mul(33) ^ action.index() as u64);
        Some(CacheKey(random::mix(random::mix(encoding.key(position)?) ^ order)))
    }

    pub fn get(&self, key: CacheKey) -> Option<Evaluation<'_>> {
        let slot = self.slots[self.place(key)].filter(|slot| slot.key == key)?;
        let is_intact = self.written - slot.start <= self.capacity();
        let offset = (slot.start % self.capacity()) as usize;
        let (logits, rest) = self.ring[offset..].split_at(slot.logits as usize);
        is_intact.then(|| Evaluation { logits, wdl: slot.wdl, lead: slot.lead, returns: &rest[..slot.returns.into()] })
    }

    pub fn insert(&mut self, key: CacheKey, Evaluation { logits, wdl, lead, returns }: Evaluation<'_>) {
        let len = (logits.len() + returns.len()) as u64;
        if len > self.capacity() {
            return;
        }
        if self.written % self.capacity() + len > self.capacity() {
            self.written = self.written.next_multiple_of(self.capacity());
        }
        let offset = (self.written % self.capacity()) as usize;
        self.ring[offset..][..logits.len()].copy_from_slice(logits);
        self.ring[offset + logits.len()..][..returns.len()].copy_from_slice(returns);
        let place = self.place(key);
        let start = self.written;
        self.slots[place] =
            Some(Slot { key, start, logits: logits.len() as u32, returns: returns.len() as u8, wdl, lead });
        self.written += len;
    }

    /// Forgets everything without touching the memory, as if the whole ring had been overwritten.
    pub fn invalidate(&mut self) {
        self.written += self.capacity() + 1;
    }

    fn capacity(&self) -> u64 {
        self.ring.len() as u64
    }

    fn place(&self, key: CacheKey) -> usize {
        (key.0 % self.slots.len() as u64) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_transposition_is_found_until_the_weights_change() {
        let rules = crate::games::registry().rules("gomoku:size=5").unwrap();
        let mut cache = Cache::new(1 << 20);
        let key = |cache: &Cache, moves: [&str; 3], actions: [usize; 2]| {
            cache.key(rules.shape().into(), &rules.position(&moves).unwrap(), &actions.map(Action::new))
        };
        let seen = key(&cache, ["a1", "b1", "c1"], [7, 8]).unwrap();
        cache.insert(seen, Evaluation { logits: &[2.0, 3.0], wdl: Wdl::from_value(0.5), lead: None, returns: &[7.0] });

        let found = cache.get(key(&cache, ["c1", "b1", "a1"], [7, 8]).unwrap()).unwrap();
        assert_eq!((found.logits, found.returns), (&[2.0, 3.0][..], &[7.0][..]));
        assert_eq!(found.wdl.value(), 0.5);
        assert!(cache.get(key(&cache, ["b1", "a1", "c1"], [7, 8]).unwrap()).is_none());
        assert!(cache.get(key(&cache, ["a1", "b1", "c1"], [8, 7]).unwrap()).is_none());
        assert!(key(&Cache::new(0), ["a1", "b1", "c1"], [7, 8]).is_none());

        cache.invalidate();
        assert!(cache.get(seen).is_none());
    }

    #[test]
    fn an_entry_is_whole_or_gone_however_the_ring_wraps() {
        let mut cache = Cache::new(4000);
        let logits = |number: u64| vec![number as f32; 1 + (number * 37 % 200) as usize];
        for newest in 0..300 {
            cache.insert(
                CacheKey(newest),
                Evaluation { logits: &logits(newest), wdl: Wdl::DRAW, lead: None, returns: &[] },
            );
            assert!(cache.get(CacheKey(newest)).is_some());
            for number in 0..=newest {
                assert!(cache.get(CacheKey(number)).is_none_or(|found| found.logits == logits(number)));
            }
        }
    }
}
