//! Inference on a GPU. One thread serves all workers, and joins the batches that are waiting into one.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::Tensor;
use crossbeam::channel::{Receiver, Sender, bounded};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::adapter::{self, Adapter};
use super::cpu::{CpuNetwork, Isa};
use super::expected_result;
use super::forward::{Forward, Mode, download, upload};
use super::graph::{OUTCOMES, Role};
use super::model::Model;
use crate::eval::{Batch, Evaluator};
use crate::random::{self, Purpose};
use crate::{Error, Result};

/// Each worker waits for its answer, so no more requests than workers are ever queued.
const QUEUE: usize = 1024;

/// Batches are padded to a power of two of at least this size, because kernels are compiled and tuned for each size.
const SMALLEST_BATCH: usize = 16;

/// How far a GPU's output may be from the CPU's, relative to the largest output. Rounding stays far below this even
/// with the reduced precision of tensor cores; a wrong kernel lands far above it.
const TOLERANCE: f32 = 0.02;

/// An open adapter and the thread that serves it, which ends with the last clone.
#[derive(Clone)]
pub struct Gpu {
    adapter: Arc<Adapter>,
    requests: Sender<Request>,
}

struct Request {
    model: Arc<Model>,
    inputs: Vec<f32>,
    /// Each position's policy logits followed by its value logits.
    reply: Sender<Result<Vec<f32>>>,
}

/// A model that a [`Gpu`] evaluates.
pub struct GpuNetwork {
    model: Arc<Model>,
    requests: Sender<Request>,
}

impl Gpu {
    /// Burn can open an adapter only once in a process, so all models share the first outcome.
    pub fn open(number: Option<usize>) -> Result<Self> {
        static OPENED: Mutex<BTreeMap<Option<usize>, Result<Gpu>>> = Mutex::new(BTreeMap::new());
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        opened.entry(number).or_insert_with(|| Self::serve(adapter::open(number)?)).clone()
    }

    pub(super) fn serve(adapter: Adapter) -> Result<Self> {
        let (requests, queue) = bounded(QUEUE);
        let device = adapter.device.clone();
        let thread = std::thread::Builder::new().name("gpu".to_owned());
        thread
            .spawn(move || serve(&device, &queue))
            .map_err(|error| Error::failure(format!("cannot start a thread: {error}")))?;
        Ok(Self { adapter: Arc::new(adapter), requests })
    }

    pub fn name(&self) -> &str {
        &self.adapter.name
    }

    pub fn burn(&self) -> burn::tensor::Device {
        self.adapter.device.clone()
    }

    pub fn load(&self, model: &Model) -> GpuNetwork {
        GpuNetwork { model: Arc::new(model.clone()), requests: self.requests.clone() }
    }

    /// Fails unless this GPU and the CPU agree on positions from a random game, for a network shaped like `model`.
    pub fn check_against_cpu(&self, model: &Model, isa: Isa) -> Result<()> {
        let (model, rules) = (lively(model), model.rules());
        let mut rng = random::generator(0, Purpose::Check, &[]);
        let (mut position, mut on_cpu) = (rules.start(), Batch::new(rules.shape()));
        while on_cpu.len() < SMALLEST_BATCH {
            match position.legal_actions().choose(&mut rng) {
                Some(&action) => position.play(action),
                None => position = rules.start(),
            }
            on_cpu.push(&position);
        }
        let mut on_gpu = on_cpu.clone();
        CpuNetwork::new(isa, &model).evaluate(&mut on_cpu)?;
        self.load(&model).evaluate(&mut on_gpu)?;
        let ((_, logits, values), (_, gpu_logits, gpu_values)) = (on_cpu.parts(), on_gpu.parts());
        if agree(logits, gpu_logits) && agree(values, gpu_values) {
            return Ok(());
        }
        let advice = "update its driver or use --device cpu";
        Err(Error::failure(format!("the GPU {} computes other results than the CPU; {advice}", self.name())))
    }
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
        let (inputs, logits, values) = batch.parts();
        let stopped = || Error::failure("the GPU has stopped working");
        let (reply, answer) = bounded(1);
        self.requests
            .send(Request { model: Arc::clone(&self.model), inputs: inputs.to_vec(), reply })
            .map_err(|_| stopped())?;
        let (outputs, actions) = (answer.recv().map_err(|_| stopped())??, self.model.rules().shape().actions());
        for ((output, logits), value) in
            outputs.chunks_exact(actions + OUTCOMES).zip(logits.chunks_exact_mut(actions)).zip(values)
        {
            logits.copy_from_slice(&output[..actions]);
            *value = expected_result(&output[actions..]);
        }
        Ok(())
    }
}

fn serve(device: &burn::tensor::Device, queue: &Receiver<Request>) {
    let mut uploaded: Option<(Arc<Model>, Vec<Tensor<1>>)> = None;
    while let Ok(first) = queue.recv() {
        let waiting: Vec<_> = std::iter::once(first).chain(queue.try_iter()).collect();
        for requests in waiting.chunk_by(|a, b| Arc::ptr_eq(&a.model, &b.model)) {
            let model = &requests[0].model;
            uploaded.take_if(|(held, _)| !Arc::ptr_eq(held, model));
            let (_, parameters) = uploaded.get_or_insert_with(|| {
                (Arc::clone(model), model.weights().iter().map(|numbers| upload(numbers, device)).collect())
            });
            answer(model, parameters, requests);
        }
    }
}

fn answer(model: &Model, parameters: &[Tensor<1>], requests: &[Request]) {
    let shape = model.rules().shape();
    let mut inputs: Vec<_> = requests.iter().flat_map(|request| request.inputs.iter().copied()).collect();
    let padded = (inputs.len() / shape.inputs()).next_power_of_two().max(SMALLEST_BATCH);
    inputs.resize(padded * shape.inputs(), 0.0);
    let outputs = Forward { graph: model.graph(), parameters, mode: Mode::Play, tuned: None }.run(&inputs);
    let outputs = download(Tensor::cat(vec![outputs.policy, outputs.value], 1));
    let mut start = 0;
    for request in requests {
        let len = request.inputs.len() / shape.inputs() * (shape.actions() + OUTCOMES);
        let part = outputs.as_ref().map(|outputs| outputs[start..start + len].to_vec()).map_err(Error::clone);
        // Sending fails only if the worker has gone, and then nobody needs the answer.
        request.reply.send(part).ok();
        start += len;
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
