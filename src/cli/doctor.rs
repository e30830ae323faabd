//! `zerokiln doctor`

use std::env::consts::{ARCH, OS};

use clap::Args;
use serde::Serialize;

use super::output::{note, print};
use super::{Context, VERSION};
use crate::adapters::{Adapter, Adapters};
use crate::device::{Device, DeviceChoice};
use crate::gpu::Gpu;
use crate::nn::cpu::Isa;
use crate::nn::{Cpu, Precision};
use crate::pipeline::doctor::{Doctor, Fitness};
use crate::{Error, Result};

/// Check and time every device of this machine, or the one of --device, and say which preset suits it
#[derive(Args)]
#[command(after_help = "Example: zerokiln doctor")]
pub struct Arguments {}

/// What is known of one device.
#[derive(Default, Serialize)]
struct Report {
    /// As `--device` takes it; `None` for an adapter that this process may not use.
    device: Option<String>,
    /// The CPU's vector instructions, or `wgpu`.
    kernel: &'static str,
    #[serde(flatten)]
    adapter: Option<Adapter>,
    tensor_cores: bool,
    /// Whether it has passed the checks against the CPU's portable kernels.
    ok: bool,
    #[serde(flatten)]
    fitness: Option<Fitness>,
    warnings: Vec<String>,
    error: Option<String>,
    version: &'static str,
    system: String,
    threads: usize,
}

pub fn run(_: &Arguments, context: &Context) -> Result<()> {
    let doctor = Doctor::new()?;
    let threads = rayon::current_num_threads();
    let system = format!("{OS} {ARCH}");
    if !context.common.json {
        print(format!("zerokiln {VERSION} on {system}, threads {threads}"))?;
        print(format!("Speeds are positions a second of {}.", doctor.subject()))?;
    }
    let show = |report: Report| {
        let report = Report { version: VERSION, system: system.clone(), threads, ..report };
        print(if context.common.json { serde_json::to_string(&report).map_err(Error::other)? } else { report.text() })
    };

    let choice = context.common.device.unwrap_or_default();
    if !matches!(choice, DeviceChoice::Gpu(_)) {
        Isa::available().into_iter().rev().try_for_each(|isa| show(examine_cpu(&doctor, isa)))?;
    }
    if choice == DeviceChoice::Cpu {
        return Ok(());
    }
    let adapters = match Adapters::find() {
        Ok(adapters) => adapters,
        Err(absence) => {
            note(format!("warning: {absence}"));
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
        show(Report { error: Some(format!("it may not be used: {reason}")), ..Report::of(adapter) })?;
    }
    match adapters.missing_driver() {
        Some(error) => note(format!("warning: {error}")),
        None if adapters.usable.is_empty() && adapters.withheld.is_empty() => note("\nNo GPU was found.".to_owned()),
        None => {}
    }
    Ok(())
}

fn examine_cpu(doctor: &Doctor, isa: Isa) -> Report {
    let device = Device::Cpu(Cpu(isa));
    let fitness = doctor.check(&device).and_then(|()| doctor.time(&device, &mut drop));
    Report { device: Some("cpu".to_owned()), kernel: isa.name(), ..Report::default() }.with(fitness)
}

fn examine_gpu(doctor: &Doctor, number: usize, adapter: &Adapter) -> Report {
    let mut report = Report { device: Some(format!("gpu:{number}")), ..Report::of(adapter) };
    let warn = &mut |warning: Error| report.warnings.push(warning.to_string());
    let device = Gpu::open(adapter, &|gpu| doctor.check(&Device::Gpu(gpu.clone())), warn).map(Device::Gpu);
    report.tensor_cores = device.as_ref().is_ok_and(Device::has_tensor_cores);
    let fitness = device.and_then(|device| doctor.time(&device, warn));
    report.with(fitness)
}

impl Report {
    fn of(adapter: &Adapter) -> Self {
        Self { kernel: "wgpu", adapter: Some(adapter.clone()), ..Self::default() }
    }

    fn with(self, fitness: Result<Fitness>) -> Self {
        match fitness {
            Ok(fitness) => Self { ok: true, fitness: Some(fitness), ..self },
            Err(error) => Self { error: Some(error.to_string()), ..self },
        }
    }

    fn text(&self) -> String {
        let device = self.device.as_deref().unwrap_or("gpu");
        let name = self.adapter.as_ref().map_or(self.kernel, |adapter| &adapter.name);
        let mut facts = Vec::new();
        if let Some(Adapter { kind, api, driver, pci_address, .. }) = &self.adapter {
            facts.push(("Adapter", format!("{kind:?}, through {api} {pci_address}")));
            facts.push(("Driver", driver.clone()));
        }
        facts.extend(self.warnings.iter().map(|warning| ("Warning", warning.clone())));
        facts.extend(self.error.iter().map(|error| ("Error", error.clone())));
        if let Some(Fitness { precision, inference_per_s, training_precision, training_per_s, preset }) = &self.fitness
        {
            let cores = if self.tensor_cores && *precision == Precision::F16 { ", on tensor cores" } else { "" };
            let is_imitation = self.adapter.as_ref().is_some_and(|adapter| !adapter.is_hardware());
            let command = format!("zerokiln train {preset} --device {device}");
            facts.push(("Checks", "passed".to_owned()));
            facts.push(("Inference", format!("{inference_per_s:.0} in {precision}{cores}")));
            facts.push(("Training", format!("{training_per_s:.0} in {training_precision}")));
            facts.push(("Suits", if is_imitation { "only tests; the CPU is faster".to_owned() } else { command }));
        }
        let lines = facts.into_iter().map(|(label, fact)| format!("\n  {label:10} {}", fact.trim_end()));
        format!("\n{device} ({name}){}", lines.collect::<String>())
    }
}
