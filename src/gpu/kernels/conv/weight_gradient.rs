//! The gradient of a convolution's weights: for each tap, the input's rows transposed, times the output's gradient.
//!
//! A cube stages both once for all taps of a band, over one part of the strip. A second launch adds up the parts,
//! which are `[part, tap, input, output]` with the channels padded to whole tiles.

use burn::backend::TensorMetadata;
use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::cmma::{self, Matrix, MatrixIdent, MatrixLayout};
use cubecl::prelude::*;

use super::hardware::Hardware;
use super::plan::{GradientPlan, TEAM_SIDE};
use super::strip::{find_cells, first_input_row, stage, tap_offset};
use super::tensor_cores::{ALIGNMENT, load, store, zeros};
use crate::gpu::context::{Context, arg, element};
use crate::gpu::kernels::reduce::cube_sum;
use crate::gpu::kernels::vectors::{Float4, LANES, Vector4, add_gradient, vector_size};
use crate::gpu::kernels::{UNITS, cube_size, grid};
use crate::nn::flat::Layer;

/// A thread of the second launch adds up about this many parts.
const PARTS_PER_THREAD: usize = 16;

/// Each cube goes through so many `chunks` of the strip's rows.
#[cube(launch_unchecked)]
fn partial_gradients<X: Float, D: Float, S: Float, N: Size, M: Size>(
    x: &[Vector<X, N>],
    dy: &[Vector<D, M>],
    parts: &mut [Float4],
    boards: usize,
    chunks: usize,
    #[comptime] plan: GradientPlan,
    #[define(X, D, S)] _elements: [ElemType; 3],
) {
    let mut tiles = Tiles::<S>::new(plan);
    if comptime![plan.fragments.is_some()] {
        let fragment = comptime![plan.fragments.expect("it is there")];
        let sums = zeros(comptime![plan.inputs / fragment.rows * (plan.outputs / fragment.columns)], fragment);
        let multiplies = (PLANE_POS as usize) < comptime![plan.teams()];
        for chunk in 0..chunks {
            stage_chunk::<X, D, S, N, M>(x, dy, &mut tiles, CUBE_POS_Z as usize * chunks + chunk, boards, plan);
            if multiplies {
                multiply_fragments::<S>(&tiles, &sums, plan);
            }
        }
        if multiplies {
            store_fragments(&sums, parts, plan);
        }
    } else {
        let len = comptime![plan.inputs / TEAM_SIDE * vectors_per_thread(plan)];
        let mut sums = Array::<Float4>::new(len);
        #[unroll]
        for index in 0..len {
            sums[index] = Float4::new(0.0);
        }
        for chunk in 0..chunks {
            stage_chunk::<X, D, S, N, M>(x, dy, &mut tiles, CUBE_POS_Z as usize * chunks + chunk, boards, plan);
            multiply_in_registers::<S>(&tiles, &mut sums, plan);
        }
        store_registers(&sums, parts, plan);
    }
}

/// A chunk of the input and of the output's gradient, each with its table of cells.
#[derive(CubeType)]
struct Tiles<S: Float> {
    inputs: Shared<[Vector4<S>]>,
    input_cells: Shared<[u32]>,
    outputs: Shared<[Vector4<S>]>,
    output_cells: Shared<[u32]>,
}

#[cube]
impl<S: Float> Tiles<S> {
    fn new(#[comptime] plan: GradientPlan) -> Tiles<S> {
        Tiles::<S> {
            inputs: Shared::<[Vector4<S>]>::new_aligned_slice(comptime![plan.input_tile().vectors()], ALIGNMENT),
            input_cells: Shared::<[u32]>::new_slice(comptime![plan.input_tile().rows]),
            outputs: Shared::<[Vector4<S>]>::new_aligned_slice(comptime![plan.output_tile().vectors()], ALIGNMENT),
            output_cells: Shared::<[u32]>::new_slice(comptime![plan.rows]),
        }
    }
}

/// This cube's first input channel, its first output channel, and its band.
#[cube]
fn first_input(#[comptime] plan: GradientPlan) -> usize {
    CUBE_POS_X as usize * plan.inputs
}

#[cube]
fn first_output(#[comptime] plan: GradientPlan) -> usize {
    CUBE_POS_Y as usize % comptime![plan.output_tiles()] * plan.outputs
}

#[cube]
fn own_band(#[comptime] plan: GradientPlan) -> usize {
    CUBE_POS_Y as usize / comptime![plan.output_tiles()]
}

