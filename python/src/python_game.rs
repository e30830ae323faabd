//! A `zerokiln.Game` of Python as a [`Game`] of Rust.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, OnceLock};

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use zerokiln::game::{Action, Grid, Picture, Piece, Point, Shape, Side, Symmetry, Target, Turn};
use zerokiln::{Error, Game};

use crate::threads::in_python;

/// The attributes of `_adapter.Adapter`.
#[derive(FromPyObject)]
struct Adapter {
    game: Methods,
    name: String,
    title: String,
    about: String,
    settings: String,
    shape: (usize, usize, usize),
    symmetries: Vec<(Vec<usize>, Vec<u16>)>,
}

/// The methods of a Python game, which are looked up once.
#[derive(FromPyObject)]
struct Methods {
    action_planes: usize,
    extra_actions: usize,
    max_moves: Option<usize>,
    start: Py<PyAny>,
    turn: Py<PyAny>,
    result: Py<PyAny>,
    legal: Py<PyAny>,
    play: Py<PyAny>,
    encode: Py<PyAny>,
    action_name: Py<PyAny>,
    pieces: Py<PyAny>,
}

#[derive(Clone)]
pub struct PythonGame {
    adapter: Arc<Adapter>,
    /// `numpy.asarray`
    as_array: Arc<Py<PyAny>>,
    start: Arc<State>,
}

/// A state of the game in Python, with the answers that search asks for again and again.
pub struct State {
    object: Py<PyAny>,
    turn: Turn,
    legal: Vec<Action>,
    /// One for each legal action.
    names: OnceLock<Vec<String>>,
    /// A hash of the moves that led here.
    key: u64,
}

impl PythonGame {
    pub fn new(adapter: &Bound<'_, PyAny>) -> PyResult<Self> {
        let py = adapter.py();
        let adapter: Adapter = adapter.extract()?;
        let as_array = py.import("numpy")?.getattr("asarray")?.unbind();
        let start = adapter.examine(adapter.game.start.bind(py).call0()?, 0)?;
        Ok(Self { adapter: Arc::new(adapter), as_array: Arc::new(as_array), start: Arc::new(start) })
    }

    /// The numbers of what a `method` returns for a state, which must be an array of a `shape`.
    fn read_array(&self, method: &Py<PyAny>, state: &State, shape: &[usize], numbers: &mut [f32]) {
        or_raise(|py| {
            let array = self.as_array.bind(py).call1((method.call1(py, (&state.object,))?, "float32"))?;
            let buffer = PyBuffer::get(&array)?;
            if buffer.shape() != shape {
                let name = method.getattr(py, "__name__")?;
                return Err(wrong(format!("`{name}` returned the shape {:?}, not {shape:?}", buffer.shape())));
            }
            buffer.copy_to_slice(py, numbers)?;
            if let Some(number) = numbers.iter().find(|number| !number.is_finite()) {
                let name = method.getattr(py, "__name__")?;
                let state = state.object.bind(py);
                return Err(wrong(format!("`{name}` returned {number}, which is not finite, for {state:?}")));
            }
            Ok(())
        });
    }
}

impl Adapter {
    fn shape(&self) -> Shape {
        let (input_planes, height, width) = self.shape;
        let Methods { action_planes, extra_actions, .. } = self.game;
        Shape { height, width, input_planes, action_planes, extra_actions }
    }

    fn examine(&self, object: Bound<'_, PyAny>, key: u64) -> PyResult<State> {
        let turn = self.turn(&object)?;
        let legal = if turn.mover().is_some() { self.legal(&object)? } else { Vec::new() };
        Ok(State { object: object.unbind(), turn, legal, names: OnceLock::new(), key })
    }

    fn turn(&self, state: &Bound<'_, PyAny>) -> PyResult<Turn> {
        let result = self.game.result.bind(state.py()).call1((state,))?;
        if result.is_none() {
            let mover = self.game.turn.bind(state.py()).call1((state,))?;
            return match mover.extract::<u8>() {
                Ok(1) => Ok(Turn::Move(Side::First)),
                Ok(2) => Ok(Turn::Move(Side::Second)),
                _ => Err(wrong(format!("`turn` must return 1 or 2, but returned {mover:?}"))),
            };
        }
        match result.extract::<&str>() {
            Ok("first") => Ok(Turn::Won(Side::First)),
            Ok("second") => Ok(Turn::Won(Side::Second)),
            Ok("draw") => Ok(Turn::Drawn),
            _ => Err(wrong(format!("`result` must return 'first', 'second', 'draw' or None, but returned {result:?}"))),
        }
    }

