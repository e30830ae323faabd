//! A convolution's tile on tensor cores. Each plane keeps a rectangle of fragments.

use cubecl::cmma::{self, Matrix, MatrixIdent, MatrixLayout};
use cubecl::prelude::*;

use super::epilogue::{Moments, Output, own_column};
use super::hardware::Fragments;
use super::plan::ConvPlan;
use super::strip::{find_cells, first_input_row, stage, tap_offset};
use super::weights::{Packing, packed_index};
use crate::gpu::kernels::vectors::{Float4, LANES, Vector4};

/// The bytes at a multiple of which a tile of fragments begins.
pub const ALIGNMENT: usize = 32;

#[cube]
pub fn convolve<I: Float, O: Float, W: Float, N: Size, M: Size>(
    x: &[Vector<I, N>],
    weights: &[Vector4<W>],
    output: &mut Output<O, M>,
    boards: usize,
    #[comptime] measures: bool,
    #[comptime] plan: ConvPlan,
) {
    let fragment = comptime![plan.fragments.expect("the plan is for tensor cores")];
    let strip = comptime![plan.strip];
    let tile = comptime![plan.input_tile()];
    let units = comptime![plan.units()];
    let mut staged = Shared::<[Vector4<W>]>::new_aligned_slice(comptime![tile.vectors()], ALIGNMENT);
    let mut cells = Shared::<[u32]>::new_slice(comptime![tile.rows]);

    let sums = zeros(comptime![fragments_down(plan) * fragments_across(plan)], fragment);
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
            stage::<I, N, W>(x, &cells, slice * plan.slice, &mut staged, comptime![strip.shape.inputs], tile, units);
            sync_cube();
            if multiplies(plan) {
                for tap in 0..comptime![strip.taps()] {
                    multiply_tap::<W>(&staged, weights, &sums, band, tap, slice, plan);
                }
            }
            sync_cube();
        }
    }
    finish::<O, M>(&sums, output, boards, measures, plan);
}

/// The sides of a plane's rectangle.
fn fragments_down(plan: ConvPlan) -> usize {
    plan.fragments.map_or(0, |fragment| plan.rows / plan.down / fragment.rows)
}

fn fragments_across(plan: ConvPlan) -> usize {
    plan.fragments.map_or(0, |fragment| plan.columns / plan.across / fragment.columns)
}

/// Whether this plane has a rectangle.
#[cube]
fn multiplies(#[comptime] plan: ConvPlan) -> bool {
    (PLANE_POS as usize) < comptime![plan.down * plan.across]
}

/// Where this plane's rectangle begins among its cube's columns.
#[cube]
fn first_column(#[comptime] plan: ConvPlan) -> usize {
    PLANE_POS as usize % plan.across * comptime![plan.columns / plan.across]
}

#[cube]
fn multiply_tap<W: Float>(
    staged: &[Vector4<W>],
    weights: &[Vector4<W>],
    sums: &Sequence<Matrix<f32>>,
    band: usize,
    tap: usize,
    slice: usize,
    #[comptime] plan: ConvPlan,
) {
    let fragment = comptime![plan.fragments.expect("the plan is for tensor cores")];
    let stride = comptime![plan.input_tile().stride()];
    let across = comptime![fragments_across(plan)];
    let top = PLANE_POS as usize / plan.across * comptime![plan.rows / plan.down] + tap_offset(tap, plan.strip);
    let column = CUBE_POS_X as usize * plan.columns + first_column(plan);
    let first_weight = packed_index(
        band * comptime![plan.strip.taps()] + tap,
        slice * plan.slice,
        column,
        comptime![Packing::of(plan)],
    );
    #[unroll]
    for step in 0..comptime![plan.slice / fragment.depth] {
        let mut columns = Sequence::<Matrix<Vector4<W>>>::new();
        #[unroll]
        for j in 0..across {
            let at =
                first_weight + comptime![(step * Packing::of(plan).outputs + j * fragment.columns) * fragment.depth];
            columns.push(load::<W>(weights, at, fragment.depth, MatrixIdent::B, MatrixLayout::ColMajor, fragment));
        }
        #[unroll]
        for i in 0..comptime![fragments_down(plan)] {
            let at = top * stride + comptime![i * fragment.rows * stride + step * fragment.depth];
            let rows = load::<W>(staged, at, stride, MatrixIdent::A, MatrixLayout::RowMajor, fragment);
            #[unroll]
            for j in 0..across {
                let sum = sums.index(comptime![i * across + j]);
                cmma::execute(&rows, columns.index(j), sum, sum);
            }
        }
    }
}

