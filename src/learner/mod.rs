//! The one learner, on Burn's tensors and autodiff, for the CPU and the GPU.
//!
//! A step has three parallel regions. The layers' weights are prepared; each thread takes its part of the batch
//! forwards and backwards; and each group of parameters adds up the parts' gradients and is updated.

mod check;
mod loss;
mod minibatch;
mod optimiser;
mod parameters;
mod pass;
mod published;
mod rule;

use std::ops::Add;
use std::sync::Arc;

use burn::tensor::Tensor;

pub use self::check::check_training;
use self::loss::LossFunction;
pub use self::minibatch::{Loader, Minibatch};
use self::optimiser::{Scaled, Update};
use self::parameters::{Gradient, Parameters};
use self::pass::{BatchPass, PassCache};
pub use self::published::Published;
use self::rule::Step;
use crate::config::{Stage, TrainConfig};
use crate::nn::file::{self, Tensors};
use crate::nn::graph::FIRST_WEIGHTS;
use crate::nn::operations::TrainingDevice;
use crate::nn::operations::{Kernels, Reading};
use crate::nn::{Model, Weights};
use crate::{Error, Result};

/// The name of the balanced policy weight among a checkpoint's tensors.
const POLICY_WEIGHT: &str = "train.policy_weight";

/// The policy's and the value's mean cross-entropy in nats, summed over some steps.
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

pub struct Learner {
    config: TrainConfig,
    loss: LossFunction,
    parameters: Parameters,
    pass_cache: PassCache,
    steps: u64,
    /// The steps that had been taken when the optimiser last began anew.
    earlier_steps: u64,
    /// The config's, unless it is being balanced.
    policy_weight: f32,
    /// The losses of the steps since the last call to [`Self::take_losses`], apart from those `in_flight`.
    losses: Losses,
    /// The log-likelihoods of the latest step's samples, which the device may not have finished.
    in_flight: Option<Reading>,
    /// The last field, since the device must outlive its tensors.
    kernels: Arc<dyn Kernels>,
}

impl Learner {
    /// A learner that starts from `model`'s weights, and spreads its steps over so many `threads`.
    pub fn new(config: &TrainConfig, device: &impl TrainingDevice, model: Model, threads: usize) -> Self {
        let kernels = device.kernels(config.precision, threads);
        Self {
            config: config.clone(),
            loss: loss::loss,
            parameters: Parameters::new(&*kernels, model, config.optimiser),
            pass_cache: PassCache::default(),
            steps: 0,
            earlier_steps: 0,
            policy_weight: config.policy_weight as f32,
            losses: Losses::default(),
            in_flight: None,
            kernels,
        }
    }

    /// Goes on from a [`state`](Self::state) that was taken after `steps`, when the model was the one that this
    /// learner has been given.
    pub fn restore(&mut self, mut tensors: Tensors, steps: u64) -> Result<()> {
        self.steps = steps;
        let balanced = tensors.remove(POLICY_WEIGHT).filter(|_| self.config.balance_ratio > 0.0);
        self.policy_weight = balanced.and_then(|array| array.numbers.first().copied()).unwrap_or(self.policy_weight);
        self.parameters.restore(&*self.kernels, &mut tensors)
    }

    /// Goes on with another `model` of the same input, such as a larger one. The optimiser begins anew, and so does
    /// the warm-up.
    pub fn replace_model(&mut self, model: Model) {
        self.parameters = Parameters::new(&*self.kernels, model, self.config.optimiser);
        self.pass_cache = PassCache::default();
        self.earlier_steps = self.steps;
    }

    /// Every tensor that is needed, beside the model, to go on training.
    pub fn state(&self) -> Result<Tensors> {
        let mut tensors = self.parameters.save(&*self.kernels)?;
        if self.config.balance_ratio > 0.0 {
            tensors
                .insert(POLICY_WEIGHT.to_owned(), file::Tensor { shape: vec![1], numbers: vec![self.policy_weight] });
        }
        Ok(tensors)
    }

    /// The averaged weights, which are the ones that play. [`Self::take_losses`] makes sure that they are finite.
    pub fn weights(&self) -> Published {
        Published {
            network: Arc::clone(&self.parameters.network),
            parameters: self.parameters.average.clone(),
            kernels: Arc::clone(&self.kernels),
        }
    }

    pub fn loader(&self) -> Loader {
        Loader { shape: self.parameters.network.model().encoding().shape(), kernels: Arc::clone(&self.kernels) }
    }

