//! [Winograd's convolution](super::winograd) in 16-bit integers, of which one instruction multiplies twice as many as
//! of floats.
//!
//! Each image is rounded to a scale of its own, so nothing has to be calibrated and no output depends on a batch-mate.
//! The rounding comes before the input transform, which is then exact; the scales leave every sum room in its type.

#[cfg_attr(target_arch = "x86_64", path = "avx2.rs")]
#[cfg_attr(target_arch = "wasm32", path = "simd128.rs")]
mod vector;
#[cfg(target_arch = "x86_64")]
mod vnni;

use bytemuck::{Zeroable, cast, cast_slice, cast_slice_mut};

use self::vector::{Floats, Integers, TwoVectors};
use super::conv::{ConvShape, Finish, Scratch};
use super::simd::Isa;
use super::winograd::{POINTS, STRIP, Winograd};

/// The `i16` in a vector.
const LANES: usize = size_of::<Integers>() / size_of::<i16>();

/// The levels that an image's range is rounded to. The input transform multiplies that range by at most 18.
const LEVELS: f32 = (i16::MAX / 18 - 1) as f32;

/// The most that the magnitudes of an output's weights may add up to, so that its sum of products fits an `i32`.
const WEIGHT_SUM: f32 = u16::MAX as f32;

pub struct Quantised {
    /// The tiling and the output transform.
    winograd: Winograd,
    /// One for each point and each group of [`LANES`] outputs.
    panels: Vec<Panel>,
}

/// The weights of [`LANES`] outputs.
struct Panel {
    /// For each pair of inputs, each output's two weights side by side.
    pairs: Vec<TwoVectors>,
    /// What a weight of 1 stands for, by output.
    units: [Floats; 2],
}

impl Quantised {
    /// `None` for a shape that does not fill the vectors, or instructions with which floats are as fast.
    pub fn new(isa: Isa, shape: ConvShape, weights: &[f32]) -> Option<Self> {
        if !vector::suits(isa)
            || shape.size != 3
            || !shape.inputs.is_multiple_of(LANES)
            || !shape.outputs.is_multiple_of(LANES)
        {
            return None;
        }
        let winograd = Winograd::new(isa, shape, weights);
        let points = winograd.weights.as_slice().chunks_exact(shape.inputs * shape.outputs);
        let panels = points.flat_map(|point| {
            (0..shape.outputs).step_by(LANES).map(move |first| Panel::new(&point[first..], shape.outputs))
        });
        Some(Self { panels: panels.collect(), winograd })
    }

