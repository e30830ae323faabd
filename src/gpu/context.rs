//! An open adapter: its buffers, its launches and its errors.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cubecl::device_handle::DeviceHandle;
use cubecl::ir::FloatKind;
use cubecl::prelude::*;
use cubecl::server::{Handle, ServerError};
use cubecl::wgpu::{AutoCompiler, AutoGraphicsApi, RuntimeOptions, WgpuDevice, WgpuServer, try_init_setup};
use cubecl_common::device::Device as _;
use cubecl_environment::stream::StreamId;
use half::f16;

use super::kernels::{Fragments, LANES};
use crate::error::catch_panic;
use crate::{Error, Result};

pub const F32: ElemType = ElemType::Float(FloatKind::F32);
pub const F16: ElemType = ElemType::Float(FloatKind::F16);

/// A part of a buffer can be bound only at a multiple of this many `f32`, which is 256 bytes.
pub const ALIGNMENT: usize = 64;

/// The launches that are submitted to the driver together. A batch of inference should take one submission.
const LAUNCHES_PER_SUBMISSION: usize = 64;

const MEMORY_ADVICE: &str = "lower train.batch_size or network.channels, or end other programs that use it";

type Server = WgpuServer<AutoCompiler>;

/// The language that kernels are compiled to.
#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    /// SPIR-V or Metal's own if that reaches the adapter's tensor cores, and else WGSL.
    Best,
    Wgsl,
}

/// Dropping it closes the adapter.
pub struct Context {
    client: Client,
    fragments: Option<Fragments>,
    launches: AtomicU64,
    waits: AtomicU64,
    /// The last field, since closing waits until the client has been dropped.
    _closer: Closer,
}

struct Closer(WgpuDevice);

/// Numbers on the device. A clone is the same memory.
#[derive(Clone)]
pub struct Buffer {
    handle: Handle,
    len: usize,
    element: ElemType,
}

impl Context {
    /// A process can have only one context for each `device` at a time.
    pub fn open(device: &WgpuDevice, language: Language) -> Result<Self> {
        let options = RuntimeOptions::with_tasks_max(Some(LAUNCHES_PER_SUBMISSION)).map_err(Error::other)?;
        try_init_setup::<AutoGraphicsApi>(device, options).map_err(Error::other)?;
        let closer = Closer(device.clone());
        let mut client = Client::load::<Server>(device.to_id());
        // SAFETY: every use of the client then goes through one stream, in the order of the calls. By default each
        // thread has a stream, and those are not ordered around a kernel that changes a buffer in place.
        unsafe { client.set_stream(StreamId::allocate()) };

        let fragments = Fragments::of(client.properties()).filter(|_| language == Language::Best);
        if fragments.is_none() {
            // CubeCL would compile to SPIR-V wherever it can, which crashes Mesa 22 and gains nothing here.
            DeviceHandle::<Server>::new(device.to_id()).submit(|server| {
                server.compilation_options.supports_vulkan_compiler = false;
                server.compilation_options.supports_msl_compiler = false;
            });
        }
        Ok(Self { client, fragments, launches: AtomicU64::new(0), waits: AtomicU64::new(0), _closer: closer })
    }

    /// The shape in which its tensor cores multiply, if they are in use.
    pub fn fragments(&self) -> Option<Fragments> {
        self.fragments
    }

    pub fn has_f16(&self) -> bool {
        self.client.properties().type_usage(F16).contains(cubecl::features::TypeUsage::Buffer)
    }

    /// The most `f32` that one buffer can hold.
    pub fn max_len(&self) -> usize {
        // Kernels count in 32 bits.
        let bytes = self.client.properties().memory.max_page_size.min(u32::MAX.into());
        bytes as usize / size_of::<f32>()
    }

    /// The kernels that have been launched so far.
    pub fn launches(&self) -> u64 {
        self.launches.load(Ordering::Relaxed)
    }

    /// How often the host has waited for the device.
    #[cfg(test)]
    pub fn waits(&self) -> u64 {
        self.waits.load(Ordering::Relaxed)
    }

