//! Inference on a GPU. One thread joins the batches that are waiting into one and submits it; another waits for the
//! results. So the next batch is uploaded while the device computes.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use burn::tensor::{DType, Device, FloatDType, Tensor};
use crossbeam::channel::{Receiver, Sender, bounded};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::adapter::{self, Adapter};
use super::cpu::{CpuNetwork, Isa};
use super::forward::{Forward, Mode, download, upload};
use super::graph::{OUTCOMES, Role};
use super::{Model, Precision, expected_result};
use crate::error::catch_panic;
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

/// An open adapter and the threads that serve it. Once opened it stays so until the process ends.
#[derive(Clone)]
pub struct Gpu {
    adapter: Arc<Adapter>,
    requests: Sender<Request>,
}

struct Request {
    network: Arc<Network>,
    inputs: Vec<f32>,
    /// Each position's policy logits followed by its value logits.
    reply: Sender<Result<Vec<f32>>>,
}

struct Network {
    model: Model,
    dtype: FloatDType,
}

/// Requests that the device is working on, and their outputs one after the other.
type Submitted = (Vec<Request>, Result<Tensor<2>>);

/// A model that a [`Gpu`] evaluates.
pub struct GpuNetwork {
    network: Arc<Network>,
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
        // With no room between the two threads, requests gather into a large batch while two are under way.
        let ((requests, queue), (submitted, under_way)) = (bounded(QUEUE), bounded(0));
        let device = adapter.device.clone();
        spawn("gpu-submit", move || submit(&device, &queue, &submitted))?;
        spawn("gpu-collect", move || under_way.into_iter().for_each(answer))?;
        Ok(Self { adapter: Arc::new(adapter), requests })
    }

    pub fn name(&self) -> &str {
        &self.adapter.name
    }

    pub fn burn(&self) -> Device {
        self.adapter.device.clone()
    }

    pub fn has_f16(&self) -> bool {
        self.adapter.device.supports_dtype(DType::F16)
    }

    pub fn load(&self, model: &Model, precision: Precision) -> GpuNetwork {
        let dtype = if precision == Precision::F16 { FloatDType::F16 } else { FloatDType::F32 };
        GpuNetwork { network: Arc::new(Network { model: model.clone(), dtype }), requests: self.requests.clone() }
    }

    /// Fails unless this GPU and the CPU agree on positions from a random game, for a network shaped like `model`.
    pub fn check(&self, model: &Model, precision: Precision) -> Result<()> {
        let (model, rules) = (lively(model), model.rules());
        let mut rng = random::generator(0, Purpose::Check, &[]);
        let (mut position, mut on_cpu) = (rules.start(), Batch::new(model.encoding()));
        while on_cpu.len() < SMALLEST_BATCH {
            match position.legal_actions().choose(&mut rng) {
                Some(&action) => position.play(action),
                None => position = rules.start(),
            }
            on_cpu.push(&position);
        }
        let mut on_gpu = on_cpu.clone();
        CpuNetwork::new(Isa::fastest(), &model, Precision::F32).evaluate(&mut on_cpu)?;
        self.load(&model, precision).evaluate(&mut on_gpu)?;
        let ((_, logits, values), (_, gpu_logits, gpu_values)) = (on_cpu.parts(), on_gpu.parts());
        if agree(logits, gpu_logits) && agree(values, gpu_values) {
            return Ok(());
        }
        let advice = "update its driver or use --device cpu";
        Err(Error::failure(format!(
            "the GPU {} computes other results in {precision} than the CPU; {advice}",
            self.name()
        )))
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
            .send(Request { network: Arc::clone(&self.network), inputs: inputs.to_vec(), reply })
            .map_err(|_| stopped())?;
        let (outputs, actions) = (answer.recv().map_err(|_| stopped())??, self.network.model.rules().shape().actions());
        for ((output, logits), value) in
            outputs.chunks_exact(actions + OUTCOMES).zip(logits.chunks_exact_mut(actions)).zip(values)
        {
            logits.copy_from_slice(&output[..actions]);
            *value = expected_result(&output[actions..]);
        }
        Ok(())
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<()> {
    let spawned = std::thread::Builder::new().name(name.to_owned()).spawn(work);
    spawned.map(drop).map_err(|error| Error::failure(format!("cannot start a thread: {error}")))
}

fn submit(device: &Device, queue: &Receiver<Request>, submitted: &Sender<Submitted>) {
    let mut uploaded: Option<(Arc<Network>, Vec<Tensor<1>>)> = None;
    let mut waiting = Vec::new();
    loop {
        if waiting.is_empty() {
            let Ok(first) = queue.recv() else { return };
            waiting.push(first);
        }
        waiting.extend(queue.try_iter());
        let network = Arc::clone(&waiting[0].network);
        let requests: Vec<_> = waiting.extract_if(.., |request| Arc::ptr_eq(&request.network, &network)).collect();
        uploaded.take_if(|(held, _)| !Arc::ptr_eq(held, &network));
        // Burn panics when a device is lost or out of memory. Were this thread to die, the queue would wait for ever.
        let outputs = catch_panic(|| {
            let (_, parameters) = uploaded.get_or_insert_with(|| {
                let weights = network.model.weights().iter();
                (Arc::clone(&network), weights.map(|numbers| upload(numbers, device).cast(network.dtype)).collect())
            });
            Ok(evaluate(&network.model, parameters, &requests))
        });
        if submitted.send((requests, outputs)).is_err() {
            return;
        }
    }
}

/// Returns as soon as the work is queued on the device.
fn evaluate(model: &Model, parameters: &[Tensor<1>], requests: &[Request]) -> Tensor<2> {
    let mut inputs = requests.iter().map(|request| &request.inputs[..]).collect::<Vec<_>>().concat();
    let len = model.graph().nodes[0].len();
    inputs.resize((inputs.len() / len).next_power_of_two().max(SMALLEST_BATCH) * len, 0.0);
    let outputs = Forward { graph: model.graph(), parameters, mode: Mode::Play, tuned: None }.run(&inputs);
    Tensor::cat(vec![outputs.policy, outputs.value], 1).cast(FloatDType::F32)
}

fn answer((requests, outputs): Submitted) {
    let outputs = catch_panic(|| download(outputs?)).map_err(|error| error.at("the GPU has failed"));
    let mut start = 0;
    for Request { network, inputs, reply } in requests {
        let width = network.model.rules().shape().actions() + OUTCOMES;
        let len = inputs.len() / network.model.graph().nodes[0].len() * width;
        // Sending fails only if the worker has gone, and then nobody needs the answer.
        reply.send(outputs.as_ref().map(|outputs| outputs[start..start + len].to_vec()).map_err(Error::clone)).ok();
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
