//! What a game brings beside its rules: trained models, files of records and an engine protocol.

use super::Position;
use crate::Result;

/// A trained network that is part of the program; see [`Game::models`](super::Game::models).
#[derive(Clone, Copy)]
pub struct BuiltInModel {
    /// The name that stands for the model wherever a MODEL or a PLAYER is asked for.
    pub name: &'static str,
    /// The contents of the `.safetensors` file that `export` has written.
    pub bytes: &'static [u8],
}

/// A kind of file in which other programs keep games; see [`Game::record_formats`](super::Game::record_formats).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum RecordFormat {
    /// The Smart Game Format, with the properties of one game.
    Sgf(SgfGame),
    /// Piskvork's files of Gomoku.
    Psq,
    /// T1j's files of TwixT.
    T1,
    /// Little Golem's files of TwixT, which are read but not written.
    Tsgf,
    /// Portable Game Notation, for chess.
    Pgn,
    /// The Generic Game Format of Othello's servers, which is read but not written.
    Ggf,
    /// Positions of Othello, one on each line, which are read but not written.
    Obf,
    /// Games of Othello from the WTHOR database, in the style of PGN. They are read but not written.
    WthorPgn,
    /// A text format that the game reads and writes itself, with one game in each file.
    Custom {
        /// Without the dot, in either letter case.
        extension: &'static str,
        /// Finds the GAME string and the names of the moves in a file's text. Options that the string lacks come from
        /// `--game` or the model. The caller checks the moves.
        read: fn(&str) -> Result<GameAndMoves>,
        /// The text of a file with the moves that have led to a position.
        write: fn(&Position) -> String,
    },
}

/// A GAME string, and the names of the moves from that game's start.
type GameAndMoves = (String, Vec<String>);

/// The games for which SGF's properties are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SgfGame {
    /// `GM[1]`
    Go,
    /// `GM[2]`
    Othello,
    /// `GM[4]`
    Gomoku,
    /// `GM[11]`
    Hex,
}

/// How a manager and an engine talk; see [`Game::protocol`](super::Game::protocol).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Protocol {
    /// The program's own, for any game: a record on each line, and a line of JSON in answer.
    Json,
    /// The Go Text Protocol, version 2.
    Gtp(GtpDialect),
    /// Gomocup's protocol, for Gomoku.
    Gomocup,
    /// The Universal Chess Interface.
    Uci,
}

/// What a game adds to the Go Text Protocol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GtpDialect {
    /// For any game: the first side is `black`, moves have their usual names, and `boardsize` accepts only the width
    /// of the game's own board.
    Plain,
    /// With komi and handicaps.
    Go,
    /// With Quarry's commands, and the empty cells counted for the winner.
    Othello,
    /// With the two swaps, and HexGui's commands.
    Hex,
}

impl RecordFormat {
    /// What the name of such a file ends in, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Sgf(_) => "sgf",
            Self::Psq => "psq",
            Self::T1 => "T1",
            Self::Tsgf => "tsgf",
            Self::Pgn | Self::WthorPgn => "pgn",
            Self::Ggf => "ggf",
            Self::Obf => "obf",
            Self::Custom { extension, .. } => extension,
        }
    }
}
