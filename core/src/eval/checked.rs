//! The guard around an evaluator from outside the program.

use std::sync::Arc;

use super::{Batch, Evaluator, Request};
use crate::{Error, Result};

/// Stands in for a logit of minus infinity, so that a softmax over such logits is still defined.
const LEAST_LOGIT: f32 = -1e30;

/// How far rounding may take a probability, or the sum of three, from where it belongs.
const TOLERANCE: f32 = 0.01;

/// Keeps batches within an evaluator's size, and refuses outputs that would corrupt a search in silence.
pub struct Checked(pub Arc<dyn Evaluator>);

impl Evaluator for Checked {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        match self.batch_size() {
            Some(size) if batch.len() > size => evaluate_in_parts(&*self.0, batch, size)?,
            _ => self.0.evaluate(batch)?,
        }
        batch.requests().try_for_each(check)
    }

    fn batch_size(&self) -> Option<usize> {
        self.0.batch_size().map(|size| size.max(1))
    }

    fn prepare_batch(&self, batch: &mut Batch) {
        self.0.prepare_batch(batch);
    }

    fn evaluate_together(&self, batches: &mut [Batch]) -> Result<()> {
        self.0.evaluate_together(batches)?;
        batches.iter_mut().flat_map(Batch::requests).try_for_each(check)
    }
}

/// Evaluates a `batch` in parts of at most this `size`.
pub fn evaluate_in_parts(evaluator: &dyn Evaluator, batch: &mut Batch, size: usize) -> Result<()> {
    let encoding = batch.encoding();
    let mut requests = batch.requests().peekable();
    while requests.peek().is_some() {
        let own: Vec<_> = requests.by_ref().take(size).collect();
        let mut part = Batch::with_encoding(encoding);
        own.iter().for_each(|request| part.push_copy(request));
        evaluator.evaluate(&mut part)?;
        own.into_iter().zip(part.evaluations()).for_each(|(request, evaluation)| request.answer(evaluation));
    }
    Ok(())
}

fn check(request: Request<'_>) -> Result<()> {
    let is_valid = |logit: f32| logit < f32::INFINITY;
    // Without an early exit the loops are vectorised.
    if !request.logits.iter().fold(true, |are_valid, &logit| are_valid & is_valid(logit)) {
        let logit = request.logits.iter().find(|&&logit| !is_valid(logit)).expect("one is not valid");
        return Err(Error::failure(format!("the evaluator gave the logit {logit}")));
    }
    request.logits.iter_mut().for_each(|logit| *logit = logit.max(LEAST_LOGIT));
    if let Some(lead) = request.lead.filter(|lead| !lead.is_finite()) {
        return Err(Error::failure(format!("the evaluator gave the lead {lead}")));
    }
    if !request.returns.iter().all(|number| number.is_finite()) {
        return Err(Error::failure(format!("the evaluator gave the returns {:?}", request.returns)));
    }
    let chances = request.wdl.to_array();
    let sum: f32 = chances.iter().sum();
    let is_distribution = chances.iter().all(|&chance| chance >= -TOLERANCE) && (sum - 1.0).abs() <= TOLERANCE;
    if !is_distribution {
        return Err(Error::failure(format!(
            "the evaluator gave {chances:?} for win, draw and loss, but they must be probabilities that sum to 1"
        )));
    }
    let [win, draw, loss] = chances.map(|chance| chance.clamp(0.0, 1.0));
    *request.wdl = super::Wdl { win, draw, loss };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::eval::Wdl;
    use crate::eval::testing::Arbitrary;

    fn batch() -> Batch {
        let rules = crate::games::registry().rules("connect4").unwrap();
        let positions: Vec<_> = (0..7).map(|count| rules.position(&vec!["4"; count]).unwrap()).collect();
        Batch::of(rules.shape(), &positions)
    }

    #[test]
    fn a_large_batch_is_split_and_keeps_its_answers() {
        let answers = |batch_size| {
            let mut batch = batch();
            Checked(Arc::new(Arbitrary { batch_size })).evaluate(&mut batch).unwrap();
            batch.evaluations().map(|evaluation| (evaluation.logits.to_vec(), evaluation.wdl)).collect::<Vec<_>>()
        };
        assert_eq!(answers(Some(3)), answers(None));
    }

    #[test]
    fn outputs_that_are_no_numbers_or_no_probabilities_are_refused() {
        struct Constant(f32, Wdl);
        impl Evaluator for Constant {
            fn evaluate(&self, batch: &mut Batch) -> Result<()> {
                for request in batch.requests() {
                    request.logits.fill(self.0);
                    *request.wdl = self.1;
                }
                Ok(())
            }
        }
        let is_accepted = |logit, wdl| Checked(Arc::new(Constant(logit, wdl))).evaluate(&mut batch()).is_ok();
        assert!(is_accepted(f32::NEG_INFINITY, Wdl::DRAW));
        assert!(!is_accepted(f32::NAN, Wdl::DRAW));
        assert!(!is_accepted(0.0, Wdl::from_value(3.0)));
        assert!(!is_accepted(0.0, Wdl::from_value(f32::NAN)));
    }
}
