//! Sums over the threads of a cube, and over whole buffers.

use cubecl::prelude::*;

use super::{Float4, LANES, cube_size};
use crate::gpu::context::{Buffer, Context, F32};

/// The sum of `term` over the threads whose numbers differ from this one's by a multiple of `stride`. All the cube's
/// `units` threads must call it.
#[cube]
pub fn cube_sum(term: Float4, #[comptime] stride: usize, #[comptime] units: usize) -> Float4 {
    let mut terms = Shared::<[Float4]>::new_slice(units);
    let unit = UNIT_POS as usize;
    terms[unit] = term;
    sync_cube();
    let mut sum = Float4::new(0.0);
    for other in range_stepped(unit % stride, units, stride) {
        sum += terms[other];
    }
    sum
}

#[cube(launch)]
fn sum_parts(parts: &[Float4], sum: &mut [Float4]) {
    if ABSOLUTE_POS < sum.len() {
        let mut total = Float4::new(0.0);
        for at in range_stepped(ABSOLUTE_POS, parts.len(), sum.len()) {
            total += parts[at];
        }
        sum[ABSOLUTE_POS] = total;
    }
}

#[cube(launch)]
fn add(left: &[Float4], right: &[Float4], sum: &mut [Float4]) {
    if ABSOLUTE_POS < sum.len() {
        sum[ABSOLUTE_POS] = left[ABSOLUTE_POS] + right[ABSOLUTE_POS];
    }
}

#[cube(launch)]
fn clear(numbers: &mut [Float4]) {
    if ABSOLUTE_POS < numbers.len() {
        numbers[ABSOLUTE_POS] = Float4::new(0.0);
    }
}

impl Context {
    /// Cubes with a thread for each vector of a `buffer`.
    pub(super) fn each_vector(&self, buffer: &Buffer) -> CubeCount {
        self.cubes_for(buffer.len() / LANES, cube_size())
    }

    /// Adds up the `parts`, which lie end to end and are each as long as their `sum`.
    pub(super) fn sum_parts(&self, parts: &Buffer, sum: &Buffer) {
        sum_parts::launch(self.launcher(), self.each_vector(sum), cube_size(), parts.arg(), sum.arg());
    }

    pub fn add(&self, left: &Buffer, right: &Buffer) -> Buffer {
        let sum = self.empty_like(left);
        add::launch(self.launcher(), self.each_vector(&sum), cube_size(), left.arg(), right.arg(), sum.arg());
        sum
    }

    pub fn zeros(&self, len: usize) -> Buffer {
        let zeros = self.empty(len, F32);
        clear::launch(self.launcher(), self.each_vector(&zeros), cube_size(), zeros.arg());
        zeros
    }
}
