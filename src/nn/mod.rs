//! The network on Burn, for training on the CPU, and the check of a device against the CPU.

pub mod check;
pub mod forward;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod tuned;

pub use tuned::Kernels;
pub use zerokiln_core::nn::*;

/// This program, as runs and models record it.
pub fn current_build() -> Build {
    Build { version: env!("CARGO_PKG_VERSION").to_owned(), commit: env!("ZEROKILN_COMMIT").to_owned() }
}
