//! A 3×3 convolution by Winograd's F(3×3, 3×3) (Lavin and Gray 2016): 25 multiplications for a tile of nine cells
//! instead of 81. Such tiles cover 9×9 and 15×15 boards exactly.
//!
//! With `d` a 5×5 patch and `g` a kernel, the tile is `Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A`. Summing over input channels
//! makes each of the 25 points of `⊙` a matrix product, `[tile, input] × [input, output]`; a point's matrix is called
//! its plane. The interpolation points are 0, 1, −1, 2 and ∞.

use pulp::Simd;

use super::conv::{ConvShape, Finish, Scratch, floor};
use super::gemm::{Matrix, Write, gemm};
use super::simd::{Buffer, Isa, LINE, Vector, for_lanes, prefetch, vectorised};

pub(super) const POINTS: usize = 25;

/// A plane has room for a whole number of strips of this many tiles.
pub(super) const STRIP: usize = 5;

/// About this many tiles are transformed together: enough to pay for loading the weights, few enough for the L2 cache.
const BLOCK_TILES: usize = 48;

const G: [[f32; 3]; 5] = [
    [1.0 / 2.0, 0.0, 0.0],
    [-1.0 / 2.0, -1.0 / 2.0, -1.0 / 2.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 6.0, 1.0 / 3.0, 2.0 / 3.0],
    [0.0, 0.0, 1.0],
];

/// `Bᵀ d`
#[inline(always)]
fn b_transposed<S: Simd>(d: [Vector<S>; 5]) -> [Vector<S>; 5] {
    let (odd, step) = (d[3] - d[1], d[3] - d[2]);
    [
        (d[0] - d[2]).times_plus(2.0, odd),
        d[1].times_plus(-2.0, step),
        (d[1] - d[2]).times_plus(2.0, step),
        odd,
        odd.times_plus(-2.0, d[4] - d[2]),
    ]
}

/// `Aᵀ m`
#[inline(always)]
fn a_transposed<S: Simd>(m: [Vector<S>; 5]) -> [Vector<S>; 3] {
    let sum = m[1] + m[2];
    [m[0] + m[3] + sum, m[3].times_plus(2.0, m[1] - m[2]), m[3].times_plus(4.0, sum + m[4])]
}

/// `A y`
#[inline(always)]
fn a<S: Simd>(y: [Vector<S>; 3]) -> [Vector<S>; 5] {
    let even = y[0] + y[2];
    [y[0], even + y[1], even - y[1], y[2].times_plus(4.0, y[1].times_plus(2.0, y[0])), y[2]]
}

/// `M x Mᵀ` for a square of vectors `x`, where `$m` multiplies by `M`, from `$n` numbers to `$k`. The square is read
/// through `$get` and the result handed to `$put`, so that only the middle stage has to stay in registers.
macro_rules! on_both_axes {
    ($simd:ident, $m:ident: $n:literal -> $k:literal, |$y:ident, $x:ident| $get:expr, |$result:ident| $put:block) => {{
        let zero = Vector::splat($simd, 0.0);
        let mut middle = [[zero; $n]; $k];
        for $x in 0..$n {
            let mut column = [zero; $n];
            for $y in 0..$n {
                column[$y] = $get;
            }
            let column = $m(column);
            for y in 0..$k {
                middle[y][$x] = column[y];
            }
        }
        for $y in 0..$k {
            let row = $m(middle[$y]);
            for $x in 0..$k {
                let $result = row[$x];
                $put
            }
        }
    }};
}

pub struct Winograd {
    pub(super) isa: Isa,
    pub(super) shape: ConvShape,
    /// `[point, input, output]`
    pub(super) weights: Buffer,
    /// Tiles down and across an image; the last ones may hang over its edge.
    down: usize,
    across: usize,
    /// Images in a block.
    pub(super) block: usize,
    /// The distance between planes: an odd number of cache lines, so that the 25 do not compete for the same sets.
    pub(super) stride: usize,
}

