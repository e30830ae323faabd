//! What each player gets from a game, or expects to.

use super::{Kind, Side, Turn};

const MOST_PLAYERS: usize = Side::ALL.len();

/// A number for each side. In a duel it lies between a loss, −1, and a win, 1.
///
/// A number goes in or comes out only together with the side whose view it takes. No other code changes a value's
/// sign, so none can forget to, or do so when a side moves twice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Value([f32; MOST_PLAYERS]);

impl Value {
    /// Nothing for anybody.
    pub const DRAW: Self = Self([0.0; MOST_PLAYERS]);

    /// In a game for two: a `side` expects a `number`, and its opponent the opposite.
    pub fn of(side: Side, number: f32) -> Self {
        let for_first = if side == Side::First { number } else { 0.0 - number };
        Self([for_first, 0.0 - for_first, 0.0, 0.0, 0.0, 0.0])
    }

    /// The value with the number that `of_side` gives for each of so many `players`.
    pub fn from_fn(players: usize, mut of_side: impl FnMut(Side) -> f32) -> Self {
        Self(Side::ALL.map(|side| if side.index() < players { of_side(side) } else { 0.0 }))
    }

    /// The value with these `numbers`, which begin with that of a `side` and follow the order of the seats.
    pub fn from_seat(side: Side, numbers: &[f32]) -> Self {
        let mut value = Self::DRAW;
        side.onwards(numbers.len()).zip(numbers).for_each(|(side, &number)| value.0[side.index()] = number);
        value
    }

    /// The returns of a game without any of its own: 1 for a winner, of which the others lose equal parts.
    pub fn of_turn(turn: Turn, players: usize) -> Self {
        let Turn::Won(winner) = turn else { return Self::DRAW };
        Self::from_fn(players, |side| if side == winner { 1.0 } else { -1.0 / (players - 1) as f32 })
    }

    /// What `side` expects.
    pub fn to(self, side: Side) -> f32 {
        self.0[side.index()]
    }

    /// The number of each player of a game, the first side's first.
    pub fn numbers(&self, kind: Kind) -> &[f32] {
        &self.0[..kind.players]
    }

    /// A side's part of the win in a finished game. The sides with the greatest return share it equally.
    pub fn share(self, side: Side, kind: Kind) -> f32 {
        let own = self.to(side);
        let numbers = self.numbers(kind);
        let is_beaten = numbers.iter().any(|&other| other > own);
        if is_beaten { 0.0 } else { (numbers.iter().filter(|&&other| other == own).count() as f32).recip() }
    }

    /// A duel's result in the `words` of some file: for the first side's win, a draw and the second side's win.
    pub fn word(self, words: [&str; 3]) -> &str {
        words[(1.0 - self.to(Side::First)).round() as usize]
    }

    /// The inverse of [`Self::word`].
    pub fn read(word: &str, words: [&str; 3]) -> Option<Self> {
        let place = words.iter().position(|known| known.eq_ignore_ascii_case(word))?;
        Some(Self::of(Side::First, 1.0 - place as f32))
    }

    /// This value, moved the `fraction` of the way towards `other`.
    pub fn towards(self, other: Self, fraction: f32) -> Self {
        self.combine(other, |own, other| own + fraction * (other - own))
    }

    /// The greatest size of any side's number.
    pub fn size(self) -> f32 {
        self.0.into_iter().map(f32::abs).fold(0.0, f32::max)
    }

    /// The nearest value whose [size](Self::size) is at most a `limit`.
    pub fn limited(self, limit: f32) -> Self {
        Self(self.0.map(|number| number.clamp(-limit, limit)))
    }

    /// What an `operation` makes of each side's two numbers.
    pub fn combine(self, other: Self, operation: impl Fn(f32, f32) -> f32) -> Self {
        Self(std::array::from_fn(|seat| operation(self.0[seat], other.0[seat])))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_duel_one_sides_gain_is_the_others_loss() {
        let value = Value::of(Side::Second, 0.25);
        assert_eq!((value.to(Side::Second), value.to(Side::First)), (0.25, -0.25));
        assert_eq!(Value::of_turn(Turn::Won(Side::Second), 2), Value::of(Side::First, -1.0));
        assert_eq!(Value::of_turn(Turn::Drawn, 2), Value::DRAW);
    }

    #[test]
    fn the_leaders_share_the_win() {
        let kind = Kind { players: 3, has_chance: false, has_returns: true };
        let value = Value::from_seat(Side::Second, &[5.0, -2.0, 5.0]);
        assert_eq!(value.numbers(kind), [5.0, 5.0, -2.0]);
        assert_eq!(kind.sides().map(|side| value.share(side, kind)).collect::<Vec<_>>(), [0.5, 0.5, 0.0]);
        assert_eq!(Value::of_turn(Turn::Won(Side::Third), 3).numbers(kind), [-0.5, -0.5, 1.0]);
    }
}
