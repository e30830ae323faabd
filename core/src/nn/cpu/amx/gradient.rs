//! The gradient of a convolution's weights: the output's gradient, transposed, times the input's patches.
//!
//! This product sums over cells, and AMX wants the terms of a sum in pairs. A pair is here the same cell of two images,
//! so that a patch may still start at any cell.

use std::arch::x86_64::*;

use bytemuck::{cast, cast_slice, cast_slice_mut};

use super::tiles::{Amx, BLOCK, Operand, Registers, TILE};
use super::{Line, Upcoming, bf16};
use crate::nn::cpu::Isa;
use crate::nn::cpu::conv::{ConvShape, Scratch};

pub struct WeightGradient {
    amx: Amx,
    line: Line,
}

impl WeightGradient {
    /// `None` without AMX, or for a shape that it does not suit.
    pub fn new(isa: Isa, shape: ConvShape) -> Option<Self> {
        Some(Self { line: Line::new(shape)?, amx: Amx::beside(isa)? })
    }

    pub(in crate::nn::cpu) fn apply(&self, input: &[f32], output_gradient: &[f32], scratch: &mut Scratch) -> Vec<f32> {
        // SAFETY: `self.amx` proves that this processor has AVX-512.
        let sums = unsafe { self.sum(input, output_gradient, scratch) };
        let (ConvShape { size, outputs, .. }, run) = (self.line.shape, self.line.run());
        let mut gradient = Vec::with_capacity(self.line.shape.weights_len());
        for of_row in sums.chunks_exact(sums.len() / size) {
            for place in 0..run {
                gradient.extend(of_row[place..].iter().step_by(run.next_multiple_of(BLOCK)).take(outputs));
            }
        }
        gradient
    }

    /// The gradient as `[row of the kernel, output, place in the run]`, the last two in whole blocks.
    #[target_feature(enable = "avx512f,avx512bw")]
    fn sum<'a>(&self, input: &[f32], output_gradient: &[f32], scratch: &'a mut Scratch) -> &'a [f32] {
        let shape = self.line.shape;
        let (cells, outputs) = (self.line.cells().next_multiple_of(TILE), shape.outputs.next_multiple_of(BLOCK));
        let line: &mut [u32] = cast_slice_mut(scratch.padded.with_len(self.line.len(cells)));
        let by_cell: &mut [u32] = cast_slice_mut(scratch.planes.with_len(cells * outputs));
        let by_output: &mut [u32] = cast_slice_mut(scratch.spread.with_len(cells * outputs));
        let sums = scratch.sums.with_len(shape.size * outputs * self.line.run().next_multiple_of(BLOCK));
        line.fill(0);
        by_cell.fill(0);
        sums.fill(0.0);

        // SAFETY: only this module shapes the registers, and none of its kernels calls another.
        let mut registers = unsafe { self.amx.registers() };
        let (mut images, mut gradients) = (input, output_gradient);
        while !images.is_empty() {
            let (inputs, of_outputs) =
                (take_pair(&mut images, shape.input_len()), take_pair(&mut gradients, shape.output_len()));
            let row = shape.width * shape.inputs;
            for y in 0..shape.height {
                interleave(inputs, y * row, &mut line[self.line.start_of(y)..][..row]);
                for x in 0..shape.width {
                    let cell = &mut by_cell[(y * self.line.pitch + x) * outputs..][..shape.outputs];
                    interleave(of_outputs, (y * shape.width + x) * shape.outputs, cell);
                }
            }
            transpose_tiles(cast_slice(by_cell), outputs / TILE, cast_slice_mut(by_output));
            let next = [(images, shape.input_len()), (gradients, shape.output_len())]
                .map(|(rest, len)| &rest[..rest.len().min(2 * len)]);
            self.accumulate(&mut registers, cast_slice(by_output), cast_slice(line), sums, next);
        }
        sums
    }

    #[inline(always)]
    fn accumulate(
        &self,
        registers: &mut Registers,
        by_output: &[u16],
        line: &[u16],
        sums: &mut [f32],
        next: [&[f32]; 2],
    ) {
        let ConvShape { size, inputs, outputs, .. } = self.line.shape;
        let (blocks, steps) = (outputs.div_ceil(BLOCK), self.line.cells().div_ceil(TILE));
        let row = self.line.run().next_multiple_of(BLOCK);
        let (gradients, patches) =
            (Operand::packed(by_output), Operand { numbers: line, row: 2 * inputs, second: 2 * TILE });
        let mut next = Upcoming::new(next, size * blocks * row / BLOCK * steps);
        for (y, sums) in sums.chunks_exact_mut(sums.len() / size).enumerate() {
            for (block, sums) in sums.chunks_exact_mut(BLOCK * row).enumerate() {
                for place in (0..row).step_by(BLOCK) {
                    registers.load(&sums[place..], row);
                    for step in 0..steps {
                        next.fetch_a_share();
                        let patch = (step * TILE + y * self.line.pitch) * inputs + place;
                        registers.multiply(
                            gradients,
                            (step * blocks + block) * Operand::PACKED_LEN,
                            patches,
                            2 * patch,
                        );
                    }
                    registers.store(&mut sums[place..], row);
                }
            }
        }
    }
}

