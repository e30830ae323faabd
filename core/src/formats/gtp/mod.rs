//! The Go Text Protocol, version 2, from either side. Other games than Go use it too.

mod analysis;
mod board;
mod byo_yomi;
mod engine;
mod go;
mod manager;
#[cfg(test)]
mod tests;

pub use engine::serve;
pub use manager::Manager;

use crate::game::{GtpDialect, Protocol, Rules, Side};

const RESIGN: &str = "resign";

fn dialect(rules: &Rules) -> GtpDialect {
    match rules.protocol() {
        Protocol::Gtp(dialect) => dialect,
        _ => GtpDialect::Plain,
    }
}

fn colour(side: Side) -> &'static str {
    ["black", "white"][side.index()]
}
