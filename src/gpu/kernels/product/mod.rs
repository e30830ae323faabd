//! A convolution and its two gradients as one tiled matrix product, which never stores the matrix of patches.
//!
//! A cube computes one tile of the result. For each slice of the depth it stages a tile of both operands in shared
//! memory, and multiplies them in registers or on tensor cores.

mod operands;
mod registers;
mod tensor_cores;

use cubecl::prelude::*;

use self::operands::{Form, Operands, OperandsLaunch, Window};
pub use self::tensor_cores::Fragments;
use super::{Float4, LANES, Vector4, cube_size, floor, rectify};
use crate::gpu::context::{Buffer, Context, F32};

const TILE_ROWS: usize = 128;
const TILE_DEPTH: usize = 32;
const WIDE_TILE: usize = 64;
const NARROW_TILE: usize = 32;

/// The weights' gradient is split over the batch into about this many cubes, which fill a large GPU.
const SPLIT_CUBES: usize = 512;

/// The least and the most cells in one such part. Long sums in `f32` lose precision.
const PART_CELLS: [usize; 2] = [256, 4096];

/// A convolution that keeps the board's size. Its channels are padded, and its weights are `[y, x, input, output]`.
#[derive(Clone, Copy, Debug)]
pub struct Convolution {
    pub height: usize,
    pub width: usize,
    pub size: usize,
    pub padding: usize,
    pub inputs: usize,
    pub outputs: usize,
}

/// What multiplies. Both add up in `f32`.
#[derive(Clone, Copy)]
pub enum Cores {
    Plain,
    /// They round the operands to `f16`. A gradient is first multiplied by the `gain`, which keeps it from vanishing.
    Tensor {
        fragments: Fragments,
        gain: f32,
    },
}

/// What follows a product in the same launch.
#[derive(Clone, Copy, Default)]
pub struct Finish<'a> {
    /// In `f32`, a number for each column.
    pub bias: Option<&'a Buffer>,
    /// It is shaped like the result.
    pub addend: Option<&'a Buffer>,
    pub relu: bool,
}

/// What a kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    form: Form,
    window: Window,
    tile_columns: usize,
    fragments: Option<Fragments>,
}

/// A stack of `count` products of `rows` × `depth` and `depth` × `columns`.
struct Product<'a> {
    form: Form,
    window: Window,
    /// Images whose cells have so many `channels`.
    left: &'a Buffer,
    channels: usize,
    right: &'a Buffer,
    count: usize,
    rows: usize,
    depth: usize,
    columns: usize,
    finish: Finish<'a>,
    /// The factors of the product and of the addend.
    factors: [f32; 2],
}

/// Where the result goes: `max(factor · product + addend_factor · addend + bias, floor)`.
#[derive(CubeLaunch, CubeType)]
pub struct Output<E: Float> {
    result: Box<[Vector4<E>]>,
    addend: Box<[Vector4<E>]>,
    bias: Box<[Float4]>,
    has_bias: u32,
    factor: f32,
    addend_factor: f32,
    floor: f32,
}

#[cube]
impl<E: Float> Output<E> {
    /// Finishes the vector that starts at a `row` and `column` of this cube's tile, unless it overhangs the result.
    fn write(&mut self, operands: &Operands<E>, row: usize, column: usize, sum: Float4, #[comptime] plan: Plan) {
        let row = CUBE_POS_X as usize * TILE_ROWS + row;
        let column = CUBE_POS_Y as usize * plan.tile_columns + column;
        if row < operands.rows && column < operands.columns {
            let at = ((CUBE_POS_Z as usize * operands.rows + row) * operands.columns + column) / LANES;
            let mut value = sum * Float4::new(self.factor);
            if self.has_bias != 0 {
                value += self.bias[column / LANES];
            }
            if self.addend_factor != 0.0 {
                value += Float4::cast_from(self.addend[at]) * Float4::new(self.addend_factor);
            }
            self.result[at] = Vector4::<E>::cast_from(rectify(value, self.floor));
        }
    }
}

#[cube(launch_unchecked)]
fn product<E: Float>(
    operands: Operands<E>,
    mut output: Output<E>,
    #[comptime] plan: Plan,
    #[define(E)] _element: ElemType,
) {
    if comptime![plan.fragments.is_some()] {
        tensor_cores::multiply::<E>(&operands, &mut output, plan);
    } else {
        registers::multiply::<E>(&operands, &mut output, plan);
    }
}

impl Convolution {
    fn depth(&self, channels: usize) -> usize {
        self.size * self.size * channels
    }
}

impl Context {
    pub fn convolve(
        &self,
        conv: Convolution,
        x: &Buffer,
        weights: &Buffer,
        finish: Finish<'_>,
        cores: Cores,
    ) -> Buffer {
        let product = Product {
            form: Form::Output,
            window: Window::new(conv, conv.padding),
            left: x,
            channels: conv.inputs,
            right: weights,
            count: 1,
            rows: x.len() / conv.inputs,
            depth: conv.depth(conv.inputs),
            columns: conv.outputs,
            finish,
            factors: [1.0, 1.0],
        };
        self.multiply(&product, cores)
    }

