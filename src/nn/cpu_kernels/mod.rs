//! The CPU's tuned kernels behind Burn's backend Flex. Each of them runs on the thread that calls it.

mod passes;
mod tensors;

use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::backend::{Flex, TensorMetadata};
use burn::tensor::{Device, Tensor};

use self::passes::CpuPasses;
use self::tensors::{contiguous, numbers, write};
use super::autodiff::Differentiable;
use super::cpu::Isa;
use super::cpu::gemm::{Matrix, Write, gemm};
use super::flat::FlatNetwork;
use super::forward::{channels_last, download, upload};
use super::operations::TrainingDevice;
use super::operations::{Kernels, Reading, Recorder};
use super::{Backend, Cpu, Precision};
use crate::Result;
use crate::eval::Evaluator;

#[derive(Clone, Copy, Debug)]
pub struct CpuKernels {
    pub isa: Isa,
    /// The precision of the convolutions' operands. All sums are in `f32`.
    pub precision: Precision,
    pub threads: usize,
}

impl TrainingDevice for Cpu {
    fn kernels(&self, precision: Precision, threads: usize) -> Arc<dyn Kernels> {
        Arc::new(CpuKernels { isa: self.0, precision, threads })
    }
}

impl Kernels for CpuKernels {
    fn device(&self) -> Device {
        Device::flex()
    }

    fn threads(&self) -> usize {
        self.threads
    }

    fn check_batch(&self, _: &FlatNetwork, _: usize) -> Result<()> {
        Ok(())
    }

    fn loss_scale(&self) -> f64 {
        1.0
    }

    fn upload_planes(&self, planes: &[f32], shape: [usize; 4]) -> Tensor<4> {
        let images = channels_last(upload(planes, &self.device()).reshape(shape));
        Tensor::from_primitive::<Flex>(primitive(&images))
    }

    fn layers(&self, network: &FlatNetwork, parameters: &Tensor<1>) -> Box<dyn Differentiable> {
        Box::new(CpuPasses::new(*self, network, &primitive(parameters)))
    }

    fn evaluator(&self, network: &FlatNetwork, parameters: &Tensor<1>, precision: Precision) -> Arc<dyn Evaluator> {
        Cpu(self.isa).load_in(precision, &network.model_with(numbers(&primitive(parameters))))
    }

    fn recorder(&self) -> Option<&dyn Recorder> {
        None
    }

    fn axpby(&self, a: f64, x: &Tensor<1>, b: f64, y: &Tensor<1>) -> Tensor<1> {
        let [x, y] = [x, y].map(primitive);
        let [a, b] = [a as f32, b as f32];
        let sum = numbers(&x).iter().zip(numbers(&y)).map(|(x, y)| a * x + b * y);
        Tensor::from_primitive::<Flex>(tensors::collect(x.shape(), sum))
    }

    fn gram(&self, x: &Tensor<3>) -> Tensor<3> {
        let [count, rows, columns] = x.dims();
        let x = primitive(x);
        Tensor::from_primitive::<Flex>(write([count, columns, columns].into(), |grams| {
            for (x, gram) in numbers(&x).chunks_exact(rows * columns).zip(grams.chunks_exact_mut(columns * columns)) {
                gemm(self.isa, Matrix::row_major(x, rows, columns).transposed(), x, columns, gram, Write::Over);
            }
        }))
    }

    fn add_product(&self, a: f64, x: &Tensor<3>, b: f64, square: &Tensor<3>) -> Tensor<3> {
        let [_, rows, columns] = x.dims();
        let [x, square] = [x, square].map(primitive);
        let [a, b] = [a as f32, b as f32];
        let factors = numbers(&x).chunks_exact(rows * columns).zip(numbers(&square).chunks_exact(columns * columns));
        Tensor::from_primitive::<Flex>(write(x.shape(), |sums| {
            for ((x, square), sum) in factors.zip(sums.chunks_exact_mut(rows * columns)) {
                gemm(self.isa, Matrix::row_major(x, rows, columns), square, columns, sum, Write::Over);
                sum.iter_mut().zip(x).for_each(|(sum, x)| *sum = a * x + b * *sum);
            }
        }))
    }

    fn read(&self, tensors: Vec<Tensor<1>>) -> Reading {
        Box::new(|| download(Tensor::cat(tensors, 0)))
    }

    fn checksum(&self, x: &Tensor<1>) -> Tensor<1> {
        x.clone().sum()
    }
}

fn primitive<const D: usize>(tensor: &Tensor<D>) -> FlexTensor {
    contiguous(&tensor.clone().try_into_primitive::<Flex>().expect("the tensor is on the CPU"))
}
