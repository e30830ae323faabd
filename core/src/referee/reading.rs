//! Playing a position on, where the network alone is unsure what lives.

use super::{Ownership, Referee};
use crate::eval::{Batch, Evaluator};
use crate::game::Position;
use crate::random::{self, Purpose};
use crate::search::{self, Search, SearchConfig, Step};

/// Enough to fill the liberties of a large group, by which the network first sees that it has only one eye.
const MOST_MOVES: usize = 180;
const SIMULATIONS: usize = 8;

/// Points decide the moves, since both sides should take what they can, whoever is ahead.
const SCORE_WEIGHT: f64 = 2.0;

impl Referee {
    /// The ownership once the game has been played to its end from a `start`.
    pub(super) fn read_out(&self, start: &Position) -> Ownership {
        let end = self.play_on(start);
        if end.turn().mover().is_some() { self.ownership(&end, &self.symmetries) } else { Ownership::counted(&end) }
    }

    fn play_on(&self, start: &Position) -> Position {
        let radius = start.rules().exploration().radius;
        let config = SearchConfig { radius, score_weight: SCORE_WEIGHT, ..SearchConfig::for_play(SIMULATIONS) };
        let mut search = search::begin(config, start, random::generator(0, Purpose::Check, &[]));
        for _ in 0..MOST_MOVES {
            if search.position().turn().mover().is_none() {
                break;
            }
            self.think(&mut *search);
            let action = search.result().action;
            search.play(action);
        }
        search.position().clone()
    }

    fn think(&self, search: &mut dyn Search) {
        let mut batch = Batch::with_encoding(self.encoding);
        loop {
            match search.next_leaf() {
                Step::Evaluate { leaf, position, actions } => {
                    batch.clear();
                    batch.push_with(position, actions, 0);
                    self.network.evaluate(&mut batch).expect("the batch has the network's own encoding");
                    search.apply(leaf, batch.evaluation(0));
                }
                Step::Busy => {}
                Step::Wait | Step::Done => return,
            }
        }
    }
}
