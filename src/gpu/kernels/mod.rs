//! The kernels, written for CubeCL, each with a function that allocates its output and launches it.
//!
//! Activations are `[position, y, x, channel]`, with the channels padded to whole [vectors](Vector4). A cube is what
//! CUDA calls a block, a unit a thread, and a plane a warp.
#![allow(
    clippy::manual_div_ceil,
    clippy::needless_range_loop,
    clippy::too_many_arguments,
    reason = "kernels are written in the part of Rust that CubeCL translates"
)]

mod heads;
mod input;
mod loss;
mod norm;
mod optimiser;
mod pool;
mod product;
mod sums;

use cubecl::prelude::*;

pub use self::heads::{Heads, Moves};
pub use self::loss::{LossWeights, Regression, Targets};
pub use self::norm::{NormGradients, NormParameters};
pub use self::optimiser::{AdamStep, Descent, MuonStep, Trained};
pub use self::pool::Board;
pub use self::product::{Convolution, Cores, Finish, Fragments};

/// The numbers in a vector.
pub const LANES: usize = 4;

/// The threads in a cube.
const UNITS: usize = 256;

/// What kernels read and write at a time.
type Vector4<E> = Vector<E, Const<LANES>>;
type Float4 = Vector4<f32>;

fn cube_size() -> CubeDim {
    CubeDim::new_1d(UNITS as u32)
}

/// The least value of an output, which makes the ReLU an argument and not a second kernel.
fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::MIN }
}

/// Keeps a NaN, which `max` may swallow. A fault must reach the checks of the outputs.
#[cube]
fn rectify(x: Float4, floor: f32) -> Float4 {
    let floor = Float4::new(floor);
    select_many(x.less_than(&floor), floor, x)
}
