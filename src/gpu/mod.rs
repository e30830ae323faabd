//! The network on a GPU, in kernels that CubeCL compiles for wgpu; see `docs/reference/gpu.md`.
#![allow(unsafe_code, reason = "buffers are handed to kernels by their raw parts")]

mod backward;
mod context;
mod forward;
pub mod kernels;
mod layout;
mod network;
#[cfg(test)]
pub mod tests;

use std::fmt::{self, Display};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use self::backward::Pass;
use self::context::Language;
pub use self::context::{ALIGNMENT, Buffer, Context, out_of_memory};
use self::kernels::Cores;
pub use self::layout::Layout;
use self::network::GpuNetwork;
use crate::adapters::Adapter;
use crate::error::catch_panic;
use crate::eval::Evaluator;
use crate::nn::check::check_inference;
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
    context: Context,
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
        let context = catch_panic(|| Context::open(&adapter.device(), language));
        let context = context.map_err(|error| error.at(format!("cannot open the GPU {}", adapter.name)))?;
        let open = Arc::new(Open { adapter: adapter.clone(), context });
        all.push(Arc::clone(&open));
        Ok(Self { open, _janitor: CloseUnused })
    }

    pub fn context(&self) -> &Context {
        &self.open.context
    }

    pub fn has_tensor_cores(&self) -> bool {
        self.context().fragments().is_some()
    }

    /// The kernels that have been launched since it was opened.
    pub fn launches(&self) -> u64 {
        self.context().launches()
    }

    /// What multiplies in a `precision`. Gradients get the `gain` if they are rounded.
    pub fn cores(&self, precision: Precision, gain: f32) -> Cores {
        let fragments = self.context().fragments().filter(|_| precision == Precision::F16);
        fragments.map_or(Cores::Plain, |fragments| Cores::Tensor { fragments, gain })
    }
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
        if wanted != Precision::F16 || !self.context().has_f16() {
            return Ok(Precision::F32);
        }
        catch_panic(|| check_inference(self, wanted, model)).map(|()| wanted)
    }

    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator> {
        Arc::new(GpuNetwork::new(self, model, precision))
    }
}

impl Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gpu ({})", self.open.adapter.name)
    }
}