/// Which thread holds which number of a fragment is hidden, so the sums pass through shared memory, with one row of
/// fragments from each plane at a time.
#[cube]
fn finish<O: Float, M: Size>(
    sums: &Sequence<Matrix<f32>>,
    output: &mut Output<O, M>,
    boards: usize,
    #[comptime] measures: bool,
    #[comptime] plan: ConvPlan,
) {
    let fragment = comptime![plan.fragments.expect("the plan is for tensor cores")];
    let spill = comptime![plan.spill_tile()];
    let stride = comptime![spill.stride()];
    let across = comptime![fragments_across(plan)];
    let sharers = comptime![plan.units() / (plan.columns / LANES)];
    let mut scratch = Shared::<[Float4]>::new_aligned_slice(comptime![plan.scratch_vectors()], ALIGNMENT);
    let corner = PLANE_POS as usize / plan.across * comptime![fragment.rows * stride] + first_column(plan);
    let share = UNIT_POS as usize / comptime![plan.columns / LANES];

    let mut moments = Moments::zero();
    #[unroll]
    for i in 0..comptime![fragments_down(plan)] {
        if multiplies(plan) {
            #[unroll]
            for j in 0..across {
                store(&mut scratch, corner + j * fragment.columns, stride, sums.index(comptime![i * across + j]));
            }
        }
        sync_cube();
        if share < sharers {
            for spilled in range_stepped(share, spill.rows, sharers) {
                let plane_top = spilled / fragment.rows * comptime![plan.rows / plan.down];
                let row = plane_top + i * fragment.rows + spilled % fragment.rows;
                output.finish(
                    row,
                    scratch[spilled * comptime![stride / LANES] + own_column(plan)],
                    boards,
                    &mut moments,
                    plan,
                );
            }
        }
        sync_cube();
    }
    if measures {
        output.write_moments(&moments, &mut scratch, plan);
    }
}

/// So many accumulators.
#[cube]
pub fn zeros(#[comptime] count: usize, #[comptime] fragment: Fragments) -> Sequence<Matrix<f32>> {
    let mut sums = Sequence::<Matrix<f32>>::new();
    #[unroll]
    for _ in 0..count {
        sums.push(Matrix::<f32>::from_value(
            MatrixIdent::Accumulator,
            fragment.rows,
            fragment.columns,
            fragment.depth,
            MatrixLayout::Undefined,
            0.0,
        ));
    }
    sums
}

/// The fragment that begins `at` a number of a matrix.
#[cube]
pub fn load<W: Float>(
    matrix: &[Vector4<W>],
    at: usize,
    #[comptime] stride: usize,
    #[comptime] operand: MatrixIdent,
    #[comptime] layout: MatrixLayout,
    #[comptime] fragment: Fragments,
) -> Matrix<Vector4<W>> {
    Matrix::<Vector4<W>>::from_slice(
        operand,
        fragment.rows,
        fragment.columns,
        fragment.depth,
        layout,
        &matrix[at / LANES..matrix.len()],
        comptime![stride as u32],
    )
}

#[cube]
pub fn store(matrix: &mut [Float4], at: usize, #[comptime] stride: usize, sums: &Matrix<f32>) {
    let end = matrix.len();
    cmma::store(&mut matrix[at / LANES..end], sums, comptime![stride as u32], MatrixLayout::RowMajor);
}
