//! A *window* is a stretch of a line that is as long as a winning row and holds none of the opponent's stones.
//!
//! Every threat needs a window that lacks only one or two stones. Few lines have one, and a stone changes only four
//! lines, so a state keeps track of them.

use super::lines::{Crossing, LineSet, Packed, unpack};

/// The bits at which windows begin, by the stones that they lack.
pub struct Windows {
    one_short: Packed,
    two_short: Packed,
}

impl Windows {
    #[inline]
    pub fn of(own: Packed, empty: Packed, length: usize) -> Self {
        let [_, one_short, two_short] = starts(own, empty, length);
        Self { one_short, two_short }
    }

    pub fn is_empty(&self) -> bool {
        self.one_short | self.two_short == 0
    }
}

/// The lines on which one side has a window that lacks one stone, and those with one that lacks two.
///
/// A line may stay in a set after it has lost its last such window, which only costs a look.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Prospects {
    pub one_short: LineSet,
    pub two_short: LineSet,
}

impl Prospects {
    /// Replaces what is known about the lines through a cell by their `windows`.
    pub fn update(&mut self, crossings: &[Crossing; 4], windows: &Windows) {
        for (direction, crossing) in crossings.iter().enumerate() {
            self.one_short.set(crossing.line, unpack(windows.one_short, direction) != 0);
            self.two_short.set(crossing.line, unpack(windows.two_short, direction) != 0);
        }
    }

    pub fn lines(self) -> LineSet {
        self.one_short.union(self.two_short)
    }
}

/// The bits at which the windows of a `length` begin that lack no stone, one stone, and so on.
///
/// It counts the empty cells of all windows at once, as they grow a cell at a time. No window reaches across the unused
/// bits between two lines.
#[inline]
pub fn starts<const N: usize>(mut own: Packed, mut empty: Packed, length: usize) -> [Packed; N] {
    let mut lacking = [0; N];
    lacking[0] = own;
    lacking[1] = empty;
    for _ in 1..length {
        own >>= 1;
        empty >>= 1;
        for stones in (1..N).rev() {
            lacking[stones] = lacking[stones] & own | lacking[stones - 1] & empty;
        }
        lacking[0] &= own;
    }
    lacking
}

/// The empty bits of a line's windows that lack one stone.
pub fn single_gaps(own: u32, empty: u32, length: usize) -> u32 {
    let starts = Windows::of(own.into(), empty.into(), length).one_short as u32;
    covered(starts, length) & empty
}

/// The empty bits of a line's windows that lack two stones.
pub fn double_gaps(own: u32, empty: u32, length: usize) -> u32 {
    let starts = Windows::of(own.into(), empty.into(), length).two_short as u32;
    covered(starts, length) & empty
}

/// All bits of the windows that begin at the `starts`.
pub fn covered(starts: u32, length: usize) -> u32 {
    (1..length).fold(starts, |bits, _| bits | bits << 1)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn gaps_are_those_that_counting_each_window_finds() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for length in (2..8).cycle().take(3000) {
            let free = (rng.random::<u32>() | rng.random::<u32>() | rng.random::<u32>()) >> 11;
            let own = free & rng.random::<u32>();
            let empty = free & !own;
            let windows = (0..21).map(|start| ((1 << length) - 1) << start).filter(|window| window & !free == 0);
            let gaps = windows.map(|window| window & empty);
            let lacking = |stones| gaps.clone().filter(|gaps| gaps.count_ones() == stones).fold(0, |a, b| a | b);
            assert_eq!(single_gaps(own, empty, length), lacking(1));
            assert_eq!(double_gaps(own, empty, length), lacking(2));
        }
    }
}
