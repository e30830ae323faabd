//! Symmetries as pairs of permutations.

use std::collections::HashMap;
use std::hash::Hash;

use super::{Action, Shape};

/// A transformation of the board that changes no result.
///
/// The input and the actions have a table each, because turning a board of links or edges also permutes its planes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symmetry {
    pub(super) inputs: Vec<usize>,
    pub(super) actions: Vec<Action>,
    rotates: bool,
    flips: bool,
}

impl Symmetry {
    /// The symmetry that takes input number `i` to `inputs[i]` and action `a` to `actions[a]`.
    ///
    /// Training uses it only under `augment.rotations` if it `rotates`, and only under `augment.flip` if it `flips`.
    pub fn new(inputs: Vec<usize>, actions: Vec<Action>, rotates: bool, flips: bool) -> Self {
        Self { inputs, actions, rotates, flips }
    }

    /// A left-right mirror image if `flip`, then some `quarter_turns`, of a board whose planes keep their meaning.
    ///
    /// # Panics
    /// If `quarter_turns` is odd and the board is not square.
    pub fn of_grid(shape: Shape, quarter_turns: usize, flip: bool) -> Self {
        let Shape { height, width, .. } = shape;
        assert!(quarter_turns.is_multiple_of(2) || height == width, "only a square board has quarter turns");
        let moved = |index: usize| {
            let (plane, y, x) = (index / shape.cells(), index / width % height, index % width);
            let x = if flip { width - 1 - x } else { x };
            let (x, y) = match quarter_turns % 4 {
                0 => (x, y),
                1 => (y, width - 1 - x),
                2 => (width - 1 - x, height - 1 - y),
                _ => (height - 1 - y, x),
            };
            (plane * height + y) * width + x
        };
        let on_board = shape.action_planes * shape.cells();
        let actions = (0..on_board).map(moved).chain(on_board..shape.actions()).map(Action::new);
        Self::new((0..shape.inputs()).map(moved).collect(), actions.collect(), !quarter_turns.is_multiple_of(4), flip)
    }

    /// Every turn and mirror image of a square board whose planes keep their meaning.
    pub(crate) fn of_square(shape: Shape) -> Vec<Self> {
        (1..8).map(|index| Self::of_grid(shape, index % 4, index >= 4)).collect()
    }

    /// The symmetry that moves each place of the board as `image` says. `inputs` and `actions` give the place that each
    /// number stands for, or `None` for one that stays where it is.
    pub(crate) fn of_places<P: Copy + Eq + Hash>(
        inputs: &[Option<P>],
        actions: &[Option<P>],
        image: impl Fn(P) -> P,
        [rotates, flips]: [bool; 2],
    ) -> Self {
        let table = |places: &[Option<P>]| -> Vec<usize> {
            let numbers: HashMap<_, _> = places.iter().copied().zip(0..).collect();
            places.iter().zip(0..).map(|(place, own)| place.map_or(own, |place| numbers[&Some(image(place))])).collect()
        };
        Self::new(table(inputs), table(actions).into_iter().map(Action::new).collect(), rotates, flips)
    }

    #[doc(hidden)]
    pub fn identity(shape: Shape) -> Self {
        Self::of_grid(shape, 0, false)
    }

    #[doc(hidden)]
    pub fn rotates(&self) -> bool {
        self.rotates
    }

    #[doc(hidden)]
    pub fn flips(&self) -> bool {
        self.flips
    }

    #[doc(hidden)]
    pub fn action(&self, action: Action) -> Action {
        self.actions[action.index()]
    }

    /// Where a `cell` goes on a board of so many `cells`.
    pub(crate) fn cell(&self, cell: usize, cells: usize) -> usize {
        self.inputs[cell] % cells
    }

    /// Moves a number for each cell as the first plane of the input moves.
    #[doc(hidden)]
    pub fn permute_cells(&self, cells: &[f32], output: &mut [f32]) {
        for (cell, &number) in cells.iter().enumerate() {
            output[self.cell(cell, cells.len())] = number;
        }
    }

    pub(crate) fn permute_input(&self, input: &[f32], output: &mut [f32]) {
        for (&number, &place) in input.iter().zip(&self.inputs) {
            output[place] = number;
        }
    }
}
