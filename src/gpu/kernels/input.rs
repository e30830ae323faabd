//! The network's input, packed for the upload and unpacked on the device.
//!
//! Nearly every plane of a game is zero in some cells and one value in the others. It travels as that value and a bit
//! for each cell. Any other plane travels whole, and the two are told apart by their lengths.

use cubecl::prelude::*;

use super::{Board, LANES, Vector4, cube_size};
use crate::gpu::context::{Buffer, Context};

const BITS: usize = u32::BITS as usize;

/// The words begin with the offset of each plane of each position, and with that of the end.
#[cube(launch)]
fn unpack<E: Float>(words: &[u32], x: &mut [Vector4<E>], planes: usize, cells: usize, #[define(E)] _element: ElemType) {
    if ABSOLUTE_POS < x.len() {
        let channels = (planes + LANES - 1) / LANES;
        let position = ABSOLUTE_POS / channels / cells;
        let cell = ABSOLUTE_POS / channels % cells;
        let mut vector = Vector4::<E>::new(E::new(0.0));
        #[unroll]
        for lane in 0..LANES {
            let plane = ABSOLUTE_POS % channels * LANES + lane;
            if plane < planes {
                vector.insert(lane, E::cast_from(read_cell(words, position * planes + plane, cell, cells)));
            }
        }
        x[ABSOLUTE_POS] = vector;
    }
}

#[cube]
fn read_cell(words: &[u32], plane: usize, cell: usize, cells: usize) -> f32 {
    let start = words[plane] as usize;
    let end = words[plane + 1] as usize;
    let mut word = 0u32;
    if end - start == cells {
        word = words[start + cell];
    } else {
        let bit = (words[start + 1 + cell / BITS] >> (cell % BITS) as u32) & 1;
        word += bit * words[start];
    }
    f32::reinterpret(word)
}

fn pack(inputs: &[f32], cells: usize) -> Vec<u32> {
    let planes = inputs.chunks_exact(cells);
    let mut words = vec![0; planes.len() + 1];
    words[0] = words.len() as u32;
    for (index, plane) in planes.enumerate() {
        match single_value(plane).filter(|_| 1 + cells.div_ceil(BITS) < cells) {
            Some(value) => {
                words.push(value.to_bits());
                words.extend(plane.chunks(BITS).map(mask));
            }
            None => words.extend(plane.iter().map(|number| number.to_bits())),
        }
        words[index + 1] = words.len() as u32;
    }
    words
}

/// The value of every cell that is not zero, if they agree.
fn single_value(plane: &[f32]) -> Option<f32> {
    let value = plane.iter().copied().find(|&number| number != 0.0).unwrap_or(0.0);
    // Without an early exit the loop is vectorised.
    let agree = plane.iter().fold(true, |agree, &number| agree & (number == 0.0 || number == value));
    agree.then_some(value)
}

fn mask(numbers: &[f32]) -> u32 {
    numbers.iter().enumerate().map(|(bit, &number)| u32::from(number != 0.0) << bit).sum()
}

impl Context {
    /// Uploads `inputs`, `[position, plane, y, x]` with so many `planes`, as images of the `board`.
    pub fn upload_input(&self, inputs: &[f32], planes: usize, board: Board, element: ElemType) -> Buffer {
        let words = self.upload(&pack(inputs, board.cells()));
        let x = self.empty(inputs.len() / planes * board.channels, element);
        let cubes = self.each_vector(&x);
        unpack::launch(self.launcher(), cubes, cube_size(), words.arg(), x.arg(), planes, board.cells(), element);
        x
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_with_one_value_becomes_a_mask_and_any_other_stays_whole() {
        let words = pack(&[0.0, 0.5, 0.5, 0.0, 1.0, 2.0, 0.0, 0.0], 4);
        let bits = f32::to_bits;
        assert_eq!(words, [3, 5, 9, bits(0.5), 0b0110, bits(1.0), bits(2.0), 0, 0]);
    }
}
