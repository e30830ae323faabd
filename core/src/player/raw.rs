//! A network's policy as a player, with no search and no rule beyond legality.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{CPU_BATCH, Memory, Player};
use crate::Result;
use crate::eval::{Batch, Evaluation, Evaluator, first_best};
use crate::game::{Action, Encoding, Position};
use crate::random::Rng;
use crate::search::{Limits, SearchResult};

pub struct RawPlayer {
    pub evaluator: Arc<dyn Evaluator>,
    pub encoding: Encoding,
    /// Moves are drawn in proportion to their probabilities to this power. Infinity plays the likeliest.
    pub inverse_temperature: f32,
    pub resign_threshold: f32,
}

impl Player for RawPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], _: Limits<'_>) -> Result<Vec<SearchResult>> {
        let mut batch = Batch::with_encoding(self.encoding);
        for (position, memory) in games.iter_mut() {
            // Of equal logits the first action's wins.
            let mut legal = position.legal_actions();
            legal.sort();
            batch.push_with(position, &legal, memory.rng.random());
        }
        self.evaluator.evaluate(&mut batch)?;
        Ok(games
            .iter_mut()
            .enumerate()
            .map(|(index, (position, memory))| {
                let evaluation = batch.evaluation(index);
                let lead = evaluation.lead.and_then(|cells| position.movers_lead(cells));
                SearchResult { lead, ..self.choose(position, batch.actions(index), evaluation, &mut memory.rng) }
            })
            .collect())
    }

    fn games_at_once(&self) -> Option<usize> {
        Some(self.evaluator.batch_size().unwrap_or(CPU_BATCH))
    }
}

impl RawPlayer {
    fn choose(&self, position: &Position, legal: &[Action], evaluation: Evaluation<'_>, rng: &mut Rng) -> SearchResult {
        let moves: Vec<_> = legal.iter().copied().zip(evaluation.logits.iter().copied()).collect();
        let best = first_best(&moves, |(_, logit)| *logit).expect("the game is not over");
        let weight = |(_, logit): &(Action, f32)| (self.inverse_temperature * (logit - best.1)).exp();
        let is_greedy = self.inverse_temperature.is_infinite();
        let &(action, _) = if is_greedy { best } else { moves.choose_weighted(rng, weight).unwrap_or(best) };
        let value = position.turn().mover().map(|mover| evaluation.value(mover, position.earned()));
        let wdl = position.kind().is_duel().then_some(evaluation.wdl);
        let policy = legal.iter().copied().zip(evaluation.probabilities()).collect();
        SearchResult {
            wdl,
            resigns: wdl.is_some_and(|wdl| wdl.value() < self.resign_threshold),
            ..SearchResult::with_policy(action, policy).with_value(position, value)
        }
    }
}
