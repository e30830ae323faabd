//! The linear algebra under the optimisers, all in `f32`.

use burn::backend::TensorMetadata;
use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use super::vectors::{Float4, LANES};
use super::{UNITS, cube_size, grid};
use crate::gpu::context::{Context, arg, len};

/// A cube computes a square of this side, of which each thread keeps 4×4 numbers.
const TILE: usize = 64;
const TILE_VECTORS: usize = TILE / LANES;

/// The steps of a product that are staged at a time, one vector of each factor for each thread.
const TILE_DEPTH: usize = UNITS / TILE_VECTORS;

/// The bits of an `f32` that are all set in an infinity or a NaN.
const EXPONENT: u32 = 0x7f80_0000;

/// A product of `rows` × `depth` and `depth` × `columns`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Product {
    rows: usize,
    depth: usize,
    columns: usize,
    /// Whether the left factor is stored as its transpose. If not, it is shaped like the result and added to it.
    is_gram: bool,
}

#[cube(launch)]
fn axpby(x: &[f32], y: &[f32], sum: &mut [f32], a: f32, b: f32) {
    if ABSOLUTE_POS < sum.len() {
        sum[ABSOLUTE_POS] = a * x[ABSOLUTE_POS] + b * y[ABSOLUTE_POS];
    }
}

#[cube(launch)]
fn copy(source: &[f32], target: &mut [f32]) {
    if ABSOLUTE_POS < target.len() {
        target[ABSOLUTE_POS] = source[ABSOLUTE_POS];
    }
}

/// The bits are tested, because a shader's compiler may assume that every number is finite.
#[cube(launch)]
fn copy_any_non_finite(x: &[u32], found: &mut [u32]) {
    if ABSOLUTE_POS < x.len() && x[ABSOLUTE_POS] & EXPONENT == EXPONENT {
        found[0] = x[ABSOLUTE_POS];
    }
}

/// `a · left + b · left × right`, for the matrix whose number is the cube's third coordinate.
#[cube(launch)]
fn multiply(left: &[f32], right: &[f32], result: &mut [f32], a: f32, b: f32, #[comptime] product: Product) {
    let mut left_tile = Shared::<[Float4]>::new_slice(UNITS);
    let mut right_tile = Shared::<[Float4]>::new_slice(UNITS);
    let unit = UNIT_POS as usize;
    let down = unit / TILE_VECTORS;
    let across = unit % TILE_VECTORS;
    let top = CUBE_POS_Y as usize * TILE;
    let column = CUBE_POS_X as usize * TILE + across * LANES;

    let mut sums = Array::<Float4>::new(LANES);
    #[unroll]
    for lane in 0..LANES {
        sums[lane] = Float4::new(0.0);
    }
    for first_step in range_stepped(0, product.depth, TILE_DEPTH) {
        let step = first_step + down;
        left_tile[unit] = read_across(left, step, top + across * LANES, product.rows, product.depth, product.is_gram);
        right_tile[unit] = read_across(right, step, column, product.columns, product.depth, true);
        sync_cube();
        for staged in 0..TILE_DEPTH {
            let factors = left_tile[staged * TILE_VECTORS + down];
            let terms = right_tile[staged * TILE_VECTORS + across];
            #[unroll]
            for lane in 0..LANES {
                sums[lane] = fma(Float4::new(factors.extract(lane)), terms, sums[lane]);
            }
        }
        sync_cube();
    }

    #[unroll]
    for line in 0..LANES {
        let row = top + down * LANES + line;
        #[unroll]
        for lane in 0..LANES {
            if row < product.rows && column + lane < product.columns {
                let at = (CUBE_POS_Z as usize * product.rows + row) * product.columns + column + lane;
                let mut sum = b * sums[line].extract(lane);
                if comptime![!product.is_gram] {
                    sum += a * left[at];
                }
                result[at] = sum;
            }
        }
    }
}

/// Four numbers from the `first` on, at one `step` of the depth, of a factor that is `width` numbers across.
#[cube]
fn read_across(
    matrices: &[f32],
    step: usize,
    first: usize,
    #[comptime] width: usize,
    #[comptime] depth: usize,
    #[comptime] steps_are_rows: bool,
) -> Float4 {
    let start =
        CUBE_POS_Z as usize * comptime![width * depth] + step * comptime![if steps_are_rows { width } else { 1 }];
    let mut vector = Float4::new(0.0);
    #[unroll]
    for lane in 0..LANES {
        if step < depth && first + lane < width {
            vector.insert(lane, matrices[start + (first + lane) * comptime![if steps_are_rows { 1 } else { depth }]]);
        }
    }
    vector
}

impl Context {
    pub fn axpby(&self, a: f32, x: &CubeTensor, b: f32, y: &CubeTensor) -> CubeTensor {
        let sum = self.empty_like(x);
        axpby::launch(&self.client, self.cubes_for(len(x)), cube_size(), arg(x), arg(y), arg(&sum), a, b);
        sum
    }

    pub fn copy(&self, source: &CubeTensor, target: &CubeTensor) {
        assert_eq!(len(source), len(target));
        copy::launch(&self.client, self.cubes_for(len(source)), cube_size(), arg(source), arg(target));
    }

    /// Overwrites the one number that has been `found` with any of `x` that is not finite.
    pub fn copy_any_non_finite(&self, x: &CubeTensor, found: &CubeTensor) {
        copy_any_non_finite::launch(&self.client, self.cubes_for(len(x)), cube_size(), arg(x), arg(found));
    }

    /// `XᵀX` for each of a stack of matrices.
    pub fn gram(&self, x: &CubeTensor) -> CubeTensor {
        let [_, rows, columns] = x.shape().dims();
        self.multiply(0.0, x, 1.0, x, Product { rows: columns, depth: rows, columns, is_gram: true })
    }

    /// `a · X + b · X·S` for each of a stack of matrices `X` and of `square` ones `S`.
    pub fn add_product(&self, a: f32, x: &CubeTensor, b: f32, square: &CubeTensor) -> CubeTensor {
        let [_, rows, columns] = x.shape().dims();
        self.multiply(a, x, b, square, Product { rows, depth: columns, columns, is_gram: false })
    }

    fn multiply(&self, a: f32, left: &CubeTensor, b: f32, right: &CubeTensor, product: Product) -> CubeTensor {
        let count = left.shape()[0];
        let result = self.empty([count, product.rows, product.columns], DType::F32);
        let cubes = grid(product.columns.div_ceil(TILE), product.rows.div_ceil(TILE), count);
        multiply::launch(&self.client, cubes, cube_size(), arg(left), arg(right), arg(&result), a, b, product);
        result
    }
}
