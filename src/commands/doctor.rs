//! `zerokiln doctor`

use std::env::consts::{ARCH, OS};

use clap::Args;
use serde::{Deserialize, Serialize};

use super::{Context, Report, VERSION};
use crate::adapters::{Adapter, Adapters};
use crate::config::DeviceChoice;
use crate::device::Device;
use crate::device::doctor::{Doctor, Fitness};
use crate::gpu::Gpu;
use crate::nn::Cpu;
use crate::nn::cpu::Isa;
use crate::{Error, Result};

/// Check and time every device of this machine, or the one of --device, and say which preset suits it
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Example: zerokiln doctor")]
pub struct Request {}

#[derive(Serialize)]
pub struct Machine {
    pub version: &'static str,
    pub system: String,
    pub threads: usize,
    /// The network and the game that are timed, in words.
    #[serde(skip)]
    pub subject: String,
}

/// What is known of one device.
#[derive(Default, Serialize)]
pub struct Examined {
    /// As `--device` takes it; `None` for an adapter that this process may not use.
    pub device: Option<String>,
    /// The CPU's vector instructions, or `wgpu`.
    pub kernel: &'static str,
    #[serde(flatten)]
    pub adapter: Option<Adapter>,
    pub tensor_cores: bool,
    /// Whether it has passed the checks against the CPU's portable kernels.
    ok: bool,
    #[serde(flatten)]
    pub fitness: Option<Fitness>,
    pub warnings: Vec<String>,
    pub error: Option<String>,
}

#[derive(Serialize)]
pub struct Checkup<'a> {
    #[serde(flatten)]
    pub device: Examined,
    #[serde(flatten)]
    machine: &'a Machine,
}

pub fn run(_: &Request, context: &Context<'_>) -> Result<()> {
    let doctor = Doctor::new()?;
    let machine = Machine {
        version: VERSION,
        system: format!("{OS} {ARCH}"),
        threads: rayon::current_num_threads(),
        subject: doctor.subject(),
    };
    context.report(Report::Machine(&machine))?;
    let show = |device| context.report(Report::Device(&Checkup { device, machine: &machine }));

    let choice = context.options.device.unwrap_or_default();
    if !matches!(choice, DeviceChoice::Gpu(_)) {
        Isa::available().into_iter().rev().try_for_each(|isa| show(examine_cpu(&doctor, isa)))?;
    }
    if choice == DeviceChoice::Cpu {
        return Ok(());
    }
    let adapters = match Adapters::find() {
        Ok(adapters) => adapters,
        Err(absence) => {
            context.warn(absence);
            return Ok(());
        }
    };
    if let DeviceChoice::Gpu(Some(number)) = choice {
        return show(examine_gpu(&doctor, number, adapters.numbered(number)?));
    }
    for (number, adapter) in adapters.usable.iter().enumerate() {
        show(examine_gpu(&doctor, number, adapter))?;
    }
    for (adapter, reason) in &adapters.withheld {
        show(Examined { error: Some(format!("it may not be used: {reason}")), ..Examined::of(adapter) })?;
    }
    match adapters.missing_driver() {
        Some(error) => context.warn(error),
        None if adapters.usable.is_empty() && adapters.withheld.is_empty() => context.note("\nNo GPU was found."),
        None => {}
    }
    Ok(())
}

fn examine_cpu(doctor: &Doctor, isa: Isa) -> Examined {
    let device = Device::Cpu(Cpu(isa));
    let fitness = doctor.check(&device).and_then(|()| doctor.time(&device, &mut drop));
    Examined { device: Some("cpu".to_owned()), kernel: isa.name(), ..Examined::default() }.with(fitness)
}

fn examine_gpu(doctor: &Doctor, number: usize, adapter: &Adapter) -> Examined {
    let mut examined = Examined { device: Some(format!("gpu:{number}")), ..Examined::of(adapter) };
    let warn = &mut |warning: Error| examined.warnings.push(warning.to_string());
    let device = Gpu::open(adapter, &|gpu| doctor.check(&Device::Gpu(gpu.clone())), warn).map(Device::Gpu);
    examined.tensor_cores = device.as_ref().is_ok_and(Device::has_tensor_cores);
    let fitness = device.and_then(|device| doctor.time(&device, warn));
    examined.with(fitness)
}

impl Examined {
    fn of(adapter: &Adapter) -> Self {
        Self { kernel: "wgpu", adapter: Some(adapter.clone()), ..Self::default() }
    }

    fn with(self, fitness: Result<Fitness>) -> Self {
        match fitness {
            Ok(fitness) => Self { ok: true, fitness: Some(fitness), ..self },
            Err(error) => Self { error: Some(error.to_string()), ..self },
        }
    }
}
