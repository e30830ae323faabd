//! What search maximises: the result, and in a game with a komi also the points, as in KataGo (Wu 2019, appendix F).

use crate::game::{Side, Value};

/// Returns that differ by less than this share of their size count as equal, since rounding alone can part them.
const LEAST_RELATIVE_RANGE: f32 = 1e-4;

/// How the mover of one node weighs what its moves lead to.
#[derive(Clone, Copy)]
pub struct Utility {
    mover: Side,
    /// A value counts as its distance from the `centre`, times the `gain`.
    centre: f32,
    gain: f32,
    score: Option<ScoreUtility>,
}

/// Points count most near the lead that is expected anyway, so they matter however far ahead or behind the mover is.
#[derive(Clone, Copy)]
pub struct ScoreUtility {
    /// What no number of points can add or take away.
    pub weight: f32,
    /// The gain in points that is worth half of the weight.
    pub scale: f32,
    pub expected_lead: Lead,
}

/// The points by which one of two sides is ahead.
#[derive(Clone, Copy)]
pub struct Lead {
    of_first: f32,
}

/// The least and the greatest value that a search has met for each side.
#[derive(Clone, Copy)]
pub struct Bounds {
    least: Value,
    greatest: Value,
}

impl Utility {
    pub fn new(mover: Side, score: Option<ScoreUtility>) -> Self {
        Self { mover, centre: 0.0, gain: 1.0, score }
    }

    /// Stretches the values within some `bounds` to the range from −1 to 1, as MuZero does with scores of unknown size
    /// (Schrittwieser et al. 2020, appendix B).
    pub fn rescaled(mover: Side, bounds: Bounds) -> Self {
        let least = bounds.least.to(mover);
        let greatest = bounds.greatest.to(mover);
        let centre = least.midpoint(greatest);
        let range = (greatest - least).max(LEAST_RELATIVE_RANGE * centre.abs()).max(f32::EPSILON);
        Self { mover, centre, gain: 2.0 / range, score: None }
    }

    /// The worth of a position with this `value` and this `lead`.
    pub fn of(self, value: Value, lead: Option<Lead>) -> f32 {
        let of_points = |(score, lead): (ScoreUtility, Lead)| {
            let gain = lead.to(self.mover) - score.expected_lead.to(self.mover);
            score.weight * gain / (score.scale + gain.abs())
        };
        (value.to(self.mover) - self.centre) * self.gain + self.score.zip(lead).map_or(0.0, of_points)
    }
}

impl Lead {
    pub fn of(side: Side, points: f32) -> Self {
        Self { of_first: Value::of(side, points).to(Side::First) }
    }

    pub fn to(self, side: Side) -> f32 {
        Value::of(Side::First, self.of_first).to(side)
    }

    /// This lead, after the second side has added a `komi`.
    pub fn with_komi(self, komi: f32) -> Self {
        Self { of_first: self.of_first - komi }
    }

    /// This lead, moved the `fraction` of the way towards `other`.
    pub fn towards(self, other: Self, fraction: f32) -> Self {
        Self { of_first: self.of_first + fraction * (other.of_first - self.of_first) }
    }
}

impl Bounds {
    /// Some `bounds`, if there are any yet, widened to hold a `value`.
    pub fn including(bounds: Option<Self>, value: Value) -> Self {
        let Self { least, greatest } = bounds.unwrap_or(Self { least: value, greatest: value });
        Self { least: least.combine(value, f32::min), greatest: greatest.combine(value, f32::max) }
    }
}
