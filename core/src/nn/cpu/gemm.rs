//! The matrix product under every convolution.
//!
//! Each result is summed in the order of `k`, whatever tile it falls in. That is why a position's output is the same,
//! bit for bit, in any batch.

use pulp::Simd;

use super::simd::{Isa, Vector, vectorised};

/// Where the rows, or the columns, of a matrix lie in memory.
///
/// # Safety
/// For every index below `count()`, `offset` must be sound to call and return at most `greatest()`.
pub unsafe trait Axis: Copy {
    fn count(self) -> usize;
    fn greatest(self) -> usize;
    /// # Safety
    /// `index` must be below `count()`.
    unsafe fn offset(self, index: usize) -> usize;
}

/// Evenly spaced rows or columns.
#[derive(Clone, Copy)]
pub struct Strided {
    pub count: usize,
    pub stride: usize,
}

// SAFETY: offsets grow with the index, so the last is the greatest; saturation only makes the bound greater.
unsafe impl Axis for Strided {
    #[inline(always)]
    fn count(self) -> usize {
        self.count
    }

    fn greatest(self) -> usize {
        self.count.saturating_sub(1).saturating_mul(self.stride)
    }

    #[inline(always)]
    unsafe fn offset(self, index: usize) -> usize {
        index * self.stride
    }
}

/// Rows or columns at listed places. With one table of cells and one of taps, a padded image is the matrix of its
/// own patches, and nothing is copied.
pub struct Table {
    offsets: Vec<usize>,
    greatest: usize,
}

impl FromIterator<usize> for Table {
    fn from_iter<I: IntoIterator<Item = usize>>(offsets: I) -> Self {
        let offsets: Vec<_> = offsets.into_iter().collect();
        Self { greatest: offsets.iter().copied().max().unwrap_or(0), offsets }
    }
}

// SAFETY: the fields are private, and `greatest` is computed from `offsets`, which never changes.
unsafe impl Axis for &Table {
    #[inline(always)]
    fn count(self) -> usize {
        self.offsets.len()
    }

    fn greatest(self) -> usize {
        self.greatest
    }

    #[inline(always)]
    unsafe fn offset(self, index: usize) -> usize {
        // SAFETY: the caller keeps `index` below `count()`, the table's length.
        unsafe { *self.offsets.get_unchecked(index) }
    }
}

/// The left factor of a product.
#[derive(Clone, Copy)]
pub struct Matrix<'a, A> {
    pub numbers: &'a [f32],
    pub rows: A,
    pub columns: A,
}

impl<'a> Matrix<'a, Strided> {
    pub fn row_major(numbers: &'a [f32], rows: usize, columns: usize) -> Self {
        Self { numbers, rows: Strided { count: rows, stride: columns }, columns: Strided { count: columns, stride: 1 } }
    }
}

impl<A> Matrix<'_, A> {
    pub fn transposed(self) -> Self {
        Self { numbers: self.numbers, rows: self.columns, columns: self.rows }
    }
}

/// What happens to the numbers that the result's place held before.
#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Over,
    Add,
}

/// Writes `a × b` to `c`, where `b` and `c` are row-major with `n` columns.
#[inline(never)]
pub fn gemm<A: Axis>(isa: Isa, a: Matrix<'_, A>, b: &[f32], n: usize, c: &mut [f32], write: Write) {
    let holds = |numbers: &[f32], rows: A| rows.count().saturating_mul(n) <= numbers.len();
    assert!(a.rows.greatest().saturating_add(a.columns.greatest()) < a.numbers.len());
    assert!(holds(b, a.columns) && holds(c, a.rows));
    vectorised!(isa, |simd| Product { a, b, n, c, write }.run(simd));
}

/// A product whose operands [`gemm`] has checked to be as large as their shapes say.
struct Product<'a, A> {
    a: Matrix<'a, A>,
    b: &'a [f32],
    n: usize,
    c: &'a mut [f32],
    write: Write,
}

impl<A: Axis> Product<'_, A> {
    /// Six rows of two vectors are twelve sums, which with their operands fill the sixteen registers of AVX2.
    #[inline(always)]
    fn run<S: Simd>(mut self, simd: S) {
        let mut row = 0;
        while row < self.a.rows.count() {
            row += match self.a.rows.count() - row {
                1 => self.strip::<S, 1>(simd, row),
                2 => self.strip::<S, 2>(simd, row),
                3 => self.strip::<S, 3>(simd, row),
                // Two middling strips hide the latency of an addition better than a full one and a thin one.
                4 | 7 | 8 => self.strip::<S, 4>(simd, row),
                5 | 9 | 10 => self.strip::<S, 5>(simd, row),
                _ => self.strip::<S, 6>(simd, row),
            };
        }
    }

    #[inline(always)]
    fn strip<S: Simd, const ROWS: usize>(&mut self, simd: S, row: usize) -> usize {
        let mut column = 0;
        while column < self.n {
            column += match (self.n - column) / S::F32_LANES {
                0 => self.tile::<_, ROWS, 1>(pulp::Scalar, row, column),
                1 => self.tile::<S, ROWS, 1>(simd, row, column),
                4.. if S::REGISTER_COUNT >= 32 || ROWS <= 3 => self.tile::<S, ROWS, 4>(simd, row, column),
                _ => self.tile::<S, ROWS, 2>(simd, row, column),
            };
        }
        ROWS
    }

    /// Computes `ROWS` × `VECTORS` vectors of the result in registers, and returns their width.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges unroll into registers")]
    fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(&mut self, simd: S, row: usize, column: usize) -> usize {
        let (a, n, lanes) = (self.a, self.n, S::F32_LANES);
        assert!(row + ROWS <= a.rows.count() && column + VECTORS * lanes <= n);
        let zero = Vector::splat(simd, 0.0);
        let (mut sums, mut right, mut starts) = ([[zero; VECTORS]; ROWS], [zero; VECTORS], [0; ROWS]);
        // SAFETY: the assertion above and the range of `k` keep every index inside the shapes of the three matrices,
        // and `gemm` has checked that their slices are as large as those shapes.
        unsafe {
            for i in 0..ROWS {
                starts[i] = a.rows.offset(row + i);
            }
            for k in 0..a.columns.count() {
                for j in 0..VECTORS {
                    right[j] = Vector::load_unchecked(simd, self.b, k * n + column + j * lanes);
                }
                for i in 0..ROWS {
                    let left = Vector::splat(simd, *a.numbers.get_unchecked(starts[i] + a.columns.offset(k)));
                    for j in 0..VECTORS {
                        sums[i][j] = left.mul_add(right[j], sums[i][j]);
                    }
                }
            }
            if self.write == Write::Add {
                for i in 0..ROWS {
                    for j in 0..VECTORS {
                        sums[i][j] =
                            sums[i][j] + Vector::load_unchecked(simd, self.c, (row + i) * n + column + j * lanes);
                    }
                }
            }
            for i in 0..ROWS {
                for j in 0..VECTORS {
                    sums[i][j].store_unchecked(self.c, (row + i) * n + column + j * lanes);
                }
            }
        }
        VECTORS * lanes
    }
}
