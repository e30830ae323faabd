//! From the operands in memory to their tiles in shared memory.

use cubecl::prelude::*;

use super::{Convolution, Plan, TILE_DEPTH, TILE_ROWS};
use crate::gpu::kernels::{Float4, LANES, Vector4};

/// Added to the rows of a staged tile, so that the threads which read down a column use different memory banks.
pub const SKEW: usize = 8;

/// The numbers from one row of the left tile to the next.
pub const LEFT_STRIDE: usize = TILE_DEPTH + SKEW;

/// The greatest `f16`.
const F16_MAX: f32 = 65_504.0;

/// How the operands are read. The matrix of patches has a row for each cell, and a column for each tap and channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// The input's patches, times the weights.
    Output,
    /// The patches of the output's gradient, times the weights transposed and turned by half a turn.
    InputGradient,
    /// The input's patches transposed, times the output's gradient.
    WeightGradient,
}

/// The board, and the square of it that is one patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    height: usize,
    width: usize,
    size: usize,
    padding: usize,
}

impl Window {
    /// A cell is its own patch, so the images are a plain matrix.
    pub const MATRIX: Self = Self { height: 1, width: 1, size: 1, padding: 0 };

    pub fn new(conv: Convolution, padding: usize) -> Self {
        let Convolution { height, width, size, .. } = conv;
        if size == 1 { Self::MATRIX } else { Self { height, width, size, padding } }
    }

    pub fn cells(&self) -> usize {
        self.height * self.width
    }
}

#[derive(CubeLaunch, CubeType)]
pub struct Operands<E: Float> {
    left: Box<[Vector4<E>]>,
    right: Box<[Vector4<E>]>,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// Those of a cell of the left operand.
    channels: usize,
    /// The factor on whichever operand is a gradient, before it is rounded to `f16`.
    gain: f32,
}

#[cube]
impl<E: Float> Operands<E> {
    /// Copies the left operand's tile, `[row, depth]`, for the slice of the depth that begins at `start`.
    pub fn stage_left<S: Float>(&self, tile: &mut [Vector4<S>], start: usize, #[comptime] plan: Plan) {
        let unit = UNIT_POS as usize;
        let row = unit / comptime![TILE_DEPTH / LANES] * LANES;
        let column = unit % comptime![TILE_DEPTH / LANES] * LANES;
        let first_row = CUBE_POS_X as usize * TILE_ROWS + row;
        let first_step = start + column;
        let is_transposed = comptime![plan.form == Form::WeightGradient];

        let mut block = Array::<Float4>::new(LANES);
        #[unroll]
        for line in 0..LANES {
            if is_transposed {
                block[line] = self.read_left(first_row, first_step + line, plan);
            } else {
                block[line] = self.read_left(first_row + line, first_step, plan);
            }
            if comptime![plan.fragments.is_some() && plan.form == Form::InputGradient] {
                block[line] = self.amplify(block[line]);
            }
        }
        store::<S>(&block, tile, row, column, LEFT_STRIDE, is_transposed);
    }

    /// The same for the right operand's tile, `[depth, column]`.
    pub fn stage_right<S: Float>(&self, tile: &mut [Vector4<S>], start: usize, #[comptime] plan: Plan) {
        let unit = UNIT_POS as usize;
        let row = unit / comptime![plan.tile_columns / LANES] * LANES;
        let column = unit % comptime![plan.tile_columns / LANES] * LANES;
        let first_step = start + row;
        let first_column = CUBE_POS_Y as usize * plan.tile_columns + column;
        let is_transposed = comptime![plan.form == Form::InputGradient];

        if row < TILE_DEPTH {
            let mut block = Array::<Float4>::new(LANES);
            #[unroll]
            for line in 0..LANES {
                if is_transposed {
                    block[line] = self.read_turned_weights(first_step, first_column + line, plan.window);
                } else {
                    block[line] = self.read_right(first_step + line, first_column);
                }
                if comptime![plan.fragments.is_some() && plan.form == Form::WeightGradient] {
                    block[line] = self.amplify(block[line]);
                }
            }
            store::<S>(&block, tile, row, column, comptime![plan.tile_columns + SKEW], is_transposed);
        }
    }

    /// The vector that begins at a `row` and a `step` of the depth, and runs along the channels.
    fn read_left(&self, row: usize, step: usize, #[comptime] plan: Plan) -> Float4 {
        let is_inside = row < self.rows && step < self.depth;
        let layer = CUBE_POS_Z as usize;
        if comptime![plan.form == Form::WeightGradient] {
            self.read_patch(layer * self.depth + step, row, is_inside, plan.window)
        } else {
            self.read_patch(layer * self.rows + row, step, is_inside, plan.window)
        }
    }

    /// Zero beyond the board's edge, and beyond the last image.
    fn read_patch(&self, cell: usize, column: usize, is_inside: bool, #[comptime] window: Window) -> Float4 {
        let tap = column / self.channels;
        let down = tap / window.size;
        let across = tap % window.size;
        // Above the board and to its left these wrap around, and so are too great as well.
        let y = cell / window.width % window.height + down - window.padding;
        let x = cell % window.width + across - window.padding;
        let source = cell + down * window.width + across - comptime![window.padding * (window.width + 1)];
        let at = (source * self.channels + column % self.channels) / LANES;

        let mut vector = Float4::new(0.0);
        if is_inside && y < window.height && x < window.width && at < self.left.len() {
            vector = Float4::cast_from(self.left[at]);
        }
        vector
    }

    fn read_right(&self, step: usize, column: usize) -> Float4 {
        let at = ((CUBE_POS_Z as usize * self.depth + step) * self.columns + column) / LANES;
        let mut vector = Float4::new(0.0);
        if step < self.depth && column < self.columns && at < self.right.len() {
            vector = Float4::cast_from(self.right[at]);
        }
        vector
    }

    /// A `step` is a tap and an output channel, along which the vector runs. A `column` is an input channel.
    fn read_turned_weights(&self, step: usize, column: usize, #[comptime] window: Window) -> Float4 {
        let mut vector = Float4::new(0.0);
        if step < self.depth && column < self.columns {
            let last_tap = comptime![window.size * window.size - 1].runtime();
            let tap = last_tap - step / self.channels;
            let at = ((tap * self.columns + column) * self.channels + step % self.channels) / LANES;
            vector = Float4::cast_from(self.right[at]);
        }
        vector
    }

    /// A gradient that would overflow is clipped.
    fn amplify(&self, gradient: Float4) -> Float4 {
        clamp(gradient * Float4::new(self.gain), Float4::new(-F16_MAX), Float4::new(F16_MAX))
    }
}

/// Writes a block of 4×4 numbers to a `row` and `column` of a tile.
#[cube]
fn store<S: Float>(
    block: &Array<Float4>,
    tile: &mut [Vector4<S>],
    row: usize,
    column: usize,
    #[comptime] stride: usize,
    #[comptime] transpose: bool,
) {
    #[unroll]
    for line in 0..LANES {
        let mut vector = block[line];
        if transpose {
            #[unroll]
            for lane in 0..LANES {
                vector.insert(lane, block[lane].extract(line));
            }
        }
        tile[((row + line) * stride + column) / LANES] = Vector4::<S>::cast_from(vector);
    }
}
