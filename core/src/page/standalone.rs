//! A player with one model and no server, as an exported WebAssembly module holds it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::picture::add_legal;
use super::thought::policy;
use super::{Catalogue, MAX_SEARCH_TIME, Page, PreparedSearch, parse};
use crate::formats::record::Record;
use crate::game::{Registry, Rules};
use crate::host::Instant;
use crate::nn::Cpu;
use crate::player::{Opened, PlayerString};
use crate::random::{self, Purpose};
use crate::search::{SearchConfig, SearchResult, Watcher};
use crate::{Bot, Error, Model, Result};

/// The name of the attached file that holds the [`Contents`] as JSON.
pub const CONTENTS_FILE: &str = "contents.json";

/// What an export says about itself.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    /// The model's name in PLAYER strings, which is also that of its attached file.
    pub model: String,
    /// The search with which its game is trained.
    pub search: SearchConfig,
}

pub struct Standalone {
    registry: Registry,
    contents: Contents,
    model: Arc<Model>,
}

/// The request of another program; `docs/reference/exporting.md` explains it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Question {
    game: Option<String>,
    #[serde(default)]
    moves: Vec<String>,
    #[serde(default)]
    options: String,
    #[serde(default)]
    seed: u64,
}

impl Standalone {
    /// `file` gives the attached file of a name.
    pub fn new(registry: Registry, file: impl Fn(&str) -> Option<&'static [u8]>) -> Result<Self> {
        let file = |name: &str| file(name).ok_or_else(|| Error::damaged(format!("the module lacks its `{name}`")));
        let contents: Contents = parse(file(CONTENTS_FILE)?)?;
        let model = Arc::new(Model::from_bytes(file(&contents.model)?, &registry)?);
        Ok(Self { registry, contents, model })
    }

    /// The position after some moves, with the bot's move if a player is due.
    pub fn answer(&self, request: &[u8]) -> Result<Value> {
        let Question { game, moves, options, seed } = parse(request)?;
        let rules = game.map_or_else(|| Ok(self.model.rules().clone()), |game| self.registry.rules(&game))?;
        let record = Record::new(&rules, rules.parse_moves(&moves)?).settled();
        let position = record.position();
        let mut reply = record.to_json();
        add_legal(&position, &mut reply);
        if position.turn().mover().is_some() {
            let player = PlayerString::parse(&self.contents.model)?.with_options(&options)?;
            let bot = Bot::new(&self.page().player(&player)?, &rules)?;
            let result = bot.for_position(&position, seed, 1).analyze(&position)?;
            reply["move"] = position.action_name(result.action).into();
            reply["value"] = result.value.into();
            reply["resigns"] = result.resigns.into();
            reply["mate"] = result.mate.into();
            reply["line"] = position.line_names(&result.line).into();
            reply["policy"] = policy(&position, &result.policy);
            reply["simulations"] = result.simulations.into();
        }
        Ok(reply)
    }

    /// Answers as the server would. A search runs to its end, and hands its reports to `progress` meanwhile.
    pub fn answer_page(&self, route: &str, body: &[u8], seed: u64, progress: &dyn Fn(Value)) -> Result<Value> {
        let rng = random::generator(seed, Purpose::Match, &[]);
        if route != "search" {
            return self.page().answer(route, body, rng)?.ok_or_else(|| Error::input("there is no such route"));
        }
        let search = self.page().prepare_search(body)?;
        progress(search.report(None, false));
        let result = search.run(rng, &Reporter { search: &search, progress, began: Instant::now() })?;
        Ok(search.report(Some(result), true))
    }

    /// An outcome as the text of a reply.
    pub fn reply(outcome: Result<Value>) -> String {
        outcome.unwrap_or_else(|error| json!({"error": error.to_string()})).to_string()
    }

    fn page(&self) -> Page<'_> {
        Page { registry: &self.registry, catalogue: self }
    }
}

impl Catalogue for Standalone {
    fn games(&self) -> Vec<Rules> {
        vec![self.model.rules().clone()]
    }

    fn model_names(&self) -> Vec<String> {
        vec![self.contents.model.clone()]
    }

    fn model(&self, name: &str) -> Result<Opened> {
        if name != self.contents.model {
            return Err(Error::input(format!(
                "`{name}` is no player here; the only model is `{}`",
                self.contents.model
            )));
        }
        Ok((Model::clone(&self.model), Arc::new(Cpu::open()?)))
    }

    fn favourites(&self) -> Vec<(String, Arc<Model>)> {
        vec![(self.contents.model.clone(), Arc::clone(&self.model))]
    }

    fn self_play_search(&self, _: &Rules) -> Result<SearchConfig> {
        Ok(self.contents.search)
    }
}

struct Reporter<'a> {
    search: &'a PreparedSearch,
    progress: &'a dyn Fn(Value),
    began: Instant,
}

impl Watcher for Reporter<'_> {
    fn wants_answer(&self) -> bool {
        self.began.elapsed() > MAX_SEARCH_TIME
    }

    fn hear(&self, so_far: &SearchResult) {
        (self.progress)(self.search.report(Some(so_far.clone()), false));
    }
}
