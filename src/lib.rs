//! AlphaZero in one binary: train a strong board-game player from scratch in minutes, on a CPU or any GPU.
//!
//! Most of zerokiln is used through its command line. The library is for two things:
//!
//! - getting moves from a trained model, with [`Bot`];
//! - bringing a game of your own: implement [`Game`], test it with [`game::conformance::check`], add it to a
//!   [`Registry`] and hand that to [`cli::run`].
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     zerokiln::cli::run(zerokiln::games::registry())
//! }
//! ```

// No module uses one from a group below its own; see docs/architecture.md.
mod error;
pub mod game;
mod random;
mod stats;
mod store;
mod threads;

mod decision;
mod eval;
pub mod games;
mod replay;
mod slurm;

mod formats;
mod nn;
mod search;

mod player;

mod arena;
mod report;
mod selfplay;
mod train;

mod pipeline;

mod inspect;
mod study;

mod web;

pub mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzz;

pub use error::{Error, Result};
pub use game::{Game, Registry};
pub use player::Bot;
