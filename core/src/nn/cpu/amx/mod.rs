//! A convolution in `bf16` on Intel's AMX, which multiplies whole tiles of 16 rows and adds up in `f32`.
//!
//! An image is copied into one long line of cells, with zeros between its rows. One row of a cell's patch is then a run
//! of numbers in that line, and the next cell's run starts one cell later. A tile can thus be loaded straight from the
//! line, for any kernel and any number of channels. The results for the cells between the rows are thrown away.

mod gradient;
mod tiles;

use std::slice::Chunks;

use bytemuck::{cast_slice, cast_slice_mut};
use pulp::Simd;

pub use self::gradient::WeightGradient;
pub use self::tiles::Amx;
use self::tiles::{BLOCK, DEPTH, Operand, Registers, TILE};
use super::conv::{ConvShape, Finish, Scratch, floor};
use super::simd::{Buffer, Isa, LINE, Vector, for_lanes, prefetch, vectorised};

/// Images of up to this size are taken to lie in the L2 cache, as those of play do.
const CACHED_BYTES: usize = 1 << 19;

/// Where an image lies in its line.
#[derive(Clone, Copy)]
struct Line {
    shape: ConvShape,
    /// The cells from one row to the next. The zeros after a row are also those before the next.
    pitch: usize,
}

impl Line {
    /// `None` for a shape that would leave most of a tile empty.
    fn new(shape: ConvShape) -> Option<Self> {
        let gap = shape.padding.max(shape.size - 1 - shape.padding);
        let fills_a_tile = shape.height * shape.width >= TILE && shape.outputs >= TILE;
        fills_a_tile.then_some(Self { shape, pitch: shape.width + gap })
    }

    /// The cells from the first to the last of the image.
    fn cells(self) -> usize {
        (self.shape.height - 1) * self.pitch + self.shape.width
    }

    /// The numbers in one row of a patch.
    fn run(self) -> usize {
        self.shape.size * self.shape.inputs
    }

    /// Where row `y` of the image starts.
    fn start_of(self, y: usize) -> usize {
        ((y + self.shape.padding) * self.pitch + self.shape.padding) * self.shape.inputs
    }

    /// The numbers that the patches of so many `cells` reach, with their runs lengthened to whole tiles.
    fn len(self, cells: usize) -> usize {
        (cells + (self.shape.size - 1) * self.pitch) * self.shape.inputs + self.run().next_multiple_of(DEPTH)
    }
}

/// The numbers that are needed after a product. A training batch outgrows the L2 cache, and the product leaves the memory idle.
struct Upcoming<'a>([Chunks<'a, f32>; 2]);

impl<'a> Upcoming<'a> {
    #[inline(always)]
    fn new(numbers: [&'a [f32]; 2], shares: usize) -> Self {
        Self(numbers.map(|numbers| numbers.chunks((numbers.len() / shares + 1).next_multiple_of(LINE))))
    }

    #[inline(always)]
    fn fetch_a_share(&mut self) {
        for shares in &mut self.0 {
            prefetch(shares.next().unwrap_or_default());
        }
    }
}

pub struct Tiled {
    isa: Isa,
    amx: Amx,
    line: Line,
    /// Where each [`DEPTH`] numbers of the first patch start in the line.
    steps: Vec<usize>,
    /// A packed operand for each [`BLOCK`] of outputs and each step.
    weights: Buffer,
}

impl Tiled {
    /// `None` without AMX, or for a shape that it does not suit.
    pub fn new(isa: Isa, shape: ConvShape, weights: &[f32]) -> Option<Self> {
        let (line, amx) = (Line::new(shape)?, Amx::beside(isa)?);
        let steps_of = |y: usize| (0..line.run()).step_by(DEPTH).map(move |at| y * line.pitch * shape.inputs + at);
        let steps: Vec<_> = (0..shape.size).flat_map(steps_of).collect();
        Some(Self { isa, amx, line, weights: pack(line, steps.len(), weights), steps })
    }

