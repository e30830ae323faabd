//! The graph run through Burn, whose autodiff trains on the CPU. Activations are `[position, y, x, channel]`.

use burn::tensor::module::max_pool2d;
use burn::tensor::ops::MaxPoolOptions;
use burn::tensor::{Device, Tensor, TensorData, activation, s};

use super::graph::{Conv, Graph, INPUT, OUTCOMES, Op, ParameterId};
pub use super::tuned::Normalised;
use super::tuned::{self, Kernels};
use crate::{Error, Result};

/// The costly operations. The tuned kernels do them, and in tests Burn's own.
pub trait Layers {
    fn convolve(&self, x: Tensor<4>, weights: Tensor<4>, padding: usize) -> Tensor<4>;

    /// Batch norm, the skip connection and the ReLU.
    fn normalise(&self, x: Tensor<4>, norm: NormTensors, skip: Option<Tensor<4>>, relu: bool) -> Normalised;

    fn pool(&self, x: Tensor<4>) -> Tensor<4>;

    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4>;
}

pub struct NormTensors {
    pub scale: Tensor<1>,
    pub shift: Tensor<1>,
    /// The running mean and variance.
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests play through Burn"))]
    pub running: [Tensor<1>; 2],
}

/// One pass of a batch through the network.
pub struct Forward<'a> {
    pub graph: &'a Graph,
    /// A flat tensor for each of the graph's parameters.
    pub parameters: &'a [Tensor<1>],
    pub layers: &'a dyn Layers,
}

pub struct Outputs {
    /// Logits, `[position, action]`.
    pub policy: Tensor<2>,
    /// Logits, `[position, outcome]`.
    pub value: Tensor<2>,
    /// `[position, cell]`
    pub ownership: Option<Tensor<2>>,
    /// `[position, 1]`
    pub score: Option<Tensor<2>>,
    /// What this batch measured for each running mean and variance.
    pub statistics: Vec<(ParameterId, Tensor<1>)>,
}

impl Forward<'_> {
    /// `inputs` is `[position, plane, y, x]`, as games encode it.
    pub fn run(&self, inputs: &[f32]) -> Outputs {
        let mut values = Vec::<Tensor<4>>::new();
        let mut statistics = Vec::new();
        let count = inputs.len() / self.graph.nodes[0].len();
        for node in &self.graph.nodes {
            values.push(match node.op {
                Op::Input => {
                    let planes = TensorData::new(inputs.to_vec(), [count, node.channels, node.height, node.width]);
                    let like = &self.parameters[0];
                    channels_last(Tensor::from_data(planes, (&like.device(), like.dtype())))
                }
                Op::Conv(ref conv) => self.layer(conv, &values, &mut statistics),
                Op::Pool(source) => self.layers.pool(values[source].clone()),
                Op::AddBias { image, bias } => self.layers.add_bias(values[image].clone(), values[bias].clone()),
                Op::MaxPool(source) => max_pool(values[source].clone()),
                Op::Flatten(source) => values[source].clone().reshape([count, 1, 1, node.channels]),
                Op::Orient { logits, plane } => {
                    orient(&values[logits], values[INPUT].clone().slice(s![.., 0, 0, plane]))
                }
            });
        }
        let flat = |node: usize| channels_first(values[node].clone()).reshape([count, self.graph.nodes[node].len()]);
        let policy = match self.graph.extra_policy {
            Some(extra) => Tensor::cat(vec![flat(self.graph.policy), flat(extra)], 1),
            None => flat(self.graph.policy),
        };
        let value = values[self.graph.value].clone().reshape([count, OUTCOMES]);
        Outputs {
            policy,
            value,
            ownership: self.graph.ownership.map(flat),
            score: self.graph.score.map(flat),
            statistics,
        }
    }

    fn layer(&self, conv: &Conv, values: &[Tensor<4>], statistics: &mut Vec<(ParameterId, Tensor<1>)>) -> Tensor<4> {
        let get = |id: ParameterId| self.parameters[id].clone();
        let shape = &self.graph.parameters[conv.weights].shape;
        let weights = get(conv.weights).reshape([shape[0], shape[1], shape[2], shape[3]]);
        let sums = self.layers.convolve(values[conv.input].clone(), weights, conv.padding());
        let skip = conv.skip.map(|skip| values[skip].clone());
        let Some(norm) = conv.norm else {
            return add_and_rectify(sums + get(conv.bias).unsqueeze(), skip, conv.relu);
        };
        let running = [norm.mean, norm.variance].map(get);
        let tensors = NormTensors { scale: get(norm.scale), shift: get(conv.bias), running };
        let Normalised { output, mean, variance } = self.layers.normalise(sums, tensors, skip, conv.relu);
        statistics.extend([(norm.mean, mean), (norm.variance, variance)]);
        output
    }
}

impl Layers for Kernels {
    fn convolve(&self, x: Tensor<4>, weights: Tensor<4>, padding: usize) -> Tensor<4> {
        tuned::convolve(*self, x, weights, padding)
    }

    fn normalise(&self, x: Tensor<4>, norm: NormTensors, skip: Option<Tensor<4>>, relu: bool) -> Normalised {
        tuned::normalise(self.isa, x, norm.scale, norm.shift, skip, relu)
    }

    fn pool(&self, x: Tensor<4>) -> Tensor<4> {
        tuned::pool(self.isa, x)
    }

    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4> {
        tuned::add_bias(self.isa, x, bias)
    }
}

pub(super) fn add_and_rectify(x: Tensor<4>, skip: Option<Tensor<4>>, relu: bool) -> Tensor<4> {
    let x = skip.into_iter().fold(x, |x, skip| x + skip);
    if relu { activation::relu(x) } else { x }
}

fn max_pool(x: Tensor<4>) -> Tensor<4> {
    channels_last(max_pool2d(channels_first(x), MaxPoolOptions::new([2, 2]).with_stride([2, 2])))
}

/// Swaps win and loss where the `sign` is −1.
fn orient(logits: &Tensor<4>, sign: Tensor<4>) -> Tensor<4> {
    let [win, draw, loss] = [0, 1, 2].map(|outcome| logits.clone().narrow(3, outcome, 1));
    let shift = (win.clone() - loss.clone()) * (sign - 1.0) / 2.0;
    Tensor::cat(vec![win + shift.clone(), draw, loss - shift], 3)
}

pub(super) fn channels_first(x: Tensor<4>) -> Tensor<4> {
    x.permute([0, 3, 1, 2])
}

pub(super) fn channels_last(x: Tensor<4>) -> Tensor<4> {
    x.permute([0, 2, 3, 1])
}

pub fn upload(numbers: &[f32], device: &Device) -> Tensor<1> {
    Tensor::from_data(TensorData::new(numbers.to_vec(), [numbers.len()]), device)
}

pub fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(|error| Error::failure(format!("the device failed: {error}")))
}
