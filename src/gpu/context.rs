//! An open adapter as kernels see it: its tensors, its limits and its errors.

use burn::backend::wgpu::CubeTensor;
use burn::backend::{CubeDevice, TensorMetadata, Wgpu};
use burn::tensor::{DType, Device, Shape, Tensor};
use cubecl::ir::FloatKind;
use cubecl::prelude::*;
use cubecl::server::ServerError;

use super::kernels::{Fragments, LANES};
use super::transfer::Transfer;
use crate::Error;
use crate::error::catch_panic;
use crate::nn::operations::Reading;

const MEMORY_ADVICE: &str = "lower train.batch_size or network.channels, or end other programs that use it";

/// The adapter cannot be closed while a clone of its context, or any of its tensors, is alive.
#[derive(Clone)]
pub struct Context {
    pub client: Client,
    pub device: CubeDevice,
    /// The shape in which its tensor cores multiply, if they are in use.
    pub fragments: Option<Fragments>,
}

impl Context {
    pub fn burn_device(&self) -> Device {
        Device::new(self.device.clone())
    }

    pub fn has_f16(&self) -> bool {
        self.client.properties().type_usage(element(DType::F16)).contains(cubecl::features::TypeUsage::Buffer)
    }

    /// The most `f32` that one tensor can hold.
    pub fn max_len(&self) -> usize {
        // Kernels count in 32 bits.
        let bytes = self.client.properties().memory.max_page_size.min(u32::MAX.into());
        bytes as usize / size_of::<f32>()
    }

    /// A tensor that holds whatever was there before. If there is no room, reading anything that depends on it fails.
    pub fn empty(&self, shape: impl Into<Shape>, dtype: DType) -> CubeTensor {
        let shape = shape.into();
        let handle = self.client.empty(shape.num_elements() * dtype.size());
        CubeTensor::new_contiguous(self.client.clone(), self.device.clone(), shape, handle, dtype)
    }

    pub fn empty_like(&self, tensor: &CubeTensor) -> CubeTensor {
        self.empty(tensor.shape(), tensor.dtype)
    }

    /// An upload submits the launches before it, so a batch's uploads should come first.
    pub fn upload_words(&self, words: Vec<u32>) -> CubeTensor {
        let shape = [words.len()].into();
        let handle = self.client.create(cubecl::bytes::Bytes::from_elems(words));
        CubeTensor::new_contiguous(self.client.clone(), self.device.clone(), shape, handle, DType::U32)
    }

    /// An argument that a kernel may not use. The stand-in for an absent one is not shared, because CubeCL refuses to
    /// read any buffer that a failed launch could have written.
    pub fn optional_arg(&self, tensor: Option<&CubeTensor>) -> BufferArg {
        tensor.map_or_else(|| arg(&self.empty([LANES], DType::F32)), arg)
    }

    /// Submits all launches so far, and begins to copy `tensors` of `f32` to the host, end to end.
    pub fn read(&self, tensors: &[CubeTensor]) -> Reading {
        let describe = |tensor: &CubeTensor| {
            tensor.handle.clone().copy_descriptor([len(tensor)].into(), [1].into(), size_of::<f32>())
        };
        let descriptors = tensors.iter().map(describe).collect();
        let client = self.client.clone();
        let mut transfer = Transfer::begin(async move { client.read_tensor_async(descriptors).await });
        Box::new(move || {
            let contents = catch_panic(|| transfer.finish().map_err(|error| explain(&error)))?;
            Ok(contents.iter().map(|bytes| f32::from_bytes(bytes)).collect::<Vec<_>>().concat())
        })
    }
}

/// A Burn tensor as the kernels take it: with its numbers in the order of its axes.
pub fn primitive<const D: usize>(tensor: &Tensor<D>) -> CubeTensor {
    contiguous(&tensor.clone().try_into_primitive::<Wgpu>().expect("the tensor is on the GPU"))
}

pub fn contiguous(tensor: &CubeTensor) -> CubeTensor {
    burn_cubecl::kernel::into_contiguous(tensor.clone())
}

pub fn wrap<const D: usize>(tensor: CubeTensor) -> Tensor<D> {
    Tensor::from_primitive::<Wgpu>(tensor)
}

pub fn len(tensor: &CubeTensor) -> usize {
    tensor.meta.num_elements()
}

/// A contiguous tensor as the argument of a kernel.
pub fn arg(tensor: &CubeTensor) -> BufferArg {
    assert!(tensor.is_contiguous());
    // SAFETY: the handle of a contiguous tensor has room for all of its elements.
    unsafe { BufferArg::from_raw_parts(tensor.handle.clone(), len(tensor)) }
}

/// CubeCL's name for one of the two types of activations.
pub fn element(dtype: DType) -> ElemType {
    ElemType::Float(match dtype {
        DType::F16 => FloatKind::F16,
        DType::F32 => FloatKind::F32,
        other => unreachable!("no kernel computes in {other:?}"),
    })
}

/// The error for work that needs more memory than the GPU has.
pub fn out_of_memory() -> Error {
    Error::failure(format!("the GPU has too little memory; {MEMORY_ADVICE}"))
}

/// One line in place of CubeCL's chain of causes and backtraces.
pub fn explain(error: &ServerError) -> Error {
    let text = error.to_string();
    let signs = ["out of device memory", "out of memory", "can't allocate"];
    if signs.iter().any(|sign| text.to_lowercase().contains(sign)) {
        return out_of_memory();
    }
    let causes = text.split("Backtrace").next().unwrap_or_default();
    let words: Vec<_> = causes.split_whitespace().collect();
    Error::failure(format!("the GPU has failed: {}", words.join(" ")))
}
