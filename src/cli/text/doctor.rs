//! `zerokiln doctor` for people.

use crate::adapters::Adapter;
use crate::commands::doctor::{Examined, Machine};
use crate::device::doctor::Fitness;
use crate::nn::Precision;

pub fn machine(Machine { version, system, threads, subject }: &Machine) -> String {
    format!("zerokiln {version} on {system}, threads {threads}\nSpeeds are positions a second of {subject}.")
}

pub fn device(examined: &Examined) -> String {
    let device = examined.device.as_deref().unwrap_or("gpu");
    let name = examined.adapter.as_ref().map_or(examined.kernel, |adapter| &adapter.name);
    let mut facts = Vec::new();
    if let Some(Adapter { kind, api, driver, pci_address, .. }) = &examined.adapter {
        facts.push(("Adapter", format!("{kind:?}, through {api} {pci_address}")));
        facts.push(("Driver", driver.clone()));
    }
    facts.extend(examined.warnings.iter().map(|warning| ("Warning", warning.clone())));
    facts.extend(examined.error.iter().map(|error| ("Error", error.clone())));
    if let Some(Fitness { precision, inference_per_s, training_precision, training_per_s, preset }) = &examined.fitness
    {
        let cores = if examined.tensor_cores && *precision == Precision::F16 { ", on tensor cores" } else { "" };
        let is_imitation = examined.adapter.as_ref().is_some_and(|adapter| !adapter.is_hardware());
        let command = format!("zerokiln train {preset} --device {device}");
        facts.push(("Checks", "passed".to_owned()));
        facts.push(("Inference", format!("{inference_per_s:.0} in {precision}{cores}")));
        facts.push(("Training", format!("{training_per_s:.0} in {training_precision}")));
        facts.push(("Suits", if is_imitation { "only tests; the CPU is faster".to_owned() } else { command }));
    }
    let lines = facts.into_iter().map(|(label, fact)| format!("\n  {label:10} {}", fact.trim_end()));
    format!("\n{device} ({name}){}", lines.collect::<String>())
}
