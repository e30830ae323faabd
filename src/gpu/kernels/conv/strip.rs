//! The strip: all boards of a batch as one tall image, each with blank columns to its right and blank rows below it.
//!
//! Its cells are numbered row by row, and each is called a *row* here, since it is a row of channels. A tap of the
//! kernel is then a fixed offset in rows, and beyond a board's edge it finds a blank. The strip exists only in shared
//! memory; tensors have no blanks.

use cubecl::prelude::*;

use crate::gpu::kernels::vectors::{LANES, Vector4, read_as};
use crate::nn::cpu::conv::ConvShape;

/// Stands for the cell of a row that lies on no board.
pub const BLANK: u32 = u32::MAX;

/// The bytes that are added to each staged row, so that threads which read down a column use different memory banks.
const SKEW_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Strip {
    pub shape: ConvShape,
    /// The rows of the kernel whose taps read the same staged tile: all of them, unless the board is very wide.
    pub band: usize,
}

/// Rows of some channels in shared memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub rows: usize,
    pub width: usize,
    /// The bytes of one number.
    pub element_size: usize,
}

impl Strip {
    /// The rows from a cell to the one below it.
    pub fn pitch(self) -> usize {
        self.shape.width + self.shape.size / 2
    }

    /// The rows from a board to the next.
    pub fn period(self) -> usize {
        (self.shape.height + self.shape.size / 2) * self.pitch()
    }

    /// The rows that are staged beyond those of a tile's outputs.
    pub fn halo(self) -> usize {
        (self.band - 1) * self.pitch() + self.shape.size - 1
    }

    pub fn bands(self) -> usize {
        self.shape.size / self.band
    }

    /// The taps of one band.
    pub fn taps(self) -> usize {
        self.band * self.shape.size
    }
}

impl Tile {
    /// The numbers from one row to the next.
    pub fn stride(self) -> usize {
        self.width + SKEW_BYTES / self.element_size
    }

    pub fn vectors(self) -> usize {
        self.rows * self.stride() / LANES
    }

    /// The shared memory of the tile and of its [table of cells](find_cells).
    pub fn bytes(self) -> usize {
        self.rows * (self.stride() * self.element_size + size_of::<u32>())
    }
}

/// The number of a `row`'s cell among all cells of the `boards`, or [`BLANK`].
#[cube]
pub fn cell_of(row: usize, boards: usize, #[comptime] strip: Strip) -> u32 {
    let shape = comptime![strip.shape];
    let board = row / comptime![strip.period()];
    let y = row % comptime![strip.period()] / comptime![strip.pitch()];
    let x = row % comptime![strip.pitch()];
    let is_on_board = board < boards && y < shape.height && x < shape.width;
    select(is_on_board, ((board * shape.height + y) * shape.width + x) as u32, BLANK)
}

/// The first row that a `band` of taps reads for the output in the row `top`. Before the strip's beginning it wraps
/// around, and so lies beyond the last board.
#[cube]
pub fn first_input_row(top: usize, band: usize, #[comptime] strip: Strip) -> usize {
    top + band * comptime![strip.band * strip.pitch()] - comptime![strip.shape.padding * (strip.pitch() + 1)]
}

/// The rows from the first that a band reads to the one that its `tap` reads.
#[cube]
pub fn tap_offset(tap: usize, #[comptime] strip: Strip) -> usize {
    let size = comptime![strip.shape.size];
    tap / size * comptime![strip.pitch()] + tap % size
}

/// Fills a table with the `cells` of a tile's rows, from the `first` on.
#[cube]
pub fn find_cells(
    cells: &mut [u32],
    first: usize,
    boards: usize,
    #[comptime] tile: Tile,
    #[comptime] strip: Strip,
    #[comptime] units: usize,
) {
    for row in range_stepped(UNIT_POS as usize, tile.rows, units) {
        cells[row] = cell_of(first + row, boards, strip);
    }
}

/// Copies the `cells` of some `images` to a tile, from the `first_channel` on. Blanks and missing channels are zero.
#[cube]
pub fn stage<E: Float, N: Size, S: Float>(
    images: &[Vector<E, N>],
    cells: &[u32],
    first_channel: usize,
    staged: &mut [Vector4<S>],
    #[comptime] channels: usize,
    #[comptime] tile: Tile,
    #[comptime] units: usize,
) {
    let across = comptime![tile.width / LANES];
    let total = comptime![tile.rows * across];
    let turns = comptime![total.div_ceil(units)];
    // All of a thread's loads come before its first store and have no branch, so that they are in flight together.
    let mut held = Array::<Vector4<S>>::new(turns);
    #[unroll]
    for turn in 0..turns {
        let at = min(turn * units + UNIT_POS as usize, total.runtime() - 1);
        let cell = cells[at / across];
        let channel = first_channel + at % across * LANES;
        let exists = cell != BLANK && channel < channels;
        let vector = read_as::<E, N, S>(images, select(exists, cell as usize, 0), select(exists, channel, 0), channels);
        held[turn] = select(exists, vector, Vector4::<S>::new(S::new(0.0)));
    }
    #[unroll]
    for turn in 0..turns {
        let at = turn * units + UNIT_POS as usize;
        if at < total {
            staged[at / across * comptime![tile.stride() / LANES] + at % across] = held[turn];
        }
    }
}
