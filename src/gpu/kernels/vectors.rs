//! Kernels compute on vectors of four channels, whatever the type of a tensor and however many channels it has.

use cubecl::prelude::*;

/// The numbers in a vector.
pub const LANES: usize = 4;

pub type Vector4<E> = Vector<E, Const<LANES>>;
pub type Float4 = Vector4<f32>;

/// The size `N` of the vectors in which a tensor with so many `channels` is bound.
pub fn vector_size(channels: usize) -> usize {
    if channels.is_multiple_of(LANES) { LANES } else { 1 }
}

/// The vectors that cover so many `channels`.
pub fn vectors(channels: usize) -> usize {
    channels.div_ceil(LANES)
}

/// The vector that begins at a `channel` of a `row`, as numbers of the type `T`. Lanes beyond the row's end are zero.
#[cube]
pub fn read_as<E: Float, N: Size, T: Float>(
    rows: &[Vector<E, N>],
    row: usize,
    channel: usize,
    #[comptime] channels: usize,
) -> Vector4<T> {
    let at = row * channels + channel;
    let mut vector = Vector4::<T>::new(T::new(0.0));
    if comptime![vector_size(channels) == LANES] {
        vector = Vector4::<T>::cast_from(rows[at / LANES]);
    } else {
        #[unroll]
        for lane in 0..comptime![Ord::min(LANES, channels)] {
            if channel + lane < channels {
                vector.insert(lane, T::cast_from(rows[at + lane]));
            }
        }
    }
    vector
}

#[cube]
pub fn read<E: Float, N: Size>(
    rows: &[Vector<E, N>],
    row: usize,
    channel: usize,
    #[comptime] channels: usize,
) -> Float4 {
    read_as::<E, N, f32>(rows, row, channel, channels)
}

/// Writes the lanes that lie within the `row`. A number that is too great for the type `E` is clipped.
#[cube]
pub fn write<E: Float, N: Size>(
    rows: &mut [Vector<E, N>],
    row: usize,
    channel: usize,
    vector: Float4,
    #[comptime] channels: usize,
) {
    let at = row * channels + channel;
    let greatest = f32::cast_from(E::max_value());
    let clipped = at_most(at_least(vector, -greatest), greatest);
    if comptime![vector_size(channels) == LANES] {
        rows[at / LANES] = Vector::<E, N>::cast_from(clipped);
    } else {
        #[unroll]
        for lane in 0..comptime![Ord::min(LANES, channels)] {
            if channel + lane < channels {
                rows[at + lane] = Vector::<E, N>::cast_from(clipped.extract(lane));
            }
        }
    }
}

/// Four of the numbers, one for each channel, that begin at `start` in the flat vector of `parameters`.
#[cube]
pub fn read_parameter(parameters: &[f32], start: usize, channel: usize, #[comptime] channels: usize) -> Float4 {
    let mut vector = Float4::new(0.0);
    #[unroll]
    for lane in 0..LANES {
        if channel + lane < channels {
            vector.insert(lane, parameters[start + channel + lane]);
        }
    }
    vector
}

/// Adds to the places in the flat `gradient` that [`read_parameter`] reads.
#[cube]
pub fn add_gradient(gradient: &mut [f32], start: usize, channel: usize, term: Float4, #[comptime] channels: usize) {
    #[unroll]
    for lane in 0..LANES {
        if channel + lane < channels {
            gradient[start + channel + lane] += term.extract(lane);
        }
    }
}

/// The least value of an output, which makes the ReLU an argument and not a second kernel.
pub fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::MIN }
}

/// Keeps a NaN, which `max` may swallow. A fault must reach the checks of the outputs.
#[cube]
pub fn at_least(x: Float4, floor: f32) -> Float4 {
    let floor = Float4::new(floor);
    select_many(x.less_than(&floor), floor, x)
}

#[cube]
fn at_most(x: Float4, ceiling: f32) -> Float4 {
    let ceiling = Float4::new(ceiling);
    select_many(x.greater_than(&ceiling), ceiling, x)
}
