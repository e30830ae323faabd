//! Self-play, replay and a run's folder for a learner in Python.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use zerokiln::{Config, Error, Evaluator, ReplayBuffer, RunWriter, Stop};

use crate::arrays::{self, Arrays};
use crate::error::to_python;
use crate::network::Network;
use crate::rules::{Rules, registry};
use crate::threads::interruptible;

#[pyclass(frozen, module = "zerokiln._native")]
pub struct SelfPlay {
    /// `None` once it is closed.
    parts: Mutex<Option<Parts>>,
    rules: Rules,
}

struct Parts {
    self_play: zerokiln::SelfPlay,
    buffer: ReplayBuffer,
    writer: Option<RunWriter>,
    evaluator: Arc<dyn Evaluator>,
    /// The batches that have been drawn.
    steps: u64,
}

impl SelfPlay {
    fn with_parts<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Parts, &Stop) -> zerokiln::Result<T> + Send,
    ) -> PyResult<T> {
        let mut parts = self.parts.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        let parts = parts.as_mut().ok_or_else(|| PyValueError::new_err("this self-play has been closed"))?;
        interruptible(py, |stop| work(parts, stop))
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
    ) -> PyResult<Self> {
        let evaluator = &network.0;
        interruptible(py, |_| {
            let registry = registry(rules);
            // A bot shows such a network the game's own planes, so it learns from those unless it is told otherwise.
            let builder = Config::builder().load(config).set("network.colours", "relative");
            let config = settings.iter().fold(builder, |builder, (key, value)| builder.set(key, value));
            let config = config.build(&registry)?;
            let parts = Parts {
                self_play: zerokiln::SelfPlay::new(&config, Arc::clone(evaluator), &registry)?,
                buffer: ReplayBuffer::new(&config, &registry)?,
                writer: folder.map(|folder| RunWriter::create(&config, folder, &registry)).transpose()?,
                evaluator: Arc::clone(evaluator),
                steps: 0,
            };
            Ok(Self { parts: Mutex::new(Some(parts)), rules: Rules::found(&registry.rules(config.game())?, rules) })
        })
    }

    fn rules(&self) -> Rules {
        Rules::found(&self.rules.rules, Some(&self.rules))
    }

    fn play(&self, py: Python<'_>, games: usize) -> PyResult<usize> {
        self.with_parts(py, |parts, stop| {
            parts.self_play.set_evaluator(Arc::clone(&parts.evaluator), parts.steps)?;
            let mut positions = 0;
            for game in parts.self_play.play(games, stop)? {
                positions += game.targets().iter().filter(|target| !target.policy().is_empty()).count();
                parts.writer.iter_mut().try_for_each(|writer| writer.add(game.clone()))?;
                parts.buffer.add(game)?;
            }
            Ok(positions)
        })
    }

    fn sample<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Arrays<'py>> {
        let (samples, shape) = self.with_parts(py, |parts, _| {
            let samples = parts.buffer.sample(count)?;
            parts.steps += 1;
            Ok((samples, parts.buffer.shape()))
        })?;
        Ok(arrays::of_samples(py, &samples, shape))
    }

    fn record(&self, py: Python<'_>, numbers: BTreeMap<String, f64>) -> PyResult<String> {
        self.with_parts(py, |parts, stop| {
            let writer =
                parts.writer.as_mut().ok_or_else(|| Error::input("there is no `run` to record anything in"))?;
            writer.set_work(parts.steps, parts.self_play.evaluations());
            Ok(writer.record(Arc::clone(&parts.evaluator), &numbers, stop)?.to_string())
        })
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        let parts = self.parts.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner).take();
        // Its threads may need the GIL before they can end.
        py.detach(|| parts.and_then(|parts| parts.writer).map_or(Ok(()), |mut writer| writer.save())).map_err(to_python)
    }
}

impl Drop for SelfPlay {
    fn drop(&mut self) {
        Python::try_attach(|py| self.close(py).unwrap_or_else(|error| error.write_unraisable(py, None)));
    }
}
