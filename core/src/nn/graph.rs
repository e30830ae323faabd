//! The network, described once as a list of operations. Every device runs this list.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};
use crate::game::{Colours, Encoding, MAX_HISTORY, Shape};

/// Added to a variance before its root is taken.
pub const NORM_EPSILON: f32 = 1e-5;

/// The value head's logits: win, draw and loss for the mover.
pub const OUTCOMES: usize = 3;

/// The node of [`Op::Input`].
pub const INPUT: NodeId = 0;

/// The weights of the first layer.
pub const FIRST_WEIGHTS: ParameterId = 0;

const MAX_CHANNELS: usize = 512;

/// The `[network]` section: a residual tower with a policy head and a win/draw/loss head.
///
/// Model files hold it too, so the default of a new key must describe the networks that were saved without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkConfig {
    /// Residual blocks, of two 3×3 convolutions each.
    pub blocks: usize,
    /// Channels of the first layer, and of the tower unless they double. Multiples of 16 suit the CPU kernels best.
    pub channels: usize,
    /// The height and width of the first layer's kernels.
    pub first_kernel: usize,
    /// Hidden units in the value head.
    pub value_units: usize,
    /// The channels double in the first block, and again after every so many. With 0 they never do.
    pub double_every: usize,
    /// Halve the board by 2×2 max pooling, after the first layer and again after the tower.
    pub pooling: bool,
    pub heads: Heads,
    pub colours: Colours,
    /// The latest moves that the input shows.
    pub history: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Heads {
    /// A cell's logits come from that cell and the value from global pooling, so the weights suit any size of board.
    Convolutional,
    /// Both heads read every number of the tower's output.
    Dense,
}

impl Default for NetworkConfig {
    fn default() -> Self {
        Self {
            blocks: 4,
            channels: 32,
            first_kernel: 5,
            value_units: 32,
            double_every: 0,
            pooling: false,
            heads: Heads::Convolutional,
            colours: Colours::Relative,
            history: 0,
        }
    }
}

impl NetworkConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("network.blocks", self.blocks, 0..=64)?;
        in_range("network.channels", self.channels, 1..=MAX_CHANNELS)?;
        in_range("network.first_kernel", self.first_kernel, 1..=11)?;
        in_range("network.value_units", self.value_units, 1..=1024)?;
        in_range("network.history", self.history, 0..=MAX_HISTORY)?;
        if (0..self.blocks).any(|block| self.channels_of(block) > MAX_CHANNELS) {
            return Err(BadValue::new("network.double_every", format!("leads to more than {MAX_CHANNELS} channels")));
        }
        if self.pooling && self.heads != Heads::Dense {
            return Err(BadValue::new("network.pooling", "shrinks the board, so it needs `network.heads` = \"dense\""));
        }
        Ok(())
    }

    pub fn encoding(&self, game: Shape) -> Encoding {
        Encoding::new(game, self.colours, self.history)
    }

    fn channels_of(&self, block: usize) -> usize {
        self.channels << block.checked_div(self.double_every).map_or(0, |doublings| doublings + 1)
    }
}

/// An index into [`Graph::nodes`].
pub type NodeId = usize;

/// An index into [`Graph::parameters`].
pub type ParameterId = usize;

/// The operations in the order in which they run.
#[derive(Clone, Debug)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub parameters: Vec<Parameter>,
    /// The logits of the first actions, channel by channel.
    pub policy: NodeId,
    /// The logits of the other actions, if the game has any.
    pub extra_policy: Option<NodeId>,
    /// The logits of the [`OUTCOMES`].
    pub value: NodeId,
}

/// An operation and the shape of its output, `[height, width, channels]` for each position.
#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

#[derive(Clone, Debug)]
pub enum Op {
    /// The encoded position.
    Input,
    Conv(Conv),
    /// The mean of each channel over the board, and then the maximum of each.
    Pool(NodeId),
    /// The maximum of each 2×2 square; an odd last row or column is dropped.
    MaxPool(NodeId),
    /// The same numbers as the channels of a single cell.
    Flatten(NodeId),
    /// The logits of the first colour's outcomes as those of the mover's, by the sign in one `plane` of the input.
    Orient {
        logits: NodeId,
        plane: usize,
    },
}

/// A convolution that keeps the board's size, then batch norm or a bias, a skip connection and a ReLU.
/// On a pooled, 1×1 board it is a dense layer.
#[derive(Clone, Debug)]
pub struct Conv {
    pub input: NodeId,
    pub size: usize,
    /// `[y, x, input, output]`
    pub weights: ParameterId,
    /// Added last, after batch norm if there is one.
    pub bias: ParameterId,
    pub norm: Option<Norm>,
    pub skip: Option<NodeId>,
    pub relu: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Norm {
    pub scale: ParameterId,
    pub mean: ParameterId,
    pub variance: ParameterId,
}

/// A named tensor of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: String,
    pub shape: Vec<usize>,
    pub role: Role,
}

