//! Moves as people and programs write them.

use cozy_chess::util::parse_san_move;
use cozy_chess::{Board, Move};

use super::from_uci;

/// A legal move in SAN, UCI or long algebraic notation.
///
/// SAN is read as it is written where that is a legal move, since only the case tells `Bxc4` from `bxc4`.
pub fn parse(board: &Board, text: &str) -> Option<Move> {
    let bare = text.trim_end_matches(['!', '?', '+', '#']);
    let lower = bare.to_ascii_lowercase();
    san(board, bare).or_else(|| long_algebraic(board, &lower)).or_else(|| san_in_any_case(board, &lower))
}

fn san(board: &Board, text: &str) -> Option<Move> {
    // The library would take a bare square for a pawn's capture, and the king's taking its rook for castling.
    let is_meant = |step: &Move| match text.as_bytes() {
        [b'O', ..] => true,
        [file @ b'a'..=b'h', ..] => !takes_own_piece(board, *step) && step.from.file() as u8 == file - b'a',
        _ => !takes_own_piece(board, *step),
    };
    parse_san_move(board, text).ok().filter(is_meant)
}

fn san_in_any_case(board: &Board, lower: &str) -> Option<Move> {
    // Two squares mean a move between them: `b7b8` is not `B7b8`.
    if lower.parse::<Move>().is_ok() {
        return None;
    }
    let text = lower.replace(['0', 'o'], "O");
    let (piece, rest) = text.split_at_checked(1)?;
    let (body, promotion) = text.split_at_checked(text.len() - 1)?;
    san(board, &format!("{body}{}", promotion.to_ascii_uppercase()))
        .or_else(|| san(board, &format!("{}{rest}", piece.to_ascii_uppercase())))
}

/// Both squares, with or without the piece before them and a sign between: `g1f3`, `ng1-f3`, `e7xd8=q`.
fn long_algebraic(board: &Board, lower: &str) -> Option<Move> {
    let text = lower.replace(['-', 'x', ':', '='], "");
    let has_piece = text.as_bytes().get(1)?.is_ascii_alphabetic();
    let (piece, squares) = text.split_at_checked(usize::from(has_piece))?;
    let written = squares.parse::<Move>().ok().filter(|step| step.to_string() == squares)?;
    let is_right_piece = piece.is_empty() || piece.starts_with(char::from(board.piece_on(written.from)?));
    let step = from_uci(board, written);
    (is_right_piece && !takes_own_piece(board, written) && board.is_legal(step)).then_some(step)
}

fn takes_own_piece(board: &Board, step: Move) -> bool {
    board.colors(board.side_to_move()).has(step.to)
}
