//! What an evaluator thinks of all moves of one position.

use super::{Batch, Evaluator};
use crate::Result;
use crate::game::{Action, Encoding, Position};

/// The probability that an `evaluator`, which reads this `encoding`, gives each legal move of a position.
pub fn evaluate_priors(
    evaluator: &dyn Evaluator,
    encoding: Encoding,
    position: &Position,
) -> Result<Vec<(Action, f32)>> {
    let legal = position.legal_actions();
    let mut batch = Batch::with_encoding(encoding);
    batch.push_with(position, &legal, 0);
    evaluator.evaluate(&mut batch)?;
    Ok(legal.into_iter().zip(batch.evaluation(0).probabilities()).collect())
}
