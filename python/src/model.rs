//! Models as a graph and its tensors.

use std::collections::BTreeMap;
use std::path::PathBuf;

use pyo3::prelude::*;
use pythonize::{depythonize, pythonize};
use zerokiln::{Model, Tensor};

use crate::arrays::{self, Arrays};
use crate::error::guarded;
use crate::rules::{Rules, registry};

#[pyfunction]
pub fn load_model<'py>(
    py: Python<'py>,
    name: PathBuf,
    rules: Option<&Rules>,
) -> PyResult<(Rules, Bound<'py, PyAny>, Arrays<'py>)> {
    let model = guarded(|| {
        let model = Model::load(name, &registry(rules))?;
        rules.map_or(Ok(model.clone()), |rules| model.for_game(&rules.rules))
    })?;
    let array = |(name, tensor): (String, Tensor)| (name, (tensor.shape, arrays::bytes(py, &tensor.numbers)));
    let arrays = model.tensors().into_iter().map(array).collect();
    Ok((Rules::found(model.rules(), rules), pythonize(py, &model.describe())?, arrays))
}

#[pyfunction]
pub fn save_model(
    path: PathBuf,
    rules: &Rules,
    network: &Bound<'_, PyAny>,
    arrays: BTreeMap<String, Bound<'_, PyAny>>,
) -> PyResult<()> {
    let mut tensors = BTreeMap::new();
    for (name, array) in arrays {
        tensors.insert(name, Tensor { shape: array.getattr("shape")?.extract()?, numbers: arrays::numbers(&array)? });
    }
    let network = depythonize(network)?;
    guarded(|| Model::from_tensors(&rules.rules, &network, tensors)?.save(path))
}
