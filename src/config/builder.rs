//! Making a config from presets, files and single keys.

use std::fmt::Display;
use std::path::PathBuf;

use super::{Config, Setting, settings};
use crate::Result;
use crate::game::Registry;

/// Collects the sources of a [`Config`], which has an example. Later ones override earlier ones.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ConfigBuilder {
    layers: Vec<Layer>,
}

#[derive(Clone, Debug)]
enum Layer {
    Named(PathBuf),
    Settings(Vec<Setting>),
}

impl Config {
    /// A builder that starts from the defaults of whichever game is chosen.
    pub fn builder() -> ConfigBuilder {
        ConfigBuilder::default()
    }
}

impl ConfigBuilder {
    /// Adds a preset such as `gomoku15`, a TOML file, or a GAME string such as `connect4:rows=5`.
    pub fn load(mut self, name: impl Into<PathBuf>) -> Self {
        self.layers.push(Layer::Named(name.into()));
        self
    }

    /// Sets a key of `docs/reference/configuration.md`, as `--set KEY=VALUE` does.
    ///
    /// The limits that are set under `budget.` replace the whole budget of what has been loaded before.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        let value = value.to_string();
        let setting = Setting::parse(key, &value, &format!("{key} = {value}"));
        match self.layers.last_mut() {
            Some(Layer::Settings(settings)) => settings.push(setting),
            _ => self.layers.push(Layer::Settings(vec![setting])),
        }
        self
    }

    /// Reads the sources, and checks the result.
    ///
    /// # Errors
    /// Names the first source that cannot be read, or the first key that is unknown or out of range.
    pub fn build(&self, registry: &Registry) -> Result<Config> {
        let read = |layer: &Layer| match layer {
            Layer::Named(name) => settings::read(name, registry),
            Layer::Settings(settings) => Ok(settings.clone()),
        };
        settings::resolve(&self.layers.iter().map(read).collect::<Result<Vec<_>>>()?, registry)
    }

    /// Adds a command's `--set` options as one source.
    pub(crate) fn assign(self, assignments: &[String]) -> Result<Self> {
        let settings = assignments.iter().map(|text| Setting::from_assignment(text));
        Ok(self.layer(settings.collect::<Result<Vec<_>>>()?))
    }

    pub(crate) fn layer(mut self, settings: impl IntoIterator<Item = Setting>) -> Self {
        self.layers.push(Layer::Settings(settings.into_iter().collect()));
        self
    }
}
