//! The network: its description, its weights, its files, and inference on the CPU.

mod architecture;
mod backend;
mod built_in;
mod checkpoints;
mod config;
pub mod cpu;
mod exchange;
pub mod file;
pub mod graph;
mod growth;
pub mod kernels;
mod model;
mod onnx;
mod onnx_proto;

pub use backend::{Backend, Precision};
pub use built_in::closest_built_in;
pub use checkpoints::{checkpoint_files, numbered_checkpoints, read_checkpoint};
pub use config::{Heads, NetworkConfig, Tower};
pub use cpu::Cpu;
pub use file::{ModelFile, Tensor};
pub use model::{Build, Experience, Model, Origin, Weights};
