//! Batch normalisation for training, fused with the skip connection and the ReLU; and the gradient of a plain bias.
//!
//! A sum over the batch takes two stages. In the first, each cube adds up a run of cells; going forwards, the
//! convolution has done that already. In the second, one cube for each group of channels adds up the runs.

use burn::backend::TensorMetadata;
use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use super::reduce::{SHARERS, groups, own_channel, own_share, sum_over_sharers};
use super::vectors::{Float4, LANES, add_gradient, at_least, floor, read, read_parameter, vector_size, vectors, write};
use super::{cube_size, grid};
use crate::gpu::context::{Context, arg, element, len};
use crate::nn::flat::{Layer, NormPlaces};
use crate::nn::graph::NORM_EPSILON;

/// The cells that one cube handles.
const RUN: usize = 256;

/// The rows of a layer's statistics, each with a number for every channel. The output is `gain · x + offset`.
const MEAN: usize = 0;
const VARIANCE: usize = 1;
const GAIN: usize = 2;
const OFFSET: usize = 3;
const STATISTICS: usize = 4;

/// The rows of the line that the input's gradient has beside `gain · g`, with `g` the gradient behind the ReLU.
const SLOPE: usize = 0;
const INTERCEPT: usize = 1;

/// What batch norm keeps for its backward pass.
pub struct Normalised {
    /// The convolution's sums less the running mean.
    input: CubeTensor,
    statistics: CubeTensor,
}

/// Where a layer's parameters begin in the flat vector.
#[derive(Clone, Copy, CubeLaunch, CubeType)]
pub struct Places {
    pub weights: usize,
    pub bias: usize,
    pub scale: usize,
    pub mean: usize,
    pub variance: usize,
}

pub fn places(layer: &Layer) -> PlacesLaunch {
    let starts = |norm: &NormPlaces| [norm.scale.start, norm.mean.start, norm.variance.start];
    let [scale, mean, variance] = layer.norm.as_ref().map(starts).unwrap_or_default();
    PlacesLaunch::new(layer.weights.start, layer.bias.start, scale, mean, variance)
}

#[cube]
pub fn inverse_deviation(variance: Float4) -> Float4 {
    Float4::new(1.0) / (variance + Float4::new(NORM_EPSILON)).sqrt()
}

/// Where this thread's channels lie in a `row` of whole vectors.
#[cube]
fn own(row: usize, #[comptime] channels: usize) -> usize {
    row * comptime![vectors(channels)] + own_channel() / LANES
}

/// Gives the first sharer the total over all `runs`, `[run, 2, channel]`, of the first or the second of their sums.
#[cube]
fn total(runs: &[Float4], which: usize, #[comptime] channels: usize) -> Float4 {
    let mut sum = Float4::new(0.0);
    if own_channel() < channels {
        let first = own(2 * own_share() + which, channels);
        for at in range_stepped(first, runs.len(), comptime![2 * SHARERS * vectors(channels)]) {
            sum += runs[at];
        }
    }
    sum_over_sharers(sum)
}

/// The first of this thread's cells in its cube's run.
#[cube]
fn first_cell() -> usize {
    CUBE_POS_X as usize * RUN + own_share()
}

#[cube]
fn end_of_run(cells: usize) -> usize {
    min((CUBE_POS_X as usize + 1) * RUN, cells)
}

#[cube(launch)]
fn finish_moments(
    runs: &[Float4],
    parameters: &[f32],
    statistics: &mut [Float4],
    places: Places,
    cells: f32,
    #[comptime] channels: usize,
) {
    let mean = total(runs, 0, channels) / Float4::new(cells);
    let mean_square = total(runs, 1, channels) / Float4::new(cells);
    let channel = own_channel();
    if own_share() == 0 && channel < channels {
        let variance = at_least(mean_square - mean * mean, 0.0);
        let gain = read_parameter(parameters, places.scale, channel, channels) * inverse_deviation(variance);
        statistics[own(MEAN, channels)] = mean;
        statistics[own(VARIANCE, channels)] = variance;
        statistics[own(GAIN, channels)] = gain;
        statistics[own(OFFSET, channels)] = read_parameter(parameters, places.bias, channel, channels) - gain * mean;
    }
}

#[cube(launch)]
fn normalise<E: Float, N: Size>(
    x: &[Vector<E, N>],
    statistics: &[Float4],
    skip: &[Vector<E, N>],
    y: &mut [Vector<E, N>],
    cells: usize,
    has_skip: u32,
    floor: f32,
    #[comptime] channels: usize,
    #[define(E)] _element: ElemType,
) {
    let channel = own_channel();
    if channel < channels {
        let gain = statistics[own(GAIN, channels)];
        let offset = statistics[own(OFFSET, channels)];
        for cell in range_stepped(first_cell(), end_of_run(cells), SHARERS) {
            let mut sum = fma(read(x, cell, channel, channels), gain, offset);
            if has_skip != 0 {
                sum += read(skip, cell, channel, channels);
            }
            write(y, cell, channel, at_least(sum, floor), channels);
        }
    }
}

