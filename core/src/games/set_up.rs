//! The option `start=BLACK/WHITE/MOVER`, with which a game begins with stones on the board: `h8 i8/a1/white`.

use crate::game::{Piece, Point, Side};
use crate::{Error, Result};

const COLOURS: [&str; 2] = ["black", "white"];

/// The stones with which a game begins, and the side that moves first.
pub struct SetUp {
    pub pieces: Vec<Piece>,
    pub mover: Side,
}

impl SetUp {
    /// Reads the option's value, in a game that reads a `point` so.
    pub fn parse(text: &str, point: impl Fn(&str) -> Result<Point>) -> Result<Self> {
        let malformed = || Error::input("expected Black's stones, White's and the mover, such as `c3 d3/a1/white`");
        let [black, white, mover] = text.split('/').collect::<Vec<_>>()[..] else { return Err(malformed()) };
        let is_named = |side: &Side| COLOURS[side.index()].eq_ignore_ascii_case(mover.trim());
        let mover = Side::BOTH.into_iter().find(is_named).ok_or_else(malformed)?;

        let mut pieces = Vec::new();
        for (side, names) in Side::BOTH.into_iter().zip([black, white]) {
            for name in names.split_whitespace() {
                let stone = Piece::stone(point(name)?, side);
                if pieces.iter().any(|earlier: &Piece| earlier.at == stone.at) {
                    return Err(Error::input(format!("`{name}` has two stones")));
                }
                pieces.push(stone);
            }
        }
        Ok(Self { pieces, mover })
    }

    /// The option with its key, in a game that gives a point this `name`.
    pub fn option(&self, name: impl Fn(Point) -> String) -> String {
        let names_of =
            |side| self.pieces.iter().filter(|piece| piece.side == side).map(|piece| name(piece.at)).collect();
        start_option(&Side::BOTH.map(names_of), self.mover)
    }
}

/// The option for the stones of either side, by their names.
pub fn start_option([black, white]: &[Vec<String>; 2], mover: Side) -> String {
    format!("start={}/{}/{}", black.join(" "), white.join(" "), COLOURS[mover.index()])
}
