//! A `zerokiln.Game` of Python as a [`Game`] of Rust.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::{Arc, OnceLock};

use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use zerokiln::game::{Action, Picture, Piece, Point, Shape, Side, Symmetry, Turn};
use zerokiln::{Error, Game};

use crate::position::{DRAW, SCORED, WINS};
use crate::rules::intern;
use crate::threads::in_python;
use crate::{picture, watchdog};

/// An action's number has 16 bits.
const MOST_OUTCOMES: usize = 1 << 16;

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
    has_chance: bool,
    has_returns: bool,
    sides: Vec<String>,
    options: Vec<(String, Option<String>)>,
    picture: Py<PyAny>,
    pieces: Py<PyAny>,
    viewer: Py<PyAny>,
    variant: Py<PyAny>,
}

/// The methods of a Python game, which are looked up once.
#[derive(FromPyObject)]
struct Methods {
    players: usize,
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
    parse_action: Py<PyAny>,
    probabilities: Py<PyAny>,
    returns: Py<PyAny>,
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
    /// At a turn of chance: each outcome with its probability, by rising number. It is empty if all are equally likely.
    probabilities: Vec<(Action, f64)>,
    /// One for each player, if the game has any.
    returns: Vec<f32>,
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

    /// The keys that its GAME strings may have, each with its value if its own name states one.
    pub fn options(&self) -> &[(String, Option<String>)] {
        &self.adapter.options
    }

    /// The game of its class with other `options`.
    pub fn with_options(&self, options: Vec<(&str, String)>) -> zerokiln::Result<Self> {
        in_python(|py| Self::new(&self.adapter.variant.bind(py).call1((options,))?))
    }

    /// Square cells, with the stones of the game's `pieces` if it has that method.
    fn plain_picture(&self, state: &Arc<State>) -> Picture {
        let viewer: usize = or_raise(|py| self.adapter.viewer.call1(py, (&state.object,))?.extract(py));
        let mut picture = Picture::of_input(self, state, Side::ALL[viewer]);
        let pieces: Option<Vec<(usize, usize, usize)>> =
            or_raise(|py| self.adapter.pieces.call1(py, (&state.object,))?.extract(py));
        if let Some(pieces) = pieces {
            picture.pieces =
                pieces.into_iter().map(|(x, y, side)| Piece::stone(Point { x, y }, Side::ALL[side])).collect();
        }
        picture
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
        let legal = if turn.is_over() { Vec::new() } else { self.legal(&object, turn)? };
        let probabilities = if turn == Turn::Chance { self.probabilities(&object, &legal)? } else { Vec::new() };
        let returns = if self.has_returns { self.returns(&object)? } else { Vec::new() };
        Ok(State { object: object.unbind(), turn, legal, probabilities, returns, names: OnceLock::new(), key })
    }

    fn turn(&self, state: &Bound<'_, PyAny>) -> PyResult<Turn> {
        let players = self.game.players;
        let result = self.game.result.bind(state.py()).call1((state,))?;
        if result.is_none() {
            let mover = self.game.turn.bind(state.py()).call1((state,))?;
            return match mover.extract::<usize>() {
                Ok(number) if (1..=players).contains(&number) => Ok(Turn::Move(Side::ALL[number - 1])),
                _ if mover.eq("chance")? => Ok(Turn::Chance),
                _ => Err(wrong(format!(
                    "`turn` must return a player from 1 to {players}, or 'chance', but returned {mover:?}"
                ))),
            };
        }
        let word = result.extract::<&str>().unwrap_or_default();
        match WINS[..players].iter().position(|&win| win == word) {
            Some(seat) => Ok(Turn::Won(Side::ALL[seat])),
            None if word == DRAW => Ok(Turn::Drawn),
            None if word == SCORED && self.has_returns => Ok(Turn::Scored),
            None if word == SCORED => {
                Err(wrong("a game that ends as 'scored' needs `returns`, which must give numbers from its start on"))
            }
            None => {
                let wins = WINS[..players].join("', '");
                Err(wrong(format!(
                    "`result` must return '{wins}', 'draw' or None, or with `returns` 'scored', but returned {result:?}"
                )))
            }
        }
    }

