//! Black's forbidden points in renju.

use super::bits;
use super::lines::{Crossing, Geometry, Stones, run_through};

const FIVE: usize = 5;

/// Whether Black's stone on the empty `cell` would make an overline, two fours or two open threes, and no five.
pub fn is_forbidden(geometry: &Geometry, stones: &[Stones; 2], cell: usize) -> bool {
    let crossings = &geometry.crossings[cell];
    let views = crossings.map(|Crossing { line, bit }| {
        let own = stones[0][line] | 1 << bit;
        View { own, empty: geometry.lines[line].mask & !(own | stones[1][line]), bit }
    });
    // Even the least of them, two threes, takes four more stones nearby.
    if views.iter().map(|view| (view.own & view.reach()).count_ones() - 1).sum::<u32>() < 4 {
        return false;
    }
    let runs = views.map(|view| run_through(view.own, view.bit).len());
    if runs.contains(&FIVE) {
        return false;
    }
    if runs.iter().any(|&run| run > FIVE) || views.iter().map(|view| view.fours()).sum::<u32>() >= 2 {
        return true;
    }
    if views.iter().filter(|view| view.opening_points().next().is_some()).count() < 2 {
        return false;
    }
    let mut after = *stones;
    crossings.iter().for_each(|crossing| after[0][crossing.line] |= 1 << crossing.bit);
    // A three counts only if Black could go on to make it an open four.
    let is_three = |(view, crossing): &(&View, &Crossing)| {
        let mut cells = view.opening_points().map(|bit| geometry.lines[crossing.line].cells[bit as usize]);
        cells.any(|next| !makes_five(geometry, &after[0], next) && !is_forbidden(geometry, &after, next))
    };
    views.iter().zip(crossings).filter(is_three).count() >= 2
}

fn makes_five(geometry: &Geometry, black: &Stones, cell: usize) -> bool {
    geometry.crossings[cell].iter().any(|crossing| run_through(black[crossing.line], crossing.bit).len() == FIVE)
}

/// One line through a new black stone, which stands on `bit`.
#[derive(Clone, Copy)]
struct View {
    own: u32,
    empty: u32,
    bit: u32,
}

impl View {
    /// The cells that can share a five with the stone.
    fn reach(self) -> u32 {
        0x1ff << self.bit >> 4
    }

    /// The empty cells that complete exactly five with the stone.
    fn five_points(self) -> u32 {
        let completes = |&point: &u32| {
            let run = run_through(self.own, point);
            run.len() == FIVE && run.contains(&self.bit)
        };
        bits(self.empty & self.reach()).filter(completes).fold(0, |points, point| points | 1 << point)
    }

    fn is_open_four(self) -> bool {
        let points = self.five_points();
        points & points >> FIVE != 0
    }

    /// The two ends of an open four belong to one four; any other two points in a line to two.
    fn fours(self) -> u32 {
        self.five_points().count_ones() - u32::from(self.is_open_four())
    }

    /// The empty cells that turn a three into an open four.
    fn opening_points(self) -> impl Iterator<Item = u32> {
        let with = move |point: u32| Self { own: self.own | 1 << point, empty: self.empty & !(1 << point), ..self };
        let may_be_three = (self.own & self.reach()).count_ones() >= 3 && self.five_points() == 0;
        bits(if may_be_three { self.empty & self.reach() } else { 0 }).filter(move |&point| with(point).is_open_four())
    }
}
