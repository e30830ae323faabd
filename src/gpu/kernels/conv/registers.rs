//! A convolution's tile without tensor cores. Each thread keeps four columns of several rows in its registers.

use cubecl::prelude::*;

use super::epilogue::{Moments, Output, own_column};
use super::plan::ConvPlan;
use super::strip::{find_cells, first_input_row, stage, tap_offset};
use super::weights::{Packing, packed_index};
use crate::gpu::kernels::vectors::{Float4, LANES, Vector4};

#[cube]
pub fn convolve<I: Float, O: Float, W: Float, N: Size, M: Size>(
    x: &[Vector<I, N>],
    weights: &[Vector4<W>],
    output: &mut Output<O, M>,
    boards: usize,
    #[comptime] measures: bool,
    #[comptime] plan: ConvPlan,
) {
    let strip = comptime![plan.strip];
    let tile = comptime![plan.input_tile()];
    let units = comptime![plan.units()];
    let packing = comptime![Packing::of(plan)];
    let own_rows = comptime![plan.rows / plan.down];
    let mut staged = Shared::<[Float4]>::new_slice(comptime![tile.vectors()]);
    let mut cells = Shared::<[u32]>::new_slice(comptime![tile.rows]);
    let first_row = UNIT_POS as usize / plan.across;
    let column = CUBE_POS_X as usize * plan.columns + own_column(plan) * LANES;

    let mut sums = Array::<Float4>::new(own_rows);
    #[unroll]
    for row in 0..own_rows {
        sums[row] = Float4::new(0.0);
    }
    for band in 0..comptime![strip.bands()] {
        find_cells(
            &mut cells,
            first_input_row(CUBE_POS_Y as usize * plan.rows, band, strip),
            boards,
            tile,
            strip,
            units,
        );
        sync_cube();
        for slice in 0..comptime![plan.slices()] {
            stage::<I, N, f32>(x, &cells, slice * plan.slice, &mut staged, comptime![strip.shape.inputs], tile, units);
            sync_cube();
            for tap in 0..comptime![strip.taps()] {
                let top = first_row + tap_offset(tap, strip);
                for step in 0..comptime![plan.slice / LANES] {
                    let mut block = Array::<Float4>::new(LANES);
                    #[unroll]
                    for lane in 0..LANES {
                        let input = slice * plan.slice + step * LANES + lane;
                        let at = packed_index(band * comptime![strip.taps()] + tap, input, column, packing);
                        block[lane] = Float4::cast_from(weights[at / LANES]);
                    }
                    #[unroll]
                    for row in 0..own_rows {
                        let factors = staged[(top + row * plan.down) * comptime![tile.stride() / LANES] + step];
                        #[unroll]
                        for lane in 0..LANES {
                            sums[row] = fma(Float4::new(factors.extract(lane)), block[lane], sums[row]);
                        }
                    }
                }
            }
            sync_cube();
        }
    }

    let mut moments = Moments::zero();
    #[unroll]
    for row in 0..own_rows {
        output.finish(first_row + row * plan.down, sums[row], boards, &mut moments, plan);
    }
    if measures {
        let mut scratch = Shared::<[Float4]>::new_slice(comptime![plan.scratch_vectors()]);
        output.write_moments(&moments, &mut scratch, plan);
    }
}
