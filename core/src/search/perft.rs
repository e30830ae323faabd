//! Counting sequences of moves.

use crate::Stop;
use crate::game::{Action, Position};

/// The sequences of exactly `depth` legal moves from a position. It counts too few once a stop has been requested.
pub fn perft(position: &Position, depth: usize, stop: &Stop) -> u64 {
    count(position, &mut vec![(position.clone(), Vec::new()); depth], stop)
}

/// Each of the `frames` is room for one ply: the position after a move, and the moves.
fn count(position: &Position, frames: &mut [(Position, Vec<Action>)], stop: &Stop) -> u64 {
    let Some(((next, legal), deeper)) = frames.split_first_mut() else { return 1 };
    position.legal(legal);
    if deeper.is_empty() || stop.is_requested() {
        return legal.len() as u64;
    }
    let after = |&action: &Action| {
        next.clone_from(position);
        next.play(action);
        count(next, deeper, stop)
    };
    legal.iter().map(after).sum()
}