impl Winograd {
    pub fn new(isa: Isa, shape: ConvShape, weights: &[f32]) -> Self {
        let (down, across) = (shape.height.div_ceil(3), shape.width.div_ceil(3));
        let block = Self::images_in_block(shape.height, shape.width);
        let rows = (block * down * across).next_multiple_of(STRIP);
        let stride = ((rows * shape.inputs.max(shape.outputs)).div_ceil(LINE) | 1) * LINE;
        let mut points = Buffer::default();
        let room = points.with_len(POINTS * shape.inputs * shape.outputs);
        vectorised!(isa, |simd| sandwich(simd, G, weights, room));
        Self { isa, shape, weights: points, down, across, block, stride }
    }

    /// How many images are best handled at a time.
    pub fn images_in_block(height: usize, width: usize) -> usize {
        BLOCK_TILES.div_ceil(height.div_ceil(3) * width.div_ceil(3))
    }

    pub(super) fn apply(&self, input: &[f32], output: &mut [f32], finish: Finish<'_>, scratch: &mut Scratch) {
        let (padded, planes) = self.prepare(&mut scratch.padded, &mut scratch.planes);
        let (input_block, output_block) = (self.block * self.shape.input_len(), self.block * self.shape.output_len());
        for (block, part) in input.chunks(input_block).enumerate() {
            let (images, start) = (part.len() / self.shape.input_len(), block * output_block);
            self.transform_patches(part, padded, &mut planes[self.stride..]);
            self.multiply(images, planes, [after(block, input, input_block), after(block, output, output_block)]);
            self.gather_tiles(
                planes,
                None,
                &mut output[start..][..images * self.shape.output_len()],
                finish.starting_at(start),
            );
        }
    }

    /// The gradient of `⟨convolve(input), cotangent⟩` in the weights. Writes `convolve(input)` too if given a place.
    pub(super) fn weight_gradient(
        &self,
        input: &[f32],
        cotangent: &[f32],
        mut output: Option<&mut [f32]>,
        finish: Finish<'_>,
        scratch: &mut Scratch,
    ) -> Vec<f32> {
        let ConvShape { inputs, outputs, .. } = self.shape;
        let (padded, planes) = self.prepare(&mut scratch.padded, &mut scratch.planes);
        let spread = scratch.spread.with_len(POINTS * self.stride);
        let sums = scratch.sums.with_len(POINTS * inputs * outputs);
        sums.fill(0.0);
        let (input_block, output_block) = (self.block * self.shape.input_len(), self.block * self.shape.output_len());
        for (block, part) in input.chunks(input_block).enumerate() {
            let (images, start) = (part.len() / self.shape.input_len(), block * output_block);
            let place = start..start + images * self.shape.output_len();
            self.transform_patches(part, padded, &mut planes[self.stride..]);
            self.spread_tiles(&cotangent[place.clone()], spread);
            let next_cotangent = after(block, cotangent, output_block);
            for (point, sums) in sums.chunks_exact_mut(inputs * outputs).enumerate() {
                prefetch(share(next_cotangent, point));
                let patches = Matrix::row_major(&planes[(point + 1) * self.stride..], images * self.tiles(), inputs);
                gemm(self.isa, patches.transposed(), &spread[point * self.stride..], outputs, sums, Write::Add);
            }
            if let Some(output) = &mut output {
                self.multiply(images, planes, [after(block, input, input_block), after(block, output, output_block)]);
                self.gather_tiles(planes, None, &mut output[place], finish.starting_at(start));
            }
        }
        let mut gradient = vec![0.0; self.shape.weights_len()];
        let g_transposed: [[f32; 5]; 3] = std::array::from_fn(|tap| G.map(|row| row[tap]));
        vectorised!(self.isa, |simd| sandwich(simd, g_transposed, sums, &mut gradient));
        gradient
    }

    pub(super) fn tiles(&self) -> usize {
        self.down * self.across
    }

    pub(super) fn padded_width(&self) -> usize {
        3 * self.across + 2
    }

    pub(super) fn padded_len(&self) -> usize {
        (3 * self.down + 2) * self.padded_width() * self.shape.inputs
    }

