//! The variants of Gomoku, and what other programs call them.

use std::ops::Range;

use crate::game::Side;

/// Which rows win, and which moves are allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GomokuRule {
    /// Five or more win.
    Freestyle,
    /// Exactly five win; a longer row is legal and wins for nobody.
    Standard,
    /// Black wins by exactly five, and may make no longer row, no two fours and no two open threes at once.
    /// White has no limits. There is no opening rule and no pass.
    Renju,
    /// Exactly five win, unless the opponent has a stone at both ends. The edge does not block.
    Caro,
    /// As [`Caro`](Self::Caro), but a longer row always wins.
    Caro6,
}

impl GomokuRule {
    /// Each under its name in a GAME string, the default first.
    pub(crate) const NAMED: [(&str, Self); 5] = [
        ("freestyle", Self::Freestyle),
        ("standard", Self::Standard),
        ("renju", Self::Renju),
        ("caro", Self::Caro),
        ("caro6", Self::Caro6),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    /// Its number in Gomocup's `INFO rule`.
    pub(crate) fn number(self) -> u8 {
        match self {
            Self::Freestyle => 0,
            Self::Standard => 1,
            Self::Renju => 4,
            Self::Caro => 9,
            Self::Caro6 => 8,
        }
    }

    pub(super) fn is_caro(self) -> bool {
        matches!(self, Self::Caro | Self::Caro6)
    }

    /// Whether a `run` of a side's stones wins on a line with the opponent's stones `other`, when `row` are needed.
    pub(super) fn wins(self, side: Side, run: &Range<u32>, other: u32, row: usize) -> bool {
        let is_blocked = || (other << 1 >> run.start) & (other >> run.end) & 1 == 1;
        match (self, side) {
            (Self::Freestyle, _) | (Self::Renju, Side::Second) => run.len() >= row,
            (Self::Standard, _) | (Self::Renju, _) => run.len() == row,
            (Self::Caro6, _) if run.len() > row => true,
            (Self::Caro | Self::Caro6, _) => run.len() == row && !is_blocked(),
        }
    }

    /// How it differs from the bare idea of the game.
    pub(super) fn about(self) -> &'static str {
        match self {
            Self::Freestyle => "A longer row wins too.",
            Self::Standard => "A longer row does not count.",
            Self::Renju => {
                "Black may not make a longer row, two fours or two open threes; those points are crossed out."
            }
            Self::Caro => "A longer row does not count, nor one with the opponent's stones at both ends.",
            Self::Caro6 => "It does not count with the opponent's stones at both ends, unless it is longer.",
        }
    }
}
