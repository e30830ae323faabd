//! A game that begins with stones on the board.

use super::Gomoku;
use crate::Result;
use crate::game::{Game, Point, Side};
use crate::games::set_up::{SetUp, start_option};

impl Gomoku {
    /// This game from the position that a `text` describes.
    pub(super) fn starting_from(self, text: &str) -> Result<Self> {
        let SetUp { pieces, mover } = SetUp::parse(text, |name| Point::parse_within(name, self.cols, self.rows))?;
        let is_usual = pieces.is_empty() && mover == Side::First;
        let start = self.set_up(&pieces, mover)?;
        Ok(Self { start: (!is_usual).then_some(start), ..self })
    }

    /// What an unusual start adds to the game's name.
    pub(super) fn start_suffix(&self) -> String {
        let Some(start) = &self.start else { return String::new() };
        let stones = Side::BOTH.map(|side| self.cells_of(start, side).map(|cell| self.point(cell).name()).collect());
        format!(",{}", start_option(&stones, start.next_side()))
    }
}
