//! The Gomocup protocol, from either side. Points are `x,y`, counted from 0.

mod engine;
mod manager;
mod settings;
#[cfg(test)]
mod tests;
mod thinking;

pub use engine::serve;
pub use manager::Manager;

use crate::game::Point;
use crate::{Error, Result};

fn numbers<const N: usize>(text: &str) -> Option<[usize; N]> {
    text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn coordinates(Point { x, y }: Point) -> String {
    format!("{x},{y}")
}

fn point(text: &str) -> Result<Point> {
    numbers(text).map(|[x, y]| Point { x, y }).ok_or_else(|| Error::input(format!("`{text}` is not of the form x,y")))
}
