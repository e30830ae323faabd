//! Which rule changes which parameter, and at what rate.
//!
//! A rule turns the gradient into a direction. The weights then become `decay factor · weights − rate · direction`.

use crate::config::{Optimiser, TrainConfig};
use crate::nn::graph::{Graph, Parameter, ParameterId, Role};

/// The least share that a batch has in batch norm's running statistics.
const NORM_MOMENTUM: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// Loshchilov and Hutter (2019).
    AdamW { decays: bool },
    /// Kingma and Ba (2015), with the decay inside the gradient, where the rule's scaling magnifies it.
    Adam,
    /// Jordan et al. (2024): momentum, orthogonalised as a `rows` × `columns` matrix for each parameter.
    Muon { rows: usize, columns: usize },
    /// Follows what the batches measure, which takes the place of a gradient and is its own direction.
    Track,
}

/// Parameters with one rule, which lie end to end and are updated in a few large operations.
pub struct Group {
    pub rule: Rule,
    pub members: Vec<ParameterId>,
}

/// What one update depends on.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub config: &'a TrainConfig,
    /// The step's number, counted from 1.
    pub number: u64,
    /// The factor on the peak learning rates.
    pub rate_factor: f64,
}

impl Rule {
    pub fn of(parameter: &Parameter, optimiser: Optimiser) -> Self {
        match (parameter.role, parameter.shape.last()) {
            (Role::Mean | Role::Variance, _) => Self::Track,
            _ if optimiser == Optimiser::Adam => Self::Adam,
            (Role::Tower, Some(&columns)) if optimiser == Optimiser::Muon => {
                Self::Muon { rows: parameter.len() / columns, columns }
            }
            (Role::Tower | Role::Outer | Role::Output, _) => Self::AdamW { decays: true },
            (Role::Bias | Role::Scale, _) => Self::AdamW { decays: false },
        }
    }

    /// The names of the tensors that it keeps between steps, each shaped like the weights. They start at zero.
    pub fn state_names(self) -> &'static [&'static str] {
        match self {
            Self::AdamW { .. } | Self::Adam => &["momentum", "square"],
            Self::Muon { .. } => &["momentum"],
            Self::Track => &[],
        }
    }

    pub fn rate(self, step: Step<'_>) -> f64 {
        match self {
            Self::AdamW { .. } | Self::Adam => step.config.learning_rate * step.rate_factor,
            Self::Muon { .. } => step.config.muon_learning_rate * step.rate_factor,
            Self::Track => -NORM_MOMENTUM.max(1.0 / step.number as f64),
        }
    }

    pub fn decay_factor(self, step: Step<'_>) -> f64 {
        match self {
            Self::AdamW { decays: true } | Self::Muon { .. } => 1.0 - self.rate(step) * step.config.weight_decay,
            Self::AdamW { decays: false } | Self::Adam => 1.0,
            Self::Track => 1.0 + self.rate(step),
        }
    }
}

impl Group {
    /// The groups that together hold each of a `graph`'s parameters once.
    pub fn all(graph: &Graph, optimiser: Optimiser) -> Vec<Self> {
        let mut groups = Vec::<Self>::new();
        for (id, parameter) in graph.parameters.iter().enumerate() {
            let rule = Rule::of(parameter, optimiser);
            match groups.iter_mut().find(|group| group.rule == rule) {
                Some(group) => group.members.push(id),
                None => groups.push(Self { rule, members: vec![id] }),
            }
        }
        groups
    }

    /// At most so many `pieces` of the group, for as many threads.
    pub fn split(self, pieces: usize) -> Vec<Self> {
        let members = self.members.chunks(self.members.len().div_ceil(pieces));
        members.map(|members| Self { rule: self.rule, members: members.to_vec() }).collect()
    }
}

impl Step<'_> {
    /// The share of its true size that one of Adam's running means has reached, if it keeps `beta` in each step.
    pub fn bias_correction(&self, beta: f64) -> f64 {
        1.0 - beta.powf(self.number as f64)
    }

    pub fn ema_weight(&self) -> f64 {
        self.config.ema_weight(self.number)
    }
}
