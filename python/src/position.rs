//! Positions.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use zerokiln::cli;
use zerokiln::game::{Colours, Encoding, Line, Point, Side, Turn};

use crate::arrays;
use crate::error::guarded;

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

type Place = (usize, usize);

/// Sides are counted from 0 here.
#[derive(IntoPyObject)]
struct Picture {
    grid: String,
    columns: Vec<String>,
    rows: Vec<String>,
    sides: Vec<&'static str>,
    pieces: Vec<(Place, usize, Option<char>, u32)>,
    dice: Vec<usize>,
    lines: Vec<(Place, Place, Option<usize>)>,
    guides: Vec<(Place, Place, Option<usize>)>,
    marks: Vec<Place>,
    barred: Vec<Place>,
}

#[pymethods]
impl Position {
    fn moves(&self) -> PyResult<Vec<String>> {
        guarded(|| Ok(self.0.rules().start().line_names(self.0.moves())))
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
        let picture = guarded(|| Ok(self.0.picture()))?;
        let place = |Point { x, y }| (x, y);
        let line = |line: Line| (place(line.ends[0]), place(line.ends[1]), line.side.map(Side::index));
        Ok(Picture {
            grid: format!("{:?}", picture.grid).to_lowercase(),
            sides: Side::First.onwards(self.0.rules().players()).map(|side| picture.side_name(side)).collect(),
            columns: picture.columns,
            rows: picture.rows,
            dice: picture.dice.iter().filter(|die| !die.is_played).map(|die| die.pips.into()).collect(),
            pieces: picture
                .pieces
                .iter()
                .map(|piece| (place(piece.at), piece.side.index(), piece.kind, piece.number))
                .collect(),
            lines: picture.lines.into_iter().map(line).collect(),
            guides: picture.guides.into_iter().map(line).collect(),
            marks: picture.marks.into_iter().map(place).collect(),
            barred: picture.barred.into_iter().map(place).collect(),
        })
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
