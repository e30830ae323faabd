//! Arithmetic over all the moves of a position, written so that the compiler can vectorise it.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2};

/// Runs a closure that is `#[inline(always)]` with the widest vectors of this processor. Rust neither reorders nor
/// fuses floating-point operations, so the result is the same with any.
#[inline]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// `eˣ` for `x ≤ 0`, to the precision of an `f32` (Cephes' `expf`). Unlike a call of [`f32::exp`] it is vectorised
/// in a loop.
#[inline]
pub fn exp(x: f32) -> f32 {
    /// Below this the result would be subnormal, and is 0.
    const LEAST: f32 = -87.0;
    /// A sum with 1.5 × 2²³ is rounded to an integer, which stands in the lowest bits.
    const ROUNDER: f32 = 12_582_912.0;
    /// `ln 2` in two parts, of which the first is short enough for its multiples to be exact.
    const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
    /// `(eʳ − 1 − r) / r²` for `|r| ≤ ln 2 / 2`.
    const SERIES: [f32; 6] = [1.987_569_1e-4, 1.398_199_9e-3, 8.333_452e-3, 4.166_579_6e-2, 1.666_666_6e-1, 0.5];

    // With `x = n ln 2 + r`, `eˣ = 2ⁿ eʳ`.
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let n = rounded - ROUNDER;
    let r = x - n * LN_2[0] - n * LN_2[1];
    let two_to_n = f32::from_bits((rounded.to_bits() << 23).wrapping_add(1.0_f32.to_bits()));
    if x < LEAST { 0.0 } else { two_to_n * (polynomial(SERIES, r) * (r * r) + r + 1.0) }
}

/// The sum of the `tanh` of some numbers, and the sum of its squares.
pub fn tanh_sums(numbers: &[f32]) -> [f32; 2] {
    /// The numbers that are worked on together.
    const CHUNK: usize = 32;
    vectorised(
        #[inline(always)]
        || {
            let mut sums = [0.0; CHUNK];
            let mut squares = [0.0; CHUNK];
            for chunk in numbers.chunks(CHUNK) {
                for ((sum, square), &x) in sums.iter_mut().zip(&mut squares).zip(chunk) {
                    let small = exp(-2.0 * x.abs());
                    let tanh = ((1.0 - small) / (1.0 + small)).copysign(x);
                    *sum += tanh;
                    *square += tanh * tanh;
                }
            }
            [sum(&sums), sum(&squares)]
        },
    )
}

/// Horner's rule, with the highest power's coefficient first.
#[inline]
fn polynomial<const TERMS: usize>(coefficients: [f32; TERMS], x: f32) -> f32 {
    coefficients[1..].iter().fold(coefficients[0], |value, coefficient| value * x + coefficient)
}

#[inline]
pub fn sum(numbers: &[f32]) -> f32 {
    reduce(numbers, 0.0, |a, b| a + b)
}

/// The greatest number that is not NaN, or minus infinity.
#[inline]
pub fn max(numbers: &[f32]) -> f32 {
    reduce(numbers, f32::NEG_INFINITY, |a, b| if b > a { b } else { a })
}

/// Combines the `numbers` in independent lanes, which the compiler can vectorise. The order of the operations is fixed,
/// so every processor rounds alike.
#[inline]
fn reduce(numbers: &[f32], identity: f32, combine: impl Fn(f32, f32) -> f32 + Copy) -> f32 {
    const LANES: usize = 8;
    let (chunks, rest) = numbers.as_chunks::<LANES>();
    let lanes = chunks.iter().copied().reduce(|a, b| std::array::from_fn(|lane| combine(a[lane], b[lane])));
    let of_chunks = lanes.map_or(identity, |lanes| lanes.into_iter().fold(identity, combine));
    rest.iter().copied().fold(of_chunks, combine)
}

