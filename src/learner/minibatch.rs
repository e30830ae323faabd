//! A batch of samples on the learner's device.

use std::ops::Range;
use std::sync::Arc;

use burn::tensor::Tensor;

use crate::game::Shape;
use crate::nn::forward::upload;
use crate::nn::operations::Kernels;
use crate::replay::Samples;

/// Batch norm measures each part of a batch by itself, and fewer samples would make its statistics noisy.
const LEAST_PART: usize = 8;

pub struct Minibatch {
    /// One for each thread that takes samples forwards and backwards.
    pub(super) parts: Vec<Part>,
    /// The last field, since the device must outlive its tensors.
    _kernels: Arc<dyn Kernels>,
}

/// The fields of [`Samples`] that training reads.
pub struct Part {
    /// `[sample, y, x, plane]`
    pub planes: Tensor<4>,
    pub legal: Tensor<2>,
    pub policy: Tensor<2>,
    /// The `wdl` or the `returns`, whichever the game has.
    pub value: Tensor<2>,
    pub ownership: Option<Tensor<2>>,
    pub score: Option<Tensor<2>>,
}

/// Packs and uploads batches for a learner, on any thread.
#[derive(Clone)]
pub struct Loader {
    pub(super) shape: Shape,
    pub(super) kernels: Arc<dyn Kernels>,
}

impl Minibatch {
    pub(super) fn len(&self) -> usize {
        self.parts.iter().map(Part::len).sum()
    }
}

impl Part {
    pub fn len(&self) -> usize {
        self.planes.dims()[0]
    }

    pub fn zeros_like(&self) -> Self {
        Self {
            planes: self.planes.zeros_like(),
            legal: self.legal.zeros_like(),
            policy: self.policy.zeros_like(),
            value: self.value.zeros_like(),
            ownership: self.ownership.as_ref().map(Tensor::zeros_like),
            score: self.score.as_ref().map(Tensor::zeros_like),
        }
    }

    /// A view of each field.
    pub fn flat_tensors(&self) -> impl Iterator<Item = Tensor<1>> {
        let Self { planes, legal, policy, value, ownership, score } = self;
        let targets = [legal, policy, value].into_iter().chain(ownership).chain(score);
        [planes.clone().flatten(0, 3)].into_iter().chain(targets.map(|rows| rows.clone().flatten(0, 1)))
    }
}

impl Loader {
    pub fn load(&self, samples: &Samples) -> Minibatch {
        let count = samples.planes.len() / self.shape.inputs();
        let parts = parts(count, self.kernels.threads());
        let part = |index: usize| self.part(samples, count, count * index / parts..count * (index + 1) / parts);
        Minibatch { parts: (0..parts).map(part).collect(), _kernels: Arc::clone(&self.kernels) }
    }

    /// The `members` among so many samples.
    fn part<'a>(&self, samples: &'a Samples, count: usize, members: Range<usize>) -> Part {
        let Shape { input_planes, height, width, .. } = self.shape;
        let len = members.len();
        let rows_of = |field: &'a [f32]| {
            let columns = field.len() / count;
            (&field[members.start * columns..members.end * columns], columns)
        };
        let sparse = |field: &'a [f32]| {
            let (rows, columns) = rows_of(field);
            self.kernels.upload_planes(rows, [len, 1, 1, columns]).reshape([len, columns])
        };
        let dense = |field: &'a [f32]| {
            let (rows, columns) = rows_of(field);
            upload(rows, &self.kernels.device()).reshape([len, columns])
        };
        Part {
            planes: self.kernels.upload_planes(rows_of(&samples.planes).0, [len, input_planes, height, width]),
            legal: sparse(&samples.legal),
            policy: sparse(&samples.policy),
            value: dense(if samples.returns.is_empty() { &samples.wdl } else { &samples.returns }),
            ownership: (!samples.ownership.is_empty()).then(|| dense(&samples.ownership)),
            score: (!samples.score.is_empty()).then(|| dense(&samples.score)),
        }
    }
}

/// Into how many parts a batch of this size is cut for so many `threads`.
pub(super) fn parts(batch_size: usize, threads: usize) -> usize {
    (batch_size / LEAST_PART).clamp(1, threads)
}
