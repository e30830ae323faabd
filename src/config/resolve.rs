//! From layers of settings to a checked [`Config`], with errors that say where a mistake was made.
//!
//! ```text
//! recipe(game, compute) ◄ a file's base ◄ the file ◄ --set ◄ other options
//! ```

use toml::Value;

use super::recipe::{self, Compute, Situation};
use super::setting::{Setting, game_in};
use super::sources::{self, Layer};
use super::{Budget, Config, Openings, Progress, migrate};
use crate::game::{Registry, Rules};
use crate::{Error, Result};

/// Applies `layers` to the recipe of their game and their budget. Every config comes from here.
pub fn resolve(layers: &[Layer], situation: &Situation, registry: &Registry) -> Result<Config> {
    let game = layers.iter().rev().find_map(|layer| game_in(layer));
    let game = game.map_or_else(|| sources::default_game(registry), str::to_owned);
    let chosen = apply(Config { game, ..Config::general() }, layers)?;
    let rules = rules_of(&chosen, layers, registry)?;

    let of_game = recipe::of_game(&rules)?;
    let budget = if layers.iter().flatten().any(Setting::is_budget) { chosen.budget } else { of_game.budget };
    let compute = Compute::new(budget, &chosen, situation);
    let sized = recipe::sized(of_game, &rules, compute, situation);
    let actual = finish(sized.clone(), layers, registry)?;
    let recipe = recipe::paced(sized, &actual, &rules, compute, situation);
    finish(recipe.with_nothing_chosen(), layers, registry)
}

impl Config {
    /// The config for a new run with the same choices, once more of its `situation` is known.
    pub(crate) fn adapted_to(&self, situation: &Situation, registry: &Registry) -> Result<Self> {
        resolve(&[self.choices()], situation, registry)
    }

    /// The config with which a run continues: the one that it has `stored`, and these choices.
    pub(crate) fn continuing(&self, stored: &Self, registry: &Registry) -> Result<Self> {
        finish(stored.clone(), &[self.choices()], registry)
    }

    /// Raises the sizes that nobody has chosen to those that the budget buys beyond a run's `progress`.
    pub(crate) fn extended(&self, progress: &Progress, situation: &Situation, registry: &Registry) -> Result<Self> {
        let rules = registry.rules(&self.game)?;
        let compute = Compute::new(self.budget.beyond(progress), self, situation);
        let sized = recipe::sized(recipe::of_game(&rules)?, &rules, compute, situation);
        let actual = apply(sized.clone(), &[self.choices()])?;
        let larger = recipe::paced(sized, &actual, &rules, compute, situation);
        let mut raised = self.clone();
        recipe::raise_sizes(&mut raised, &larger);
        if !self.network.can_grow() {
            raised.network = self.network.clone();
        }
        finish(raised.with_nothing_chosen(), &[self.choices()], registry)
    }
}

/// Applies `layers` to a config, whose other keys stay chosen or not, and checks the result.
fn finish(base: Config, layers: &[Layer], registry: &Registry) -> Result<Config> {
    let mut defaults = base.defaults.clone();
    defaults.retain(|key, _| origin_of(key, layers).is_none());
    let mut config = Config { defaults, ..apply(base, layers)? };
    config.game = checked_rules(&config, layers, registry)?.name();
    // A run can then be continued from any folder. An empty path, which means none, stays as it is.
    config.evaluation.puzzles = std::path::absolute(&config.evaluation.puzzles).unwrap_or_default();
    if let Openings::File(path) = &mut config.selfplay.openings {
        *path = std::path::absolute(&path).map_err(|error| Error::unreadable(path, error))?;
    }
    Ok(config)
}

/// Sets each key, in order. A layer that sets any limit replaces the whole budget.
pub(super) fn apply(mut config: Config, layers: &[Layer]) -> Result<Config> {
    let known = keys();
    for layer in layers {
        if layer.iter().any(Setting::is_budget) {
            config.budget = Budget::default();
        }
        let mut entries = config.entries();
        for Setting { key, value, origin } in layer {
            if !known.contains(key) {
                return Err(unknown_key(key, &known).at(origin));
            }
            // A stored run sets every key, and most of them to the values that they have already.
            if entries.iter().any(|entry| entry.0 == *key && entry.1 == *value) {
                continue;
            }
            let in_lower_case =
                |error| lower_case(value).and_then(|value| with(&config, key, &value).ok()).ok_or(error);
            config = with(&config, key, value).or_else(in_lower_case).map_err(|error| error.at(origin))?;
            entries = config.entries();
        }
    }
    Ok(config)
}

/// The game of a sound `config`. An error says where in the `layers` the faulty key was set.
pub(super) fn checked_rules(config: &Config, layers: &[Layer], registry: &Registry) -> Result<Rules> {
    let rules = rules_of(config, layers, registry)?;
    config
        .check(&rules)
        .map_err(|bad| placed(Error::input(format!("`{}` {}", bad.key, bad.problem)), bad.key, layers))?;
    Ok(rules)
}

fn rules_of(config: &Config, layers: &[Layer], registry: &Registry) -> Result<Rules> {
    registry
        .rules(&config.game)
        .map_err(|error| placed(Error::input(format!("`game` is wrong: {error}")), "game", layers))
}

/// Where a `key` was last set.
fn origin_of<'a>(key: &str, layers: &'a [Layer]) -> Option<&'a str> {
    layers.iter().flatten().rfind(|setting| setting.key == key).map(|setting| setting.origin.as_str())
}

fn placed(error: Error, key: &str, layers: &[Layer]) -> Error {
    origin_of(key, layers).into_iter().fold(error, Error::at)
}

fn unknown_key(key: &str, known: &[String]) -> Error {
    match migrate::new_name(key) {
        Some(name) => Error::input(format!("unknown key `{key}`; it is now called `{name}`")),
        None => Error::unknown("key", key, known.iter().map(String::as_str)),
    }
}

/// What a word such as `Gumbel` or `TRUE` means in lower case.
fn lower_case(value: &Value) -> Option<Value> {
    let word = value.as_str()?.to_ascii_lowercase();
    Some(word.parse::<bool>().map_or_else(|_| word.into(), Value::from))
}

/// Every key, as `section.name`.
pub(super) fn keys() -> Vec<String> {
    let budget = Budget { minutes: Some(0.0), games: Some(0), evaluations: Some(0) };
    Config { budget, ..Config::general() }.entries().into_iter().map(|(key, _)| key).collect()
}

fn with(config: &Config, key: &str, value: &Value) -> Result<Config> {
    let mut table = config.to_table();
    match key.split_once('.') {
        Some((section, name)) => {
            table[section].as_table_mut().and_then(|section| section.insert(name.to_owned(), value.clone()))
        }
        None => table.insert(key.to_owned(), value.clone()),
    };
    table.try_into().map_err(|error: toml::de::Error| {
        let plain = [
            ("usize", "a whole number from 0"),
            ("u64", "a whole number from 0"),
            ("f64", "a number"),
            ("a boolean", "true or false"),
            ("a sequence", r#"a list such as ["a", "b"]"#),
        ];
        let problem = plain.iter().fold(error.message().to_owned(), |text, (jargon, words)| {
            text.replace(&format!("expected {jargon}"), &format!("expected {words}"))
        });
        Error::input(format!("`{key}` cannot be {value}: {}", problem.trim_end()))
    })
}
