//! What a device does for the learner.

use super::config::TrainConfig;
use super::rule::Step;
use crate::Result;
use crate::nn::Weights;
use crate::replay::Samples;

/// Added under a root in the loss, whose slope at zero is infinite.
pub const ROOT_EPSILON: f32 = 1e-12;

/// The most tensors that a [rule](super::rule::Rule::memory) keeps.
pub const MEMORIES: usize = 2;

/// What a step minimises.
#[derive(Clone, Copy)]
pub struct Objective<'a> {
    /// It says what each head's loss is.
    pub config: &'a TrainConfig,
    pub policy_weight: f32,
    pub value_weight: f64,
}

impl<'a> Objective<'a> {
    /// The config's, with a `policy_weight` that may have been balanced.
    pub fn new(config: &'a TrainConfig, policy_weight: f32) -> Self {
        Self { config, policy_weight, value_weight: config.value_weight }
    }
}

/// The numbers that training goes on from, beside the averaged weights.
pub struct Snapshot {
    pub live: Weights,
    /// A parameter whose rule keeps less than this has zeros.
    pub memory: [Weights; MEMORIES],
}

impl Snapshot {
    /// The live weights, and then the memory.
    pub fn parts(&mut self) -> impl Iterator<Item = &mut Weights> {
        [&mut self.live].into_iter().chain(&mut self.memory)
    }
}

pub struct ReadBack {
    pub ema: Weights,
    /// The policy's and the value's cross-entropy in nats, summed over the steps since the last reading.
    pub losses: [f32; 2],
}

/// The weights in training, their moving average and the optimiser's memory, on one device.
pub trait State: Send {
    /// It need not wait for the device.
    fn step(&mut self, samples: &Samples, objective: Objective<'_>, step: Step<'_>) -> Result<()>;

    /// The gradient of each parameter; for a running mean or variance, what the batch measures. It changes nothing.
    fn gradients(&self, samples: &Samples, objective: Objective<'_>) -> Result<Weights>;

    fn read_back(&mut self) -> Result<ReadBack>;

    fn snapshot(&self) -> Result<Snapshot>;

    fn restore(&mut self, snapshot: &Snapshot);
}
