//! The network: its description, its weights, its files, and inference on the CPU.

mod backend;
pub mod cpu;
pub mod file;
pub mod graph;
pub mod kernels;
mod model;
mod onnx;
mod onnx_proto;

pub use backend::{Backend, Precision};
pub use cpu::Cpu;
pub use file::ModelFile;
pub use graph::NetworkConfig;
pub use model::{Build, Model, Origin, Weights};
