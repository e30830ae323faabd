//! What a convolution is planned for.

use burn::tensor::DType;
use cubecl::prelude::*;

use crate::gpu::context::{Context, element};
use crate::nn::Precision;

/// How an adapter's tensor cores multiply: `rows` × `depth` by `depth` × `columns` at a time, in `f16` with sums in `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fragments {
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
    /// The most threads in a plane. If the driver makes planes smaller, the further ones only stage tiles.
    pub plane_size: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// Without them, products are taken in registers, in `f32`.
    pub fragments: Option<Fragments>,
    /// The bytes of shared memory, and the threads, that a cube can have.
    pub shared_memory: usize,
    pub units: usize,
}

impl Fragments {
    #[cfg(test)]
    pub const OF_NVIDIA: Self = Self { rows: 16, depth: 16, columns: 16, plane_size: 32 };

    /// The largest that the tiles can be made of.
    pub fn of(properties: &DeviceProperties) -> Option<Self> {
        let types = [DType::F16, DType::F16, DType::F32].map(element);
        let plane_size = properties.hardware.plane_size_max as usize;
        let offers = properties.features.matmul.cmma.iter();
        offers
            .filter(|offer| [offer.a_type, offer.b_type, offer.cd_type] == types)
            .filter(|offer| [offer.m, offer.k, offer.n].iter().all(|side| [8, 16].contains(side)))
            .max_by_key(|offer| (offer.m * offer.k * offer.n, offer.m, offer.k))
            .map(|offer| Self {
                rows: offer.m as usize,
                depth: offer.k as usize,
                columns: offer.n as usize,
                plane_size,
            })
    }
}

impl Context {
    /// What multiplies in a `precision`.
    pub fn hardware(&self, precision: Precision) -> Hardware {
        let limits = &self.client.properties().hardware;
        Hardware {
            fragments: self.fragments.filter(|_| precision == Precision::F16),
            shared_memory: limits.max_shared_memory_size,
            units: limits.max_units_per_cube as usize,
        }
    }
}
