//! What the games share in which two sides have plain stones on a square board.

use super::bitboard::{Bitboard, Layout};
use super::set_up::SetUp;
use crate::game::{Game, Grid, Options, Picture, Piece, Point, Side};
use crate::{Error, Result, random};

/// Each side's stones, the first side's first.
pub type Stones<const WORDS: usize> = [Bitboard<WORDS>; 2];

/// The Zobrist hash of a `set` of one side's stones.
pub fn hash<const WORDS: usize>(set: Bitboard<WORDS>, side: Side) -> u64 {
    set.bits().fold(0, |hash, bit| hash ^ random::mix((2 * bit + side.index()) as u64))
}

pub fn hash_of_both<const WORDS: usize>(stones: &Stones<WORDS>) -> u64 {
    hash(stones[0], Side::First) ^ hash(stones[1], Side::Second)
}

/// # Errors
/// If a piece is off the board or on another.
pub fn of_pieces<const WORDS: usize>(layout: &Layout<WORDS>, pieces: &[Piece]) -> Result<Stones<WORDS>> {
    let mut stones = [Bitboard::EMPTY; 2];
    for &Piece { at, side, .. } in pieces {
        if at.x.max(at.y) >= layout.size || (stones[0] | stones[1]).has(layout.bit(at)) {
            return Err(Error::input(format!("{},{} is not an empty point of the board", at.x, at.y)));
        }
        stones[side.index()] |= Bitboard::of(layout.bit(at));
    }
    Ok(stones)
}

/// The position that the option `start` describes, unless that is the usual start of a `game` that reads a `point` so.
pub fn start_of<G: Game>(
    options: &mut Options,
    game: &G,
    point: impl Fn(&str) -> Result<Point>,
) -> Result<Option<G::State>> {
    let Some(text) = options.text("start") else { return Ok(None) };
    let set_up = SetUp::parse(&text, point);
    let start = set_up.and_then(|SetUp { pieces, mover }| game.set_up(&pieces, mover));
    let start = start.map_err(|error| error.at("`start`"))?;
    let look = |state: &G::State| (game.picture(state).pieces, game.turn(state));
    Ok((look(&start) != look(&game.start())).then_some(start))
}

/// What a start with these `stones` adds to a game's name.
pub fn start_suffix<const WORDS: usize>(layout: &Layout<WORDS>, stones: &Stones<WORDS>, mover: Side) -> String {
    format!(",{}", SetUp { pieces: pieces(layout, stones), mover }.option(Point::name))
}

/// The inverse of [`of_pieces`].
pub fn pieces<const WORDS: usize>(layout: &Layout<WORDS>, stones: &Stones<WORDS>) -> Vec<Piece> {
    let of_side = |side: Side| stones[side.index()].bits().map(move |bit| Piece::stone(layout.point(bit), side));
    Side::BOTH.into_iter().flat_map(of_side).collect()
}

/// Black's and White's stones, with a mark on the `last` one.
pub fn picture<const WORDS: usize>(
    grid: Grid,
    layout: &Layout<WORDS>,
    stones: &Stones<WORDS>,
    last: Option<usize>,
) -> Picture {
    let mut picture = Picture::new(grid, layout.size, layout.size);
    picture.sides = ["Black", "White"];
    picture.pieces = pieces(layout, stones);
    picture.marks.extend(last.map(|bit| layout.point(bit)));
    picture
}

/// Writes a 1 for each bit of each of the `sets` into its plane, in the cell that `cell` gives.
pub fn encode<const WORDS: usize>(
    layout: &Layout<WORDS>,
    sets: &[Bitboard<WORDS>],
    planes: &mut [f32],
    cell: impl Fn(usize) -> usize,
) {
    for (plane, set) in planes.chunks_exact_mut(layout.cells()).zip(sets) {
        if *set == layout.all {
            plane.fill(1.0);
        } else {
            set.bits().for_each(|bit| plane[cell(bit)] = 1.0);
        }
    }
}

/// Writes 1 for each bit of the `own` set and −1 for each of the `other`, in the cell that `cell` gives.
pub fn ownership<const WORDS: usize>(
    [own, other]: [Bitboard<WORDS>; 2],
    cells: &mut [f32],
    cell: impl Fn(usize) -> usize,
) {
    own.bits().for_each(|bit| cells[cell(bit)] = 1.0);
    other.bits().for_each(|bit| cells[cell(bit)] = -1.0);
}
