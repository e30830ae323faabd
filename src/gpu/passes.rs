//! Each custom operation on a GPU, forwards and backwards.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::backend::ops::FloatTensorOps;
use burn::backend::wgpu::CubeTensor;
use burn::backend::{TensorMetadata, Wgpu};
use burn::tensor::FloatDType;

use super::context::{Context, contiguous};
use super::kernels::{Epilogue, Normalised, Purpose};
use super::layer::PackedLayer;
use crate::nn::Precision;
use crate::nn::autodiff::{Pass, Passes, accumulate};
use crate::nn::flat::FlatNetwork;
use crate::nn::graph::NodeId;

pub struct GpuPasses {
    shared: Arc<Shared>,
    layers: BTreeMap<NodeId, Arc<PackedLayer>>,
}

/// What the way back through any layer needs.
struct Shared {
    context: Context,
    parameters: CubeTensor,
    precision: Precision,
    loss_scale: f64,
}

/// What one layer keeps for its backward pass.
struct Saved {
    x: CubeTensor,
    y: CubeTensor,
    normalised: Option<Normalised>,
}

impl GpuPasses {
    pub fn new(
        context: &Context,
        network: &FlatNetwork,
        parameters: CubeTensor,
        precision: Precision,
        loss_scale: f64,
    ) -> Self {
        let pack = |layer| Arc::new(PackedLayer::new(context, layer, &parameters, precision, Purpose::Training));
        Self {
            layers: network.layers().map(|(node, layer)| (node, pack(layer))).collect(),
            shared: Arc::new(Shared { context: context.clone(), parameters, precision, loss_scale }),
        }
    }
}

impl Passes for GpuPasses {
    type Backend = Wgpu;
    type Tensor = CubeTensor;

    fn layer(&self, node: NodeId, x: &CubeTensor, skip: Option<&CubeTensor>) -> Pass<CubeTensor> {
        let shared = Arc::clone(&self.shared);
        let layer = Arc::clone(&self.layers[&node]);
        let saved = shared.forward(&layer, contiguous(x), skip.map(contiguous).as_ref());
        Pass {
            output: saved.y.clone(),
            pullback: Arc::new(move |dy, gradients| shared.backward(&layer, &saved, &contiguous(&dy), gradients)),
        }
    }

    fn pool(&self, x: &CubeTensor) -> Pass<CubeTensor> {
        let context = self.shared.context.clone();
        let x = contiguous(x);
        let [output, argmax] = context.pool(&x);
        let pullback = move |dy: CubeTensor, gradients: &mut [Option<CubeTensor>]| {
            let earlier = gradients[0].as_ref().map(contiguous);
            gradients[0] = Some(context.pool_gradient(&x, &argmax, &contiguous(&dy), earlier.as_ref()));
        };
        Pass { output, pullback: Arc::new(pullback) }
    }

    fn add_bias(&self, x: &CubeTensor, bias: &CubeTensor) -> Pass<CubeTensor> {
        let context = self.shared.context.clone();
        let output = context.add_bias(&contiguous(x), &contiguous(bias));
        let pullback = move |dy: CubeTensor, gradients: &mut [Option<CubeTensor>]| {
            accumulate::<Wgpu>(&mut gradients[1], context.sum_cells(&contiguous(&dy)));
            accumulate::<Wgpu>(&mut gradients[0], dy);
        };
        Pass { output, pullback: Arc::new(pullback) }
    }
}

impl Shared {
    fn forward(&self, packed: &PackedLayer, x: CubeTensor, skip: Option<&CubeTensor>) -> Saved {
        if packed.layer.norm.is_none() {
            return Saved { y: packed.apply(&self.context, &x, skip), x, normalised: None };
        }
        let [sums, moments] = packed.measure(&self.context, &x);
        let (y, normalised) = self.context.normalise(&packed.layer, &self.parameters, sums, &moments, skip);
        Saved { x, y, normalised: Some(normalised) }
    }

    fn backward(&self, packed: &PackedLayer, saved: &Saved, dy: &CubeTensor, gradients: &mut [Option<CubeTensor>]) {
        let Self { context, parameters, .. } = self;
        let Saved { x, y, normalised } = saved;
        let layer = &packed.layer;
        let [of_parameters, of_x, of_skip @ ..] = gradients else { unreachable!("a layer has two inputs or three") };
        let of_parameters = of_parameters
            .get_or_insert_with(|| Wgpu::float_zeros(parameters.shape(), &context.device, FloatDType::F32));

        let (passed, runs) = context.unrectify(y, dy, layer.relu, normalised.as_ref());
        let of_sums = match normalised {
            Some(normalised) => {
                let weight = self.loss_scale as f32 * y.shape()[0] as f32;
                let line = context.add_norm_gradients(layer, normalised, &runs, parameters, weight, of_parameters);
                context.unnormalise(normalised, &line, &passed)
            }
            None => {
                context.add_bias_gradient(layer, &runs, of_parameters);
                passed.clone()
            }
        };
        context.add_weight_gradient(layer, x, &of_sums, context.hardware(self.precision), of_parameters);
        if let Some(adjoint) = &packed.weights.adjoint {
            let earlier = of_x.as_ref().map(contiguous);
            let epilogue = Epilogue { addend: earlier.as_ref(), ..Epilogue::default() };
            *of_x = Some(context.convolve(&of_sums, adjoint, epilogue, x.dtype));
        }
        of_skip.iter_mut().for_each(|of_skip| accumulate::<Wgpu>(of_skip, passed.clone()));
    }
}
