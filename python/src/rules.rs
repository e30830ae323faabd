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
    #[pyo3(signature = (name, given = None))]
    fn new(name: &str, given: Option<&Self>) -> PyResult<Self> {
        guarded(|| Ok(Self::found(&registry(given).rules(name)?, given)))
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
    registry_of(&[given])
}

/// The registry for several games. It has the built-in ones too, unless all that are `given` come from Python.
pub fn registry_of(given: &[Option<&Rules>]) -> Registry {
    let own: Vec<_> = given.iter().flatten().filter_map(|given| given.own.clone()).collect();
    let needs_built_in = own.len() < given.len();
    let base = if needs_built_in { games::registry().with("openspiel", load_openspiel) } else { Registry::default() };
    own.iter().map(family).fold(base, |registry, name| {
        let members: Vec<_> = own.iter().filter(|game| family(game) == name).cloned().collect();
        registry.with(name, move |options| choose(&members, options))
    })
}

fn family(game: &PythonGame) -> &'static str {
    intern(game.name().split(':').next().unwrap_or_default())
}

/// The family's member whose name agrees with the `options` and states the fewest, or else a variant of the first.
fn choose(members: &[PythonGame], options: &mut Options) -> zerokiln::Result<PythonGame> {
    let keys: BTreeSet<_> = members.iter().flat_map(PythonGame::options).map(|(key, _)| intern(key)).collect();
    let asked: Vec<_> = keys.into_iter().filter_map(|key| Some((key, options.text(key)?))).collect();
    let agrees = |game: &&PythonGame| {
        asked.iter().all(|(key, value)| game.options().iter().any(|own| own.0 == *key && own.1.as_ref() == Some(value)))
    };
    let stated = |game: &&PythonGame| game.options().iter().filter(|(_, value)| value.is_some()).count();
    let closest = members.iter().filter(agrees).min_by_key(stated);
    closest.map_or_else(|| members[0].with_options(asked.clone()), |game| Ok(game.clone()))
}

fn load_openspiel(options: &mut Options) -> zerokiln::Result<PythonGame> {
    let name = options.text("game").ok_or_else(|| Error::input("name one of its games, as in openspiel:game=y"))?;
    in_python(|py| PythonGame::new(&py.import("zerokiln._openspiel")?.call_method1("adapter", (name,))?))
}

/// A registry and a picture want words that last for ever. Each is kept only once.
pub fn intern(name: &str) -> &'static str {
    static NAMES: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let kept = names.get(name).copied().unwrap_or_else(|| name.to_owned().leak());
    names.insert(kept);
    kept
}
