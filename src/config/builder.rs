//! Making a config from presets, files and single keys.

use std::fmt::Display;
use std::path::PathBuf;

use super::{Config, Setting, Situation, resolve, sources};
use crate::Result;
use crate::game::Registry;

/// Collects the sources of a [`Config`], which has an example. Later ones override earlier ones.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ConfigBuilder {
    sources: Vec<Source>,
}

#[derive(Clone, Debug)]
enum Source {
    Named(PathBuf),
    Settings(Vec<Setting>),
}

impl Config {
    /// A builder that starts from the recipe for whichever game and budget are chosen.
    pub fn builder() -> ConfigBuilder {
        ConfigBuilder::default()
    }
}

impl ConfigBuilder {
    /// Adds a preset such as `gomoku15`, a TOML file, or a GAME string such as `connect4:rows=5`.
    pub fn load(mut self, name: impl Into<PathBuf>) -> Self {
        self.sources.push(Source::Named(name.into()));
        self
    }

    /// Sets a key of `docs/reference/configuration.md`, as `--set KEY=VALUE` does.
    ///
    /// The limits that are set under `budget.` replace the whole budget of what has been loaded before.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        let value = value.to_string();
        let setting = Setting::parse(key, &value, &format!("{key} = {value}"));
        match self.sources.last_mut() {
            Some(Source::Settings(settings)) => settings.push(setting),
            _ => self.sources.push(Source::Settings(vec![setting])),
        }
        self
    }

    /// Reads the sources, and checks the result.
    ///
    /// # Errors
    /// Names the first source that cannot be read, or the first key that is unknown or out of range.
    pub fn build(&self, registry: &Registry) -> Result<Config> {
        let mut layers = Vec::new();
        for source in &self.sources {
            match source {
                Source::Named(name) => layers.extend(sources::read(name, registry)?),
                Source::Settings(settings) => layers.push(settings.clone()),
            }
        }
        resolve(&layers, &Situation::default(), registry)
    }

    /// Adds a command's `--set` options as one source.
    pub(crate) fn assign(self, assignments: &[String]) -> Result<Self> {
        let settings = assignments.iter().map(|text| Setting::from_assignment(text));
        Ok(self.layer(settings.collect::<Result<Vec<_>>>()?))
    }

    pub(crate) fn layer(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.sources.push(Source::Settings(settings.into_iter().collect()));
        self
    }
}
