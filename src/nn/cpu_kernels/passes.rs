//! Each custom operation on the CPU, forwards and backwards.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::backend::{Flex, TensorMetadata};

use super::CpuKernels;
use super::tensors::{contiguous, numbers, sums, write};
use crate::nn::autodiff::{Pass, Passes, accumulate};
use crate::nn::cpu::conv::{self, Convolution, Finish};
use crate::nn::cpu::norm::{self, Norm};
use crate::nn::cpu::{Isa, pool};
use crate::nn::flat::{FlatNetwork, Layer, NormPlaces};
use crate::nn::graph::NodeId;
use crate::threads::in_parallel;

pub struct CpuPasses {
    isa: Isa,
    layers: BTreeMap<NodeId, Arc<PreparedLayer>>,
}

/// A layer with its weights transformed, once for all parts of a batch.
struct PreparedLayer {
    isa: Isa,
    layer: Layer,
    parameters: FlexTensor,
    forward: Convolution,
    backward: conv::Backward,
}

/// What batch norm keeps for its backward pass.
struct Normalised {
    norm: Norm,
    input: FlexTensor,
}

impl CpuPasses {
    pub fn new(kernels: CpuKernels, network: &FlatNetwork, parameters: &FlexTensor) -> Self {
        let prepare = |(node, layer)| (node, Arc::new(PreparedLayer::new(kernels, layer, parameters)));
        Self { isa: kernels.isa, layers: in_parallel(network.layers().collect(), prepare).into_iter().collect() }
    }
}

impl Passes for CpuPasses {
    type Backend = Flex;
    type Tensor = FlexTensor;

    fn layer(&self, node: NodeId, x: &FlexTensor, skip: Option<&FlexTensor>) -> Pass<FlexTensor> {
        let layer = Arc::clone(&self.layers[&node]);
        let x = contiguous(x);
        let (y, normalised) = layer.forward(&x, skip.map(contiguous).as_ref().map(numbers));
        let output = y.clone();
        let pullback = move |dy: FlexTensor, gradients: &mut [Option<FlexTensor>]| {
            let [of_parameters, of_x, of_skip @ ..] = gradients else {
                unreachable!("a layer has two inputs or three")
            };
            let of_parameters = sums(of_parameters, &layer.parameters);
            let dy = contiguous(&dy);
            let (of_sums, passed) = match normalised.as_ref().zip(layer.layer.norm.as_ref()) {
                Some((normalised, places)) => layer.norm_backward(normalised, places, &y, &dy, of_parameters),
                None => {
                    let passed = layer.bias_backward(&y, &dy, of_parameters);
                    (passed.clone(), passed)
                }
            };
            layer.convolution_backward(&x, &of_sums, of_parameters, of_x);
            of_skip.iter_mut().for_each(|of_skip| accumulate::<Flex>(of_skip, passed.clone()));
        };
        Pass { output, pullback: Arc::new(pullback) }
    }

    fn pool(&self, x: &FlexTensor) -> Pass<FlexTensor> {
        let isa = self.isa;
        let x = contiguous(x);
        let [images, height, width, channels] = x.shape().dims();
        let cells = height * width;
        let y = write([images, 1, 1, 2 * channels].into(), |y| pool::pool(isa, cells, channels, numbers(&x), y));
        let output = y.clone();
        let pullback = move |dy: FlexTensor, gradients: &mut [Option<FlexTensor>]| {
            let dx = write(x.shape(), |dx| {
                pool::pool_gradient(isa, cells, channels, numbers(&x), numbers(&y), numbers(&contiguous(&dy)), dx);
            });
            accumulate::<Flex>(&mut gradients[0], dx);
        };
        Pass { output, pullback: Arc::new(pullback) }
    }

    fn add_bias(&self, x: &FlexTensor, bias: &FlexTensor) -> Pass<FlexTensor> {
        let isa = self.isa;
        let [x, bias] = [x, bias].map(contiguous);
        let [images, _, _, channels] = x.shape().dims();
        let output = write(x.shape(), |y| pool::add_bias(isa, channels, numbers(&x), numbers(&bias), y));
        let pullback = move |dy: FlexTensor, gradients: &mut [Option<FlexTensor>]| {
            let dy = contiguous(&dy);
            let of_bias =
                write([images, 1, 1, channels].into(), |sums| pool::bias_gradient(isa, channels, numbers(&dy), sums));
            accumulate::<Flex>(&mut gradients[0], dy);
            accumulate::<Flex>(&mut gradients[1], of_bias);
        };
        Pass { output, pullback: Arc::new(pullback) }
    }
}

