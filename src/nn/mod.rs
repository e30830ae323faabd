//! The network on Burn, for training and for GPUs, and the choice of a device.

mod adapter;
mod device;
pub mod forward;
mod gpu;
#[cfg(test)]
mod tests;
mod tuned;

pub use device::{Device, DeviceChoice, evaluator_on};
pub use zerokiln_core::nn::*;

/// This program, as runs and models record it.
pub fn current_build() -> Build {
    Build { version: env!("CARGO_PKG_VERSION").to_owned(), commit: env!("ZEROKILN_COMMIT").to_owned() }
}
