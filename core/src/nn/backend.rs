//! What can run a model.

use std::fmt::{self, Display};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Model;
use crate::Result;
use crate::eval::Evaluator;

/// The numbers in which a network is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    F32,
    /// For the 3×3 convolutions, with AVX2 or AVX-512 VNNI.
    Int16,
    /// For the convolutions, with AMX. Inference without it uses [`Int16`](Self::Int16).
    Bf16,
    /// On a GPU that has them. A processor uses [`Bf16`](Self::Bf16) instead.
    F16,
}

/// A processor or a graphics card that has been found to work.
pub trait Backend: Display + Send + Sync {
    /// The precision in which it evaluates `model` when another is `wanted`.
    fn precision(&self, wanted: Precision, model: &Model) -> Result<Precision>;

    /// Prepares a model for play in a [`precision`](Self::precision) that it has.
    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator>;

    fn load(&self, model: &Model) -> Arc<dyn Evaluator> {
        self.load_in(Precision::F32, model)
    }
}

impl Display for Precision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
