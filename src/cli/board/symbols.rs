//! The characters that stand for pieces. They tell the sides apart without any colour.

use crate::game::{Picture, Piece, Side};

/// Letters rather than black and white discs, which swap their colours on a dark terminal.
pub const STONES: [char; Side::ALL.len()] = ['X', 'O', 'A', 'B', 'C', 'D'];

const SEATS: [char; Side::ALL.len()] = ['₁', '₂', '₃', '₄', '₅', '₆'];

/// How a picture's sides are told apart.
#[derive(Clone, Copy)]
pub enum Symbols {
    /// Each side has a letter for its stones.
    Stones,
    /// The letters name kinds, in capitals for the first of two sides.
    Cases,
    /// The letters name kinds, and the number of a seat follows each.
    Seats,
}

impl Symbols {
    pub fn of(picture: &Picture, players: usize) -> Self {
        let on_board = picture.pieces.iter().map(|piece| piece.kind);
        let mut kinds = on_board.chain(picture.reserves.iter().map(|reserve| reserve.kind));
        match kinds.any(|kind| kind.is_some()) {
            false => Self::Stones,
            true if players <= 2 => Self::Cases,
            true => Self::Seats,
        }
    }

    /// A stack has its height behind its letter.
    pub fn of_piece(self, piece: &Piece) -> String {
        let letter = self.of_kind(piece.side, piece.kind);
        if piece.number > 1 { format!("{letter}{}", piece.number) } else { letter }
    }

    pub fn of_kind(self, side: Side, kind: Option<char>) -> String {
        let capital = kind.map_or(STONES[side.index()], |kind| kind.to_ascii_uppercase());
        match self {
            Self::Cases if side != Side::First => capital.to_ascii_lowercase().to_string(),
            Self::Stones | Self::Cases => capital.to_string(),
            Self::Seats => format!("{capital}{}", SEATS[side.index()]),
        }
    }

    /// What a side's pieces look like.
    pub fn example(self, side: Side) -> String {
        match self {
            Self::Stones => self.of_kind(side, None),
            Self::Cases => ["capitals", "small letters"][side.index()].to_owned(),
            Self::Seats => SEATS[side.index()].to_string(),
        }
    }

    /// The characters that the widest piece takes, which is at least one.
    pub fn width(self, picture: &Picture) -> usize {
        picture.pieces.iter().map(|piece| self.of_piece(piece).chars().count()).max().unwrap_or(1)
    }
}
