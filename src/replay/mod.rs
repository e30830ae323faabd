//! Played games, on disk and in the window from which training draws its samples.

mod augment;
mod lessons;
mod samples;
pub mod shard;
#[cfg(test)]
mod tests;
mod window;

pub use augment::{AugmentConfig, shift_randomly};
pub use lessons::{Lessons, RecordsConfig};
pub use samples::{Sampler, Samples, Source};
pub use window::{ReplayConfig, Window};

use crate::game::{Action, Value};
use crate::random;

/// A finished game with what search thought of its positions. Inputs and targets are made from it only when a batch
/// is drawn, so that it stays small and suits any network.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayedGame {
    /// Every move from the game's start.
    pub actions: Vec<Action>,
    /// One for each move after the opening, about the position before that move.
    pub notes: Vec<Note>,
    /// A draw may have been declared before the end.
    pub result: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    /// The search's policy without its negligible moves.
    pub policy: Vec<(Action, f32)>,
    /// The search's value; `None` for a move that was forced and therefore not searched.
    pub value: Option<Value>,
    /// How far the search's policy is from the network's own, in nats.
    pub surprise: Option<f32>,
    /// The training steps behind the weights that played.
    pub steps: u64,
}

impl PlayedGame {
    /// A game of which only the moves are known, each of which is then its position's whole policy.
    pub fn of_moves(actions: Vec<Action>, result: Value) -> Self {
        let note = |&action: &Action| Note { policy: vec![(action, 1.0)], value: None, surprise: None, steps: 0 };
        Self { notes: actions.iter().map(note).collect(), actions, result }
    }

    /// A hash of its moves, the same in every version of the program.
    pub fn fingerprint(&self) -> u64 {
        self.actions.iter().fold(0, |hash, action| random::mix(hash ^ action.index() as u64))
    }

    /// The number of moves that were made without search.
    pub fn opening(&self) -> usize {
        self.actions.len() - self.notes.len()
    }

    /// The value target of each noted position: TD(λ) (Sutton 1988) from the result backwards. The result alone is
    /// one noisy number for a whole game; the search's values are steadier, but only as good as the network.
    fn value_targets(&self, config: &ReplayConfig) -> Vec<Value> {
        let mut targets = vec![self.result; self.notes.len()];
        let mut later = self.result;
        for (target, note) in targets.iter_mut().zip(&self.notes).rev() {
            later = note.value.map_or(later, |value| value.towards(later, config.td_lambda as f32));
            *target = later;
        }
        for (from_end, target) in targets.iter_mut().rev().take(config.final_len).enumerate() {
            let own = (from_end as f64 + 0.5) / config.final_len as f64 - config.final_bias;
            *target = self.result.towards(*target, own.max(0.0) as f32);
        }
        targets
    }
}
