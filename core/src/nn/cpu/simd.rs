//! Vector instructions chosen at run time, behind one type over which every kernel is written once.
//!
//! Whatever a kernel calls with a [`Vector`] must be `#[inline(always)]`, closures included: only code that is
//! inlined into [`vectorised!`] is compiled for the chosen instructions.

use std::ops::{Add, Mul, Sub};

use pulp::Simd;

/// A set of vector instructions that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Isa {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(pulp::x86::V3),
    #[cfg(target_arch = "x86_64")]
    Avx512(pulp::x86::V4),
    #[cfg(target_arch = "aarch64")]
    Neon(pulp::aarch64::Neon),
    #[cfg(target_arch = "wasm32")]
    Simd128(pulp::wasm::Simd128),
}

impl Isa {
    /// Every set that works here, the fastest last.
    pub fn available() -> Vec<Self> {
        let sets = [
            Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Self::Avx512),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Self::Neon),
            #[cfg(target_arch = "wasm32")]
            pulp::wasm::Simd128::try_new().map(Self::Simd128),
        ];
        sets.into_iter().flatten().collect()
    }

    pub fn fastest() -> Self {
        Self::available().pop().expect("the portable set is always there")
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(_) => "avx512",
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => "neon",
            #[cfg(target_arch = "wasm32")]
            Self::Simd128(_) => "simd128",
        }
    }
}

/// Evaluates `$body`, compiled for the instructions `$isa`, with `$simd` bound to their token.
macro_rules! vectorised {
    ($isa:expr, |$simd:ident| $body:expr) => {
        match $isa {
            Isa::Portable => {
                let $simd = pulp::Scalar;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2($simd) => vectorised!(@with $simd, $body),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512($simd) => vectorised!(@with $simd, $body),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon($simd) => vectorised!(@with $simd, $body),
            #[cfg(target_arch = "wasm32")]
            Isa::Simd128($simd) => vectorised!(@with $simd, $body),
        }
    };
    (@with $simd:ident, $body:expr) => {
        $simd.vectorize($crate::nn::cpu::simd::once(#[inline(always)] || $body))
    };
}
pub(super) use vectorised;

/// Makes a closure `FnOnce` and nothing more. Any other is called through a shim, which need not be inlined.
#[inline(always)]
pub fn once<R, F: FnOnce() -> R>(closure: F) -> F {
    closure
}

/// Runs `$body` over `0..$len` with `$at` the start of each whole vector, and then with a one-lane `$simd` for each
/// number that is left. In both, `$at` plus the lanes of `$simd` is at most `$len`.
macro_rules! for_lanes {
    ($simd:ident, $at:ident in $len:expr, $body:block) => {{
        let (len, lanes) = ($len, $crate::nn::cpu::simd::lanes($simd));
        for vector in 0..len / lanes {
            let $at = vector * lanes;
            $body
        }
        for $at in len - len % lanes..len {
            let $simd = pulp::Scalar;
            $body
        }
    }};
}
pub(super) use for_lanes;

#[inline(always)]
pub fn lanes<S: Simd>(_: S) -> usize {
    S::F32_LANES
}

/// As many `f32` as a register of `S` holds.
#[derive(Clone, Copy)]
pub struct Vector<S: Simd>(S, S::f32s);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, number: f32) -> Self {
        Self(simd, simd.splat_f32s(number))
    }

    #[inline(always)]
    pub fn load(simd: S, numbers: &[f32], at: usize) -> Self {
        Self(simd, bytemuck::pod_read_unaligned(bytemuck::cast_slice(&numbers[at..at + S::F32_LANES])))
    }

    #[inline(always)]
    pub fn store(self, numbers: &mut [f32], at: usize) {
        numbers[at..at + S::F32_LANES].copy_from_slice(bytemuck::cast_slice(&[self.1]));
    }

    /// # Safety
    /// `at + S::F32_LANES` must be at most `numbers.len()`.
    #[inline(always)]
    pub unsafe fn load_unchecked(simd: S, numbers: &[f32], at: usize) -> Self {
        debug_assert!(at + S::F32_LANES <= numbers.len());
        // SAFETY: the caller keeps the lanes inside the slice, and `S::f32s` is plain data made of that many `f32`.
        Self(simd, unsafe { numbers.as_ptr().add(at).cast::<S::f32s>().read_unaligned() })
    }

    /// # Safety
    /// `at + S::F32_LANES` must be at most `numbers.len()`.
    #[inline(always)]
    pub unsafe fn store_unchecked(self, numbers: &mut [f32], at: usize) {
        debug_assert!(at + S::F32_LANES <= numbers.len());
        // SAFETY: the caller keeps the lanes inside the slice, and `S::f32s` is plain data made of that many `f32`.
        unsafe { numbers.as_mut_ptr().add(at).cast::<S::f32s>().write_unaligned(self.1) }
    }

    /// `self * factor + addend`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0, self.0.mul_add_e_f32s(self.1, factor.1, addend.1))
    }

    /// `self * factor + addend` for a constant factor.
    #[inline(always)]
    pub fn times_plus(self, factor: f32, addend: Self) -> Self {
        self.mul_add(Self::splat(self.0, factor), addend)
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        Self(self.0, self.0.max_f32s(self.1, other.1))
    }

    /// `self` in the lanes where `a > b`, and zero in the others.
    #[inline(always)]
    pub fn where_greater(self, a: Self, b: Self) -> Self {
        Self(self.0, self.0.select_f32s(self.0.greater_than_f32s(a.1, b.1), self.1, self.0.splat_f32s(0.0)))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $name for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0, self.0.$instruction(self.1, other.1))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);

/// The `f32` in a cache line.
pub const LINE: usize = 16;

/// Asks for `numbers` to be brought into the L2 cache, without waiting for them. Stable Rust can do that only on x86.
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
#[inline]
pub fn prefetch(numbers: &[f32]) {
    #[cfg(target_arch = "x86_64")]
    for line in numbers.chunks(LINE) {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch changes nothing that the program can see.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(line.as_ptr().cast()) }
    }
}

/// Numbers that start on a cache line, so that no vector straddles two. It never gives memory back.
#[derive(Default)]
pub struct Buffer {
    storage: Vec<f32>,
    used: std::ops::Range<usize>,
}

impl Buffer {
    pub fn from_slice(numbers: &[f32]) -> Self {
        let mut buffer = Self::default();
        buffer.with_len(numbers.len()).copy_from_slice(numbers);
        buffer
    }

    /// Makes it `len` numbers long. A new buffer holds zeros, a used one leftovers.
    pub fn with_len(&mut self, len: usize) -> &mut [f32] {
        if self.storage.len() < len + LINE {
            self.storage = vec![0.0; len + LINE];
        }
        let start = (self.storage.as_ptr().addr() / size_of::<f32>()).wrapping_neg() % LINE;
        self.used = start..start + len;
        &mut self.storage[self.used.clone()]
    }

    pub fn as_slice(&self) -> &[f32] {
        &self.storage[self.used.clone()]
    }
}
