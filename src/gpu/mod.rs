//! The network on a GPU: custom operations for burn-wgpu, in kernels that CubeCL compiles; see `docs/reference/gpu.md`.
#![allow(unsafe_code, reason = "tensors are handed to kernels by their raw parts")]

mod connection;
mod context;
mod kernels;
mod launches;
mod layer;
mod network;
mod operations;
mod passes;
mod recording;
#[cfg(test)]
pub mod tests;
mod transfer;

use std::fmt::{self, Display};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use self::connection::{Connection, Language};
use self::context::{Context, out_of_memory, primitive};
use self::network::GpuNetwork;
use self::operations::GpuKernels;
use crate::adapters::Adapter;
use crate::error::catch_panic;
use crate::eval::Evaluator;
use crate::nn::check::check_inference;
use crate::nn::flat::FlatNetwork;
use crate::nn::forward::upload;
use crate::nn::operations::{Kernels, Launches};
use crate::nn::{Backend, Model, Precision};
use crate::{Error, Result};

/// A process can open an adapter only once at a time, so all its users share it.
static OPEN: Mutex<Vec<Arc<Open>>> = Mutex::new(Vec::new());

/// An open adapter. It is closed with its last clone, because it keeps a thread awake.
#[derive(Clone)]
pub struct Gpu {
    open: Arc<Open>,
    /// The last field, so that it runs once this clone has let go.
    _janitor: CloseUnused,
}

struct Open {
    adapter: Adapter,
    connection: Connection,
}

#[derive(Clone)]
struct CloseUnused;

impl Gpu {
    /// Opens an `adapter` by the fastest route that passes a `check`.
    pub fn open(adapter: &Adapter, check: &dyn Fn(&Self) -> Result<()>, warn: &mut dyn FnMut(Error)) -> Result<Self> {
        let gpu = Self::connect(adapter, Language::Best)?;
        match catch_panic(|| check(&gpu)) {
            Ok(()) => return Ok(gpu),
            Err(error) if !gpu.has_tensor_cores() || error == out_of_memory() => return Err(error),
            Err(error) => warn(Error::failure(format!("{error}; trying it without tensor cores"))),
        }
        drop(gpu);
        let gpu = Self::connect(adapter, Language::Wgsl)?;
        catch_panic(|| check(&gpu)).map(|()| gpu)
    }

    fn connect(adapter: &Adapter, language: Language) -> Result<Self> {
        let mut all = open_adapters();
        if let Some(open) = all.iter().find(|open| open.adapter == *adapter) {
            return Ok(Self { open: Arc::clone(open), _janitor: CloseUnused });
        }
        let connection = catch_panic(|| Connection::open(&adapter.device(), language));
        let connection = connection.map_err(|error| error.at(format!("cannot open the GPU {}", adapter.name)))?;
        let open = Arc::new(Open { adapter: adapter.clone(), connection });
        all.push(Arc::clone(&open));
        Ok(Self { open, _janitor: CloseUnused })
    }

    fn context(&self) -> &Context {
        &self.open.connection.context
    }

    pub fn has_tensor_cores(&self) -> bool {
        self.context().fragments.is_some()
    }

    pub fn is_hardware(&self) -> bool {
        self.open.adapter.is_hardware()
    }

    /// What a learner needs for training in a `precision`.
    pub fn kernels(&self, precision: Precision) -> Arc<dyn Kernels> {
        Arc::new(GpuKernels { gpu: self.clone(), precision })
    }

    pub fn count_launches(&self, work: impl FnOnce() -> Result<()>) -> Result<Launches> {
        let (outcome, launches) = launches::count(work);
        outcome.map(|()| launches)
    }
}

/// Gives threads that are ending a moment to close their adapters. A process that exits while a thread is inside a
/// driver may crash.
pub fn wait_until_closed() {
    connection::wait_until(|| open_adapters().is_empty());
}

fn open_adapters() -> MutexGuard<'static, Vec<Arc<Open>>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for CloseUnused {
    fn drop(&mut self) {
        open_adapters().retain(|open| Arc::strong_count(open) > 1);
    }
}

impl Backend for Gpu {
    fn precision(&self, wanted: Precision, model: &Model) -> Result<Precision> {
        let checked_f16 = || catch_panic(|| check_inference(self, Precision::F16, model)).map(|()| Precision::F16);
        match wanted {
            Precision::F16 if self.context().has_f16() => checked_f16(),
            Precision::Bf16 | Precision::Int16 if self.has_tensor_cores() => checked_f16().or(Ok(Precision::F32)),
            _ => Ok(Precision::F32),
        }
    }

    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator> {
        let network = FlatNetwork::new(model.clone(), 0..model.weights().len());
        let parameters = upload(&model.weights().concat(), &self.context().burn_device());
        Arc::new(GpuNetwork::new(self, &network, &primitive(&parameters), precision))
    }
}

impl Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gpu ({})", self.open.adapter.name)
    }
}