impl PreparedLayer {
    fn new(CpuKernels { isa, precision, .. }: CpuKernels, layer: Layer, parameters: &FlexTensor) -> Self {
        let weights = &numbers(parameters)[layer.weights.clone()];
        Self {
            isa,
            parameters: parameters.clone(),
            forward: Convolution::new(isa, precision, layer.shape, weights),
            backward: conv::Backward::new(isa, precision, layer.shape, weights),
            layer,
        }
    }

    fn parameter(&self, place: &Range<usize>) -> &[f32] {
        &numbers(&self.parameters)[place.clone()]
    }

    fn forward(&self, x: &FlexTensor, skip: Option<&[f32]>) -> (FlexTensor, Option<Normalised>) {
        let Layer { shape, ref bias, ref norm, relu, .. } = self.layer;
        let [images, height, width, _] = x.shape().dims();
        let convolve = |finish| {
            write([images, height, width, shape.outputs].into(), |y| self.forward.apply(numbers(x), y, finish))
        };
        let Some(places) = norm else {
            return (convolve(Finish { bias: Some(self.parameter(bias)), skip, relu }), None);
        };
        let input = convolve(Finish::default());
        let moments = norm::moments(self.isa, numbers(&input), shape.outputs);
        let cells = images * height * width;
        let norm = Norm::new(self.isa, moments, cells, self.parameter(&places.scale), self.parameter(bias), relu);
        let y = write(input.shape(), |y| norm.apply(numbers(&input), skip, y));
        (y, Some(Normalised { norm, input }))
    }

    /// Returns the gradient of the convolution's sums, and `dy` behind the ReLU.
    fn norm_backward(
        &self,
        Normalised { norm, input }: &Normalised,
        places: &NormPlaces,
        y: &FlexTensor,
        dy: &FlexTensor,
        of_parameters: &mut [f32],
    ) -> (FlexTensor, FlexTensor) {
        let mut totals = None;
        let passed = write(y.shape(), |passed| {
            totals = Some(norm.unrectify(numbers(input), numbers(y), numbers(dy), passed));
        });
        let gradient = norm.gradient(totals.expect("the tensor has been written"));
        let of_sums = write(y.shape(), |of_sums| {
            norm.input_gradient(&gradient, numbers(input), numbers(&passed), of_sums);
        });

        let images = y.shape()[0] as f32;
        add_scaled(&mut of_parameters[places.scale.clone()], 1.0, &gradient.scale);
        add_scaled(&mut of_parameters[self.layer.bias.clone()], 1.0, &gradient.shift);
        add_scaled(&mut of_parameters[places.mean.clone()], images, &norm.mean);
        add_scaled(&mut of_parameters[places.variance.clone()], images, &norm.variance);
        (of_sums, passed)
    }

    /// Returns `dy` behind the ReLU.
    fn bias_backward(&self, y: &FlexTensor, dy: &FlexTensor, of_parameters: &mut [f32]) -> FlexTensor {
        let unrectify = |passed: &mut [f32]| {
            for (passed, (&y, &dy)) in passed.iter_mut().zip(numbers(y).iter().zip(numbers(dy))) {
                *passed = if y > 0.0 { dy } else { 0.0 };
            }
        };
        let passed = if self.layer.relu { write(y.shape(), unrectify) } else { dy.clone() };
        let mut of_bias = vec![0.0; self.layer.shape.outputs];
        pool::bias_gradient(self.isa, of_bias.len(), numbers(&passed), &mut of_bias);
        add_scaled(&mut of_parameters[self.layer.bias.clone()], 1.0, &of_bias);
        passed
    }

    fn convolution_backward(
        &self,
        x: &FlexTensor,
        of_sums: &FlexTensor,
        of_parameters: &mut [f32],
        of_x: &mut Option<FlexTensor>,
    ) {
        let earlier = of_x.as_ref().map(contiguous);
        let mut backward = |dx: Option<&mut [f32]>| {
            let of_weights = self.backward.apply(numbers(x), numbers(of_sums), dx, earlier.as_ref().map(numbers));
            add_scaled(&mut of_parameters[self.layer.weights.clone()], 1.0, &of_weights);
        };
        if self.layer.is_first {
            backward(None);
        } else {
            *of_x = Some(write(x.shape(), |dx| backward(Some(dx))));
        }
    }
}

fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
