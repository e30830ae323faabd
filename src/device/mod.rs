//! Choosing, checking and timing the device on which the network runs.

mod bot;
pub mod doctor;
pub mod placement;
pub mod sizing;
pub mod speed;

use std::fmt::{self, Display};
use std::sync::Arc;
use std::time::Duration;

pub use self::bot::BotBuilder;
use crate::adapters::{self, Adapters};
use crate::config::{Config, DeviceChoice, Schedule};
use crate::eval::{Batch, Evaluator};
use crate::gpu::Gpu;
use crate::nn::check::check_inference;
use crate::nn::cpu::CpuNetwork;
use crate::nn::operations::{Kernels, TrainingDevice};
use crate::nn::{Backend, Cpu, Model, Precision};
use crate::stats::fastest_call;
use crate::{Error, Result};

/// The positions that a searching player evaluates at a time.
const PLAY_BATCH: usize = 8;

/// How long each device is timed for play.
const TRIAL: Duration = Duration::from_millis(50);

/// A card raises its clock only after about this much work.
const WARM_UP: Duration = Duration::from_secs(1);

/// A CPU that evaluates such a batch in this many seconds keeps the work. A GPU would gain little on it, since every
/// batch waits for a round trip, and opening one delays the first answer.
const FAST_PLAY: f64 = 0.004;

/// A device that has been found to work.
#[derive(Clone)]
pub enum Device {
    Cpu(Cpu),
    Gpu(Gpu),
}

/// What a device is wanted for.
pub struct Work<'a> {
    /// Fails unless a GPU does it as the CPU does.
    pub check: &'a dyn Fn(&Gpu) -> Result<()>,
    /// Without one, `auto` takes any hardware GPU that passes the check.
    pub trial: Option<Trial<'a>>,
}

/// How `auto` finds the faster device.
pub struct Trial<'a> {
    pub seconds: &'a dyn Fn(&Device) -> Result<f64>,
    /// If the CPU needs fewer seconds, no GPU is opened.
    pub fast_enough: f64,
}

impl Device {
    /// Opens a device for playing with `model`.
    pub fn open(choice: DeviceChoice, model: &Model, mut warn: impl FnMut(Error)) -> Result<Self> {
        let seconds = |device: &Self| {
            let mut batch = Batch::of(model.encoding(), [&model.rules().start(); PLAY_BATCH]);
            let network = device.load(model);
            fastest_call(device.warm_up() + TRIAL, || network.evaluate(&mut batch))
        };
        let check = |gpu: &Gpu| check_inference(gpu, Precision::F32, model);
        let trial = Some(Trial { seconds: &seconds, fast_enough: FAST_PLAY });
        Self::open_for(choice, Work { check: &check, trial }, &mut warn)
    }

    /// Opens a device for some `work`. Under [`DeviceChoice::Auto`] a GPU that fails is only a warning.
    pub fn open_for(choice: DeviceChoice, work: Work<'_>, warn: &mut dyn FnMut(Error)) -> Result<Self> {
        let cpu = Self::Cpu(Cpu::open()?);
        match choice {
            DeviceChoice::Gpu(number) => {
                let adapters = Adapters::find()?;
                let adapter = match number {
                    Some(number) => adapters.numbered(number)?,
                    None => adapters.best(warn)?,
                };
                Gpu::open(adapter, work.check, warn).map(Self::Gpu)
            }
            DeviceChoice::Auto if adapters::hardware_may_exist() => {
                let open_gpu = || {
                    let adapters = Adapters::find()?;
                    let gpu = adapters.best_hardware(warn).map(|adapter| Gpu::open(adapter, work.check, warn));
                    Ok(gpu.transpose()?.map(Self::Gpu))
                };
                Ok(cpu.or_faster(work.trial, open_gpu).unwrap_or_else(|error| {
                    warn(Error::failure(format!("{error}; the CPU is used instead")));
                    cpu
                }))
            }
            DeviceChoice::Auto | DeviceChoice::Cpu => Ok(cpu),
        }
    }

