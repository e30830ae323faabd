//! Where a player gets its opinion of a position: from a network, or from a random game.

use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;
use rayon::prelude::*;

use crate::Result;
use crate::eval::{Batch, Evaluation, Evaluator, first_best, softmax};
use crate::game::{Action, Encoding, Position, Symmetry};
use crate::random::Rng;

/// A playout's moves stay this near to the pieces, in a game that says which are near.
const PLAYOUT_RADIUS: usize = 1;

/// An [`Evaluation`] that owns its logits.
pub struct Opinion {
    pub logits: Vec<f32>,
    pub value: f32,
}

impl Opinion {
    pub fn evaluation(&self) -> Evaluation<'_> {
        Evaluation { logits: &self.logits, value: self.value }
    }

    /// The probability of each of the `legal` actions.
    pub fn shares(&self, legal: &[Action]) -> Vec<f32> {
        let mut shares: Vec<_> = legal.iter().map(|action| self.logits[action.index()]).collect();
        softmax(&mut shares);
        shares
    }
}

pub trait Oracle: Send + Sync {
    /// Of unfinished positions.
    fn opinions(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Opinion>>;
}

/// Prefers no move, and takes the result of one random game for the value.
pub struct Playouts {
    pub actions: usize,
}

impl Oracle for Playouts {
    fn opinions(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Opinion>> {
        let mut moves = Vec::new();
        let play_out = |start: &Position| {
            let (mut position, mover) = (start.clone(), start.turn().mover().expect("the game is not over"));
            loop {
                if let Some(result) = position.turn().result() {
                    return Opinion { logits: vec![0.0; self.actions], value: result.to(mover) };
                }
                position.nearby(PLAYOUT_RADIUS, &mut moves);
                position.play(*moves.choose(rng).expect("the game is not over"));
            }
        };
        Ok(positions.iter().map(play_out).collect())
    }
}

/// Under which of the board's symmetries a network is shown a position. Number 0 is the identity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Fixed(usize),
    Random,
    /// The mean of the values, and of the probabilities, under all.
    Average,
    /// The one under which the value is greatest.
    BestValue,
    /// The one under which the likeliest move is likeliest.
    BestProbability,
}

pub struct NetworkOracle {
    pub network: Arc<dyn Evaluator>,
    pub encoding: Encoding,
    pub view: View,
    /// The identity first.
    pub symmetries: Vec<Symmetry>,
}

impl Oracle for NetworkOracle {
    fn opinions(&self, positions: &[Position], rng: &mut Rng) -> Result<Vec<Opinion>> {
        let mut images = Vec::new();
        for position in positions {
            let shown = match self.view {
                View::Fixed(number) => &self.symmetries[number..=number],
                View::Random => std::slice::from_ref(&self.symmetries[rng.random_range(0..self.symmetries.len())]),
                View::Average | View::BestValue | View::BestProbability => &self.symmetries,
            };
            images.extend(shown.iter().map(|symmetry| (position, symmetry)));
        }
        let parts = images.par_chunks(images.len().div_ceil(rayon::current_num_threads()).max(1));
        let mut opinions = parts.map(|images| self.evaluate(images)).collect::<Result<Vec<_>>>()?.into_iter().flatten();
        let each = images.len() / positions.len().max(1);
        Ok(positions.iter().map(|position| self.combine(position, opinions.by_ref().take(each).collect())).collect())
    }
}

impl NetworkOracle {
    /// The opinion of each image, turned back.
    fn evaluate(&self, images: &[(&Position, &Symmetry)]) -> Result<Vec<Opinion>> {
        let mut batch = Batch::new(self.encoding);
        images.iter().for_each(|(position, symmetry)| batch.push_image(position, symmetry));
        self.network.evaluate(&mut batch)?;
        let turn_back = |(Evaluation { logits, value }, (_, symmetry)): (Evaluation<'_>, &(_, &Symmetry))| Opinion {
            logits: (0..logits.len()).map(|index| logits[symmetry.action(Action::new(index)).index()]).collect(),
            value,
        };
        Ok(batch.evaluations().zip(images).map(turn_back).collect())
    }

    fn combine(&self, position: &Position, mut opinions: Vec<Opinion>) -> Opinion {
        let best = match self.view {
            View::Fixed(_) | View::Random => opinions.pop(),
            View::BestValue => first_best(opinions, |opinion| opinion.value),
            View::BestProbability => {
                let legal = position.legal_actions();
                first_best(opinions, |opinion| opinion.shares(&legal).into_iter().fold(0.0, f32::max))
            }
            View::Average => {
                let (legal, mut sums) = (position.legal_actions(), vec![f32::MIN_POSITIVE; opinions[0].logits.len()]);
                for opinion in &opinions {
                    legal.iter().zip(opinion.shares(&legal)).for_each(|(action, share)| sums[action.index()] += share);
                }
                let value = opinions.iter().map(|opinion| opinion.value).sum::<f32>() / opinions.len() as f32;
                Some(Opinion { logits: sums.into_iter().map(f32::ln).collect(), value })
            }
        };
        best.expect("the identity is always there")
    }
}
