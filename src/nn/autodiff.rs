//! A device's kernels as custom operations in Burn's autodiff.
//!
//! The flat vector of parameters is the tape's only leaf. Each layer adds to its own places in that leaf's gradient,
//! so no launch is spent on cutting the vector up or on joining the pieces.

use std::fmt;
use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, DispatchKindConversion, DispatchTensor};
use burn::tensor::Tensor;

use super::forward::Layers;
use super::graph::NodeId;

/// Takes the gradient of an operation's output, and adds to the gradient of each input. An input has none until one of
/// its readers gives it one.
pub type Pullback<T> = Arc<dyn Fn(T, &mut [Option<T>]) + Send + Sync>;

/// An operation's output, and the way back to its inputs.
pub struct Pass<T> {
    pub output: T,
    pub pullback: Pullback<T>,
}

/// The [`Layers`] of one backend, forwards and backwards.
pub trait Passes: Send + Sync {
    type Backend: Backend<FloatTensorPrimitive = Self::Tensor>;
    type Tensor: Clone + 'static;

    /// The pullback's inputs are the parameters, `x` and the `skip` connection if there is one.
    ///
    /// In the place of a gradient, batch norm's running mean and variance get what the batch has measured, times the
    /// weight that the batch has in the loss: its positions times the [loss scale](super::operations::Kernels::loss_scale).
    fn layer(&self, node: NodeId, x: &Self::Tensor, skip: Option<&Self::Tensor>) -> Pass<Self::Tensor>;

    fn pool(&self, x: &Self::Tensor) -> Pass<Self::Tensor>;

    fn add_bias(&self, x: &Self::Tensor, bias: &Self::Tensor) -> Pass<Self::Tensor>;
}

/// Layers that any number of threads can use at once, each with a tape of its own.
pub trait Differentiable: Send + Sync {
    /// The `leaf` holds the parameters that the layers were prepared with, and requires a gradient.
    fn on_tape(&self, leaf: Tensor<1>) -> Box<dyn Layers + '_>;
}

impl<P: Passes> Differentiable for P
where
    DispatchTensor: DispatchKindConversion<Autodiff<P::Backend>>,
{
    fn on_tape(&self, leaf: Tensor<1>) -> Box<dyn Layers + '_> {
        Box::new(Taped { passes: self, leaf: tracked::<P::Backend, 1>(leaf) })
    }
}

type Tracked<B> = FloatTensor<Autodiff<B>>;

struct Taped<'a, P: Passes> {
    passes: &'a P,
    leaf: Tracked<P::Backend>,
}

impl<P: Passes> Layers for Taped<'_, P>
where
    DispatchTensor: DispatchKindConversion<Autodiff<P::Backend>>,
{
    fn layer(&self, node: NodeId, x: Tensor<4>, skip: Option<Tensor<4>>) -> Tensor<4> {
        let x = tracked::<P::Backend, 4>(x);
        let skip = skip.map(tracked::<P::Backend, 4>);
        let pass = self.passes.layer(node, x.primitive(), skip.as_ref().map(|skip| skip.primitive()));
        match skip {
            Some(skip) => put_on_tape::<P::Backend, 3>([self.leaf.clone(), x, skip], pass),
            None => put_on_tape::<P::Backend, 2>([self.leaf.clone(), x], pass),
        }
    }

    fn pool(&self, x: Tensor<4>) -> Tensor<4> {
        let x = tracked::<P::Backend, 4>(x);
        let pass = self.passes.pool(x.primitive());
        put_on_tape::<P::Backend, 1>([x], pass)
    }

    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4> {
        let [x, bias] = [x, bias].map(tracked::<P::Backend, 4>);
        let pass = self.passes.add_bias(x.primitive(), bias.primitive());
        put_on_tape::<P::Backend, 2>([x, bias], pass)
    }
}

fn tracked<B: Backend, const D: usize>(tensor: Tensor<D>) -> Tracked<B>
where
    DispatchTensor: DispatchKindConversion<Autodiff<B>>,
{
    tensor.autodiff().try_into_primitive::<Autodiff<B>>().expect("the tensor is on the layers' device")
}

/// Makes a pass one of the steps that autodiff takes backwards.
fn put_on_tape<B: Backend, const N: usize>(inputs: [Tracked<B>; N], pass: Pass<FloatTensor<B>>) -> Tensor<4>
where
    DispatchTensor: DispatchKindConversion<Autodiff<B>>,
{
    let nodes = inputs.each_ref().map(|input| input.node());
    let operation = Backward::<B, N>::prepare::<NoCheckpointing>(CustomOperation, nodes);
    let output = match operation.compute_bound().stateful() {
        OpsKind::Tracked(step) => step.finish(Saved { inputs, pullback: pass.pullback }, pass.output),
        OpsKind::UnTracked(step) => step.finish(pass.output),
    };
    Tensor::from_primitive::<Autodiff<B>>(output)
}

#[derive(Debug)]
struct CustomOperation;

struct Saved<B: Backend, const N: usize> {
    inputs: [Tracked<B>; N],
    pullback: Pullback<FloatTensor<B>>,
}

impl<B: Backend, const N: usize> Backward<B, N> for CustomOperation {
    type State = Saved<B, N>;

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let Saved { inputs, pullback } = ops.state;
        // The kernels add to these as they write, where Burn would spend a pass on each sum.
        let mut sums = inputs.map(|input| gradients.remove(&input));
        pullback(gradients.consume::<B>(&ops.node), &mut sums);
        for (parent, sum) in ops.parents.into_iter().zip(sums) {
            if let Some((parent, sum)) = parent.zip(sum) {
                gradients.register::<B>(parent.id, sum);
            }
        }
    }
}

impl<B: Backend, const N: usize> Clone for Saved<B, N> {
    fn clone(&self) -> Self {
        Self { inputs: self.inputs.clone(), pullback: Arc::clone(&self.pullback) }
    }
}

impl<B: Backend, const N: usize> fmt::Debug for Saved<B, N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Saved").finish_non_exhaustive()
    }
}

/// Adds a `part` to a `sum` that may not have begun.
pub fn accumulate<B: Backend>(sum: &mut Option<FloatTensor<B>>, part: FloatTensor<B>) {
    *sum = Some(sum.take().into_iter().fold(part, B::float_add));
}