/// The natural logarithm of a positive, normal `x`, to the precision of an `f32` (Cephes' `logf`).
/// Unlike a call of [`f32::ln`] it is vectorised in a loop.
#[inline]
pub fn ln(x: f32) -> f32 {
    /// `(ln(1 + r) − r + r² / 2) / r³` for `1 + r` from √½ to √2.
    const SERIES: [f32; 9] = [
        7.037_683_6e-2,
        -1.151_461e-1,
        1.167_699_9e-1,
        -1.242_014_1e-1,
        1.424_932_3e-1,
        -1.666_805_8e-1,
        2.000_071_5e-1,
        -2.499_999_4e-1,
        3.333_333e-1,
    ];

    // With `x = 2ⁿ (1 + r)`, `ln x = n ln 2 + ln(1 + r)`.
    let n = x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()).cast_signed() >> 23;
    let r = f32::from_bits(x.to_bits().wrapping_sub((n << 23).cast_unsigned())) - 1.0;
    n as f32 * LN_2 + (r + r * r * (r * polynomial(SERIES, r) - 0.5))
}

/// The place of the first greatest score. Minus infinity rules a place out.
pub fn argmax(scores: &[f32]) -> Option<usize> {
    vectorised(
        #[inline(always)]
        || {
            let greatest = Some(max(scores)).filter(|&greatest| greatest > f32::NEG_INFINITY)?;
            // The top bit puts all lesser scores last. A loop that stopped at the first match would not be vectorised.
            let keys =
                scores.iter().enumerate().map(|(place, &score)| place as u32 | u32::from(score != greatest) << 31);
            Some(keys.fold(u32::MAX, u32::min) as usize)
        },
    )
}

/// The Kullback–Leibler divergence of the distribution `p` from `q`, in nats.
pub fn kl_divergence(p: impl Iterator<Item = f32>, q: &[f32]) -> f32 {
    let term = |(p, q): (f32, &f32)| p * ln((p / q).max(f32::MIN_POSITIVE));
    sum(&p.zip(q).map(term).collect::<Vec<_>>()).max(0.0)
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::eval::first_best;
    use crate::random::{self, Purpose};

    #[test]
    fn exp_is_as_precise_as_an_f32() {
        for x in (0..87_000).map(|step| step as f32 / -1000.0) {
            let ratio = f64::from(exp(x)) / f64::from(x).exp();
            assert!((ratio - 1.0).abs() < f64::from(f32::EPSILON), "{x}");
        }
        assert_eq!([0.0, -88.0, -1e30, f32::NEG_INFINITY].map(exp), [1.0, 0.0, 0.0, 0.0]);
        assert!(exp(f32::NAN).is_nan());
    }

    #[test]
    fn ln_is_as_precise_as_an_f32() {
        let everywhere = (f32::MIN_POSITIVE.to_bits()..f32::MAX.to_bits()).step_by(30_011);
        let around_one = 1.0_f32.to_bits() - 100..1.0_f32.to_bits() + 100;
        for x in everywhere.chain(around_one).map(f32::from_bits) {
            let exact = f64::from(x).ln();
            assert!((f64::from(ln(x)) - exact).abs() <= 2.0 * f64::from(f32::EPSILON) * exact.abs(), "{x}");
        }
    }

    #[test]
    fn argmax_is_the_first_best_that_is_not_ruled_out() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for len in (0..40).cycle().take(1000) {
            let scores: Vec<_> = (0..len).map(|_| f32::from(rng.random_range(0..12_u8)).ln()).collect();
            let allowed = (0..len).filter(|&place| scores[place].is_finite());
            assert_eq!(argmax(&scores), first_best(allowed, |&place| scores[place]));
        }
    }

    #[test]
    fn a_move_without_probability_adds_nothing_to_the_divergence() {
        let divergence = kl_divergence([0.5, 0.5, 0.0, 0.0].into_iter(), &[0.25, 0.25, 0.5, 0.0]);
        assert!((divergence - LN_2).abs() < 1e-6);
    }
}
