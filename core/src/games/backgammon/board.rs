//! The checkers, and the steps that a die allows them.

/// A side's places, in its own numbering: the checkers borne off, the points 1 to 24, and the bar.
pub const OFF: usize = 0;
pub const BAR: usize = 25;

/// The highest point of a home board.
pub const HOME: usize = 6;

pub const CHECKERS: u8 = 15;

/// How many of one side's checkers each of its places has.
pub type Checkers = [u8; BAR + 1];

/// Both sides' checkers, as the mover sees them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Board {
    pub own: Checkers,
    pub other: Checkers,
}

/// One checker's move by one die.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub from: usize,
    pub pips: usize,
}

impl Step {
    pub fn to(self) -> usize {
        self.from.saturating_sub(self.pips)
    }
}

/// The opponent's number of a point.
pub fn opposite(point: usize) -> usize {
    BAR - point
}

/// The pips that a side needs to bear off all its `checkers`.
pub fn pip_count(checkers: &Checkers) -> i32 {
    checkers.iter().zip(0..).map(|(&count, place)| i32::from(count) * place).sum()
}

/// The place of the checker that has furthest to go.
pub fn rearmost(checkers: &Checkers) -> usize {
    checkers.iter().rposition(|&count| count > 0).unwrap_or(OFF)
}

impl Board {
    pub const START: Self = {
        let mut checkers = [0; BAR + 1];
        checkers[6] = 5;
        checkers[8] = 3;
        checkers[13] = 5;
        checkers[24] = 2;
        Self { own: checkers, other: checkers }
    };

    /// As the opponent sees it.
    pub fn turned(self) -> Self {
        Self { own: self.other, other: self.own }
    }

    pub fn is_won(&self) -> bool {
        self.own[OFF] == CHECKERS
    }

    /// Whether a checker has yet to pass one of the opponent's.
    pub fn has_contact(&self) -> bool {
        rearmost(&self.own) + rearmost(&self.other) > BAR
    }

    /// The opponent's checkers on one of the mover's points.
    pub fn others_on(&self, point: usize) -> u8 {
        self.other[opposite(point)]
    }

    /// The steps that a die with these `pips` allows by itself, from the rear forwards.
    pub fn steps(&self, pips: usize) -> impl Iterator<Item = Step> {
        let rearmost = rearmost(&self.own);
        let is_allowed = move |step: &Step| match step.to() {
            OFF => rearmost <= HOME && (step.from == pips || step.from == rearmost),
            point => self.others_on(point) < 2,
        };
        let foremost = if rearmost == BAR { BAR } else { 1 };
        let sources = (foremost..=rearmost).rev().filter(|&from| self.own[from] > 0);
        sources.map(move |from| Step { from, pips }).filter(is_allowed)
    }

    pub fn can_play(&self, pips: usize) -> bool {
        self.steps(pips).next().is_some()
    }

    pub fn hits(&self, step: Step) -> bool {
        step.to() != OFF && self.others_on(step.to()) == 1
    }

    pub fn after(mut self, step: Step) -> Self {
        if self.hits(step) {
            self.other[opposite(step.to())] = 0;
            self.other[BAR] += 1;
        }
        self.own[step.from] -= 1;
        self.own[step.to()] += 1;
        self
    }
}
