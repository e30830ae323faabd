//! Random games in the place of a network.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Batch, Evaluator, Wdl};
use crate::Result;
use crate::game::{Position, Turn, Value};
use crate::random::Rng;

/// A playout's moves stay this near to the pieces, in a game that says which are near.
const RADIUS: usize = 1;

/// How far the logits differ by chance, so that the order of the moves decides nothing.
const JITTER: f32 = 0.01;

/// Prefers no move, and takes the result of one random game for the value.
pub struct Playouts;

impl Evaluator for Playouts {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        for request in batch.requests() {
            let mut rng = Rng::seed_from_u64(request.seed);
            let position = request.position;
            let mover = position.require_mover()?;
            let to_come = play_out(position, &mut rng).combine(position.earned(), |end, earned| end - earned);
            if position.kind().is_duel() {
                *request.wdl = if to_come == Value::DRAW { Wdl::DRAW } else { Wdl::from_value(to_come.to(mover)) };
            }
            let sides = mover.onwards(position.kind().players);
            request.returns.iter_mut().zip(sides).for_each(|(own, side)| *own = to_come.to(side));
            request.logits.fill_with(|| rng.random_range(0.0..JITTER));
        }
        Ok(())
    }
}

fn play_out(start: &Position, rng: &mut Rng) -> Value {
    let mut position = start.clone();
    let mut moves = Vec::new();
    loop {
        match position.turn() {
            Turn::Move(_) => {
                position.nearby(RADIUS, &mut moves);
                position.play(*moves.choose(rng).expect("the game is not over"));
            }
            Turn::Chance => position.play_chance(rng),
            Turn::Won(_) | Turn::Drawn | Turn::Scored => return position.earned(),
        }
    }
}
