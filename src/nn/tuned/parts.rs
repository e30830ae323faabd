//! A batch is cut into one part for each thread, and the parts' sums are added in order. The result therefore depends
//! on the number of threads, but not on which thread does what.

use std::cell::RefCell;
use std::ops::Range;

use burn::backend::TensorMetadata;
use burn::backend::flex::FlexTensor;
use burn::tensor::{DType, Shape, TensorData};
use rayon::prelude::*;

/// The images of a batch that one task handles.
pub struct Part {
    images: Range<usize>,
    batch: usize,
}

impl Part {
    fn size(batch: usize) -> usize {
        batch.div_ceil(rayon::current_num_threads())
    }

    pub fn all(batch: usize) -> impl IndexedParallelIterator<Item = Self> {
        let size = Self::size(batch);
        (0..batch)
            .into_par_iter()
            .step_by(size)
            .map(move |first| Self { images: first..batch.min(first + size), batch })
    }

    /// This part of any tensor whose first axis is the batch.
    pub fn of<'a>(&self, numbers: &'a [f32]) -> &'a [f32] {
        let len = numbers.len() / self.batch;
        &numbers[self.images.start * len..self.images.end * len]
    }
}

thread_local! {
    /// Every tensor that the kernels have written on this thread. Writing into one that nobody else holds any more
    /// saves zeroing megabytes of fresh pages, and their faults, in every step.
    static WRITTEN: RefCell<Vec<FlexTensor>> = RefCell::default();
}

/// A tensor of which `write` fills each part, in parallel, and what `write` returned for each.
pub fn write_in_parts<T: Send>(shape: Shape, write: impl Fn(Part, &mut [f32]) -> T + Sync) -> (FlexTensor, Vec<T>) {
    let spare = WRITTEN.with_borrow_mut(|written| {
        let place = written.iter().rposition(|tensor| tensor.is_unique() && tensor.shape() == shape)?;
        Some(written.remove(place))
    });
    let mut tensor = spare.unwrap_or_else(|| FlexTensor::zeros(shape.clone(), DType::F32));
    let batch = shape[0];
    let parts = tensor.storage_mut().par_chunks_mut(Part::size(batch) * (shape.num_elements() / batch));
    let results = Part::all(batch).zip(parts).map(|(part, numbers)| write(part, numbers)).collect();
    WRITTEN.with_borrow_mut(|written| written.push(tensor.clone()));
    (tensor, results)
}

pub fn add(left: &FlexTensor, right: &FlexTensor) -> FlexTensor {
    let (sum, _) = write_in_parts(left.shape(), |part, sum| {
        let pairs = part.of(numbers(left)).iter().zip(part.of(numbers(right)));
        sum.iter_mut().zip(pairs).for_each(|(sum, (left, right))| *sum = left + right);
    });
    sum
}

pub fn numbers(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("the tensor has been made contiguous")
}

pub fn vector(numbers: Vec<f32>) -> FlexTensor {
    let len = numbers.len();
    FlexTensor::from_data(TensorData::new(numbers, [len]))
}
