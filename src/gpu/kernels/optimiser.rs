//! The rules of `train::rule`, each applied to a whole group of parameters and fused with their moving average.

use cubecl::prelude::*;

use super::sums::cube_sum;
use super::{Float4, LANES, UNITS, cube_size};
use crate::gpu::context::{Buffer, Context, F32};

/// A group of parameters, laid end to end.
pub struct Trained {
    pub live: Buffer,
    pub ema: Buffer,
}

/// The weights become `keep · weights − rate · direction`, and their average moves by `ema_weight` towards them.
#[derive(Clone, Copy)]
pub struct Descent {
    pub keep: f32,
    pub rate: f32,
    pub ema_weight: f32,
}

#[derive(Clone, Copy, CubeLaunch, CubeType)]
pub struct AdamStep {
    /// The factor of the weights in the gradient.
    pub l2: f32,
    /// The weights of this gradient in the mean and in the mean square.
    pub mean_weight: f32,
    pub square_weight: f32,
    /// The factors that remove their bias towards zero.
    pub mean_correction: f32,
    pub square_correction: f32,
    pub epsilon: f32,
}

pub struct MuonStep {
    pub momentum: f32,
    /// The rows and columns of each matrix.
    pub shape: [usize; 2],
    /// The numbers from one matrix of the group to the next.
    pub stride: usize,
    /// Added to the norm by which a matrix is divided.
    pub epsilon: f32,
    pub iterations: usize,
    /// Those of `X`, `X·XᵀX` and `X·(XᵀX)²` in an iteration.
    pub coefficients: [f32; 3],
}

#[derive(CubeLaunch, CubeType)]
pub struct Update {
    live: Box<[Float4]>,
    ema: Box<[Float4]>,
    keep: f32,
    rate: f32,
    ema_weight: f32,
}

#[cube]
impl Update {
    fn apply(&mut self, at: usize, direction: Float4) {
        let weights = self.live[at] * Float4::new(self.keep) - direction * Float4::new(self.rate);
        self.live[at] = weights;
        self.ema[at] = blend(self.ema[at], weights, self.ema_weight);
    }
}

#[cube]
fn blend(old: Float4, new: Float4, fraction: f32) -> Float4 {
    old * Float4::new(1.0 - fraction) + new * Float4::new(fraction)
}

#[cube(launch)]
fn adam(mut update: Update, gradients: &[Float4], means: &mut [Float4], squares: &mut [Float4], step: AdamStep) {
    let at = ABSOLUTE_POS;
    if at < gradients.len() {
        let gradient = gradients[at] + update.live[at] * Float4::new(step.l2);
        let mean = blend(means[at], gradient, step.mean_weight);
        let square = blend(squares[at], gradient * gradient, step.square_weight);
        means[at] = mean;
        squares[at] = square;
        let deviation = (square * Float4::new(step.square_correction)).sqrt() + Float4::new(step.epsilon);
        update.apply(at, mean * Float4::new(step.mean_correction) / deviation);
    }
}

/// Each run of `len` directions belongs to weights that lie a `stride` after those of the run before.
#[cube(launch)]
fn descend(mut update: Update, directions: &[Float4], len: usize, stride: usize) {
    if ABSOLUTE_POS < directions.len() {
        update.apply(ABSOLUTE_POS / len * stride + ABSOLUTE_POS % len, directions[ABSOLUTE_POS]);
    }
}

/// A cube handles a matrix. It updates the momentum, and writes Nesterov's direction divided by its norm.
#[cube(launch)]
fn nesterov(
    gradients: &[Float4],
    momenta: &mut [Float4],
    directions: &mut [Float4],
    len: usize,
    stride: usize,
    momentum: f32,
    epsilon: f32,
) {
    let matrix = CUBE_POS_X as usize;
    let mut own_squares = Float4::new(0.0);
    for place in range_stepped(UNIT_POS as usize, len, UNITS) {
        let at = matrix * stride + place;
        let velocity = momenta[at] * Float4::new(momentum) + gradients[at];
        let direction = gradients[at] + velocity * Float4::new(momentum);
        momenta[at] = velocity;
        directions[matrix * len + place] = direction;
        own_squares += direction * direction;
    }
    let squares = cube_sum(own_squares, 1usize, UNITS);
    let norm = squares.dot(Float4::new(1.0)).sqrt();
    for place in range_stepped(UNIT_POS as usize, len, UNITS) {
        directions[matrix * len + place] /= Float4::new(norm + epsilon);
    }
}

impl Trained {
    fn update(&self, descent: Descent) -> UpdateLaunch {
        UpdateLaunch::new(self.live.arg(), self.ema.arg(), descent.keep, descent.rate, descent.ema_weight)
    }
}

impl Context {
    pub fn descend(&self, weights: &Trained, descent: Descent, directions: &Buffer) {
        let len = directions.len() / LANES;
        let cubes = self.each_vector(directions);
        descend::launch(self.launcher(), cubes, cube_size(), weights.update(descent), directions.arg(), len, len);
    }

    pub fn adam(&self, weights: &Trained, descent: Descent, gradients: &Buffer, memory: [&Buffer; 2], step: AdamStep) {
        let AdamStep { l2, mean_weight, square_weight, mean_correction, square_correction, epsilon } = step;
        let step = AdamStepLaunch::new(l2, mean_weight, square_weight, mean_correction, square_correction, epsilon);
        let [means, squares] = memory.map(Buffer::arg);
        let cubes = self.each_vector(gradients);
        let update = weights.update(descent);
        adam::launch(self.launcher(), cubes, cube_size(), update, gradients.arg(), means, squares, step);
    }

    pub fn muon(&self, weights: &Trained, descent: Descent, gradients: &Buffer, momenta: &Buffer, step: &MuonStep) {
        let [rows, columns] = step.shape;
        let count = gradients.len() / step.stride;
        let len = rows * columns / LANES;
        let stride = step.stride / LANES;
        let mut x = self.empty(count * rows * columns, F32);
        nesterov::launch(
            self.launcher(),
            CubeCount::Static(count as u32, 1, 1),
            cube_size(),
            gradients.arg(),
            momenta.arg(),
            x.arg(),
            len,
            stride,
            step.momentum,
            step.epsilon,
        );
        let [linear, cubic, quintic] = step.coefficients;
        for _ in 0..step.iterations {
            let gram = self.gram(&x, step.shape);
            let polynomial = self.times_square(&gram, &gram, [columns, columns], [quintic, cubic]);
            x = self.times_square(&x, &polynomial, step.shape, [1.0, linear]);
        }
        let cubes = self.each_vector(&x);
        descend::launch(self.launcher(), cubes, cube_size(), weights.update(descent), x.arg(), len, stride);
    }
}