    /// The gradient of a convolution's input from that of its output, `dy`, plus what it has from `other` readers.
    pub fn input_gradient(
        &self,
        conv: Convolution,
        dy: &Buffer,
        weights: &Buffer,
        other: Option<&Buffer>,
        cores: Cores,
    ) -> Buffer {
        let product = Product {
            form: Form::InputGradient,
            window: Window::new(conv, conv.size - 1 - conv.padding),
            left: dy,
            channels: conv.outputs,
            right: weights,
            count: 1,
            rows: dy.len() / conv.outputs,
            depth: conv.depth(conv.outputs),
            columns: conv.inputs,
            finish: Finish { addend: other, ..Finish::default() },
            factors: [1.0, 1.0],
        };
        self.multiply(&product, cores)
    }

    /// Writes the `gradient` of a convolution's weights, as a product for each part of the batch and then their sum.
    pub fn weight_gradient(&self, conv: Convolution, x: &Buffer, dy: &Buffer, gradient: &Buffer, cores: Cores) {
        let cells = x.len() / conv.inputs;
        let rows = conv.depth(conv.inputs);
        let part_cells = part_cells(cells, rows.div_ceil(TILE_ROWS) * conv.outputs.div_ceil(WIDE_TILE));
        let product = Product {
            form: Form::WeightGradient,
            window: Window::new(conv, conv.padding),
            left: x,
            channels: conv.inputs,
            right: dy,
            count: cells.div_ceil(part_cells),
            rows,
            depth: part_cells,
            columns: conv.outputs,
            finish: Finish::default(),
            factors: [1.0, 1.0],
        };
        self.sum_parts(&self.multiply(&product, cores), gradient);
    }

    /// `XᵀX` for each of a stack of matrices.
    pub(super) fn gram(&self, x: &Buffer, [rows, columns]: [usize; 2]) -> Buffer {
        let product = Product {
            form: Form::WeightGradient,
            window: Window::MATRIX,
            left: x,
            channels: columns,
            right: x,
            count: x.len() / (rows * columns),
            rows: columns,
            depth: rows,
            columns,
            finish: Finish::default(),
            factors: [1.0, 1.0],
        };
        self.multiply(&product, Cores::Plain)
    }

    /// `a · X · S + b · X` for each of a stack of matrices `X` and of `square` ones `S`.
    pub(super) fn times_square(
        &self,
        x: &Buffer,
        square: &Buffer,
        [rows, columns]: [usize; 2],
        [a, b]: [f32; 2],
    ) -> Buffer {
        let product = Product {
            form: Form::Output,
            window: Window::MATRIX,
            left: x,
            channels: columns,
            right: square,
            count: x.len() / (rows * columns),
            rows,
            depth: columns,
            columns,
            finish: Finish { addend: Some(x), ..Finish::default() },
            factors: [a, b],
        };
        self.multiply(&product, Cores::Plain)
    }

    fn multiply(&self, product: &Product<'_>, cores: Cores) -> Buffer {
        let Product { form, window, left, channels, right, count, rows, depth, columns, finish, factors } = *product;
        let result = self.empty(count * rows * columns, left.element());
        assert!(channels.is_multiple_of(LANES));
        assert!(columns.is_multiple_of(LANES));
        assert!((left.len() / channels).is_multiple_of(window.cells()));
        assert!(right.element() == left.element());
        assert!(form != Form::InputGradient || right.len() == depth * columns);
        assert!(finish.bias.is_none_or(|bias| bias.len() == columns && bias.element() == F32));
        assert!(finish.addend.is_none_or(|addend| addend.len() == result.len() && addend.element() == left.element()));

        let (fragments, gain) = match cores {
            Cores::Plain => (None, 1.0),
            Cores::Tensor { fragments, gain } => (Some(fragments), if form == Form::Output { 1.0 } else { gain }),
        };
        let tile_columns = if columns > NARROW_TILE { WIDE_TILE } else { NARROW_TILE };
        let cubes =
            CubeCount::Static(rows.div_ceil(TILE_ROWS) as u32, columns.div_ceil(tile_columns) as u32, count as u32);
        let operands = OperandsLaunch::new(left.arg(), right.arg(), rows, depth, columns, channels, gain);
        let output = OutputLaunch::new(
            result.arg(),
            self.arg_or_nothing(finish.addend),
            self.arg_or_nothing(finish.bias),
            finish.bias.is_some().into(),
            factors[0] / gain,
            finish.addend.map_or(0.0, |_| factors[1]),
            floor(finish.relu),
        );
        let plan = Plan { form, window, tile_columns, fragments };
        // SAFETY: the kernel writes only inside `count × rows × columns`. It compares what it reads of the operands
        // with their lengths, except where the assertions above make that needless.
        unsafe {
            product::launch_unchecked(self.launcher(), cubes, cube_size(), operands, output, plan, left.element())
        };
        result
    }
}

/// The cells of the batch in each part of a weight gradient that has so many `tiles`.
fn part_cells(cells: usize, tiles: usize) -> usize {
    let [least, most] = PART_CELLS;
    (cells * tiles / SPLIT_CUBES).clamp(least, most).next_multiple_of(TILE_DEPTH)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_thread_adds_up_more_than_4096_terms_of_a_weight_gradient() {
        for cells in [2, 512 * 225, 16_384 * 361] {
            for tiles in [1, 5, 72, 288] {
                let part = part_cells(cells, tiles);
                assert!(part <= 4096);
                assert!(cells.div_ceil(part) <= 4096);
            }
        }
    }
}
