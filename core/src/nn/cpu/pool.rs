//! Pooling, and the bias that brings what has been pooled back to the cells.

use super::simd::{Isa, Vector, for_lanes, vectorised};
use crate::nn::graph::Node;

/// The maximum of each 2×2 square of images that are shaped like `source`.
pub fn max_pool(source: &Node, images: &[f32], halved: &mut [f32]) {
    let (channels, row) = (source.channels, source.width * source.channels);
    let row_pairs = images.chunks_exact(source.len()).flat_map(|image| image.chunks_exact(2 * row));
    for (rows, halved) in row_pairs.zip(halved.chunks_exact_mut(source.width / 2 * channels)) {
        for (x, cell) in halved.chunks_exact_mut(channels).enumerate() {
            let [a, b, c, d] = [0, channels, row, row + channels].map(|at| &rows[2 * x * channels + at..][..channels]);
            (0..channels).for_each(|at| cell[at] = a[at].max(b[at]).max(c[at].max(d[at])));
        }
    }
}

/// The mean and then the maximum of every channel over the board: from images `[image, cell, channel]` to `[image, 2 × channel]`.
pub fn pool(isa: Isa, cells: usize, channels: usize, images: &[f32], pooled: &mut [f32]) {
    let pairs = images.chunks_exact(cells * channels).zip(pooled.chunks_exact_mut(2 * channels));
    vectorised!(isa, |simd| for (image, pooled) in pairs {
        for_lanes!(simd, at in channels, {
            let (mut sum, mut greatest) = (Vector::splat(simd, 0.0), Vector::splat(simd, f32::NEG_INFINITY));
            for cell in image.chunks_exact(channels) {
                let x = Vector::load(simd, cell, at);
                (sum, greatest) = (sum + x, greatest.max(x));
            }
            (sum * Vector::splat(simd, 1.0 / cells as f32)).store(pooled, at);
            greatest.store(pooled, channels + at);
        });
    });
}

/// The gradient of [`pool`]'s images. That of a maximum goes to the first cell that has it.
pub fn pool_gradient(
    isa: Isa,
    cells: usize,
    channels: usize,
    images: &[f32],
    pooled: &[f32],
    gradient: &[f32],
    result: &mut [f32],
) {
    let outputs = pooled.chunks_exact(2 * channels).zip(gradient.chunks_exact(2 * channels));
    let inputs = images.chunks_exact(cells * channels).zip(result.chunks_exact_mut(cells * channels));
    vectorised!(isa, |simd| for ((image, result), (pooled, gradient)) in inputs.zip(outputs) {
        for_lanes!(simd, at in channels, {
            let share = Vector::load(simd, gradient, at) * Vector::splat(simd, 1.0 / cells as f32);
            let greatest = Vector::load(simd, pooled, channels + at);
            let mut unclaimed = Vector::load(simd, gradient, channels + at);
            for (cell, result) in image.chunks_exact(channels).zip(result.chunks_exact_mut(channels)) {
                let left = unclaimed.where_greater(greatest, Vector::load(simd, cell, at));
                (share + (unclaimed - left)).store(result, at);
                unclaimed = left;
            }
        });
    });
}

/// Adds each image's bias, `[image, channel]`, to all of its cells.
pub fn add_bias(isa: Isa, channels: usize, images: &[f32], biases: &[f32], sums: &mut [f32]) {
    let len = images.len() / (biases.len() / channels);
    let pairs = images.chunks_exact(len).zip(sums.chunks_exact_mut(len));
    vectorised!(isa, |simd| for ((image, sum), bias) in pairs.zip(biases.chunks_exact(channels)) {
        for (cell, sum) in image.chunks_exact(channels).zip(sum.chunks_exact_mut(channels)) {
            for_lanes!(simd, at in channels, {
                (Vector::load(simd, cell, at) + Vector::load(simd, bias, at)).store(sum, at);
            });
        }
    });
}

/// The gradient of [`add_bias`]'s biases: the sum of each channel over the board.
pub fn bias_gradient(isa: Isa, channels: usize, gradient: &[f32], result: &mut [f32]) {
    let len = gradient.len() / (result.len() / channels);
    vectorised!(isa, |simd| for (image, result) in gradient.chunks_exact(len).zip(result.chunks_exact_mut(channels)) {
        for_lanes!(simd, at in channels, {
            let mut sum = Vector::splat(simd, 0.0);
            for cell in image.chunks_exact(channels) {
                sum = sum + Vector::load(simd, cell, at);
            }
            sum.store(result, at);
        });
    });
}
