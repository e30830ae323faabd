//! Self-play, replay and a run's folder for a learner in Python.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, TryLockError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pythonize::pythonize;
use zerokiln::{Config, ConfigBuilder, Evaluator, Registry, ReplayBuffer, RunWriter, Stop};

use crate::arrays::{self, Arrays};
use crate::error::to_python;
use crate::network::Network;
use crate::rules::{Rules, registry};
use crate::threads::{interruptible, interruptible_by, is_called_back, on_all_cores};

#[pyclass(frozen, module = "zerokiln._native")]
pub struct SelfPlay {
    /// `None` once it is closed.
    parts: Mutex<Option<Parts>>,
    /// The process that has made it. A child of `fork` has a copy of its memory, but none of its threads.
    process: u32,
    /// Requested when it is closed, which ends any `play` that is under way.
    closing: Stop,
    rules: Rules,
}

struct Parts {
    builder: ConfigBuilder,
    registry: Registry,
    self_play: zerokiln::SelfPlay,
    buffer: ReplayBuffer,
    writer: Option<RunWriter>,
    evaluator: Arc<dyn Evaluator>,
    seed: u64,
    games: u64,
    /// The batches that have been drawn.
    steps: u64,
    /// The evaluations of the actors that have been replaced.
    earlier_evaluations: u64,
}

impl Parts {
    fn play(&mut self, games: usize, stop: &Stop) -> zerokiln::Result<usize> {
        self.self_play.set_evaluator(Arc::clone(&self.evaluator), self.steps)?;
        let games = self.self_play.play(games, stop).or_else(|error| self.replace_actors().and(Err(error)))?;
        let mut positions = 0;
        self.games += games.len() as u64;
        for game in games {
            positions += game.targets().iter().filter(|target| !target.policy().is_empty()).count();
            self.writer.iter_mut().try_for_each(|writer| writer.add(game.clone()))?;
            self.buffer.add(game)?;
        }
        Ok(positions)
    }

    /// New actors, after an exception or in a run that is continued. They get another seed, so as to repeat no games.
    fn replace_actors(&mut self) -> zerokiln::Result<()> {
        self.earlier_evaluations = self.evaluations();
        let seed =
            BuildHasherDefault::<DefaultHasher>::default().hash_one((self.seed, self.games, self.evaluations())) >> 1;
        let config = self.builder.clone().set("seed", seed).build(&self.registry)?;
        self.self_play = zerokiln::SelfPlay::new(&config, Arc::clone(&self.evaluator), &self.registry)?;
        Ok(())
    }

    fn evaluations(&self) -> u64 {
        self.earlier_evaluations + self.self_play.evaluations()
    }
}

impl SelfPlay {
    fn with_parts<T>(&self, py: Python<'_>, work: impl FnOnce(&mut Parts) -> PyResult<T>) -> PyResult<T> {
        if self.is_inherited() {
            return Err(PyValueError::new_err(
                "this self-play belongs to the parent process; make one in each process",
            ));
        }
        let mut parts = self.lock(py)?;
        let open = parts.as_mut().filter(|_| !self.closing.is_requested());
        work(open.ok_or_else(|| PyValueError::new_err("this self-play has been closed"))?)
    }

    /// A network or a game cannot wait for the call that is waiting for it.
    fn refuse_reentry(&self) -> PyResult<()> {
        if is_called_back() && matches!(self.parts.try_lock(), Err(TryLockError::WouldBlock)) {
            return Err(PyValueError::new_err("a self-play cannot be used from within its own network or game"));
        }
        Ok(())
    }

    fn lock(&self, py: Python<'_>) -> PyResult<MutexGuard<'_, Option<Parts>>> {
        self.refuse_reentry()?;
        Ok(self.parts.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner))
    }

    fn is_inherited(&self) -> bool {
        self.process != std::process::id()
    }
}

impl Drop for SelfPlay {
    fn drop(&mut self) {
        if self.is_inherited() {
            // Dropping the parts would wait for threads that exist only in the parent.
            std::mem::forget(std::mem::take(&mut self.parts));
        }
    }
}

#[pymethods]
impl SelfPlay {
    #[new]
    fn new(
        py: Python<'_>,
        config: PathBuf,
        settings: Vec<(String, String)>,
        rules: Option<&Rules>,
        network: &Network,
        folder: Option<PathBuf>,
        resumes: bool,
    ) -> PyResult<Self> {
        let evaluator = &network.0;
        interruptible(py, |_| {
            let registry = registry(rules);
            let builder = Config::builder().load(config);
            let builder = settings.iter().fold(builder, |builder, (key, value)| builder.set(key, value));
            let config = builder.build(&registry)?;
            let rules = Rules::found(&registry.rules(config.game())?, rules);
            let mut buffer = ReplayBuffer::new(&config, &registry)?;
            let open = |folder| match resumes {
                true => RunWriter::resume(&config, folder, &registry, |game| buffer.add(game)),
                false => RunWriter::create(&config, folder, &registry),
            };
            let writer = folder.map(open).transpose()?;
            let before = writer.as_ref().map(RunWriter::progress).unwrap_or_default();
            let mut parts = Parts {
                self_play: zerokiln::SelfPlay::new(&config, Arc::clone(evaluator), &registry)?,
                buffer,
                writer,
                evaluator: Arc::clone(evaluator),
                seed: config.get("seed").and_then(|seed| seed.parse().ok()).unwrap_or(0),
                games: before.games,
                steps: before.steps,
                earlier_evaluations: before.evaluations,
                builder,
                registry,
            };
            if parts.games > 0 {
                parts.replace_actors()?;
            }
            Ok(Self { parts: Mutex::new(Some(parts)), process: std::process::id(), closing: Stop::new(), rules })
        })
    }

    fn rules(&self) -> Rules {
        Rules::found(&self.rules.rules, Some(&self.rules))
    }

    fn games(&self, py: Python<'_>) -> PyResult<u64> {
        self.with_parts(py, |parts| Ok(parts.games))
    }

    fn play(&self, py: Python<'_>, games: usize) -> PyResult<usize> {
        self.with_parts(py, |parts| interruptible_by(py, &self.closing, |stop| parts.play(games, stop)))
    }

    fn sample<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Arrays<'py>> {
        self.with_parts(py, |parts| {
            let samples = py.detach(|| parts.buffer.sample(count)).map_err(to_python)?;
            parts.steps += 1;
            Ok(arrays::of_samples(py, &samples, parts.buffer.shape()))
        })
    }

    fn record<'py>(&self, py: Python<'py>, numbers: BTreeMap<String, f64>) -> PyResult<Bound<'py, PyAny>> {
        self.with_parts(py, |parts| {
            let evaluations = parts.evaluations();
            let writer =
                parts.writer.as_mut().ok_or_else(|| PyValueError::new_err("there is no `run` to record in"))?;
            writer.set_work(parts.steps, evaluations);
            let evaluator = Arc::clone(&parts.evaluator);
            Ok(pythonize(py, &on_all_cores(py, |stop| writer.record(evaluator, &numbers, stop))?)?)
        })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        if self.is_inherited() {
            return Ok(());
        }
        self.refuse_reentry()?;
        self.closing.request();
        let parts = self.lock(py)?.take();
        // Its threads may need the GIL before they can end.
        py.detach(|| parts.and_then(|parts| parts.writer).map_or(Ok(()), |mut writer| writer.save())).map_err(to_python)
    }
}
