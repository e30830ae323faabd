//! Global pooling, and the bias that brings what has been pooled back to the cells. Pooled numbers are in `f32`.

use burn::backend::TensorMetadata;
use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use super::reduce::{GROUP, SHARERS, groups, own_channel, own_share, sum_over_sharers};
use super::vectors::{Float4, read, vector_size, write};
use super::{UNITS, cube_size, grid};
use crate::gpu::context::{Context, arg, element};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Board {
    cells: usize,
    channels: usize,
}

/// The greatest value so far in each lane, and the first cell that has it.
#[derive(CubeType)]
struct Maximum {
    value: Float4,
    cell: Float4,
}

#[cube]
impl Maximum {
    fn none() -> Maximum {
        Maximum { value: Float4::new(f32::min_value()), cell: Float4::new(0.0) }
    }

    fn include(&mut self, value: Float4, cell: Float4) {
        let if_not_greater = select_many(value.less_than(&self.value), self.cell, min(self.cell, cell));
        self.cell = select_many(value.greater_than(&self.value), cell, if_not_greater);
        self.value = max(self.value, value);
    }
}

/// A cube handles a group of channels of one image.
#[cube(launch)]
fn pool<E: Float, N: Size>(
    x: &[Vector<E, N>],
    pooled: &mut [Vector<f32, N>],
    argmax: &mut [Vector<f32, N>],
    #[comptime] board: Board,
    #[define(E)] _element: ElemType,
) {
    let image = CUBE_POS_X as usize;
    let channel = own_channel();
    let mut sum = Float4::new(0.0);
    let mut maximum = Maximum::none();
    if channel < board.channels {
        for cell in range_stepped(own_share(), board.cells, SHARERS) {
            let value = read(x, image * board.cells + cell, channel, board.channels);
            sum += value;
            maximum.include(value, Float4::new(f32::cast_from(cell)));
        }
    }

    let mut values = Shared::<[Float4]>::new_slice(UNITS);
    let mut cells = Shared::<[Float4]>::new_slice(UNITS);
    let unit = UNIT_POS as usize;
    values[unit] = maximum.value;
    cells[unit] = maximum.cell;
    let mean = sum_over_sharers(sum) * Float4::new(comptime![(board.cells as f32).recip()]);
    if own_share() == 0 && channel < board.channels {
        for other in range_stepped(unit + GROUP, UNITS, GROUP) {
            maximum.include(values[other], cells[other]);
        }
        write(pooled, 2 * image, channel, mean, board.channels);
        write(pooled, 2 * image + 1, channel, maximum.value, board.channels);
        write(argmax, image, channel, maximum.cell, board.channels);
    }
}

#[cube(launch)]
fn pool_gradient<E: Float, N: Size>(
    dy: &[Vector<f32, N>],
    argmax: &[Vector<f32, N>],
    addend: &[Vector<E, N>],
    dx: &mut [Vector<E, N>],
    has_addend: u32,
    #[comptime] board: Board,
    #[define(E)] _element: ElemType,
) {
    let image = CUBE_POS_X as usize;
    let channel = own_channel();
    if channel < board.channels {
        let of_mean =
            read(dy, 2 * image, channel, board.channels) * Float4::new(comptime![(board.cells as f32).recip()]);
        let of_maximum = read(dy, 2 * image + 1, channel, board.channels);
        let winners = read(argmax, image, channel, board.channels);
        for cell in range_stepped(own_share(), board.cells, SHARERS) {
            let has_won = winners.equal(&Float4::new(f32::cast_from(cell)));
            let mut gradient = select_many(has_won, of_mean + of_maximum, of_mean);
            if has_addend != 0 {
                gradient += read(addend, image * board.cells + cell, channel, board.channels);
            }
            write(dx, image * board.cells + cell, channel, gradient, board.channels);
        }
    }
}

