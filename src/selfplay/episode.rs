//! One game of self-play.

use rand::{RngExt, SeedableRng};

use super::Setup;
use super::draws::{Adjudicator, DrawChecks};
use super::opening::OpeningSampler;
use super::past::{PastGame, PastGames};
use crate::eval::{Evaluation, Wdl};
use crate::game::{Action, Forced, Position, Turn, Value};
use crate::random::Rng;
use crate::replay::{PlayedGame, SearchTarget};
use crate::search::{self, Leaf, Search, SearchResult, Step};

/// Moves with less probability than this are not stored.
const NEGLIGIBLE: f32 = 1e-4;

pub struct Episode {
    rng: Rng,
    phase: Phase,
}

enum Phase {
    Opening(OpeningSampler),
    Playing(Playing),
}

/// A game after its opening.
struct Playing {
    search: Box<dyn Search>,
    targets: Vec<SearchTarget>,
    adjudicator: Adjudicator,
    thinking: Thinking,
    /// Whether the present move has the fast simulations.
    is_fast: bool,
    /// The one that waits for the network.
    leaf: Option<Leaf>,
    /// Under reanalysis, the game whose moves are played whatever search finds.
    followed: Option<PastGame>,
}

/// How far the search of the present move is.
#[derive(Clone, Copy, PartialEq)]
enum Thinking {
    NotBegun,
    UnderWay,
    Done,
}

/// What goes into the moves that are searched for now.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The training steps behind the network.
    pub steps: u64,
    pub simulations: usize,
    pub root_moves: usize,
}

pub enum Pause<'a> {
    /// For an evaluation of these actions.
    Waiting {
        position: &'a Position,
        actions: &'a [Action],
    },
    /// The episode has come a step further without an evaluation, and can play on.
    Moved,
    Over(PlayedGame, DrawChecks),
}

impl Episode {
    /// A new episode, which may start from a position of a `past` game, or follow one.
    pub fn new(setup: &Setup, past: &PastGames, mut rng: Rng) -> Self {
        let share = setup.config.reanalysis_share;
        let reanalyses = share > 0.0 && rng.random_bool(share);
        let phase = match reanalyses.then(|| past.draw(&mut rng)).flatten() {
            Some(game) => {
                let opening = game.rules.after(&game.actions[..game.opening_length]);
                Phase::Playing(Playing { followed: Some(game.clone()), ..Playing::new(setup, &opening, &mut rng) })
            }
            None => Phase::Opening(OpeningSampler::new(setup, past.latest(), &mut rng)),
        };
        Self { phase, rng }
    }

    pub fn is_reanalysis(&self) -> bool {
        matches!(self.phase, Phase::Playing(Playing { followed: Some(_), .. }))
    }

    /// Searches or moves.
    pub fn play_on(&mut self, setup: &Setup, effort: Effort) -> Pause<'_> {
        if let Phase::Opening(sampler) = &self.phase
            && let Some(opening) = sampler.choice()
        {
            self.phase = Phase::Playing(Playing::new(setup, opening, &mut self.rng));
        }
        match &mut self.phase {
            Phase::Opening(sampler) => sampler.question(),
            Phase::Playing(playing) => playing.play_on(setup, effort, &mut self.rng),
        }
    }

    /// Takes the evaluation that it is waiting for.
    pub fn apply(&mut self, setup: &Setup, evaluation: Evaluation<'_>) {
        match &mut self.phase {
            Phase::Opening(sampler) => sampler.apply(setup, evaluation, &mut self.rng),
            Phase::Playing(playing) => playing.search.apply(playing.leaf.take().expect("it is waiting"), evaluation),
        }
    }
}

impl Playing {
    fn new(setup: &Setup, opening: &Position, rng: &mut Rng) -> Self {
        Self {
            search: search::begin(setup.search, opening, Rng::seed_from_u64(rng.random())),
            targets: Vec::new(),
            adjudicator: Adjudicator::new(setup, rng),
            thinking: Thinking::NotBegun,
            is_fast: false,
            leaf: None,
            followed: None,
        }
    }