    pub(super) fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish<'_>, scratch: &mut Scratch) {
        let (shape, cells) = (self.line.shape, self.line.cells().next_multiple_of(BLOCK));
        let line: &mut [u16] = cast_slice_mut(scratch.padded.with_len(self.line.len(cells).div_ceil(2)));
        line.fill(0);
        let sums = scratch.sums.with_len(cells * self.sums_row());
        // SAFETY: only this module shapes the registers, and none of its kernels calls another.
        let mut registers = unsafe { self.amx.registers() };
        let outgrows_cache = size_of_val(input) + size_of_val(output) > CACHED_BYTES;
        let images = input.chunks_exact(shape.input_len()).zip(output.chunks_exact_mut(shape.output_len()));
        vectorised!(self.isa, |simd| for (index, (image, output)) in images.enumerate() {
            self.round_into(image, line);
            if outgrows_cache {
                let next_image = input.chunks(shape.input_len()).nth(index + 1).unwrap_or_default();
                let mut upcoming = Upcoming::new([next_image, output], self.products());
                self.multiply(&mut registers, line, sums, || upcoming.fetch_a_share());
            } else {
                self.multiply(&mut registers, line, sums, || ());
            }
            self.finish(simd, sums, output, finish.starting_at(index * shape.output_len()));
        });
    }

    /// The sums of one cell: its outputs, and what fills their last block.
    fn sums_row(&self) -> usize {
        self.line.shape.outputs.next_multiple_of(BLOCK)
    }

    /// The products of tiles that one image takes.
    fn products(&self) -> usize {
        self.sums_row() / BLOCK * self.line.cells().div_ceil(BLOCK) * self.steps.len()
    }

    #[inline(always)]
    fn round_into(&self, image: &[f32], line: &mut [u16]) {
        let shape = self.line.shape;
        for (y, row) in image.chunks_exact(shape.width * shape.inputs).enumerate() {
            for (place, &number) in line[self.line.start_of(y)..].iter_mut().zip(row) {
                *place = bf16(number);
            }
        }
    }

    #[inline(always)]
    fn multiply(&self, registers: &mut Registers, line: &[u16], sums: &mut [f32], mut meanwhile: impl FnMut()) {
        let (inputs, row) = (self.line.shape.inputs, self.sums_row());
        let patches = Operand { numbers: line, row: inputs, second: TILE * inputs };
        let columns = cast_slice(self.weights.as_slice()).chunks_exact(self.steps.len() * Operand::PACKED_LEN);
        for (column, weights) in columns.map(Operand::packed).enumerate() {
            for cell in (0..self.line.cells()).step_by(BLOCK) {
                registers.zero();
                for (number, step) in self.steps.iter().enumerate() {
                    meanwhile();
                    registers.multiply(patches, cell * inputs + step, weights, number * Operand::PACKED_LEN);
                }
                registers.store(&mut sums[cell * row + column * BLOCK..], row);
            }
        }
    }

    #[inline(always)]
    fn finish<S: Simd>(&self, simd: S, sums: &[f32], output: &mut [f32], finish: Finish<'_>) {
        let (ConvShape { width, outputs, .. }, floor) = (self.line.shape, floor(finish.relu));
        let (sums_row, row_len) = (self.sums_row(), width * outputs);
        for (y, row) in output.chunks_exact_mut(row_len).enumerate() {
            let sums = &sums[y * self.line.pitch * sums_row..][..width * sums_row];
            let skip = finish.skip.map(|skip| &skip[y * row_len..][..row_len]);
            for_lanes!(simd, at in outputs, {
                let bias = match finish.bias {
                    Some(bias) => Vector::load(simd, bias, at),
                    None => Vector::splat(simd, 0.0),
                };
                for x in 0..width {
                    let mut sum = Vector::load(simd, sums, x * sums_row + at) + bias;
                    if let Some(skip) = skip {
                        sum = sum + Vector::load(simd, skip, x * outputs + at);
                    }
                    sum.max(Vector::splat(simd, floor)).store(row, x * outputs + at);
                }
            });
        }
    }
}

