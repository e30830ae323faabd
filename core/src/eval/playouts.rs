//! Random games in the place of a network.

use rand::SeedableRng;
use rand::seq::IndexedRandom;

use super::{Batch, Evaluator, Wdl};
use crate::Result;
use crate::game::{Position, Turn};
use crate::random::Rng;

/// A playout's moves stay this near to the pieces, in a game that says which are near.
const RADIUS: usize = 1;

/// Prefers no move, and takes the result of one random game for the value.
pub struct Playouts;

impl Evaluator for Playouts {
    fn evaluate(&self, batch: &mut Batch) -> Result<()> {
        for request in batch.requests() {
            request.logits.fill(0.0);
            *request.wdl = play_out(request.position, &mut Rng::seed_from_u64(request.seed));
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
