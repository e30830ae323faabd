//! A network's weights as plain numbers, with the game and the shape that they belong to.

use rand::RngExt;

use super::graph::{Conv, Graph, Heads, NORM_EPSILON, NetworkConfig, Parameter, Role};
use crate::game::{Encoding, Rules};
use crate::random::{self, Purpose};
use crate::{Error, Result};

/// The numbers of each of a graph's parameters.
pub type Weights = Vec<Vec<f32>>;

/// Everything that is needed to evaluate positions, on no device in particular.
#[derive(Clone)]
pub struct Model {
    rules: Rules,
    config: NetworkConfig,
    graph: Graph,
    weights: Weights,
}

impl Model {
    /// An untrained model.
    pub fn random(rules: &Rules, config: &NetworkConfig, seed: u64) -> Self {
        let mut rng = random::generator(seed, Purpose::Weights, &[]);
        let start = |parameter: &Parameter| {
            let fan_in = parameter.len() / parameter.shape.last().unwrap_or(&1);
            let mut uniform = |gain: f32| {
                let bound = gain / (fan_in as f32).sqrt();
                (0..parameter.len()).map(|_| rng.random_range(-bound..bound)).collect()
            };
            Ok(match parameter.role {
                Role::Tower | Role::Outer => uniform(1.0),
                // Small logits let the first games explore instead of following a prejudice.
                Role::Output => uniform(0.2),
                Role::Bias | Role::Mean => vec![0.0; parameter.len()],
                Role::Scale | Role::Variance => vec![1.0; parameter.len()],
            })
        };
        Self::from_parameters(rules, config, start).expect("making weights cannot fail")
    }

    /// A model with the numbers that `numbers_of` gives for each parameter.
    pub fn from_parameters(
        rules: &Rules,
        config: &NetworkConfig,
        numbers_of: impl FnMut(&Parameter) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let graph = Graph::new(config, rules.shape());
        let weights = graph.parameters.iter().map(numbers_of).collect::<Result<_>>()?;
        Ok(Self { rules: rules.clone(), config: config.clone(), graph, weights })
    }

    /// The same network with other numbers.
    pub fn with_weights(&self, weights: Weights) -> Self {
        assert!(weights.iter().map(Vec::len).eq(self.graph.parameters.iter().map(Parameter::len)));
        Self { rules: self.rules.clone(), config: self.config.clone(), graph: self.graph.clone(), weights }
    }

    /// A model that cannot be evaluated.
    #[cfg(test)]
    pub fn without_weights(&self) -> Self {
        Self { weights: vec![vec![0.0]; self.weights.len()], ..self.clone() }
    }

    /// The same weights for a variant of the game, such as another size of board.
    pub fn for_game(&self, rules: &Rules) -> Result<Self> {
        let graph = Graph::new(&self.config, rules.shape());
        if rules.family() != self.rules.family() || graph.parameters != self.graph.parameters {
            let what = if self.config.heads == Heads::Dense { "a model with dense heads" } else { "a model" };
            return Err(Error::input(format!("{what} of {} cannot play {}", self.rules.name(), rules.name())));
        }
        Ok(Self { rules: rules.clone(), graph, ..self.clone() })
    }

    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn config(&self) -> &NetworkConfig {
        &self.config
    }

    pub fn encoding(&self) -> Encoding {
        self.config.encoding(self.rules.shape())
    }

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn weights(&self) -> &Weights {
        &self.weights
    }

    pub fn is_finite(&self) -> bool {
        self.weights.iter().flatten().all(|number| number.is_finite())
    }

    /// The weights and the bias that do what `conv` and its batch norm do together during play.
    pub fn folded(&self, conv: &Conv) -> (Vec<f32>, Vec<f32>) {
        let (mut weights, mut bias) = (self.weights[conv.weights].clone(), self.weights[conv.bias].clone());
        if let Some(norm) = conv.norm {
            let [scale, mean, variance] = [norm.scale, norm.mean, norm.variance].map(|id| &self.weights[id]);
            for (channel, shift) in bias.iter_mut().enumerate() {
                let gain = scale[channel] / (variance[channel] + NORM_EPSILON).sqrt();
                weights.iter_mut().skip(channel).step_by(scale.len()).for_each(|weight| *weight *= gain);
                *shift -= gain * mean[channel];
            }
        }
        (weights, bias)
    }
}
