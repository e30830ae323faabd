//! A model taken apart for another framework, and put together again.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use super::file::{self, Tensor};
use super::graph::{Graph, INPUT, Node, Op};
use super::{Model, NetworkConfig};
use crate::game::{KOMI_SCALE, Rules};
use crate::{Error, Result};

impl Model {
    /// Its `network` section, its operations as `nodes`, and which of those are its `heads`.
    /// `docs/reference/formats.md` explains them.
    pub fn describe(&self) -> Json {
        let graph = self.graph();
        let heads = [
            ("policy", Some(graph.policy)),
            ("extra_policy", graph.extra_policy),
            ("value", Some(graph.value)),
            ("ownership", graph.ownership),
            ("score", graph.score),
        ];
        let heads: Map<_, _> = heads.into_iter().filter_map(|(name, node)| Some((name.into(), node?.into()))).collect();
        let nodes: Vec<_> = graph.nodes.iter().map(|node| describe_node(node, graph)).collect();
        json!({"network": self.config(), "nodes": nodes, "heads": heads})
    }

    /// Its weights, named and shaped as in its file.
    pub fn tensors(&self) -> BTreeMap<String, Tensor> {
        let parameters = self.graph().parameters.iter().zip(self.weights());
        parameters
            .map(|(parameter, numbers)| {
                (parameter.name.clone(), Tensor { shape: parameter.shape.clone(), numbers: numbers.clone() })
            })
            .collect()
    }

    /// The model of a game with such a `network` section and these weights.
    ///
    /// ```
    /// use zerokiln_core::{Model, games};
    ///
    /// let model = Model::load("tictactoe", &games::registry())?;
    /// let mut tensors = model.tensors();
    /// tensors.get_mut("policy.bias").unwrap().numbers.fill(0.0);
    /// let changed = Model::from_tensors(model.rules(), &model.describe()["network"], tensors)?;
    /// assert_eq!(changed.tensors()["policy.bias"].numbers, [0.0]);
    /// # Ok::<(), zerokiln_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the section is wrong, or a tensor is missing or has another shape than the network needs.
    pub fn from_tensors(rules: &Rules, network: &Json, mut tensors: BTreeMap<String, Tensor>) -> Result<Self> {
        let config = NetworkConfig::deserialize(network).map_err(|error| Error::input(error).at("`network`"))?;
        config.check().map_err(|bad| Error::input(format!("`{}` {}", bad.key, bad.problem)))?;
        Self::from_parameters(rules, &config, |parameter| file::take(&mut tensors, "", parameter))
    }
}

fn describe_node(node: &Node, graph: &Graph) -> Json {
    let mut fields = match &node.op {
        Op::Input => json!({"op": "input"}),
        Op::Conv(conv) => json!({
            "op": "conv", "name": graph.parameters[conv.weights].name.trim_end_matches(".weight"), "input": conv.input,
            "size": conv.size, "norm": conv.norm.is_some(), "skip": conv.skip, "relu": conv.relu,
        }),
        Op::Pool(input) => json!({"op": "pool", "input": input}),
        Op::AddBias { image, bias } => json!({"op": "add_bias", "input": image, "bias": bias}),
        Op::MaxPool(input) => json!({"op": "max_pool", "input": input}),
        Op::Flatten(input) => json!({"op": "flatten", "input": input}),
        Op::Blank { plane } => json!({"op": "blank", "input": INPUT, "plane": plane}),
        Op::AddLead { logits, weight, ownership, plane } => json!({
            "op": "add_lead", "input": logits, "weight": weight, "ownership": ownership, "plane": plane,
            "komi_scale": KOMI_SCALE,
        }),
        Op::Orient { logits, plane } => json!({"op": "orient", "input": logits, "plane": plane}),
    };
    fields["channels"] = node.channels.into();
    fields
}
