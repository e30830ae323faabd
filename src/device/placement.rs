//! The device of a trainer or a worker, and the precisions that have passed their checks on it.

use super::{Device, Trial, Work, speed};
use crate::config::{Config, DeviceChoice, TrainConfig};
use crate::gpu::Gpu;
use crate::learner::check_training;
use crate::nn::check::check_inference;
use crate::nn::{Backend, Model, Precision};
use crate::threads::in_pool;
use crate::{Error, Result};

pub struct Placement {
    pub device: Device,
    /// The precision of self-play.
    pub precision: Precision,
    /// The run's, but for a precision that the device lacks.
    pub train: TrainConfig,
}

impl Placement {
    /// Under `auto` a new run times both devices at its own work, and one that `continues` keeps its device.
    pub fn of_trainer(config: &Config, model: &Model, continues: bool, warn: &mut dyn FnMut(Error)) -> Result<Self> {
        let was_on_cpu = continues && model.origin.device.starts_with("cpu");
        let choice = if config.device == DeviceChoice::Auto && was_on_cpu { DeviceChoice::Cpu } else { config.device };
        let check = |gpu: &Gpu| {
            check_each_width(config, model, |model| {
                check_inference(gpu, Precision::F32, model)?;
                check_training(&Device::Gpu(gpu.clone()), &config.train.in_f32(), model)
            })
        };
        let seconds = |device: &Device| {
            let placement = Self::on(device.clone(), config, model, &mut drop);
            in_pool(config.threads, || speed::per_position(config, model, &placement))
        };
        let trial = (!continues).then_some(Trial { seconds: &seconds, fast_enough: 0.0 });
        let device = Device::open_for(choice, Work { check: &check, trial }, warn)?;
        Ok(Self::on(device, config, model, warn))
    }

    /// Under `auto` a worker follows the run's `device` as far as its machine can, or else times self-play's batches.
    pub fn of_worker(
        choice: DeviceChoice,
        config: &Config,
        model: &Model,
        warn: &mut dyn FnMut(Error),
    ) -> Result<Self> {
        let follows_to_cpu = choice == DeviceChoice::Auto && config.device == DeviceChoice::Cpu;
        let choice = if follows_to_cpu { DeviceChoice::Cpu } else { choice };
        let config = &Config { train: config.train.in_f32(), ..config.clone() };
        let check = |gpu: &Gpu| check_each_width(config, model, |model| check_inference(gpu, Precision::F32, model));
        let seconds =
            |device: &Device| speed::per_evaluation(config, model, &Self::on(device.clone(), config, model, &mut drop));
        let trial = (config.device == DeviceChoice::Auto).then_some(Trial { seconds: &seconds, fast_enough: 0.0 });
        let device = Device::open_for(choice, Work { check: &check, trial }, warn)?;
        Ok(Self::on(device, config, model, warn))
    }

    /// The `device` is known to work in `f32`.
    pub fn on(device: Device, config: &Config, model: &Model, warn: &mut dyn FnMut(Error)) -> Self {
        let mut or_f32 = |checked: Result<Precision>, user: &str| {
            checked.unwrap_or_else(|error| {
                warn(Error::failure(format!("{error}; {user} uses f32")));
                Precision::F32
            })
        };
        // Tensor cores serve every low precision, and asking for theirs by name makes a failed check a warning.
        let takes_f16 = |wanted| wanted != Precision::F32 && device.has_tensor_cores();
        let wanted = if takes_f16(config.selfplay.precision) { Precision::F16 } else { config.selfplay.precision };
        let precision = or_f32(check_each_width(config, model, |model| device.precision(wanted, model)), "self-play");
        let mut train = config.train.in_f32();
        if takes_f16(config.train.precision) {
            let in_f16 = TrainConfig { precision: Precision::F16, ..config.train.clone() };
            let checked = check_each_width(config, model, |model| check_training(&device, &in_f16, model));
            train.precision = or_f32(checked.map(|()| Precision::F16), "training");
        }
        if config.train.precision != Precision::F32 && device.has_bf16(model) {
            let in_bf16 = TrainConfig { precision: Precision::Bf16, ..config.train.clone() };
            train.precision = or_f32(check_training(&device, &in_bf16, model).map(|()| Precision::Bf16), "training");
        }
        Self { device, precision, train }
    }
}

/// The result of a `check` of the `model`, unless that fails for the wider network into which the model will grow.
/// A GPU has other kernels for each width.
fn check_each_width<T>(config: &Config, model: &Model, check: impl Fn(&Model) -> Result<T>) -> Result<T> {
    let largest = config.growth.largest(model.config());
    if largest.channels != model.config().channels {
        check(&Model::random(model.rules(), &largest, config.seed))?;
    }
    check(model)
}
