//! What the learner asks of a GPU.

use std::sync::Arc;

use burn::tensor::{Device, Tensor};

use super::Gpu;
use super::context::{out_of_memory, primitive, wrap};
use super::layer::max_positions;
use super::network::GpuNetwork;
use super::passes::GpuPasses;
use crate::Result;
use crate::eval::{Evaluator, PackedPlanes};
use crate::nn::Precision;
use crate::nn::autodiff::Differentiable;
use crate::nn::flat::FlatNetwork;
use crate::nn::operations::{Kernels, Reading, Recorder};

/// In `f16` each sample's loss is multiplied by this. It is a power of two, so it rounds nothing itself.
const LOSS_SCALE: f64 = 64.0;

pub struct GpuKernels {
    pub gpu: Gpu,
    pub precision: Precision,
}

impl Kernels for GpuKernels {
    fn device(&self) -> Device {
        self.gpu.context().burn_device()
    }

    fn threads(&self) -> usize {
        1
    }

    fn check_batch(&self, network: &FlatNetwork, positions: usize) -> Result<()> {
        let fits = positions <= max_positions(self.gpu.context(), network, self.precision);
        if fits { Ok(()) } else { Err(out_of_memory()) }
    }

    fn loss_scale(&self) -> f64 {
        if self.precision == Precision::F16 { LOSS_SCALE } else { 1.0 }
    }

    fn upload_planes(&self, planes: &[f32], shape: [usize; 4]) -> Tensor<4> {
        let [_, _, height, width] = shape;
        wrap(self.gpu.context().upload_planes(&[&PackedPlanes::new(planes, height * width)], shape))
    }

    fn layers(&self, network: &FlatNetwork, parameters: &Tensor<1>) -> Box<dyn Differentiable> {
        Box::new(GpuPasses::new(self.gpu.context(), network, primitive(parameters), self.precision, self.loss_scale()))
    }

    fn evaluator(&self, network: &FlatNetwork, parameters: &Tensor<1>, precision: Precision) -> Arc<dyn Evaluator> {
        Arc::new(GpuNetwork::new(&self.gpu, network, &primitive(parameters), precision))
    }

    fn recorder(&self) -> Option<&dyn Recorder> {
        Some(self.gpu.context())
    }

    fn axpby(&self, a: f64, x: &Tensor<1>, b: f64, y: &Tensor<1>) -> Tensor<1> {
        wrap(self.gpu.context().axpby(a as f32, &primitive(x), b as f32, &primitive(y)))
    }

    fn gram(&self, x: &Tensor<3>) -> Tensor<3> {
        wrap(self.gpu.context().gram(&primitive(x)))
    }

    fn add_product(&self, a: f64, x: &Tensor<3>, b: f64, square: &Tensor<3>) -> Tensor<3> {
        wrap(self.gpu.context().add_product(a as f32, &primitive(x), b as f32, &primitive(square)))
    }

    fn read(&self, tensors: Vec<Tensor<1>>) -> Reading {
        self.gpu.context().read(&tensors.iter().map(primitive).collect::<Vec<_>>())
    }

    fn checksum(&self, x: &Tensor<1>) -> Tensor<1> {
        let checksum = Tensor::zeros([1], &self.device());
        self.gpu.context().copy_any_non_finite(&primitive(x), &primitive(&checksum));
        checksum
    }
}
