//! A run's folder, its games and its samples.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pythonize::pythonize;
use zerokiln::game::Side;

use crate::arrays::{self, Arrays};
use crate::error::{guarded, to_python};
use crate::position::result_of;
use crate::rules::{Rules, registry};
use crate::threads::interruptible;

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Run {
    run: zerokiln::Run,
    rules: Rules,
}

#[pymethods]
impl Run {
    #[new]
    fn new(folder: PathBuf, rules: Option<&Rules>) -> PyResult<Self> {
        let run = guarded(|| zerokiln::Run::open(folder, &registry(rules)))?;
        Ok(Self { rules: Rules::found(run.rules(), rules), run })
    }

    fn rules(&self) -> Rules {
        Rules::found(self.run.rules(), Some(&self.rules))
    }

    fn config(&self) -> String {
        self.run.config().to_toml()
    }

    fn metrics<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        Ok(pythonize(py, &self.run.metrics().map_err(to_python)?)?)
    }

    fn checkpoints(&self) -> PyResult<Vec<PathBuf>> {
        self.run.checkpoints().map_err(to_python)
    }

    fn losses(&self) -> PyResult<Vec<String>> {
        Ok(guarded(|| self.run.losses())?.iter().map(ToString::to_string).collect())
    }

    fn games(&self) -> PyResult<Games> {
        let games = guarded(|| self.run.games())?;
        Ok(Games { games: Mutex::new(Box::new(games)), rules: self.run.rules().clone() })
    }

    fn dataset(&self, py: Python<'_>, augments: bool) -> PyResult<Dataset> {
        interruptible(py, |stop| Ok(Dataset(self.run.dataset(stop)?.augmented(augments))))
    }
}

#[pyclass(frozen, module = "zerokiln._native")]
struct Games {
    games: Mutex<Box<dyn Iterator<Item = zerokiln::Result<zerokiln::PlayedGame>> + Send>>,
    rules: zerokiln::Rules,
}

/// The fields of the data class in `_runs.py`.
#[derive(IntoPyObject)]
struct PlayedGame {
    game: String,
    moves: Vec<String>,
    result: &'static str,
    returns: Vec<f32>,
    opening_length: usize,
    policies: Vec<BTreeMap<String, f32>>,
    values: Vec<Option<f32>>,
}

#[pymethods]
impl Games {
    fn __iter__(iterator: Py<Self>) -> Py<Self> {
        iterator
    }

    fn __next__(&self, py: Python<'_>) -> PyResult<Option<PlayedGame>> {
        let mut games = self.games.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        guarded(|| games.next().map(|game| describe(&game?, &self.rules)).transpose())
    }
}

fn describe(game: &zerokiln::PlayedGame, usual: &zerokiln::Rules) -> zerokiln::Result<PlayedGame> {
    let rules = game.variant().unwrap_or(usual);
    let mut position = rules.start();
    let mut moves = Vec::new();
    let mut policies = Vec::new();
    let mut values = Vec::new();
    for (ply, &action) in game.actions().iter().enumerate() {
        if let Some(index) = ply.checked_sub(game.opening_length()) {
            let target = &game.targets()[index];
            policies
                .push(target.policy().iter().map(|&(action, share)| (position.action_name(action), share)).collect());
            values.push(position.turn().mover().and_then(|mover| target.value(mover)));
        }
        moves.push(position.action_name(action));
        position.try_play(action)?;
    }
    let returns: Vec<_> = Side::First.onwards(rules.players()).map(|side| game.outcome(side)).collect();
    let result = result_of(&returns);
    Ok(PlayedGame {
        game: rules.name(),
        moves,
        result,
        returns,
        opening_length: game.opening_length(),
        policies,
        values,
    })
}

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Dataset(zerokiln::Dataset);

#[pymethods]
impl Dataset {
    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn take(&self, positions: usize) -> Self {
        Self(self.0.clone().take(positions))
    }

    fn epoch(&self, seed: u64, shuffles: bool) -> Self {
        let dataset = self.0.clone().seed(seed);
        Self(if shuffles { dataset.shuffled() } else { dataset })
    }

    fn batch<'py>(&self, py: Python<'py>, start: usize, end: usize) -> PyResult<Arrays<'py>> {
        let samples = py.detach(|| self.0.batch(start..end)).map_err(to_python)?;
        Ok(arrays::of_samples(py, &samples, self.0.shape()))
    }
}