/// Writes `g`, the gradient `dy` behind the ReLU, and sums `g` and, with batch norm, `g · (x − mean)`.
#[cube(launch)]
fn unrectify<E: Float, N: Size>(
    dy: &[Vector<E, N>],
    y: &[Vector<E, N>],
    x: &[Vector<E, N>],
    statistics: &[Float4],
    g: &mut [Vector<E, N>],
    runs: &mut [Float4],
    cells: usize,
    has_norm: u32,
    floor: f32,
    #[comptime] channels: usize,
    #[define(E)] _element: ElemType,
) {
    let channel = own_channel();
    let mut sum = Float4::new(0.0);
    let mut products = Float4::new(0.0);
    if channel < channels {
        for cell in range_stepped(first_cell(), end_of_run(cells), SHARERS) {
            let is_active = read(y, cell, channel, channels).greater_than(&Float4::new(floor));
            let passed = select_many(is_active, read(dy, cell, channel, channels), Float4::new(0.0));
            write(g, cell, channel, passed, channels);
            sum += passed;
            if has_norm != 0 {
                products += passed * (read(x, cell, channel, channels) - statistics[own(MEAN, channels)]);
            }
        }
    }
    let run_sum = sum_over_sharers(sum);
    let run_products = sum_over_sharers(products);
    if own_share() == 0 && channel < channels {
        runs[own(2 * CUBE_POS_X as usize, channels)] = run_sum;
        runs[own(2 * CUBE_POS_X as usize + 1, channels)] = run_products;
    }
}

#[cube(launch)]
fn add_bias_gradient(runs: &[Float4], gradient: &mut [f32], start: usize, #[comptime] channels: usize) {
    let sum = total(runs, 0, channels);
    if own_share() == 0 {
        add_gradient(gradient, start, own_channel(), sum, channels);
    }
}

/// Ioffe and Szegedy (2015), section 3. The batch's own mean and variance count with a `weight`.
#[cube(launch)]
fn add_norm_gradients(
    runs: &[Float4],
    statistics: &[Float4],
    parameters: &[f32],
    gradient: &mut [f32],
    line: &mut [Float4],
    places: Places,
    cells: f32,
    weight: f32,
    #[comptime] channels: usize,
) {
    let sum = total(runs, 0, channels);
    let products = total(runs, 1, channels);
    let channel = own_channel();
    if own_share() == 0 && channel < channels {
        let mean = statistics[own(MEAN, channels)];
        let variance = statistics[own(VARIANCE, channels)];
        let of_scale = products * inverse_deviation(variance);
        let running_mean = read_parameter(parameters, places.mean, channel, channels);
        add_gradient(gradient, places.bias, channel, sum, channels);
        add_gradient(gradient, places.scale, channel, of_scale, channels);
        add_gradient(gradient, places.mean, channel, (running_mean + mean) * Float4::new(weight), channels);
        add_gradient(gradient, places.variance, channel, variance * Float4::new(weight), channels);

        let share = statistics[own(GAIN, channels)] / Float4::new(-cells);
        let slope = share * of_scale * inverse_deviation(variance);
        line[own(SLOPE, channels)] = slope;
        line[own(INTERCEPT, channels)] = share * sum - slope * mean;
    }
}

#[cube(launch)]
fn unnormalise<E: Float, N: Size>(
    g: &[Vector<E, N>],
    x: &[Vector<E, N>],
    statistics: &[Float4],
    line: &[Float4],
    dx: &mut [Vector<E, N>],
    cells: usize,
    #[comptime] channels: usize,
    #[define(E)] _element: ElemType,
) {
    let channel = own_channel();
    if channel < channels {
        let gain = statistics[own(GAIN, channels)];
        let slope = line[own(SLOPE, channels)];
        let intercept = line[own(INTERCEPT, channels)];
        for cell in range_stepped(first_cell(), end_of_run(cells), SHARERS) {
            let on_line = fma(read(x, cell, channel, channels), slope, intercept);
            write(dx, cell, channel, fma(read(g, cell, channel, channels), gain, on_line), channels);
        }
    }
}

/// A batch of images as rows of channels.
#[derive(Clone, Copy)]
struct Rows {
    cells: usize,
    channels: usize,
}

impl Rows {
    fn of(x: &CubeTensor) -> Self {
        let [.., channels] = x.shape().dims::<4>();
        Self { cells: len(x) / channels, channels }
    }

