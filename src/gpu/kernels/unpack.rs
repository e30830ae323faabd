//! [Packed planes](PackedPlanes), unpacked on the device.

use burn::backend::wgpu::CubeTensor;
use burn::tensor::DType;
use cubecl::prelude::*;

use super::cube_size;
use crate::eval::PackedPlanes;
use crate::gpu::context::{Context, arg, len};

const BITS: usize = u32::BITS as usize;

#[cube(launch)]
fn unpack(words: &[u32], images: &mut [f32], #[comptime] planes: usize, #[comptime] cells: usize) {
    if ABSOLUTE_POS < images.len() {
        let plane = ABSOLUTE_POS / comptime![planes * cells] * planes + ABSOLUTE_POS % planes;
        images[ABSOLUTE_POS] = read_cell(words, plane, ABSOLUTE_POS / planes % cells, cells);
    }
}

#[cube]
fn read_cell(words: &[u32], plane: usize, cell: usize, #[comptime] cells: usize) -> f32 {
    let mask_start = words[plane] as usize;
    let values_start = mask_start + comptime![cells.div_ceil(BITS)];
    let own_word = mask_start + cell / BITS;
    let own_bit = 1u32 << (cell % BITS) as u32;
    let mut value = 0.0f32;
    if words[own_word] & own_bit != 0 {
        let mut rank = 0u32;
        let has_several_values = words[plane + 1] as usize > values_start + 1;
        if has_several_values {
            rank += (words[own_word] & (own_bit - 1)).count_ones();
            for earlier in mask_start..own_word {
                rank += words[earlier].count_ones();
            }
        }
        value = f32::reinterpret(words[values_start + rank as usize]);
    }
    value
}

impl Context {
    /// Uploads the `parts` of an array `[position, plane, y, x]` as images `[position, y, x, plane]`.
    pub fn upload_planes(&self, parts: &[&PackedPlanes], [positions, planes, height, width]: [usize; 4]) -> CubeTensor {
        let words = self.upload_words(PackedPlanes::concatenate(parts));
        let images = self.empty([positions, height, width, planes], DType::F32);
        let cubes = self.cubes_for(len(&images));
        unpack::launch(&self.client, cubes, cube_size(), arg(&words), arg(&images), planes, height * width);
        images
    }
}
