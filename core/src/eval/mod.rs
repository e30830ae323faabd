//! The boundary between search and the network: positions in, policy and value out.

mod batch;
mod cache;
mod checked;
mod packed;
mod playouts;
mod priors;
mod service;
mod symmetric;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod wdl;

pub use batch::{Batch, Evaluation, MOST_OUTPUT, Request};
pub use cache::{Cache, CacheKey};
pub use checked::{Checked, evaluate_in_parts};
pub use packed::PackedPlanes;
pub use playouts::Playouts;
pub(crate) use priors::evaluate_priors;
pub use service::{BATCHES_IN_FLIGHT, InferenceService};
pub use symmetric::{Symmetric, View};
pub use wdl::Wdl;

use crate::Result;
use crate::math::{exp, max, sum, tanh_sums, vectorised};

/// Anything that gives search its priors and values: a network on some device, or a heuristic.
///
/// A position's output must not depend on the others in its batch.
///
/// ```
/// use std::sync::Arc;
/// use zerokiln_core::{Batch, Bot, Evaluator, Result, Wdl, games};
///
/// /// Likes the middle column of Connect Four, and thinks every position level.
/// struct Middle;
///
/// impl Evaluator for Middle {
///     fn evaluate(&self, batch: &mut Batch) -> Result<()> {
///         for request in batch.requests() {
///             for (logit, &action) in request.logits.iter_mut().zip(request.actions) {
///                 *logit = if request.position.action_name(action) == "4" { 2.0 } else { 0.0 };
///             }
///             *request.wdl = Wdl::from_value(0.0);
///         }
///         Ok(())
///     }
/// }
///
/// let rules = games::registry().rules("connect4")?;
/// let mut bot = Bot::with_evaluator(&rules, Arc::new(Middle), "sims=50")?;
/// assert_eq!(bot.best_move(&[])?, "4");
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
pub trait Evaluator: Send + Sync {
    /// Fills in the outputs of each of the batch's [requests](Batch::requests). Several threads may call it at once.
    ///
    /// # Errors
    /// Any error ends the search, match or self-play that asked, and is returned from it.
    fn evaluate(&self, batch: &mut Batch) -> Result<()>;

    /// The size of batch that suits an evaluator on a device such as a GPU. No batch is then larger.
    ///
    /// Self-play keeps enough games in flight to fill such batches, and searches on while they are evaluated. It makes
    /// two calls at a time, so that the device never waits for its next batch.
    ///
    /// With `None`, the default, each searching thread evaluates its own small batches.
    fn batch_size(&self) -> Option<usize> {
        None
    }

    /// Does what can be done for a `batch` before its evaluation, on the thread that has filled it.
    #[doc(hidden)]
    fn prepare_batch(&self, _batch: &mut Batch) {}

    /// Evaluates several batches as one. Together they are no larger than the [batch size](Self::batch_size).
    #[doc(hidden)]
    fn evaluate_together(&self, batches: &mut [Batch]) -> Result<()> {
        let Some((joined, others)) = batches.split_first_mut() else { return Ok(()) };
        let encoding = joined.encoding();
        others.iter_mut().for_each(|other| joined.borrow_from(other));
        let outcome = self.evaluate(joined).and_then(|()| joined.encode_as(encoding));
        others.iter_mut().rev().for_each(|other| joined.return_to(other));
        outcome
    }
}

/// Turns logits into probabilities in place. The greatest gets the weight 1, so the sum is never zero.
pub fn softmax(numbers: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            let greatest = max(numbers);
            numbers.iter_mut().for_each(|number| *number = exp(*number - greatest));
            let scale = sum(numbers).recip();
            numbers.iter_mut().for_each(|number| *number *= scale);
        },
    );
}

/// The cells by which the mover is expected to lead, from the `logits` of an ownership head: the sum of their `tanh`.
pub fn lead_from_logits(logits: &[f32]) -> f32 {
    let [cells, _] = tanh_sums(logits);
    cells
}

/// The first of the `items` with the greatest `score`.
pub fn first_best<T, S: PartialOrd>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> S) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn softmax_follows_its_definition_at_every_length() {
        for len in 1..40 {
            let logits: Vec<_> = (0..len).map(|index| 100.0 + (index * 7 % 11) as f32).collect();
            let weight = |&logit: &f32| f64::from(logit).exp();
            let total: f64 = logits.iter().map(weight).sum();
            let mut probabilities = logits.clone();
            softmax(&mut probabilities);
            for (logit, probability) in logits.iter().zip(probabilities) {
                assert!((f64::from(probability) * total / weight(logit) - 1.0).abs() < 1e-6, "{len}");
            }
        }
    }
}
