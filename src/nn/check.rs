//! Comparing a device's results with the CPU's.

use rand::RngExt;

use super::cpu::Isa;
use super::graph::Role;
use super::{Backend, Cpu, Model, NetworkConfig, Precision};
use crate::eval::Batch;
use crate::random::{self, Purpose};
use crate::{Error, Result};

/// An odd number, so that no kernel finds its tiles full.
const POSITIONS: usize = 13;

/// Further blocks would run the same kernels again, and only add up rounding errors.
const MAX_BLOCKS: usize = 2;

/// How far an output may be from the CPU's, relative to the largest output. Rounding stays far below this even in
/// `f16`; a wrong kernel lands far above it.
const TOLERANCE: f32 = 0.02;

/// `bf16` keeps three bits fewer than `f16`.
const BF16_TOLERANCE: f32 = 0.08;

/// What every device is compared with.
pub const REFERENCE: Cpu = Cpu(Isa::Portable);

/// Fails unless a `backend` and the CPU agree on positions from a random game, for a network shaped like `model`.
pub fn check_inference(backend: &dyn Backend, precision: Precision, model: &Model) -> Result<()> {
    let model = stand_in(model);
    let mut expected = random_positions(&model, 0);
    let mut found = expected.clone();
    REFERENCE.load(&model).evaluate(&mut expected)?;
    backend.load_in(precision, &model).evaluate(&mut found)?;

    let logits = |batch: &Batch| batch.evaluations().flat_map(|found| found.logits).copied().collect::<Vec<_>>();
    let chances = |batch: &Batch| batch.evaluations().flat_map(|found| found.wdl.to_array()).collect::<Vec<_>>();
    let returns = |batch: &Batch| {
        batch.evaluations().flat_map(|found| found.returns).map(|number| number.asinh()).collect::<Vec<_>>()
    };
    let cells = model.rules().shape().cells() as f32;
    let leads =
        |batch: &Batch| batch.evaluations().map(|found| 1.0 + found.lead.unwrap_or(0.0) / cells).collect::<Vec<_>>();
    let tolerance = if precision == Precision::Bf16 { BF16_TOLERANCE } else { TOLERANCE };
    let agree = |expected: Vec<f32>, found: Vec<f32>| agree(&expected, &found, tolerance);
    let outputs = |batch: &Batch| [logits(batch), chances(batch), returns(batch), leads(batch)];
    if outputs(&expected).into_iter().zip(outputs(&found)).all(|(expected, found)| agree(expected, found)) {
        return Ok(());
    }
    Err(disagreement(backend, "outputs", precision))
}

pub fn disagreement(backend: &dyn Backend, what: &str, precision: Precision) -> Error {
    Error::failure(format!("{backend} computes wrong {what} in {precision}, which a newer driver or firmware may mend"))
}

/// A [lively] model with the layers of `model`, but only its first blocks.
pub fn stand_in(model: &Model) -> Model {
    let blocks = model.config().blocks.min(MAX_BLOCKS);
    let global_pooling_every = model.config().global_pooling_every.min(MAX_BLOCKS);
    let config = NetworkConfig { blocks, global_pooling_every, ..model.config().clone() };
    lively(&Model::random(model.rules(), &config, 0))
}

/// A fresh `model`, changed so that every layer matters to the output. Otherwise the signal fades from layer to layer,
/// because batch norm has yet to measure it, and a wrong convolution could go unseen.
pub fn lively(model: &Model) -> Model {
    let mut rng = random::generator(1, Purpose::Check, &[]);
    let mut weights = model.weights().clone();
    for (parameter, numbers) in model.graph().parameters.iter().zip(&mut weights) {
        numbers.iter_mut().for_each(|number| match parameter.role {
            Role::Tower | Role::Outer => *number *= 1.7,
            Role::Output => *number *= 5.0,
            Role::Bias | Role::Mean | Role::Scale | Role::Variance => *number += rng.random_range(-0.2..0.2),
        });
    }
    model.with_weights(weights)
}

/// Positions of random games in which someone is to move.
pub fn random_positions(model: &Model, seed: u64) -> Batch {
    let mut rng = random::generator(0, Purpose::Check, &[seed]);
    let mut batch = Batch::with_encoding(model.encoding());
    let mut position = model.rules().start();
    while batch.len() < POSITIONS {
        match position.random_action(&mut rng) {
            Some(action) => position.play(action),
            None => position = model.rules().start(),
        }
        if position.turn().mover().is_some() {
            batch.push(&position);
        }
    }
    batch
}

fn agree(expected: &[f32], found: &[f32], tolerance: f32) -> bool {
    let scale = expected.iter().fold(0.1, |scale: f32, number| scale.max(number.abs()));
    expected.iter().zip(found).all(|(a, b)| (a - b).abs() <= tolerance * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_missing_number_is_no_agreement() {
        assert!(agree(&[2.0, -1.0], &[2.001, -1.001], TOLERANCE));
        assert!(!agree(&[2.0, -1.0], &[2.0, -0.9], TOLERANCE));
        assert!(!agree(&[2.0, -1.0], &[2.0, f32::NAN], TOLERANCE));
    }
}
