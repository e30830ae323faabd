//! The one learner, for the CPU and the GPU.

mod check;
mod config;
mod on_cpu;
#[cfg(feature = "gpu")]
mod on_gpu;
mod rule;
mod state;

use std::ops::Add;

pub use self::check::check_training;
pub use self::config::{Optimiser, Stage, TrainConfig};
use self::on_cpu::OnCpu;
use self::rule::{Rule, Step};
use self::state::{Objective, ReadBack, Snapshot, State};
use crate::device::Device;
use crate::nn::file::{self, Tensor, Tensors};
use crate::nn::graph::{FIRST_WEIGHTS, Parameter};
use crate::nn::{Kernels, Model, Weights};
use crate::replay::Samples;
use crate::{Error, Result};

/// The name of the balanced policy weight among a checkpoint's tensors.
const POLICY_WEIGHT: &str = "train.policy_weight";

/// The losses of some steps, summed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Losses {
    pub steps: u64,
    pub policy: f64,
    pub value: f64,
}

impl Add for Losses {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { steps: self.steps + other.steps, policy: self.policy + other.policy, value: self.value + other.value }
    }
}

/// It decides what each step does, and leaves the arithmetic to a device.
pub struct Learner {
    config: TrainConfig,
    /// The averaged weights as of the last call to [`Self::read_back`].
    model: Model,
    state: Box<dyn State>,
    steps: u64,
    /// Those that had been taken when the optimiser last began anew.
    earlier_steps: u64,
    /// The steps since [`Self::read_back`]. Their losses stay on the device, so that a GPU never waits for the host.
    unread_steps: u64,
    /// The config's, unless it is being balanced.
    policy_weight: f32,
}

impl Learner {
    /// A learner that starts from `model`'s weights.
    pub fn new(config: &TrainConfig, device: &Device, model: Model) -> Self {
        let state: Box<dyn State> = match device {
            Device::Cpu(cpu) => {
                let kernels = Kernels { isa: cpu.0, precision: config.precision };
                Box::new(OnCpu::new(kernels, &model, config.optimiser))
            }
            #[cfg(feature = "gpu")]
            Device::Gpu(gpu) => Box::new(on_gpu::OnGpu::new(gpu, &model, config)),
            #[cfg(not(feature = "gpu"))]
            Device::Gpu(absent) => match *absent {},
        };
        let policy_weight = config.policy_weight as f32;
        Self { config: config.clone(), model, state, steps: 0, earlier_steps: 0, unread_steps: 0, policy_weight }
    }

    /// Goes on from a [`state`](Self::state) that was taken after `steps`, when the model was the one that this
    /// learner has been given.
    pub fn restore(&mut self, mut tensors: Tensors, steps: u64) -> Result<()> {
        self.steps = steps;
        let balanced = tensors.remove(POLICY_WEIGHT).filter(|_| self.config.balance_ratio > 0.0);
        self.policy_weight = balanced.and_then(|array| array.numbers.first().copied()).unwrap_or(self.policy_weight);

        let parameters = &self.model.graph().parameters;
        let zeros: Weights = parameters.iter().map(|parameter| vec![0.0; parameter.len()]).collect();
        let mut snapshot = Snapshot { live: zeros.clone(), memory: [zeros.clone(), zeros] };
        for (id, parameter) in parameters.iter().enumerate() {
            for (prefix, weights) in self.prefixes(parameter).zip(snapshot.parts()) {
                weights[id] = file::take(&mut tensors, &prefix, parameter)?;
            }
        }
        self.state.restore(&snapshot);
        Ok(())
    }

    /// Goes on with another `model`, such as a larger one. The optimiser begins anew, and so does the warm-up.
    pub fn replace_model(&mut self, device: &Device, model: Model) {
        let Self { steps, policy_weight, .. } = *self;
        *self = Self { steps, earlier_steps: steps, policy_weight, ..Self::new(&self.config, device, model) };
    }

