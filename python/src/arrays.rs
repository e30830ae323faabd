//! Numbers for NumPy, and from it.

use std::collections::BTreeMap;

use pyo3::buffer::PyBuffer;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use zerokiln::Samples;
use zerokiln::game::Shape;

/// For each name, a shape and the bytes of its numbers.
pub type Arrays<'py> = BTreeMap<String, (Vec<usize>, Bound<'py, PyByteArray>)>;

/// NumPy makes a writable array of these bytes without a copy.
pub fn bytes<'py>(py: Python<'py>, numbers: &[f32]) -> Bound<'py, PyByteArray> {
    PyByteArray::new(py, bytemuck::cast_slice(numbers))
}

/// The numbers of a float32 array, row by row.
pub fn numbers(array: &Bound<'_, PyAny>) -> PyResult<Vec<f32>> {
    PyBuffer::get(array)?.to_vec(array.py())
}

pub fn of_samples<'py>(py: Python<'py>, samples: &Samples, shape: Shape) -> Arrays<'py> {
    samples.arrays(shape).map(|(name, shape, numbers)| (name.to_owned(), (shape, bytes(py, numbers)))).collect()
}