    /// The client for one launch, which is counted. Kernels have no other way to it.
    pub fn launcher(&self) -> &Client {
        self.launches.fetch_add(1, Ordering::Relaxed);
        &self.client
    }

    /// Enough cubes of `size` for so many threads.
    pub fn cubes_for(&self, threads: usize, size: CubeDim) -> CubeCount {
        cubecl::calculate_cube_count_elemwise(&self.client, threads, size)
    }

    /// What is bound in place of an argument that a kernel does not use. It is not shared, because CubeCL refuses to
    /// read any buffer that a failed launch could have written.
    pub fn nothing(&self) -> Buffer {
        self.empty(LANES, F32)
    }

    pub fn arg_or_nothing(&self, buffer: Option<&Buffer>) -> BufferArg {
        buffer.map_or_else(|| self.nothing().arg(), Buffer::arg)
    }

    /// A buffer that holds whatever was there before. If there is no room, reading anything that depends on it fails.
    pub fn empty(&self, len: usize, element: ElemType) -> Buffer {
        Buffer { handle: self.client.empty(len * element.size()), len, element }
    }

    pub fn empty_like(&self, buffer: &Buffer) -> Buffer {
        self.empty(buffer.len, buffer.element)
    }

    /// It submits the launches before it, so a batch's uploads should come first.
    pub fn upload<T: CubeElement + Scalar>(&self, numbers: &[T]) -> Buffer {
        if numbers.is_empty() {
            return self.nothing();
        }
        let handle = self.client.create_from_slice(T::as_bytes(numbers));
        Buffer { handle, len: numbers.len(), element: T::elem_type_native() }
    }

    pub fn upload_as(&self, numbers: &[f32], element: ElemType) -> Buffer {
        match element {
            F16 => self.upload(&numbers.iter().copied().map(f16::from_f32).collect::<Vec<_>>()),
            _ => self.upload(numbers),
        }
    }

    /// Waits for the device, once, and returns what buffers of `f32` hold.
    pub fn download<const N: usize>(&self, buffers: [&Buffer; N]) -> Result<[Vec<f32>; N]> {
        self.waits.fetch_add(1, Ordering::Relaxed);
        let handles = buffers.iter().map(|buffer| buffer.handle.clone()).collect();
        let contents = catch_panic(|| self.client.read(handles).map_err(|error| explain(&error)))?;
        Ok(std::array::from_fn(|index| f32::from_bytes(&contents[index])[..buffers[index].len].to_vec()))
    }
}

impl Drop for Closer {
    fn drop(&mut self) {
        DeviceHandle::<Server>::shutdown(self.0.to_id());
    }
}

impl Buffer {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn element(&self) -> ElemType {
        self.element
    }

    /// A part that starts at a multiple of [`ALIGNMENT`].
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(range.start.is_multiple_of(ALIGNMENT));
        assert!(range.end <= self.len);
        let bytes = |len: usize| (len * self.element.size()) as u64;
        let handle = self.handle.clone().offset_start(bytes(range.start)).offset_end(bytes(self.len - range.end));
        Self { handle, len: range.len(), element: self.element }
    }

    /// As the argument of a kernel.
    pub fn arg(&self) -> BufferArg {
        // SAFETY: the handle has room for `len` elements.
        unsafe { BufferArg::from_raw_parts(self.handle.clone(), self.len) }
    }
}

/// The error for work that needs more memory than the GPU has.
pub fn out_of_memory() -> Error {
    Error::failure(format!("the GPU has too little memory; {MEMORY_ADVICE}"))
}

/// One line in place of CubeCL's chain of causes and backtraces.
fn explain(error: &ServerError) -> Error {
    let text = error.to_string();
    let signs = ["out of device memory", "out of memory", "can't allocate"];
    if signs.iter().any(|sign| text.to_lowercase().contains(sign)) {
        return out_of_memory();
    }
    let causes = text.split("Backtrace").next().unwrap_or_default();
    let words: Vec<_> = causes.split_whitespace().collect();
    Error::failure(format!("the GPU has failed: {}", words.join(" ")))
}
