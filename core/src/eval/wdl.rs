//! The chances of a game's three results.

use super::softmax;

/// The probabilities of a win, a draw and a loss for the side to move.
///
/// ```
/// use zerokiln_core::Wdl;
///
/// let wdl = Wdl { win: 0.5, draw: 0.25, loss: 0.25 };
/// assert_eq!(wdl.value(), 0.25);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wdl {
    /// The probability that the side to move wins.
    pub win: f32,
    /// The probability of a draw.
    pub draw: f32,
    /// The probability that it loses.
    pub loss: f32,
}

impl Wdl {
    /// A certain draw.
    pub const DRAW: Self = Self { win: 0.0, draw: 1.0, loss: 0.0 };

    /// The softmax of a value head's logits for a win, a draw and a loss.
    pub fn from_logits(mut logits: [f32; 3]) -> Self {
        softmax(&mut logits);
        let [win, draw, loss] = logits;
        Self { win, draw, loss }
    }

    /// The chances that give an expected result from −1 to 1 without any draw.
    pub fn from_value(value: f32) -> Self {
        Self::from_value_and_draw(value, 0.0)
    }

    /// The expected result, from −1 to 1.
    pub fn value(self) -> f32 {
        self.win - self.loss
    }

    #[doc(hidden)]
    pub fn from_value_and_draw(value: f32, draw: f32) -> Self {
        let draw = draw.min(1.0 - value.abs());
        Self { win: (1.0 - draw + value) / 2.0, draw, loss: (1.0 - draw - value) / 2.0 }
    }

    /// Win, draw and loss, in that order.
    pub fn to_array(self) -> [f32; 3] {
        [self.win, self.draw, self.loss]
    }
}
