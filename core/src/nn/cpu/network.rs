//! Inference on the CPU: batch norm folded away, channels last, and buffers that each thread uses again.

use std::cell::RefCell;

use rayon::prelude::*;

use super::conv::{ConvShape, Convolution, Finish};
use super::pool::{add_bias, max_pool, pool};
use super::simd::{Buffer, Isa};
use super::winograd::Winograd;
use crate::Result;
use crate::eval::{Batch, Evaluator, Request, lead_from_logits};
use crate::game::{Encoding, KOMI_SCALE, Position, Symmetry};
use crate::math::tanh_sums;
use crate::nn::graph::{Graph, INPUT, NodeId, OUTCOMES, Op};
use crate::nn::{Model, Precision};

/// A batch up to this size is a single search's. It is cut finely enough for every thread to get a part.
const SMALL_BATCH: usize = 16;

thread_local! {
    static BUFFERS: RefCell<Vec<Buffer>> = RefCell::default();
}

/// A model prepared for the CPU kernels. Any number of threads may use it at once.
pub struct CpuNetwork {
    isa: Isa,
    encoding: Encoding,
    graph: Graph,
    /// The folded weights and the bias of each node that is a convolution.
    layers: Vec<Option<(Convolution, Vec<f32>)>>,
    /// The buffer that holds each node's output.
    homes: Vec<usize>,
    /// The height and the width of the first layer.
    tower_size: [usize; 2],
}

impl CpuNetwork {
    pub fn new(isa: Isa, model: &Model, precision: Precision) -> Self {
        let graph = model.graph().for_play();
        let layers = graph.nodes.iter().map(|node| {
            let Op::Conv(conv) = &node.op else { return None };
            let (weights, bias) = model.folded(conv);
            let (size, padding, inputs) = (conv.size, conv.padding(), graph.nodes[conv.input].channels);
            let shape =
                ConvShape { height: node.height, width: node.width, size, padding, inputs, outputs: node.channels };
            Some((Convolution::new(isa, precision, shape, &weights), bias))
        });
        let stem = graph.nodes.iter().find(|node| matches!(node.op, Op::Conv(_))).expect("a network has a first layer");
        let tower_size = [stem.height, stem.width];
        Self {
            isa,
            encoding: model.encoding(),
            layers: layers.collect(),
            homes: assign_buffers(&graph),
            tower_size,
            graph,
        }
    }

    /// Whether any of `model`'s convolutions has a kernel in a `precision` below `f32`.
    pub fn rounds(isa: Isa, model: &Model, precision: Precision) -> bool {
        Self::new(isa, model, precision).layers.iter().flatten().any(|(convolution, _)| convolution.rounds())
    }

