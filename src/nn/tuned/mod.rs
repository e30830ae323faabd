//! The tuned kernels as operations in Burn's autodiff.

mod parts;
mod passes;

use burn::backend::autodiff::checkpoint::{base::Checkpointer, strategy::CheckpointStrategy};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::tensor::Tensor;

use self::parts::{add, numbers, vector};
use self::passes::{BiasPass, ConvPass, NormPass, Pass, PoolPass};
use super::Precision;
use super::cpu::Isa;

/// Which of the tuned kernels to train with.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    pub isa: Isa,
    /// That of the convolutions' operands. All sums are in `f32`.
    pub precision: Precision,
}

/// Batch norm's output with the batch's statistics.
pub struct Normalised {
    pub output: Tensor<4>,
    pub mean: Tensor<1>,
    pub variance: Tensor<1>,
}

/// Convolves images `[image, y, x, input]` with weights `[y, x, input, output]`.
pub fn convolve(kernels: Kernels, x: Tensor<4>, weights: Tensor<4>, padding: usize) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::tuned_conv(x.into_dispatch(), weights.into_dispatch(), kernels, padding))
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

/// Adds each image's `bias`, `[image, 1, 1, channel]`, to all of its cells.
pub fn add_bias(isa: Isa, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4> {
    Tensor::from_dispatch(Dispatch::tuned_bias(x.into_dispatch(), bias.into_dispatch(), isa))
}

#[backend_extension(Autodiff, Flex)]
trait Tuned: Backend {
    fn tuned_conv(
        x: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        kernels: Kernels,
        padding: usize,
    ) -> FloatTensor<Self>;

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

    fn tuned_bias(x: FloatTensor<Self>, bias: FloatTensor<Self>, isa: Isa) -> FloatTensor<Self>;
}

impl Tuned for Flex {
    fn tuned_conv(x: FlexTensor, weights: FlexTensor, kernels: Kernels, padding: usize) -> FlexTensor {
        ConvPass::forward(kernels, &x, &weights, padding).0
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

    fn tuned_bias(x: FlexTensor, bias: FlexTensor, isa: Isa) -> FlexTensor {
        BiasPass::forward(isa, &x, &bias).0
    }
}

impl<C: CheckpointStrategy> Tuned for Autodiff<Flex, C> {
    fn tuned_conv(
        x: FloatTensor<Self>,
        weights: FloatTensor<Self>,
        kernels: Kernels,
        padding: usize,
    ) -> FloatTensor<Self> {
        let (output, pass) = ConvPass::forward(kernels, x.primitive(), weights.primitive(), padding);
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

    fn tuned_bias(x: FloatTensor<Self>, bias: FloatTensor<Self>, isa: Isa) -> FloatTensor<Self> {
        let (output, pass) = BiasPass::forward(isa, x.primitive(), bias.primitive());
        record::<C, _, 2>([&x, &bias], output, pass)
    }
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