/// Takes the first two images of `len` numbers off `images`. The last one may be alone.
fn take_pair<'a>(images: &mut &'a [f32], len: usize) -> (&'a [f32], Option<&'a [f32]>) {
    (images.split_off(..len).expect("there is a whole image"), images.split_off(..len))
}

/// Fills `both` with the numbers of two images from `start` on, as pairs of `bf16`.
#[inline(always)]
fn interleave((first, second): (&[f32], Option<&[f32]>), start: usize, both: &mut [u32]) {
    let pair = |first: f32, second: f32| u32::from(bf16(first)) | u32::from(bf16(second)) << 16;
    let Some(second) = second else {
        return both.iter_mut().zip(&first[start..]).for_each(|(both, &first)| *both = pair(first, 0.0));
    };
    let (first, second) = (&first[start..][..both.len()], &second[start..][..both.len()]);
    // Whole vectors are spelt out, because the compiler's own loop would take longer runs than a cell's.
    let (vectors, rest) = both.as_chunks_mut::<TILE>();
    let ((firsts, first_rest), (seconds, second_rest)) = (first.as_chunks::<TILE>(), second.as_chunks::<TILE>());
    for ((both, first), second) in vectors.iter_mut().zip(firsts).zip(seconds) {
        *both = std::array::from_fn(|lane| pair(first[lane], second[lane]));
    }
    for ((both, &first), &second) in rest.iter_mut().zip(first_rest).zip(second_rest) {
        *both = pair(first, second);
    }
}

/// Cuts a matrix that is `width` tiles wide into its tiles, and transposes each.
#[target_feature(enable = "avx512f")]
fn transpose_tiles(matrix: &[__m512i], width: usize, tiles: &mut [[__m512i; TILE]]) {
    let lower_halves = cast(std::array::from_fn::<_, TILE, _>(|lane| (lane / 2 + lane % 2 * TILE) as u32));
    let upper_halves = _mm512_add_epi32(lower_halves, _mm512_set1_epi32(TILE as i32 / 2));
    for (band, tiles) in matrix.chunks_exact(TILE * width).zip(tiles.chunks_exact_mut(width)) {
        for (column, tile) in tiles.iter_mut().enumerate() {
            let mut rows: [_; TILE] = std::array::from_fn(|row| band[row * width + column]);
            // Each perfect shuffle rotates the bits of a number's index by one, so four exchange its row and its column.
            for _ in 0..TILE.ilog2() {
                let before = rows;
                for row in 0..TILE / 2 {
                    rows[2 * row] = _mm512_permutex2var_epi32(before[row], lower_halves, before[row + TILE / 2]);
                    rows[2 * row + 1] = _mm512_permutex2var_epi32(before[row], upper_halves, before[row + TILE / 2]);
                }
            }
            *tile = rows;
        }
    }
}