    /// Runs a few positions through the whole network, so that their activations never leave the cache.
    fn run(&self, requests: &[Request<'_>], buffers: &mut [Buffer]) {
        for ((node, layer), &home) in self.graph.nodes.iter().zip(&self.layers).zip(&self.homes) {
            let mut buffer = std::mem::take(&mut buffers[home]);
            let output = buffer.with_len(requests.len() * node.len());
            let read = |source: NodeId| buffers[self.homes[source]].as_slice();
            match &node.op {
                Op::Input => {
                    for (request, image) in requests.iter().zip(output.chunks_exact_mut(node.len())) {
                        transpose(request.planes, image, node.channels, node.cells());
                    }
                }
                Op::Conv(conv) => {
                    let (convolution, bias) = layer.as_ref().expect("every convolution has been prepared");
                    let finish = Finish { bias: Some(bias), skip: conv.skip.map(read), relu: conv.relu };
                    convolution.apply(read(conv.input), output, finish);
                }
                Op::Pool(input) => {
                    let source = &self.graph.nodes[*input];
                    pool(self.isa, source.cells(), source.channels, read(*input), output);
                }
                Op::AddBias { image, bias } => add_bias(self.isa, node.channels, read(*image), read(*bias), output),
                Op::MaxPool(input) => max_pool(&self.graph.nodes[*input], read(*input), output),
                Op::Flatten(input) => output.copy_from_slice(read(*input)),
                Op::Orient { logits, plane } => {
                    let signs = read(INPUT)[*plane..].iter().step_by(self.graph.nodes[INPUT].len());
                    orient(read(*logits), signs, output);
                }
                Op::Blank { plane } => {
                    output.copy_from_slice(read(INPUT));
                    output[*plane..].iter_mut().step_by(node.channels).for_each(|number| *number = 0.0);
                }
                Op::AddLead { logits, weight, ownership, plane } => {
                    let komis = read(INPUT)[*plane..].iter().step_by(self.graph.nodes[INPUT].len());
                    let boards = read(*ownership).chunks_exact(self.graph.nodes[*ownership].len());
                    let shifts = boards
                        .zip(komis)
                        .zip(read(*weight))
                        .map(|((board, &komi), &weight)| lead_shift(board, komi, weight));
                    add_shifts(read(*logits), shifts, output);
                }
            }
            buffers[home] = buffer;
        }
    }

    fn read_heads(&self, buffers: &[Buffer], requests: &mut [Request<'_>]) {
        let head = &self.graph.nodes[self.graph.policy];
        for (index, request) in requests.iter_mut().enumerate() {
            let output = |node: NodeId| {
                let len = self.graph.nodes[node].len();
                &buffers[self.homes[node]].as_slice()[index * len..][..len]
            };
            let on_board = output(self.graph.policy);
            let extra = self.graph.extra_policy.map_or(&[][..], output);
            for (logit, action) in request.logits.iter_mut().zip(request.actions) {
                *logit = match action.index() {
                    action if action >= head.len() => extra[action - head.len()],
                    // With one plane of actions, channels first and channels last are the same.
                    action if head.channels == 1 => on_board[action],
                    action => on_board[action % head.cells() * head.channels + action / head.cells()],
                };
            }
            request.set_value(output(self.graph.value));
            *request.lead = self.graph.ownership.map(|ownership| lead_from_logits(output(ownership)));
        }
    }

    /// Who will hold each cell of an unfinished position, from 1 for the mover to −1, if the network has a lead.
    /// It is the mean over some `symmetries`.
    pub fn ownership(&self, position: &Position, symmetries: &[Symmetry]) -> Option<Vec<f32>> {
        let head = self.graph.ownership?;
        let cells = self.graph.nodes[head].len();
        let mut plain = Batch::with_encoding(self.encoding);
        plain.push_with(position, &[], 0);
        let request = plain.requests().next()?;

        let mut buffers: Vec<_> = self.homes.iter().map(|_| Buffer::default()).collect();
        let mut ownership = vec![0.0; cells];
        for symmetry in symmetries {
            let mut image = Batch::with_encoding(self.encoding);
            image.push_image(&request, symmetry);
            self.run(&image.requests().collect::<Vec<_>>(), &mut buffers);
            let logits = buffers[self.homes[head]].as_slice();
            for (cell, mean) in ownership.iter_mut().enumerate() {
                *mean += logits[symmetry.cell(cell, cells)].tanh() / symmetries.len() as f32;
            }
        }
        Some(ownership)
    }

    /// The positions that go through the network together.
    fn block_size(&self, batch_size: usize) -> usize {
        let largest = Winograd::images_in_block(self.tower_size[0], self.tower_size[1]);
        let per_thread = batch_size.div_ceil(rayon::current_num_threads()).max(1);
        if batch_size <= SMALL_BATCH { largest.min(per_thread) } else { largest }
    }
}

impl Evaluator for CpuNetwork {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        batch.encode_as(self.encoding)?;
        let block_size = self.block_size(batch.len());
        let mut requests: Vec<_> = batch.requests().collect();
        // A thread that has finished its own work takes blocks from one that has not.
        requests.par_chunks_mut(block_size).for_each(|requests| {
            BUFFERS.with_borrow_mut(|buffers| {
                buffers.resize_with(self.homes.len(), Buffer::default);
                self.run(requests, buffers);
                self.read_heads(buffers, requests);
            });
        });
        Ok(())
    }
}

/// Exchanges the logits of win and loss for each position whose sign is −1.
fn orient<'a>(logits: &[f32], signs: impl Iterator<Item = &'a f32>, oriented: &mut [f32]) {
    let pairs = logits.as_chunks::<OUTCOMES>().0.iter().zip(oriented.as_chunks_mut().0);
    for ((&[win, draw, loss], oriented), sign) in pairs.zip(signs) {
        let shift = (win - loss) * (sign - 1.0) / 2.0;
        *oriented = [win + shift, draw, loss - shift];
    }
}

/// The shift of [`Op::AddLead`] for one position.
fn lead_shift(ownership: &[f32], komi: f32, weight: f32) -> f32 {
    let [cells, squares] = tanh_sums(ownership);
    let doubt = (1.0 + ownership.len() as f32 - squares).sqrt();
    let softplus = weight.max(0.0) + (-weight.abs()).exp().ln_1p();
    softplus * (cells + KOMI_SCALE * komi) / doubt
}

fn add_shifts(logits: &[f32], shifts: impl Iterator<Item = f32>, shifted: &mut [f32]) {
    let pairs = logits.as_chunks::<OUTCOMES>().0.iter().zip(shifted.as_chunks_mut().0);
    for ((&[win, draw, loss], shifted), shift) in pairs.zip(shifts) {
        *shifted = [win + shift, draw, loss - shift];
    }
}

/// Gives each node the first buffer whose contents nobody will read again.
fn assign_buffers(graph: &Graph) -> Vec<usize> {
    let last_readers = graph.last_readers();
    let mut homes: Vec<usize> = Vec::new();
    for id in 0..graph.nodes.len() {
        let is_free = |buffer: &usize| {
            homes
                .iter()
                .zip(&last_readers)
                .all(|(home, reader)| home != buffer || reader.is_some_and(|reader| reader < id))
        };
        homes.push((0..id).find(is_free).unwrap_or(id));
    }
    homes
}

fn transpose(from: &[f32], to: &mut [f32], rows: usize, columns: usize) {
    for (y, row) in from.chunks_exact(columns).enumerate() {
        row.iter().enumerate().for_each(|(x, &number)| to[x * rows + y] = number);
    }
}
