//! Evaluators for tests.

use super::{Batch, Evaluator, Wdl};
use crate::{Result, random};

/// Knows nothing: equal logits and the value 0.
pub struct Ignorant;

impl Evaluator for Ignorant {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        for request in batch.requests() {
            request.logits.fill(0.0);
            *request.wdl = Wdl::from_value(0.0);
        }
        Ok(())
    }
}

/// Values each position by a hash of its input, and prefers the first actions.
#[derive(Default)]
pub struct Arbitrary {
    pub batch_size: Option<usize>,
}

impl Evaluator for Arbitrary {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        assert!(self.batch_size.is_none_or(|size| batch.len() <= size), "the batch is too large");
        for request in batch.requests() {
            for (logit, action) in request.logits.iter_mut().zip(request.actions) {
                *logit = -(action.index() as f32);
            }
            let hash = request.planes.iter().fold(0, |hash, number| random::mix(hash ^ u64::from(number.to_bits())));
            *request.wdl = Wdl::from_value((hash % 1801) as f32 / 1000.0 - 0.9);
        }
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        self.batch_size
    }
}
