//! The network on Burn's tensors, for every device, and the check of a device against the CPU.

pub mod autodiff;
pub mod check;
mod cpu_kernels;
pub mod flat;
pub mod forward;
pub mod operations;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;

#[cfg(test)]
pub use cpu_kernels::CpuKernels;
pub use zerokiln_core::nn::*;

/// This program, as runs and models record it.
pub fn current_build() -> Build {
    Build { version: env!("CARGO_PKG_VERSION").to_owned(), commit: env!("ZEROKILN_COMMIT").to_owned() }
}
