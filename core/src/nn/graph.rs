//! The network, described once as a list of operations. Every device runs this list.

/// Added to a variance before its root is taken.
pub const NORM_EPSILON: f32 = 1e-5;

/// The value head's logits in a duel: win, draw and loss for the mover.
pub const OUTCOMES: usize = 3;

/// The node of [`Op::Input`].
pub const INPUT: NodeId = 0;

/// The weights of the first layer.
pub const FIRST_WEIGHTS: ParameterId = 0;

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
    /// What [`Request::set_value`](crate::Request::set_value) reads.
    pub value: NodeId,
    /// Who will hold each cell at the end. Play needs it only for the lead.
    pub ownership: Option<NodeId>,
    /// The mover's lead at the end, which only training reads.
    pub score: Option<NodeId>,
    /// Whether the `ownership` is the `tanh` of its node, and the value follows from its sum.
    pub has_lead: bool,
    /// Whether the `value` has an output for each player, instead of the logits of the [`OUTCOMES`].
    pub has_returns: bool,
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
    /// The one cell of `bias`, added to every cell of `image`.
    AddBias {
        image: NodeId,
        bias: NodeId,
    },
    /// The maximum of each 2×2 square; an odd last row or column is dropped.
    MaxPool(NodeId),
    /// An image's numbers as the channels of a single cell.
    Flatten(NodeId),
    /// The logits of the first colour's outcomes as those of the mover's, by the sign in one `plane` of the input.
    Orient {
        logits: NodeId,
        plane: usize,
    },
    /// The input with zeros in one `plane`.
    Blank {
        plane: usize,
    },
    /// The logits of the outcomes, with a shift added to that of a win and taken from that of a loss:
    /// `softplus(weight) · lead / √(1 + Σ (1 − o²))`. Here `o` is the `tanh` of each cell's `ownership`, and the lead is
    /// `Σ o` plus the komi in one `plane` of the input. The root grows with the doubt about the lead.
    AddLead {
        logits: NodeId,
        weight: NodeId,
        ownership: NodeId,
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
    /// The weights that make a head's output or a global bias.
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
        let sources = match *self {
            Self::Input => [None; 4],
            Self::Conv(ref conv) => [Some(conv.input), conv.skip, None, None],
            Self::AddBias { image, bias } => [Some(image), Some(bias), None, None],
            Self::Orient { logits, .. } => [Some(logits), Some(INPUT), None, None],
            Self::Pool(input) | Self::MaxPool(input) | Self::Flatten(input) => [Some(input), None, None, None],
            Self::Blank { .. } => [Some(INPUT), None, None, None],
            Self::AddLead { logits, weight, ownership, .. } => [logits, weight, ownership, INPUT].map(Some),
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
    /// This graph without the heads that only training reads.
    pub fn for_play(&self) -> Self {
        let nodes = self.nodes[..=self.value].to_vec();
        let ownership = self.ownership.filter(|_| self.has_lead);
        Self { nodes, parameters: self.parameters.clone(), ownership, score: None, ..*self }
    }

    /// The last node that reads each node; `None` for one whose output is kept to the end, as those of the heads are.
    pub fn last_readers(&self) -> Vec<Option<NodeId>> {
        let mut last_readers = vec![None; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            node.op.sources().for_each(|source| last_readers[source] = Some(id));
        }
        self.ownership.into_iter().for_each(|head| last_readers[head] = None);
        last_readers
    }
}
