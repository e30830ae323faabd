//! The machine's graphics adapters, and which of them a choice of device means. Nothing here opens one.

mod allotment;
#[cfg(feature = "gpu")]
mod discovery;

use std::path::Path;

use serde::Serialize;

use self::allotment::Allotment;
use crate::{Error, Result};

/// PCI's numbers for the makers of GPUs.
const NVIDIA: u32 = 0x10de;
const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;

/// On Linux NVIDIA's kernel driver makes this file, whether or not Vulkan can reach the card.
const NVIDIA_NODE: &str = "/dev/nvidiactl";

const NO_VULKAN: &str = "this machine has an NVIDIA card, but no Vulkan driver for it; install the driver's GL \
                         package (such as libnvidia-gl) and libvulkan1, or start the container with \
                         NVIDIA_DRIVER_CAPABILITIES=compute,utility,graphics";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Adapter {
    pub name: String,
    pub kind: Kind,
    /// Such as `vulkan`.
    pub api: &'static str,
    pub driver: String,
    pub vendor: u32,
    /// Empty if the driver does not tell.
    pub pci_address: String,
    /// Its place among the adapters of its kind, as the driver lists them.
    #[serde(skip)]
    pub index: usize,
}

/// From the most wanted to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "such a build finds no adapter"))]
pub enum Kind {
    Discrete,
    Integrated,
    Virtual,
    Other,
    /// A driver that imitates a GPU on the processor.
    Software,
}

pub struct Adapters {
    /// The adapters that this process may use, as `gpu:N` counts them.
    pub usable: Vec<Adapter>,
    /// The others, each with the reason.
    pub withheld: Vec<(Adapter, String)>,
    /// Whether an NVIDIA card that this process may use has no adapter.
    lacks_vulkan: bool,
}

impl Adapter {
    pub fn is_hardware(&self) -> bool {
        self.kind != Kind::Software
    }

    /// wgpu's last resort, which has no tensor cores.
    fn is_opengl(&self) -> bool {
        self.api == "gl"
    }

    /// Two drivers can each offer one card.
    fn is_same_card(&self, other: &Self) -> bool {
        !self.pci_address.is_empty() && self.pci_address == other.pci_address
    }
}

/// Whether it is worth loading the drivers, which takes time and memory, and makes Mesa print complaints.
pub fn hardware_may_exist() -> bool {
    let has_node = || ["/dev/dri", NVIDIA_NODE, "/dev/dxg"].iter().any(|node| Path::new(node).exists());
    cfg!(feature = "gpu") && (!cfg!(target_os = "linux") || has_node())
}

impl Adapters {
    #[cfg(feature = "gpu")]
    pub fn find() -> Result<Self> {
        Ok(Self::among(discovery::list(), &Allotment::of_process(), Path::new(NVIDIA_NODE).exists()))
    }

    #[cfg(not(feature = "gpu"))]
    pub fn find() -> Result<Self> {
        Err(Error::failure("this build has no GPU backend; build it without --no-default-features or use --device cpu"))
    }

    #[cfg_attr(not(feature = "gpu"), allow(dead_code, reason = "such a build finds no adapter"))]
    fn among(offered: Vec<Adapter>, allotment: &Allotment, has_nvidia_card: bool) -> Self {
        let mut all = Vec::<Adapter>::new();
        for adapter in offered {
            if !all.iter().any(|earlier| earlier.is_same_card(&adapter)) {
                all.push(adapter);
            }
        }
        let reaches_nvidia = all.iter().any(|adapter| adapter.vendor == NVIDIA && !adapter.is_opengl());
        let lacks_vulkan = has_nvidia_card && !reaches_nvidia && allotment.has_any_of(NVIDIA);
        let mut ranked = Vec::new();
        let mut withheld = Vec::new();
        for adapter in &all {
            match allotment.rank(adapter, &all) {
                Ok(rank) => ranked.push((rank, adapter.clone())),
                Err(reason) => withheld.push((adapter.clone(), reason)),
            }
        }
        ranked.sort_by_key(|(rank, adapter)| (adapter.kind, *rank));
        Self { usable: ranked.into_iter().map(|(_, adapter)| adapter).collect(), withheld, lacks_vulkan }
    }

    /// Why a card of this machine cannot be reached, with the cure.
    pub fn missing_driver(&self) -> Option<Error> {
        self.lacks_vulkan.then(|| Error::failure(NO_VULKAN))
    }

    /// What `auto` tries.
    pub fn best_hardware(&self, warn: &mut dyn FnMut(Error)) -> Option<&Adapter> {
        self.missing_driver().into_iter().for_each(warn);
        self.usable.first().filter(|adapter| adapter.is_hardware() && !adapter.is_opengl())
    }

    /// What `gpu` takes. That is a software driver only on a machine that shows no sign of a GPU.
    pub fn best(&self, warn: &mut dyn FnMut(Error)) -> Result<&Adapter> {
        let first = self.usable.first();
        if first.is_some_and(Adapter::is_hardware) {
            self.missing_driver().into_iter().for_each(&mut *warn);
        } else if let Some(error) = self.missing_driver() {
            return Err(error);
        } else if let Some((adapter, reason)) = self.withheld.first() {
            return Err(Error::failure(format!("the GPU {} may not be used: {reason}", adapter.name)));
        }
        let adapter = first.ok_or(Error::failure("no GPU adapter was found; install a driver or use --device cpu"))?;
        if !adapter.is_hardware() {
            let name = &adapter.name;
            warn(Error::failure(format!("{name} only imitates a GPU on the processor; --device cpu is far faster")));
        }
        Ok(adapter)
    }

    /// What `gpu:N` takes.
    pub fn numbered(&self, number: usize) -> Result<&Adapter> {
        self.usable.get(number).ok_or_else(|| {
            let advice = "`zerokiln doctor` lists them, and --device gpu takes the best";
            Error::failure(format!("there is no GPU adapter number {number}; {advice}"))
        })
    }
}

#[cfg(test)]
mod tests;
