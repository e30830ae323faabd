//! The built-in games.

mod chess;
mod connect4;
mod dots;
mod gomoku;
mod twixt;

pub use chess::{Chess, ChessState};
pub use connect4::{ConnectFour, ConnectFourState};
pub use dots::{DotsAndBoxes, DotsAndBoxesState};
pub use gomoku::{Gomoku, GomokuRule, GomokuState};
pub use twixt::{Twixt, TwixtState};

use crate::Registry;

/// A registry of the built-in games, to which [`Registry::with`] adds others.
pub fn registry() -> Registry {
    Registry::default()
        .with("gomoku", Gomoku::from_options)
        .with("connect4", ConnectFour::from_options)
        .with("dots", DotsAndBoxes::from_options)
        .with("twixt", Twixt::from_options)
        .with("chess", Chess::from_options)
}

/// The set bits, lowest first.
fn bits(word: u32) -> impl Iterator<Item = u32> {
    let nonzero = |word: u32| (word != 0).then_some(word);
    std::iter::successors(nonzero(word), move |word| nonzero(word & (word - 1))).map(u32::trailing_zeros)
}

#[cfg(test)]
mod tests;