    /// The threads that share a step's forward and backward pass.
    pub fn team(&self) -> usize {
        minibatch::parts(self.config.batch_size, self.kernels.threads())
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Takes one step on a `batch`, at the learning rate for that `stage` of the run.
    ///
    /// A step waits for the backward pass of the step before, and not for its own. A GPU then always has work in hand, but
    /// never a row of steps behind which inference would have to wait.
    pub fn step(&mut self, batch: &Minibatch, stage: Stage) -> Result<()> {
        self.finish_step_in_flight()?;
        self.steps += 1;
        if self.config.balance_ratio > 0.0 && self.steps.is_multiple_of(self.config.balance_steps) {
            self.balance(batch)?;
        }
        let config = &self.config_at(stage);
        let (gradient, log_likelihoods) = self.differentiate(batch, config)?;
        self.in_flight = Some(self.kernels.read(log_likelihoods));

        let number = self.steps - self.earlier_steps;
        let step = Step { config, number, rate_factor: config.rate_factor(number, stage) };
        self.parameters.update(&Update { kernels: &*self.kernels, step }, &gradient);
        Ok(())
    }

    /// The losses of the steps since the last call. It fails if they or the [weights](Self::weights) are not finite.
    pub fn take_losses(&mut self) -> Result<Losses> {
        let checksum = self.kernels.read(vec![self.kernels.checksum(&self.parameters.average)])()?[0];
        self.finish_step_in_flight()?;
        if !(f64::from(checksum) + self.losses.policy + self.losses.value).is_finite() {
            let advice = "the last checkpoint is intact; continue from it with a lower learning rate";
            return Err(Error::failure(format!("training has diverged by step {}; {advice}", self.steps)));
        }
        Ok(std::mem::take(&mut self.losses))
    }

    fn finish_step_in_flight(&mut self) -> Result<()> {
        let Some(reading) = self.in_flight.take() else { return Ok(()) };
        let numbers = reading()?;
        let (of_policy, of_value) = numbers.split_at(numbers.len() / 2);
        let cross_entropy = |terms: &[f32]| -terms.iter().copied().map(f64::from).sum::<f64>() / terms.len() as f64;
        self.losses =
            self.losses + Losses { steps: 1, policy: cross_entropy(of_policy), value: cross_entropy(of_value) };
        Ok(())
    }

    /// The config with the weights that the loss has for now.
    fn config_at(&self, stage: Stage) -> TrainConfig {
        // A record may end by resignation, or with dead stones on the board, so its end shows no ownership or score.
        let config = if stage.is_supervised { self.config.without_auxiliary_losses() } else { self.config.clone() };
        TrainConfig { policy_weight: self.policy_weight.into(), ..config }
    }

    /// The gradient for a `batch`, and its samples' log-likelihoods: first all of the policy, and then all of the value.
    fn differentiate(&mut self, batch: &Minibatch, config: &TrainConfig) -> Result<(Gradient, Vec<Tensor<1>>)> {
        let Parameters { network, live, .. } = &self.parameters;
        self.kernels.check_batch(network, batch.len())?;
        let pass = BatchPass { kernels: &*self.kernels, network, loss: self.loss, config };
        let outputs = pass.run(live, &batch.parts, &mut self.pass_cache)?;
        let of_head = |head: usize| outputs.iter().map(move |output| output.log_likelihoods[head].clone());
        let gradient = Gradient {
            parts: outputs.iter().map(|output| output.gradient.clone()).collect(),
            factor: (self.kernels.loss_scale() * batch.len() as f64).recip(),
        };
        Ok((gradient, of_head(0).chain(of_head(1)).collect()))
    }

    /// The gradient of each parameter; for a running mean or variance, what the batch measures.
    fn gradients(&mut self, batch: &Minibatch, config: &TrainConfig) -> Result<Weights> {
        let (gradient, _) = self.differentiate(batch, config)?;
        let network = &self.parameters.network;
        let Scaled { factor, tensor } = gradient.slice(&*self.kernels, 0..network.len());
        Ok(network.unflatten(&self.kernels.read(vec![tensor * factor])()?))
    }

    /// Moves the policy's weight half of the way to where the two heads pull on the first layer in the wanted ratio.
    fn balance(&mut self, batch: &Minibatch) -> Result<()> {
        let mut pull = |policy_weight, value_weight| -> Result<f32> {
            let config = TrainConfig { policy_weight, value_weight, ..self.config.without_auxiliary_losses() };
            Ok(self.gradients(batch, &config)?[FIRST_WEIGHTS].iter().map(|gradient| gradient.abs()).sum())
        };
        let of_value = pull(0.0, 1.0)?;
        let of_policy = pull(1.0, 0.0)?;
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
