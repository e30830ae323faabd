//! The small values that games and search exchange.

use std::ops::Not;

/// One of the two players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The side that begins the game.
    First,
    /// The other side.
    Second,
}

impl Side {
    /// Both sides, the first one first.
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    /// 0 for the first side and 1 for the second.
    pub const fn index(self) -> usize {
        self as usize
    }
}

impl Not for Side {
    type Output = Self;

    fn not(self) -> Self {
        match self {
            Self::First => Self::Second,
            Self::Second => Self::First,
        }
    }
}

/// Who moves, or how the game has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    /// This side is to move.
    Move(Side),
    /// This side has won.
    Won(Side),
    /// The game has ended without a winner.
    Drawn,
}

impl Turn {
    /// The side to move, unless the game is over.
    pub const fn mover(self) -> Option<Side> {
        match self {
            Self::Move(side) => Some(side),
            Self::Won(_) | Self::Drawn => None,
        }
    }

    /// The result, if the game is over.
    #[doc(hidden)]
    pub fn result(self) -> Option<Value> {
        match self {
            Self::Move(_) => None,
            Self::Won(side) => Some(Value::of(side, 1.0)),
            Self::Drawn => Some(Value::DRAW),
        }
    }
}

/// An expected result between a loss, −1, and a win, 1; or an expected lead in points.
///
/// A number goes in or comes out only together with the side whose view it takes. No other code changes a value's
/// sign, so none can forget to, or do so when a side moves twice.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub struct Value {
    for_first: f32,
}

#[doc(hidden)]
impl Value {
    pub const DRAW: Self = Self { for_first: 0.0 };

    /// The value of a position in which `side` expects `number`.
    pub fn of(side: Side, number: f32) -> Self {
        Self { for_first: Self { for_first: number }.to(side) }
    }

    /// What `side` expects.
    pub fn to(self, side: Side) -> f32 {
        match side {
            Side::First => self.for_first,
            Side::Second => 0.0 - self.for_first,
        }
    }

    /// A game's result in the `words` of some file: for the first side's win, a draw and the second side's win.
    pub fn word(self, words: [&str; 3]) -> &str {
        words[(1.0 - self.for_first).round() as usize]
    }

    /// The inverse of [`Self::word`].
    pub fn read(word: &str, words: [&str; 3]) -> Option<Self> {
        words
            .iter()
            .position(|known| known.eq_ignore_ascii_case(word))
            .map(|place| Self { for_first: 1.0 - place as f32 })
    }

    /// This value, moved the `fraction` of the way towards `other`.
    pub fn towards(self, other: Self, fraction: f32) -> Self {
        Self { for_first: self.for_first + fraction * (other.for_first - self.for_first) }
    }
}

/// A move, as an index into the network's policy; see [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Action(pub(crate) u16);

impl Action {
    /// The action with this index.
    ///
    /// # Panics
    /// If `index` is above 65,535.
    pub fn new(index: usize) -> Self {
        Self(u16::try_from(index).expect("a game has at most 65,536 actions"))
    }

    /// Its place in the policy.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The sizes of the network's input and policy.
///
/// Action `(plane * height + y) * width + x` belongs to a cell; the extra actions follow those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Rows of the board.
    pub height: usize,
    /// Columns of the board.
    pub width: usize,
    /// Numbers in the input for each cell.
    pub input_planes: usize,
    /// Actions for each cell. With none, the network needs dense heads.
    pub action_planes: usize,
    /// Actions that belong to no cell, such as a pass or a swap.
    pub extra_actions: usize,
}

impl Shape {
    /// The number of cells.
    pub const fn cells(&self) -> usize {
        self.height * self.width
    }

    /// The length of the input.
    pub const fn inputs(&self) -> usize {
        self.input_planes * self.cells()
    }

    /// The length of the policy.
    pub const fn actions(&self) -> usize {
        self.action_planes * self.cells() + self.extra_actions
    }

    /// The default of [`Game::max_moves`](super::Game::max_moves): 20 for each cell, and at least 500.
    pub fn usual_max_moves(&self) -> usize {
        (20 * self.cells()).max(500)
    }
}

/// A use of a game for which it may have other options; see [`Game::variant`](super::Game::variant).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Occasion {
    /// A person plays, and expects the customary rules.
    People,
    /// The moves come from a file or another program, whose rules may allow more. Every legal move stays legal.
    Foreign,
    /// One game of self-play, under `selfplay.varied_share`.
    SelfPlay {
        /// Chooses among the variants.
        seed: u64,
    },
}

/// What the rules alone say about a position; see [`Game::forced`](super::Game::forced).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Forced {
    /// The position needs search. No action is appended.
    Nothing,
    /// Every action but the appended ones loses.
    Choice,
    /// Each appended action wins.
    Win {
        /// The moves, of both sides, within which the game ends.
        plies: u32,
    },
    /// The mover loses whatever it does; the appended actions resist best.
    Loss {
        /// The moves, of both sides, within which the game ends.
        plies: u32,
    },
    /// Neither side can win any more. No action is appended.
    Draw,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_sides_gain_is_the_others_loss() {
        let value = Value::of(Side::Second, 0.25);
        assert_eq!((value.to(Side::Second), value.to(Side::First)), (0.25, -0.25));
        assert_eq!(Turn::Won(Side::Second).result().unwrap().to(Side::First), -1.0);
        assert_eq!(Turn::Drawn.result(), Some(Value::DRAW));
    }
}
