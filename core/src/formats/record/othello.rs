//! Othello's own files: GGF, OBF, and games from the WTHOR database in the style of PGN.

use super::sgf::MainLine;
use super::{Draft, Text};
use crate::game::{Piece, Point, Side, Value};
use crate::games::SetUp;
use crate::{Error, Result};

/// What `GM` says in GGF, whose brackets are those of SGF.
pub const GGF_GAME: &str = "othello";

/// A game such as `(;GM[Othello]RE[+8.0]BO[8 -------- … *]B[e6//1.5]W[f4];)`. A value and a time may follow a move.
pub fn read_ggf(line: &MainLine) -> Result<Draft> {
    if let Some(kind) = line.value("TY").filter(|kind| kind.contains('a')) {
        return Err(Error::input(format!("TY[{kind}] is anti-Othello, in which the fewer discs win")));
    }
    let board = line.value("BO").ok_or_else(|| Error::input("the game has no board, `BO`"))?;
    let cells = board.trim_start_matches(|c: char| c.is_ascii_digit());
    let moves = line.turns(["B", "W"]).map(|(_, value)| value.split('/').next().unwrap_or_default().to_owned());
    let blacks_lead = line.value("RE").and_then(|result| result.split(':').next()?.parse().ok());
    Ok(Draft {
        is_transcript: true,
        declared: blacks_lead.and_then(result_of_lead),
        tags: Vec::new(),
        ..line.draft(game_from(cells)?, moves.collect())
    })
}

/// A position on a line of its own, such as `---…--- O;`. What follows the `;` is left out.
pub fn read_obf(text: &mut Text<'_>) -> Option<Result<Draft>> {
    let line = std::iter::from_fn(|| text.next_line()).find(|line| !line.starts_with(['%', '#']))?;
    let game = game_from(line.split(';').next().unwrap_or_default());
    Some(game.map(|game| Draft { game: Some(game), ..Draft::default() }))
}

/// A game that has been read as PGN, whose `result` gives Black's discs and White's, such as `34-30`.
pub fn from_pgn(draft: Draft, result: Option<&str>) -> Draft {
    let blacks_lead = || {
        let (black, white) = result?.split_once('-')?;
        Some(black.trim().parse::<f32>().ok()? - white.trim().parse::<f32>().ok()?)
            .filter(|_| (black, white) != ("0", "0"))
    };
    Draft {
        game: Some("othello:size=8".to_owned()),
        plays_on: None,
        is_transcript: true,
        players: draft.players.into_iter().rev().collect(),
        declared: blacks_lead().and_then(result_of_lead).or(draft.declared),
        ..draft
    }
}

fn result_of_lead(blacks_lead: f32) -> Option<Value> {
    blacks_lead.partial_cmp(&0.0).map(|order| Value::of(Side::First, f32::from(order as i8)))
}

/// The GAME string for a sign for each cell, row by row, and a last one for the mover.
fn game_from(signs: &str) -> Result<String> {
    let side_of = |sign: char| match sign.to_ascii_uppercase() {
        'X' | '*' | 'B' => Ok(Some(Side::First)),
        'O' | 'W' => Ok(Some(Side::Second)),
        '-' | '.' => Ok(None),
        _ => Err(Error::input(format!("`{sign}` is no cell of a board, which has X, O and -"))),
    };
    let mut cells = signs.chars().filter(|sign| !sign.is_whitespace()).map(side_of).collect::<Result<Vec<_>>>()?;
    let mover = cells.pop().flatten();
    let size = cells.len().isqrt();
    let malformed = || Error::input("expected the cells of a square board, and then X or O for the side to move");
    let mover = mover.filter(|_| size * size == cells.len() && size <= 26).ok_or_else(malformed)?;

    let disc =
        |(cell, side): (usize, Option<Side>)| Some(Piece::stone(Point { x: cell % size, y: cell / size }, side?));
    let pieces = cells.into_iter().enumerate().filter_map(disc).collect();
    Ok(format!("othello:size={size},{}", SetUp { pieces, mover }.option(Point::name)))
}
