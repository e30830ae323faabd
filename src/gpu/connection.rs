//! Opening an adapter, and closing it so that no thread is left inside its driver.

use std::thread;
use std::time::{Duration, Instant};

use burn::backend::{Wgpu, set_default_dtypes};
use burn::tensor::{BoolDType, FloatDType, IntDType};
use cubecl::device_handle::DeviceHandle;
use cubecl::prelude::*;
use cubecl::wgpu::wgpu::{Instance, PollType};
use cubecl::wgpu::{AutoCompiler, AutoGraphicsApi, RuntimeOptions, WgpuDevice, WgpuServer, WgpuSetup, try_init_setup};
use cubecl_common::device::Device as _;
use cubecl_environment::stream::{self, StreamPolicy};

use super::context::Context;
use super::kernels::Fragments;
use crate::{Error, Result};

/// The launches that are submitted to the driver together. A batch of inference should take one submission.
const LAUNCHES_PER_SUBMISSION: usize = 64;

/// How long to wait for another thread to let go of an adapter.
const PATIENCE: Duration = Duration::from_secs(2);

type Server = WgpuServer<AutoCompiler>;

/// The language that kernels are compiled to.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    /// SPIR-V or Metal's own if that reaches the adapter's tensor cores, and else WGSL.
    Best,
    Wgsl,
}

/// Dropping it closes the adapter.
pub struct Connection {
    pub context: Context,
    /// The last field, since closing waits until the context has been dropped.
    _closer: Closer,
}

struct Closer {
    device: WgpuDevice,
    /// `None` once the adapter is closed.
    setup: Option<WgpuSetup>,
}

impl Connection {
    /// A process can have only one connection to each `device` at a time.
    pub fn open(device: &WgpuDevice, language: Language) -> Result<Self> {
        // Work then runs in the order of the calls. By default each thread has a stream, and those are not ordered
        // around a kernel that changes a tensor in place. wgpu has only one queue anyway.
        stream::set_policy(StreamPolicy::Single);
        let options = RuntimeOptions::with_tasks_max(Some(LAUNCHES_PER_SUBMISSION)).map_err(Error::other)?;
        let setup = try_init_setup::<AutoGraphicsApi>(device, options).map_err(Error::other)?;
        let closer = Closer { device: device.clone(), setup: Some(setup) };
        let client = Client::load::<Server>(device.to_id());

        let fragments = Fragments::of(client.properties()).filter(|_| language == Language::Best);
        if fragments.is_none() {
            // CubeCL would compile to SPIR-V wherever it can, which crashes Mesa 22 and gains nothing here.
            DeviceHandle::<Server>::new(device.to_id()).submit(|server| {
                server.compilation_options.supports_vulkan_compiler = false;
                server.compilation_options.supports_msl_compiler = false;
            });
        }
        let context = Context { client, device: device.clone().into(), fragments };
        store_masks_in_words(&context);
        Ok(Self { context, _closer: closer })
    }
}

/// Burn would store masks in bytes wherever SPIR-V can, but WGSL cannot. Its tensors and its backend each keep this
/// setting. Both refuse it when an adapter is opened again, and then have it already.
fn store_masks_in_words(context: &Context) {
    context.burn_device().configure(BoolDType::U32).ok();
    set_default_dtypes::<Wgpu>(&context.device, FloatDType::F32, IntDType::I32, BoolDType::U32).ok();
}

impl Drop for Closer {
    /// CubeCL does not wait for its polling thread, which holds a handle of the device. Were that handle the last, the
    /// thread would destroy the device while the process may be exiting. The queue keeps the device alive until that
    /// handle has gone, and so the device is destroyed here.
    fn drop(&mut self) {
        DeviceHandle::<Server>::shutdown(self.device.to_id());
        let Some(WgpuSetup { instance, device, queue, .. }) = self.setup.take() else { return };
        device.poll(PollType::Wait { submission_index: None, timeout: Some(PATIENCE) }).ok();
        drop(device);
        wait_until(|| !has_device_handles(&instance));
        drop(queue);
    }
}

fn has_device_handles(instance: &Instance) -> bool {
    instance.generate_report().is_some_and(|report| report.hub.devices.num_allocated > 0)
}

/// Waits for what another thread is about to do, but gives up after the [`PATIENCE`].
pub fn wait_until(is_done: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_done() && began.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(1));
    }
}
