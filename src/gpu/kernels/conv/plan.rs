//! How a convolution and the gradient of its weights are cut into tiles that fit the hardware.

use super::hardware::{Fragments, Hardware};
use super::strip::{Strip, Tile};
use crate::gpu::kernels::vectors::LANES;
use crate::gpu::kernels::{MAX_CUBES, UNITS};
use crate::nn::cpu::conv::ConvShape;

/// A tile is made twice as tall if its halo would be more than this share of it.
const MAX_HALO: f64 = 0.3;

/// The sides of a tile in fragments, as measured to be best on an H200: the rows and the most columns of a
/// convolution, and the most channels that are staged together.
const TILE_FRAGMENTS: usize = 8;
const SLICE_FRAGMENTS: usize = 4;

/// A tile's rows, its most columns and its most staged channels, without tensor cores.
const REGISTER_ROWS: usize = 128;
const REGISTER_COLUMNS: usize = 64;
const REGISTER_SLICE: usize = 32;

/// The planes that share a tile of the usual height.
const PLANES: usize = 4;

/// Without tensor cores, a square of threads of this side takes the place of a plane in the weights' gradient.
pub const TEAM_SIDE: usize = 4;

/// The weights' gradient is split over the batch until it has up to this many threads, which a large GPU runs at once.
const GRADIENT_THREADS: usize = 128 * 9 * 32;

/// What a convolution's kernel is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConvPlan {
    pub strip: Strip,
    pub fragments: Option<Fragments>,
    /// A cube's tile of the result.
    pub rows: usize,
    pub columns: usize,
    /// The input channels that it stages at a time.
    pub slice: usize,
    /// Its grid of planes, or of threads if it has no tensor cores.
    pub down: usize,
    pub across: usize,
}

/// What the kernel of a weight gradient is compiled for. A cube has a team of threads for each tap of a band and each
/// split of the staged rows. With tensor cores a team is a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GradientPlan {
    pub strip: Strip,
    pub fragments: Option<Fragments>,
    /// The rows that a cube stages at a time.
    pub rows: usize,
    /// Its tile of each tap's weights.
    pub inputs: usize,
    pub outputs: usize,
    pub splits: usize,
}

impl ConvPlan {
    pub fn new(shape: ConvShape, hardware: Hardware) -> Self {
        let mut plans = Vec::new();
        for strip in strips(shape) {
            let is_wide = strip.halo() as f64 > MAX_HALO * usual_rows(hardware.fragments) as f64;
            for height in if is_wide { &[2, 1][..] } else { &[1] } {
                plans.extend([1, 2, 4].map(|thinning| Self::with(strip, hardware.fragments, *height, thinning)));
            }
        }
        first_that_fits(plans, |plan| plan.shared_bytes() <= hardware.shared_memory && plan.units() <= hardware.units)
    }

    /// A plan whose tile has a multiple of the usual `height`, and whose slices are thinner than usual by a factor.
    fn with(strip: Strip, fragments: Option<Fragments>, height: usize, thinning: usize) -> Self {
        let ConvShape { inputs, outputs, .. } = strip.shape;
        let rows = height * usual_rows(fragments);
        let Some(fragment) = fragments else {
            let columns = outputs.next_power_of_two().clamp(2 * LANES, REGISTER_COLUMNS);
            let slice = even_tile(inputs, LANES, REGISTER_SLICE / thinning);
            let across = columns / LANES;
            return Self { strip, fragments, rows, columns, slice, down: UNITS / across, across };
        };
        let wanted = even_tile(outputs, fragment.columns, TILE_FRAGMENTS * fragment.columns) / fragment.columns;
        // A plane loads its weights from memory and its rows from the tile, so it gets at most three columns of fragments.
        let across = wanted.div_ceil(3).next_power_of_two();
        Self {
            strip,
            fragments,
            rows,
            columns: wanted.next_multiple_of(across) * fragment.columns,
            slice: even_tile(inputs, fragment.depth, SLICE_FRAGMENTS / thinning * fragment.depth),
            down: height * PLANES / across,
            across,
        }
    }