/// The first barrier also waits for the products of the chunk before, which read the tiles but not the tables.
#[cube]
fn stage_chunk<X: Float, D: Float, S: Float, N: Size, M: Size>(
    x: &[Vector<X, N>],
    dy: &[Vector<D, M>],
    tiles: &mut Tiles<S>,
    chunk: usize,
    boards: usize,
    #[comptime] plan: GradientPlan,
) {
    let strip = comptime![plan.strip];
    let shape = comptime![strip.shape];
    let units = comptime![plan.units()];
    let input_tile = comptime![plan.input_tile()];
    let output_tile = comptime![plan.output_tile()];
    let top = chunk * plan.rows;
    find_cells(&mut tiles.input_cells, first_input_row(top, own_band(plan), strip), boards, input_tile, strip, units);
    find_cells(&mut tiles.output_cells, top, boards, output_tile, strip, units);
    sync_cube();
    stage::<X, N, S>(x, &tiles.input_cells, first_input(plan), &mut tiles.inputs, shape.inputs, input_tile, units);
    stage::<D, M, S>(
        dy,
        &tiles.output_cells,
        first_output(plan),
        &mut tiles.outputs,
        shape.outputs,
        output_tile,
        units,
    );
    sync_cube();
}

/// Where a `team`'s tile begins among the numbers of all parts.
#[cube]
fn corner(team: usize, #[comptime] plan: GradientPlan) -> usize {
    let taps = comptime![plan.strip.taps()];
    let part = CUBE_POS_Z as usize * plan.splits + team / taps;
    let tap = (part * comptime![plan.strip.bands()] + own_band(plan)) * taps + team % taps;
    (tap * comptime![plan.padded_inputs()] + first_input(plan)) * comptime![plan.padded_outputs()] + first_output(plan)
}

#[cube]
fn multiply_fragments<S: Float>(tiles: &Tiles<S>, sums: &Sequence<Matrix<f32>>, #[comptime] plan: GradientPlan) {
    let fragment = comptime![plan.fragments.expect("the plan is for tensor cores")];
    let input_stride = comptime![plan.input_tile().stride()];
    let output_stride = comptime![plan.output_tile().stride()];
    let across = comptime![plan.outputs / fragment.columns];
    let taps = comptime![plan.strip.taps()];
    let team = PLANE_POS as usize;
    let offset = tap_offset(team % taps, plan.strip);
    for row in range_stepped(team / taps * fragment.depth, plan.rows, comptime![plan.splits * fragment.depth]) {
        let mut columns = Sequence::<Matrix<Vector4<S>>>::new();
        #[unroll]
        for j in 0..across {
            let at = row * output_stride + j * fragment.columns;
            columns.push(load::<S>(
                &tiles.outputs,
                at,
                output_stride,
                MatrixIdent::B,
                MatrixLayout::RowMajor,
                fragment,
            ));
        }
        #[unroll]
        for i in 0..comptime![plan.inputs / fragment.rows] {
            let at = (row + offset) * input_stride + i * fragment.rows;
            let rows = load::<S>(&tiles.inputs, at, input_stride, MatrixIdent::A, MatrixLayout::ColMajor, fragment);
            #[unroll]
            for j in 0..across {
                let sum = sums.index(comptime![i * across + j]);
                cmma::execute(&rows, columns.index(j), sum, sum);
            }
        }
    }
}

#[cube]
fn store_fragments(sums: &Sequence<Matrix<f32>>, parts: &mut [Float4], #[comptime] plan: GradientPlan) {
    let fragment = comptime![plan.fragments.expect("the plan is for tensor cores")];
    let stride = comptime![plan.padded_outputs()];
    let across = comptime![plan.outputs / fragment.columns];
    let corner = corner(PLANE_POS as usize, plan);
    #[unroll]
    for index in 0..comptime![plan.inputs / fragment.rows * across] {
        let offset = comptime![index / across * fragment.rows * stride + index % across * fragment.columns];
        store(parts, corner + offset, stride, sums.index(index));
    }
}

/// The vectors of outputs that a thread keeps for each of its inputs.
fn vectors_per_thread(plan: GradientPlan) -> usize {
    plan.outputs / TEAM_SIDE / LANES
}

/// This thread's team, and its first input and first output within the team's tile.
#[cube]
fn own_team() -> usize {
    UNIT_POS as usize / comptime![TEAM_SIDE * TEAM_SIDE]
}

#[cube]
fn own_input(#[comptime] plan: GradientPlan) -> usize {
    UNIT_POS as usize / TEAM_SIDE % TEAM_SIDE * comptime![plan.inputs / TEAM_SIDE]
}

#[cube]
fn own_output(#[comptime] plan: GradientPlan) -> usize {
    UNIT_POS as usize % TEAM_SIDE * comptime![plan.outputs / TEAM_SIDE]
}

#[cube]
fn multiply_in_registers<S: Float>(tiles: &Tiles<S>, sums: &mut Array<Float4>, #[comptime] plan: GradientPlan) {
    let across = comptime![vectors_per_thread(plan)];
    let taps = comptime![plan.strip.taps()];
    let offset = tap_offset(own_team() % taps, plan.strip);
    for row in range_stepped(own_team() / taps, plan.rows, plan.splits) {
        let inputs = ((row + offset) * comptime![plan.input_tile().stride()] + own_input(plan)) / LANES;
        let outputs = (row * comptime![plan.output_tile().stride()] + own_output(plan)) / LANES;
        #[unroll]
        for i in 0..comptime![plan.inputs / TEAM_SIDE / LANES] {
            let factors = Float4::cast_from(tiles.inputs[inputs + i]);
            #[unroll]
            for j in 0..across {
                let terms = Float4::cast_from(tiles.outputs[outputs + j]);
                #[unroll]
                for lane in 0..LANES {
                    let index = comptime![(i * LANES + lane) * across + j];
                    sums[index] = fma(Float4::new(factors.extract(lane)), terms, sums[index]);
                }
            }
        }
    }
}

