//! The Universal Chess Interface, from either side.

mod engine;
mod manager;

pub use engine::serve;
pub use manager::Manager;
