//! The instructions of the integer convolution on x86-64.

use std::arch::x86_64::*;
pub use std::arch::x86_64::{
    __m256 as Floats, __m256i as Integers, __m512i as TwoVectors, _mm256_add_epi16 as add_i16,
    _mm256_add_epi32 as add_i32, _mm256_cvtepi32_ps as to_floats, _mm256_madd_epi16 as multiply_pairs,
    _mm256_max_ps as max, _mm256_min_ps as min, _mm256_mul_ps as multiply, _mm256_set1_epi32 as splat_i32,
    _mm256_set1_ps as splat, _mm256_sub_epi16 as subtract_i16,
};

use crate::nn::cpu::Isa;

/// Whether integers are faster than floats. With AVX-512 they are only if it has VNNI.
pub fn suits(isa: Isa) -> bool {
    matches!(isa, Isa::Avx2(_)) || matches!(isa, Isa::Avx512(_)) && is_x86_feature_detected!("avx512vnni")
}

#[target_feature(enable = "avx2")]
#[inline]
pub fn round_to_i16(low: Floats, high: Floats) -> Integers {
    // Packing interleaves the halves of its operands, which the permutation undoes.
    _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(_mm256_cvtps_epi32(low), _mm256_cvtps_epi32(high)))
}