    pub(super) fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish<'_>, scratch: &mut Scratch) {
        #[cfg_attr(target_arch = "wasm32", expect(unused_unsafe))]
        // SAFETY: `new` has seen a token which proves that this processor has the instructions.
        unsafe {
            self.apply_with_vectors(input, output, finish, scratch);
        }
    }

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn apply_with_vectors(&self, input: &[f32], output: &mut [f32], finish: Finish<'_>, scratch: &mut Scratch) {
        let Winograd { shape, block, stride, .. } = self.winograd;
        let padded = cast_slice_mut(scratch.padded.with_len(self.winograd.padded_len() / 2));
        padded.fill(Integers::zeroed());
        let patches = cast_slice_mut(scratch.spread.with_len(POINTS * stride / 2));
        let (planes, units) = (scratch.planes.with_len(POINTS * stride), scratch.sums.with_len(block));
        let blocks = input.chunks(block * shape.input_len()).zip(output.chunks_mut(block * shape.output_len()));
        for (number, (input, output)) in blocks.enumerate() {
            for (index, image) in input.chunks_exact(shape.input_len()).enumerate() {
                units[index] = self.round(image, padded);
                self.transform_patches(padded, index, patches);
            }
            self.multiply(input.len() / shape.input_len() * self.winograd.tiles(), patches, planes);
            let finish = finish.starting_at(number * block * shape.output_len());
            self.winograd.gather_tiles(planes, Some(units), output, finish);
        }
    }

    /// Rounds an image into the middle of `padded`, and returns what a 1 stands for.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn round(&self, image: &[f32], padded: &mut [Integers]) -> f32 {
        let (mut least, mut greatest) = ([Floats::zeroed(); 2], [Floats::zeroed(); 2]);
        for halves in image.as_chunks::<LANES>().0.iter().map(|&numbers| cast::<_, [Floats; 2]>(numbers)) {
            least = [vector::min(least[0], halves[0]), vector::min(least[1], halves[1])];
            greatest = [vector::max(greatest[0], halves[0]), vector::max(greatest[1], halves[1])];
        }
        let range = cast::<_, [f32; LANES / 2]>(vector::max(greatest[0], greatest[1])).into_iter().fold(0.0, f32::max)
            - cast::<_, [f32; LANES / 2]>(vector::min(least[0], least[1])).into_iter().fold(0.0, f32::min);
        let unit = (range / LEVELS).max(f32::MIN_POSITIVE);

        let shape = self.winograd.shape;
        let scale = vector::splat(unit.recip());
        for (y, row) in image.chunks_exact(shape.width * shape.inputs).enumerate() {
            let start = ((y + 1) * self.winograd.padded_width() + 1) * shape.inputs / LANES;
            for (place, &numbers) in padded[start..].iter_mut().zip(row.as_chunks::<LANES>().0) {
                let [low, high]: [Floats; 2] = cast(numbers);
                *place = vector::round_to_i16(vector::multiply(low, scale), vector::multiply(high, scale));
            }
        }
        unit
    }

    /// `Bᵀ d B` for every patch of the block's image number `index`.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn transform_patches(&self, padded: &[Integers], index: usize, patches: &mut [Integers]) {
        let (cell, stride) = (self.winograd.shape.inputs / LANES, self.winograd.stride / LANES);
        let row = self.winograd.padded_width() * cell;
        for (tile, top, left) in self.winograd.tiles_of(index) {
            for at in 0..cell {
                let from = &padded[top * row + left * cell + at..][..=4 * row + 4 * cell];
                let to = &mut patches[tile * cell + at..][..=(POINTS - 1) * stride];
                let mut columns = [Integers::zeroed(); POINTS];
                for (x, column) in columns.as_chunks_mut().0.iter_mut().enumerate() {
                    // SAFETY: `from` has just been cut to end at the last cell of the 5×5 patch.
                    *column = b_transposed(|y| unsafe { *from.get_unchecked(y * row + x * cell) });
                }
                for y in 0..5 {
                    for (x, point) in b_transposed(|x| columns[y + 5 * x]).into_iter().enumerate() {
                        // SAFETY: `to` has just been cut to end at this tile's place in the last plane.
                        unsafe { *to.get_unchecked_mut((5 * y + x) * stride) = point };
                    }
                }
            }
        }
    }

    /// Multiplies each plane of `patches` by its weights, in whole strips: the results beyond `tiles` go unused.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    fn multiply(&self, tiles: usize, patches: &[Integers], planes: &mut [f32]) {
        let Winograd { shape: ConvShape { inputs, outputs, .. }, stride, .. } = self.winograd;
        let pairs = cast_slice::<_, i32>(patches).chunks_exact(stride / 2);
        let points = pairs.zip(planes.chunks_exact_mut(stride)).zip(self.panels.chunks_exact(outputs / LANES));
        for ((pairs, plane), panels) in points {
            let strips = pairs.chunks_exact(STRIP * inputs / 2).zip(plane.chunks_exact_mut(STRIP * outputs));
            for (pairs, results) in strips.take(tiles.div_ceil(STRIP)) {
                #[cfg(target_arch = "x86_64")]
                if let Isa::Avx512(_) = self.winograd.isa {
                    // SAFETY: `new` has detected AVX-512 with VNNI.
                    unsafe { vnni::multiply(panels, pairs, results) };
                    continue;
                }
                for (number, panel) in panels.iter().enumerate() {
                    panel.multiply(pairs, &mut results[number * LANES..], outputs);
                }
            }
        }
    }
}

