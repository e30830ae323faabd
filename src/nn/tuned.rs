//! The tuned kernels as operations in Burn's autodiff.
//!
//! A batch is cut into one part for each thread, and the parts' sums are added in order. The result therefore depends
//! on the number of threads, but not on which thread does what.

use std::cell::RefCell;
use std::ops::Range;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, TensorMetadata, backend_extension};
use burn::tensor::{DType, Shape, Tensor, TensorData};
use rayon::prelude::*;

use super::cpu::conv::{self, ConvShape, Convolution, Finish};
use super::cpu::norm::{self, Norm, Sums};
use super::cpu::{Isa, pool};

/// Batch norm's output with the batch's statistics.
pub struct Normalised {
    pub output: Tensor<4>,
    pub mean: Tensor<1>,
    pub variance: Tensor<1>,
}

/// Convolves images `[image, y, x, input]` with weights `[y, x, input, output]`.
pub fn convolve(isa: Isa, x: Tensor<4>, weights: Tensor<4>, padding: usize) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::tuned_conv(x.into_dispatch(), weights.into_dispatch(), isa, padding))
}

/// Normalises `x` with the batch's own statistics, adds `skip` and rectifies.
pub fn normalise(
    isa: Isa,
    x: Tensor<4>,
    scale: Tensor<1>,
    shift: Tensor<1>,
    skip: Option<Tensor<4>>,
    relu: bool,
) -> Normalised {
    let (x, scale, shift, adds) = (x.into_dispatch(), scale.into_dispatch(), shift.into_dispatch(), skip.is_some());
    // An extension cannot take an optional tensor, so `x` stands in for an absent one.
    let skip = skip.map_or_else(|| x.clone(), Tensor::into_dispatch);
    let (output, mean, variance) = Dispatch::tuned_norm(x, scale, shift, skip, isa, adds, relu);
    Normalised {
        output: Tensor::from_dispatch(output),
        mean: Tensor::from_dispatch(mean),
        variance: Tensor::from_dispatch(variance),
    }
}

/// The mean and the maximum of each channel, as `[image, 1, 1, 2 × channel]`.
pub fn pool(isa: Isa, x: Tensor<4>) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::tuned_pool(x.into_dispatch(), isa))
}

#[backend_extension(Autodiff, Flex)]
trait Tuned: Backend {
    fn tuned_conv(x: FloatTensor<Self>, weights: FloatTensor<Self>, isa: Isa, padding: usize) -> FloatTensor<Self>;

    fn tuned_norm(
        x: FloatTensor<Self>,
        scale: FloatTensor<Self>,
        shift: FloatTensor<Self>,
        skip: FloatTensor<Self>,
        isa: Isa,
        adds: bool,
        relu: bool,
    ) -> (FloatTensor<Self>, FloatTensor<Self>, FloatTensor<Self>);

    fn tuned_pool(x: FloatTensor<Self>, isa: Isa) -> FloatTensor<Self>;
}

impl Tuned for Flex {
    fn tuned_conv(x: FlexTensor, weights: FlexTensor, isa: Isa, padding: usize) -> FlexTensor {
        ConvPass::forward(isa, &x, &weights, padding).0
    }

    fn tuned_norm(
        x: FlexTensor,
        scale: FlexTensor,
        shift: FlexTensor,
        skip: FlexTensor,
        isa: Isa,
        adds: bool,
        relu: bool,
    ) -> (FlexTensor, FlexTensor, FlexTensor) {
        let (output, pass) = NormPass::forward(isa, &x, &scale, &shift, adds.then_some(&skip), relu);
        (output, vector(pass.norm.mean), vector(pass.norm.variance))
    }

    fn tuned_pool(x: FlexTensor, isa: Isa) -> FlexTensor {
        PoolPass::forward(isa, &x).0
    }
}

impl<C: CheckpointStrategy> Tuned for Autodiff<Flex, C> {
    fn tuned_conv(x: FloatTensor<Self>, weights: FloatTensor<Self>, isa: Isa, padding: usize) -> FloatTensor<Self> {
        let (output, pass) = ConvPass::forward(isa, x.primitive(), weights.primitive(), padding);
        record::<C, _, 2>([&x, &weights], output, pass)
    }

    fn tuned_norm(
        x: FloatTensor<Self>,
        scale: FloatTensor<Self>,
        shift: FloatTensor<Self>,
        skip: FloatTensor<Self>,
        isa: Isa,
        adds: bool,
        relu: bool,
    ) -> (FloatTensor<Self>, FloatTensor<Self>, FloatTensor<Self>) {
        let added = adds.then(|| skip.primitive());
        let (output, pass) = NormPass::forward(isa, x.primitive(), scale.primitive(), shift.primitive(), added, relu);
        let [mean, variance] =
            [&pass.norm.mean, &pass.norm.variance].map(|numbers| FloatTensor::<Self>::new(vector(numbers.clone())));
        let output = if adds {
            record::<C, _, 4>([&x, &scale, &shift, &skip], output, pass)
        } else {
            record::<C, _, 3>([&x, &scale, &shift], output, pass)
        };
        (output, mean, variance)
    }

    fn tuned_pool(x: FloatTensor<Self>, isa: Isa) -> FloatTensor<Self> {
        let (output, pass) = PoolPass::forward(isa, x.primitive());
        record::<C, _, 1>([&x], output, pass)
    }
}

/// What a forward pass keeps for its backward pass.
trait Pass: Clone + Send + std::fmt::Debug + 'static {
    /// The gradient of each input in order. That of the first may be left out unless it is `wanted`.
    fn backward(self, gradient: &[f32], wanted: bool) -> Vec<Option<FlexTensor>>;
}

