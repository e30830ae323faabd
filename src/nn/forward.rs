//! The graph run through Burn, on any device. Activations are `[position, y, x, channel]`.

use burn::tensor::module::{batch_norm, batch_norm_train, conv2d, max_pool2d};
use burn::tensor::ops::{ConvOptions, MaxPoolOptions};
use burn::tensor::{Device, Tensor, TensorData, activation, s};

use super::cpu::Isa;
use super::graph::{Conv, Graph, INPUT, NORM_EPSILON, Node, NodeId, OUTCOMES, Op, ParameterId};
use super::tuned::{self, Normalised};
use crate::{Error, Result};

/// Which statistics batch norm uses.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Those of the batch.
    Train,
    /// The running ones.
    Play,
}

/// One pass of a batch through the network.
pub struct Forward<'a> {
    pub graph: &'a Graph,
    /// A flat tensor for each of the graph's parameters.
    pub parameters: &'a [Tensor<1>],
    pub mode: Mode,
    /// The tuned CPU kernels to use in place of Burn's own operations.
    pub tuned: Option<Isa>,
}

pub struct Outputs {
    /// Logits, `[position, action]`.
    pub policy: Tensor<2>,
    /// Logits, `[position, outcome]`.
    pub value: Tensor<2>,
    /// In training, what this batch measured for each running mean and variance.
    pub statistics: Vec<(ParameterId, Tensor<1>)>,
}

impl Forward<'_> {
    /// `inputs` is `[position, plane, y, x]`, as games encode it.
    pub fn run(&self, inputs: &[f32]) -> Outputs {
        let mut values = Vec::<Tensor<4>>::new();
        let mut statistics = Vec::new();
        let count = inputs.len() / self.graph.nodes[0].len();
        for node in &self.graph.nodes {
            values.push(match &node.op {
                Op::Input => {
                    let planes = TensorData::new(inputs.to_vec(), [count, node.channels, node.height, node.width]);
                    let like = &self.parameters[0];
                    channels_last(Tensor::from_data(planes, (&like.device(), like.dtype())))
                }
                Op::Conv(conv) => {
                    let sums = self.convolve(conv, values[conv.input].clone());
                    self.finish(conv, sums, conv.skip.map(|skip| values[skip].clone()), &mut statistics)
                }
                Op::Pool(input) if let Some(isa) = self.tuned => tuned::pool(isa, values[*input].clone()),
                _ => weightless(node, |source| values[source].clone()),
            });
        }
        let flat = |node: usize| channels_first(values[node].clone()).reshape([count, self.graph.nodes[node].len()]);
        let policy = match self.graph.extra_policy {
            Some(extra) => Tensor::cat(vec![flat(self.graph.policy), flat(extra)], 1),
            None => flat(self.graph.policy),
        };
        Outputs { policy, value: values[self.graph.value].clone().reshape([count, OUTCOMES]), statistics }
    }

    fn convolve(&self, conv: &Conv, x: Tensor<4>) -> Tensor<4> {
        let shape = &self.graph.parameters[conv.weights].shape;
        let weights = self.parameters[conv.weights].clone().reshape([shape[0], shape[1], shape[2], shape[3]]);
        if let Some(isa) = self.tuned {
            return tuned::convolve(isa, x, weights, conv.padding());
        }
        let padding = (conv.padding(), conv.size - 1 - conv.padding());
        let options = ConvOptions::new_with_padding([1, 1], [padding; 2], [1, 1], 1);
        channels_last(conv2d(channels_first(x), weights.permute([3, 2, 0, 1]), None, options))
    }

    /// Batch norm or the bias, the skip connection and the ReLU.
    fn finish(
        &self,
        conv: &Conv,
        x: Tensor<4>,
        skip: Option<Tensor<4>>,
        statistics: &mut Vec<(ParameterId, Tensor<1>)>,
    ) -> Tensor<4> {
        let get = |id: ParameterId| self.parameters[id].clone();
        let (bias, epsilon) = (get(conv.bias), f64::from(NORM_EPSILON));
        let add_and_rectify = |x: Tensor<4>, skip: Option<Tensor<4>>| {
            let x = skip.into_iter().fold(x, |x, skip| x + skip);
            if conv.relu { activation::relu(x) } else { x }
        };
        let Some(norm) = conv.norm else { return add_and_rectify(x + bias.unsqueeze(), skip) };
        if self.mode == Mode::Play {
            let x = batch_norm(channels_first(x), get(norm.scale), bias, get(norm.mean), get(norm.variance), epsilon);
            return add_and_rectify(channels_last(x), skip);
        }
        let Normalised { output, mean, variance } = match self.tuned {
            Some(isa) => tuned::normalise(isa, x, get(norm.scale), bias, skip, conv.relu),
            None => {
                let stock = batch_norm_train(channels_first(x), get(norm.scale), bias, epsilon);
                Normalised {
                    output: add_and_rectify(channels_last(stock.output), skip),
                    mean: stock.mean,
                    variance: stock.variance,
                }
            }
        };
        statistics.extend([(norm.mean, mean), (norm.variance, variance)]);
        output
    }
}

/// A node without parameters, from its sources as `read` gives them.
fn weightless(node: &Node, read: impl Fn(NodeId) -> Tensor<4>) -> Tensor<4> {
    match node.op {
        Op::Input | Op::Conv(_) => unreachable!("every reader of the graph handles these itself"),
        Op::Pool(input) => {
            let cells: Tensor<4> = read(input).flatten::<3>(1, 2).unsqueeze_dim(1);
            Tensor::cat(vec![cells.clone().mean_dim(2), cells.max_dim(2)], 3)
        }
        Op::MaxPool(input) => {
            channels_last(max_pool2d(channels_first(read(input)), MaxPoolOptions::new([2, 2]).with_stride([2, 2])))
        }
        Op::Orient { logits, plane } => {
            let sign = read(INPUT).slice(s![.., 0, 0, plane]);
            let [win, draw, loss] = [0, 1, 2].map(|outcome| read(logits).narrow(3, outcome, 1));
            let shift = (win.clone() - loss.clone()) * (sign - 1.0) / 2.0;
            Tensor::cat(vec![win + shift.clone(), draw, loss - shift], 3)
        }
        Op::Flatten(input) => read(input).reshape([-1, 1, 1, node.channels as i32]),
    }
}

fn channels_first(x: Tensor<4>) -> Tensor<4> {
    x.permute([0, 3, 1, 2])
}

fn channels_last(x: Tensor<4>) -> Tensor<4> {
    x.permute([0, 2, 3, 1])
}

pub fn upload(numbers: &[f32], device: &Device) -> Tensor<1> {
    Tensor::from_data(TensorData::new(numbers.to_vec(), [numbers.len()]), device)
}

pub fn download<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(|error| Error::failure(format!("the device failed: {error}")))
}
