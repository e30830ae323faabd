//! Making more samples of the same games.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};
use crate::game::{Action, Position, Rules, Symmetry};
use crate::random::Rng;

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

    /// The symmetries that are switched on, and the identity.
    pub(super) fn symmetries(&self, rules: &Rules) -> Vec<Symmetry> {
        let turns = if self.rotations { self.rotation_count.wrapping_sub(1) } else { 0 };
        // The rotations so far of the board as it is, and of its mirror image.
        let mut taken = [0, 0];
        let mut symmetries = rules.symmetries();
        symmetries.retain(|symmetry| {
            let taken = &mut taken[usize::from(symmetry.flips())];
            *taken += usize::from(symmetry.rotates());
            (self.flip || !symmetry.flips()) && (!symmetry.rotates() || *taken <= turns)
        });
        symmetries.push(Symmetry::identity(rules.shape()));
        symmetries
    }
}

/// A game that has been moved across the board.
pub struct Shifted {
    pub dx: i32,
    pub dy: i32,
    pub actions: Vec<Action>,
    pub position: Position,
}

/// Moves a game by a uniformly random offset among those within `reach` that keep it on the board.
/// `None` if the game cannot be shifted, or is illegal in the place that was drawn.
pub fn shift_randomly(rules: &Rules, actions: &[Action], reach: usize, rng: &mut Rng) -> Option<Shifted> {
    let reach = i32::try_from(reach).ok()?;
    let fits = |dx, dy| actions.iter().all(|&action| rules.shift(action, dx, dy).is_some());
    let dx = *(-reach..=reach).filter(|&dx| fits(dx, 0)).collect::<Vec<_>>().choose(rng)?;
    let dy = *(-reach..=reach).filter(|&dy| fits(dx, dy)).collect::<Vec<_>>().choose(rng)?;
    let actions: Vec<_> = actions.iter().map(|&action| rules.shift(action, dx, dy)).collect::<Option<_>>()?;
    Some(Shifted { dx, dy, position: rules.try_after(&actions)?, actions })
}
