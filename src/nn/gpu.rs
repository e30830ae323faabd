//! Inference on a GPU.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use burn::tensor::{DType, Device, FloatDType, Tensor};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::adapter::{self, Adapter};
use super::cpu::Isa;
use super::forward::{Forward, Mode, download, upload};
use super::graph::{OUTCOMES, Role};
use super::{Backend, Cpu, Model, Precision};
use crate::error::catch_panic;
use crate::eval::{Batch, Evaluator, Wdl};
use crate::random::{self, Purpose};
use crate::{Error, Result};

/// The batch that self-play and matches gather for a GPU. It is reasoned, and has not been measured on hardware.
const BATCH_SIZE: usize = 512;

/// Batches are padded to a power of two of at least this size, because kernels are compiled and tuned for each size.
const SMALLEST_BATCH: usize = 16;

/// How far a GPU's output may be from the CPU's, relative to the largest output. Rounding stays far below this even
/// with the reduced precision of tensor cores; a wrong kernel lands far above it.
const TOLERANCE: f32 = 0.02;

/// An open adapter. Once opened it stays so until the process ends.
#[derive(Clone)]
pub struct Gpu(pub(super) Arc<Adapter>);

/// A model that a [`Gpu`] evaluates.
struct GpuNetwork {
    model: Model,
    device: Device,
    dtype: FloatDType,
    /// They are uploaded with the first batch, and stay on the device.
    parameters: OnceLock<Vec<Tensor<1>>>,
}

impl Gpu {
    /// Burn can open an adapter only once in a process, so all models share the first outcome.
    pub fn open(number: Option<usize>) -> Result<Self> {
        static OPENED: Mutex<BTreeMap<Option<usize>, Result<Gpu>>> = Mutex::new(BTreeMap::new());
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        opened.entry(number).or_insert_with(|| adapter::open(number).map(Arc::new).map(Self)).clone()
    }

    pub fn burn(&self) -> Device {
        self.0.device.clone()
    }

    /// Fails unless this GPU and the CPU agree on positions from a random game, for a network shaped like `model`.
    pub fn check(&self, model: &Model, precision: Precision) -> Result<()> {
        let model = lively(model);
        let mut on_cpu = random_positions(&model);
        let mut on_gpu = on_cpu.clone();
        Cpu(Isa::fastest()).load(&model).evaluate(&mut on_cpu)?;
        self.load_in(precision, &model).evaluate(&mut on_gpu)?;

        let logits = |batch: &Batch| batch.evaluations().flat_map(|found| found.logits).copied().collect::<Vec<_>>();
        let chances = |batch: &Batch| batch.evaluations().flat_map(|found| found.wdl.to_array()).collect::<Vec<_>>();
        if agree(&logits(&on_cpu), &logits(&on_gpu)) && agree(&chances(&on_cpu), &chances(&on_gpu)) {
            return Ok(());
        }
        Err(Error::failure(format!(
            "the GPU {} computes other results in {precision} than the CPU; update its driver or use --device cpu",
            self.0.name
        )))
    }
}

impl Backend for Gpu {
    fn precision(&self, wanted: Precision, model: &Model) -> Result<Precision> {
        let has_it = wanted == Precision::F16 && self.0.device.supports_dtype(DType::F16);
        if has_it { self.check(model, wanted).map(|()| wanted) } else { Ok(Precision::F32) }
    }

    fn load_in(&self, precision: Precision, model: &Model) -> Arc<dyn Evaluator> {
        let dtype = if precision == Precision::F16 { FloatDType::F16 } else { FloatDType::F32 };
        Arc::new(GpuNetwork { model: model.clone(), device: self.burn(), dtype, parameters: OnceLock::new() })
    }
}

impl Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "gpu ({})", self.0.name)
    }
}

fn random_positions(model: &Model) -> Batch {
    let mut rng = random::generator(0, Purpose::Check, &[]);
    let mut batch = Batch::with_encoding(model.encoding());
    let mut position = model.rules().start();
    while batch.len() < SMALLEST_BATCH {
        match position.legal_actions().choose(&mut rng) {
            Some(&action) => position.play(action),
            None => position = model.rules().start(),
        }
        batch.push(&position);
    }
    batch
}

/// A random model in which every layer matters to the output. In a fresh one the signal fades from layer to layer,
/// because batch norm has yet to measure it, and a wrong convolution could go unseen.
pub(super) fn lively(model: &Model) -> Model {
    let mut rng = random::generator(1, Purpose::Check, &[]);
    let mut weights = Model::random(model.rules(), model.config(), 0).weights().clone();
    for (parameter, numbers) in model.graph().parameters.iter().zip(&mut weights) {
        numbers.iter_mut().for_each(|number| match parameter.role {
            Role::Tower | Role::Outer => *number *= 1.7,
            Role::Output => *number *= 5.0,
            Role::Bias | Role::Mean | Role::Scale | Role::Variance => *number += rng.random_range(-0.2..0.2),
        });
    }
    model.with_weights(weights)
}

fn agree(expected: &[f32], found: &[f32]) -> bool {
    let scale = expected.iter().fold(0.1, |scale: f32, number| scale.max(number.abs()));
    expected.iter().zip(found).all(|(a, b)| (a - b).abs() <= TOLERANCE * scale)
}

impl Evaluator for GpuNetwork {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        batch.encode_as(self.model.encoding())?;
        // Burn panics when a device is lost or out of memory.
        let outputs = catch_panic(|| self.run(batch)).map_err(|error| error.at("the GPU has failed"))?;
        let rows = outputs.chunks_exact(batch.shape().actions() + OUTCOMES);
        for (mut request, row) in batch.requests().zip(rows) {
            let (policy, &outcomes) = row.split_last_chunk().expect("a row ends with the outcomes");
            request.set_policy(policy);
            *request.wdl = Wdl::from_logits(outcomes);
        }
        Ok(())
    }

    fn batch_size(&self) -> Option<usize> {
        Some(BATCH_SIZE)
    }
}

impl GpuNetwork {
    /// Each position's policy logits followed by its value logits.
    fn run(&self, batch: &Batch) -> Result<Vec<f32>> {
        let parameters = self.parameters.get_or_init(|| {
            self.model.weights().iter().map(|numbers| upload(numbers, &self.device).cast(self.dtype)).collect()
        });
        let mut inputs = batch.planes().to_vec();
        inputs.resize(batch.len().next_power_of_two().max(SMALLEST_BATCH) * batch.shape().inputs(), 0.0);
        let outputs = Forward { graph: self.model.graph(), parameters, mode: Mode::Play, tuned: None }.run(&inputs);
        download(Tensor::cat(vec![outputs.policy, outputs.value], 1).cast(FloatDType::F32))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_missing_number_is_no_agreement() {
        assert!(agree(&[2.0, -1.0], &[2.001, -1.001]));
        assert!(!agree(&[2.0, -1.0], &[2.0, -0.9]));
        assert!(!agree(&[2.0, -1.0], &[2.0, f32::NAN]));
    }
}
