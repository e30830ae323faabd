//! Positions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use zerokiln::cli;
use zerokiln::game::{Colours, Encoding, Side, Turn};

use crate::arrays;
use crate::error::guarded;
use crate::picture::Picture;

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Position(pub zerokiln::Position);

/// The results of a game: a win of each side, a draw, and any other end.
pub const WINS: [&str; Side::ALL.len()] = ["first", "second", "third", "fourth", "fifth", "sixth"];
pub const DRAW: &str = "draw";
pub const SCORED: &str = "scored";

/// Whose turn it is.
#[derive(IntoPyObject)]
enum Actor {
    Player(usize),
    Chance(&'static str),
}

#[pymethods]
impl Position {
    fn moves(&self) -> PyResult<Vec<String>> {
        guarded(|| Ok(self.0.rules().start().line_names(self.0.moves())))
    }

    /// Naming the moves would replay the whole game.
    fn actions(&self) -> Vec<usize> {
        self.0.moves().iter().map(|action| action.index()).collect()
    }

    fn legal(&self) -> PyResult<Vec<String>> {
        guarded(|| Ok(self.0.legal_actions().into_iter().map(|action| self.0.action_name(action)).collect()))
    }

    fn legal_actions(&self) -> Vec<usize> {
        self.0.legal_actions().into_iter().map(|action| action.index()).collect()
    }

    fn turn(&self) -> Option<Actor> {
        match self.0.turn() {
            Turn::Chance => Some(Actor::Chance("chance")),
            turn => turn.mover().map(side_number).map(Actor::Player),
        }
    }

    fn probabilities(&self) -> Vec<f64> {
        self.0.outcomes().into_iter().map(|(_, probability)| probability).collect()
    }

    fn result(&self) -> Option<&'static str> {
        self.0.returns().map(|returns| result_of(&returns))
    }

    fn returns(&self) -> Option<Vec<f32>> {
        self.0.returns()
    }

    fn score(&self) -> Option<Vec<i32>> {
        self.0.scores().map(|(_, points)| points)
    }

    fn planes<'py>(&self, py: Python<'py>, colours: &str, history: u8, hints: u8) -> PyResult<Bound<'py, PyByteArray>> {
        if self.0.turn() == Turn::Chance {
            return Err(PyValueError::new_err("it is chance's turn, which no network sees"));
        }
        let encoding =
            Encoding::new(self.0.rules().shape(), parse_colours(colours)?, history.into()).with_hints(hints.into());
        guarded(|| Ok(arrays::bytes(py, &encoding.planes(&self.0))))
    }

    fn play(&self, moves: Vec<String>) -> PyResult<Self> {
        guarded(|| {
            let mut position = self.0.clone();
            for text in &moves {
                position.try_play(position.parse_action(text.trim())?)?;
            }
            Ok(Self(zerokiln::settle(&position)))
        })
    }

    fn text(&self) -> PyResult<String> {
        guarded(|| Ok(cli::draw_board(&self.0)))
    }

    fn picture(&self) -> PyResult<Picture> {
        guarded(|| Ok(Picture::of(&self.0.picture(), self.0.rules().players())))
    }
}

/// The side with the greatest of several `returns` has won. If all are equal, the game is drawn.
pub fn result_of(returns: &[f32]) -> &'static str {
    let greatest = returns.iter().copied().fold(f32::MIN, f32::max);
    let leaders: Vec<_> = (0..returns.len()).filter(|&seat| returns[seat] == greatest).collect();
    match leaders[..] {
        _ if returns.len() == 1 => SCORED,
        [winner] => WINS[winner],
        _ if leaders.len() == returns.len() => DRAW,
        _ => SCORED,
    }
}

/// From 1, as in the command line's JSON.
pub fn side_number(side: Side) -> usize {
    side.index() + 1
}

pub fn parse_colours(name: &str) -> PyResult<Colours> {
    let unknown = |_| PyValueError::new_err(format!("`colours` is `{name}`, but must be relative, absolute or sided"));
    serde_json::from_value(name.into()).map_err(unknown)
}
