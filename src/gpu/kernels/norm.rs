//! Batch normalisation for training, fused with the skip connection and the ReLU; and the gradient of a plain bias.
//!
//! A sum over the batch takes two launches. In the first, each cube adds up a run of cells for some channels. In the
//! second, one cube for those channels adds up the runs.

use cubecl::prelude::*;

use super::sums::cube_sum;
use super::{Float4, LANES, UNITS, cube_size, floor, rectify};
use crate::gpu::context::{Buffer, Context, F32};
use crate::nn::graph::NORM_EPSILON;

/// The vectors of channels that one cube handles. Its threads read 128 bytes side by side.
const GROUP: usize = 8;

/// The threads of a cube that handle the same channels.
const SHARERS: usize = UNITS / GROUP;

/// The cells that one cube of the first launch adds up.
const RUN: usize = 256;

/// A number for each channel in each.
pub struct NormParameters {
    pub scale: Buffer,
    pub shift: Buffer,
    /// Those of the batch, which the forward pass writes.
    pub mean: Buffer,
    pub variance: Buffer,
}

/// Where the backward pass writes.
pub struct NormGradients {
    pub scale: Buffer,
    pub shift: Buffer,
}

#[derive(CubeLaunch, CubeType)]
pub struct Statistics {
    mean: Box<[Float4]>,
    variance: Box<[Float4]>,
}

#[cube]
impl Statistics {
    fn inverse_deviation(&self, channel: usize) -> Float4 {
        Float4::new(1.0) / (self.variance[channel] + Float4::new(NORM_EPSILON)).sqrt()
    }

    fn normalise(&self, x: Float4, channel: usize) -> Float4 {
        (x - self.mean[channel]) * self.inverse_deviation(channel)
    }
}

/// The vector of channels that this thread handles. It may lie beyond the last.
#[cube]
fn own_channel() -> usize {
    CUBE_POS_Y as usize * GROUP + UNIT_POS as usize % GROUP
}

/// Which of the [`SHARERS`] this thread is.
#[cube]
fn own_share() -> usize {
    UNIT_POS as usize / GROUP
}

/// Adds up two terms over the cube, and writes the sums to `runs`, `[run, 2, channel]`.
#[cube]
fn write_run(first: Float4, second: Float4, runs: &mut [Float4], channels: usize) {
    let first = cube_sum(first, GROUP, UNITS);
    let second = cube_sum(second, GROUP, UNITS);
    if own_share() == 0 && own_channel() < channels {
        let at = CUBE_POS_X as usize * 2 * channels + own_channel();
        runs[at] = first;
        runs[at + channels] = second;
    }
}

/// The total over all `runs` of the first or the second of their sums.
#[cube]
fn total(runs: &[Float4], which: usize, channels: usize) -> Float4 {
    let mut sum = Float4::new(0.0);
    if own_channel() < channels {
        let first = (own_share() * 2 + which) * channels + own_channel();
        for at in range_stepped(first, runs.len(), channels * comptime![2 * SHARERS]) {
            sum += runs[at];
        }
    }
    cube_sum(sum, GROUP, UNITS)
}

/// The moments are taken about the first cell, so that a large mean does not drown the variance.
#[cube(launch)]
fn sum_moments(x: &[Float4], runs: &mut [Float4], channels: usize) {
    let start = CUBE_POS_X as usize * RUN;
    let mut sum = Float4::new(0.0);
    let mut squares = Float4::new(0.0);
    if own_channel() < channels {
        for cell in range_stepped(start + own_share(), min(start + RUN, x.len() / channels), SHARERS) {
            let deviation = x[cell * channels + own_channel()] - x[own_channel()];
            sum += deviation;
            squares += deviation * deviation;
        }
    }
    write_run(sum, squares, runs, channels);
}

#[cube(launch)]
fn finish_moments(x: &[Float4], runs: &[Float4], mut statistics: Statistics, channels: usize) {
    let cells = Float4::new(f32::cast_from(x.len() / channels));
    let offset = total(runs, 0, channels) / cells;
    let mean_square = total(runs, 1, channels) / cells;
    if own_share() == 0 && own_channel() < channels {
        statistics.mean[own_channel()] = x[own_channel()] + offset;
        statistics.variance[own_channel()] = rectify(mean_square - offset * offset, 0.0);
    }
}

#[cube(launch)]
fn normalise(
    x: &[Float4],
    statistics: Statistics,
    scale: &[Float4],
    shift: &[Float4],
    skip: &[Float4],
    y: &mut [Float4],
    has_skip: u32,
    floor: f32,
) {
    if ABSOLUTE_POS < y.len() {
        let channel = ABSOLUTE_POS % scale.len();
        let mut sum = statistics.normalise(x[ABSOLUTE_POS], channel) * scale[channel] + shift[channel];
        if has_skip != 0 {
            sum += skip[ABSOLUTE_POS];
        }
        y[ABSOLUTE_POS] = rectify(sum, floor);
    }
}

/// Writes `g`, the gradient `dy` behind the ReLU, and sums `g` and, with batch norm, `g` times the normalised `x`.
#[cube(launch)]
fn unrectify(
    dy: &[Float4],
    y: &[Float4],
    x: &[Float4],
    statistics: Statistics,
    g: &mut [Float4],
    runs: &mut [Float4],
    channels: usize,
    has_norm: u32,
    floor: f32,
) {
    let start = CUBE_POS_X as usize * RUN;
    let mut sum = Float4::new(0.0);
    let mut products = Float4::new(0.0);
    if own_channel() < channels {
        for cell in range_stepped(start + own_share(), min(start + RUN, y.len() / channels), SHARERS) {
            let at = cell * channels + own_channel();
            let passed = select_many(y[at].greater_than(&Float4::new(floor)), dy[at], Float4::new(0.0));
            g[at] = passed;
            sum += passed;
            if has_norm != 0 {
                products += passed * statistics.normalise(x[at], own_channel());
            }
        }
    }
    write_run(sum, products, runs, channels);
}

