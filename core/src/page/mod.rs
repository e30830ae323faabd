//! What the browser's page asks about games, as a function from a request to a reply.
//!
//! It keeps no game: each request says which position it is about. The server calls it, and so does the WebAssembly
//! module of an exported page.

mod board;
mod picture;
mod records;
mod standalone;
mod thinking;
mod thought;
mod trace;

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::picture::add_legal;
pub use self::standalone::{CONTENTS_FILE, Contents, Standalone};
pub use self::thinking::{MAX_SEARCH_TIME, PreparedSearch};
use crate::game::{Registry, Rules};
use crate::player::{Opened, PlayerSpec};
use crate::random::Rng;
use crate::search::SearchConfig;
use crate::{Error, Model, Result};

/// The models and the games that a page offers.
pub trait Catalogue {
    /// A game of each kind, with the options that suit a small picture of it.
    fn games(&self) -> Vec<Rules>;

    fn model_names(&self) -> Vec<String>;

    /// The model of a name, which comes from a request.
    fn model(&self, name: &str) -> Result<Opened>;

    /// The models that the user has named, which the page prefers to the built-in ones.
    fn favourites(&self) -> Vec<(String, Arc<Model>)>;

    /// The search with which a game is trained.
    fn self_play_search(&self, rules: &Rules) -> Result<SearchConfig>;
}

#[derive(Clone, Copy)]
pub struct Page<'a> {
    pub registry: &'a Registry,
    pub catalogue: &'a dyn Catalogue,
}

impl Page<'_> {
    /// Whether the answer on a `route` runs a network or a search, and so may take seconds.
    pub fn thinks_on(route: &str) -> bool {
        ["evaluate", "search/trace"].contains(&route)
    }

    /// `None` for a route that is not one of these. A search has [a method](Self::prepare_search) of its own.
    pub fn answer(self, route: &str, body: &[u8], rng: Rng) -> Result<Option<Value>> {
        Ok(Some(match route.split_once('/').unwrap_or((route, "")) {
            ("setup", "") => self.setup(),
            ("position", "") => self.position(&parse(body)?)?,
            ("options", "") => self.options(&parse(body)?)?,
            ("lines", "") => self.lines(&String::from_utf8_lossy(body))?,
            ("open", extension) => self.open(extension, body)?,
            ("save", "") => self.save(&String::from_utf8_lossy(body))?,
            ("evaluate", "") => self.evaluate(&parse(body)?, rng)?,
            ("search", "trace") => self.trace(&parse(body)?, rng)?,
            _ => return Ok(None),
        }))
    }

    /// Any PLAYER but an outside program.
    fn player(self, text: &str) -> Result<PlayerSpec> {
        match PlayerSpec::parse_with(text, &mut |name| self.catalogue.model(name))? {
            PlayerSpec::Engine { .. } => Err(Error::input("the page starts no outside program")),
            spec => Ok(spec),
        }
    }
}

pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body).map_err(|error| Error::input(format!("the request is malformed: {error}")))
}
