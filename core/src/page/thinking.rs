//! The page's searches, and its quick evaluations.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::board::Place;
use super::thought::describe;
use super::{Page, parse};
use crate::game::names::usual_game;
use crate::game::{Action, Position, Side, Turn};
use crate::host::Instant;
use crate::random::Rng;
use crate::search::{Limits, SearchResult, Watcher};
use crate::{Bot, Error, Result};

pub const MAX_VISITS: usize = 20_000;
const MAX_TREE_BYTES: usize = 256 << 20;
pub const MAX_SEARCH_TIME: Duration = Duration::from_secs(600);

/// The positions of one request for evaluations, and their time.
const MAX_PLIES: usize = 64;
const MAX_EVALUATION_TIME: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub struct Question {
    #[serde(flatten)]
    place: Place,
    player: String,
    /// For evaluations: after how many of the moves each position is.
    #[serde(default)]
    plies: Vec<usize>,
    /// For a search: whether it goes on although there is only one move to consider.
    #[serde(default)]
    analyses: bool,
}

/// A search whose request has been checked.
pub struct PreparedSearch {
    bot: Bot,
    position: Position,
    /// The evaluator's own, which the search may never ask for.
    priors: Vec<(Action, f32)>,
    /// The simulations at which it will end, or 0 if the player counts none.
    goal: usize,
    analyses: bool,
}

impl PreparedSearch {
    pub fn run(&self, mut rng: Rng, watcher: &dyn Watcher) -> Result<SearchResult> {
        let usual = limits(MAX_SEARCH_TIME);
        // Under a deadline, a forced move is made at once.
        let deadline = usual.deadline.filter(|_| !self.analyses);
        let limits = Limits { watcher: Some(watcher), deadline, ..usual };
        self.bot.with_generator(&mut rng).analyze_within(&self.position, limits)
    }

    /// What the page is told of a search that has this `result` so far, or at its end.
    pub fn report(&self, result: Option<SearchResult>, is_done: bool) -> Value {
        let thought = result.map(|result| describe(&self.position, &result.with_priors(&self.priors)));
        json!({"done": is_done, "goal": self.goal, "thought": thought})
    }
}

fn limits<'a>(time: Duration) -> Limits<'a> {
    Limits {
        deadline: Some(Instant::now() + time),
        visits: Some(MAX_VISITS),
        bytes: Some(MAX_TREE_BYTES),
        ..Limits::default()
    }
}

impl Page<'_> {
    pub fn prepare_search(self, body: &[u8]) -> Result<PreparedSearch> {
        let question: Question = parse(body)?;
        let record = self.record(&question.place)?;
        let spec = self.player(&question.player)?;
        let bot = Bot::new(&spec, &record.rules)?;
        let position = record.position();
        position.require_mover()?;
        let priors = bot.player().priors(&position)?.unwrap_or_default();
        let goal = spec.simulations().min(MAX_VISITS);
        Ok(PreparedSearch { bot, position, priors, goal, analyses: question.analyses })
    }

    /// The first side's value and the mover's policy in some positions of a game, and the game that the model has
    /// `learned` if that is another.
    pub(super) fn evaluate(self, question: &Question, mut rng: Rng) -> Result<Value> {
        let record = self.record(&question.place)?;
        if question.plies.len() > MAX_PLIES || question.plies.iter().any(|&ply| ply > record.actions.len()) {
            return Err(Error::input(format!("`plies` must name at most {MAX_PLIES} positions of the game")));
        }
        let spec = self.player(&question.player)?;
        let bot = Bot::new(&spec, &record.rules)?;
        let is_other_board = spec.rules().is_some_and(|rules| rules.shape() != record.rules.shape());
        let may_misjudge = is_other_board || spec.caveat(&record.rules).is_some();
        let other_game = spec.rules().filter(|_| may_misjudge).map(|rules| usual_game(&rules.name()));
        let limits = limits(MAX_EVALUATION_TIME);
        let evaluate = |&ply: &usize| {
            let position = if ply == record.actions.len() {
                record.position()
            } else {
                record.rules.after(&record.actions[..ply])
            };
            let mut opinion = match position.result() {
                Some(result) if position.kind().is_duel() => json!({"value": result.to(Side::First), "policy": []}),
                Some(_) => json!({"value": null, "returns": position.returns(), "policy": []}),
                None if position.turn() == Turn::Chance => json!({"value": null, "policy": []}),
                None => {
                    let result = bot.with_generator(&mut rng).analyze_within(&position, limits)?;
                    describe(&position, &result.with_ownership(bot.player().ownership(&position)))
                }
            };
            opinion["learned"] = json!(other_game);
            Ok(opinion)
        };
        question.plies.iter().map(evaluate).collect()
    }
}
