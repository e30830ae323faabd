//! A model as an ONNX file, with batch norm folded away. Tensors are `[batch, channel, y, x]`.

use std::path::Path;

use prost::Message;
use rand::seq::IndexedRandom;

use super::Model;
use super::graph::{Conv, INPUT, Node, NodeId, OUTCOMES, Op};
use super::onnx_proto::{self as proto, Attribute, Tensor};
use crate::game::{Action, KOMI_SCALE, Rules, Side};
use crate::random::{self, Purpose};
use crate::{Error, Result, store};

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;

/// The version of the ports and the metadata.
const VERSION: u64 = 1;

/// The search for the actions' names ends after this many random moves that have shown no new one.
const NAMING_MOVES: usize = 500_000;

impl Model {
    /// Writes it as an ONNX file, for other programs to run. A file of that name is replaced.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save_onnx(&self, path: impl AsRef<Path>) -> Result<()> {
        store::write_atomically(path.as_ref(), &encode(self)?)
    }
}

fn encode(model: &Model) -> Result<Vec<u8>> {
    let (graph, shape) = (model.graph().for_play(), model.encoding().shape());
    let mut writer = Writer { model, graph: proto::Graph::default(), names: vec!["planes".to_owned()] };
    for node in &graph.nodes[1..] {
        let name = writer.node(node)?;
        writer.names.push(name);
    }
    let heads: Vec<_> = [graph.policy].into_iter().chain(graph.extra_policy).map(|head| writer.flat(head)).collect();
    writer.named("policy", "Concat", &heads, [Attribute::int("axis", 1)]);
    let outputs = writer.flat(graph.value);
    let value_port = if graph.has_returns {
        writer.named("returns", "Sinh", &[outputs], []);
        proto::Port::batched("returns", &[model.rules().players()])
    } else {
        let chances = writer.op("Softmax", &[outputs], [Attribute::int("axis", 1)]);
        let results = writer.constant(Tensor::floats(&[OUTCOMES], &[1.0, 0.0, -1.0]));
        writer.named("value", "MatMul", &[chances, results], []);
        proto::Port::batched("value", &[])
    };

    let [first, second] = action_names(model.rules()).map(|names| serde_json::json!(names).to_string());
    let mut checksum = crc32fast::Hasher::new();
    writer.graph.initializers.iter().for_each(|tensor| checksum.update(bytemuck::cast_slice(&tensor.float_data)));
    let metadata = [
        ("format_version", VERSION.to_string()),
        ("checksum", checksum.finalize().to_string()),
        ("game", model.rules().name()),
        ("actions", first),
        ("actions_second", second),
        ("network", serde_json::json!(model.config()).to_string()),
    ];
    let graph = proto::Graph {
        name: "zerokiln".to_owned(),
        inputs: vec![proto::Port::batched("planes", &[shape.input_planes, shape.height, shape.width])],
        outputs: vec![proto::Port::batched("policy", &[shape.actions()]), value_port],
        ..writer.graph
    };
    let file = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "zerokiln".to_owned(),
        producer_version: env!("CARGO_PKG_VERSION").to_owned(),
        graph: Some(graph),
        opsets: vec![proto::Opset { version: OPSET }],
        metadata: metadata.map(|(key, value)| proto::Entry { key: key.to_owned(), value }).into(),
    };
    Ok(file.encode_to_vec())
}

/// A game names an action only where it is legal, so each has the name under which random games first meet it. The
/// second side has names of its own if it sees the board in another frame.
fn action_names(rules: &Rules) -> [Vec<Option<String>>; 2] {
    let mut names = [(); 2].map(|()| vec![None; rules.shape().actions()]);
    let (mut rng, mut legal, mut without_news) = (random::generator(0, Purpose::Check, &[]), Vec::<Action>::new(), 0);
    while without_news < NAMING_MOVES {
        let mut position = rules.start();
        without_news += 1;
        position.play_chance(&mut rng);
        while let Some(mover) = position.turn().mover() {
            position.legal(&mut legal);
            without_news += 1;
            for &action in &legal {
                if let name @ None = &mut names[usize::from(mover == Side::Second)][action.index()] {
                    (*name, without_news) = (Some(position.action_name(action)), 0);
                }
            }
            position.play(*legal.choose(&mut rng).expect("the game is not over"));
            position.play_chance(&mut rng);
        }
    }
    let [first, second] = names;
    if first.iter().zip(&second).all(|(a, b)| a.is_none() || b.is_none() || a == b) {
        let joined: Vec<_> = first.into_iter().zip(second).map(|(a, b)| a.or(b)).collect();
        return [joined.clone(), joined];
    }
    [first, second]
}

struct Writer<'a> {
    model: &'a Model,
    graph: proto::Graph,
    /// The output of each of the model's nodes so far.
    names: Vec<String>,
}

