//! How well a network foresees imported games that it has not been trained on.

use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use crate::device::Device;
use crate::eval::{Batch, Evaluator, first_best};
use crate::game::Action;
use crate::nn::{Backend, Model};
use crate::replay::PlayedGame;
use crate::{Result, Stop};

/// Means over the positions of imported games that were held out.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Validation {
    /// The policy's cross-entropy, in nats.
    pub validation_loss: f64,
    /// The value's squared distance from the game's result.
    pub validation_value_error: f64,
    /// The fraction in which the likeliest move is the one that was played.
    pub move_accuracy: f64,
}

/// `None` if the games that are `held_out` have no position.
pub fn validate(model: &Model, held_out: &[PlayedGame], device: &Device, stop: &Stop) -> Result<Option<Validation>> {
    if held_out.is_empty() {
        return Ok(None);
    }
    let network = device.load(model);
    let validate = |game| stop.check().and_then(|()| validate_game(game, model, &network));
    let positions = held_out.par_iter().map(validate).collect::<Result<Vec<_>>>()?.concat();
    let mean = |part: fn(&Validation) -> f64| positions.iter().map(part).sum::<f64>() / positions.len() as f64;
    Ok((!positions.is_empty()).then(|| Validation {
        validation_loss: mean(|position| position.validation_loss),
        validation_value_error: mean(|position| position.validation_value_error),
        move_accuracy: mean(|position| position.move_accuracy),
    }))
}

/// The [`Validation`] of each of a game's positions by itself.
fn validate_game(game: &PlayedGame, model: &Model, network: &Arc<dyn Evaluator>) -> Result<Vec<Validation>> {
    let positions = game.positions(model.rules());
    let mut batch = Batch::of(model.encoding(), game.samples().map(|index| &positions[index]));
    network.evaluate(&mut batch)?;
    let validate = |(place, index): (usize, usize)| {
        let evaluation = batch.evaluation(place);
        let policy: Vec<_> = batch.actions(place).iter().copied().zip(evaluation.probabilities()).collect();
        let surprisal = |action: Action| {
            let found = policy.iter().find(|&&(legal, _)| legal == action);
            found.map_or(0.0, |(_, probability)| -probability.max(1e-12).ln())
        };
        let loss: f32 = game.targets[index].policy.iter().map(|&(action, target)| target * surprisal(action)).sum();
        let mover = positions[index].turn().mover().expect("a move was made here");
        let played = game.actions[game.opening_length() + index];
        let likeliest = first_best(&policy, |(_, probability)| *probability);
        Validation {
            validation_loss: loss.into(),
            validation_value_error: (evaluation.value(mover, positions[index].earned()).to(mover)
                - game.result.to(mover))
            .powi(2)
            .into(),
            move_accuracy: likeliest.is_some_and(|&(action, _)| action == played).into(),
        }
    };
    Ok(game.samples().enumerate().map(validate).collect())
}
