//! The rules of one game that began elsewhere than the other games of its run, went on for longer or was counted otherwise.

use std::panic::{RefUnwindSafe, UnwindSafe};

use crate::game::Rules;
use crate::game::names::learned_game;

#[derive(Clone, Debug)]
pub struct Variant(pub Rules);

impl Variant {
    /// Whether a network of the `usual` rules can learn from its games.
    pub fn is_of(&self, usual: &Rules) -> bool {
        learned_game(&self.0.name()) == learned_game(&usual.name()) && self.0.shape() == usual.shape()
    }
}

impl PartialEq for Variant {
    fn eq(&self, other: &Self) -> bool {
        self.0.name() == other.0.name()
    }
}

// Rules never change, so a panic cannot leave them half changed.
impl UnwindSafe for Variant {}
impl RefUnwindSafe for Variant {}
