//! Asking wgpu for the adapters.

use cubecl::wgpu::wgpu::{AdapterInfo, Backend, DeviceType, Instance, InstanceDescriptor};
use cubecl::wgpu::{AutoGraphicsApi, WgpuDevice, WgpuDeviceKind};

use super::{Adapter, Kind};

/// The adapters of the first graphics API that has hardware, or else of the first that has any, as CubeCL chooses.
pub fn list() -> Vec<Adapter> {
    let mut software = Vec::new();
    for api in AutoGraphicsApi::chain() {
        let adapters = list_on(api);
        if adapters.iter().any(Adapter::is_hardware) {
            return adapters;
        }
        if software.is_empty() {
            software = adapters;
        }
    }
    software
}

fn list_on(api: Backend) -> Vec<Adapter> {
    let backends = api.into();
    let instance = Instance::new(InstanceDescriptor { backends, ..InstanceDescriptor::new_without_display_handle() });
    let mut adapters = Vec::<Adapter>::new();
    for found in pollster::block_on(instance.enumerate_adapters(backends)) {
        let AdapterInfo { name, vendor, device_type, device_pci_bus_id, driver, driver_info, .. } = found.get_info();
        let kind = match device_type {
            DeviceType::DiscreteGpu => Kind::Discrete,
            DeviceType::IntegratedGpu => Kind::Integrated,
            DeviceType::VirtualGpu => Kind::Virtual,
            DeviceType::Other => Kind::Other,
            DeviceType::Cpu => Kind::Software,
        };
        let index = adapters.iter().filter(|earlier| earlier.kind == kind).count();
        let driver = format!("{driver} {driver_info}").trim().to_owned();
        adapters.push(Adapter { name, kind, api: api.to_str(), driver, vendor, pci_address: device_pci_bus_id, index });
    }
    // CubeCL can name only the first software driver.
    adapters.retain(|adapter| adapter.is_hardware() || adapter.index == 0);
    adapters
}

impl Adapter {
    /// CubeCL's name for it.
    pub fn device(&self) -> WgpuDevice {
        WgpuDevice::new(match self.kind {
            Kind::Discrete => WgpuDeviceKind::DiscreteGpu(self.index),
            Kind::Integrated => WgpuDeviceKind::IntegratedGpu(self.index),
            Kind::Virtual => WgpuDeviceKind::VirtualGpu(self.index),
            Kind::Other => WgpuDeviceKind::Other(self.index),
            Kind::Software => WgpuDeviceKind::Cpu,
        })
    }
}
