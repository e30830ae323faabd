//! A layer with its weights packed for the strip convolution, which play and training share.

use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;

use super::context::Context;
use super::kernels::{ConvPlan, Epilogue, MAX_CUBES, PackedWeights, Purpose};
use crate::nn::Precision;
use crate::nn::flat::{FlatNetwork, Layer};

pub struct PackedLayer {
    pub layer: Layer,
    pub weights: PackedWeights,
    /// The type of its output. Only what batch norm keeps within bounds is stored in `f16`, so logits never are.
    dtype: DType,
}

impl PackedLayer {
    pub fn new(
        context: &Context,
        layer: Layer,
        parameters: &CubeTensor,
        precision: Precision,
        purpose: Purpose,
    ) -> Self {
        Self {
            weights: context.pack_weights(&layer, parameters, context.hardware(precision), purpose),
            dtype: if precision == Precision::F16 && layer.norm.is_some() { DType::F16 } else { DType::F32 },
            layer,
        }
    }

    /// The whole layer in one launch. Any batch norm must have been folded into the weights.
    pub fn apply(&self, context: &Context, x: &CubeTensor, skip: Option<&CubeTensor>) -> CubeTensor {
        let epilogue = Epilogue { bias: Some(&self.weights.bias), addend: skip, relu: self.layer.relu, moments: None };
        context.convolve(x, &self.weights.forward, epilogue, self.dtype)
    }

    /// The input of batch norm, and its moments over each tile.
    pub fn measure(&self, context: &Context, x: &CubeTensor) -> [CubeTensor; 2] {
        let moments = context.room_for_moments(x, self.weights.forward.plan);
        let epilogue = Epilogue { bias: Some(&self.weights.bias), moments: Some(&moments), ..Epilogue::default() };
        [context.convolve(x, &self.weights.forward, epilogue, self.dtype), moments]
    }
}

/// The most positions that can pass through a `network` together.
pub fn max_positions(context: &Context, network: &FlatNetwork, precision: Precision) -> usize {
    let hardware = context.hardware(precision);
    let shapes = network.layers().flat_map(|(_, layer)| [layer.shape, layer.shape.adjoint()]);
    let by_cubes = shapes.map(|shape| ConvPlan::new(shape, hardware).max_boards());
    let by_memory = network.graph().nodes.iter().map(|node| context.max_len() / node.len());
    by_cubes.chain(by_memory).fold(MAX_CUBES, usize::min)
}
