//! A training pass: the graph forwards with the batch's own statistics, the loss, and the graph backwards.

use std::collections::BTreeMap;

use super::context::{Buffer, Context, F32};
use super::forward::{Keep, Values, forward};
use super::kernels::{Cores, Finish, LossWeights, NormGradients, NormParameters, Regression, Targets};
use super::layout::{Layout, no_kernel};
use crate::nn::graph::{Conv, INPUT, NodeId, Norm, Op};

pub struct Pass<'a> {
    pub context: &'a Context,
    pub layout: &'a Layout,
    /// A buffer for each of the graph's parameters.
    pub parameters: &'a [Buffer],
    /// Where each parameter's gradient goes; for a running mean or variance, what the batch measures.
    pub gradients: &'a [Buffer],
    pub cores: Cores,
}

/// What the forward pass keeps.
struct Tape {
    outputs: Values,
    /// The input of each batch norm.
    sums: BTreeMap<NodeId, Buffer>,
}

impl Pass<'_> {
    /// Writes the gradients for a batch, and adds its two cross-entropies to the `totals`.
    pub fn run(&self, inputs: &[f32], targets: &Targets, weights: LossWeights, totals: &Buffer) {
        let tape = self.forward(inputs);
        let of_heads = self.context.loss(&tape.outputs.heads(self.layout), targets, weights, totals);
        let graph = &self.layout.graph;
        let mut pending = Values(vec![None; graph.nodes.len()]);
        pending.0[graph.policy] = Some(of_heads.policy);
        pending.0[graph.value] = Some(of_heads.value);
        if let Some(node) = graph.extra_policy {
            pending.0[node] = of_heads.extra_policy;
        }
        for &Regression { node, ref targets, weight } in &targets.auxiliary {
            pending.0[node] = Some(self.context.squared_error_gradient(tape.outputs.get(node), targets, weight));
        }
        self.backward(tape, pending);
    }

    fn forward(&self, inputs: &[f32]) -> Tape {
        let Self { context, layout, parameters, cores, .. } = *self;
        let mut sums = BTreeMap::new();
        let outputs = forward(context, layout, inputs, F32, Keep::All, |id, conv, x, skip| {
            let convolve =
                |finish| context.convolve(layout.convolution(id, conv), x, &parameters[conv.weights], finish, cores);
            let Some(norm) = conv.norm else {
                return convolve(Finish { bias: Some(&parameters[conv.bias]), addend: skip, relu: conv.relu });
            };
            let sum = sums.entry(id).or_insert(convolve(Finish::default()));
            context.normalise(sum, &self.norm(conv, norm), skip, conv.relu)
        });
        Tape { outputs, sums }
    }

    /// At first the heads alone have gradients `pending`.
    fn backward(&self, mut tape: Tape, mut pending: Values) {
        let Self { context, layout, .. } = *self;
        for (id, node) in layout.graph.nodes.iter().enumerate().skip(INPUT + 1).rev() {
            let dy = &pending.0[id].take().expect("every node affects the loss");
            let y = &tape.outputs.0[id].take().expect("every output has been kept");
            let output = |node| tape.outputs.get(node);
            let (source, dx) = match node.op {
                Op::Input => unreachable!("the input needs no gradient"),
                Op::Conv(ref conv) => {
                    let sum = tape.sums.remove(&id);
                    self.layer_backward(id, conv, [output(conv.input), y, dy], sum.as_ref(), &mut pending);
                    continue;
                }
                Op::Pool(source) => (source, context.pool_gradient(layout.boards[source], [output(source), y, dy])),
                Op::AddBias { image, bias } => {
                    self.accumulate(&mut pending, bias, context.sum_cells(layout.boards[id], dy));
                    (image, dy.clone())
                }
                Op::MaxPool(source) => {
                    (source, context.max_pool_gradient(layout.boards[source], [output(source), y, dy]))
                }
                Op::Flatten(source) => (source, dy.clone()),
                Op::Orient { logits, plane } => (logits, context.orient(dy, output(INPUT), plane)),
                #[allow(unreachable_patterns, reason = "a new operation can be tried on the CPU first")]
                _ => no_kernel(node),
            };
            self.accumulate(&mut pending, source, dx);
        }
    }

    fn layer_backward(
        &self,
        id: NodeId,
        conv: &Conv,
        [x, y, dy]: [&Buffer; 3],
        sum: Option<&Buffer>,
        pending: &mut Values,
    ) {
        let Self { context, layout, parameters, gradients, cores } = *self;
        let [of_sum, of_skip] = match conv.norm.zip(sum) {
            Some((norm, sum)) => {
                let own = NormGradients { scale: gradients[norm.scale].clone(), shift: gradients[conv.bias].clone() };
                context.norm_gradients([sum, y, dy], &self.norm(conv, norm), conv.relu, &own)
            }
            None => {
                let passed = context.bias_gradient(y, dy, conv.relu, &gradients[conv.bias]);
                [passed.clone(), passed]
            }
        };
        if let Some(skip) = conv.skip {
            self.accumulate(pending, skip, of_skip);
        }
        let convolution = layout.convolution(id, conv);
        context.weight_gradient(convolution, x, &of_sum, &gradients[conv.weights], cores);
        if conv.input != INPUT {
            let other = pending.0[conv.input].take();
            let dx = context.input_gradient(convolution, &of_sum, &parameters[conv.weights], other.as_ref(), cores);
            pending.0[conv.input] = Some(dx);
        }
    }

    /// Adds one reader's part to the gradient of a `node`.
    fn accumulate(&self, pending: &mut Values, node: NodeId, part: Buffer) {
        let earlier = pending.0[node].take();
        pending.0[node] = Some(earlier.map(|earlier| self.context.add(&earlier, &part)).unwrap_or(part));
    }

    fn norm(&self, conv: &Conv, norm: Norm) -> NormParameters {
        NormParameters {
            scale: self.parameters[norm.scale].clone(),
            shift: self.parameters[conv.bias].clone(),
            mean: self.gradients[norm.mean].clone(),
            variance: self.gradients[norm.variance].clone(),
        }
    }
}
