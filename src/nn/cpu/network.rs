//! Inference on the CPU: batch norm folded away, channels last, and no allocation once a thread has warmed up.

use std::cell::RefCell;

use burn::tensor::Device;
use rayon::prelude::*;

use super::conv::{ConvShape, Convolution, Finish};
use super::pool::{halve, pool};
use super::simd::{Buffer, Isa};
use super::winograd::Winograd;
use crate::Result;
use crate::eval::{Batch, Evaluator};
use crate::game::Shape;
use crate::nn::forward::{download, upload, weightless};
use crate::nn::graph::{Graph, Node, NodeId, Op};
use crate::nn::{Model, Precision, expected_result};

thread_local! {
    static BUFFERS: RefCell<Vec<Buffer>> = RefCell::default();
}

/// A model prepared for the CPU kernels. Any number of threads may use it at once.
pub struct CpuNetwork {
    isa: Isa,
    shape: Shape,
    graph: Graph,
    /// The folded weights and the bias of each node that is a convolution.
    layers: Vec<Option<(Convolution, Vec<f32>)>>,
    /// The buffer that holds each node's output.
    homes: Vec<usize>,
}

impl CpuNetwork {
    pub fn new(isa: Isa, model: &Model, precision: Precision) -> Self {
        let prepare = if precision == Precision::Int16 { Convolution::quantised } else { Convolution::new };
        let graph = model.graph().clone();
        let layers = graph.nodes.iter().map(|node| {
            let Op::Conv(conv) = &node.op else { return None };
            let (weights, bias) = model.folded(conv);
            let (size, padding, inputs) = (conv.size, conv.padding(), graph.nodes[conv.input].channels);
            let shape =
                ConvShape { height: node.height, width: node.width, size, padding, inputs, outputs: node.channels };
            Some((prepare(isa, shape, &weights), bias))
        });
        Self { isa, shape: model.encoding().shape(), layers: layers.collect(), homes: assign_buffers(&graph), graph }
    }

    /// Whether any of `model`'s convolutions has a kernel in 16-bit integers.
    pub fn has_int16(isa: Isa, model: &Model) -> bool {
        Self::new(isa, model, Precision::Int16)
            .layers
            .iter()
            .flatten()
            .any(|(convolution, _)| convolution.is_quantised())
    }

    /// Runs a few positions through the whole network, so that their activations never leave the cache.
    fn run(&self, inputs: &[f32], buffers: &mut [Buffer]) -> Result<()> {
        let count = inputs.len() / self.shape.inputs();
        for ((node, layer), &home) in self.graph.nodes.iter().zip(&self.layers).zip(&self.homes) {
            let mut buffer = std::mem::take(&mut buffers[home]);
            let output = buffer.with_len(count * node.len());
            let read = |source: NodeId| buffers[self.homes[source]].as_slice();
            match &node.op {
                Op::Input => transpose_each(inputs, output, node.channels, node.cells()),
                Op::Conv(conv) => {
                    let (convolution, bias) = layer.as_ref().expect("every convolution has been prepared");
                    let finish = Finish { bias: Some(bias), skip: conv.skip.map(read), relu: conv.relu };
                    convolution.apply(read(conv.input), output, finish);
                }
                Op::Pool(input) => {
                    let source = &self.graph.nodes[*input];
                    pool(self.isa, source.cells(), source.channels, read(*input), output);
                }
                Op::Halve(input) => halve(&self.graph.nodes[*input], read(*input), output),
                Op::Flatten(input) => output.copy_from_slice(read(*input)),
                _ => {
                    let tensor = |source: NodeId| {
                        let Node { height, width, channels, .. } = self.graph.nodes[source];
                        upload(read(source), &Device::flex()).reshape([count, height, width, channels])
                    };
                    output.copy_from_slice(&download(weightless(node, tensor))?);
                }
            }
            buffers[home] = buffer;
        }
        Ok(())
    }

    fn read_heads(&self, buffers: &[Buffer], logits: &mut [f32], values: &mut [f32]) {
        let of = |node: NodeId, position: usize| {
            let len = self.graph.nodes[node].len();
            &buffers[self.homes[node]].as_slice()[position * len..][..len]
        };
        for (position, (logits, value)) in logits.chunks_exact_mut(self.shape.actions()).zip(values).enumerate() {
            let head = &self.graph.nodes[self.graph.policy];
            let (first, extra) = logits.split_at_mut(head.len());
            transpose_each(of(self.graph.policy, position), first, head.cells(), head.channels);
            extra.copy_from_slice(self.graph.extra_policy.map_or(&[], |node| of(node, position)));
            *value = expected_result(of(self.graph.value, position));
        }
    }
}

impl Evaluator for CpuNetwork {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        let (inputs, logits, values) = batch.parts();
        let block = Winograd::images_in_block(self.shape.height, self.shape.width);
        // A thread that has finished its own work takes blocks from one that has not.
        let outputs = logits.par_chunks_mut(block * self.shape.actions()).zip(values.par_chunks_mut(block));
        inputs.par_chunks(block * self.shape.inputs()).zip(outputs).try_for_each(|(inputs, (logits, values))| {
            BUFFERS.with_borrow_mut(|buffers| {
                buffers.resize_with(self.homes.len(), Buffer::default);
                self.run(inputs, buffers).map(|()| self.read_heads(buffers, logits, values))
            })
        })
    }
}

/// Gives each node the first buffer whose contents nobody will read again.
fn assign_buffers(graph: &Graph) -> Vec<usize> {
    let mut last_reader = vec![usize::MAX; graph.nodes.len()];
    for (id, node) in graph.nodes.iter().enumerate() {
        node.op.sources().for_each(|source| last_reader[source] = id);
    }
    let mut homes: Vec<usize> = Vec::new();
    for id in 0..graph.nodes.len() {
        let is_free =
            |buffer: &usize| homes.iter().zip(&last_reader).all(|(home, &reader)| home != buffer || reader < id);
        homes.push((0..id).find(is_free).unwrap_or(id));
    }
    homes
}

/// Transposes each `rows` × `columns` matrix of `from`.
fn transpose_each(from: &[f32], to: &mut [f32], rows: usize, columns: usize) {
    for (from, to) in from.chunks_exact(rows * columns).zip(to.chunks_exact_mut(rows * columns)) {
        for (y, row) in from.chunks_exact(columns).enumerate() {
            row.iter().enumerate().for_each(|(x, &number)| to[x * rows + y] = number);
        }
    }
}
