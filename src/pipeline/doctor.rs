//! Checking and timing one device, with the network of the preset `gomoku15-gpu`.

use std::time::{Duration, Instant};

use serde::Serialize;

use super::placement::Placement;
use super::speed;
use crate::config::Config;
use crate::device::Device;
use crate::nn::check::check_inference;
use crate::nn::{Backend, Model, Precision};
use crate::train::{TrainConfig, check_training};
use crate::{Error, Result, games};

/// Each preset with the least inference a second that suits it. The first figure is reasoned, not measured.
const PRESETS: [(&str, f64); 3] = [("gomoku15-gpu", 20_000.0), ("gomoku15", 1_000.0), ("gomoku9", 0.0)];

/// The batch grows until a measurement has taken long enough, so that a slow device is not timed for minutes.
const BATCH_SIZES: [usize; 4] = [2, 16, 128, 512];
const LONG_ENOUGH: Duration = Duration::from_millis(700);

/// The least time that each size is timed for.
const SPAN: Duration = Duration::from_millis(100);

pub struct Doctor {
    config: Config,
    model: Model,
}

#[derive(Serialize)]
pub struct Fitness {
    pub precision: Precision,
    pub inference_per_s: f64,
    pub training_precision: Precision,
    pub training_per_s: f64,
    pub preset: &'static str,
}

impl Doctor {
    pub fn new() -> Result<Self> {
        let registry = games::registry();
        let config = Config::builder().load(PRESETS[0].0).build(&registry)?;
        let model = Model::random(&registry.rules(&config.game)?, &config.network, config.seed);
        Ok(Self { config, model })
    }

    /// The board and the network that it times, in words.
    pub fn subject(&self) -> String {
        format!("{} with a {}×{} network", self.config.game, self.config.network.blocks, self.config.network.channels)
    }

    /// Inference, gradients and updates in `f32`.
    pub fn check(&self, device: &Device) -> Result<()> {
        check_inference(device, Precision::F32, &self.model)?;
        check_training(device, &self.config.train.in_f32(), &self.model)
    }

    /// Times a `device` on the current rayon pool, in the fastest precisions that pass their checks.
    pub fn time(&self, device: &Device, warn: &mut dyn FnMut(Error)) -> Result<Fitness> {
        let mut config = self.config.clone();
        if let Device::Cpu(_) = device {
            config.selfplay.precision = Precision::Bf16;
            config.train.precision = Precision::Bf16;
            check_inference(device, device.precision(Precision::Bf16, &self.model)?, &self.model)?;
        }
        let Placement { precision, train, .. } = Placement::on(device.clone(), &config, &self.model, warn);
        let network = device.load_in(precision, &self.model);
        let inference_per_s = best_rate(|size| speed::inference(&self.model, &*network, size, SPAN))?;
        let training_per_s = best_rate(|batch_size| {
            let config = Config { train: TrainConfig { batch_size, ..train.clone() }, ..config.clone() };
            speed::training(&config, &self.model, device, 1, SPAN)
        })?;
        let suited = PRESETS.into_iter().find(|&(_, least)| inference_per_s >= least);
        let (preset, _) = suited.expect("the last preset suits any device");
        Ok(Fitness { precision, inference_per_s, training_precision: train.precision, training_per_s, preset })
    }
}

/// The greatest of the rates that ever larger batches give.
fn best_rate(rate_at: impl Fn(usize) -> Result<f64>) -> Result<f64> {
    let mut best = 0.0_f64;
    for size in BATCH_SIZES {
        let began = Instant::now();
        best = best.max(rate_at(size)?);
        if began.elapsed() > LONG_ENOUGH {
            break;
        }
    }
    Ok(best)
}
