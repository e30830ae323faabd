//! The strip convolution and its two gradients, for kernels of any size on boards of any size.
//!
//! A cube computes a tile of rows of the [strip](strip) by a tile of output channels. For each slice of the input
//! channels it stages those rows once, with a halo, and every tap reads them there. The input's gradient is the same
//! kernel with turned weights.

mod epilogue;
mod hardware;
mod plan;
mod registers;
mod strip;
mod tensor_cores;
mod weight_gradient;
mod weights;

use burn::backend::TensorMetadata;
use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use self::epilogue::{Output, OutputLaunch};
pub use self::hardware::Fragments;
pub use self::plan::ConvPlan;
pub use self::weights::{Filter, PackedWeights, Purpose};
use super::grid;
use super::vectors::{Vector4, floor, vector_size};
use crate::gpu::context::{Context, arg, element};

/// What follows a convolution in the same launch.
#[derive(Clone, Copy, Default)]
pub struct Epilogue<'a> {
    /// In `f32`, padded to whole vectors.
    pub bias: Option<&'a CubeTensor>,
    /// A tensor with the shape and the type of the result.
    pub addend: Option<&'a CubeTensor>,
    pub relu: bool,
    /// [Room](Context::room_for_moments) for the sums of the results and of their squares over each tile.
    pub moments: Option<&'a CubeTensor>,
}

impl Context {
    /// Convolves images `x` into images of a `dtype`.
    pub fn convolve(&self, x: &CubeTensor, filter: &Filter, epilogue: Epilogue<'_>, dtype: DType) -> CubeTensor {
        let plan = filter.plan;
        let shape = plan.strip.shape;
        let [boards, height, width, inputs] = x.shape().dims();
        let y = self.empty([boards, height, width, shape.outputs], dtype);
        assert_eq!([height, width, inputs], [shape.height, shape.width, shape.inputs]);
        assert!(epilogue.addend.is_none_or(|addend| addend.shape() == y.shape() && addend.dtype == dtype));

        let output = OutputLaunch::new(
            arg(&y),
            self.optional_arg(epilogue.addend),
            self.optional_arg(epilogue.bias),
            self.optional_arg(epilogue.moments),
            epilogue.addend.is_some().into(),
            epilogue.bias.is_some().into(),
            floor(epilogue.relu),
        );
        // SAFETY: the kernel reads and writes only the cells of the `boards` and the channels of the `shape`, which the
        // tensors have been checked to have. The weights and the bias were packed for this plan, with its padding.
        unsafe {
            convolve::launch_unchecked(
                &self.client,
                grid(shape.outputs.div_ceil(plan.columns), plan.tiles(boards), 1),
                CubeDim::new_1d(plan.units() as u32),
                vector_size(shape.inputs),
                vector_size(shape.outputs),
                arg(x),
                arg(&filter.weights),
                output,
                boards,
                epilogue.moments.is_some(),
                plan,
                [x.dtype, dtype, filter.weights.dtype].map(element),
            );
        }
        y
    }

    pub fn room_for_moments(&self, x: &CubeTensor, plan: ConvPlan) -> CubeTensor {
        self.channel_rows(2 * plan.tiles(x.shape()[0]), plan.strip.shape.outputs)
    }
}

#[cube(launch_unchecked)]
fn convolve<I: Float, O: Float, W: Float, N: Size, M: Size>(
    x: &[Vector<I, N>],
    weights: &[Vector4<W>],
    mut output: Output<O, M>,
    boards: usize,
    #[comptime] measures: bool,
    #[comptime] plan: ConvPlan,
    #[define(I, O, W)] _elements: [ElemType; 3],
) {
    if comptime![plan.fragments.is_some()] {
        tensor_cores::convolve::<I, O, W, N, M>(x, weights, &mut output, boards, measures, plan);
    } else {
        registers::convolve::<I, O, W, N, M>(x, weights, &mut output, boards, measures, plan);
    }
}
