//! The rules by which parameters change, as every device applies them.
//!
//! A rule turns the gradient into a direction. The weights then become `keep · weights − rate · direction`.

use super::config::{Optimiser, TrainConfig};
use crate::nn::graph::{Graph, Parameter, ParameterId, Role};

pub const MUON_MOMENTUM: f64 = 0.9;

/// Muon's quintic Newton–Schulz iteration: its rounds, and the factors of `X`, `X·XᵀX` and `X·(XᵀX)²`.
pub const MUON_ITERATIONS: usize = 5;
pub const MUON_COEFFICIENTS: [f64; 3] = [3.4445, -4.7750, 2.0315];

/// Added to the norm by which Muon divides a matrix.
pub const MUON_EPSILON: f64 = 1e-12;

/// The root mean square to which Muon's update is scaled, about that of AdamW's.
const MUON_RMS: f64 = 0.2;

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

/// Parameters with one rule. A device lays them end to end, and updates them in a few large operations.
pub struct Group {
    pub rule: Rule,
    pub members: Vec<ParameterId>,
}

/// What one update depends on.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub config: &'a TrainConfig,
    /// It counts from 1.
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
    pub fn memory(self) -> &'static [&'static str] {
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

    pub fn keep(self, step: Step<'_>) -> f64 {
        match self {
            Self::AdamW { decays: true } | Self::Muon { .. } => 1.0 - self.rate(step) * step.config.weight_decay,
            Self::AdamW { decays: false } | Self::Adam => 1.0,
            Self::Track => 1.0 + self.rate(step),
        }
    }
}

/// The factor on Muon's orthogonalised matrix.
pub fn muon_scale(rows: usize, columns: usize) -> f64 {
    MUON_RMS * (rows.max(columns) as f64).sqrt()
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
}

impl Step<'_> {
    /// The share of its true size that one of Adam's running means has reached, if it keeps `beta` in each step.
    pub fn warmth(&self, beta: f64) -> f64 {
        1.0 - beta.powf(self.number as f64)
    }

    pub fn ema_weight(&self) -> f64 {
        self.config.ema_weight(self.number)
    }
}
