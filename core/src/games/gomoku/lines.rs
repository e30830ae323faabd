//! The board as its rows, columns and diagonals, each a word with a bit for every cell.

pub const MAX_SIZE: usize = 21;

/// Rows, columns and the two families of diagonals on the largest board.
pub const MAX_LINES: usize = 2 * MAX_SIZE + 2 * (2 * MAX_SIZE - 1);

/// One side's stones on every line. The first lines are the rows, so bit `x` of word `y` is the cell `(x, y)`.
pub type Stones = [u32; MAX_LINES];

/// A line from edge to edge.
#[derive(Debug)]
pub struct Line {
    /// The cell of each bit.
    pub cells: Vec<usize>,
    /// The bits that are on the board.
    pub mask: u32,
}

/// Where a cell lies on one of its four lines.
#[derive(Clone, Copy, Debug, Default)]
pub struct Crossing {
    pub line: usize,
    pub bit: u32,
}

/// The lines of a board of one size.
#[derive(Debug)]
pub struct Geometry {
    pub lines: Vec<Line>,
    pub crossings: Vec<[Crossing; 4]>,
}

impl Geometry {
    pub fn new(size: usize) -> Self {
        let mut lines = Vec::new();
        let mut crossings = vec![[Crossing::default(); 4]; size * size];
        for (direction, (dx, dy)) in [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().enumerate() {
            for first in (0..size * size).filter(|&cell| step(size, cell, -dx, -dy).is_none()) {
                let cells: Vec<_> = std::iter::successors(Some(first), |&cell| step(size, cell, dx, dy)).collect();
                for (&cell, bit) in cells.iter().zip(0..) {
                    crossings[cell][direction] = Crossing { line: lines.len(), bit };
                }
                lines.push(Line { mask: (1 << cells.len()) - 1, cells });
            }
        }
        Self { lines, crossings }
    }
}

/// The cell `dx` columns and `dy` rows away, if it is on the board.
pub fn step(size: usize, cell: usize, dx: i32, dy: i32) -> Option<usize> {
    let moved = |from: usize, by: i32| from.checked_add_signed(by as isize).filter(|&to| to < size);
    Some(moved(cell / size, dy)? * size + moved(cell % size, dx)?)
}

/// The bits of the unbroken run that `word` has through `bit` once that bit is set.
pub fn run_through(word: u32, bit: u32) -> std::ops::Range<u32> {
    let word = word | 1 << bit;
    bit + 1 - (word << (31 - bit)).leading_ones()..bit + (word >> bit).trailing_ones()
}

/// The bits at which a run of at least `length` set bits begins.
pub fn run_starts(word: u32, length: usize) -> u32 {
    (1..length).fold(word, |starts, offset| starts & word >> offset)
}
