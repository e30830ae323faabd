//! The openings and the FIAL probe of FiveStone-Gongzhu's benchmark; see `docs/reference/benchmark.md`.

use super::{Gomoku, GomokuState};
use crate::Result;
use crate::game::{Action, Chooser, Game, Side, Turn};

/// Columns and rows from the centre.
type Offset = (i32, i32);

/// Each second stone with its third stones. The first stone is the centre.
#[rustfmt::skip]
const OPENINGS: [(Offset, [Offset; 13]); 2] = [
    ((0, -1), [(0, -2), (1, -2), (2, -2), (1, -1), (2, -1), (1, 0), (2, 0), (0, 1), (1, 1), (2, 1), (0, 2), (1, 2), (2, 2)]),
    ((1, -1), [(2, -2), (2, -1), (2, 0), (2, 1), (2, 2), (1, 0), (1, 1), (1, 2), (0, 1), (0, 2), (-1, 1), (-1, 2), (-2, 2)]),
];

fn from_centre(game: &Gomoku, (dx, dy): Offset) -> Option<Action> {
    game.geometry.step(game.centre(), dx, dy).map(Action::new)
}

/// The 26 openings in 4 rotations, less those that a row of two has already won.
pub fn openings(game: &Gomoku) -> Vec<Vec<Action>> {
    let quarter_turn = |stones: &[Offset; 3]| Some(stones.map(|(dx, dy)| (dy, -dx)));
    let is_unfinished = |opening: &Vec<Action>| {
        let mut state = game.start();
        opening.iter().for_each(|&action| game.play(&mut state, action));
        state.turn.mover().is_some()
    };
    OPENINGS
        .into_iter()
        .flat_map(|(second, thirds)| thirds.map(|third| [(0, 0), second, third]))
        .flat_map(|stones| std::iter::successors(Some(stones), quarter_turn).take(4))
        .filter_map(|stones| stones.into_iter().map(|stone| from_centre(game, stone)).collect())
        .filter(is_unfinished)
        .collect()
}

/// Steps to five in a line: the mean number of stones that a player needs for a row when nobody opposes it,
/// over a first stone of either colour on each of the central 5×5 cells.
pub fn fial(game: &Gomoku, choose: &mut Chooser<'_, GomokuState>) -> Result<f64> {
    let place = |mut state: GomokuState, side: Side, action: Action| {
        state.turn = Turn::Move(side);
        game.play(&mut state, action);
        state.turn.mover()?;
        state.turn = Turn::Move(side);
        Some(state)
    };
    let central = (-2..=2).flat_map(|dy| (-2..=2).filter_map(move |dx| from_centre(game, (dx, dy))));
    let mut trials: Vec<_> =
        central.flat_map(|cell| Side::BOTH.map(|side| place(game.start(), side, cell))).flatten().collect();
    let count = trials.len();
    let mut stones = count;
    while !trials.is_empty() {
        stones += trials.len();
        let actions = choose(&trials)?;
        trials = trials
            .into_iter()
            .zip(actions)
            .filter_map(|(state, action)| state.turn.mover().and_then(|side| place(state, side, action)))
            .collect();
    }
    Ok(stones as f64 / count as f64)
}
