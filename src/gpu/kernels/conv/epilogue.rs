//! From a convolution's sums to its results in memory.

use cubecl::prelude::*;

use super::plan::ConvPlan;
use super::strip::{BLANK, cell_of};
use crate::gpu::kernels::reduce::cube_sum;
use crate::gpu::kernels::vectors::{Float4, LANES, at_least, read, vectors, write};

/// The result is `max(sum + bias + addend, floor)`.
#[derive(CubeLaunch, CubeType)]
pub struct Output<O: Float, M: Size> {
    y: Box<[Vector<O, M>]>,
    addend: Box<[Vector<O, M>]>,
    bias: Box<[Float4]>,
    /// `[tile, 2, channel]`
    moments: Box<[Float4]>,
    has_addend: u32,
    has_bias: u32,
    floor: f32,
}

/// The sums of the results that one thread has written, and of their squares.
#[derive(CubeType)]
pub struct Moments {
    sum: Float4,
    squares: Float4,
}

#[cube]
impl Moments {
    pub fn zero() -> Moments {
        Moments { sum: Float4::new(0.0), squares: Float4::new(0.0) }
    }
}

/// The vector of its cube's columns that this thread finishes, in every row that it is given.
#[cube]
pub fn own_column(#[comptime] plan: ConvPlan) -> usize {
    UNIT_POS as usize % comptime![plan.columns / LANES]
}

#[cube]
fn own_channel(#[comptime] plan: ConvPlan) -> usize {
    CUBE_POS_X as usize * plan.columns + own_column(plan) * LANES
}

#[cube]
impl<O: Float, M: Size> Output<O, M> {
    /// Finishes this thread's `sum` in a `row` of its cube's tile, unless that is a blank or overhangs the result.
    pub fn finish(
        &mut self,
        row: usize,
        sum: Float4,
        boards: usize,
        moments: &mut Moments,
        #[comptime] plan: ConvPlan,
    ) {
        let channels = comptime![plan.strip.shape.outputs];
        let channel = own_channel(plan);
        let cell = cell_of(CUBE_POS_Y as usize * plan.rows + row, boards, plan.strip);
        if cell != BLANK && channel < channels {
            let mut value = sum;
            if self.has_bias != 0 {
                value += self.bias[channel / LANES];
            }
            if self.has_addend != 0 {
                value += read::<O, M>(&self.addend, cell as usize, channel, channels);
            }
            value = at_least(value, self.floor);
            write::<O, M>(&mut self.y, cell as usize, channel, value, channels);
            moments.sum += value;
            moments.squares += value * value;
        }
    }

    /// Adds up the `moments` of the cube's threads, all of which must call it.
    pub fn write_moments(&mut self, moments: &Moments, scratch: &mut [Float4], #[comptime] plan: ConvPlan) {
        let channels = comptime![plan.strip.shape.outputs];
        let columns = comptime![plan.columns / LANES];
        let sum = cube_sum(moments.sum, scratch, columns, comptime![plan.units()]);
        let squares = cube_sum(moments.squares, scratch, columns, comptime![plan.units()]);
        if (UNIT_POS as usize) < columns && own_channel(plan) < channels {
            let at = CUBE_POS_Y as usize * comptime![2 * vectors(channels)] + own_channel(plan) / LANES;
            self.moments[at] = sum;
            self.moments[at + comptime![vectors(channels)]] = squares;
        }
    }
}
