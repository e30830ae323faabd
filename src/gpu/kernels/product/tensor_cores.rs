//! A tile of the product on tensor cores. Each plane keeps a rectangle of fragments.

use cubecl::cmma::{self, Matrix, MatrixIdent, MatrixLayout};
use cubecl::prelude::*;
use half::f16;

use super::operands::{LEFT_STRIDE, Operands, SKEW};
use super::{Output, Plan, TILE_DEPTH, TILE_ROWS};
use crate::gpu::context::{F16, F32};
use crate::gpu::kernels::{Float4, LANES, UNITS, Vector4};

/// The planes that share a tile stand in this many columns.
const PLANES_ACROSS: usize = 2;

const MAX_PLANES: usize = 8;

/// How an adapter's tensor cores multiply: `rows` × `depth` by `depth` × `columns` at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragments {
    rows: usize,
    depth: usize,
    columns: usize,
    /// The planes that a cube has, whichever of its sizes the driver gives them. Any further ones only stage tiles.
    planes: usize,
}

impl Fragments {
    #[cfg(test)]
    pub const OF_HARDWARE: Self = Self { rows: 16, depth: 16, columns: 16, planes: MAX_PLANES };

    /// The largest that fit the tiles, and that add up products of `f16` in `f32`.
    pub fn of(properties: &DeviceProperties) -> Option<Self> {
        let planes = (UNITS / properties.hardware.plane_size_max as usize).min(MAX_PLANES);
        let offers = properties.features.matmul.cmma.iter();
        offers
            .filter(|offer| [offer.a_type, offer.b_type, offer.cd_type] == [F16, F16, F32])
            .filter(|offer| [offer.m, offer.k, offer.n].iter().all(|side| [8, 16].contains(side)))
            .filter(|_| planes >= PLANES_ACROSS)
            .max_by_key(|offer| offer.m * offer.k * offer.n)
            .map(|offer| Self { rows: offer.m as usize, depth: offer.k as usize, columns: offer.n as usize, planes })
    }
}

#[cube]
pub fn multiply<E: Float>(operands: &Operands<E>, output: &mut Output<E>, #[comptime] plan: Plan) {
    let shape = comptime![plan.fragments.expect("the plan is for tensor cores")];
    let right_stride = comptime![plan.tile_columns + SKEW];
    let left_len = comptime![TILE_ROWS * LEFT_STRIDE / LANES];
    let right_len = comptime![TILE_DEPTH * right_stride / LANES];
    let mut left = Shared::<[Vector4<f16>]>::new_aligned_slice(left_len, 32usize);
    let mut right = Shared::<[Vector4<f16>]>::new_aligned_slice(right_len, 32usize);

    let plane_rows = comptime![TILE_ROWS * PLANES_ACROSS / shape.planes];
    let plane_columns = comptime![plan.tile_columns / PLANES_ACROSS];
    let fragments_down = comptime![plane_rows / shape.rows];
    let fragments_across = comptime![plane_columns / shape.columns];
    let plane = PLANE_POS as usize;
    let first_row = plane / PLANES_ACROSS * plane_rows;
    let first_column = plane % PLANES_ACROSS * plane_columns;

    let mut sums = Sequence::<Matrix<f32>>::new();
    #[unroll]
    for _ in 0..comptime![fragments_down * fragments_across] {
        let kind = MatrixIdent::Accumulator;
        sums.push(Matrix::<f32>::from_value(
            kind,
            shape.rows,
            shape.columns,
            shape.depth,
            MatrixLayout::Undefined,
            0.0,
        ));
    }

    for start in range_stepped(0, operands.depth, TILE_DEPTH) {
        operands.stage_left::<f16>(&mut left, start, plan);
        operands.stage_right::<f16>(&mut right, start, plan);
        sync_cube();
        if plane < shape.planes {
            for step in range_stepped(0, TILE_DEPTH, shape.depth) {
                let mut columns = Sequence::<Matrix<Vector4<f16>>>::new();
                #[unroll]
                for across in 0..fragments_across {
                    let at = (step * right_stride + first_column + across * shape.columns) / LANES;
                    columns.push(load(&right[at..right_len], right_stride, MatrixIdent::B, shape));
                }
                #[unroll]
                for down in 0..fragments_down {
                    let at = ((first_row + down * shape.rows) * LEFT_STRIDE + step) / LANES;
                    let rows = load(&left[at..left_len], LEFT_STRIDE, MatrixIdent::A, shape);
                    #[unroll]
                    for across in 0..fragments_across {
                        let sum = sums.index(comptime![down * fragments_across + across]);
                        cmma::execute(&rows, columns.index(across), sum, sum);
                    }
                }
            }
        }
        sync_cube();
    }

    // Which thread holds which number of a fragment is hidden, so the sums pass through shared memory.
    let fragment_len = comptime![shape.rows * shape.columns / LANES];
    let spilled_len = comptime![shape.planes * fragment_len];
    let mut spilled = Shared::<[Float4]>::new_aligned_slice(spilled_len, 32usize);
    #[unroll]
    for fragment in 0..comptime![fragments_down * fragments_across] {
        if plane < shape.planes {
            let own = &mut spilled[plane * fragment_len..spilled_len];
            cmma::store(own, sums.index(fragment), comptime![shape.columns as u32], MatrixLayout::RowMajor);
        }
        sync_cube();
        let top = comptime![fragment / fragments_across * shape.rows];
        let side = comptime![fragment % fragments_across * shape.columns];
        for at in range_stepped(UNIT_POS as usize, spilled_len, UNITS) {
            let owner = at / fragment_len;
            let place = at % fragment_len * LANES;
            let row = owner / PLANES_ACROSS * plane_rows + top + place / shape.columns;
            let column = owner % PLANES_ACROSS * plane_columns + side + place % shape.columns;
            output.write(operands, row, column, spilled[at], plan);
        }
        sync_cube();
    }
}

#[cube]
fn load(
    tile: &[Vector4<f16>],
    #[comptime] stride: usize,
    #[comptime] kind: MatrixIdent,
    #[comptime] shape: Fragments,
) -> Matrix<Vector4<f16>> {
    let stride = comptime![stride as u32];
    Matrix::<Vector4<f16>>::from_slice(
        kind,
        shape.rows,
        shape.columns,
        shape.depth,
        MatrixLayout::RowMajor,
        tile,
        stride,
    )
}
