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
    rows: usize,
    cols: usize,
    pub lines: Vec<Line>,
    pub crossings: Vec<[Crossing; 4]>,
}

impl Geometry {
    pub fn new(rows: usize, cols: usize) -> Self {
        let crossings = vec![[Crossing::default(); 4]; rows * cols];
        let mut geometry = Self { rows, cols, lines: Vec::new(), crossings };
        for (direction, (dx, dy)) in [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().enumerate() {
            for first in 0..rows * cols {
                if geometry.step(first, -dx, -dy).is_none() {
                    let cells = std::iter::successors(Some(first), |&cell| geometry.step(cell, dx, dy)).collect();
                    geometry.add_line(direction, cells);
                }
            }
        }
        geometry
    }

    /// The cell `dx` columns and `dy` rows away, if it is on the board.
    pub fn step(&self, cell: usize, dx: i32, dy: i32) -> Option<usize> {
        let x = (cell % self.cols).checked_add_signed(dx as isize).filter(|&x| x < self.cols)?;
        let y = (cell / self.cols).checked_add_signed(dy as isize).filter(|&y| y < self.rows)?;
        Some(y * self.cols + x)
    }

    fn add_line(&mut self, direction: usize, cells: Vec<usize>) {
        for (&cell, bit) in cells.iter().zip(0..) {
            self.crossings[cell][direction] = Crossing { line: self.lines.len(), bit };
        }
        self.lines.push(Line { mask: (1 << cells.len()) - 1, cells });
    }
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