    fn runs(self) -> usize {
        self.cells.div_ceil(RUN)
    }

    fn cube_for_each_run(self) -> CubeCount {
        grid(self.runs(), groups(self.channels), 1)
    }
}

impl Context {
    /// Normalises a `layer`'s `input` by the `moments` of its tiles, adds `skip` and rectifies.
    pub fn normalise(
        &self,
        layer: &Layer,
        parameters: &CubeTensor,
        input: CubeTensor,
        moments: &CubeTensor,
        skip: Option<&CubeTensor>,
    ) -> (CubeTensor, Normalised) {
        let rows @ Rows { cells, channels } = Rows::of(&input);
        assert!(skip.is_none_or(|skip| skip.dtype == input.dtype));
        let statistics = self.channel_rows(STATISTICS, channels);
        finish_moments::launch(
            &self.client,
            grid(1, groups(channels), 1),
            cube_size(),
            arg(moments),
            arg(parameters),
            arg(&statistics),
            places(layer),
            cells as f32,
            channels,
        );
        let y = self.empty_like(&input);
        normalise::launch(
            &self.client,
            rows.cube_for_each_run(),
            cube_size(),
            vector_size(channels),
            arg(&input),
            arg(&statistics),
            self.optional_arg(skip),
            arg(&y),
            cells,
            skip.is_some().into(),
            floor(layer.relu),
            channels,
            element(y.dtype),
        );
        (y, Normalised { input, statistics })
    }

    /// For a layer with the output `y`: the gradient `dy` behind its ReLU, and its sums over runs of cells.
    pub fn unrectify(
        &self,
        y: &CubeTensor,
        dy: &CubeTensor,
        relu: bool,
        normalised: Option<&Normalised>,
    ) -> (CubeTensor, CubeTensor) {
        let rows @ Rows { cells, channels } = Rows::of(y);
        assert!(dy.dtype == y.dtype);
        let passed = self.empty_like(y);
        let runs = self.channel_rows(2 * rows.runs(), channels);
        unrectify::launch(
            &self.client,
            rows.cube_for_each_run(),
            cube_size(),
            vector_size(channels),
            arg(dy),
            arg(y),
            self.optional_arg(normalised.map(|normalised| &normalised.input)),
            self.optional_arg(normalised.map(|normalised| &normalised.statistics)),
            arg(&passed),
            arg(&runs),
            cells,
            normalised.is_some().into(),
            floor(relu),
            channels,
            element(y.dtype),
        );
        (passed, runs)
    }

    /// For a `layer` without batch norm, from the `runs` of [`Self::unrectify`].
    pub fn add_bias_gradient(&self, layer: &Layer, runs: &CubeTensor, gradient: &CubeTensor) {
        let channels = layer.shape.outputs;
        let cubes = grid(1, groups(channels), 1);
        add_bias_gradient::launch(
            &self.client,
            cubes,
            cube_size(),
            arg(runs),
            arg(gradient),
            layer.bias.start,
            channels,
        );
    }

    /// For a `layer` with batch norm, from the `runs` of [`Self::unrectify`]. Returns the line for [`Self::unnormalise`].
    pub fn add_norm_gradients(
        &self,
        layer: &Layer,
        normalised: &Normalised,
        runs: &CubeTensor,
        parameters: &CubeTensor,
        weight: f32,
        gradient: &CubeTensor,
    ) -> CubeTensor {
        let Rows { cells, channels } = Rows::of(&normalised.input);
        let line = self.channel_rows(2, channels);
        add_norm_gradients::launch(
            &self.client,
            grid(1, groups(channels), 1),
            cube_size(),
            arg(runs),
            arg(&normalised.statistics),
            arg(parameters),
            arg(gradient),
            arg(&line),
            places(layer),
            cells as f32,
            weight,
            channels,
        );
        line
    }

    /// The gradient of batch norm's input, from the one that has `passed` the ReLU.
    pub fn unnormalise(&self, normalised: &Normalised, line: &CubeTensor, passed: &CubeTensor) -> CubeTensor {
        let rows @ Rows { cells, channels } = Rows::of(passed);
        let dx = self.empty_like(passed);
        unnormalise::launch(
            &self.client,
            rows.cube_for_each_run(),
            cube_size(),
            vector_size(channels),
            arg(passed),
            arg(&normalised.input),
            arg(&normalised.statistics),
            arg(line),
            arg(&dx),
            cells,
            channels,
            element(dx.dtype),
        );
        dx
    }

    /// Room for `rows` of numbers for so many `channels`, each padded to whole vectors.
    pub(super) fn channel_rows(&self, rows: usize, channels: usize) -> CubeTensor {
        self.empty([rows, vectors(channels) * LANES], DType::F32)
    }
}
