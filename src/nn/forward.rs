//! The network's forward pass on Burn's tensors. Activations are `[position, y, x, channel]` on every device.

use burn::tensor::activation::softplus;
use burn::tensor::module::max_pool2d;
use burn::tensor::ops::MaxPoolOptions;
use burn::tensor::{Device, Tensor, TensorData, s};

use super::graph::{Graph, INPUT, NodeId, Op};
use crate::game::KOMI_SCALE;
use crate::{Error, Result};

/// The costly operations, which a device's own kernels do with one set of weights.
pub trait Layers {
    /// The convolution of a `node`, with its batch norm or bias, its `skip` connection and its ReLU.
    fn layer(&self, node: NodeId, x: Tensor<4>, skip: Option<Tensor<4>>) -> Tensor<4>;

    /// The mean of each channel over the board and then the maximum of each, as `[position, 1, 1, 2 × channel]`.
    fn pool(&self, x: Tensor<4>) -> Tensor<4>;

    /// Adds each position's `bias`, `[position, 1, 1, channel]`, to all of its cells.
    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4>;
}

pub struct Outputs {
    /// Logits, `[position, action]`.
    pub policy: Tensor<2>,
    /// Logits, `[position, outcome]`, or the inverse hyperbolic sines of the returns, `[position, player]`.
    pub value: Tensor<2>,
    pub value_is_returns: bool,
    /// `[position, cell]`
    pub ownership: Option<Tensor<2>>,
    /// Whether the expected ownership is the `tanh` of `ownership`.
    pub ownership_is_logits: bool,
    /// `[position, 1]`
    pub score: Option<Tensor<2>>,
}

pub fn forward(graph: &Graph, layers: &dyn Layers, input: Tensor<4>) -> Outputs {
    let [count, ..] = input.dims();
    let mut values = Values::new(graph);
    for (id, node) in graph.nodes.iter().enumerate() {
        let output = match node.op {
            Op::Input => input.clone(),
            Op::Conv(ref conv) => layers.layer(id, values.get(conv.input), conv.skip.map(|skip| values.get(skip))),
            Op::Pool(source) => layers.pool(values.get(source)),
            Op::AddBias { image, bias } => layers.add_bias(values.get(image), values.get(bias)),
            Op::MaxPool(source) => max_pool(values.get(source)),
            Op::Flatten(source) => values.get(source).reshape([count, 1, 1, node.channels]),
            Op::Orient { logits, plane } => orient(values.get(logits), values.get(INPUT).slice(s![.., 0, 0, plane])),
            Op::Blank { plane } => values.get(INPUT).slice_fill(s![.., .., .., plane], 0.0),
            Op::AddLead { logits, weight, ownership, plane } => {
                let komi = values.get(INPUT).slice(s![.., 0, 0, plane]) * KOMI_SCALE;
                add_lead(values.get(logits), values.get(weight), values.get(ownership), komi)
            }
        };
        values.push(output);
    }
    let flat = |node: NodeId| channels_first(values.get(node)).reshape([count, graph.nodes[node].len()]);
    let policy = match graph.extra_policy {
        Some(extra) => Tensor::cat(vec![flat(graph.policy), flat(extra)], 1),
        None => flat(graph.policy),
    };
    Outputs {
        policy,
        value: flat(graph.value),
        value_is_returns: graph.has_returns,
        ownership: graph.ownership.map(flat),
        ownership_is_logits: graph.has_lead,
        score: graph.score.map(flat),
    }
}

/// The outputs of the nodes so far. Each is dropped after its last reader, so that play needs little memory.
struct Values {
    outputs: Vec<Option<Tensor<4>>>,
    last_readers: Vec<Option<NodeId>>,
}

impl Values {
    fn new(graph: &Graph) -> Self {
        Self { outputs: Vec::new(), last_readers: graph.last_readers() }
    }

    fn get(&self, node: NodeId) -> Tensor<4> {
        self.outputs[node].clone().expect("an output is kept until its last reader has run")
    }

    fn push(&mut self, output: Tensor<4>) {
        let node = self.outputs.len();
        for (earlier, last_reader) in self.outputs.iter_mut().zip(&self.last_readers) {
            earlier.take_if(|_| *last_reader == Some(node));
        }
        self.outputs.push(Some(output));
    }
}

fn max_pool(x: Tensor<4>) -> Tensor<4> {
    channels_last(max_pool2d(channels_first(x), MaxPoolOptions::new([2, 2]).with_stride([2, 2])))
}

/// Swaps win and loss where the `sign` is −1.
fn orient(logits: Tensor<4>, sign: Tensor<4>) -> Tensor<4> {
    let swapped = logits.clone().flip([3]);
    logits.clone() + (logits - swapped) * ((sign - 1.0) / 2.0)
}

/// [`Op::AddLead`]. A game's result is too noisy a label for the ownership, so no gradient reaches that from here.
fn add_lead(logits: Tensor<4>, weight: Tensor<4>, ownership: Tensor<4>, komi: Tensor<4>) -> Tensor<4> {
    let [count, height, width, _] = ownership.dims();
    let owners = ownership.detach().tanh().reshape([count, 1, 1, height * width]);
    let lead = owners.clone().sum_dim(3) + komi;
    let doubt = (owners.square().sum_dim(3).neg() + (1 + height * width) as f64).sqrt();
    let shift = softplus(weight, 1.0) * (lead / doubt);
    logits + Tensor::cat(vec![shift.clone(), shift.zeros_like(), shift.neg()], 3)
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
