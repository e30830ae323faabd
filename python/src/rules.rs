//! Games, and the registries in which files and commands find them.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use zerokiln::game::{Options, conformance};
use zerokiln::{Error, Game, Registry, games};

use crate::error::guarded;
use crate::position::Position;
use crate::python_game::PythonGame;
use crate::threads::{in_python, interruptible};

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Rules {
    pub rules: zerokiln::Rules,
    /// The game, if it was handed over as a Python object.
    own: Option<PythonGame>,
}

impl Rules {
    /// Rules that were found by name, in the [`registry`] for a `given` game.
    pub fn found(rules: &zerokiln::Rules, given: Option<&Self>) -> Self {
        Self { rules: rules.clone(), own: given.and_then(|given| given.own.clone()) }
    }
}

#[pymethods]
impl Rules {
    #[new]
    fn new(name: &str) -> PyResult<Self> {
        guarded(|| Ok(Self { rules: registry(None).rules(name)?, own: None }))
    }

    #[staticmethod]
    fn of_python(adapter: &Bound<'_, PyAny>) -> PyResult<Self> {
        let game = PythonGame::new(adapter)?;
        Ok(Self { rules: zerokiln::Rules::new(game.clone()), own: Some(game) })
    }

    #[getter]
    fn name(&self) -> String {
        self.rules.name()
    }

    #[getter]
    fn title(&self) -> String {
        self.own.as_ref().map_or_else(|| self.rules.name(), Game::title)
    }

    #[getter]
    fn is_python(&self) -> bool {
        self.own.is_some()
    }

    #[getter]
    fn shape(&self) -> (usize, usize, usize) {
        let shape = self.rules.shape();
        (shape.input_planes, shape.height, shape.width)
    }

    #[getter]
    fn actions(&self) -> usize {
        self.rules.shape().actions()
    }

    #[getter]
    fn players(&self) -> usize {
        self.rules.players()
    }

    #[getter]
    fn is_duel(&self) -> bool {
        self.rules.kind().is_duel()
    }

    fn start(&self) -> Position {
        Position(self.rules.start())
    }

    fn check(&self, py: Python<'_>, games: usize) -> PyResult<()> {
        interruptible(py, |stop| conformance::check_until(&self.rules, games, stop))
    }
}

/// A game from Python is alone in its registry, so that no command needs to be told its name.
pub fn registry(given: Option<&Rules>) -> Registry {
    let Some(game) = given.and_then(|given| given.own.clone()) else {
        return games::registry().with("openspiel", load_openspiel);
    };
    let name = game.name();
    let (family, own_options) = name.split_once(':').unwrap_or((&name, ""));
    let own_options = own_options.split(',').filter_map(|option| option.split_once('='));
    let own_options: Vec<_> = own_options.map(|(key, value)| (intern(key), value.to_owned())).collect();
    Registry::default().with(intern(family), move |options| {
        let is_own = |(key, own): &(&'static str, String)| options.text(key).is_none_or(|value| value == *own);
        if own_options.iter().all(is_own) {
            Ok(game.clone())
        } else {
            Err(Error::input(format!("the game that was given is {}", game.name())))
        }
    })
}

fn load_openspiel(options: &mut Options) -> zerokiln::Result<PythonGame> {
    let name = options.text("game").ok_or_else(|| Error::input("name one of its games, as in openspiel:game=y"))?;
    in_python(|py| PythonGame::new(&py.import("zerokiln._openspiel")?.call_method1("adapter", (name,))?))
}

/// A registry wants names that last for ever. Each is kept only once.
fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(kept);
    kept
}
