//! The part of a run in which it learns from imported games.

use std::sync::atomic::{AtomicBool, Ordering};

use rayon::prelude::*;
use serde::Serialize;

use super::Run;
use crate::Result;
use crate::eval::{Batch, Evaluator, first_best, softmax};
use crate::nn::Model;
use crate::replay::PlayedGame;

/// The steps from one report of progress to the next.
const ROUND_STEPS: u64 = 16;

/// Means over the positions of games that were held out.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Validation {
    /// The policy's cross-entropy, in nats.
    pub validation_loss: f64,
    /// The value's squared distance from the game's result.
    pub validation_value_error: f64,
    /// The share in which the likeliest move is the one that was played.
    pub move_accuracy: f64,
}

impl Run {
    pub(super) fn has_lessons_left(&self) -> bool {
        self.lessons.is_some() && self.ledger.progress.epochs < self.config.records.epochs
    }

    pub(super) fn lesson(&mut self, interrupted: &AtomicBool) -> Result<()> {
        let (spent, progress, batch) = (self.spent(), self.ledger.progress, self.config.train.batch_size as u64);
        let lessons = self.lessons.as_mut().expect("there are lessons left");
        let (epochs, per_epoch, games) = (self.config.records.epochs, lessons.positions as f64, lessons.games as f64);
        let learned = (progress.epochs * per_epoch).round() as u64;
        let left = ((epochs * per_epoch).ceil() as u64).saturating_sub(learned);
        let lesson = lessons.next(learned, progress.steps * batch)?;
        let wanted = lesson.positions().min(left).min(ROUND_STEPS * batch);
        let stop = || interrupted.load(Ordering::Relaxed) || self.config.budget.is_out_of_time(self.clock.seconds());
        let losses = self.trainer.train(&lesson, wanted.div_ceil(batch), spent, &stop)?;

        let more = wanted.min(losses.steps * batch);
        let now = &mut self.ledger.progress;
        now.epochs = if more == left { epochs } else { (learned + more) as f64 / per_epoch };
        now.imported_games += (now.epochs - progress.epochs) * games;
        (now.steps, now.seconds) = (self.trainer.steps(), self.clock.seconds());
        self.ledger.interval.add_losses(losses);
        if more == left {
            lessons.rest();
        }
        Ok(())
    }

    pub(super) fn validate(&self) -> Result<Option<Validation>> {
        let Some(games) = self.lessons.as_ref().map(|lessons| &lessons.validation) else { return Ok(None) };
        let (model, network) = (self.trainer.model(), self.device.load(self.trainer.model()));
        let scores = games.par_iter().map(|game| scores(game, model, &*network)).collect::<Result<Vec<_>>>()?.concat();
        let [validation_loss, validation_value_error, move_accuracy] =
            [0, 1, 2].map(|part| scores.iter().map(|score| f64::from(score[part])).sum::<f64>() / scores.len() as f64);
        Ok((!scores.is_empty()).then_some(Validation { validation_loss, validation_value_error, move_accuracy }))
    }
}

/// The three parts of [`Validation`] in each of a game's noted positions.
fn scores(game: &PlayedGame, model: &Model, network: &dyn Evaluator) -> Result<Vec<[f32; 3]>> {
    let (start, played) = (model.rules().after(&game.actions[..game.opening()]), &game.actions[game.opening()..]);
    let positions: Vec<_> = played
        .iter()
        .scan(start, |position, &action| Some(std::mem::replace(position, position.then(action))))
        .collect();
    let mut batch = Batch::of(model.encoding(), &positions);
    network.evaluate(&mut batch)?;
    let mut scores = Vec::new();
    for (((position, evaluation), note), played) in
        positions.iter().zip(batch.evaluations()).zip(&game.notes).zip(played)
    {
        let (legal, mover) = (position.legal_actions(), position.turn().mover().expect("a move was made here"));
        let mut shares: Vec<_> = legal.iter().map(|action| evaluation.logits[action.index()]).collect();
        softmax(&mut shares);
        let policy = || legal.iter().zip(&shares);
        let surprisal =
            |action| policy().find(|&(legal, _)| *legal == action).map_or(0.0, |(_, share)| -share.max(1e-12).ln());
        scores.push([
            note.policy.iter().map(|&(action, share)| share * surprisal(action)).sum(),
            (evaluation.value - game.result.to(mover)).powi(2),
            f32::from(first_best(policy(), |(_, share)| **share).is_some_and(|(best, _)| best == played)),
        ]);
    }
    Ok(scores)
}
