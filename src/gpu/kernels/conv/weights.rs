//! A layer's weights, packed on the device so that a convolution can load whole fragments straight from memory.

use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use super::hardware::Hardware;
use super::plan::ConvPlan;
use crate::gpu::context::{Context, arg, element, len};
use crate::gpu::kernels::cube_size;
use crate::gpu::kernels::norm::{Places, inverse_deviation, places};
use crate::gpu::kernels::vectors::{Float4, LANES, Vector4, read_parameter};
use crate::nn::cpu::conv::ConvShape;
use crate::nn::flat::Layer;
use crate::nn::graph::NORM_EPSILON;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// Batch norm is folded into the weights and the bias.
    Play,
    /// Before batch norm the bias takes away the running mean, so that a large mean cannot drown the variance.
    Training,
}

pub struct PackedWeights {
    pub forward: Filter,
    pub bias: CubeTensor,
    /// The weights turned half round, with inputs and outputs exchanged, if the layer's input needs a gradient.
    pub adjoint: Option<Filter>,
}

/// Weights, and the plan that they are packed for.
pub struct Filter {
    pub plan: ConvPlan,
    pub(super) weights: CubeTensor,
}

/// The layout `[tap, input / depth, output, input % depth]`, with the channels padded by zeros to whole tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Packing {
    shape: ConvShape,
    inputs: usize,
    pub outputs: usize,
    depth: usize,
}

/// What becomes of a layer's batch norm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Norm {
    Absent,
    Folded,
    Measured,
}

impl Packing {
    pub fn of(plan: ConvPlan) -> Self {
        let shape = plan.strip.shape;
        Self {
            shape,
            inputs: shape.inputs.next_multiple_of(plan.slice),
            outputs: shape.outputs.next_multiple_of(plan.columns),
            depth: plan.fragments.map_or(1, |fragment| fragment.depth),
        }
    }

    fn len(self) -> usize {
        self.shape.size * self.shape.size * self.inputs * self.outputs
    }
}

#[cube]
pub fn packed_index(tap: usize, input: usize, output: usize, #[comptime] packing: Packing) -> usize {
    let row = tap * comptime![packing.inputs / packing.depth] + input / packing.depth;
    (row * packing.outputs + output) * packing.depth + input % packing.depth
}

/// A thread writes one vector of each output.
#[cube(launch)]
fn pack<W: Float>(
    parameters: &[f32],
    forward: &mut [Vector4<W>],
    adjoint: &mut [Vector4<W>],
    bias: &mut [Float4],
    places: Places,
    #[comptime] norm: Norm,
    #[comptime] forward_packing: Packing,
    #[comptime] adjoint_packing: Option<Packing>,
    #[define(W)] _element: ElemType,
) {
    if ABSOLUTE_POS < forward.len() {
        let folds = comptime![norm == Norm::Folded];
        forward[ABSOLUTE_POS] =
            Vector4::<W>::cast_from(own_weights(parameters, &places, false, folds, forward_packing));
    }
    if comptime![adjoint_packing.is_some()] {
        let packing = comptime![adjoint_packing.expect("it is there")];
        if ABSOLUTE_POS < adjoint.len() {
            adjoint[ABSOLUTE_POS] = Vector4::<W>::cast_from(own_weights(parameters, &places, true, false, packing));
        }
    }
    if ABSOLUTE_POS < bias.len() {
        bias[ABSOLUTE_POS] = own_bias(parameters, &places, norm, comptime![forward_packing.shape.outputs]);
    }
}

/// The reverse of [`packed_index`], for each lane of this thread's vector.
#[cube]
fn own_weights(
    parameters: &[f32],
    places: &Places,
    #[comptime] is_adjoint: bool,
    #[comptime] folds: bool,
    #[comptime] packing: Packing,
) -> Float4 {
    let shape = comptime![packing.shape];
    let rows_per_tap = comptime![packing.inputs / packing.depth];
    let mut vector = Float4::new(0.0);
    #[unroll]
    for lane in 0..LANES {
        let index = ABSOLUTE_POS * LANES + lane;
        let row = index / comptime![packing.depth * packing.outputs];
        let tap = row / rows_per_tap;
        let input = row % rows_per_tap * packing.depth + index % packing.depth;
        let output = index / packing.depth % packing.outputs;
        if input < shape.inputs && output < shape.outputs {
            let at = if is_adjoint {
                let turned = comptime![shape.size * shape.size - 1].runtime() - tap;
                (turned * shape.outputs + output) * shape.inputs + input
            } else {
                (tap * shape.inputs + input) * shape.outputs + output
            };
            let mut weight = parameters[places.weights + at];
            if folds {
                weight *=
                    parameters[places.scale + output] / (parameters[places.variance + output] + NORM_EPSILON).sqrt();
            }
            vector.insert(lane, weight);
        }
    }
    vector
}

#[cube]
fn own_bias(parameters: &[f32], places: &Places, #[comptime] norm: Norm, #[comptime] channels: usize) -> Float4 {
    let channel = ABSOLUTE_POS * LANES;
    let mut bias = read_parameter(parameters, places.bias, channel, channels);
    if comptime![norm == Norm::Folded] {
        let variance = read_parameter(parameters, places.variance, channel, channels);
        let gain = read_parameter(parameters, places.scale, channel, channels) * inverse_deviation(variance);
        bias -= gain * read_parameter(parameters, places.mean, channel, channels);
    }
    if comptime![norm == Norm::Measured] {
        bias = Float4::new(0.0) - read_parameter(parameters, places.mean, channel, channels);
    }
    bias
}

impl Context {
    /// Packs a `layer`'s part of the flat `parameters`, in one launch.
    pub fn pack_weights(
        &self,
        layer: &Layer,
        parameters: &CubeTensor,
        hardware: Hardware,
        purpose: Purpose,
    ) -> PackedWeights {
        let dtype = if hardware.fragments.is_some() { DType::F16 } else { DType::F32 };
        let filter = |shape| {
            let plan = ConvPlan::new(shape, hardware);
            Filter { plan, weights: self.empty([Packing::of(plan).len()], dtype) }
        };
        let forward = filter(layer.shape);
        let adjoint = (purpose == Purpose::Training && !layer.is_first).then(|| filter(layer.shape.adjoint()));
        let bias = self.channel_rows(1, layer.shape.outputs);
        let longest = adjoint.iter().map(|adjoint| len(&adjoint.weights)).fold(len(&forward.weights), usize::max);
        let norm = match purpose {
            _ if layer.norm.is_none() => Norm::Absent,
            Purpose::Play => Norm::Folded,
            Purpose::Training => Norm::Measured,
        };
        pack::launch(
            &self.client,
            self.cubes_for(longest / LANES),
            cube_size(),
            arg(parameters),
            arg(&forward.weights),
            self.optional_arg(adjoint.as_ref().map(|adjoint| &adjoint.weights)),
            arg(&bias),
            places(layer),
            norm,
            Packing::of(forward.plan),
            adjoint.as_ref().map(|adjoint| Packing::of(adjoint.plan)),
            element(dtype),
        );
        PackedWeights { forward, bias, adjoint }
    }
}
