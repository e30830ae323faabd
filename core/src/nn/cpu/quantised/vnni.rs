//! The products of [`Panel`]s with AVX-512 VNNI, which multiplies and adds in one instruction.

use std::arch::x86_64::*;

use bytemuck::cast;

use super::{LANES, Panel, STRIP};

/// Multiplies a strip by all `panels`, two or three at a time so that enough sums are under way together.
#[target_feature(enable = "avx512f,avx512vnni")]
pub(super) fn multiply(panels: &[Panel], strip: &[i32], results: &mut [f32]) {
    let stride = panels.len() * LANES;
    let mut first = 0;
    while first < panels.len() {
        let results = &mut results[first * LANES..];
        first += match &panels[first..] {
            [a] => multiply_panels([a], strip, results, stride),
            [a, b, c] => multiply_panels([a, b, c], strip, results, stride),
            rest => multiply_panels([&rest[0], &rest[1]], strip, results, stride),
        };
    }
}

/// Does what [`Panel::multiply`] does, for `N` panels side by side, and returns `N`.
#[target_feature(enable = "avx512f,avx512vnni")]
#[inline]
fn multiply_panels<const N: usize>(panels: [&Panel; N], strip: &[i32], results: &mut [f32], stride: usize) -> usize {
    let len = strip.len() / STRIP;
    assert!(panels.iter().all(|panel| panel.pairs.len() == len));
    let mut sums = [[_mm512_setzero_si512(); N]; STRIP];
    for k in 0..len {
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: `row` is below `STRIP` and `k` below `len`, whose product is at most the strip's length.
            let pair = _mm512_set1_epi32(unsafe { *strip.get_unchecked(row * len + k) });
            for (sum, panel) in sums.iter_mut().zip(panels) {
                *sum = _mm512_dpwssd_epi32(*sum, pair, panel.pairs[k]);
            }
        }
    }
    for (row, sums) in sums.into_iter().enumerate() {
        let places = results[row * stride..][..N * LANES].as_chunks_mut::<LANES>().0;
        for ((place, sum), panel) in places.iter_mut().zip(sums).zip(panels) {
            *place = cast(_mm512_mul_ps(_mm512_cvtepi32_ps(sum), cast(panel.units)));
        }
    }
    N
}
