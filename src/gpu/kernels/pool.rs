//! Pooling. The gradient of a maximum goes to the first cell that has it.

use cubecl::prelude::*;

use super::{Float4, LANES, Vector4, cube_size};
use crate::gpu::context::{Buffer, Context};

/// The shape of one image, with its channels padded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Board {
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Board {
    pub fn cells(&self) -> usize {
        self.height * self.width
    }

    pub fn len(&self) -> usize {
        self.cells() * self.channels
    }

    fn halved(&self) -> Self {
        Self { height: self.height / 2, width: self.width / 2, ..*self }
    }
}

/// A thread handles one vector of channels of one image.
#[cube(launch)]
fn pool<E: Float>(
    x: &[Vector4<E>],
    y: &mut [Vector4<E>],
    cells: usize,
    channels: usize,
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS < y.len() / 2 {
        let image = ABSOLUTE_POS / channels;
        let channel = ABSOLUTE_POS % channels;
        let mut sum = Float4::new(0.0);
        let mut greatest = Float4::new(f32::min_value());
        for cell in 0..cells {
            let value = Float4::cast_from(x[(image * cells + cell) * channels + channel]);
            sum += value;
            greatest = max(greatest, value);
        }
        let at = image * 2 * channels + channel;
        y[at] = Vector4::<E>::cast_from(sum / Float4::new(f32::cast_from(cells)));
        y[at + channels] = Vector4::<E>::cast_from(greatest);
    }
}

#[cube(launch)]
fn pool_gradient(x: &[Float4], y: &[Float4], dy: &[Float4], dx: &mut [Float4], cells: usize, channels: usize) {
    if ABSOLUTE_POS < y.len() / 2 {
        let image = ABSOLUTE_POS / channels;
        let channel = ABSOLUTE_POS % channels;
        let mean = image * 2 * channels + channel;
        let greatest = y[mean + channels];
        let of_mean = dy[mean] / Float4::new(f32::cast_from(cells));
        let mut unclaimed = dy[mean + channels];
        for cell in 0..cells {
            let at = (image * cells + cell) * channels + channel;
            let claimed = claim(x[at], greatest, unclaimed);
            dx[at] = of_mean + claimed;
            unclaimed -= claimed;
        }
    }
}

#[cube]
fn claim(value: Float4, greatest: Float4, unclaimed: Float4) -> Float4 {
    select_many(value.less_than(&greatest), Float4::new(0.0), unclaimed)
}

#[cube(launch)]
fn add_bias<E: Float>(
    x: &[Vector4<E>],
    bias: &[Vector4<E>],
    y: &mut [Vector4<E>],
    cells: usize,
    channels: usize,
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS < y.len() {
        let image = ABSOLUTE_POS / channels / cells;
        let own = Float4::cast_from(bias[image * channels + ABSOLUTE_POS % channels]);
        y[ABSOLUTE_POS] = Vector4::<E>::cast_from(Float4::cast_from(x[ABSOLUTE_POS]) + own);
    }
}

/// A thread handles one vector of channels of one image.
#[cube(launch)]
fn sum_cells(x: &[Float4], sums: &mut [Float4], cells: usize, channels: usize) {
    if ABSOLUTE_POS < sums.len() {
        let image = ABSOLUTE_POS / channels;
        let mut sum = Float4::new(0.0);
        for cell in 0..cells {
            sum += x[(image * cells + cell) * channels + ABSOLUTE_POS % channels];
        }
        sums[ABSOLUTE_POS] = sum;
    }
}

/// Where one `corner` of the square lies whose maximum is this thread's vector.
#[cube]
fn corner_of(#[comptime] corner: usize, height: usize, width: usize, channels: usize) -> usize {
    let cell = ABSOLUTE_POS / channels;
    let row = cell / (width / 2);
    let image = row / (height / 2);
    let y = row % (height / 2) * 2 + comptime![corner / 2];
    let x = cell % (width / 2) * 2 + comptime![corner % 2];
    ((image * height + y) * width + x) * channels + ABSOLUTE_POS % channels
}