    /// A zeroed image with a margin, and room for the planes and one more.
    fn prepare<'a>(&self, padded: &'a mut Buffer, planes: &'a mut Buffer) -> (&'a mut [f32], &'a mut [f32]) {
        let padded = padded.with_len(self.padded_len());
        padded.fill(0.0);
        (padded, planes.with_len((POINTS + 1) * self.stride))
    }

    /// Whether `planes` has 25 planes with a row of `channels` for every tile of `images`.
    fn has_room(&self, planes: &[f32], images: usize, channels: usize) -> bool {
        planes.len() >= POINTS * self.stride && images * self.tiles() * channels <= self.stride
    }

    /// `Bᵀ d B` for every patch.
    #[inline(never)]
    fn transform_patches(&self, images: &[f32], padded: &mut [f32], planes: &mut [f32]) {
        let (channels, stride, row) = (self.shape.inputs, self.stride, self.padded_width() * self.shape.inputs);
        assert!(
            padded.len() == self.padded_len() && self.has_room(planes, images.len() / self.shape.input_len(), channels)
        );
        vectorised!(self.isa, |simd| for (index, image) in images.chunks_exact(self.shape.input_len()).enumerate() {
            self.shape.pad(image, padded, self.padded_width());
            for (tile, top, left) in self.tiles_of(index) {
                let (from, to) = (top * row + left * channels, tile * channels);
                for_lanes!(simd, at in channels, {
                    on_both_axes!(
                        simd,
                        b_transposed: 5 -> 5,
                        // SAFETY: `padded` is two cells higher and wider than the tiles, so it holds each 5×5 patch.
                        |y, x| unsafe { Vector::load_unchecked(simd, padded, from + y * row + x * channels + at) },
                        |point| {
                            // SAFETY: `has_room` has checked that all 25 planes have a row for this tile.
                            unsafe { point.store_unchecked(planes, (5 * y + x) * stride + to + at) }
                        }
                    );
                });
            }
        });
    }

    /// Multiplies planes 1 to 25 by the weights into planes 0 to 24: each result lands where the plane that was just
    /// read still lies in the L1 cache. Meanwhile it fetches the numbers that are needed `next`.
    fn multiply(&self, images: usize, planes: &mut [f32], next: [&[f32]; 2]) {
        let ConvShape { inputs, outputs, .. } = self.shape;
        for (point, weights) in self.weights.as_slice().chunks_exact(inputs * outputs).enumerate() {
            next.into_iter().for_each(|numbers| prefetch(share(numbers, point)));
            let (result, patches) = planes[point * self.stride..].split_at_mut(self.stride);
            gemm(
                self.isa,
                Matrix::row_major(patches, images * self.tiles(), inputs),
                weights,
                outputs,
                result,
                Write::Over,
            );
        }
    }

    /// `Aᵀ m A` for every tile, times its image's `unit` if there are any, finished and stored.
    #[inline(never)]
    pub(super) fn gather_tiles(&self, planes: &[f32], units: Option<&[f32]>, images: &mut [f32], finish: Finish<'_>) {
        let ConvShape { height, width, outputs: channels, .. } = self.shape;
        let (count, stride, floor) = (images.len() / self.shape.output_len(), self.stride, floor(finish.relu));
        assert!(self.has_room(planes, count, channels) && finish.skip.is_none_or(|skip| skip.len() >= images.len()));
        vectorised!(self.isa, |simd| for index in 0..count {
            let unit = units.map_or(1.0, |units| units[index]);
            for (tile, top, left) in self.tiles_of(index) {
                let (from, to) = (tile * channels, ((index * height + top) * width + left) * channels);
                for_lanes!(simd, at in channels, {
                    let bias = match finish.bias {
                        Some(bias) => Vector::load(simd, bias, at),
                        None => Vector::splat(simd, 0.0),
                    };
                    on_both_axes!(
                        simd,
                        a_transposed: 5 -> 3,
                        // SAFETY: `has_room` has checked that all 25 planes have a row for this tile.
                        |y, x| unsafe { Vector::load_unchecked(simd, planes, (5 * y + x) * stride + from + at) },
                        |sum| {
                            if top + y < height && left + x < width {
                                let place = to + (y * width + x) * channels + at;
                                let mut sum = sum.times_plus(unit, bias);
                                // SAFETY: the cell is on the board, its image is one of the `count` whole ones in
                                // `images`, and `skip` is no shorter.
                                unsafe {
                                    if let Some(skip) = finish.skip {
                                        sum = sum + Vector::load_unchecked(simd, skip, place);
                                    }
                                    sum.max(Vector::splat(simd, floor)).store_unchecked(images, place);
                                }
                            }
                        }
                    );
                });
            }
        });
    }

    /// `A y Aᵀ` for every tile: the adjoint of [`Self::gather_tiles`].
    #[inline(never)]
    fn spread_tiles(&self, images: &[f32], planes: &mut [f32]) {
        let ConvShape { height, width, outputs: channels, .. } = self.shape;
        let (count, stride) = (images.len() / self.shape.output_len(), self.stride);
        assert!(self.has_room(planes, count, channels));
        vectorised!(self.isa, |simd| for index in 0..count {
            for (tile, top, left) in self.tiles_of(index) {
                let (from, to) = (((index * height + top) * width + left) * channels, tile * channels);
                for_lanes!(simd, at in channels, {
                    on_both_axes!(
                        simd,
                        a: 3 -> 5,
                        |y, x| if top + y < height && left + x < width {
                            // SAFETY: the cell is on the board, and its image is one of the `count` whole ones.
                            unsafe { Vector::load_unchecked(simd, images, from + (y * width + x) * channels + at) }
                        } else {
                            Vector::splat(simd, 0.0)
                        },
                        |point| {
                            // SAFETY: `has_room` has checked that all 25 planes have a row for this tile.
                            unsafe { point.store_unchecked(planes, (5 * y + x) * stride + to + at) }
                        }
                    );
                });
            }
        });
    }

    /// The number within the block, the top row and the left column of each tile of an image.
    #[inline(always)]
    pub(super) fn tiles_of(&self, image: usize) -> impl Iterator<Item = (usize, usize, usize)> + use<> {
        let (width, mut next) = (3 * self.across, (0, 0));
        (image * self.tiles()..(image + 1) * self.tiles()).map(move |tile| {
            let (top, left) = next;
            next = if left + 3 < width { (top, left + 3) } else { (top + 3, 0) };
            (tile, top, left)
        })
    }
}