#[cube]
fn store_registers(sums: &Array<Float4>, parts: &mut [Float4], #[comptime] plan: GradientPlan) {
    let stride = comptime![plan.padded_outputs()];
    let across = comptime![vectors_per_thread(plan)];
    let corner = (corner(own_team(), plan) + own_input(plan) * stride + own_output(plan)) / LANES;
    #[unroll]
    for index in 0..comptime![plan.inputs / TEAM_SIDE * across] {
        parts[corner + comptime![index / across * stride / LANES + index % across]] = sums[index];
    }
}

/// Adds the sum of the `parts` to the flat `gradient` from its `start` on. Each vector has so many `sharers`.
#[cube(launch)]
fn add_parts(
    parts: &[Float4],
    gradient: &mut [f32],
    start: usize,
    #[comptime] sharers: usize,
    #[comptime] plan: GradientPlan,
) {
    let shape = comptime![plan.strip.shape];
    let part_vectors = comptime![part_len(plan) / LANES];
    let width = comptime![UNITS / sharers];
    let share = UNIT_POS as usize / width;
    let vector = CUBE_POS * width + UNIT_POS as usize % width;
    let mut sum = Float4::new(0.0);
    if vector < part_vectors {
        for at in range_stepped(share * part_vectors + vector, parts.len(), comptime![sharers * part_vectors]) {
            sum += parts[at];
        }
    }
    let mut scratch = Shared::<[Float4]>::new_slice(UNITS);
    let total = cube_sum(sum, &mut scratch, width, UNITS);

    let row = vector * LANES / comptime![plan.padded_outputs()];
    let tap = row / comptime![plan.padded_inputs()];
    let input = row % comptime![plan.padded_inputs()];
    let output = vector * LANES % comptime![plan.padded_outputs()];
    if share == 0 && vector < part_vectors && input < shape.inputs {
        add_gradient(gradient, start + (tap * shape.inputs + input) * shape.outputs, output, total, shape.outputs);
    }
}

fn part_len(plan: GradientPlan) -> usize {
    plan.strip.bands() * plan.strip.taps() * plan.padded_inputs() * plan.padded_outputs()
}

impl Context {
    /// Adds to the flat `gradient` that of a `layer`'s weights, from its input `x` and the gradient `dy` of its sums.
    pub fn add_weight_gradient(
        &self,
        layer: &Layer,
        x: &CubeTensor,
        dy: &CubeTensor,
        hardware: Hardware,
        gradient: &CubeTensor,
    ) {
        let shape = layer.shape;
        let plan = GradientPlan::new(shape, hardware);
        let boards = x.shape()[0];
        assert_eq!(x.shape().dims(), [boards, shape.height, shape.width, shape.inputs]);
        assert_eq!(dy.shape().dims(), [boards, shape.height, shape.width, shape.outputs]);

        let all_chunks = (boards * plan.strip.period()).div_ceil(plan.rows);
        // With two, even the small batch of the check at the start uses its tiles again, as every real one does.
        let chunks = all_chunks.div_ceil(plan.max_parts()).max(2);
        let cubes_deep = all_chunks.div_ceil(chunks);
        let parts = self.empty([cubes_deep * plan.splits, part_len(plan)], DType::F32);
        let staged = if plan.fragments.is_some() { DType::F16 } else { DType::F32 };
        // SAFETY: the kernel reads only the cells of the `boards` and the channels of the `shape`, which the tensors
        // have been checked to have. Each team writes its own tile of one of the `parts`.
        unsafe {
            partial_gradients::launch_unchecked(
                &self.client,
                grid(plan.input_tiles(), plan.output_tiles() * plan.strip.bands(), cubes_deep),
                CubeDim::new_1d(plan.units() as u32),
                vector_size(shape.inputs),
                vector_size(shape.outputs),
                arg(x),
                arg(dy),
                arg(&parts),
                boards,
                chunks,
                plan,
                [x.dtype, dy.dtype, staged].map(element),
            );
        }

        let sharers =
            (plan.max_parts() * plan.splits).div_ceil(PARTS_PER_THREAD).next_power_of_two().min(UNITS / LANES);
        let cubes = self.cubes_for(part_len(plan) / LANES * sharers);
        add_parts::launch(
            &self.client,
            cubes,
            cube_size(),
            arg(&parts),
            arg(gradient),
            layer.weights.start,
            sharers,
            plan,
        );
    }
}
