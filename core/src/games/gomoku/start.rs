//! A game that begins with stones on the board, which are written as `BLACK/WHITE/MOVER`: `h8 i8/a1/white`.

use super::Gomoku;
use crate::game::{Game, Piece, Point, Side};
use crate::{Error, Result};

const COLOURS: [&str; 2] = ["black", "white"];

impl Gomoku {
    /// The GAME option with which a game begins with these stones of either side, and this `mover`.
    pub(crate) fn start_option([black, white]: &[Vec<String>; 2], mover: Side) -> String {
        format!("start={}/{}/{}", black.join(" "), white.join(" "), COLOURS[mover.index()])
    }

    /// This game from the position that a `text` describes.
    pub(super) fn starting_from(self, text: &str) -> Result<Self> {
        let malformed = || Error::input("expected Black's stones, White's and the mover, such as `h8 i8/a1/white`");
        let [black, white, mover] = text.split('/').collect::<Vec<_>>()[..] else { return Err(malformed()) };
        let is_named = |side: &Side| COLOURS[side.index()].eq_ignore_ascii_case(mover.trim());
        let mover = Side::BOTH.into_iter().find(is_named).ok_or_else(malformed)?;

        let mut pieces = Vec::new();
        for (side, names) in Side::BOTH.into_iter().zip([black, white]) {
            for name in names.split_whitespace() {
                let stone = Piece::stone(Point::parse_within(name, self.cols, self.rows)?, side);
                if pieces.iter().any(|earlier: &Piece| earlier.at == stone.at) {
                    return Err(Error::input(format!("`{name}` has two stones")));
                }
                pieces.push(stone);
            }
        }
        let is_usual = pieces.is_empty() && mover == Side::First;
        let start = self.set_up(&pieces, mover)?;
        Ok(Self { start: (!is_usual).then_some(start), ..self })
    }

    /// What an unusual start adds to the game's name.
    pub(super) fn start_suffix(&self) -> String {
        let Some(start) = &self.start else { return String::new() };
        let stones = Side::BOTH.map(|side| self.cells_of(start, side).map(|cell| self.point(cell).name()).collect());
        format!(",{}", Self::start_option(&stones, start.next_side()))
    }
}
