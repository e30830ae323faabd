//! A roll, and the steps that the rules allow with what is left of it.

use super::board::{Board, OFF, Step};
use crate::game::{Action, Die};

pub const FACES: usize = 6;

/// The most steps in a turn, which a double gives.
pub const MOST_STEPS: usize = 4;

/// Two dice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Roll(pub [u8; 2]);

impl Roll {
    /// Each of the 36 rolls.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FACES * FACES).map(Action::new).map(Self::of)
    }

    pub fn of(outcome: Action) -> Self {
        Self([outcome.index() / FACES, outcome.index() % FACES].map(|face| face as u8 + 1))
    }

    pub fn outcome(self) -> Action {
        let [first, second] = self.0.map(|pips| usize::from(pips) - 1);
        Action::new(first * FACES + second)
    }

    pub fn is_double(self) -> bool {
        self.0[0] == self.0[1]
    }

    pub fn higher_first(self) -> Self {
        let [first, second] = self.0;
        Self([first.max(second), first.min(second)])
    }

    pub fn name(self) -> String {
        format!("{}-{}", self.0[0], self.0[1])
    }
}

/// A roll during its turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dice {
    /// The higher die first.
    roll: Roll,
    /// The steps that each die has left: one, or two in a double.
    left: [u8; 2],
}

impl Dice {
    pub fn new(roll: Roll) -> Self {
        Self { roll: roll.higher_first(), left: [1 + u8::from(roll.is_double()); 2] }
    }

    /// The pips of each step that is left, the higher first.
    pub fn unplayed(self) -> impl Iterator<Item = usize> {
        self.roll.0.into_iter().zip(self.left).flat_map(|(pips, left)| std::iter::repeat_n(pips.into(), left.into()))
    }

    /// Uses up a step with these `pips`.
    pub fn play(&mut self, pips: usize) {
        let is_second = usize::from(self.roll.0[0]) != pips || self.left[0] == 0;
        self.left[usize::from(is_second)] -= 1;
    }

    /// A double shows as four dice.
    pub fn picture(self) -> Vec<Die> {
        let each = 1 + u8::from(self.roll.is_double());
        let of_die = |(pips, left): (u8, u8)| {
            (0..each).map(move |step| {
                let mut die = Die::new(pips);
                die.is_played = step < each - left;
                die
            })
        };
        self.roll.0.into_iter().zip(self.left).flat_map(of_die).collect()
    }

    /// Calls `list` with each legal next step. Both dice must be played if they can, and else the higher one if it can.
    pub fn legal_steps(self, board: &Board, mut list: impl FnMut(Step)) {
        let mut unplayed = self.unplayed();
        let Some(higher) = unplayed.next() else { return };
        // The order of a double's steps never changes how many of them can be made.
        let Some(lower) = unplayed.find(|&pips| pips != higher) else { return board.steps(higher).for_each(list) };

        let goes_on = |step: Step, other_die: usize| {
            let later = board.after(step);
            later.is_won() || later.can_play(other_die)
        };
        // Once the lower die bears off the rearmost checker, both dice do the same for the rest of the turn.
        let repeats_higher = |step: Step| step.to() == OFF && board.steps(higher).any(|other| other.from == step.from);
        let with_higher = board.steps(higher).filter(|&step| goes_on(step, lower));
        let with_lower = board.steps(lower).filter(|&step| !repeats_higher(step) && goes_on(step, higher));
        if with_higher.chain(with_lower).map(&mut list).count() == 0 {
            board.steps(if board.can_play(higher) { higher } else { lower }).for_each(list);
        }
    }
}
