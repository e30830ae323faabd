//! The ways of making more samples of the same games.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};

/// The `[augment]` section. A switch does nothing in a game that lacks the transformation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AugmentConfig {
    /// Turn each drawn sample by a random rotation.
    pub rotations: bool,
    /// How many of the game's rotations are used, counting the one that changes nothing. 0 uses all.
    pub rotation_count: usize,
    /// Mirror half of the drawn samples.
    pub flip: bool,
    /// Move each game's opening by up to this many cells on either axis. Exact, as the game is then played there.
    pub shift_max: usize,
    /// Move each drawn sample to a random place where its pieces fit. Approximate, as the edge changes a position.
    pub translate: bool,
    /// Exchange the colours of half of the drawn samples, if the network sees colours.
    pub swap_colours: bool,
}

impl Default for AugmentConfig {
    fn default() -> Self {
        Self { rotations: true, flip: true, shift_max: 1, translate: false, rotation_count: 0, swap_colours: false }
    }
}

impl AugmentConfig {
    pub const NONE: Self =
        Self { rotations: false, flip: false, shift_max: 0, translate: false, rotation_count: 0, swap_colours: false };

    pub fn check(&self) -> Result<(), BadValue> {
        in_range("augment.shift_max", self.shift_max, 0..=64)
    }
}
