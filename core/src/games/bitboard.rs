//! Sets of the points of a square board, as bits.
//!
//! Each row is followed by a spare bit, so that a step off the board never comes back on at the other side.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use crate::game::Point;

/// A set of points, each known by its [bit](Layout::bit).
#[derive(Clone, Copy, Debug, Eq)]
pub struct Bitboard<const WORDS: usize>([u64; WORDS]);

impl<const WORDS: usize> Bitboard<WORDS> {
    pub const EMPTY: Self = Self([0; WORDS]);

    pub fn of(bit: usize) -> Self {
        let mut words = [0; WORDS];
        words[bit / 64] = 1 << (bit % 64);
        Self(words)
    }

    pub fn has(self, bit: usize) -> bool {
        self.0[bit / 64] >> (bit % 64) & 1 == 1
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn count(self) -> i32 {
        self.0.iter().map(|word| word.count_ones() as i32).sum()
    }

    pub fn first(self) -> Option<usize> {
        let index = self.0.iter().position(|&word| word != 0)?;
        Some(64 * index + self.0[index].trailing_zeros() as usize)
    }

    /// Its bits, the lowest first.
    pub fn bits(mut self) -> impl Iterator<Item = usize> {
        let mut index = 0;
        std::iter::from_fn(move || {
            while *self.0.get(index)? == 0 {
                index += 1;
            }
            let word = &mut self.0[index];
            let bit = 64 * index + word.trailing_zeros() as usize;
            *word &= *word - 1;
            Some(bit)
        })
    }

    /// Every bit moved by a `step` of 1 to 63 places, up or down.
    #[inline(always)]
    pub fn shifted(self, step: isize) -> Self {
        let places = step.unsigned_abs();
        let word = |index: usize| self.0.get(index).copied().unwrap_or(0);
        if step > 0 {
            Self(std::array::from_fn(|index| word(index) << places | word(index.wrapping_sub(1)) >> (64 - places)))
        } else {
            Self(std::array::from_fn(|index| word(index) >> places | word(index + 1) << (64 - places)))
        }
    }

    /// All that can be reached from it `within` a set, by steps to `neighbours`.
    pub fn flood(mut self, within: Self, neighbours: impl Fn(Self) -> Self) -> Self {
        loop {
            let grown = self | (neighbours(self) & within);
            if grown == self {
                return self;
            }
            self = grown;
        }
    }

    fn combine(self, other: Self, words: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|index| words(self.0[index], other.0[index])))
    }
}

/// The derived comparison calls `memcmp`, which costs as much as a step of a flood.
impl<const WORDS: usize> PartialEq for Bitboard<WORDS> {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |difference, (a, b)| difference | (a ^ b)) == 0
    }
}

impl<const WORDS: usize> BitAnd for Bitboard<WORDS> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl<const WORDS: usize> BitOr for Bitboard<WORDS> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl<const WORDS: usize> BitOrAssign for Bitboard<WORDS> {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// The difference of two sets.
impl<const WORDS: usize> Sub for Bitboard<WORDS> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

impl<const WORDS: usize> FromIterator<usize> for Bitboard<WORDS> {
    fn from_iter<I: IntoIterator<Item = usize>>(bits: I) -> Self {
        bits.into_iter().fold(Self::EMPTY, |set, bit| set | Self::of(bit))
    }
}

/// Which bit stands for which point on a board of one size. A *cell* is the number `y * size + x`.
#[derive(Clone, Debug)]
pub struct Layout<const WORDS: usize> {
    pub size: usize,
    /// Every point of the board.
    pub all: Bitboard<WORDS>,
    /// The column and the row of each bit, which would otherwise take a division.
    points: Vec<[u8; 2]>,
}

impl<const WORDS: usize> Layout<WORDS> {
    pub fn new(size: usize) -> Self {
        let stride = size + 1;
        let all = (0..size * stride).filter(|bit| bit % stride < size).collect();
        let points = (0..64 * WORDS).map(|bit| [(bit % stride) as u8, (bit / stride) as u8]).collect();
        Self { size, all, points }
    }

    pub fn cells(&self) -> usize {
        self.size * self.size
    }

    pub fn bit(&self, Point { x, y }: Point) -> usize {
        y * (self.size + 1) + x
    }

    pub fn point(&self, bit: usize) -> Point {
        let [x, y] = self.points[bit];
        Point { x: x.into(), y: y.into() }
    }

    pub fn cell(&self, bit: usize) -> usize {
        bit - self.point(bit).y
    }

    pub fn bit_of_cell(&self, cell: usize) -> usize {
        cell + cell / self.size
    }

    /// The points for which something holds.
    pub fn select(&self, holds: impl Fn(Point) -> bool) -> Bitboard<WORDS> {
        self.all.bits().filter(|&bit| holds(self.point(bit))).collect()
    }

    /// The points that lie one of the `steps`, each in columns and rows, from any of a `set`.
    #[inline(always)]
    pub fn around<const STEPS: usize>(&self, set: Bitboard<WORDS>, steps: [(isize, isize); STEPS]) -> Bitboard<WORDS> {
        let stride = self.size as isize + 1;
        let mut around = Bitboard::EMPTY;
        for (dx, dy) in steps {
            around |= set.shifted(dy * stride + dx);
        }
        around & self.all
    }

    /// The squared distance from the middle of the board, in half steps.
    pub fn remoteness(&self, bit: usize) -> usize {
        let Point { x, y } = self.point(bit);
        [x, y].into_iter().map(|place| (2 * place).abs_diff(self.size - 1).pow(2)).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_crosses_words_but_no_edge() {
        let layout = Layout::<6>::new(19);
        for (dx, dy) in [(1, 0), (-1, 0), (0, 1), (1, -1), (-1, 1), (-1, -1)] {
            for bit in layout.all.bits() {
                let Point { x, y } = layout.point(bit);
                let expected = layout.select(|to| (to.x as isize, to.y as isize) == (x as isize + dx, y as isize + dy));
                assert_eq!(layout.around(Bitboard::of(bit), [(dx, dy)]), expected);
                assert_eq!(layout.bit_of_cell(layout.cell(bit)), bit);
            }
        }
    }
}
