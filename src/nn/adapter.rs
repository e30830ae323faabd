//! Finding a graphics adapter through wgpu: the only code that the `gpu` feature switches.

use burn::tensor::Device;

use crate::{Error, Result};

pub struct Adapter {
    pub device: Device,
    pub name: String,
}

/// Whether any adapter is more than a driver that imitates a GPU on the CPU. It opens none, as an open one keeps a
/// thread busy.
#[cfg(feature = "gpu")]
pub fn hardware_exists() -> bool {
    use burn::tensor::wgpu::wgpu::{Backends, DeviceType, Instance, InstanceDescriptor};

    // Loading Mesa's drivers takes memory and prints complaints, for nothing if the kernel offers no GPU.
    if cfg!(target_os = "linux")
        && !["/dev/dri", "/dev/nvidiactl", "/dev/dxg"].iter().any(|node| std::path::Path::new(node).exists())
    {
        return false;
    }
    let backends = Backends::PRIMARY;
    let instance = Instance::new(InstanceDescriptor { backends, ..InstanceDescriptor::new_without_display_handle() });
    let adapters = pollster::block_on(instance.enumerate_adapters(backends));
    adapters.iter().any(|adapter| adapter.get_info().device_type != DeviceType::Cpu)
}

#[cfg(not(feature = "gpu"))]
pub fn hardware_exists() -> bool {
    false
}

/// Opens the best adapter, or the one with this `number`: discrete GPUs come first, then integrated, virtual and
/// software ones. A process can open each only once.
#[cfg(feature = "gpu")]
pub fn open(number: Option<usize>) -> Result<Adapter> {
    use burn::tensor::DeviceKind;

    let open = |kind| {
        let (device, setup) = Device::wgpu_options().device_kind(kind).init_with_setup()?;
        Ok(Adapter { device, name: setup.adapter.get_info().name })
    };
    let Some(number) = number else {
        return open(DeviceKind::DefaultDevice).map_err(|error: burn::tensor::wgpu::WgpuInitError| {
            Error::failure(format!("no GPU adapter was found ({error}); install a driver or use --device cpu"))
        });
    };
    let numbered: [fn(usize) -> DeviceKind; 3] =
        [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu, DeviceKind::VirtualGpu];
    let hardware = numbered.into_iter().flat_map(|kind| (0..).map_while(move |index| open(kind(index)).ok()));
    let software = std::iter::once_with(|| open(DeviceKind::Cpu).ok()).flatten();
    hardware.chain(software).nth(number).ok_or_else(|| {
        Error::failure(format!(
            "there is no GPU adapter number {number}; they count from 0, and --device gpu takes the best"
        ))
    })
}

#[cfg(not(feature = "gpu"))]
pub fn open(_number: Option<usize>) -> Result<Adapter> {
    Err(Error::failure("this build has no GPU backend; build it without --no-default-features or use --device cpu"))
}
