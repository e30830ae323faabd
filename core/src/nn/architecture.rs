//! From a [`NetworkConfig`] to its [`Graph`].

use super::config::{Heads, NetworkConfig, Tower};
use super::graph::{Conv, Graph, INPUT, Node, NodeId, Norm, OUTCOMES, Op, Parameter, Role};
use crate::game::{Colours, Rules};

impl Graph {
    pub fn new(config: &NetworkConfig, rules: &Rules) -> Self {
        let game = rules.shape();
        let kind = rules.kind();
        let shape = config.encoding(game).shape();
        let input = Node { op: Op::Input, height: shape.height, width: shape.width, channels: shape.input_planes };
        let mut net = Builder { nodes: vec![input], parameters: Vec::new(), tower: config.tower };
        // Only the value sees the komi, so the lead follows it point for point, and any komi is judged alike.
        let komi_plane = game.input_planes - 1;
        let seen = if config.has_lead() { net.same_shape(INPUT, Op::Blank { plane: komi_plane }) } else { INPUT };
        let tower = net.tower(config, seen);

        let for_policy = net.head_layer("policy.hidden", tower, config.policy_channels);
        let for_value = net.head_layer("value.cells", tower, config.value_channels);
        let (policy, summary, extra_actions) = match config.heads {
            Heads::Convolutional => {
                let policy = net.conv("policy", for_policy, Layer::output(shape.action_planes));
                (policy, net.pool(for_value), shape.extra_actions)
            }
            Heads::Dense => {
                let flat = net.flatten(for_policy);
                let policy = net.conv("policy", flat, Layer::output(shape.actions()));
                (policy, if for_value == for_policy { flat } else { net.flatten(for_value) }, 0)
            }
        };
        let extra_policy = (extra_actions > 0).then(|| net.conv("extra_policy", summary, Layer::output(extra_actions)));

        let dense = Layer { role: Role::Outer, relu: true, ..Layer::output(config.value_units) };
        let hidden = net.conv("value.hidden", summary, dense);
        let outputs = if kind.is_duel() { OUTCOMES } else { kind.players };
        let mut value = net.conv("value.output", hidden, Layer::output(outputs));
        if config.colours == Colours::Absolute {
            value = net.same_shape(value, Op::Orient { logits: value, plane: game.input_planes - 1 });
        }

        let ownership = config.ownership.then(|| net.conv("ownership", for_value, Layer::output(1)));
        if let Some(ownership) = ownership.filter(|_| config.has_lead()) {
            let weight = net.conv("value.lead", hidden, Layer::output(1));
            value = net.same_shape(value, Op::AddLead { logits: value, weight, ownership, plane: komi_plane });
        }
        let score = config.score.then(|| net.conv("score", hidden, Layer::output(1)));
        let Builder { nodes, parameters, .. } = net;
        let has_lead = config.has_lead();
        Self {
            nodes,
            parameters,
            policy,
            extra_policy,
            value,
            ownership,
            score,
            has_lead,
            has_returns: !kind.is_duel(),
        }
    }
}

#[derive(Clone, Copy)]
struct Layer {
    size: usize,
    channels: usize,
    role: Role,
    norm: bool,
    skip: Option<NodeId>,
    relu: bool,
}

impl Layer {
    fn of_tower(channels: usize) -> Self {
        Self { size: 3, channels, role: Role::Tower, norm: true, skip: None, relu: true }
    }

    fn output(channels: usize) -> Self {
        Self { size: 1, channels, role: Role::Output, norm: false, skip: None, relu: false }
    }
}

struct Builder {
    nodes: Vec<Node>,
    parameters: Vec<Parameter>,
    tower: Tower,
}

impl Builder {
    fn tower(&mut self, config: &NetworkConfig, input: NodeId) -> NodeId {
        let stem = Layer { size: config.first_kernel, role: Role::Outer, ..Layer::of_tower(config.channels) };
        let input = if self.tower == Tower::Dense { self.flatten(input) } else { input };
        let mut x = self.conv("stem", input, stem);
        x = if config.pooling { self.max_pool(x) } else { x };
        for number in 0..config.blocks {
            let block = if config.bottleneck { Self::nested_bottleneck } else { Self::block };
            x = block(self, &format!("blocks.{number}"), x, config.channels_of(number), config.pools_in(number));
        }
        if config.pooling { self.max_pool(x) } else { x }
    }

