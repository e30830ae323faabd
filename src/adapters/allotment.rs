//! The GPUs that this process has been given. Slurm and users say so in variables that Vulkan itself ignores.

use std::collections::BTreeMap;

use super::{AMD, Adapter, INTEL, NVIDIA};

/// For each maker, the variables that list its cards. The first that is set counts.
const LISTS: [(u32, &str); 4] = [
    (NVIDIA, "CUDA_VISIBLE_DEVICES"),
    (AMD, "ROCR_VISIBLE_DEVICES"),
    (AMD, "HIP_VISIBLE_DEVICES"),
    (INTEL, "ZE_AFFINITY_MASK"),
];

const SLURM_JOB: &str = "SLURM_JOB_ID";

/// Slurm sets at least one of these in a job that has GPUs.
const SLURM_GPUS: [&str; 3] = ["SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"];

pub struct Allotment {
    pub variables: BTreeMap<&'static str, String>,
    /// The UUID of the card at a PCI address.
    pub uuid_at: fn(&str) -> Option<String>,
}

impl Allotment {
    #[cfg(feature = "gpu")]
    pub fn of_process() -> Self {
        let names = LISTS.map(|(_, name)| name).into_iter().chain([SLURM_JOB]).chain(SLURM_GPUS);
        let variables = names.filter_map(|name| Some((name, std::env::var(name).ok()?))).collect();
        Self { variables, uuid_at: nvidia_uuid }
    }

    /// The place of an `adapter` among its maker's that may be used, or why it may not.
    pub fn rank(&self, adapter: &Adapter, all: &[Adapter]) -> Result<usize, String> {
        if !adapter.is_hardware() {
            return Ok(0);
        }
        let Some((variable, list)) = self.list_for(adapter.vendor) else {
            let reason = "this Slurm job was given no GPU; ask for one with --gres=gpu:1";
            return if self.is_job_without_gpus() { Err(reason.to_owned()) } else { Ok(0) };
        };
        // Slurm numbers a maker's cards in the order of their PCI addresses.
        let place = |card: &Adapter| (card.pci_address.clone(), card.kind, card.index);
        let number = all.iter().filter(|other| other.vendor == adapter.vendor && place(other) < place(adapter)).count();
        let uuid = (self.uuid_at)(&adapter.pci_address).unwrap_or_default();
        let names_it =
            |entry: &str| entry.parse() == Ok(number) || entry.starts_with("GPU-") && uuid.starts_with(entry);
        list.split(',').map(str::trim).position(names_it).ok_or_else(|| format!("{variable} is \"{list}\""))
    }

    /// Whether any card of a maker could be used.
    pub fn has_any_of(&self, vendor: u32) -> bool {
        match self.list_for(vendor) {
            Some((_, list)) => !["", "-1", "NoDevFiles"].contains(&list.trim()),
            None => !self.is_job_without_gpus(),
        }
    }

    fn list_for(&self, vendor: u32) -> Option<(&str, &str)> {
        let mut own = LISTS.iter().filter(|(maker, _)| *maker == vendor);
        own.find_map(|&(_, variable)| Some((variable, self.variables.get(variable)?.as_str())))
    }

    fn is_job_without_gpus(&self) -> bool {
        self.variables.contains_key(SLURM_JOB) && !SLURM_GPUS.iter().any(|name| self.variables.contains_key(name))
    }
}

#[cfg(feature = "gpu")]
fn nvidia_uuid(pci_address: &str) -> Option<String> {
    let facts = std::fs::read_to_string(format!("/proc/driver/nvidia/gpus/{pci_address}/information")).ok()?;
    facts.lines().find_map(|line| Some(line.strip_prefix("GPU UUID:")?.trim().to_owned()))
}
