//! A position of Go, and how a move changes it.

use std::sync::OnceLock;

use super::board::{Points, View};
use crate::game::Side;
use crate::games::stones;

/// A position of [`Go`](super::Go).
#[derive(Clone, Debug)]
pub struct GoState {
    pub(super) stones: [Points; 2],
    /// Also once the game is over.
    pub(super) next_side: Side,
    /// How many passes in a row have led here.
    pub(super) passes: u8,
    pub(super) last: Option<usize>,
    /// The opponent's stones that each side has taken.
    pub(super) captured: [u16; 2],
    /// The stones that have been agreed to be dead, once the game is over.
    pub(super) dead: Points,
    /// Of the stones, now and before the last move.
    pub(super) hash: u64,
    pub(super) previous_hash: u64,
    /// The hash of every position that the game has had, in ascending order.
    history: Vec<u64>,
    /// Where each side has ever had a stone. Only a move there can repeat a position.
    pub(super) ever_held: [Points; 2],
    /// The legal moves, the key and the input all need these two, which are found once.
    pub(super) by_liberties: OnceLock<[Points; 4]>,
    pub(super) repetitions: OnceLock<Points>,
}

impl GoState {
    pub(super) fn new(stones: [Points; 2], next_side: Side) -> Self {
        let hash = stones::hash_of_both(&stones);
        Self {
            stones,
            next_side,
            passes: 0,
            last: None,
            captured: [0; 2],
            dead: Points::EMPTY,
            hash,
            previous_hash: hash,
            history: vec![hash],
            ever_held: stones,
            by_liberties: OnceLock::new(),
            repetitions: OnceLock::new(),
        }
    }

    pub(super) fn has_had(&self, hash: u64) -> bool {
        self.history.binary_search(&hash).is_ok()
    }

    /// This position with the `next_side` to play on, as if nobody had passed.
    pub(super) fn resumed(&self, next_side: Side) -> Self {
        Self { next_side, passes: 0, dead: Points::EMPTY, repetitions: OnceLock::new(), ..self.clone() }
    }

    pub(super) fn pass(&mut self) {
        self.previous_hash = self.hash;
        self.passes += 1;
        self.end_turn(None);
    }

    /// Puts a stone on the `bit`, and takes off those that the board lacks `after` it, in the mover's view.
    pub(super) fn place(&mut self, bit: usize, after: View<'_>) {
        let mover = self.next_side;
        self.previous_hash = self.hash;
        self.hash ^= stones::hash(Points::of(bit), mover);
        self.stones[mover.index()] |= Points::of(bit);
        self.ever_held[mover.index()] |= Points::of(bit);
        self.keep_only(after.own, mover);
        self.keep_only(after.other, !mover);
        self.history.insert(self.history.partition_point(|&earlier| earlier < self.hash), self.hash);
        self.by_liberties.take();
        self.passes = 0;
        self.end_turn(Some(bit));
    }

    fn keep_only(&mut self, kept: Points, side: Side) {
        let lost = self.stones[side.index()] - kept;
        self.stones[side.index()] = kept;
        self.hash ^= stones::hash(lost, side);
        let captured = &mut self.captured[(!side).index()];
        *captured = captured.saturating_add(lost.count() as u16);
    }

    fn end_turn(&mut self, last: Option<usize>) {
        self.last = last;
        self.next_side = !self.next_side;
        self.repetitions.take();
    }
}