impl Writer<'_> {
    fn node(&mut self, node: &Node) -> Result<String> {
        let sources: Vec<_> = node.op.sources().map(|source| self.names[source].clone()).collect();
        Ok(match node.op {
            Op::Conv(ref conv) => self.conv(conv, node.channels),
            Op::Pool(_) => {
                let parts = ["GlobalAveragePool", "GlobalMaxPool"].map(|pool| self.op(pool, &sources, []));
                self.op("Concat", &parts, [Attribute::int("axis", 1)])
            }
            Op::AddBias { .. } => self.op("Add", &sources, []),
            Op::MaxPool(_) => {
                self.op("MaxPool", &sources, ["kernel_shape", "strides"].map(|name| Attribute::ints(name, &[2, 2])))
            }
            Op::Flatten(_) => {
                let channels_last = self.op("Transpose", &sources, [Attribute::ints("perm", &[0, 2, 3, 1])]);
                let shape = self.constant(Tensor::ints(&[0, node.channels, 1, 1]));
                self.op("Reshape", &[channels_last, shape], [])
            }
            Op::Orient { logits, plane } => {
                let (sign, zero) = (self.corner(INPUT, plane), self.constant(Tensor::floats(&[], &[0.0])));
                let is_first = self.op("Greater", &[sign, zero], []);
                let reversed = [2, 1, 0].map(|outcome| self.corner(logits, outcome));
                let reversed = self.op("Concat", &reversed, [Attribute::int("axis", 1)]);
                self.op("Where", &[is_first, sources[0].clone(), reversed], [])
            }
            Op::Blank { plane } => {
                let mask: Vec<_> = (0..node.channels).map(|channel| f32::from(channel != plane)).collect();
                let mask = self.constant(Tensor::floats(&[node.channels, 1, 1], &mask));
                self.op("Mul", &[sources[0].clone(), mask], [])
            }
            Op::AddLead { logits, weight, ownership, plane } => self.add_lead([logits, weight, ownership], plane),
            ref other => return Err(Error::input(format!("the operation {other:?} has no form in ONNX"))),
        })
    }

    fn conv(&mut self, conv: &Conv, outputs: usize) -> String {
        let ((weights, bias), size) = (self.model.folded(conv), conv.size);
        let (taps, inputs) = (size * size, self.model.graph().nodes[conv.input].channels);
        // From `[y, x, input, output]` to `[output, input, y, x]`.
        let source = |at: usize| (at % taps * inputs + at / taps % inputs) * outputs + at / (taps * inputs);
        let turned: Vec<_> = (0..weights.len()).map(|at| weights[source(at)]).collect();
        let weights = self.constant(Tensor::floats(&[outputs, inputs, size, size], &turned));
        let bias = self.constant(Tensor::floats(&[outputs], &bias));
        let (before, after) = (conv.padding(), size - 1 - conv.padding());
        let attributes =
            [Attribute::ints("kernel_shape", &[size, size]), Attribute::ints("pads", &[before, before, after, after])];
        let mut x = self.op("Conv", &[self.names[conv.input].clone(), weights, bias], attributes);
        if let Some(skip) = conv.skip {
            x = self.op("Add", &[x, self.names[skip].clone()], []);
        }
        if conv.relu { self.op("Relu", &[x], []) } else { x }
    }

    fn add_lead(&mut self, nodes: [NodeId; 3], plane: usize) -> String {
        let cells = self.model.graph().nodes[INPUT].cells() as f32;
        let [logits, weight, ownership] = nodes.map(|node| self.names[node].clone());
        let owners = self.op("Tanh", &[ownership], []);
        let squares = self.op("Mul", &[owners.clone(), owners.clone()], []);
        let [mean, mean_square] = [owners, squares].map(|image| self.op("GlobalAveragePool", &[image], []));

        let komi = self.corner(INPUT, plane);
        let parts = [self.affine(mean, cells, 0.0), self.affine(komi, KOMI_SCALE, 0.0)];
        let lead = self.op("Add", &parts, []);
        let variance = self.affine(mean_square, -cells, 1.0 + cells);
        let doubt = self.op("Sqrt", &[variance], []);
        let factors = [self.op("Softplus", &[weight], []), self.op("Div", &[lead, doubt], [])];
        let shift = self.op("Mul", &factors, []);
        let signs = self.constant(Tensor::floats(&[OUTCOMES, 1, 1], &[1.0, 0.0, -1.0]));
        let shifts = self.op("Mul", &[shift, signs], []);
        self.op("Add", &[logits, shifts], [])
    }

    fn affine(&mut self, x: String, factor: f32, offset: f32) -> String {
        let [factor, offset] = [factor, offset].map(|number| self.constant(Tensor::floats(&[], &[number])));
        let product = self.op("Mul", &[x, factor], []);
        self.op("Add", &[product, offset], [])
    }

    /// One channel of a node's first cell.
    fn corner(&mut self, node: NodeId, channel: usize) -> String {
        let [starts, ends, axes] =
            [[channel, 0, 0], [channel + 1, 1, 1], [1, 2, 3]].map(|list| self.constant(Tensor::ints(&list)));
        self.op("Slice", &[self.names[node].clone(), starts, ends, axes], [])
    }

    fn flat(&mut self, node: NodeId) -> String {
        self.op("Flatten", &[self.names[node].clone()], [])
    }

    fn constant(&mut self, tensor: Tensor) -> String {
        let name = format!("constant_{}", self.graph.initializers.len());
        self.graph.initializers.push(Tensor { name: name.clone(), ..tensor });
        name
    }

    fn op<const N: usize>(&mut self, kind: &str, inputs: &[String], attributes: [Attribute; N]) -> String {
        self.named(&format!("{kind}_{}", self.graph.nodes.len()), kind, inputs, attributes)
    }

    fn named<const N: usize>(
        &mut self,
        name: &str,
        kind: &str,
        inputs: &[String],
        attributes: [Attribute; N],
    ) -> String {
        let (inputs, outputs, op_type) = (inputs.to_vec(), vec![name.to_owned()], kind.to_owned());
        self.graph.nodes.push(proto::Node { inputs, outputs, op_type, attributes: attributes.into() });
        name.to_owned()
    }
}
