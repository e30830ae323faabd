//! The kernels, written for CubeCL, each with a function that allocates its output and launches it.
//!
//! Tensors have the same shapes as on the CPU, with no padding. A cube is what CUDA calls a block, a unit a thread,
//! and a plane a warp. Every size that a kernel divides by is known when it is compiled.
#![allow(
    clippy::manual_div_ceil,
    clippy::manual_is_multiple_of,
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    reason = "kernels are written in the part of Rust that CubeCL translates"
)]

mod conv;
mod gather;
mod linear;
mod norm;
mod pool;
mod reduce;
mod unpack;
mod vectors;

use cubecl::prelude::*;

pub use self::conv::{ConvPlan, Epilogue, Fragments, PackedWeights, Purpose};
pub use self::norm::Normalised;
pub use self::vectors::LANES;
use super::context::Context;

/// The most cubes along one axis of a launch.
pub const MAX_CUBES: usize = 65_535;

/// The threads in a cube, unless a kernel says otherwise.
const UNITS: usize = 256;

fn cube_size() -> CubeDim {
    CubeDim::new_1d(UNITS as u32)
}

fn grid(x: usize, y: usize, z: usize) -> CubeCount {
    CubeCount::Static(x as u32, y as u32, z as u32)
}

impl Context {
    /// Enough cubes for so many threads.
    fn cubes_for(&self, threads: usize) -> CubeCount {
        cubecl::calculate_cube_count_elemwise(&self.client, threads, cube_size())
    }
}