    fn probabilities(&self, state: &Bound<'_, PyAny>, outcomes: &[Action]) -> PyResult<Vec<(Action, f64)>> {
        let given = self.game.probabilities.bind(state.py()).call1((state,))?;
        if given.is_none() {
            return Ok(Vec::new());
        }
        if given.is_instance_of::<PyDict>() {
            return Err(wrong("`probabilities` must return a list in the order of `legal`, and not a dict"));
        }
        let weights = numbers(&given)?;
        if weights.len() != outcomes.len() || !weights.iter().all(|&weight| weight > 0.0 && weight.is_finite()) {
            let count = outcomes.len();
            return Err(wrong(format!(
                "`probabilities` must return {count} positive numbers, one for each outcome, but returned {weights:?}"
            )));
        }
        let mut probabilities: Vec<_> = outcomes.iter().copied().zip(weights).collect();
        probabilities.sort_by_key(|&(outcome, _)| outcome);
        Ok(probabilities)
    }

    fn returns(&self, state: &Bound<'_, PyAny>) -> PyResult<Vec<f32>> {
        let given = self.game.returns.bind(state.py()).call1((state,))?;
        let returns =
            numbers(&given).ok().map(|returns| returns.into_iter().map(|number| number as f32).collect::<Vec<_>>());
        let is_sound =
            |returns: &Vec<f32>| returns.len() == self.game.players && returns.iter().all(|number| number.is_finite());
        returns.filter(is_sound).ok_or_else(|| {
            wrong(format!(
                "`returns` must give a finite number for each player in every state, but gave {given:?} for {state:?}"
            ))
        })
    }

    fn legal(&self, state: &Bound<'_, PyAny>, turn: Turn) -> PyResult<Vec<Action>> {
        let (count, limit) = match turn {
            Turn::Chance => (MOST_OUTCOMES, "chance has at most"),
            _ => (self.shape().actions(), "`action_planes` and `extra_actions` make"),
        };
        let read = |item: PyResult<Bound<'_, PyAny>>| {
            let item = item?;
            let index = item.extract::<u16>().ok().map(usize::from).filter(|&index| index < count);
            index
                .map(Action::new)
                .ok_or_else(|| wrong(format!("`legal` returned {item:?}, but {limit} {count} actions, from 0")))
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

    fn players(&self) -> usize {
        self.adapter.game.players
    }

    fn has_chance(&self) -> bool {
        self.adapter.has_chance
    }

    fn chance_weight(&self, state: &Arc<State>, outcome: Action) -> f64 {
        let place = state.probabilities.binary_search_by_key(&outcome, |&(outcome, _)| outcome);
        place.map_or(1.0, |place| state.probabilities[place].1)
    }

    fn returns(&self, state: &Arc<State>, side: Side) -> Option<f32> {
        state.returns.get(side.index()).copied()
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

    fn parse_action(&self, state: &Arc<State>, text: &str) -> zerokiln::Result<Action> {
        let is_named = |&action: &Action| self.action_name(state, action).eq_ignore_ascii_case(text);
        let otherwise = || {
            let index: Option<usize> =
                or_raise(|py| self.adapter.game.parse_action.call1(py, (&state.object, text))?.extract(py));
            state.legal.iter().copied().find(|action| Some(action.index()) == index)
        };
        let found = state.legal.iter().copied().find(is_named).or_else(otherwise);
        found.ok_or_else(|| Error::input(format!("`{text}` is not a legal move")))
    }

    fn picture(&self, state: &Arc<State>) -> Picture {
        let own = or_raise(|py| {
            let fields: Option<picture::Picture> = self.adapter.picture.call1(py, (&state.object,))?.extract(py)?;
            let Some(picture) = fields.map(picture::Picture::into_rust).transpose()? else { return Ok(None) };
            let breach = |law| wrong(format!("`picture` breaks the law that {law}, for {:?}", state.object.bind(py)));
            picture.check(self.players(), &state.legal).map_err(breach)?;
            Ok(Some(picture))
        });
        let mut picture = own.unwrap_or_else(|| self.plain_picture(state));
        let names = picture.sides.iter_mut().chain(&mut picture.further_sides);
        names.zip(&self.adapter.sides).for_each(|(name, own)| *name = intern(own));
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
    in_python(|py| watchdog::watched(py, work)).unwrap_or_else(|error: Error| error.raise())
}

fn numbers(iterable: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    iterable.try_iter()?.map(|item| item?.extract()).collect()
}

fn wrong(message: impl Into<String>) -> PyErr {
    PyValueError::new_err(message.into())
}
