//! A network's weights as plain numbers, with the game and the shape that they belong to.

use std::fmt;
use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::graph::{Conv, Graph, NORM_EPSILON, Parameter, Role};
use super::{Backend, Cpu, Heads, NetworkConfig};
use crate::eval::Evaluator;
use crate::game::{Encoding, Rules};
use crate::random::{self, Purpose};
use crate::{Error, Result};

/// The numbers of each of a graph's parameters.
pub type Weights = Vec<Vec<f32>>;

/// A network's weights and its game: all that is needed to evaluate positions, on no device in particular.
///
/// ```
/// use zerokiln_core::{Bot, Model, games};
///
/// let model = Model::load("gomoku9", &games::registry())?;
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("copy.safetensors");
/// model.save(&path)?;
///
/// let mut bot = Bot::with_evaluator(model.rules(), model.evaluator()?, "sims=50")?;
/// assert_eq!(bot.best_move(&["a1", "e5", "a2", "e6", "a3", "f6", "a4"])?, "a5");
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    rules: Rules,
    config: NetworkConfig,
    graph: Graph,
    weights: Weights,
    #[doc(hidden)]
    pub origin: Origin,
}

/// How a model came about.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub games: u64,
    pub steps: u64,
    pub seed: u64,
    pub device: String,
    /// The training of the model from which its run began, which `games` and `steps` do not count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inherited: Option<Experience>,
    #[serde(flatten)]
    pub build: Build,
}

/// How much a network has been trained.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Experience {
    pub games: u64,
    pub steps: u64,
}

impl Origin {
    /// The training of its own run and of all runs before that.
    pub fn experience(&self) -> Experience {
        let inherited = self.inherited.unwrap_or_default();
        Experience {
            games: self.games.saturating_add(inherited.games),
            steps: self.steps.saturating_add(inherited.steps),
        }
    }
}

/// The program that wrote something.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub version: String,
    pub commit: String,
}

impl Model {
    /// The game that it plays.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// A model with these weights for a variant of the game, such as another size of board.
    ///
    /// # Errors
    /// If the network does not fit that variant.
    pub fn for_game(&self, rules: &Rules) -> Result<Self> {
        let graph = Graph::new(&self.config, rules);
        if rules.family() != self.rules.family()
            || rules.kind() != self.rules.kind()
            || graph.parameters != self.graph.parameters
        {
            let what = if self.config.heads == Heads::Dense { "a model with dense heads" } else { "a model" };
            return Err(Error::input(format!("{what} of {} cannot play {}", self.rules.name(), rules.name())));
        }
        Ok(Self { rules: rules.clone(), graph, ..self.clone() })
    }

    /// Prepares it for evaluating positions of its game on the CPU.
    ///
    /// # Errors
    /// If `ZEROKILN_KERNEL` names instructions that this processor lacks.
    pub fn evaluator(&self) -> Result<Arc<dyn Evaluator>> {
        Ok(Cpu::open()?.load(self))
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("rules", &self.rules).field("config", &self.config).finish_non_exhaustive()
    }
}

#[doc(hidden)]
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
        let graph = Graph::new(config, rules);
        let weights = graph.parameters.iter().map(numbers_of).collect::<Result<_>>()?;
        Ok(Self { rules: rules.clone(), config: config.clone(), graph, weights, origin: Origin::default() })
    }

    /// A model of this shape with other `weights`.
    pub fn with_weights(&self, weights: Weights) -> Self {
        assert!(weights.iter().map(Vec::len).eq(self.graph.parameters.iter().map(Parameter::len)));
        let Self { rules, config, graph, origin, .. } = self;
        Self { rules: rules.clone(), config: config.clone(), graph: graph.clone(), weights, origin: origin.clone() }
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
