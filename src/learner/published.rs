//! The weights that play.

use std::sync::Arc;

use burn::tensor::Tensor;

use crate::Result;
use crate::eval::Evaluator;
use crate::nn::flat::FlatNetwork;
use crate::nn::operations::Kernels;
use crate::nn::{Model, Precision};

/// A learner's averaged weights at one moment. They stay on its device until a file needs them.
#[derive(Clone)]
pub struct Published {
    pub(super) network: Arc<FlatNetwork>,
    pub(super) parameters: Tensor<1>,
    /// The last field, since the device must outlive its tensors.
    pub(super) kernels: Arc<dyn Kernels>,
}

impl Published {
    /// A model with the same game and layers, but with older weights.
    pub fn template(&self) -> &Model {
        self.network.model()
    }

    pub fn download(&self) -> Result<Model> {
        Ok(self.network.model_with(&self.kernels.read(vec![self.parameters.clone()])()?))
    }

    /// Prepares them for play, in a `precision` that their device has.
    pub fn evaluator(&self, precision: Precision) -> Arc<dyn Evaluator> {
        self.kernels.evaluator(&self.network, &self.parameters, precision)
    }
}
