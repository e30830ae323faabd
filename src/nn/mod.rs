//! The network: its description, its weights, and the devices that run it.

mod adapter;
mod cpu;
mod device;
pub mod file;
pub mod forward;
mod gpu;
pub mod graph;
pub mod kernels;
mod model;
pub mod onnx;
mod onnx_proto;
#[cfg(test)]
mod tests;

pub use device::{Device, DeviceChoice, Precision};
pub use file::{ModelFile, Origin};
pub use graph::NetworkConfig;
pub use model::{Model, Weights};

/// The chance of a win less that of a loss, from the value head's logits.
fn expected_result(logits: &[f32]) -> f32 {
    let mut chances = [logits[0], logits[1], logits[2]];
    crate::eval::softmax(&mut chances);
    chances[0] - chances[2]
}
