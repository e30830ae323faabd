//! The Universal Chess Interface, from either side.

mod engine;
mod manager;
mod options;
mod thinking;

pub use engine::serve;
pub use manager::Manager;
