//! The boundary between search and the network: positions in, policy and value out.

mod cache;

pub use cache::Cache;

use crate::Result;
use crate::game::{Encoding, Position, Symmetry};

/// Anything that judges positions in batches. A position's output does not depend on its batch-mates.
pub trait Evaluator: Send + Sync {
    /// Fills in the outputs of every position in `batch`.
    fn evaluate(&self, batch: &mut Batch) -> Result<()>;
}

/// What an [`Evaluator`] thinks of one position.
#[derive(Clone, Copy)]
pub struct Evaluation<'a> {
    /// One for every action, legal or not.
    pub logits: &'a [f32],
    /// The mover's expected result, from −1 to 1.
    pub value: f32,
}

/// Encoded positions and their outputs. Clearing it keeps its memory.
#[derive(Clone)]
pub struct Batch {
    encoding: Encoding,
    keys: Vec<Option<u64>>,
    inputs: Vec<f32>,
    logits: Vec<f32>,
    values: Vec<f32>,
}

impl Batch {
    pub fn new(encoding: impl Into<Encoding>) -> Self {
        Self { encoding: encoding.into(), keys: Vec::new(), inputs: Vec::new(), logits: Vec::new(), values: Vec::new() }
    }

    pub fn of<'a>(encoding: impl Into<Encoding>, positions: impl IntoIterator<Item = &'a Position>) -> Self {
        let mut batch = Self::new(encoding);
        positions.into_iter().for_each(|position| batch.push(position));
        batch
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn clear(&mut self) {
        self.keys.clear();
        self.resize(0);
    }

    pub fn push(&mut self, position: &Position) {
        let start = self.inputs.len();
        self.resize(self.len() + 1);
        self.keys.push(self.encoding.key(position));
        self.encoding.encode(position, &mut self.inputs[start..]);
    }

    /// Pushes what a `symmetry` makes of a position. The outputs are those of the image.
    pub fn push_image(&mut self, position: &Position, symmetry: &Symmetry) {
        let start = self.inputs.len();
        self.push(position);
        let input = self.inputs[start..].to_vec();
        self.encoding.permute(symmetry, &input, &mut self.inputs[start..]);
        self.keys.last_mut().into_iter().for_each(|key| *key = None);
    }

    /// The inputs `[position, plane, y, x]`, and room for the logits `[position, action]` and the values.
    pub fn parts(&mut self) -> (&[f32], &mut [f32], &mut [f32]) {
        (&self.inputs, &mut self.logits, &mut self.values)
    }

    pub fn evaluations(&self) -> impl Iterator<Item = Evaluation<'_>> {
        self.logits
            .chunks_exact(self.encoding.shape().actions())
            .zip(&self.values)
            .map(|(logits, &value)| Evaluation { logits, value })
    }

    fn resize(&mut self, len: usize) {
        self.inputs.resize(len * self.encoding.shape().inputs(), 0.0);
        self.logits.resize(len * self.encoding.shape().actions(), 0.0);
        self.values.resize(len, 0.0);
    }
}

/// Turns logits into probabilities in place. The greatest gets the weight 1, so the sum is never zero.
pub fn softmax(numbers: &mut [f32]) {
    let greatest = numbers.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    numbers.iter_mut().for_each(|number| *number = (*number - greatest).exp());
    let scale = numbers.iter().sum::<f32>().recip();
    numbers.iter_mut().for_each(|number| *number *= scale);
}

/// The first of the `items` with the greatest `score`.
pub fn first_best<T, S: PartialOrd>(items: impl IntoIterator<Item = T>, mut score: impl FnMut(&T) -> S) -> Option<T> {
    let scored = items.into_iter().map(|item| (score(&item), item));
    scored.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|(_, item)| item)
}

/// An evaluator for tests that knows nothing: equal logits and the value 0.
#[cfg(test)]
pub struct Ignorant;

#[cfg(test)]
impl Evaluator for Ignorant {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        batch.logits.fill(0.0);
        batch.values.fill(0.0);
        Ok(())
    }
}
