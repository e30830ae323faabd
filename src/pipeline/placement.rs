//! The device of a trainer or a worker, and the precisions that have passed their checks on it.

use super::speed;
use crate::config::Config;
use crate::device::{Device, DeviceChoice, Trial, Work};
use crate::gpu::Gpu;
use crate::nn::check::check_inference;
use crate::nn::{Backend, Model, Precision};
use crate::threads::in_pool;
use crate::train::{TrainConfig, check_training};
use crate::{Error, Result};

pub struct Placement {
    pub device: Device,
    /// That of self-play.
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
            check_inference(gpu, Precision::F32, model)?;
            check_training(&Device::Gpu(gpu.clone()), &config.train.in_f32(), model)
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
        let check = |gpu: &Gpu| check_inference(gpu, Precision::F32, model);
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
        let precision = or_f32(device.precision(config.selfplay.precision, model), "self-play");
        let mut train = config.train.in_f32();
        if config.train.precision == Precision::F16 && device.has_tensor_cores() {
            train.precision =
                or_f32(check_training(&device, &config.train, model).map(|()| Precision::F16), "training");
        }
        if config.train.precision != Precision::F32 && device.has_bf16(model) {
            train.precision = Precision::Bf16;
        }
        Self { device, precision, train }
    }
}
