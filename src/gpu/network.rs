//! Inference, with batch norm folded into weights that stay on the device.

use std::collections::BTreeMap;

use burn::backend::wgpu::CubeTensor;
use burn::tensor::Tensor;

use super::Gpu;
use super::context::{out_of_memory, primitive, wrap};
use super::kernels::Purpose;
use super::layer::{PackedLayer, max_positions};
use crate::Result;
use crate::eval::{Batch, Evaluator, evaluate_in_parts, lead_from_logits};
use crate::game::{Encoding, Shape};
use crate::nn::Precision;
use crate::nn::flat::FlatNetwork;
use crate::nn::forward::{Layers, forward};
use crate::nn::graph::{Graph, NodeId};

/// The batch that self-play and matches gather for a GPU.
const BATCH_SIZE: usize = 512;

/// A software driver gains nothing from large batches, and would take many seconds for each.
const SOFTWARE_BATCH_SIZE: usize = 16;

pub struct GpuNetwork {
    graph: Graph,
    encoding: Encoding,
    layers: BTreeMap<NodeId, PackedLayer>,
    /// Larger batches are split.
    pub(super) max_positions: usize,
    /// The last field, since the device must outlive its tensors.
    gpu: Gpu,
}

impl GpuNetwork {
    pub fn new(gpu: &Gpu, network: &FlatNetwork, parameters: &CubeTensor, precision: Precision) -> Self {
        let context = gpu.context();
        let graph = network.graph().for_play();
        let layers = network.layers().filter(|&(node, _)| node < graph.nodes.len());
        let fold = |layer| PackedLayer::new(context, layer, parameters, precision, Purpose::Play);
        Self {
            encoding: network.model().encoding(),
            layers: layers.map(|(node, layer)| (node, fold(layer))).collect(),
            max_positions: max_positions(context, network, precision),
            gpu: gpu.clone(),
            graph,
        }
    }

    /// Evaluates `batches` that have the network's encoding, and together fit the device.
    fn run(&self, batches: &mut [Batch]) -> Result<()> {
        let context = self.gpu.context();
        let positions: usize = batches.iter().map(Batch::len).sum();
        let Shape { input_planes, height, width, .. } = self.encoding.shape();
        let moves = context.upload_moves(batches);
        let packed: Vec<_> = batches.iter_mut().map(Batch::pack).collect();
        let input = context.upload_planes(&packed, [positions, input_planes, height, width]);
        let outputs = forward(&self.graph, self, wrap(input));
        let gathered = context.gather(&primitive(&outputs.policy), &primitive(&outputs.value), &moves);
        let wanted: Vec<_> = [gathered].into_iter().chain(outputs.ownership.as_ref().map(primitive)).collect();
        let numbers = context.read(&wanted)()?;

        let cells = height * width;
        let ownership_len = if outputs.ownership.is_some() { positions * cells } else { 0 };
        let (logits, of_cells) = numbers.split_at(numbers.len() - ownership_len);
        let value_len = self.graph.nodes[self.graph.value].len();
        let (mut of_moves, of_values) = logits.split_at(logits.len() - positions * value_len);
        let mut leads = of_cells.chunks_exact(cells).map(lead_from_logits);
        for (mut request, value) in batches.iter_mut().flat_map(Batch::requests).zip(of_values.chunks_exact(value_len))
        {
            request.logits.copy_from_slice(of_moves.split_off(..request.actions.len()).expect("each move has a logit"));
            request.set_value(value);
            *request.lead = leads.next();
        }
        Ok(())
    }
}

impl Layers for GpuNetwork {
    fn layer(&self, node: NodeId, x: Tensor<4>, skip: Option<Tensor<4>>) -> Tensor<4> {
        wrap(self.layers[&node].apply(self.gpu.context(), &primitive(&x), skip.as_ref().map(primitive).as_ref()))
    }

    fn pool(&self, x: Tensor<4>) -> Tensor<4> {
        let [pooled, _] = self.gpu.context().pool(&primitive(&x));
        wrap(pooled)
    }

    fn add_bias(&self, x: Tensor<4>, bias: Tensor<4>) -> Tensor<4> {
        wrap(self.gpu.context().add_bias(&primitive(&x), &primitive(&bias)))
    }
}

impl Evaluator for GpuNetwork {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        self.evaluate_together(std::slice::from_mut(batch))
    }

    fn batch_size(&self) -> Option<usize> {
        Some(if self.gpu.is_hardware() { BATCH_SIZE } else { SOFTWARE_BATCH_SIZE })
    }

    fn prepare_batch(&self, batch: &mut Batch) {
        batch.pack();
    }

    fn evaluate_together(&self, batches: &mut [Batch]) -> Result<()> {
        batches.iter_mut().try_for_each(|batch| batch.encode_as(self.encoding))?;
        match batches.iter().map(Batch::len).sum() {
            0 => Ok(()),
            positions if positions <= self.max_positions => self.run(batches),
            _ if self.max_positions == 0 => Err(out_of_memory()),
            _ => batches.iter_mut().try_for_each(|batch| evaluate_in_parts(self, batch, self.max_positions)),
        }
    }
}