#[cube(launch)]
fn max_pool<E: Float>(
    x: &[Vector4<E>],
    y: &mut [Vector4<E>],
    height: usize,
    width: usize,
    channels: usize,
    #[define(E)] _element: ElemType,
) {
    if ABSOLUTE_POS < y.len() {
        let mut greatest = Float4::new(f32::min_value());
        #[unroll]
        for corner in 0..4usize {
            greatest = max(greatest, Float4::cast_from(x[corner_of(corner, height, width, channels)]));
        }
        y[ABSOLUTE_POS] = Vector4::<E>::cast_from(greatest);
    }
}

#[cube(launch)]
fn max_pool_gradient(
    x: &[Float4],
    y: &[Float4],
    dy: &[Float4],
    dx: &mut [Float4],
    height: usize,
    width: usize,
    channels: usize,
) {
    if ABSOLUTE_POS < y.len() {
        let mut unclaimed = dy[ABSOLUTE_POS];
        #[unroll]
        for corner in 0..4usize {
            let at = corner_of(corner, height, width, channels);
            let claimed = claim(x[at], y[ABSOLUTE_POS], unclaimed);
            dx[at] = claimed;
            unclaimed -= claimed;
        }
    }
}

impl Context {
    /// The mean of each channel over the board, and then the maximum of each.
    pub fn pool(&self, board: Board, x: &Buffer) -> Buffer {
        let y = self.empty(2 * x.len() / board.cells(), x.element());
        let cubes = self.cubes_for(y.len() / (2 * LANES), cube_size());
        let channels = board.channels / LANES;
        pool::launch(self.launcher(), cubes, cube_size(), x.arg(), y.arg(), board.cells(), channels, x.element());
        y
    }

    pub fn pool_gradient(&self, board: Board, [x, y, dy]: [&Buffer; 3]) -> Buffer {
        let dx = self.empty_like(x);
        let cubes = self.cubes_for(y.len() / (2 * LANES), cube_size());
        let [x, y, dy] = [x, y, dy].map(Buffer::arg);
        let channels = board.channels / LANES;
        pool_gradient::launch(self.launcher(), cubes, cube_size(), x, y, dy, dx.arg(), board.cells(), channels);
        dx
    }

    /// Adds each image's `bias` to all of its cells.
    pub fn add_bias(&self, board: Board, x: &Buffer, bias: &Buffer) -> Buffer {
        let y = self.empty_like(x);
        let cubes = self.each_vector(&y);
        let channels = board.channels / LANES;
        add_bias::launch(
            self.launcher(),
            cubes,
            cube_size(),
            x.arg(),
            bias.arg(),
            y.arg(),
            board.cells(),
            channels,
            x.element(),
        );
        y
    }

    /// The sum of each channel over the board, which is the gradient of a bias.
    pub fn sum_cells(&self, board: Board, x: &Buffer) -> Buffer {
        let sums = self.empty(x.len() / board.cells(), x.element());
        let cubes = self.each_vector(&sums);
        let channels = board.channels / LANES;
        sum_cells::launch(self.launcher(), cubes, cube_size(), x.arg(), sums.arg(), board.cells(), channels);
        sums
    }

    /// The maximum of each 2×2 square.
    pub fn max_pool(&self, board: Board, x: &Buffer) -> Buffer {
        let Board { height, width, channels } = board;
        let y = self.empty(x.len() / board.len() * board.halved().len(), x.element());
        let cubes = self.each_vector(&y);
        let channels = channels / LANES;
        max_pool::launch(self.launcher(), cubes, cube_size(), x.arg(), y.arg(), height, width, channels, x.element());
        y
    }

    pub fn max_pool_gradient(&self, board: Board, [x, y, dy]: [&Buffer; 3]) -> Buffer {
        let Board { height, width, channels } = board;
        // No square covers an odd last row or column.
        let dx = self.zeros(x.len());
        let cubes = self.each_vector(y);
        let [x, y, dy] = [x, y, dy].map(Buffer::arg);
        let channels = channels / LANES;
        max_pool_gradient::launch(self.launcher(), cubes, cube_size(), x, y, dy, dx.arg(), height, width, channels);
        dx
    }
}
