//! Checking and timing one device, with the network of the yardstick on the board of `gomoku15-gpu`.

use serde::Serialize;

use super::placement::Placement;
use super::sizing::best_rate;
use super::{Device, speed};
use crate::config::recipe::YARDSTICK;
use crate::config::{Config, TrainConfig};
use crate::learner::check_training;
use crate::nn::check::check_inference;
use crate::nn::{Backend, Model, Precision};
use crate::{Error, Result, games};

/// Each preset with the least inference a second that suits it. The first figure is reasoned, not measured.
const PRESETS: [(&str, f64); 3] = [("gomoku15-gpu", 20_000.0), ("gomoku15", 1_000.0), ("gomoku9", 0.0)];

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
        let [blocks, channels] = YARDSTICK;
        let builder =
            Config::builder().load(PRESETS[0].0).set("network.blocks", blocks).set("network.channels", channels);
        let config = builder.build(&registry)?;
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
        let inference_per_s = best_rate(device, |size, span| speed::inference(&self.model, &*network, size, span))?;
        let training_per_s = best_rate(device, |batch_size, span| {
            let config = Config { train: TrainConfig { batch_size, ..train.clone() }, ..config.clone() };
            speed::training(&config, &self.model, device, 1, span)
        })?;
        let suited = PRESETS.into_iter().find(|&(_, least)| inference_per_s >= least);
        let (preset, _) = suited.expect("the last preset suits any device");
        Ok(Fitness { precision, inference_per_s, training_precision: train.precision, training_per_s, preset })
    }
}
