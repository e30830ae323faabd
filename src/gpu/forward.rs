//! A batch's way through the graph, which inference and training share.

use cubecl::ir::ElemType;

use super::context::{Buffer, Context};
use super::kernels::Heads;
use super::layout::{Layout, no_kernel};
use crate::nn::graph::{Conv, INPUT, NodeId, Op};

/// The output of each node, or its gradient, for as long as it is needed.
pub struct Values(pub Vec<Option<Buffer>>);

/// Whether the outputs are kept for a backward pass.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    Heads,
}

impl Values {
    pub fn get(&self, node: NodeId) -> &Buffer {
        self.0[node].as_ref().expect("a node's output is kept until its last reader has run")
    }

    pub fn heads(&self, layout: &Layout) -> Heads {
        let graph = &layout.graph;
        Heads {
            policy: self.get(graph.policy).clone(),
            board: layout.boards[graph.policy],
            board_actions: graph.nodes[graph.policy].len(),
            extra_policy: graph.extra_policy.map(|node| self.get(node).clone()),
            value: self.get(graph.value).clone(),
        }
    }
}

/// Launches every node for `inputs`, `[position, plane, y, x]`. A convolution is left to `layer`, which is given its
/// node, its input and its skip connection.
pub fn forward(
    context: &Context,
    layout: &Layout,
    inputs: &[f32],
    element: ElemType,
    keep: Keep,
    mut layer: impl FnMut(NodeId, &Conv, &Buffer, Option<&Buffer>) -> Buffer,
) -> Values {
    let nodes = &layout.graph.nodes;
    let mut values = Values(Vec::with_capacity(nodes.len()));
    for (id, node) in nodes.iter().enumerate() {
        let output = match node.op {
            Op::Input => context.upload_input(inputs, node.channels, layout.boards[id], element),
            Op::Conv(ref conv) => layer(id, conv, values.get(conv.input), conv.skip.map(|skip| values.get(skip))),
            Op::Pool(source) => context.pool(layout.boards[source], values.get(source)),
            Op::AddBias { image, bias } => context.add_bias(layout.boards[id], values.get(image), values.get(bias)),
            Op::MaxPool(source) => context.max_pool(layout.boards[source], values.get(source)),
            Op::Flatten(source) => values.get(source).clone(),
            Op::Orient { logits, plane } => context.orient(values.get(logits), values.get(INPUT), plane),
            #[allow(unreachable_patterns, reason = "a new operation can be tried on the CPU first")]
            _ => no_kernel(node),
        };
        values.0.push(Some(output));
        if keep == Keep::Heads {
            let is_read_later = |source| nodes[id + 1..].iter().any(|later| later.op.sources().any(|it| it == source));
            node.op.sources().filter(|&source| !is_read_later(source)).for_each(|source| values.0[source] = None);
        }
    }
    values
}
