//! Flex's tensors as the slices that the kernels read and write.

use std::cell::RefCell;

use burn::backend::TensorMetadata;
use burn::backend::flex::FlexTensor;
use burn::tensor::{DType, Shape, TensorData};

thread_local! {
    /// Every tensor that [`write`] has filled on this thread. Writing into one that nobody else holds any more saves
    /// zeroing megabytes of fresh pages, and their faults, in every step.
    static WRITTEN: RefCell<Vec<FlexTensor>> = RefCell::default();
}

/// A tensor of which `fill` overwrites every number.
pub fn write(shape: Shape, fill: impl FnOnce(&mut [f32])) -> FlexTensor {
    let spare = WRITTEN.with_borrow_mut(|written| {
        let place = written.iter().rposition(|tensor| tensor.is_unique() && *tensor.layout().shape() == shape)?;
        Some(written.remove(place))
    });
    let mut tensor = spare.unwrap_or_else(|| FlexTensor::zeros(shape, DType::F32));
    fill(tensor.storage_mut());
    WRITTEN.with_borrow_mut(|written| written.push(tensor.clone()));
    tensor
}

/// A tensor in fresh memory, for `numbers` that outlive a step.
pub fn collect(shape: Shape, numbers: impl Iterator<Item = f32>) -> FlexTensor {
    FlexTensor::from_data(TensorData::new(numbers.collect(), shape))
}

/// A tensor whose [`numbers`] can be read. A slice of a vector is not copied, as it would be by Flex.
pub fn contiguous(tensor: &FlexTensor) -> FlexTensor {
    if tensor.is_contiguous() { tensor.clone() } else { tensor.to_contiguous() }
}

pub fn numbers(tensor: &FlexTensor) -> &[f32] {
    tensor.as_slice().expect("the tensor has been made contiguous")
}

/// The numbers of a gradient to which a kernel adds. A gradient that has not begun is all zeros, shaped `like` this.
pub fn sums<'a>(gradient: &'a mut Option<FlexTensor>, like: &FlexTensor) -> &'a mut [f32] {
    let begun = gradient.take().map(|gradient| gradient.to_contiguous());
    gradient.insert(begun.unwrap_or_else(|| FlexTensor::zeros(like.shape(), DType::F32))).storage_mut()
}
