//! A Python callable as an [`Evaluator`].

use std::sync::{Arc, Mutex, PoisonError};

use pyo3::prelude::*;
use zerokiln::game::{Colours, Encoding};
use zerokiln::{Batch, Evaluator};

use crate::arrays;
use crate::position::parse_colours;
use crate::threads::in_python;

#[pyclass(frozen, module = "zerokiln._native")]
pub struct Network(pub Arc<dyn Evaluator>);

#[pymethods]
impl Network {
    #[new]
    fn new(evaluate: Py<PyAny>, batch_size: Option<usize>, colours: &str, history: u8, hints: u8) -> PyResult<Self> {
        let colours = parse_colours(colours)?;
        Ok(Self(Arc::new(PythonEvaluator { evaluate: Mutex::new(evaluate), batch_size, colours, history, hints })))
    }
}

struct PythonEvaluator {
    /// The function of `_network.py`, which has checked the shapes that it returns. A framework gives up the GIL while
    /// it computes, so the lock is what keeps the calls apart.
    evaluate: Mutex<Py<PyAny>>,
    batch_size: Option<usize>,
    colours: Colours,
    history: u8,
    hints: u8,
}

impl Evaluator for PythonEvaluator {
    fn evaluate(&self, batch: &mut Batch) -> zerokiln::Result<()> {
        let Some(first) = batch.requests().next() else { return Ok(()) };
        let rules = first.position.rules();
        let value_len = if first.returns.is_empty() { first.wdl.to_array().len() } else { first.returns.len() };
        batch
            .encode_as(Encoding::new(rules.shape(), self.colours, self.history.into()).with_hints(self.hints.into()))?;
        let shape = batch.shape();
        let evaluate = self.evaluate.lock().unwrap_or_else(PoisonError::into_inner);
        let (policies, values) = in_python(|py| {
            let planes = arrays::bytes(py, batch.planes());
            let sizes = (batch.len(), shape.input_planes, shape.height, shape.width);
            let (policy, value) = evaluate.bind(py).call1((planes, sizes, shape.actions(), value_len))?.extract()?;
            Ok((arrays::numbers(&policy)?, arrays::numbers(&value)?))
        })?;
        drop(evaluate);

        let answers = policies.chunks(shape.actions()).zip(values.chunks(value_len));
        for (mut request, (policy, value)) in batch.requests().zip(answers) {
            request.set_policy(policy);
            request.set_value(value);
        }
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        self.batch_size
    }
}
