//! The small values that games and search exchange.

use std::ops::Not;

/// One of the players, in the order of their seats. Most games have only the first two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The side that begins the game, unless chance decides that.
    First,
    /// The side after the first.
    Second,
    /// In a game for three or more.
    Third,
    /// In a game for four or more.
    Fourth,
    /// In a game for five or six.
    Fifth,
    /// In a game for six.
    Sixth,
}

impl Side {
    /// The sides of a game for two, the first one first.
    pub const BOTH: [Self; 2] = [Self::First, Self::Second];

    /// The sides of a game for six, which is the most.
    pub const ALL: [Self; 6] = [Self::First, Self::Second, Self::Third, Self::Fourth, Self::Fifth, Self::Sixth];

    /// 0 for the first side, 1 for the second, and so on.
    pub const fn index(self) -> usize {
        self as usize
    }

    /// The side in the next seat of a game for so many `players`.
    #[must_use]
    pub const fn next(self, players: usize) -> Self {
        Self::ALL[(self.index() + 1) % players]
    }

    /// All sides of a game for so many `players`, in the order of their seats and beginning with this one.
    ///
    /// ```
    /// use zerokiln_core::game::Side;
    ///
    /// assert!(Side::Second.onwards(3).eq([Side::Second, Side::Third, Side::First]));
    /// ```
    pub fn onwards(self, players: usize) -> impl ExactSizeIterator<Item = Self> + Clone {
        (0..players).map(move |seats| Self::ALL[(self.index() + seats) % players])
    }
}

/// The opponent in a game for two.
impl Not for Side {
    type Output = Self;

    fn not(self) -> Self {
        if self == Self::First { Self::Second } else { Self::First }
    }
}

/// Who moves, or how the game has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Turn {
    /// This side is to move.
    Move(Side),
    /// A die is rolled or a tile is drawn: the legal actions are the outcomes, and nobody chooses among them.
    Chance,
    /// This side has won.
    Won(Side),
    /// The game has ended without a winner.
    Drawn,
    /// The game has ended, and its [returns](super::Game::returns) say how well each side has done.
    Scored,
}

impl Turn {
    /// The side to move, unless it is chance's turn or the game is over.
    pub const fn mover(self) -> Option<Side> {
        match self {
            Self::Move(side) => Some(side),
            Self::Chance | Self::Won(_) | Self::Drawn | Self::Scored => None,
        }
    }

    /// Whether the game has ended.
    pub const fn is_over(self) -> bool {
        !matches!(self, Self::Move(_) | Self::Chance)
    }
}

/// What search, training and matches need to know about the players of a game and its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Kind {
    pub players: usize,
    pub has_chance: bool,
    /// Whether the game states its [returns](super::Game::returns), instead of only a winner.
    pub has_returns: bool,
}

#[doc(hidden)]
impl Kind {
    /// Whether two players win, draw or lose. Only such a game has proofs, and a network that gives these three chances.
    pub const fn is_duel(self) -> bool {
        self.players == 2 && !self.has_returns
    }

    /// The returns that a network predicts: one for each player, or none in a duel.
    pub const fn predicted_returns(self) -> usize {
        if self.is_duel() { 0 } else { self.players }
    }

    pub fn sides(self) -> impl ExactSizeIterator<Item = Side> + Clone {
        Side::First.onwards(self.players)
    }
}

/// A move, as an index into the network's policy; see [`Shape`]. The outcomes of chance have numbers of their own.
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