    pub fn units(self) -> usize {
        self.down * self.across * self.fragments.map_or(1, |fragment| fragment.plane_size)
    }

    pub fn slices(self) -> usize {
        self.strip.shape.inputs.div_ceil(self.slice)
    }

    /// The tiles down the strip of so many `boards`.
    pub fn tiles(self, boards: usize) -> usize {
        (boards * self.strip.period()).div_ceil(self.rows)
    }

    /// The most boards in one launch.
    pub fn max_boards(self) -> usize {
        MAX_CUBES * self.rows / self.strip.period()
    }

    pub fn input_tile(self) -> Tile {
        Tile { rows: self.rows + self.strip.halo(), width: self.slice, element_size: element_size(self.fragments) }
    }

    /// Where the planes put a row of fragments each, on their way out.
    pub fn spill_tile(self) -> Tile {
        let rows = self.fragments.map_or(0, |fragment| self.down * fragment.rows);
        Tile { rows, width: self.columns, element_size: size_of::<f32>() }
    }

    /// The vectors of `f32` that hold the spilled fragments, and later a term from each thread.
    pub fn scratch_vectors(self) -> usize {
        self.spill_tile().vectors().max(self.units())
    }

    fn shared_bytes(self) -> usize {
        self.input_tile().bytes() + self.scratch_vectors() * LANES * size_of::<f32>()
    }
}

impl GradientPlan {
    pub fn new(shape: ConvShape, hardware: Hardware) -> Self {
        let plans = strips(shape)
            .into_iter()
            .flat_map(|strip| [1, 2, 4].map(|lowering| Self::with(strip, hardware.fragments, lowering)));
        // With more teams than a 3×3 kernel has taps, each thread would have too few registers.
        let fits = |plan: &Self| {
            (plan.strip.band == 1 || plan.teams() <= 9)
                && plan.input_tile().bytes() + plan.output_tile().bytes() <= hardware.shared_memory
                && plan.units() <= hardware.units
        };
        first_that_fits(plans.collect(), fits)
    }

    /// A plan that stages fewer rows than usual by a factor.
    fn with(strip: Strip, fragments: Option<Fragments>, lowering: usize) -> Self {
        let side = |channels: usize, of_fragment: fn(Fragments) -> usize| match fragments.map(of_fragment) {
            Some(side) => even_tile(channels, side, SLICE_FRAGMENTS * side),
            None => even_tile(channels, TEAM_SIDE * LANES, REGISTER_SLICE),
        };
        Self {
            strip,
            fragments,
            rows: usual_rows(fragments) / lowering,
            inputs: side(strip.shape.inputs, |fragment| fragment.rows),
            outputs: side(strip.shape.outputs, |fragment| fragment.columns),
            splits: PLANES.div_ceil(strip.taps()),
        }
    }

    pub fn teams(self) -> usize {
        self.strip.taps() * self.splits
    }

    pub fn units(self) -> usize {
        self.teams() * self.fragments.map_or(TEAM_SIDE * TEAM_SIDE, |fragment| fragment.plane_size)
    }

    pub fn input_tiles(self) -> usize {
        self.strip.shape.inputs.div_ceil(self.inputs)
    }

    pub fn output_tiles(self) -> usize {
        self.strip.shape.outputs.div_ceil(self.outputs)
    }

    /// The channels of a partial gradient, which has whole tiles.
    pub fn padded_inputs(self) -> usize {
        self.input_tiles() * self.inputs
    }

    pub fn padded_outputs(self) -> usize {
        self.output_tiles() * self.outputs
    }

    /// The most parts into which the strip is cut.
    pub fn max_parts(self) -> usize {
        (GRADIENT_THREADS / (self.input_tiles() * self.output_tiles() * self.strip.bands() * self.units())).max(1)
    }

    pub fn input_tile(self) -> Tile {
        Tile { rows: self.rows + self.strip.halo(), width: self.inputs, element_size: element_size(self.fragments) }
    }

    pub fn output_tile(self) -> Tile {
        Tile { rows: self.rows, width: self.outputs, element_size: element_size(self.fragments) }
    }
}

