//! Showing a network the board turned or mirrored.

use std::sync::Arc;

use super::{Batch, Evaluation, Evaluator, Request, Wdl, first_best};
use crate::Result;
use crate::game::Symmetry;

/// Under which of the board's symmetries a network is shown a position. Number 0 is the identity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Fixed(usize),
    Random,
    /// The mean of the values, and of the probabilities, under all.
    Average,
    /// The one under which the value is greatest.
    BestValue,
    /// The one under which the likeliest move is likeliest.
    BestProbability,
}

/// A network under a [`View`]. Its batches must come in the network's own encoding.
pub struct Symmetric {
    pub network: Arc<dyn Evaluator>,
    pub view: View,
    /// The identity first.
    pub symmetries: Vec<Symmetry>,
}

impl Evaluator for Symmetric {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        let mut images = Batch::with_encoding(batch.encoding());
        for request in batch.requests() {
            self.shown(request.seed).iter().for_each(|symmetry| images.push_image(&request, symmetry));
        }
        self.network.evaluate(&mut images)?;
        let mut evaluations = images.evaluations();
        for request in batch.requests() {
            let own: Vec<_> = evaluations.by_ref().take(self.shown(request.seed).len()).collect();
            self.combine(&own, request);
        }
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        self.network.batch_size().map(|size| (size / self.shown(0).len()).max(1))
    }
}

impl Symmetric {
    fn shown(&self, seed: u64) -> &[Symmetry] {
        match self.view {
            View::Fixed(number) => std::slice::from_ref(&self.symmetries[number]),
            View::Random => std::slice::from_ref(&self.symmetries[(seed % self.symmetries.len() as u64) as usize]),
            View::Average | View::BestValue | View::BestProbability => &self.symmetries,
        }
    }

    fn combine(&self, evaluations: &[Evaluation<'_>], request: Request<'_>) {
        let top_probability = |evaluation: &&Evaluation<'_>| evaluation.probabilities().into_iter().fold(0.0, f32::max);
        let chosen = match self.view {
            View::Fixed(_) | View::Random => evaluations.first(),
            View::BestValue => {
                first_best(evaluations, |evaluation| (evaluation.returns.first().copied(), evaluation.wdl.value()))
            }
            View::BestProbability => first_best(evaluations, top_probability),
            View::Average => return average(evaluations, request),
        };
        request.answer(*chosen.expect("the identity is always there"));
    }
}

fn average(evaluations: &[Evaluation<'_>], request: Request<'_>) {
    let mut sums = vec![f32::MIN_POSITIVE; request.logits.len()];
    for evaluation in evaluations {
        sums.iter_mut().zip(evaluation.probabilities()).for_each(|(sum, probability)| *sum += probability);
    }
    request.logits.iter_mut().zip(sums).for_each(|(logit, sum)| *logit = sum.ln());

    let mean = |part: fn(Wdl) -> f32| {
        evaluations.iter().map(|evaluation| part(evaluation.wdl)).sum::<f32>() / evaluations.len() as f32
    };
    *request.wdl = Wdl { win: mean(|wdl| wdl.win), draw: mean(|wdl| wdl.draw), loss: mean(|wdl| wdl.loss) };
    for (seat, mean) in request.returns.iter_mut().enumerate() {
        *mean = evaluations.iter().map(|evaluation| evaluation.returns[seat]).sum::<f32>() / evaluations.len() as f32;
    }
    let leads: Option<f32> = evaluations.iter().map(|evaluation| evaluation.lead).sum();
    *request.lead = leads.map(|sum| sum / evaluations.len() as f32);
}
