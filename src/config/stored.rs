//! A config in a run's folder: `config.toml` has every key, and `recipe.toml` those that nobody has chosen.

use super::migrate::{earlier_defaults, migrate, renamed};
use super::resolve::resolve;
use super::sources::{Layer, read_file};
use super::{Config, Situation, document};
use crate::game::Registry;
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const RECIPE_HEADING: &str = "# The values of config.toml that the recipe has given. A larger budget may raise them.";

impl Config {
    /// The config with which a run was last started.
    pub(crate) fn of_run(run: &RunFolder, registry: &Registry) -> Result<Self> {
        // Without the file, as in a run of an earlier release, every value counts as chosen and none ever changes.
        let from_recipe = read_file(&run.recipe()).unwrap_or_default();
        let defaults = from_recipe.iter().map(|setting| (setting.key.clone(), setting.value.clone())).collect();
        let layers = [earlier_defaults(), from_recipe, renamed(read_file(&run.config())?)];
        let config = resolve(&layers, &Situation::default(), registry)?;
        Ok(Self { defaults, ..config })
    }

    /// A run's `config.toml` without its game's help, if it is in today's form.
    pub(crate) fn as_written(run: &RunFolder) -> Option<Self> {
        toml::from_slice(&store::read(&run.config()).ok()?).ok()
    }

    /// `config.toml` goes last, since it makes the folder a run.
    pub(crate) fn save_in(&self, run: &RunFolder) -> Result<()> {
        let defaults = document::write(self.entries().into_iter().filter(|(key, value)| self.is_default(key, value)));
        store::write_atomically(&run.recipe(), format!("{RECIPE_HEADING}\n{defaults}").as_bytes())?;
        store::write_atomically(&run.config(), self.to_toml().as_bytes())
    }

    /// Names the keys that a run's `config.toml` lacks, because it has been cut short.
    pub(crate) fn check_stored_whole(&self, run: &RunFolder) -> Result<()> {
        let stored = stored_settings(run)?;
        let is_lacking = |key: &String| !key.starts_with("budget.") && stored.iter().all(|setting| setting.key != *key);
        let lacking: Vec<_> = self.entries().into_iter().map(|(key, _)| key).filter(is_lacking).collect();
        if lacking.is_empty() {
            return Ok(());
        }
        Err(Error::input(format!(
            "{} lacked keys, which have their defaults unless set now: {}",
            run.config().display(),
            lacking.join(", ")
        )))
    }
}

/// The settings of a run's `config.toml`, whichever release has written it.
pub fn stored_settings(run: &RunFolder) -> Result<Layer> {
    read_file(&run.config()).map(migrate)
}
