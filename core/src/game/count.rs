//! How a game of territory is counted at its end.

use std::cmp::Ordering;

use super::{Point, Side, Turn};

/// The points of both sides in a game such as Go.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Count {
    /// What the rules count, in the order in which people add it up.
    pub terms: Vec<Term>,
    /// The stones that each side has captured, the dead ones included. Not all rules count them.
    pub prisoners: [usize; 2],
    /// The points that each side encloses, those under dead stones included.
    pub territory: [Vec<Point>; 2],
    /// The stones that have been agreed to be dead.
    pub dead: Vec<Point>,
}

/// One line of a [`Count`], such as `territory` or `komi`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// What is counted.
    pub name: &'static str,
    /// The first side's points, and the second's.
    pub points: [f32; 2],
}

// No game counts a number that differs from itself.
impl Eq for Count {}

impl Count {
    /// All points of a side.
    pub fn total(&self, side: Side) -> f32 {
        self.terms.iter().map(|term| term.points[side.index()]).sum()
    }

    /// The points by which a side is ahead.
    pub fn lead(&self, side: Side) -> f32 {
        self.total(side) - self.total(!side)
    }

    /// Who has won by this count.
    pub fn outcome(&self) -> Turn {
        Turn::by_lead(self.lead(Side::First))
    }
}

impl Turn {
    /// The end of a game in which the first side has this `lead`.
    pub(crate) fn by_lead(lead: f32) -> Self {
        match lead.partial_cmp(&0.0) {
            Some(Ordering::Greater) => Self::Won(Side::First),
            Some(Ordering::Less) => Self::Won(Side::Second),
            _ => Self::Drawn,
        }
    }
}
