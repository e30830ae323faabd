//! The board as its rows, columns and diagonals, each a word with a bit for every cell.

pub const MAX_SIZE: usize = 21;

/// Rows, columns and the two families of diagonals on the largest board.
pub const MAX_LINES: usize = 2 * MAX_SIZE + 2 * (2 * MAX_SIZE - 1);

/// One side's stones on every line. The first lines are the rows, so bit `x` of word `y` is the cell `(x, y)`.
pub type Stones = [u32; MAX_LINES];

/// The four lines through a cell in one word, 32 bits apart, so that one operation works on them all.
pub type Packed = u128;

/// Some of the lines, as a bit for each one's number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LineSet(u128);

impl LineSet {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn set(&mut self, line: usize, is_member: bool) {
        self.0 = self.0 & !(1 << line) | u128::from(is_member) << line;
    }

    /// The numbers of its lines, the lowest first.
    pub fn numbers(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
            self.0 &= self.0 - 1;
            Some(lowest)
        })
    }
}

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

/// The four lines through a cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Star {
    pub lines: LineSet,
    /// The bits that are on the board.
    pub masks: Packed,
}

/// The lines of a board of one size.
#[derive(Debug)]
pub struct Geometry {
    rows: usize,
    cols: usize,
    pub lines: Vec<Line>,
    pub crossings: Vec<[Crossing; 4]>,
    pub stars: Vec<Star>,
}

impl Geometry {
    pub fn new(rows: usize, cols: usize) -> Self {
        let crossings = vec![[Crossing::default(); 4]; rows * cols];
        let stars = vec![Star::default(); rows * cols];
        let mut geometry = Self { rows, cols, lines: Vec::new(), crossings, stars };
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

    pub fn all_lines(&self) -> LineSet {
        LineSet((1 << self.lines.len()) - 1)
    }

    fn add_line(&mut self, direction: usize, cells: Vec<usize>) {
        let line = self.lines.len();
        let mask = (1 << cells.len()) - 1;
        for (&cell, bit) in cells.iter().zip(0..) {
            self.crossings[cell][direction] = Crossing { line, bit };
            self.stars[cell].lines.set(line, true);
            self.stars[cell].masks |= Packed::from(mask) << (32 * direction);
        }
        self.lines.push(Line { mask, cells });
    }
}

/// The `stones` on the lines through a cell.
pub fn pack(crossings: &[Crossing; 4], stones: &Stones) -> Packed {
    crossings.iter().rev().fold(0, |packed, crossing| packed << 32 | Packed::from(stones[crossing.line]))
}

/// The line of one `direction`.
pub fn unpack(packed: Packed, direction: usize) -> u32 {
    (packed >> (32 * direction)) as u32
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
