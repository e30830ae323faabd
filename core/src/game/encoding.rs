//! What a network sees of a position.

use serde::{Deserialize, Serialize};

use super::{Position, Shape, Side, Symmetry};
use crate::random;

/// The most moves that an input can show.
pub const MAX_HISTORY: usize = 8;

/// Whose pieces the first planes of the input show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Colours {
    /// The mover's: [`Game::encode`](super::Game::encode).
    Relative,
    /// The first side's: [`Game::encode_colours`](super::Game::encode_colours).
    Absolute,
    /// The mover's, and a last plane holds ones if that is the first side. A relative network can grow into this.
    Sided,
}

/// A game's own input, followed by its hints and the latest moves, each as a 1 in planes that are shaped like the policy.
///
/// ```
/// use zerokiln_core::game::{Colours, Encoding};
///
/// let rules = zerokiln_core::games::registry().rules("gomoku:size=9")?;
/// let encoding = Encoding::new(rules.shape(), Colours::Relative, 1);
/// assert_eq!(encoding.planes(&rules.position(&["e5"])?).len(), (3 + 1) * 81);
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Encoding {
    game: Shape,
    colours: Colours,
    history: usize,
    hints: usize,
}

impl Encoding {
    /// The input of a network with these values of `network.colours` and `network.history`.
    pub fn new(game: Shape, colours: Colours, history: usize) -> Self {
        Self { game, colours, history, hints: 0 }
    }

    /// This input with so many planes of [hints](super::Game::encode_hints), as under `network.hints`.
    #[must_use]
    pub fn with_hints(self, hints: usize) -> Self {
        Self { hints, ..self }
    }

    /// The sizes of the whole input, and of the policy.
    pub fn shape(self) -> Shape {
        let further = self.hints + self.history * self.game.action_planes + usize::from(self.colours == Colours::Sided);
        Shape { input_planes: self.game.input_planes + further, ..self.game }
    }

    /// The input for a position, as `[plane, y, x]`.
    pub fn planes(self, position: &Position) -> Vec<f32> {
        let mut planes = vec![0.0; self.shape().inputs()];
        self.encode(position, &mut planes);
        planes
    }
}

#[doc(hidden)]
impl Encoding {
    /// Whether the two are for games of one shape.
    pub fn has_same_game(self, other: Self) -> bool {
        self.game == other.game
    }

    pub fn has_colours(self) -> bool {
        self.colours == Colours::Absolute
    }

    /// Overwrites all of `planes`.
    pub fn encode(self, position: &Position, planes: &mut [f32]) {
        self.encode_as(position, Side::First, planes);
    }

    /// Overwrites all of `planes`, with `first` in the first side's colour if the input has colours.
    pub fn encode_as(self, position: &Position, first: Side, planes: &mut [f32]) {
        let (planes, side) = planes.split_at_mut(planes.len() - self.side_len());
        side.fill(f32::from(position.turn().mover() == Some(Side::First)));
        let (own, further) = planes.split_at_mut(self.game.inputs());
        let (hints, history) = further.split_at_mut(self.hints_len());
        if self.hints > 0 {
            position.encode_hints(hints);
        }
        if !(self.has_colours() && position.encode_colours(first, own)) {
            position.encode(own);
        }
        history.fill(0.0);
        for (planes, action) in history.chunks_exact_mut(self.move_len()).zip(position.moves().iter().rev()) {
            planes.get_mut(action.index()).into_iter().for_each(|cell| *cell = 1.0);
        }
    }

    pub fn permute(self, symmetry: &Symmetry, input: &[f32], output: &mut [f32]) {
        let (input, side) = input.split_at(input.len() - self.side_len());
        let (output, to_side) = output.split_at_mut(input.len());
        to_side.copy_from_slice(side);
        let (own, further) = input.split_at(self.game.inputs());
        let (to_own, to_further) = output.split_at_mut(self.game.inputs());
        symmetry.permute_input(own, to_own);
        let (hints, history) = further.split_at(self.hints_len());
        let (to_hints, to_history) = to_further.split_at_mut(self.hints_len());
        for (from, to) in hints.chunks_exact(self.game.cells()).zip(to_hints.chunks_exact_mut(self.game.cells())) {
            symmetry.permute_cells(from, to);
        }
        for (from, to) in history.chunks_exact(self.move_len()).zip(to_history.chunks_exact_mut(self.move_len())) {
            from.iter().zip(&symmetry.actions).for_each(|(&number, place)| to[place.index()] = number);
        }
    }

    /// A hash that is equal only for positions with equal input.
    pub fn key(self, position: &Position) -> Option<u64> {
        let mover = position.turn().mover().filter(|_| self.colours != Colours::Relative).map(|side| side.index());
        let moves = position.moves().iter().rev().take(self.history).map(|action| action.index());
        Some(mover.into_iter().chain(moves).fold(position.key()?, |key, part| random::mix(key) ^ part as u64))
    }

    fn hints_len(self) -> usize {
        self.hints * self.game.cells()
    }

    fn side_len(self) -> usize {
        if self.colours == Colours::Sided { self.game.cells() } else { 0 }
    }

    fn move_len(self) -> usize {
        (self.game.action_planes * self.game.cells()).max(1)
    }
}

impl From<Shape> for Encoding {
    fn from(game: Shape) -> Self {
        Self::new(game, Colours::Relative, 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sided_input_is_the_relative_one_and_a_plane_that_names_the_mover() {
        let rules = crate::games::registry().rules("gomoku:size=5").unwrap();
        let [relative, sided] =
            [Colours::Relative, Colours::Sided].map(|colours| Encoding::new(rules.shape(), colours, 1));
        let mirror = Symmetry::of_grid(rules.shape(), 0, true);
        for (moves, mirrored, side) in [(&["a1"][..], &["e1"][..], 0.0), (&["a1", "b2"], &["e1", "d2"], 1.0)] {
            let position = rules.position(moves).unwrap();
            let planes = sided.planes(&position);
            assert_eq!(planes, [relative.planes(&position), vec![side; 25]].concat());

            let mut image = vec![9.0; planes.len()];
            sided.permute(&mirror, &planes, &mut image);
            assert_eq!(image, sided.planes(&rules.position(mirrored).unwrap()));
        }
    }

    #[test]
    fn colours_and_history_turn_with_the_board() {
        let rules = crate::games::registry().rules("gomoku:size=5").unwrap();
        let encoding = Encoding::new(rules.shape(), Colours::Absolute, 2);
        let after = |moves: [&str; 3]| rules.after(&rules.parse_moves(&moves).unwrap());
        let input = |position: &Position, first| {
            let mut planes = vec![9.0; encoding.shape().inputs()];
            encoding.encode_as(position, first, &mut planes);
            planes
        };
        let ones = |planes: Vec<f32>| (0..planes.len()).filter(|&at| planes[at] == 1.0).collect::<Vec<_>>();
        let position = after(["a1", "b1", "d1"]);
        assert_eq!(ones(input(&position, Side::First)), [0, 3, 25 + 1, 75 + 3, 100 + 1]);
        assert_eq!(input(&position, Side::First)[50..75], [-1.0; 25]);
        assert_eq!(ones(input(&position, Side::Second))[..4], [1, 25, 25 + 3, 50]);

        let mut mirrored = vec![0.0; encoding.shape().inputs()];
        encoding.permute(&Symmetry::of_grid(rules.shape(), 0, true), &input(&position, Side::First), &mut mirrored);
        assert_eq!(mirrored, input(&after(["e1", "d1", "b1"]), Side::First));
        assert_ne!(encoding.key(&position), encoding.key(&after(["d1", "b1", "a1"])));
    }
}
