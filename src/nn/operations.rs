//! What a device's own kernels add to Burn's operations. The trainer is written once on top of the two.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};

use super::Backend;
use super::Precision;
use super::autodiff::Differentiable;
use super::flat::FlatNetwork;
use crate::Result;
use crate::eval::Evaluator;

/// Waits for numbers that are on their way from a device.
pub type Reading = Box<dyn FnOnce() -> Result<Vec<f32>> + Send>;

/// The kernels of one device, in one precision. A tensor on that device must be dropped before they are.
pub trait Kernels: Send + Sync {
    fn device(&self) -> Device;

    /// The threads that may work on one step side by side.
    fn threads(&self) -> usize;

    /// Fails if so many positions cannot pass through a `network` together.
    fn check_batch(&self, network: &FlatNetwork, positions: usize) -> Result<()>;

    /// The factor on each sample's loss, which keeps small gradients from vanishing in a low precision.
    fn loss_scale(&self) -> f64;

    /// Uploads `planes` that are mostly zero, `[position, plane, y, x]`, as images `[position, y, x, plane]`.
    fn upload_planes(&self, planes: &[f32], shape: [usize; 4]) -> Tensor<4>;

    /// Prepares the layers of a `network` for training with these `parameters`.
    fn layers(&self, network: &FlatNetwork, parameters: &Tensor<1>) -> Box<dyn Differentiable>;

    /// Prepares a `network` for play with these `parameters`, which stay on the device.
    fn evaluator(&self, network: &FlatNetwork, parameters: &Tensor<1>, precision: Precision) -> Arc<dyn Evaluator>;

    /// `None` for a device on which a launch costs nothing.
    fn recorder(&self) -> Option<&dyn Recorder>;

    /// `a · x + b · y` in one pass, where Burn would take three.
    fn axpby(&self, a: f64, x: &Tensor<1>, b: f64, y: &Tensor<1>) -> Tensor<1>;

    /// `XᵀX` for each of a stack of matrices.
    fn gram(&self, x: &Tensor<3>) -> Tensor<3>;

    /// `a · X + b · X·S` for each of a stack of matrices `X` and of `square` ones `S`.
    fn add_product(&self, a: f64, x: &Tensor<3>, b: f64, square: &Tensor<3>) -> Tensor<3>;

    /// Begins to read some `tensors`, end to end, without waiting for the device.
    fn read(&self, tensors: Vec<Tensor<1>>) -> Reading;

    /// One number, which is finite only if all of `x` are.
    fn checksum(&self, x: &Tensor<1>) -> Tensor<1>;
}

pub trait Recorder {
    /// Records the launches of some `work` that reads only the `placeholders`, and returns its outputs. `None` if the
    /// work cannot be recorded, as when it copies numbers to or from the device.
    fn record(
        &self,
        placeholders: Vec<Tensor<1>>,
        work: &(dyn Fn() -> Vec<Tensor<1>> + Sync),
    ) -> Option<Box<dyn Recording>>;
}

pub trait Recording: Send {
    /// Does the work again, with `inputs` in the place of its placeholders. The next replay overwrites the outputs.
    fn replay(&self, inputs: &[Tensor<1>]) -> Result<Vec<Tensor<1>>>;
}

/// The kernels that a GPU has run.
#[derive(Clone, Copy)]
pub struct Launches {
    pub all: u64,
    /// The part of them that came from [recordings](Recording).
    pub replayed: u64,
}

/// A device on which a learner can run.
pub trait TrainingDevice: Backend {
    /// Its kernels for training in a `precision`. Only a CPU divides the work among the `threads`.
    fn kernels(&self, precision: Precision, threads: usize) -> Arc<dyn Kernels>;
}
