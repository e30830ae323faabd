//! Hand-tuned CPU kernels: [`CpuNetwork`] for play, and the forward and backward passes that a trainer needs.
#![allow(unsafe_code, reason = "the inner loops check their bounds once, outside")]

#[cfg(target_arch = "x86_64")]
mod amx;
pub mod conv;
mod direct;
pub mod gemm;
mod network;
pub mod norm;
pub mod pool;
#[cfg(any(target_arch = "x86_64", target_arch = "wasm32"))]
mod quantised;
mod simd;
mod winograd;

use std::fmt::{self, Display};
use std::sync::Arc;

pub use network::CpuNetwork;
pub use simd::Isa;

use super::{Backend, Model, Precision};
use crate::eval::Evaluator;
use crate::{Error, Result};

/// The environment variable that picks a set of vector instructions other than the fastest.
const KERNEL_VARIABLE: &str = "ZEROKILN_KERNEL";

/// The processor, with one of its sets of vector instructions.
#[derive(Clone, Copy)]
pub struct Cpu(pub Isa);

impl Cpu {
    pub fn open() -> Result<Self> {
        let available = Isa::available();
        let wanted = std::env::var(KERNEL_VARIABLE).unwrap_or_default();
        let found = available.iter().rfind(|isa| wanted.is_empty() || wanted.eq_ignore_ascii_case(isa.name()));
        found.copied().map(Self).ok_or_else(|| {
            let names: Vec<_> = available.iter().map(|isa| isa.name()).collect();
            Error::input(format!("{KERNEL_VARIABLE} is `{wanted}`, but this processor has only: {}", names.join(", ")))
        })
    }

    pub fn network(self, precision: Precision, model: &Model) -> CpuNetwork {
        CpuNetwork::new(self.0, model, precision)
    }
}

impl Backend for Cpu {
    fn precision(&self, wanted: Precision, model: &Model) -> Result<Precision> {
        let choices: &[_] = match wanted {
            Precision::Bf16 | Precision::F16 => &[Precision::Bf16, Precision::Int16],
            Precision::Int16 => &[Precision::Int16],
            Precision::F32 => &[],
        };
        Ok(choices.iter().copied().find(|&choice| CpuNetwork::rounds(self.0, model, choice)).unwrap_or(Precision::F32))
    }

    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator> {
        Arc::new(self.network(precision, model))
    }
}

impl Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        #[cfg(target_arch = "x86_64")]
        if amx::Amx::beside(self.0).is_some() {
            return write!(f, "cpu ({} and amx)", self.0.name());
        }
        write!(f, "cpu ({})", self.0.name())
    }
}
