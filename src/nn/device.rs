//! Choosing where the network runs.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::cpu::Isa;
use super::gpu::Gpu;
use super::{Backend, Cpu, Model, Precision, adapter};
use crate::eval::{Batch, Evaluator};
use crate::stats::fastest_call;
use crate::{Error, Result};

/// The positions that a searching player evaluates at a time.
const PLAY_BATCH: usize = 8;

/// How long each device is timed for play.
const TRIAL: Duration = Duration::from_millis(50);

/// The device that the user asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum DeviceChoice {
    /// A hardware GPU if one works and is faster, and else the CPU.
    #[default]
    Auto,
    Cpu,
    /// The best adapter, even a software one, or the one with this number.
    Gpu(Option<usize>),
}

/// A device that has been found to work.
#[derive(Clone)]
pub enum Device {
    Cpu(Cpu),
    Gpu(Gpu),
}

impl Device {
    /// Opens a device for playing with `model`.
    pub fn open(choice: DeviceChoice, model: &Model, warn: impl FnOnce(Error)) -> Result<Self> {
        let mut batch = Batch::of(model.encoding(), [&model.rules().start(); PLAY_BATCH]);
        let play = |device: &Self| {
            let network = device.load(model);
            fastest_call(TRIAL, || network.evaluate(&mut batch))
        };
        Self::open_for(choice, model, play, warn)
    }

    /// Opens a device for work with `model` that takes `seconds` on each. A GPU must first reproduce the CPU's output;
    /// when one fails under [`DeviceChoice::Auto`], `warn` hears why.
    pub fn open_for(
        choice: DeviceChoice,
        model: &Model,
        seconds: impl FnMut(&Self) -> Result<f64>,
        warn: impl FnOnce(Error),
    ) -> Result<Self> {
        let cpu = Cpu::open()?;
        let gpu = |number| Gpu::open(number).and_then(|gpu| gpu.check(model, Precision::F32).map(|()| Self::Gpu(gpu)));
        match choice {
            DeviceChoice::Gpu(number) => gpu(number),
            DeviceChoice::Auto if adapter::hardware_exists() => {
                let faster = gpu(None).and_then(|gpu| Self::Cpu(cpu).or_faster(gpu, seconds));
                Ok(faster.map_err(warn).unwrap_or(Self::Cpu(cpu)))
            }
            DeviceChoice::Auto | DeviceChoice::Cpu => Ok(Self::Cpu(cpu)),
        }
    }

    pub(super) fn or_faster(self, other: Self, mut seconds: impl FnMut(&Self) -> Result<f64>) -> Result<Self> {
        Ok(if seconds(&other)? < seconds(&self)? { other } else { self })
    }

    fn backend(&self) -> &dyn Backend {
        match self {
            Self::Cpu(cpu) => cpu,
            Self::Gpu(gpu) => gpu,
        }
    }

    /// The name of the code that does the arithmetic.
    pub fn kernel(&self) -> &'static str {
        self.tuned().map_or("wgpu", Isa::name)
    }

    pub fn tuned(&self) -> Option<Isa> {
        match self {
            Self::Cpu(cpu) => Some(cpu.0),
            Self::Gpu(_) => None,
        }
    }

    pub fn burn(&self) -> burn::tensor::Device {
        match self {
            Self::Cpu(_) => burn::tensor::Device::flex(),
            Self::Gpu(gpu) => gpu.burn(),
        }
    }
}

/// Prepares a model for evaluating positions on a `device`: `cpu`, `gpu`, `gpu:N`, or `auto` for the faster.
///
/// ```
/// use zerokiln::{Bot, Model, games};
///
/// let model = Model::load("gomoku9", &games::registry())?;
/// let bot = Bot::with_evaluator(model.rules(), zerokiln::evaluator_on("cpu", &model)?, "sims=800")?;
/// # Ok::<(), zerokiln::Error>(())
/// ```
///
/// # Errors
/// If there is no such device, or it computes other results than the CPU.
pub fn evaluator_on(device: &str, model: &Model) -> Result<Arc<dyn Evaluator>> {
    Ok(Device::open(device.parse()?, model, drop)?.load(model))
}

impl Backend for Device {
    fn precision(&self, wanted: Precision, model: &Model) -> Result<Precision> {
        self.backend().precision(wanted, model)
    }

    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator> {
        self.backend().load_in(precision, model)
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.backend().fmt(f)
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu(None)),
            other => (other.strip_prefix("gpu:").and_then(|number| number.parse().ok()))
                .map(|number| Self::Gpu(Some(number)))
                .ok_or_else(|| Error::input(format!("unknown device `{text}`; expected auto, cpu, gpu or gpu:N"))),
        }
    }
}

impl TryFrom<String> for DeviceChoice {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl From<DeviceChoice> for String {
    fn from(choice: DeviceChoice) -> Self {
        match choice {
            DeviceChoice::Auto => "auto".to_owned(),
            DeviceChoice::Cpu => "cpu".to_owned(),
            DeviceChoice::Gpu(None) => "gpu".to_owned(),
            DeviceChoice::Gpu(Some(number)) => format!("gpu:{number}"),
        }
    }
}
