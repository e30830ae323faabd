//! Making more samples of the same games.

use rand::seq::IndexedRandom;

use crate::config::AugmentConfig;
use crate::game::{Action, Position, Rules, Symmetry};
use crate::random::Rng;

impl AugmentConfig {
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