    fn legal(&self, state: &Bound<'_, PyAny>) -> PyResult<Vec<Action>> {
        let count = self.shape().actions();
        let read = |item: PyResult<Bound<'_, PyAny>>| {
            let item = item?;
            let index = item.extract::<u16>().ok().map(usize::from).filter(|&index| index < count);
            index.map(Action::new).ok_or_else(|| {
                wrong(format!(
                    "`legal` returned {item:?}, but `action_planes` and `extra_actions` make {count} actions, from 0"
                ))
            })
        };
        let actions = self.game.legal.bind(state.py()).call1((state,))?;
        let actions = actions.try_iter()?.map(read).collect::<PyResult<Vec<_>>>()?;
        if actions.is_empty() {
            return Err(wrong(format!("`legal` returned no action, but `result` returned None, for {state:?}")));
        }
        Ok(actions)
    }
}

impl Game for PythonGame {
    type State = Arc<State>;

    fn name(&self) -> String {
        self.adapter.name.clone()
    }

    fn title(&self) -> String {
        self.adapter.title.clone()
    }

    fn about(&self) -> String {
        self.adapter.about.clone()
    }

    fn shape(&self) -> Shape {
        self.adapter.shape()
    }

    fn start(&self) -> Arc<State> {
        Arc::clone(&self.start)
    }

    fn turn(&self, state: &Arc<State>) -> Turn {
        state.turn
    }

    fn legal(&self, state: &Arc<State>, actions: &mut Vec<Action>) {
        actions.extend(&state.legal);
    }

    fn play(&self, state: &mut Arc<State>, action: Action) {
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((state.key, action));
        or_raise(|py| {
            let later = self.adapter.game.play.bind(py).call1((&state.object, action.index()))?;
            *state = Arc::new(self.adapter.examine(later, key)?);
            Ok(())
        });
    }

    fn encode(&self, state: &Arc<State>, planes: &mut [f32]) {
        self.read_array(&self.adapter.game.encode, state, &<[usize; 3]>::from(self.adapter.shape), planes);
    }

    fn action_name(&self, state: &Arc<State>, action: Action) -> String {
        if state.names.get().is_none() {
            let method = &self.adapter.game.action_name;
            let name = |py: Python<'_>, action: &Action| method.call1(py, (&state.object, action.index()))?.extract(py);
            // Inside `get_or_init` this thread would wait for the GIL while one that holds it waits for the names.
            state.names.set(or_raise(|py| state.legal.iter().map(|action| name(py, action)).collect())).ok();
        }
        let place = state.legal.iter().position(|&legal| legal == action);
        place.map_or_else(|| action.index().to_string(), |place| state.names.wait()[place].clone())
    }

    fn picture(&self, state: &Arc<State>) -> Picture {
        let shape = self.shape();
        let point = |cell: usize| Point { x: cell % shape.width, y: cell / shape.width };
        let mut board = vec![0.0; shape.cells()];
        self.read_array(&self.adapter.game.pieces, state, &[shape.height, shape.width], &mut board);

        let mut picture = Picture::new(Grid::Cells, shape.width, shape.height);
        for (cell, &owner) in board.iter().enumerate() {
            let side = Side::BOTH.into_iter().find(|side| owner == (side.index() + 1) as f32);
            picture.pieces.extend(side.map(|side| Piece::stone(point(cell), side)));
        }
        let on_board = state.legal.iter().filter(|action| action.index() < shape.action_planes * shape.cells());
        picture.targets = on_board.map(|&action| Target::at(point(action.index() % shape.cells()), action)).collect();
        picture
    }

    fn max_moves(&self) -> usize {
        self.adapter.game.max_moves.unwrap_or_else(|| self.shape().usual_max_moves())
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        let symmetry = |(inputs, actions): &(Vec<usize>, Vec<u16>)| {
            let actions = actions.iter().map(|&index| Action::new(index.into())).collect();
            Symmetry::new(inputs.clone(), actions, false, true)
        };
        self.adapter.symmetries.iter().map(symmetry).collect()
    }

    fn settings(&self) -> String {
        self.adapter.settings.clone()
    }

    fn key(&self, state: &Arc<State>) -> Option<u64> {
        Some(state.key)
    }

    fn is_slow(&self) -> bool {
        true
    }
}

/// Runs Python code for a method that cannot return its exception.
fn or_raise<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> T {
    in_python(work).unwrap_or_else(|error: Error| error.raise())
}

fn wrong(message: String) -> PyErr {
    PyValueError::new_err(message)
}
