//! A group of games that advance together, one batch of evaluations at a time.

use super::{Round, Setup, last_threat, opening};
use crate::Result;
use crate::eval::{Batch, Cache, Evaluator};
use crate::game::{Action, Forced, Side, Value};
use crate::random::{self, Purpose};
use crate::replay::{Note, PlayedGame};
use crate::search::{self, Conclusion, Leaf, Search, Step};

/// Moves with less of the policy than this are not stored.
const NEGLIGIBLE: f32 = 1e-4;

/// A position whose value is nearer to zero than this counts as level.
const LEVEL: f32 = 0.2;

/// A side whose value is below this gives nothing away by losing sooner.
const LOST: f32 = -0.7;

/// Nothing in a lane depends on another lane, or on the thread that advances it.
pub struct Lane {
    number: u64,
    /// The games that it has begun.
    begun: u64,
    games: Vec<Ongoing>,
    leaves: Vec<Leaf>,
    batch: Batch,
    cache: Cache,
    /// The games that it may yet begin in this round, and the answers that it may yet get from network or cache.
    games_allowed: u64,
    answers_allowed: usize,
    /// What it has to show for this round.
    pub round: Round,
}

impl Lane {
    pub fn new(setup: &Setup, number: u64) -> Self {
        Self {
            number,
            begun: 0,
            games: Vec::new(),
            leaves: Vec::new(),
            batch: Batch::new(setup.encoding),
            cache: Cache::new(setup.encoding, setup.config.cache_mb),
            games_allowed: 0,
            answers_allowed: 0,
            round: Round::default(),
        }
    }

    /// Gets ready for new weights.
    pub fn begin_round(&mut self, games_allowed: u64, answers_allowed: usize) {
        (self.games_allowed, self.answers_allowed) = (games_allowed, answers_allowed);
        self.cache.clear();
    }

    pub fn in_flight(&self) -> usize {
        self.games.len()
    }

    /// Takes every game to its next evaluation, and makes those as one batch. Returns whether it has more to do.
    pub fn advance(&mut self, setup: &Setup, network: &dyn Evaluator, steps: u64) -> Result<bool> {
        let (batch_size, mut hits) = (setup.config.lane_games(), 0);
        self.batch.clear();
        while self.leaves.len() < self.games.len() || self.begin_game(setup) {
            let index = self.leaves.len();
            // In a small game the cache can come to know everything, and the round must still end.
            let cache = (hits < self.answers_allowed).then_some(&self.cache);
            match self.games[index].play_on(&mut self.batch, cache, steps, setup) {
                Pause::Waiting(leaf) => self.leaves.push(leaf),
                Pause::Recalled => hits += 1,
                Pause::Over(result) => {
                    let Ongoing { actions, notes, .. } = self.games.swap_remove(index);
                    self.round.games.push(PlayedGame { actions, notes, result });
                }
            }
        }
        self.round.cache_hits += hits as u64;
        if self.games.is_empty() {
            return Ok(false);
        }
        network.evaluate(&mut self.batch)?;
        for ((game, leaf), evaluation) in self.games.iter_mut().zip(self.leaves.drain(..)).zip(self.batch.evaluations())
        {
            game.search.apply(leaf, evaluation);
        }
        self.cache.remember(&self.batch);
        self.round.evaluations += self.batch.len() as u64;
        self.answers_allowed = self.answers_allowed.saturating_sub(hits + batch_size);
        Ok(self.answers_allowed > 0)
    }

    fn begin_game(&mut self, setup: &Setup) -> bool {
        if self.games_allowed == 0 || self.games.len() == setup.config.lane_games() {
            return false;
        }
        let mut rng = random::generator(setup.seed, Purpose::SelfPlay, &[setup.games_before, self.number, self.begun]);
        let actions = opening::draw(&setup.rules, &setup.config, setup.shift_max, &mut rng);
        let search = search::begin(setup.search, &setup.rules.after(&actions), rng);
        self.games.push(Ongoing { search, actions, notes: Vec::new() });
        (self.begun, self.games_allowed) = (self.begun + 1, self.games_allowed - 1);
        true
    }
}

struct Ongoing {
    search: Box<dyn Search>,
    actions: Vec<Action>,
    notes: Vec<Note>,
}

enum Pause {
    Waiting(Leaf),
    /// The cache had the evaluation.
    Recalled,
    Over(Value),
}

impl Ongoing {
    /// Whether the searches of the last two moves both found nothing to play for.
    fn is_level(&self) -> bool {
        let is_level = |note: &Note| note.value.is_some_and(|value| value.to(Side::First).abs() < LEVEL);
        self.notes.last_chunk::<2>().is_some_and(|notes| notes.iter().all(is_level))
    }

    /// Whether the latest search has found the game lost for the side to move.
    fn is_lost(&self) -> bool {
        let value = self.notes.iter().rev().find_map(|note| note.value);
        value.zip(self.search.position().turn().mover()).is_some_and(|(value, mover)| value.to(mover) < LOST)
    }

    /// Searches and moves until the game ends or needs an evaluation, which it takes from `cache` or asks `batch` for.
    fn play_on(&mut self, batch: &mut Batch, cache: Option<&Cache>, steps: u64, setup: &Setup) -> Pause {
        loop {
            let is_drawn = self.search.forced() == Forced::Draw
                || (self.actions.len() >= setup.draw_after_moves() && self.is_level());
            if let Some(result) = self.search.position().turn().result().or(is_drawn.then_some(Value::DRAW)) {
                return Pause::Over(result);
            }
            if self.search.has_choice()
                && let Step::Evaluate(leaf, position) = self.search.next_leaf()
            {
                let Some(evaluation) = cache.and_then(|cache| cache.get(position)) else {
                    batch.push(position);
                    return Pause::Waiting(leaf);
                };
                self.search.apply(leaf, evaluation);
                return Pause::Recalled;
            }
            let Conclusion { action, mut policy, value, surprise } = self.search.conclude();
            policy.retain(|&(_, share)| share >= NEGLIGIBLE);
            policy.shrink_to_fit();
            self.notes.push(Note { policy, value, surprise, steps });
            let is_lost = setup.config.last_threat && self.is_lost();
            let action = is_lost.then(|| last_threat::find(self.search.position())).flatten().unwrap_or(action);
            self.actions.push(action);
            self.search.play(action);
        }
    }
}