#[cube(launch)]
fn finish_gradients(runs: &[Float4], shift: &mut [Float4], scale: &mut [Float4], has_norm: u32) {
    let channels = shift.len();
    let sum = total(runs, 0, channels);
    let products = total(runs, 1, channels);
    if own_share() == 0 && own_channel() < channels {
        shift[own_channel()] = sum;
        if has_norm != 0 {
            scale[own_channel()] = products;
        }
    }
}

/// Ioffe and Szegedy (2015), section 3.
#[cube(launch)]
fn unnormalise(
    g: &[Float4],
    x: &[Float4],
    statistics: Statistics,
    scale: &[Float4],
    scale_gradient: &[Float4],
    shift_gradient: &[Float4],
    dx: &mut [Float4],
) {
    if ABSOLUTE_POS < dx.len() {
        let channel = ABSOLUTE_POS % scale.len();
        let cells = Float4::new(f32::cast_from(dx.len() / scale.len()));
        let normalised = statistics.normalise(x[ABSOLUTE_POS], channel);
        let explained = (shift_gradient[channel] + normalised * scale_gradient[channel]) / cells;
        dx[ABSOLUTE_POS] = (g[ABSOLUTE_POS] - explained) * scale[channel] * statistics.inverse_deviation(channel);
    }
}

impl NormParameters {
    fn statistics(&self) -> StatisticsLaunch {
        StatisticsLaunch::new(self.mean.arg(), self.variance.arg())
    }
}

/// The buffer between the two launches of a sum, and the cubes of each.
struct Reduction {
    runs: Buffer,
    /// In vectors.
    channels: usize,
    first: CubeCount,
    second: CubeCount,
}

impl Context {
    /// Normalises `x` with the batch's own statistics, adds `skip` and rectifies.
    pub fn normalise(&self, x: &Buffer, norm: &NormParameters, skip: Option<&Buffer>, relu: bool) -> Buffer {
        let Reduction { runs, channels, first, second } = self.reduction(x, norm.scale.len());
        sum_moments::launch(self.launcher(), first, cube_size(), x.arg(), runs.arg(), channels);
        finish_moments::launch(self.launcher(), second, cube_size(), x.arg(), runs.arg(), norm.statistics(), channels);
        let y = self.empty_like(x);
        normalise::launch(
            self.launcher(),
            self.each_vector(&y),
            cube_size(),
            x.arg(),
            norm.statistics(),
            norm.scale.arg(),
            norm.shift.arg(),
            self.arg_or_nothing(skip),
            y.arg(),
            skip.is_some().into(),
            floor(relu),
        );
        y
    }

    /// For a layer with the output `y`, whose batch `norm` had the input `x`: writes the parameters' gradients, and
    /// returns those of `x` and of the skip connection.
    pub fn norm_gradients(
        &self,
        [x, y, dy]: [&Buffer; 3],
        norm: &NormParameters,
        relu: bool,
        gradients: &NormGradients,
    ) -> [Buffer; 2] {
        let g = self.unrectify(y, dy, relu, &gradients.shift, Some((x, norm, &gradients.scale)));
        let dx = self.empty_like(x);
        unnormalise::launch(
            self.launcher(),
            self.each_vector(&dx),
            cube_size(),
            g.arg(),
            x.arg(),
            norm.statistics(),
            norm.scale.arg(),
            gradients.scale.arg(),
            gradients.shift.arg(),
            dx.arg(),
        );
        [dx, g]
    }

    /// For a layer without batch norm: writes the `gradient` of its bias, and returns `dy` behind its ReLU.
    pub fn bias_gradient(&self, y: &Buffer, dy: &Buffer, relu: bool, gradient: &Buffer) -> Buffer {
        self.unrectify(y, dy, relu, gradient, None)
    }

    fn unrectify(
        &self,
        y: &Buffer,
        dy: &Buffer,
        relu: bool,
        shift_gradient: &Buffer,
        norm: Option<(&Buffer, &NormParameters, &Buffer)>,
    ) -> Buffer {
        let has_norm = norm.is_some().into();
        let nothing = &self.nothing();
        let (x, statistics, scale_gradient) = match norm {
            Some((x, norm, scale_gradient)) => (x, norm.statistics(), scale_gradient),
            None => (nothing, StatisticsLaunch::new(nothing.arg(), nothing.arg()), nothing),
        };
        let Reduction { runs, channels, first, second } = self.reduction(y, shift_gradient.len());
        let g = self.empty_like(y);
        unrectify::launch(
            self.launcher(),
            first,
            cube_size(),
            dy.arg(),
            y.arg(),
            x.arg(),
            statistics,
            g.arg(),
            runs.arg(),
            channels,
            has_norm,
            floor(relu),
        );
        let [shift, scale] = [shift_gradient, scale_gradient].map(Buffer::arg);
        finish_gradients::launch(self.launcher(), second, cube_size(), runs.arg(), shift, scale, has_norm);
        g
    }

    fn reduction(&self, x: &Buffer, channels: usize) -> Reduction {
        let runs = (x.len() / channels).div_ceil(RUN);
        let groups = channels.div_ceil(GROUP * LANES) as u32;
        Reduction {
            runs: self.empty(runs * 2 * channels, F32),
            channels: channels / LANES,
            first: CubeCount::Static(runs as u32, groups, 1),
            second: CubeCount::Static(1, groups, 1),
        }
    }
}
