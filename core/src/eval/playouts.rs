//! Random games in the place of a network.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Batch, Evaluator, Wdl};
use crate::Result;
use crate::game::{Position, Turn};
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
            *request.wdl = play_out(request.position, &mut rng);
            request.logits.fill_with(|| rng.random_range(0.0..JITTER));
        }
        Ok(())
    }
}

fn play_out(start: &Position, rng: &mut Rng) -> Wdl {
    let mut position = start.clone();
    let mut moves = Vec::new();
    loop {
        match position.turn() {
            Turn::Move(_) => position.nearby(RADIUS, &mut moves),
            Turn::Won(side) if start.turn() == Turn::Move(side) => return Wdl::from_value(1.0),
            Turn::Won(_) => return Wdl::from_value(-1.0),
            Turn::Drawn => return Wdl::DRAW,
        }
        position.play(*moves.choose(rng).expect("the game is not over"));
    }
}