#[cube(launch)]
fn add_bias<E: Float, N: Size>(
    x: &[Vector<E, N>],
    bias: &[Vector<f32, N>],
    y: &mut [Vector<E, N>],
    #[comptime] board: Board,
    #[define(E)] _element: ElemType,
) {
    let image = CUBE_POS_X as usize;
    let channel = own_channel();
    if channel < board.channels {
        let own = read(bias, image, channel, board.channels);
        for cell in range_stepped(image * board.cells + own_share(), (image + 1) * board.cells, SHARERS) {
            write(y, cell, channel, read(x, cell, channel, board.channels) + own, board.channels);
        }
    }
}

#[cube(launch)]
fn sum_cells<E: Float, N: Size>(
    x: &[Vector<E, N>],
    sums: &mut [Vector<f32, N>],
    #[comptime] board: Board,
    #[define(E)] _element: ElemType,
) {
    let image = CUBE_POS_X as usize;
    let channel = own_channel();
    let mut sum = Float4::new(0.0);
    if channel < board.channels {
        for cell in range_stepped(own_share(), board.cells, SHARERS) {
            sum += read(x, image * board.cells + cell, channel, board.channels);
        }
    }
    let total = sum_over_sharers(sum);
    if own_share() == 0 && channel < board.channels {
        write(sums, image, channel, total, board.channels);
    }
}

/// What each of these kernels is launched with, for images shaped like `x`.
struct Launch {
    images: usize,
    board: Board,
    cubes: CubeCount,
    vector_size: usize,
    element: ElemType,
}

impl Launch {
    fn over(x: &CubeTensor) -> Self {
        let [images, height, width, channels] = x.shape().dims();
        Self {
            images,
            board: Board { cells: height * width, channels },
            cubes: grid(images, groups(channels), 1),
            vector_size: vector_size(channels),
            element: element(x.dtype),
        }
    }
}

impl Context {
    /// The mean of each channel over the board and then the maximum of each; and the first cell that has each maximum.
    pub fn pool(&self, x: &CubeTensor) -> [CubeTensor; 2] {
        let Launch { images, board, cubes, vector_size, element } = Launch::over(x);
        let pooled = self.empty([images, 1, 1, 2 * board.channels], DType::F32);
        let argmax = self.empty([images, board.channels], DType::F32);
        pool::launch(&self.client, cubes, cube_size(), vector_size, arg(x), arg(&pooled), arg(&argmax), board, element);
        [pooled, argmax]
    }

    /// The gradient of `x` from that of its pooled numbers, plus an `addend` with the shape and the type of `x`.
    pub fn pool_gradient(
        &self,
        x: &CubeTensor,
        argmax: &CubeTensor,
        dy: &CubeTensor,
        addend: Option<&CubeTensor>,
    ) -> CubeTensor {
        assert!(addend.is_none_or(|addend| addend.shape() == x.shape() && addend.dtype == x.dtype));
        let Launch { board, cubes, vector_size, element, .. } = Launch::over(x);
        let dx = self.empty_like(x);
        pool_gradient::launch(
            &self.client,
            cubes,
            cube_size(),
            vector_size,
            arg(dy),
            arg(argmax),
            self.optional_arg(addend),
            arg(&dx),
            addend.is_some().into(),
            board,
            element,
        );
        dx
    }

    /// Adds each image's `bias` to all of its cells.
    pub fn add_bias(&self, x: &CubeTensor, bias: &CubeTensor) -> CubeTensor {
        let Launch { board, cubes, vector_size, element, .. } = Launch::over(x);
        let y = self.empty_like(x);
        add_bias::launch(&self.client, cubes, cube_size(), vector_size, arg(x), arg(bias), arg(&y), board, element);
        y
    }

    /// The sum of each channel over the board, which is the gradient of a bias.
    pub fn sum_cells(&self, x: &CubeTensor) -> CubeTensor {
        let Launch { images, board, cubes, vector_size, element } = Launch::over(x);
        let sums = self.empty([images, 1, 1, board.channels], DType::F32);
        sum_cells::launch(&self.client, cubes, cube_size(), vector_size, arg(x), arg(&sums), board, element);
        sums
    }
}
