//! Looking ahead: searches guided by a network, and alpha-beta on a hand-written evaluation.

pub mod alphabeta;
mod chance;
#[cfg(test)]
mod chance_tests;
mod config;
mod gumbel;
mod last_threat;
mod limits;
mod lookahead;
mod lower_bound;
mod mcts;
mod perft;
mod puct;
mod result;
mod tactics;
#[cfg(test)]
mod tests;
mod trace;
mod tree;
mod ucb;
mod utility;

pub use config::{Algorithm, MAX_RULE_DEPTH, MAX_SCORE_WEIGHT, MAX_SIMULATIONS, MOST_VISITS, SearchConfig};
pub use last_threat::last_threat;
pub use limits::{Limits, Watcher};
pub use mcts::TreeSearch;
pub use perft::perft;
pub use result::{Candidate, SearchResult};
pub use trace::{Snapshot, TracedNode, trace};

use self::lookahead::Lookahead;
use crate::eval::Evaluation;
use crate::game::{Action, Forced, Position};
use crate::random::Rng;

/// The search's own number for a position that waits for the network.
#[derive(Debug)]
pub struct Leaf(usize);

/// What a search needs next.
pub enum Step<'a> {
    /// Evaluate these actions in this position and [apply](Search::apply) the result. More leaves may be asked for first.
    Evaluate {
        leaf: Leaf,
        position: &'a Position,
        actions: &'a [Action],
    },
    /// Nothing more can be done until a pending leaf has been applied.
    Wait,
    /// The search has worked for a while without needing the network, and lets the caller look at the clock.
    Busy,
    Done,
}

/// A search that never calls the network: it hands out leaves and takes back their evaluations, so the caller decides
/// how to batch them.
pub trait Search: Send {
    /// The root.
    fn position(&self) -> &Position;

    /// Moves the root on. No leaf may be pending.
    fn play(&mut self, action: Action);

    /// Works on an unfinished root until it needs the network.
    fn next_leaf(&mut self) -> Step<'_>;

    fn apply(&mut self, leaf: Leaf, evaluation: Evaluation<'_>);

    /// The best that is known so far about an unfinished root, without its line and its candidates.
    fn result(&mut self) -> SearchResult;

    /// Moves the root on to a later `position` and keeps what is known about it. False if that is not possible.
    fn follow(&mut self, position: &Position) -> bool {
        self.position().way_to(position).map(|way| way.iter().for_each(|&action| self.play(action))).is_some()
    }

    /// Replaces the simulations of its config, if it counts any.
    fn set_simulations(&mut self, _simulations: usize) {}

    /// Replaces the root moves of its config, if it samples any.
    fn set_root_moves(&mut self, _root_moves: usize) {}

    /// The memory that it needs as it stands.
    fn bytes(&self) -> usize {
        0
    }

    /// Tells it that the clock leaves about so many more simulations for this root.
    fn expect_at_most(&mut self, _simulations: usize) {}

    /// The simulations that have passed through the root.
    fn visits(&self) -> usize {
        0
    }

    /// The visits of the root's second move as a share of the first one's, if it counts any.
    fn runner_up_share(&self) -> Option<f32> {
        None
    }

    /// The root's `action` and the best play after it, as far as that is known, each move with its visits.
    fn line_after(&self, action: Action) -> Vec<(Action, u32)> {
        vec![(action, 0)]
    }

    /// The root's moves that have been visited or proven, in the order of [`SearchResult::candidates`].
    fn candidates(&self) -> Vec<Candidate> {
        Vec::new()
    }

    /// What the rules alone say about the root, if the search asks them.
    fn forced(&self) -> Forced {
        Forced::Nothing
    }

    /// Whether the root has more than one move worth considering. If not, it can be concluded without a leaf.
    fn has_choice(&self) -> bool {
        true
    }
}

/// The search that `config` asks for.
pub fn begin(config: SearchConfig, position: &Position, rng: Rng) -> Box<dyn Search> {
    match config.algorithm {
        Algorithm::Lookahead => Box::new(Lookahead::new(config, position)),
        _ => Box::new(TreeSearch::new(config, position, rng)),
    }
}
