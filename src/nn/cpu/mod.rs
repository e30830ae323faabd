//! Hand-tuned CPU kernels: [`CpuNetwork`] for play, and operations in Burn's autodiff for training.
#![allow(unsafe_code, reason = "the inner loops check their bounds once, outside")]

pub mod autodiff;
mod conv;
mod direct;
mod gemm;
mod network;
mod norm;
mod pool;
#[cfg(target_arch = "x86_64")]
mod quantised;
mod simd;
mod winograd;

pub use network::CpuNetwork;
pub use simd::Isa;