/// The strip whose one band is the whole kernel, and the one with a band for each row, which needs less memory.
fn strips(shape: ConvShape) -> [Strip; 2] {
    [shape.size, 1].map(|band| Strip { shape, band })
}

/// The last plan needs less than any adapter has. If it failed all the same, the check at the start would say so.
fn first_that_fits<P: Copy>(plans: Vec<P>, fits: impl Fn(&P) -> bool) -> P {
    plans.iter().copied().find(fits).unwrap_or(plans[plans.len() - 1])
}

fn usual_rows(fragments: Option<Fragments>) -> usize {
    fragments.map_or(REGISTER_ROWS, |fragment| TILE_FRAGMENTS * fragment.rows)
}

/// The bytes of a staged number.
fn element_size(fragments: Option<Fragments>) -> usize {
    if fragments.is_some() { size_of::<half::f16>() } else { size_of::<f32>() }
}

/// The side of the fewest equal tiles that cover `len`, as a multiple of a `granule` and at most `max`.
fn even_tile(len: usize, granule: usize, max: usize) -> usize {
    len.div_ceil(len.div_ceil(max)).next_multiple_of(granule)
}

#[cfg(test)]
mod tests {
    use super::*;

    const H200: Hardware = Hardware { fragments: Some(Fragments::OF_NVIDIA), shared_memory: 48 << 10, units: 1024 };

    fn shape(side: usize, size: usize, inputs: usize, outputs: usize) -> ConvShape {
        ConvShape { height: side, width: side, size, padding: (size - 1) / 2, inputs, outputs }
    }

    #[test]
    fn a_3x3_convolution_stages_its_input_at_most_1_3_times() {
        for hardware in [H200, Hardware { fragments: None, shared_memory: 32 << 10, ..H200 }] {
            for (side, channels) in (3..=32).flat_map(|side| [32, 48, 64, 128, 256].map(|channels| (side, channels))) {
                let plan = ConvPlan::new(shape(side, 3, channels, channels), hardware);
                let staged = plan.strip.bands() * plan.input_tile().rows;
                assert!(staged as f64 <= 1.3 * plan.rows as f64, "{plan:?}");
            }
        }
    }

    #[test]
    fn the_widest_layers_get_the_tiles_that_were_measured_to_be_best() {
        let conv = ConvPlan::new(shape(15, 3, 256, 256), H200);
        assert_eq!([conv.rows, conv.columns, conv.slice, conv.down, conv.across], [128, 128, 64, 1, 4]);
        let gradient = GradientPlan::new(shape(15, 3, 256, 256), H200);
        assert_eq!([gradient.rows, gradient.inputs, gradient.outputs, gradient.teams()], [128, 64, 64, 9]);
    }

    #[test]
    fn every_shape_has_plans_that_fit() {
        let wide_planes = Fragments { plane_size: 64, ..Fragments::OF_NVIDIA };
        let small = Fragments { rows: 8, depth: 8, columns: 8, plane_size: 32 };
        for fragments in [None, Some(Fragments::OF_NVIDIA), Some(wide_planes), Some(small)] {
            let hardware = Hardware {
                fragments,
                shared_memory: if fragments.is_some() { 32 << 10 } else { 16 << 10 },
                units: 1024,
            };
            for (side, size) in [1, 9, 19, 256].into_iter().flat_map(|side| (1..=11).map(move |size| (side, size))) {
                for (inputs, outputs) in [(1, 1), (3, 48), (100, 100), (512, 512), (20_000, 4672)] {
                    let conv = ConvPlan::new(shape(side, size, inputs, outputs), hardware);
                    assert!(conv.shared_bytes() <= hardware.shared_memory, "{conv:?}");
                    assert!(conv.rows.is_multiple_of(conv.down * fragments.map_or(1, |fragment| fragment.rows)));
                    assert!((conv.columns / LANES..=hardware.units).contains(&conv.units()), "{conv:?}");
                    let gradient = GradientPlan::new(conv.strip.shape, hardware);
                    assert!(gradient.input_tile().bytes() + gradient.output_tile().bytes() <= hardware.shared_memory);
                    assert!(gradient.units() <= hardware.units, "{gradient:?}");
                }
            }
        }
    }
}
