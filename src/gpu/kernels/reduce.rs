//! Sums over the threads of a cube, in an order that never changes.
//!
//! A kernel that sums over cells gives each cube a group of channels, which its threads share.

use cubecl::prelude::*;

use super::UNITS;
use super::vectors::{Float4, LANES, vectors};

/// The vectors of channels in a group. Their threads read side by side.
pub const GROUP: usize = 8;

/// The threads of a cube that handle the same channels.
pub const SHARERS: usize = UNITS / GROUP;

/// The groups that cover so many `channels`. They lie along a launch's second axis.
pub fn groups(channels: usize) -> usize {
    vectors(channels).div_ceil(GROUP)
}

/// The first of this thread's four channels. It may lie beyond the last.
#[cube]
pub fn own_channel() -> usize {
    (CUBE_POS_Y as usize * GROUP + UNIT_POS as usize % GROUP) * LANES
}

/// Which of the [`SHARERS`] this thread is.
#[cube]
pub fn own_share() -> usize {
    UNIT_POS as usize / GROUP
}

/// Gives each of the first `stride` threads the sum of `term` over the threads whose numbers differ from its own by a
/// multiple of `stride`. All the cube's `units` threads must call it, and the `scratch` has room for each.
#[cube]
pub fn cube_sum(term: Float4, scratch: &mut [Float4], #[comptime] stride: usize, #[comptime] units: usize) -> Float4 {
    let unit = UNIT_POS as usize;
    scratch[unit] = term;
    sync_cube();
    let mut sum = Float4::new(0.0);
    if unit < stride {
        for other in range_stepped(unit, units, stride) {
            sum += scratch[other];
        }
    }
    sync_cube();
    sum
}

/// Gives the first sharer the sum of `term` over all sharers of its channels.
#[cube]
pub fn sum_over_sharers(term: Float4) -> Float4 {
    let mut scratch = Shared::<[Float4]>::new_slice(UNITS);
    cube_sum(term, &mut scratch, GROUP, UNITS)
}
