//! The instructions of the integer convolution in WebAssembly.

use std::arch::wasm32::*;
pub use std::arch::wasm32::{
    f32x4_convert_i32x4 as to_floats, f32x4_mul as multiply, f32x4_pmax as max, f32x4_pmin as min,
    f32x4_splat as splat, i16x8_add as add_i16, i16x8_sub as subtract_i16, i32x4_add as add_i32,
    i32x4_dot_i16x8 as multiply_pairs, i32x4_splat as splat_i32, v128 as Floats, v128 as Integers,
};

use crate::nn::cpu::Isa;

pub type TwoVectors = [v128; 2];

/// Adding this leaves a small number, rounded, in the low bits of the sum. WebAssembly's own conversion is slow on x86.
const ROUNDER: f32 = (3 << 22) as f32;

pub fn suits(isa: Isa) -> bool {
    matches!(isa, Isa::Simd128(_))
}

#[inline]
pub fn round_to_i16(low: Floats, high: Floats) -> Integers {
    let round = |numbers| i32x4_sub(f32x4_add(numbers, splat(ROUNDER)), splat(ROUNDER));
    i16x8_narrow_i32x4(round(low), round(high))
}
