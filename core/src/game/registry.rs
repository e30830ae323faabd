//! Games by name.

use std::fmt;
use std::sync::Arc;

use super::options::Asked;
use super::{Game, Options, Rules};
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
    makers: Vec<(&'static str, Maker)>,
}

impl Registry {
    /// Adds a game, or replaces the one of that name.
    #[must_use]
    pub fn with<G: Game>(
        mut self,
        name: &'static str,
        make: impl Fn(&mut Options) -> Result<G> + Send + Sync + 'static,
    ) -> Self {
        let maker: Maker = Arc::new(move |options| make(options).map(Rules::new));
        match self.makers.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = maker,
            None => self.makers.push((name, maker)),
        }
        self
    }

    #[doc(hidden)]
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.makers.iter().map(|&(name, _)| name)
    }

    /// The one that was added first.
    #[doc(hidden)]
    pub fn default_game(&self) -> &'static str {
        self.names().next().unwrap_or_default()
    }

    /// The options that a game takes beside those of its GAME string, as far as it reads them before one is wrong.
    #[doc(hidden)]
    pub fn options(&self, game: &str) -> Result<Vec<Asked>> {
        let (name, mut options) = Options::split(game)?;
        self.maker(name)?(&mut options).ok();
        Ok(options.into_asked())
    }

    fn maker(&self, name: &str) -> Result<&Maker> {
        let found = self.makers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|(_, make)| make).ok_or_else(|| Error::unknown("game", name, self.names()))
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
        let rules = self.maker(name)?(&mut options).map_err(place)?;
        options.finish().map_err(place)?;
        Ok(rules)
    }
}

impl fmt::Debug for Registry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