/// The block of `len` numbers that follows `block`, or nothing after the last.
fn after(block: usize, numbers: &[f32], len: usize) -> &[f32] {
    numbers.chunks(len).nth(block + 1).unwrap_or_default()
}

/// The share of the next block that is fetched during one point's product. A training batch outgrows the L2 cache, so
/// the transforms would wait for memory, which the products leave idle.
fn share(numbers: &[f32], point: usize) -> &[f32] {
    &numbers[numbers.len() * point / POINTS..numbers.len() * (point + 1) / POINTS]
}

/// `M x Mᵀ`, where each entry of the squares `x` and `result` is a long run of numbers.
#[inline(always)]
fn sandwich<S: Simd, const N: usize, const K: usize>(simd: S, m: [[f32; N]; K], x: &[f32], result: &mut [f32]) {
    let len = x.len() / (N * N);
    for_lanes!(simd, at in len, {
        let zero = Vector::splat(simd, 0.0);
        let mut middle = [[zero; N]; K];
        for i in 0..N * N {
            let entry = Vector::load(simd, x, i * len + at);
            for row in 0..K {
                middle[row][i % N] = entry.times_plus(m[row][i / N], middle[row][i % N]);
            }
        }
        for i in 0..K * K {
            let mut sum = zero;
            for column in 0..N {
                sum = middle[i / K][column].times_plus(m[i % K][column], sum);
            }
            sum.store(result, i * len + at);
        }
    });
}