/// What a parameter is for, which decides how it starts and how it is trained.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The weights of a convolution inside the tower.
    Tower,
    /// The weights of the first layer, of a skip connection or of a head's hidden layer.
    Outer,
    /// The weights that make logits.
    Output,
    Bias,
    Scale,
    /// Batch norm's running mean and variance, which are measured and not learned.
    Mean,
    Variance,
}

#[expect(clippy::len_without_is_empty, reason = "no tensor of a graph is empty")]
impl Node {
    pub fn cells(&self) -> usize {
        self.height * self.width
    }

    pub fn len(&self) -> usize {
        self.cells() * self.channels
    }
}

impl Op {
    /// The nodes that it reads.
    pub fn sources(&self) -> impl Iterator<Item = NodeId> {
        let sources = match self {
            Self::Input => [None, None],
            Self::Conv(conv) => [Some(conv.input), conv.skip],
            Self::Orient { logits, .. } => [Some(*logits), Some(INPUT)],
            Self::Pool(input) | Self::MaxPool(input) | Self::Flatten(input) => [Some(*input), None],
        };
        sources.into_iter().flatten()
    }
}

impl Conv {
    /// Rows of zeros above the board, and columns to its left. An even kernel gets one more on the other side.
    pub fn padding(&self) -> usize {
        (self.size - 1) / 2
    }
}

#[expect(clippy::len_without_is_empty, reason = "no tensor of a graph is empty")]
impl Parameter {
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }
}

impl Graph {
    pub fn new(config: &NetworkConfig, game: Shape) -> Self {
        let shape = config.encoding(game).shape();
        let input = Node { op: Op::Input, height: shape.height, width: shape.width, channels: shape.input_planes };
        let mut net = Builder { nodes: vec![input], parameters: Vec::new() };
        let tower = Layer { size: 3, channels: config.channels, role: Role::Tower, norm: true, skip: None, relu: true };
        let output = |channels| Layer { size: 1, channels, role: Role::Output, norm: false, skip: None, relu: false };

        let mut x = net.conv("stem", INPUT, Layer { size: config.first_kernel, role: Role::Outer, ..tower });
        x = if config.pooling { net.max_pool(x) } else { x };
        for block in 0..config.blocks {
            x = net.block(&format!("blocks.{block}"), x, Layer { channels: config.channels_of(block), ..tower });
        }
        x = if config.pooling { net.max_pool(x) } else { x };
        let (policy, summary, extra_actions) = match config.heads {
            Heads::Convolutional => {
                (net.conv("policy", x, output(shape.action_planes)), net.pool(x), shape.extra_actions)
            }
            Heads::Dense => {
                let flat = net.flatten(x);
                (net.conv("policy", flat, output(shape.actions())), flat, 0)
            }
        };
        let extra_policy = (extra_actions > 0).then(|| net.conv("extra_policy", summary, output(extra_actions)));
        let hidden =
            net.conv("value.hidden", summary, Layer { role: Role::Outer, relu: true, ..output(config.value_units) });
        let mut value = net.conv("value.output", hidden, output(OUTCOMES));
        if config.colours == Colours::Absolute {
            value =
                net.push(Node { op: Op::Orient { logits: value, plane: game.input_planes - 1 }, ..net.nodes[value] });
        }
        Self { nodes: net.nodes, parameters: net.parameters, policy, extra_policy, value }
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

struct Builder {
    nodes: Vec<Node>,
    parameters: Vec<Parameter>,
}

impl Builder {
    fn conv(&mut self, name: &str, input: NodeId, layer: Layer) -> NodeId {
        let Layer { size, channels, role, norm, skip, relu } = layer;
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

    /// Two convolutions and a skip connection, which gets a 1×1 convolution of its own where the channels change.
    fn block(&mut self, name: &str, input: NodeId, layer: Layer) -> NodeId {
        let skip = if self.nodes[input].channels == layer.channels {
            input
        } else {
            self.conv(&format!("{name}.skip"), input, Layer { size: 1, role: Role::Outer, relu: false, ..layer })
        };
        let inner = self.conv(&format!("{name}.first"), input, layer);
        self.conv(&format!("{name}.second"), inner, Layer { skip: Some(skip), ..layer })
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

    fn flatten(&mut self, input: NodeId) -> NodeId {
        self.push(Node { op: Op::Flatten(input), height: 1, width: 1, channels: self.nodes[input].len() })
    }

    fn pool(&mut self, input: NodeId) -> NodeId {
        self.push(Node { op: Op::Pool(input), height: 1, width: 1, channels: 2 * self.nodes[input].channels })
    }

    fn push(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        self.nodes.len() - 1
    }
}
