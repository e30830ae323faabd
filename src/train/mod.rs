//! The one learner, for the CPU and the GPU.

mod config;
mod group;
mod loss;
mod optimiser;

use std::ops::Add;

use burn::tensor::Tensor;
pub use config::{Optimiser, TrainConfig};

use self::group::Group;
use self::loss::Loss;
use crate::nn::file::{Array, Tensors};
use crate::nn::forward::{Forward, Mode, download};
use crate::nn::graph::{FIRST_WEIGHTS, ParameterId};
use crate::nn::{Device, Model};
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

/// The weights in training, their moving average and the optimiser's memory, all on the device.
pub struct Learner {
    config: TrainConfig,
    device: Device,
    /// The averaged weights as of the last call to [`Self::read_back`].
    model: Model,
    groups: Vec<Group>,
    steps: u64,
    /// The losses of each step since then. They stay on the device, so that a GPU never waits for the host.
    unread: Vec<Tensor<1>>,
    /// The config's, unless it is being balanced.
    policy_weight: f32,
}

impl Learner {
    /// A learner that starts from `model`'s weights.
    pub fn new(config: &TrainConfig, device: &Device, model: Model) -> Self {
        let groups = Group::all(&model, config.optimiser, &device.burn());
        Self {
            config: config.clone(),
            device: device.clone(),
            model,
            groups,
            steps: 0,
            unread: Vec::new(),
            policy_weight: config.policy_weight as f32,
        }
    }

    /// Goes on from a [`state`](Self::state) that was taken after `steps`, when the model was the one that this
    /// learner has been given.
    pub fn restore(&mut self, mut state: Tensors, steps: u64) -> Result<()> {
        self.steps = steps;
        let balanced = state.remove(POLICY_WEIGHT).filter(|_| self.config.balance_ratio > 0.0);
        self.policy_weight = balanced.and_then(|array| array.numbers.first().copied()).unwrap_or(self.policy_weight);
        self.groups.iter_mut().try_for_each(|group| group.restore(&mut state))
    }

    /// Every tensor that is needed, beside the model, to go on training.
    pub fn state(&self) -> Result<Tensors> {
        let mut state = Tensors::new();
        self.groups.iter().try_for_each(|group| group.save(&mut state))?;
        if self.config.balance_ratio > 0.0 {
            state.insert(POLICY_WEIGHT.to_owned(), Array { shape: vec![1], numbers: vec![self.policy_weight] });
        }
        Ok(state)
    }

    /// The averaged weights, which are the ones that play.
    pub fn model(&self) -> &Model {
        &self.model
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes one step on a batch, at the learning rate for the fraction `spent` of the budget.
    pub fn step(&mut self, samples: &Samples, spent: f64) -> Result<()> {
        self.steps += 1;
        if self.config.balance_ratio > 0.0 && self.steps.is_multiple_of(self.config.balance_steps) {
            self.balance(samples)?;
        }
        let Pass { parameters, loss, statistics } = self.pass(samples);
        let mut gradients = (loss.policy * self.policy_weight + loss.value * self.config.value_weight).backward();

        let mut signals: Vec<_> = parameters.iter().map(|parameter| parameter.grad_remove(&mut gradients)).collect();
        for (id, measured) in statistics {
            signals[id] = Some(measured.without_autodiff());
        }
        for group in &mut self.groups {
            group.update(&mut signals, &self.config, self.steps, spent);
        }
        self.unread.push(Tensor::cat(loss.reported.map(Tensor::without_autodiff).into(), 0));
        Ok(())
    }

    /// Brings the [model](Self::model) up to date, and returns the losses of the steps since the last call.
    pub fn read_back(&mut self) -> Result<Losses> {
        let steps = self.unread.len() as u64;
        let Some(sum) = self.unread.drain(..).reduce(Add::add) else { return Ok(Losses::default()) };
        let sum = download(sum)?;
        let mut weights = self.model.weights().clone();
        self.groups.iter().try_for_each(|group| group.read_ema(&mut weights))?;
        let model = self.model.with_weights(weights);
        if !model.is_finite() || !sum.iter().all(|loss| loss.is_finite()) {
            let advice = "the last checkpoint is intact; continue from it with a lower learning rate";
            return Err(Error::failure(format!("training has diverged by step {}; {advice}", self.steps)));
        }
        self.model = model;
        Ok(Losses { steps, policy: f64::from(sum[0]), value: f64::from(sum[1]) })
    }

    /// Moves the policy's weight half of the way to where the two heads pull on the first layer in the wanted ratio.
    fn balance(&mut self, samples: &Samples) -> Result<()> {
        let pull = |head: fn(Loss) -> Tensor<1>| {
            let Pass { parameters, loss, .. } = self.pass(samples);
            let gradient =
                parameters[FIRST_WEIGHTS].grad(&head(loss).backward()).expect("every head reads the first layer");
            download(gradient.abs().mean()).map(|mean| mean[0])
        };
        let ratio = pull(|loss| loss.value)? / pull(|loss| loss.policy)?;
        let wanted = (self.config.balance_ratio * self.config.value_weight) as f32 * ratio;
        if wanted.is_finite() {
            self.policy_weight = self.policy_weight.midpoint(wanted);
        }
        Ok(())
    }

    /// Runs a batch through the live weights.
    fn pass(&self, samples: &Samples) -> Pass {
        let mut parameters: Vec<_> = self.groups.iter().flat_map(Group::members).collect();
        parameters.sort_by_key(|&(id, _)| id);
        let parameters: Vec<_> = parameters.into_iter().map(|(_, values)| values.autodiff().require_grad()).collect();
        let forward = Forward {
            graph: self.model.graph(),
            parameters: &parameters,
            mode: Mode::Train,
            tuned: self.device.tuned(),
        };
        let outputs = forward.run(&samples.planes);
        Pass { loss: Loss::new(&self.config, &outputs, samples), statistics: outputs.statistics, parameters }
    }
}

/// A batch on Burn's tape.
struct Pass {
    parameters: Vec<Tensor<1>>,
    loss: Loss,
    statistics: Vec<(ParameterId, Tensor<1>)>,
}

#[cfg(test)]
mod tests;