    /// Two convolutions and a skip connection. If it `pools`, the second sees a bias from the whole board (Wu 2019).
    fn block(&mut self, name: &str, input: NodeId, channels: usize, pools: bool) -> NodeId {
        let layer = Layer::of_tower(channels);
        let skip = self.skip(name, input, channels);
        let mut inner = self.conv(&format!("{name}.first"), input, layer);
        if pools {
            let pooled = self.pool(inner);
            let bias = self.conv(&format!("{name}.global"), pooled, Layer::output(channels));
            inner = self.same_shape(inner, Op::AddBias { image: inner, bias });
        }
        self.conv(&format!("{name}.second"), inner, Layer { skip: Some(skip), ..layer })
    }

    /// KataGo's nested bottleneck.
    fn nested_bottleneck(&mut self, name: &str, input: NodeId, channels: usize, pools: bool) -> NodeId {
        let narrow = channels.div_ceil(2);
        let skip = self.skip(name, input, channels);
        let x = self.conv(&format!("{name}.down"), input, Layer { size: 1, ..Layer::of_tower(narrow) });
        let x = self.block(&format!("{name}.0"), x, narrow, pools);
        let x = self.block(&format!("{name}.1"), x, narrow, false);
        self.conv(&format!("{name}.up"), x, Layer { size: 1, skip: Some(skip), ..Layer::of_tower(channels) })
    }

    /// A block's `input`, through a 1×1 convolution where the channels change.
    fn skip(&mut self, name: &str, input: NodeId, channels: usize) -> NodeId {
        if self.nodes[input].channels == channels {
            return input;
        }
        let layer = Layer { size: 1, role: Role::Outer, relu: false, ..Layer::of_tower(channels) };
        self.conv(&format!("{name}.skip"), input, layer)
    }

    /// A 1×1 layer, unless it would have no `channels`.
    fn head_layer(&mut self, name: &str, input: NodeId, channels: usize) -> NodeId {
        let layer = Layer { size: 1, role: Role::Outer, ..Layer::of_tower(channels) };
        if channels == 0 { input } else { self.conv(name, input, layer) }
    }

    fn conv(&mut self, name: &str, input: NodeId, layer: Layer) -> NodeId {
        let Layer { size, channels, role, norm, skip, relu } = layer;
        // A dense layer is a 1×1 convolution of a single cell, so it runs on the same kernels.
        let size = if self.tower == Tower::Dense { 1 } else { size };
        let Node { height, width, channels: inputs, .. } = self.nodes[input];
        let mut parameter = |part: &str, shape: &[usize], role| {
            self.parameters.push(Parameter { name: format!("{name}.{part}"), shape: shape.to_vec(), role });
            self.parameters.len() - 1
        };
        let weights = parameter("weight", &[size, size, inputs, channels], role);
        let bias = parameter("bias", &[channels], Role::Bias);
        let norm = norm.then(|| Norm {
            scale: parameter("scale", &[channels], Role::Scale),
            mean: parameter("mean", &[channels], Role::Mean),
            variance: parameter("variance", &[channels], Role::Variance),
        });
        self.push(Node { op: Op::Conv(Conv { input, size, weights, bias, norm, skip, relu }), height, width, channels })
    }

    /// A board that is too small for it stays as it is.
    fn max_pool(&mut self, input: NodeId) -> NodeId {
        match self.nodes[input] {
            Node { height: height @ 2.., width: width @ 2.., channels, .. } => {
                self.push(Node { op: Op::MaxPool(input), height: height / 2, width: width / 2, channels })
            }
            _ => input,
        }
    }

    /// A single cell stays as it is.
    fn flatten(&mut self, input: NodeId) -> NodeId {
        if self.nodes[input].cells() == 1 {
            return input;
        }
        self.push(Node { op: Op::Flatten(input), height: 1, width: 1, channels: self.nodes[input].len() })
    }

    fn pool(&mut self, input: NodeId) -> NodeId {
        self.push(Node { op: Op::Pool(input), height: 1, width: 1, channels: 2 * self.nodes[input].channels })
    }

    fn same_shape(&mut self, like: NodeId, op: Op) -> NodeId {
        self.push(Node { op, ..self.nodes[like] })
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
