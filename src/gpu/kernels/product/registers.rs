//! A tile of the product without tensor cores. Each thread keeps four columns of several rows in its registers.

use cubecl::prelude::*;

use super::operands::{LEFT_STRIDE, Operands, SKEW};
use super::{Output, Plan, TILE_DEPTH, TILE_ROWS};
use crate::gpu::kernels::{Float4, LANES, UNITS};

#[cube]
pub fn multiply<E: Float>(operands: &Operands<E>, output: &mut Output<E>, #[comptime] plan: Plan) {
    let left_stride = comptime![LEFT_STRIDE / LANES];
    let right_stride = comptime![(plan.tile_columns + SKEW) / LANES];
    let mut left = Shared::<[Float4]>::new_slice(comptime![TILE_ROWS * left_stride]);
    let mut right = Shared::<[Float4]>::new_slice(comptime![TILE_DEPTH * right_stride]);

    let units_across = comptime![plan.tile_columns / LANES];
    let units_down = comptime![UNITS / units_across];
    let own_rows = comptime![TILE_ROWS / units_down];
    let first_row = UNIT_POS as usize / units_across;
    let column = UNIT_POS as usize % units_across;

    let mut sums = Array::<Float4>::new(own_rows);
    #[unroll]
    for row in 0..own_rows {
        sums[row] = Float4::new(0.0);
    }

    for start in range_stepped(0, operands.depth, TILE_DEPTH) {
        operands.stage_left::<f32>(&mut left, start, plan);
        operands.stage_right::<f32>(&mut right, start, plan);
        sync_cube();
        for step in 0..comptime![TILE_DEPTH / LANES] {
            let mut block = Array::<Float4>::new(LANES);
            #[unroll]
            for lane in 0..LANES {
                block[lane] = right[(step * LANES + lane) * right_stride + column];
            }
            #[unroll]
            for row in 0..own_rows {
                let factors = left[(first_row + row * units_down) * left_stride + step];
                #[unroll]
                for lane in 0..LANES {
                    sums[row] = fma(Float4::new(factors.extract(lane)), block[lane], sums[row]);
                }
            }
        }
        sync_cube();
    }

    #[unroll]
    for row in 0..own_rows {
        output.write(operands, first_row + row * units_down, column * LANES, sums[row], plan);
    }
}
