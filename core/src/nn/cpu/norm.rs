//! Batch normalisation for training, fused with the skip connection and the ReLU after it.
//!
//! With `x̂ = (x − mean) / √(variance + ε)` the output is `max(scale · x̂ + shift + skip, floor)`. Each direction
//! takes two passes over the batch: one for its sums over every channel, one for the result.

use super::conv::floor;
use super::simd::{Isa, Vector, for_lanes, vectorised};
use crate::nn::graph::NORM_EPSILON;

/// Cells that are summed in `f32` before the sums move to `f64`.
const RUN: usize = 64;

/// Two sums for each channel.
#[derive(Clone)]
pub struct Sums([Vec<f64>; 2]);

impl Sums {
    fn new(channels: usize) -> Self {
        Self([vec![0.0; channels], vec![0.0; channels]])
    }

    /// Adds, and zeroes, partial sums.
    fn absorb(&mut self, partial: &mut [f32]) {
        self.0.iter_mut().flatten().zip(partial).for_each(|(sum, more)| *sum += f64::from(std::mem::take(more)));
    }
}

/// The sums of `x` and of `x²`.
pub fn moments(isa: Isa, x: &[f32], channels: usize) -> Sums {
    let (mut sums, mut partial) = (Sums::new(channels), vec![0.0; 2 * channels]);
    for run in x.chunks(RUN * channels) {
        vectorised!(isa, |simd| for_lanes!(simd, at in channels, {
            let (mut sum, mut squares) = (Vector::splat(simd, 0.0), Vector::splat(simd, 0.0));
            for cell in run.chunks_exact(channels) {
                let x = Vector::load(simd, cell, at);
                (sum, squares) = (sum + x, x.mul_add(x, squares));
            }
            sum.store(&mut partial, at);
            squares.store(&mut partial, channels + at);
        }));
        sums.absorb(&mut partial);
    }
    sums
}

/// The normalisation of one batch.
#[derive(Clone, Debug)]
pub struct Norm {
    isa: Isa,
    cells: f64,
    floor: f32,
    pub mean: Vec<f32>,
    pub variance: Vec<f32>,
    /// The output is `gain · x + offset` before the skip connection.
    gain: Vec<f32>,
    offset: Vec<f32>,
}

/// The gradients of a normalisation's parameters, and what the gradient of its input needs from the whole batch.
pub struct NormGradient {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    /// The input's gradient is `gain · g + slope · x + intercept`, with `g` the gradient behind the ReLU.
    slope: Vec<f32>,
    intercept: Vec<f32>,
}

impl Norm {
    pub fn new(isa: Isa, Sums([sum, squares]): Sums, cells: usize, scale: &[f32], shift: &[f32], relu: bool) -> Self {
        let cells = cells as f64;
        let channels = || 0..scale.len();
        let mean: Vec<_> = channels().map(|c| (sum[c] / cells) as f32).collect();
        let variance: Vec<_> =
            channels().map(|c| (squares[c] / cells - (sum[c] / cells).powi(2)).max(0.0) as f32).collect();
        let gain: Vec<_> = channels().map(|c| scale[c] / (variance[c] + NORM_EPSILON).sqrt()).collect();
        let offset = channels().map(|c| shift[c] - gain[c] * mean[c]).collect();
        Self { isa, cells, floor: floor(relu), mean, variance, gain, offset }
    }

    pub fn apply(&self, x: &[f32], skip: Option<&[f32]>, y: &mut [f32]) {
        let (channels, floor) = (self.gain.len(), self.floor);
        let (gain, offset) = (&self.gain[..channels], &self.offset[..channels]);
        let cells = x.chunks_exact(channels).zip(y.chunks_exact_mut(channels));
        vectorised!(self.isa, |simd| for (index, (x, y)) in cells.enumerate() {
            let skip = skip.map(|skip| &skip[index * channels..][..channels]);
            for_lanes!(simd, at in channels, {
                let (gain, offset) = (Vector::load(simd, gain, at), Vector::load(simd, offset, at));
                let mut sum = Vector::load(simd, x, at).mul_add(gain, offset);
                if let Some(skip) = skip {
                    sum = sum + Vector::load(simd, skip, at);
                }
                sum.max(Vector::splat(simd, floor)).store(y, at);
            });
        });
    }

    /// Writes `g`, the gradient `dy` behind the ReLU, and returns the sums of `g` and of `g · (x − mean)`.
    pub fn unrectify(&self, x: &[f32], y: &[f32], dy: &[f32], g: &mut [f32]) -> Sums {
        let (channels, floor) = (self.gain.len(), self.floor);
        let (mut sums, mut partial) = (Sums::new(channels), vec![0.0; 2 * channels]);
        for start in (0..x.len()).step_by(RUN * channels) {
            let (sum, products) = partial.split_at_mut(channels);
            let (products, mean) = (&mut products[..channels], &self.mean[..channels]);
            vectorised!(self.isa, |simd| for cell in (start..x.len()).step_by(channels).take(RUN) {
                let cell = cell..cell + channels;
                let (x, y, dy, g) = (&x[cell.clone()], &y[cell.clone()], &dy[cell.clone()], &mut g[cell]);
                for_lanes!(simd, at in channels, {
                    let (dy, y) = (Vector::load(simd, dy, at), Vector::load(simd, y, at));
                    let passed = dy.where_greater(y, Vector::splat(simd, floor));
                    passed.store(g, at);
                    (passed + Vector::load(simd, sum, at)).store(sum, at);
                    let centred = Vector::load(simd, x, at) - Vector::load(simd, mean, at);
                    passed.mul_add(centred, Vector::load(simd, products, at)).store(products, at);
                });
            });
            sums.absorb(&mut partial);
        }
        sums
    }

    /// Ioffe and Szegedy (2015), section 3, from the sums of [`Self::unrectify`] over the whole batch.
    pub fn gradient(&self, Sums([sum, products]): Sums) -> NormGradient {
        let channels = || 0..self.gain.len();
        let spread = |c: usize| f64::from(self.variance[c] + NORM_EPSILON);
        let slope: Vec<_> = channels().map(|c| -self.gain[c] * (products[c] / spread(c) / self.cells) as f32).collect();
        NormGradient {
            scale: channels().map(|c| (products[c] / spread(c).sqrt()) as f32).collect(),
            shift: channels().map(|c| sum[c] as f32).collect(),
            intercept: channels()
                .map(|c| -self.gain[c] * (sum[c] / self.cells) as f32 - slope[c] * self.mean[c])
                .collect(),
            slope,
        }
    }

    pub fn input_gradient(&self, gradient: &NormGradient, x: &[f32], g: &[f32], dx: &mut [f32]) {
        let channels = self.gain.len();
        let (gain, slope, intercept) =
            (&self.gain[..channels], &gradient.slope[..channels], &gradient.intercept[..channels]);
        let cells = x.chunks_exact(channels).zip(g.chunks_exact(channels)).zip(dx.chunks_exact_mut(channels));
        vectorised!(self.isa, |simd| for ((x, g), dx) in cells {
            for_lanes!(simd, at in channels, {
                let (slope, intercept) = (Vector::load(simd, slope, at), Vector::load(simd, intercept, at));
                let line = Vector::load(simd, x, at).mul_add(slope, intercept);
                Vector::load(simd, g, at).mul_add(Vector::load(simd, gain, at), line).store(dx, at);
            });
        });
    }
}