    fn or_faster(&self, trial: Option<Trial<'_>>, open_rival: impl FnOnce() -> Result<Option<Self>>) -> Result<Self> {
        let Some(Trial { seconds, fast_enough }) = trial else {
            return Ok(open_rival()?.unwrap_or_else(|| self.clone()));
        };
        // Without a bar to pass, this device is timed only if it has a rival.
        let timed = (fast_enough > 0.0).then(|| seconds(self)).transpose()?;
        if timed.is_some_and(|own| own < fast_enough) {
            return Ok(self.clone());
        }
        let Some(rival) = open_rival()? else { return Ok(self.clone()) };
        let own = timed.map_or_else(|| seconds(self), Ok)?;
        Ok(if seconds(&rival)? < own { rival } else { self.clone() })
    }

    fn backend(&self) -> &dyn Backend {
        match self {
            Self::Cpu(cpu) => cpu,
            Self::Gpu(gpu) => gpu,
        }
    }

    /// The name of the code that does the arithmetic.
    pub fn kernel(&self) -> &'static str {
        match self {
            Self::Cpu(cpu) => cpu.0.name(),
            Self::Gpu(_) => "wgpu",
        }
    }

    pub fn has_tensor_cores(&self) -> bool {
        matches!(self, Self::Gpu(gpu) if gpu.has_tensor_cores())
    }

    /// Whether it computes any of `model`'s layers in `bf16`.
    pub fn has_bf16(&self, model: &Model) -> bool {
        matches!(self, Self::Cpu(cpu) if CpuNetwork::rounds(cpu.0, model, Precision::Bf16))
    }

    /// Lock step or not, for a run without workers.
    pub fn schedule(&self, config: &Config) -> Schedule {
        match config.schedule {
            Schedule::Auto if config.budget.counts_work() && matches!(self, Self::Cpu(_)) => Schedule::LockStep,
            Schedule::Auto => Schedule::Async,
            chosen => chosen,
        }
    }

    /// How much longer it must be timed, so that the last calls find it at its full speed.
    pub fn warm_up(&self) -> Duration {
        if matches!(self, Self::Gpu(gpu) if gpu.is_hardware()) { WARM_UP } else { Duration::ZERO }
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
        let precision = self.backend().precision(wanted, model)?;
        if precision == Precision::Bf16 && self.has_bf16(model) {
            check_inference(self.backend(), precision, model)?;
        }
        Ok(precision)
    }

    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator> {
        self.backend().load_in(precision, model)
    }
}

impl TrainingDevice for Device {
    fn kernels(&self, precision: Precision, threads: usize) -> Arc<dyn Kernels> {
        match self {
            Self::Cpu(cpu) => cpu.kernels(precision, threads),
            Self::Gpu(gpu) => gpu.kernels(precision),
        }
    }
}

impl Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.backend().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::cpu::Isa;

    /// Whether a rival that needs so many seconds is opened, and whether it wins against a device that needs one.
    fn contest(rival_seconds: f64, fast_enough: f64) -> (bool, bool) {
        let own = Device::Cpu(Cpu(Isa::Portable));
        let seconds = |device: &Device| Ok(if std::ptr::eq(device, &own) { 1.0 } else { rival_seconds });
        let mut is_opened = false;
        let winner = own.or_faster(Some(Trial { seconds: &seconds, fast_enough }), || {
            is_opened = true;
            Ok(Some(Device::Cpu(Cpu(Isa::fastest()))))
        });
        (is_opened, winner.unwrap().kernel() == Isa::fastest().name())
    }

    #[test]
    fn the_faster_device_is_taken_unless_the_first_is_fast_enough() {
        let cannot_tell = Isa::fastest().name() == Isa::Portable.name();
        assert_eq!(contest(0.5, 0.0), (true, true));
        assert_eq!(contest(2.0, 0.1), (true, cannot_tell));
        assert_eq!(contest(0.5, 1.5), (false, cannot_tell));
    }
}
