//! The built-in games.

mod gomoku;

pub use gomoku::{Gomoku, GomokuRule, GomokuState};

use crate::Registry;

/// A registry of the built-in games, to which [`Registry::with`] adds others.
pub fn registry() -> Registry {
    Registry::default().with("gomoku", Gomoku::from_options)
}
