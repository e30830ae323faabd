//! Games by name.

use std::fmt;
use std::sync::Arc;

use super::options::Asked;
use super::{BuiltInModel, Game, Options, RecordFormat, Rules};
use crate::{Error, Result};

type Maker = Arc<dyn Fn(&mut Options) -> Result<Rules> + Send + Sync>;

/// The games that a program knows, each under the name that begins its GAME strings.
///
/// ```
/// use zerokiln_core::{Registry, games::Gomoku};
///
/// let registry = Registry::default().with("gomoku", Gomoku::from_options);
/// ```
#[derive(Clone, Default)]
pub struct Registry {
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    name: &'static str,
    make: Maker,
    models: Vec<BuiltInModel>,
    record_formats: Vec<RecordFormat>,
}

impl Registry {
    /// Adds a game with its [models](Game::models) and its [record formats](Game::record_formats), or replaces the game
    /// of that name.
    #[must_use]
    pub fn with<G: Game>(
        mut self,
        name: &'static str,
        make: impl Fn(&mut Options) -> Result<G> + Send + Sync + 'static,
    ) -> Self {
        let entry = Entry {
            name,
            make: Arc::new(move |options| make(options).map(Rules::new)),
            models: G::models(),
            record_formats: G::record_formats(),
        };
        match self.entries.iter_mut().find(|known| known.name == name) {
            Some(old) => *old = entry,
            None => self.entries.push(entry),
        }
        self
    }

    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.entries.iter().map(|entry| entry.name)
    }

    /// The built-in models of all its games, in the order in which those were added.
    #[doc(hidden)]
    pub fn models(&self) -> impl Iterator<Item = BuiltInModel> {
        self.entries.iter().flat_map(|entry| &entry.models).copied()
    }

    /// The built-in models of one game, whatever its options.
    pub(crate) fn models_of(&self, rules: &Rules) -> &[BuiltInModel] {
        self.entry(&rules.family()).map_or(&[], |entry| &entry.models)
    }

    /// The record formats of all its games. Several may have the same extension.
    pub(crate) fn record_formats(&self) -> impl Iterator<Item = RecordFormat> {
        self.entries.iter().flat_map(|entry| &entry.record_formats).copied()
    }

    /// The game that was added first.
    #[doc(hidden)]
    pub fn default_game(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    /// The options that a game takes beside those of its GAME string, as far as it reads them before one is wrong.
    #[doc(hidden)]
    pub fn options(&self, game: &str) -> Result<Vec<Asked>> {
        let (name, mut options) = Options::split(game)?;
        (self.entry(name)?.make)(&mut options).ok();
        Ok(options.into_asked())
    }

    fn entry(&self, name: &str) -> Result<&Entry> {
        let found = self.entries.iter().find(|entry| entry.name.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown("game", name, self.names()))
    }

    /// The game that a GAME string names, such as `gomoku:size=9`.
    ///
    /// # Errors
    /// If the game is unknown, or refuses one of the options.
    pub fn rules(&self, text: &str) -> Result<Rules> {
        let place = |error: Error| error.at(format!("`{text}`"));
        let (name, mut options) = Options::split(text).map_err(place)?;
        if name.contains(':') {
            return Err(place(Error::input("options must be written as key=value, as in gomoku:size=9")));
        }
        let rules = (self.entry(name)?.make)(&mut options).map_err(place)?;
        options.finish().map_err(place)?;
        Ok(rules)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
