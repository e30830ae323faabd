//! Inference, with batch norm folded into weights that stay on the device.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use cubecl::ir::ElemType;

use super::Gpu;
use super::context::{Buffer, F16, F32, out_of_memory};
use super::forward::{Keep, forward};
use super::kernels::{Cores, Finish, Moves};
use super::layout::Layout;
use crate::Result;
use crate::eval::{Batch, Evaluator, Request, Wdl};
use crate::nn::graph::{NodeId, OUTCOMES, Op};
use crate::nn::{Model, Precision};

/// The batch that self-play and matches gather for a GPU. It is reasoned, and has not been measured on hardware.
const BATCH_SIZE: usize = 512;

/// A software driver gains nothing from large batches, and would take many seconds for each.
const SOFTWARE_BATCH_SIZE: usize = 16;

pub struct GpuNetwork {
    model: Model,
    layout: Layout,
    element: ElemType,
    cores: Cores,
    /// Larger batches are split.
    pub(super) max_positions: usize,
    /// They are uploaded with the first batch, since newer weights may come before one does.
    layers: OnceLock<BTreeMap<NodeId, Layer>>,
    gpu: Gpu,
}

struct Layer {
    weights: Buffer,
    bias: Buffer,
}

impl GpuNetwork {
    pub fn new(gpu: &Gpu, model: &Model, precision: Precision) -> Self {
        let layout = Layout::new(&model.graph().for_play());
        Self {
            model: model.clone(),
            element: if precision == Precision::F16 { F16 } else { F32 },
            cores: gpu.cores(precision, 1.0),
            max_positions: layout.max_positions(gpu.context().max_len()),
            layers: OnceLock::new(),
            gpu: gpu.clone(),
            layout,
        }
    }

    fn upload_layers(&self) -> BTreeMap<NodeId, Layer> {
        let context = self.gpu.context();
        let mut layers = BTreeMap::new();
        for (id, node) in self.layout.graph.nodes.iter().enumerate() {
            if let Op::Conv(conv) = &node.op {
                let (weights, bias) = self.model.folded(conv);
                let weights = context.upload_as(&self.layout.pad(conv.weights, &weights), self.element);
                let bias = context.upload(&self.layout.pad(conv.bias, &bias));
                layers.insert(id, Layer { weights, bias });
            }
        }
        layers
    }

    /// The logits of the `moves`, followed by those of each position's outcomes.
    fn run(&self, inputs: &[f32], moves: &Moves) -> Result<Vec<f32>> {
        let context = self.gpu.context();
        let layers = self.layers.get_or_init(|| self.upload_layers());
        let moves = moves.upload(context);
        let values = forward(context, &self.layout, inputs, self.element, Keep::Heads, |id, conv, x, skip| {
            let Layer { weights, bias } = &layers[&id];
            let finish = Finish { bias: Some(bias), addend: skip, relu: conv.relu };
            context.convolve(self.layout.convolution(id, conv), x, weights, finish, self.cores)
        });
        let [logits] = context.download([&context.gather(&values.heads(&self.layout), &moves)])?;
        Ok(logits)
    }
}

impl Evaluator for GpuNetwork {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        if self.max_positions == 0 {
            return Err(out_of_memory());
        }
        batch.encode_as(self.model.encoding())?;
        let inputs = batch.shape().inputs();
        for first in (0..batch.len()).step_by(self.max_positions) {
            let part = first..batch.len().min(first + self.max_positions);
            let mut moves = Moves::new();
            part.clone().for_each(|index| moves.push(batch.actions(index).iter().map(|action| action.index())));
            let logits = self.run(&batch.planes()[part.start * inputs..part.end * inputs], &moves)?;
            answer(batch.requests().skip(first), part.len(), &logits);
        }
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        Some(if self.gpu.open.adapter.is_hardware() { BATCH_SIZE } else { SOFTWARE_BATCH_SIZE })
    }
}

/// Hands the first `count` of the `requests` their shares of the `logits`.
fn answer<'a>(requests: impl Iterator<Item = Request<'a>>, count: usize, logits: &[f32]) {
    let (mut policies, outcomes) = logits.split_at(logits.len() - count * OUTCOMES);
    for (request, &outcomes) in requests.zip(outcomes.as_chunks().0) {
        request.logits.copy_from_slice(policies.split_off(..request.actions.len()).expect("each move has a logit"));
        *request.wdl = Wdl::from_logits(outcomes);
    }
}
