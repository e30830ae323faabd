//! A convolution of any size, as the product of an image's patches and the weights.

use pulp::Simd;

use super::conv::{ConvShape, Finish, Scratch, floor};
use super::gemm::{Matrix, Table, Write, gemm};
use super::simd::{Buffer, Isa, Vector, for_lanes, vectorised};

pub struct Direct {
    isa: Isa,
    patches: Patches,
    weights: Buffer,
}

impl Direct {
    pub fn new(isa: Isa, shape: ConvShape, weights: &[f32]) -> Self {
        Self { isa, patches: Patches::new(shape), weights: Buffer::from_slice(weights) }
    }

    pub(super) fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish<'_>, scratch: &mut Scratch) {
        let (shape, weights) = (self.patches.shape, self.weights.as_slice());
        if shape.size == 1 {
            gemm(self.isa, cells(shape, input), weights, shape.outputs, output, Write::Over);
        } else {
            self.patches.of_each(input, scratch, |image, patches| {
                gemm(self.isa, patches, weights, shape.outputs, &mut output[image * shape.output_len()..], Write::Over);
            });
        }
        if finish.bias.is_some() || finish.skip.is_some() || finish.relu {
            vectorised!(self.isa, |simd| finish_cells(simd, output, shape.outputs, finish));
        }
    }

    pub(super) fn weight_gradient(
        isa: Isa,
        shape: ConvShape,
        input: &[f32],
        output_gradient: &[f32],
        scratch: &mut Scratch,
    ) -> Vec<f32> {
        let mut sums = vec![0.0; shape.weights_len()];
        if shape.size == 1 {
            gemm(isa, cells(shape, input).transposed(), output_gradient, shape.outputs, &mut sums, Write::Over);
        } else {
            Patches::new(shape).of_each(input, scratch, |image, patches| {
                let gradient = &output_gradient[image * shape.output_len()..];
                gemm(isa, patches.transposed(), gradient, shape.outputs, &mut sums, Write::Add);
            });
        }
        sums
    }
}

/// The cells of all images as rows, which are the patches of a 1×1 kernel.
fn cells(shape: ConvShape, images: &[f32]) -> Matrix<'_, super::gemm::Strided> {
    Matrix::row_major(images, images.len() / shape.inputs, shape.inputs)
}

/// Where each cell's patch starts in a padded image, and where each number of a patch lies from there.
struct Patches {
    shape: ConvShape,
    starts: Table,
    taps: Table,
}

impl Patches {
    fn new(shape: ConvShape) -> Self {
        let row = (shape.width + shape.size - 1) * shape.inputs;
        let starts = (0..shape.height).flat_map(|y| (0..shape.width).map(move |x| y * row + x * shape.inputs));
        let taps = (0..shape.size).flat_map(|y| y * row..y * row + shape.size * shape.inputs);
        Self { shape, starts: starts.collect(), taps: taps.collect() }
    }

    fn of_each(&self, images: &[f32], scratch: &mut Scratch, mut visit: impl FnMut(usize, Matrix<'_, &Table>)) {
        let shape = self.shape;
        let (height, width) = (shape.height + shape.size - 1, shape.width + shape.size - 1);
        let padded = scratch.padded.with_len(height * width * shape.inputs);
        padded.fill(0.0);
        for (index, image) in images.chunks_exact(shape.input_len()).enumerate() {
            shape.pad(image, padded, width);
            visit(index, Matrix { numbers: padded, rows: &self.starts, columns: &self.taps });
        }
    }
}

#[inline(always)]
fn finish_cells<S: Simd>(simd: S, output: &mut [f32], channels: usize, finish: Finish<'_>) {
    let floor = floor(finish.relu);
    for (index, cell) in output.chunks_exact_mut(channels).enumerate() {
        for_lanes!(simd, at in channels, {
            let mut sum = Vector::load(simd, cell, at);
            if let Some(bias) = finish.bias {
                sum = sum + Vector::load(simd, bias, at);
            }
            if let Some(skip) = finish.skip {
                sum = sum + Vector::load(simd, skip, index * channels + at);
            }
            sum.max(Vector::splat(simd, floor)).store(cell, at);
        });
    }
}