impl Panel {
    /// From the first [`LANES`] numbers of each row of `weights`, whose rows are `stride` apart.
    fn new(weights: &[f32], stride: usize) -> Self {
        let rows: Vec<_> = weights.chunks(stride).collect();
        let units: [f32; LANES] = std::array::from_fn(|output| {
            let sizes = rows.iter().map(|row| row[output].abs());
            let for_the_sum = sizes.clone().sum::<f32>() / (WEIGHT_SUM - rows.len() as f32);
            (sizes.fold(0.0, f32::max) / f32::from(i16::MAX)).max(for_the_sum).max(f32::MIN_POSITIVE)
        });
        let round = |pair: &[&[f32]]| -> [i16; 2 * LANES] {
            std::array::from_fn(|lane| (pair[lane % 2][lane / 2] / units[lane / 2]).round() as i16)
        };
        Self { pairs: rows.chunks_exact(2).map(|pair| cast(round(pair))).collect(), units: cast(units) }
    }

    /// Multiplies a strip of rows, each of pairs of inputs, into rows of `results` that are `stride` apart.
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    #[inline]
    fn multiply(&self, strip: &[i32], results: &mut [f32], stride: usize) {
        let len = self.pairs.len();
        assert!(strip.len() == STRIP * len);
        let mut sums = [[Integers::zeroed(); 2]; STRIP];
        for (k, weights) in cast_slice::<_, [Integers; 2]>(&self.pairs).iter().enumerate() {
            for (row, sums) in sums.iter_mut().enumerate() {
                // SAFETY: `row` is below `STRIP` and `k` below `len`, whose product is the strip's length.
                let pair = vector::splat_i32(unsafe { *strip.get_unchecked(row * len + k) });
                sums[0] = vector::add_i32(sums[0], vector::multiply_pairs(pair, weights[0]));
                sums[1] = vector::add_i32(sums[1], vector::multiply_pairs(pair, weights[1]));
            }
        }
        for (row, [low, high]) in sums.into_iter().enumerate() {
            let low = vector::multiply(vector::to_floats(low), self.units[0]);
            let high = vector::multiply(vector::to_floats(high), self.units[1]);
            results[row * stride..][..LANES].copy_from_slice(cast_slice(&[low, high]));
        }
    }
}

/// `Bᵀ d`. A sum may wrap on the way, as the result fits.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
#[inline]
fn b_transposed(d: impl Fn(usize) -> Integers) -> [Integers; 5] {
    let add = |a, b| vector::add_i16(a, b);
    let sub = |a, b| vector::subtract_i16(a, b);
    let twice = |a| add(a, a);
    let d = [d(0), d(1), d(2), d(3), d(4)];
    let (odd, step) = (sub(d[3], d[1]), sub(d[3], d[2]));
    [
        add(twice(sub(d[0], d[2])), odd),
        sub(step, twice(d[1])),
        add(twice(sub(d[1], d[2])), step),
        odd,
        sub(sub(d[4], d[2]), twice(odd)),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The image that drives the first point of the middle tile to its limit, in every channel at once.
    #[test]
    fn the_worst_image_and_weights_overflow_nothing() {
        let shape = ConvShape { height: 9, width: 9, size: 3, padding: 1, inputs: 512, outputs: 16 };
        let signs = [0, 0, 1, -1, -1, 1, 0, 0, 0];
        for (isa, floor) in Isa::available().into_iter().flat_map(|isa| [(isa, 0.0), (isa, -3.0)]) {
            let cells = (0..81).map(|cell| if signs[cell / 9] * signs[cell % 9] > 0 { 7.0 } else { floor });
            let image: Vec<f32> = cells.flat_map(|number| [number; 512]).collect();
            let (weights, mut scratch) = (vec![0.5; shape.weights_len()], Scratch::default());
            let (mut exact, mut rounded) = (vec![0.0; shape.output_len()], vec![0.0; shape.output_len()]);
            let Some(quantised) = Quantised::new(isa, shape, &weights) else { continue };
            quantised.winograd.apply(&image, &mut exact, Finish::default(), &mut scratch);
            quantised.apply(&image, &mut rounded, Finish::default(), &mut scratch);
            let scale = exact.iter().fold(0.0, |scale: f32, number| scale.max(number.abs()));
            assert!(exact.iter().zip(&rounded).all(|(a, b)| (a - b).abs() < 0.02 * scale));
        }
    }
}