    /// Every tensor that is needed, beside the model, to go on training.
    pub fn state(&self) -> Result<Tensors> {
        let mut snapshot = self.state.snapshot()?;
        let mut tensors = Tensors::new();
        for (id, parameter) in self.model.graph().parameters.iter().enumerate() {
            for (prefix, weights) in self.prefixes(parameter).zip(snapshot.parts()) {
                let array = Tensor { shape: parameter.shape.clone(), numbers: std::mem::take(&mut weights[id]) };
                tensors.insert(format!("{prefix}{}", parameter.name), array);
            }
        }
        if self.config.balance_ratio > 0.0 {
            tensors.insert(POLICY_WEIGHT.to_owned(), Tensor { shape: vec![1], numbers: vec![self.policy_weight] });
        }
        Ok(tensors)
    }

    /// What a checkpoint puts before a `parameter`'s name for its live weights and for each part of its rule's memory.
    fn prefixes(&self, parameter: &Parameter) -> impl Iterator<Item = String> + use<> {
        let memory = Rule::of(parameter, self.config.optimiser).memory();
        ["live"].iter().chain(memory).map(|name| format!("train.{name}."))
    }

    /// The averaged weights, which are the ones that play.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes one step on a batch, at the learning rate for that `stage` of the run.
    pub fn step(&mut self, samples: &Samples, stage: Stage) -> Result<()> {
        self.steps += 1;
        self.unread_steps += 1;
        if self.config.balance_ratio > 0.0 && self.steps.is_multiple_of(self.config.balance_steps) {
            self.balance(samples)?;
        }
        // A record may end by resignation, or with dead stones on the board, so its end shows no ownership or score.
        let config = &if stage.is_supervised { self.config.without_auxiliary_losses() } else { self.config.clone() };
        let objective = Objective::new(config, self.policy_weight);
        let number = self.steps - self.earlier_steps;
        let step = Step { config, number, rate_factor: config.rate_factor(number, stage) };
        self.state.step(samples, objective, step)
    }

    /// Brings the [model](Self::model) up to date, and returns the losses of the steps since the last call.
    pub fn read_back(&mut self) -> Result<Losses> {
        let steps = std::mem::take(&mut self.unread_steps);
        if steps == 0 {
            return Ok(Losses::default());
        }
        let ReadBack { ema, losses: [policy, value] } = self.state.read_back()?;
        let model = self.model.with_weights(ema);
        if !model.is_finite() || !(policy + value).is_finite() {
            let advice = "the last checkpoint is intact; continue from it with a lower learning rate";
            return Err(Error::failure(format!("training has diverged by step {}; {advice}", self.steps)));
        }
        self.model = model;
        Ok(Losses { steps, policy: policy.into(), value: value.into() })
    }

    /// Those that a step on this batch would apply.
    fn gradients(&self, samples: &Samples) -> Result<Weights> {
        self.state.gradients(samples, Objective::new(&self.config, self.policy_weight))
    }

    /// Moves the policy's weight half of the way to where the two heads pull on the first layer in the wanted ratio.
    fn balance(&mut self, samples: &Samples) -> Result<()> {
        let pull = |objective| -> Result<f32> {
            let gradients = self.state.gradients(samples, objective)?;
            Ok(gradients[FIRST_WEIGHTS].iter().map(|gradient| gradient.abs()).sum::<f32>())
        };
        let config = &self.config.without_auxiliary_losses();
        let of_value = pull(Objective { policy_weight: 0.0, value_weight: 1.0, config })?;
        let of_policy = pull(Objective { policy_weight: 1.0, value_weight: 0.0, config })?;
        let wanted = (self.config.balance_ratio * self.config.value_weight) as f32 * of_value / of_policy;
        if wanted.is_finite() {
            self.policy_weight = self.policy_weight.midpoint(wanted);
        }
        Ok(())
    }
}

#[cfg(all(test, feature = "gpu"))]
mod gpu_tests;
#[cfg(test)]
mod tests;
