//! Each operation forwards and backwards.

use burn::backend::TensorMetadata;
use burn::backend::flex::FlexTensor;
use burn::tensor::{Shape, TensorData};
use rayon::prelude::*;

use super::Kernels;
use super::parts::{Part, numbers, vector, write_in_parts};
use crate::nn::cpu::conv::{self, ConvShape, Convolution, Finish};
use crate::nn::cpu::norm::{self, Norm, Sums};
use crate::nn::cpu::{Isa, pool};

/// What a forward pass keeps for its backward pass.
pub trait Pass: Clone + Send + std::fmt::Debug + 'static {
    /// The gradient of each input in order. That of the first may be left out unless it is `wanted`.
    fn backward(self, gradient: &[f32], wanted: bool) -> Vec<Option<FlexTensor>>;
}

#[derive(Clone, Debug)]
pub struct ConvPass {
    kernels: Kernels,
    shape: ConvShape,
    x: FlexTensor,
    weights: FlexTensor,
}

impl ConvPass {
    pub fn forward(kernels: Kernels, x: &FlexTensor, weights: &FlexTensor, padding: usize) -> (FlexTensor, Self) {
        let (x, weights) = (x.to_contiguous(), weights.to_contiguous());
        let ([images, height, width, inputs], [size, _, _, outputs]) = (x.shape().dims(), weights.shape().dims());
        let shape = ConvShape { height, width, size, padding, inputs, outputs };
        let convolution = Convolution::new(kernels.isa, kernels.precision, shape, numbers(&weights));
        let (y, _) = write_in_parts([images, height, width, outputs].into(), |part, y| {
            convolution.apply(part.of(numbers(&x)), y, Finish::default());
        });
        (y, Self { kernels, shape, x, weights })
    }
}

impl Pass for ConvPass {
    fn backward(self, dy: &[f32], wanted: bool) -> Vec<Option<FlexTensor>> {
        let Kernels { isa, precision } = self.kernels;
        let (backward, x) = (conv::Backward::new(isa, precision, self.shape, numbers(&self.weights)), numbers(&self.x));
        let (dx, parts) =
            write_in_parts(self.x.shape(), |part, dx| backward.apply(part.of(x), part.of(dy), wanted.then_some(dx)));
        let sum = parts.into_iter().reduce(|mut sum, part| {
            sum.iter_mut().zip(part).for_each(|(sum, more)| *sum += more);
            sum
        });
        vec![wanted.then_some(dx), sum.map(|sum| FlexTensor::from_data(TensorData::new(sum, self.weights.shape())))]
    }
}

#[derive(Clone, Debug)]
pub struct NormPass {
    pub norm: Norm,
    x: FlexTensor,
    y: FlexTensor,
}

impl NormPass {
    pub fn forward(
        isa: Isa,
        x: &FlexTensor,
        scale: &FlexTensor,
        shift: &FlexTensor,
        skip: Option<&FlexTensor>,
        relu: bool,
    ) -> (FlexTensor, Self) {
        let (x, scale, shift, skip) =
            (x.to_contiguous(), scale.to_contiguous(), shift.to_contiguous(), skip.map(FlexTensor::to_contiguous));
        let [images, height, width, channels] = x.shape().dims();
        let sums = Part::all(images).map(|part| norm::moments(isa, part.of(numbers(&x)), channels)).collect();
        let norm = Norm::new(isa, total(sums), images * height * width, numbers(&scale), numbers(&shift), relu);
        let (y, _) = write_in_parts(x.shape(), |part, y| {
            norm.apply(part.of(numbers(&x)), skip.as_ref().map(|skip| part.of(numbers(skip))), y);
        });
        (y.clone(), Self { norm, x, y })
    }
}

impl Pass for NormPass {
    fn backward(self, dy: &[f32], _: bool) -> Vec<Option<FlexTensor>> {
        let (norm, x, y) = (&self.norm, numbers(&self.x), numbers(&self.y));
        let unrectify = |part: Part, g: &mut [f32]| norm.unrectify(part.of(x), part.of(y), part.of(dy), g);
        let (passed, sums) = write_in_parts(self.x.shape(), unrectify);
        let gradient = norm.gradient(total(sums));
        let (dx, _) = write_in_parts(self.x.shape(), |part, dx| {
            norm.input_gradient(&gradient, part.of(x), part.of(numbers(&passed)), dx);
        });
        [dx, vector(gradient.scale), vector(gradient.shift), passed].map(Some).into()
    }
}

#[derive(Clone, Debug)]
pub struct PoolPass {
    isa: Isa,
    x: FlexTensor,
    y: FlexTensor,
}

impl PoolPass {
    pub fn forward(isa: Isa, x: &FlexTensor) -> (FlexTensor, Self) {
        let x = x.to_contiguous();
        let [images, height, width, channels] = x.shape().dims();
        let (y, _) = write_in_parts([images, 1, 1, 2 * channels].into(), |part, y| {
            pool::pool(isa, height * width, channels, part.of(numbers(&x)), y);
        });
        (y.clone(), Self { isa, x, y })
    }
}

impl Pass for PoolPass {
    fn backward(self, dy: &[f32], _: bool) -> Vec<Option<FlexTensor>> {
        let ([_, height, width, channels], x, y) = (self.x.shape().dims(), numbers(&self.x), numbers(&self.y));
        let (dx, _) = write_in_parts(self.x.shape(), |part, dx| {
            pool::pool_gradient(self.isa, height * width, channels, part.of(x), part.of(y), part.of(dy), dx);
        });
        vec![Some(dx)]
    }
}

#[derive(Clone, Debug)]
pub struct BiasPass {
    isa: Isa,
    shape: Shape,
}

impl BiasPass {
    pub fn forward(isa: Isa, x: &FlexTensor, bias: &FlexTensor) -> (FlexTensor, Self) {
        let (x, bias) = (x.to_contiguous(), bias.to_contiguous());
        let [_, _, _, channels] = x.shape().dims();
        let (y, _) = write_in_parts(x.shape(), |part, y| {
            pool::add_bias(isa, channels, part.of(numbers(&x)), part.of(numbers(&bias)), y);
        });
        (y, Self { isa, shape: x.shape() })
    }
}

impl Pass for BiasPass {
    fn backward(self, dy: &[f32], _: bool) -> Vec<Option<FlexTensor>> {
        let [images, _, _, channels] = self.shape.dims();
        let (dx, _) = write_in_parts(self.shape, |part, dx| dx.copy_from_slice(part.of(dy)));
        let (of_bias, _) = write_in_parts([images, 1, 1, channels].into(), |part, sums| {
            pool::bias_gradient(self.isa, channels, part.of(dy), sums);
        });
        vec![Some(dx), Some(of_bias)]
    }
}

fn total(parts: Vec<Sums>) -> Sums {
    parts.into_iter().reduce(Sums::merge).expect("a batch is not empty")
}
