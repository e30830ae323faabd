//! The built-in games.

/// The files of these names in `models/`. `docs/results.md` says how each was trained.
#[cfg(not(target_family = "wasm"))]
macro_rules! built_in_models {
    ($($name:literal),*) => {
        vec![$(BuiltInModel {
            name: $name,
            bytes: include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/models/", $name, ".safetensors")),
        }),*]
    };
}

/// A WebAssembly module has only those that its export has attached.
#[cfg(target_family = "wasm")]
macro_rules! built_in_models {
    ($($name:literal),*) => {{
        let attached = |name| Some(BuiltInModel { name, bytes: $crate::host::attached_file(name)? });
        [$($name),*].into_iter().filter_map(attached).collect()
    }};
}

mod backgammon;
mod bitboard;
mod chess;
mod connect4;
mod dots;
mod go;
mod gomoku;
mod hex;
mod othello;
mod set_up;
mod stones;
mod tictactoe;
mod twenty48;
mod twixt;

pub use backgammon::{Backgammon, BackgammonState};
pub use chess::{Chess, ChessState};
pub use connect4::{ConnectFour, ConnectFourState};
pub use dots::{DotsAndBoxes, DotsAndBoxesState};
pub(crate) use go::handicap;
pub use go::{Go, GoRules, GoState};
pub use gomoku::{Gomoku, GomokuRule, GomokuState};
pub use hex::{Hex, HexState};
pub use othello::{Othello, OthelloState};
pub(crate) use set_up::{SetUp, start_option};
pub use tictactoe::{TicTacToe, TicTacToeState};
pub use twenty48::{Twenty48, Twenty48State};
pub use twixt::{Twixt, TwixtState};

use crate::Registry;
use crate::game::{Point, Side};

// The names of the moves that belong to no cell.
pub(crate) const PASS: &str = "pass";
pub(crate) const SWAP: &str = "swap";

/// The settings that turn off what the recipe adds for a game of which it knows only the shape.
const WITHOUT_AIDS: &str = "
    search.try_moves = false
    selfplay.last_threat = false
    selfplay.draw_after = 0
    evaluation.opponents = []
";

/// A registry of the built-in games, to which [`Registry::with`] adds others.
pub fn registry() -> Registry {
    Registry::default()
        .with("gomoku", Gomoku::from_options)
        .with("connect4", ConnectFour::from_options)
        .with("dots", DotsAndBoxes::from_options)
        .with("twixt", Twixt::from_options)
        .with("chess", Chess::from_options)
        .with("go", Go::from_options)
        .with("othello", Othello::from_options)
        .with("hex", Hex::from_options)
        .with("tictactoe", TicTacToe::from_options)
        .with("backgammon", |_| Ok(Backgammon))
        .with("2048", |_| Ok(Twenty48))
}

/// From the board as people see it to a side's frame, or back, in a game whose second side plays across.
fn seen_by(side: Side, at: Point) -> Point {
    if side == Side::First { at } else { transposed(at) }
}

fn transposed(Point { x, y }: Point) -> Point {
    Point { x: y, y: x }
}

/// The set bits, lowest first.
fn bits(word: u32) -> impl Iterator<Item = u32> {
    let nonzero = |word: u32| (word != 0).then_some(word);
    std::iter::successors(nonzero(word), move |word| nonzero(word & (word - 1))).map(u32::trailing_zeros)
}

#[cfg(test)]
mod tests;
