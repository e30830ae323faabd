//! The Go Text Protocol, version 2, from either side. Othello and Hex use it too.

mod board;
mod clock;
mod engine;
mod manager;
#[cfg(test)]
mod tests;

pub use engine::serve;
pub use manager::Manager;

use crate::game::Side;

const RESIGN: &str = "resign";

fn colour(side: Side) -> &'static str {
    ["black", "white"][side.index()]
}