#[derive(Debug)]
struct Step<P>(std::marker::PhantomData<P>);

impl<P: Pass, const N: usize> Backward<Flex, N> for Step<P> {
    /// The pass and its inputs.
    type State = (P, [FloatTensor<Autodiff<Flex>>; N]);

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let (pass, inputs) = ops.state;
        let results = pass.backward(numbers(&gradient), ops.parents[0].is_some());
        for ((parent, input), result) in ops.parents.into_iter().zip(&inputs).zip(results) {
            if let (Some(parent), Some(result)) = (parent, result) {
                // Burn would add them on one thread, and in fresh memory.
                let sum = gradients.remove(input).map(|earlier| add(&earlier.to_contiguous(), &result));
                gradients.register::<Flex>(parent.id, sum.unwrap_or(result));
            }
        }
    }
}

/// Puts a pass on the tape.
fn record<C: CheckpointStrategy, P: Pass, const N: usize>(
    inputs: [&FloatTensor<Autodiff<Flex, C>>; N],
    output: FlexTensor,
    pass: P,
) -> FloatTensor<Autodiff<Flex, C>> {
    match Step::<P>(std::marker::PhantomData).prepare::<C>(inputs.map(|input| input.node())).compute_bound().stateful()
    {
        OpsKind::Tracked(step) => step.finish((pass, inputs.map(Clone::clone)), output),
        OpsKind::UnTracked(step) => step.finish(output),
    }
}

#[derive(Clone, Debug)]
struct ConvPass {
    isa: Isa,
    shape: ConvShape,
    x: FlexTensor,
    weights: FlexTensor,
}

impl ConvPass {
    fn forward(isa: Isa, x: &FlexTensor, weights: &FlexTensor, padding: usize) -> (FlexTensor, Self) {
        let (x, weights) = (x.to_contiguous(), weights.to_contiguous());
        let ([images, height, width, inputs], [size, _, _, outputs]) = (x.shape().dims(), weights.shape().dims());
        let shape = ConvShape { height, width, size, padding, inputs, outputs };
        let convolution = Convolution::new(isa, shape, numbers(&weights));
        let (y, _) = write_in_parts([images, height, width, outputs].into(), |part, y| {
            convolution.apply(part.of(numbers(&x)), y, Finish::default());
        });
        (y, Self { isa, shape, x, weights })
    }
}

impl Pass for ConvPass {
    fn backward(self, dy: &[f32], wanted: bool) -> Vec<Option<FlexTensor>> {
        let (backward, x) = (conv::Backward::new(self.isa, self.shape, numbers(&self.weights)), numbers(&self.x));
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
struct NormPass {
    norm: Norm,
    x: FlexTensor,
    y: FlexTensor,
}

impl NormPass {
    fn forward(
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
struct PoolPass {
    isa: Isa,
    x: FlexTensor,
    y: FlexTensor,
}

impl PoolPass {
    fn forward(isa: Isa, x: &FlexTensor) -> (FlexTensor, Self) {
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

/// The images of a batch that one task handles.
struct Part {
    images: Range<usize>,
    batch: usize,
}

impl Part {
    fn size(batch: usize) -> usize {
        batch.div_ceil(rayon::current_num_threads())
    }

    fn all(batch: usize) -> impl IndexedParallelIterator<Item = Self> {
        let size = Self::size(batch);
        (0..batch)
            .into_par_iter()
            .step_by(size)
            .map(move |first| Self { images: first..batch.min(first + size), batch })
    }

    /// This part of any tensor whose first axis is the batch.
    fn of<'a>(&self, numbers: &'a [f32]) -> &'a [f32] {
        let len = numbers.len() / self.batch;
        &numbers[self.images.start * len..self.images.end * len]
    }
}

thread_local! {
    /// Every tensor that the kernels have written on this thread. Writing into one that nobody else holds any more
    /// saves zeroing megabytes of fresh pages, and their faults, in every step.
    static WRITTEN: RefCell<Vec<FlexTensor>> = RefCell::default();
}

/// A tensor of which `write` fills each part, in parallel, and what `write` returned for each.
fn write_in_parts<T: Send>(shape: Shape, write: impl Fn(Part, &mut [f32]) -> T + Sync) -> (FlexTensor, Vec<T>) {
    let spare = WRITTEN.with_borrow_mut(|written| {
        let place = written.iter().rposition(|tensor| tensor.is_unique() && tensor.shape() == shape)?;
        Some(written.remove(place))
    });
    let mut tensor = spare.unwrap_or_else(|| FlexTensor::zeros(shape.clone(), DType::F32));
    let batch = shape[0];
    let parts = tensor.storage_mut().par_chunks_mut(Part::size(batch) * (shape.num_elements() / batch));
    let results = Part::all(batch).zip(parts).map(|(part, numbers)| write(part, numbers)).collect();
    WRITTEN.with_borrow_mut(|written| written.push(tensor.clone()));
    (tensor, results)
}

fn add(left: &FlexTensor, right: &FlexTensor) -> FlexTensor {
    let (sum, _) = write_in_parts(left.shape(), |part, sum| {
        let pairs = part.of(numbers(left)).iter().zip(part.of(numbers(right)));
        sum.iter_mut().zip(pairs).for_each(|(sum, (left, right))| *sum = left + right);
    });
    sum
}

fn total(parts: Vec<Sums>) -> Sums {
    parts.into_iter().reduce(Sums::merge).expect("a batch is not empty")
}

fn numbers(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("the tensor has been made contiguous")
}

fn vector(numbers: Vec<f32>) -> FlexTensor {
    let len = numbers.len();
    FlexTensor::from_data(TensorData::new(numbers, [len]))
}
