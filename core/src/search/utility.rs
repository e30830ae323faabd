//! What search maximises: the result, and in a game with a komi also the points, as in KataGo (Wu 2019, appendix F).

use crate::game::{Side, Value};

/// How the mover of one node weighs what its moves lead to.
#[derive(Clone, Copy)]
pub struct Utility {
    mover: Side,
    score: Option<ScoreUtility>,
}

/// Points count most near the lead that is expected anyway, so they matter however far ahead or behind the mover is.
#[derive(Clone, Copy)]
pub struct ScoreUtility {
    /// What no number of points can add or take away.
    pub weight: f32,
    /// The gain in points that is worth half of the weight.
    pub scale: f32,
    pub expected_lead: Value,
}

impl Utility {
    pub fn new(mover: Side, score: Option<ScoreUtility>) -> Self {
        Self { mover, score }
    }

    /// The worth of a position with this `value` and this `lead`.
    pub fn of(self, value: Value, lead: Option<Value>) -> f32 {
        let of_points = |(score, lead): (ScoreUtility, Value)| {
            let gain = lead.to(self.mover) - score.expected_lead.to(self.mover);
            score.weight * gain / (score.scale + gain.abs())
        };
        value.to(self.mover) + self.score.zip(lead).map_or(0.0, of_points)
    }
}