    fn play_on(&mut self, setup: &Setup, effort: Effort, rng: &mut Rng) -> Pause<'_> {
        if let Some(result) = self.result() {
            let actions = self.search.position().moves().to_vec();
            let variant = Some(self.search.position().rules()).filter(|rules| rules.name() != setup.rules.name());
            let game = PlayedGame { actions, targets: std::mem::take(&mut self.targets), result, variant: None };
            let game = game.with_variant(variant);
            let check = if self.followed.is_some() { DrawChecks::default() } else { self.adjudicator.check(result) };
            return Pause::Over(game, check);
        }
        if self.search.position().turn() == Turn::Chance {
            self.roll(effort.steps, rng);
            return Pause::Moved;
        }
        if self.thinking == Thinking::NotBegun {
            self.begin_search(setup, effort, rng);
        }
        if self.thinking == Thinking::Done || !self.search.has_choice() {
            self.make_move(setup, effort.steps);
            return Pause::Moved;
        }
        match self.search.next_leaf() {
            Step::Evaluate { leaf, position, actions } => {
                self.leaf = Some(leaf);
                Pause::Waiting { position, actions }
            }
            Step::Busy => Pause::Moved,
            Step::Wait | Step::Done => {
                self.thinking = Thinking::Done;
                Pause::Moved
            }
        }
    }

    /// The search has a generator of its own, so nothing that it has drawn tells this outcome.
    fn roll(&mut self, steps: u64, rng: &mut Rng) {
        let position = self.search.position();
        let outcome = self.followed_action().unwrap_or_else(|| position.roll(rng));
        self.targets.push(SearchTarget { policy: Vec::new(), value: None, surprise: None, steps });
        self.search.play(outcome);
    }

    fn followed_action(&self) -> Option<Action> {
        Some(self.followed.as_ref()?.actions[self.search.position().moves().len()])
    }

    fn begin_search(&mut self, setup: &Setup, full: Effort, rng: &mut Rng) {
        let fast = setup.config.fast_simulations;
        self.is_fast = fast < full.simulations && !self.targets.is_empty() && rng.random_bool(setup.config.fast_share);
        self.search.set_simulations(if self.is_fast { fast } else { full.simulations });
        self.search.set_root_moves(if self.is_fast { full.root_moves.min(fast / 2) } else { full.root_moves });
        self.thinking = Thinking::UnderWay;
    }

    fn make_move(&mut self, setup: &Setup, steps: u64) {
        let result = self.search.result();
        let position = self.search.position();
        let mover = position.turn().mover().expect("the game is not over");
        let value = result.value_for_all(mover);
        let SearchResult { action, mut policy, wdl, mate, surprise, .. } = result;
        if self.is_fast || self.is_decided(&policy) {
            policy.clear();
        }
        policy.retain(|&(_, probability)| probability >= NEGLIGIBLE);
        policy.shrink_to_fit();
        self.targets.push(SearchTarget { policy, value, surprise, steps });
        let from_value = value.filter(|_| position.kind().is_duel()).map(|value| Wdl::from_value(value.to(mover)));
        self.adjudicator.observe(setup, wdl.or(from_value), position.moves().len() + 1);

        let is_proven_lost = mate.is_some_and(|plies| plies < 0);
        let makes_threat = setup.config.last_threat && is_proven_lost;
        let threat = makes_threat.then(|| search::last_threat(position, &setup.search)).flatten();
        self.search.play(self.followed_action().or(threat).unwrap_or(action));
        self.thinking = Thinking::NotBegun;
    }

    /// Whether the rules have given a `policy` in which every legal move does as well as any other.
    fn is_decided(&self, policy: &[(Action, f32)]) -> bool {
        let is_proven = matches!(self.search.forced(), Forced::Win { .. } | Forced::Loss { .. });
        is_proven && policy.len() == self.search.position().legal_actions().len()
    }

    /// By the rules, or a draw that has been adjudicated.
    fn result(&self) -> Option<Value> {
        if let Some(game) = &self.followed {
            return (self.search.position().moves().len() == game.actions.len()).then_some(game.result);
        }
        let is_drawn = self.search.forced() == Forced::Draw || self.adjudicator.declares_draw();
        self.search.position().result().or(is_drawn.then_some(Value::DRAW))
    }
}
