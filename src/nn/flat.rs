//! A network whose parameters lie end to end in one vector. Its gradient is a vector with the same layout.

use std::ops::Range;

use super::cpu::conv::ConvShape;
use super::graph::{Conv, FIRST_WEIGHTS, Graph, NodeId, Op, ParameterId};
use super::{Model, Weights};

pub struct FlatNetwork {
    /// The source of the game and the graph, whose own weights may be older than those in a vector.
    model: Model,
    /// The place of each parameter.
    places: Vec<Range<usize>>,
}

/// A [convolution with all that follows it](Conv), and the places of its parameters.
#[derive(Clone, Debug)]
pub struct Layer {
    pub shape: ConvShape,
    pub weights: Range<usize>,
    pub bias: Range<usize>,
    pub norm: Option<NormPlaces>,
    pub relu: bool,
    /// Whether it reads the encoded position, which needs no gradient.
    pub is_first: bool,
}

#[derive(Clone, Debug)]
pub struct NormPlaces {
    pub scale: Range<usize>,
    pub mean: Range<usize>,
    pub variance: Range<usize>,
}

impl FlatNetwork {
    /// Lays out the parameters of a `model` in an `order` that has each of them once.
    pub fn new(model: Model, order: impl IntoIterator<Item = ParameterId>) -> Self {
        let parameters = &model.graph().parameters;
        let mut places = vec![0..0; parameters.len()];
        let mut end = 0;
        for id in order {
            places[id] = end..end + parameters[id].len();
            end = places[id].end;
        }
        Self { model, places }
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn graph(&self) -> &Graph {
        self.model.graph()
    }

    /// The length of a vector.
    pub fn len(&self) -> usize {
        self.places.iter().map(Range::len).sum()
    }

    pub fn place(&self, id: ParameterId) -> Range<usize> {
        self.places[id].clone()
    }

    pub fn flatten(&self, weights: &Weights) -> Vec<f32> {
        let mut vector = vec![0.0; self.len()];
        for (place, numbers) in self.places.iter().zip(weights) {
            vector[place.clone()].copy_from_slice(numbers);
        }
        vector
    }

    pub fn unflatten(&self, vector: &[f32]) -> Weights {
        self.places.iter().map(|place| vector[place.clone()].to_vec()).collect()
    }

    /// The model that has the weights in a `vector`.
    pub fn model_with(&self, vector: &[f32]) -> Model {
        self.model.with_weights(self.unflatten(vector))
    }

    /// Each layer with its node.
    pub fn layers(&self) -> impl Iterator<Item = (NodeId, Layer)> {
        self.graph().nodes.iter().enumerate().filter_map(|(id, node)| match &node.op {
            Op::Conv(conv) => Some((id, self.layer(id, conv))),
            _ => None,
        })
    }

    fn layer(&self, id: NodeId, conv: &Conv) -> Layer {
        let nodes = &self.graph().nodes;
        Layer {
            shape: ConvShape {
                height: nodes[id].height,
                width: nodes[id].width,
                size: conv.size,
                padding: conv.padding(),
                inputs: nodes[conv.input].channels,
                outputs: nodes[id].channels,
            },
            weights: self.place(conv.weights),
            bias: self.place(conv.bias),
            norm: conv.norm.map(|norm| NormPlaces {
                scale: self.place(norm.scale),
                mean: self.place(norm.mean),
                variance: self.place(norm.variance),
            }),
            relu: conv.relu,
            is_first: conv.weights == FIRST_WEIGHTS,
        }
    }
}
