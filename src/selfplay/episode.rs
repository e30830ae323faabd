//! One game of self-play.

use super::{Setup, opening};
use crate::eval::Evaluation;
use crate::game::{Action, Forced, Position, Side, Value};
use crate::random::Rng;
use crate::replay::{PlayedGame, SearchTarget};
use crate::search::{self, Leaf, Search, SearchResult, Step};

/// Moves with less probability than this are not stored.
const NEGLIGIBLE: f32 = 1e-4;

/// A position whose value is nearer to zero than this counts as level.
const LEVEL: f32 = 0.2;

/// A side whose value is below this gives nothing away by losing sooner.
const LOST: f32 = -0.7;

pub struct Episode {
    search: Box<dyn Search>,
    targets: Vec<SearchTarget>,
    /// Whether the search of the present move is done.
    has_searched: bool,
}

pub enum Pause<'a> {
    Waiting {
        leaf: Leaf,
        position: &'a Position,
        actions: &'a [Action],
    },
    /// It has come a step further without an evaluation, and can play on.
    Moved,
    Over(Value),
}

impl Episode {
    pub fn new(setup: &Setup, mut rng: Rng) -> Self {
        let opening = opening::draw(&setup.rules, &setup.config, &setup.book, setup.shift_max, &mut rng);
        let search = search::begin(setup.search, &setup.rules.after(&opening), rng);
        Self { search, targets: Vec::new(), has_searched: false }
    }

    /// Searches or moves. Its targets record that the network has had so many `steps` of training.
    pub fn play_on(&mut self, setup: &Setup, steps: u64) -> Pause<'_> {
        if let Some(result) = self.result(setup) {
            return Pause::Over(result);
        }
        if self.has_searched || !self.search.has_choice() {
            self.make_move(setup, steps);
            return Pause::Moved;
        }
        match self.search.next_leaf() {
            Step::Evaluate { leaf, position, actions } => Pause::Waiting { leaf, position, actions },
            Step::Busy => Pause::Moved,
            Step::Wait | Step::Done => {
                self.has_searched = true;
                Pause::Moved
            }
        }
    }

    pub fn apply(&mut self, leaf: Leaf, evaluation: Evaluation<'_>) {
        self.search.apply(leaf, evaluation);
    }

    pub fn finish(self, result: Value) -> PlayedGame {
        PlayedGame { actions: self.search.position().moves().to_vec(), targets: self.targets, result }
    }

    fn make_move(&mut self, setup: &Setup, steps: u64) {
        let SearchResult { action, mut policy, value, surprise, .. } = self.search.result();
        let mover = self.search.position().turn().mover().expect("the game is not over");
        policy.retain(|&(_, probability)| probability >= NEGLIGIBLE);
        policy.shrink_to_fit();
        self.targets.push(SearchTarget { policy, value: value.map(|value| Value::of(mover, value)), surprise, steps });

        let makes_threat = setup.config.last_threat && self.is_lost_for(mover);
        let threat = makes_threat.then(|| self.search.position().last_threat()).flatten();
        self.search.play(threat.unwrap_or(action));
        self.has_searched = false;
    }

    /// By the rules, or a draw that has been adjudicated.
    fn result(&self, setup: &Setup) -> Option<Value> {
        let position = self.search.position();
        let is_long = position.moves().len() >= setup.draw_after_moves;
        let is_drawn = self.search.forced() == Forced::Draw || (is_long && self.is_level());
        position.turn().result().or(is_drawn.then_some(Value::DRAW))
    }

    /// Whether the searches of the last two moves both found nothing to play for.
    fn is_level(&self) -> bool {
        let is_level = |target: &SearchTarget| target.value.is_some_and(|value| value.to(Side::First).abs() < LEVEL);
        self.targets.last_chunk::<2>().is_some_and(|targets| targets.iter().all(is_level))
    }

    /// By the latest search.
    fn is_lost_for(&self, side: Side) -> bool {
        let value = self.targets.iter().rev().find_map(|target| target.value);
        value.is_some_and(|value| value.to(side) < LOST)
    }
}
