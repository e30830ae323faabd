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

type Place = (usize, usize);

/// Sides are counted from 0 here.
#[derive(IntoPyObject)]
struct Picture {
    grid: String,
    columns: Vec<String>,
    rows: Vec<String>,
    sides: [&'static str; 2],
    pieces: Vec<(Place, usize, Option<char>)>,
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

    fn turn(&self) -> Option<usize> {
        self.0.turn().mover().map(side_number)
    }

    fn result(&self) -> Option<&'static str> {
        match self.0.turn() {
            Turn::Move(_) => None,
            Turn::Won(Side::First) => Some("first"),
            Turn::Won(Side::Second) => Some("second"),
            Turn::Drawn => Some("draw"),
        }
    }

    fn score(&self) -> Option<(i32, i32)> {
        self.0.score().map(|(_, points)| points.into())
    }

    fn planes<'py>(&self, py: Python<'py>, colours: &str, history: u8, hints: u8) -> PyResult<Bound<'py, PyByteArray>> {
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
            columns: picture.columns,
            rows: picture.rows,
            sides: picture.sides,
            pieces: picture.pieces.iter().map(|piece| (place(piece.at), piece.side.index(), piece.kind)).collect(),
            lines: picture.lines.into_iter().map(line).collect(),
            guides: picture.guides.into_iter().map(line).collect(),
            marks: picture.marks.into_iter().map(place).collect(),
            barred: picture.barred.into_iter().map(place).collect(),
        })
    }
}

/// 1 or 2, as in the command line's JSON.
pub fn side_number(side: Side) -> usize {
    side.index() + 1
}

pub fn parse_colours(name: &str) -> PyResult<Colours> {
    let unknown = |_| PyValueError::new_err(format!("`colours` is `{name}`, but must be relative, absolute or sided"));
    serde_json::from_value(name.into()).map_err(unknown)
}
