//! Positions and moves as the network has them. Black sees the ranks mirrored, so the mover always plays upwards.

use cozy_chess::{BitBoard, Board, Color, File, Move, Piece, Rank, Square};

use super::{ChessState, FIFTY_MOVES, en_passant, material};
use crate::game::{Action, Shape};

/// As files and ranks: a queen's directions, then a knight's moves.
#[rustfmt::skip]
const STEPS: [(i8, i8); 16] = [
    (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1),
    (1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2),
];
const PROMOTIONS: [Piece; 4] = [Piece::Queen, Piece::Rook, Piece::Bishop, Piece::Knight];

/// A move belongs to the square that it leaves, as in AlphaZero. Its plane is one of 8 directions × 7 distances, of 8
/// knight's moves, or of 3 files × 4 promotions.
const KNIGHT_PLANES: usize = 56;
const PROMOTION_PLANES: usize = 64;

pub const SHAPE: Shape = Shape { height: 8, width: 8, input_planes: 24, action_planes: 76, extra_actions: 0 };

/// The mover's back rank is the last row.
fn cell(square: Square, mover: Color) -> usize {
    square.relative_to(!mover) as usize
}

/// The action of a move as UCI writes it, in which the king castles by two steps.
pub fn action(Move { from, to, promotion }: Move, mover: Color) -> Action {
    let (a, b) = (from.relative_to(mover), to.relative_to(mover));
    let (files, ranks) = (b.file() as i8 - a.file() as i8, b.rank() as i8 - a.rank() as i8);
    let number = |step| STEPS.iter().position(|&known| known == step).expect("the move is legal");
    let plane = match PROMOTIONS.iter().position(|&piece| Some(piece) == promotion) {
        Some(piece) => PROMOTION_PLANES + 4 * (files + 1) as usize + piece,
        None if (files * ranks).abs() == 2 => KNIGHT_PLANES + number((files, ranks)) - 8,
        None => 7 * number((files.signum(), ranks.signum())) + files.abs().max(ranks.abs()) as usize - 1,
    };
    Action::new(plane * Square::NUM + cell(from, mover))
}

/// The inverse of [`action`].
pub fn uci_move(action: Action, mover: Color) -> Move {
    let (plane, from) = (action.index() / Square::NUM, Square::index(action.index() % Square::NUM).flip_rank());
    let ((files, ranks), times, promotion) = match plane {
        ..KNIGHT_PLANES => (STEPS[plane / 7], plane as i8 % 7 + 1, None),
        KNIGHT_PLANES..PROMOTION_PLANES => (STEPS[plane - KNIGHT_PLANES + 8], 1, None),
        PROMOTION_PLANES.. => (((plane - PROMOTION_PLANES) as i8 / 4 - 1, 1), 1, Some(PROMOTIONS[plane % 4])),
    };
    Move { from: from.relative_to(mover), to: from.offset(files * times, ranks * times).relative_to(mover), promotion }
}

pub fn encode(state: &ChessState, planes: &mut [f32]) {
    let (board, mut planes) = (&state.board, planes.chunks_exact_mut(Square::NUM));
    let mover = board.side_to_move();
    let mut mark = |squares: BitBoard| {
        let plane = planes.next().expect("the shape has room for every plane");
        squares.into_iter().for_each(|square| plane[cell(square, mover)] = 1.0);
    };
    let mut special = en_passant(board).map_or(BitBoard::EMPTY, Square::bitboard);
    for colour in [mover, !mover] {
        Piece::ALL.into_iter().for_each(|piece| mark(board.colored_pieces(colour, piece)));
        attacks(board, colour).into_iter().for_each(&mut mark);
        let rights = board.castle_rights(colour);
        let rooks = rights.short.into_iter().chain(rights.long);
        special = rooks.fold(special, |squares, file: File| {
            squares | Square::new(file, Rank::First.relative_to(colour)).bitboard()
        });
    }
    mark(special);
    mark(board.checkers() | board.pinned());
    let lead = (material(board, mover) - material(board, !mover)) as f32;
    let quiet = f32::from(board.halfmove_clock()) / FIFTY_MOVES as f32;
    let numbers = [(lead / 6.0).tanh(), quiet, state.repetitions() as f32, 1.0];
    planes.zip(numbers).for_each(|(plane, number)| plane.fill(number));
}

/// The squares that a side attacks: at all, twice, and with a pawn or a minor piece.
fn attacks(board: &Board, colour: Color) -> [BitBoard; 3] {
    let [mut once, mut twice, mut cheaply] = [BitBoard::EMPTY; 3];
    for piece in Piece::ALL {
        for square in board.colored_pieces(colour, piece) {
            let [straight, diagonal] = [cozy_chess::get_rook_moves, cozy_chess::get_bishop_moves];
            let squares = match piece {
                Piece::Pawn => cozy_chess::get_pawn_attacks(square, colour),
                Piece::Knight => cozy_chess::get_knight_moves(square),
                Piece::Bishop => diagonal(square, board.occupied()),
                Piece::Rook => straight(square, board.occupied()),
                Piece::Queen => straight(square, board.occupied()) | diagonal(square, board.occupied()),
                Piece::King => cozy_chess::get_king_moves(square),
            };
            (once, twice) = (once | squares, twice | once & squares);
            cheaply |= if piece <= Piece::Bishop { squares } else { BitBoard::EMPTY };
        }
    }
    [once, twice, cheaply]
}
