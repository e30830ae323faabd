//! A study of a Python function.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pythonize::Depythonizer;

use crate::error::guarded;
use crate::rules::{Rules, registry};
use crate::threads::on_all_cores;

/// `None` once it is closed.
#[pyclass(frozen, module = "zerokiln._native")]
pub struct Experiment(Mutex<Option<zerokiln::Experiment>>);

#[pyclass(frozen, module = "zerokiln._native")]
pub struct ExperimentRun(zerokiln::ExperimentRun);

impl Experiment {
    fn lock(&self, py: Python<'_>) -> MutexGuard<'_, Option<zerokiln::Experiment>> {
        self.0.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(&self, py: Python<'_>, work: impl FnOnce(&mut zerokiln::Experiment) -> PyResult<T>) -> PyResult<T> {
        work(self.lock(py).as_mut().ok_or_else(|| PyValueError::new_err("this study has been closed"))?)
    }
}

#[pymethods]
impl Experiment {
    #[new]
    fn new(
        folder: PathBuf,
        function: &str,
        versions: Vec<String>,
        design: &Bound<'_, PyAny>,
        rules: Option<&Rules>,
    ) -> PyResult<Self> {
        let design = &mut Depythonizer::from_object(design);
        let experiment =
            guarded(|| zerokiln::Experiment::begin(folder, function, &versions, design, &registry(rules)))?;
        Ok(Self(Mutex::new(Some(experiment))))
    }

    fn next_run(&self, py: Python<'_>) -> PyResult<Option<ExperimentRun>> {
        self.with(py, |experiment| Ok(on_all_cores(py, |stop| experiment.next_run(stop))?.map(ExperimentRun)))
    }

    fn finish(&self, py: Python<'_>, run: &ExperimentRun) -> PyResult<()> {
        self.with(py, |experiment| guarded(|| experiment.finish(&run.0)))
    }

    /// Unlocks its folder.
    fn close(&self, py: Python<'_>) {
        self.lock(py).take();
    }
}

#[pymethods]
impl ExperimentRun {
    #[getter]
    fn variant(&self) -> usize {
        self.0.variant
    }

    #[getter]
    fn name(&self) -> &str {
        &self.0.name
    }

    #[getter]
    fn seed(&self) -> u64 {
        self.0.seed
    }

    #[getter]
    fn folder(&self) -> PathBuf {
        self.0.folder.clone()
    }
}