/// The [weights](Tiled::weights), with zeros where a run or the outputs do not fill their last tile.
fn pack(line: Line, steps: usize, weights: &[f32]) -> Buffer {
    let outputs = line.shape.outputs;
    let mut buffer = Buffer::default();
    let packed: &mut [u16] = cast_slice_mut(buffer.with_len(outputs.div_ceil(BLOCK) * steps * Operand::PACKED_LEN / 2));
    let rows_of_steps = weights.chunks_exact(line.run() * outputs).flat_map(|run| run.chunks(DEPTH * outputs));
    for (step, rows) in rows_of_steps.enumerate() {
        for (depth, row) in rows.chunks_exact(outputs).enumerate() {
            for (tile, weights) in row.chunks(TILE).enumerate() {
                let tile_start = (tile / 2 * steps + step) * Operand::PACKED_LEN + tile % 2 * TILE * DEPTH;
                let pairs = packed[tile_start + depth / 2 * DEPTH..].as_chunks_mut::<2>().0;
                pairs.iter_mut().zip(weights).for_each(|(pair, &weight)| pair[depth % 2] = bf16(weight));
            }
        }
    }
    buffer
}

/// The nearest `bf16`, which is the upper half of an `f32`.
#[inline(always)]
fn bf16(number: f32) -> u16 {
    (number.to_bits().wrapping_add(1 << 15) >> 16) as u16
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::nn::Precision;
    use crate::nn::cpu::conv::{Backward, Convolution};
    use crate::random::{self, Purpose};

    #[test]
    fn a_number_is_rounded_to_the_nearest() {
        let rounded = |number: f32| f32::from_bits(u32::from(bf16(number)) << 16);
        assert_eq!([256.9, 257.1, -257.1, 0.0, f32::INFINITY].map(rounded), [256.0, 258.0, -258.0, 0.0, f32::INFINITY]);
        assert!(rounded(f32::NAN).is_nan());
    }

    /// Small whole numbers lose nothing in `bf16`, so that one misplaced term shows. Without AMX this checks the fallback.
    #[test]
    fn whole_numbers_give_what_f32_gives_in_both_directions() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for _ in 0..60 {
            let [height, width] = [(); 2].map(|()| rng.random_range(1..12));
            let [inputs, outputs] = [(); 2].map(|()| [1, 3, 16, 21, 32, 48, 73][rng.random_range(0..7)]);
            let (size, images) = (rng.random_range(1..7), rng.random_range(1..6));
            let shape = ConvShape { height, width, size, padding: (size - 1) / 2, inputs, outputs };
            let (input_len, output_len) = (images * shape.input_len(), images * shape.output_len());
            let [weights, bias, x, skip, dy] = [shape.weights_len(), outputs, input_len, output_len, output_len]
                .map(|len| (0..len).map(|_| f32::from(rng.random_range(-3..4_i8))).collect::<Vec<_>>());

            let results = |isa, precision| {
                let (mut y, mut dx) = (vec![0.0; output_len], vec![0.0; input_len]);
                let finish = Finish { bias: Some(&bias), skip: Some(&skip), relu: true };
                Convolution::new(isa, precision, shape, &weights).apply(&x, &mut y, finish);
                let of_weights = Backward::new(isa, precision, shape, &weights).apply(&x, &dy, Some(&mut dx), None);
                [y, dx, of_weights].concat()
            };
            let (expected, found) = (results(Isa::Portable, Precision::F32), results(Isa::fastest(), Precision::Bf16));
            assert_eq!(expected.len(), found.len());
            assert!(expected.iter().zip(found).all(|(a, b)| (a - b).abs() < 0.1), "{images} images of {shape:?}");
        }
    }
}
