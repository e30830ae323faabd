//! From presets, files and the command line to a checked [`Config`], with errors that say where a mistake was made.

use std::collections::BTreeMap;
use std::path::Path;

use toml::Value;

use super::config::{Budget, Config};
use super::document::Entry;
use crate::game::Registry;
use crate::{Error, Result, store};

/// The configs that are built into the program.
pub const PRESETS: [(&str, &str); 4] = [
    ("gomoku9", include_str!("../../configs/gomoku9.toml")),
    ("gomoku15", include_str!("../../configs/gomoku15.toml")),
    ("gomoku15-gpu", include_str!("../../configs/gomoku15-gpu.toml")),
    ("fivestone", include_str!("../../configs/fivestone.toml")),
];

/// One key with its value, and the place to name if either is wrong.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub origin: String,
}

impl Setting {
    pub fn new(key: &str, value: impl Into<Value>, origin: &str) -> Self {
        Self { key: key.to_owned(), value: value.into(), origin: origin.to_owned() }
    }

    /// Reads `KEY=VALUE`. A value that is not TOML is text, which therefore needs no quotes.
    pub fn from_assignment(text: &str) -> Result<Self> {
        let origin = format!("--set {text}");
        let (key, value) = text.split_once('=').ok_or_else(|| Error::input("expected KEY=VALUE").at(&origin))?;
        Ok(Self::new(key.trim(), value.trim().parse().unwrap_or_else(|_| Value::from(value.trim())), &origin))
    }

    pub fn is_budget(&self) -> bool {
        self.key.starts_with("budget.")
    }
}

/// The settings of a preset or, failing that, of a file.
pub fn read(name: &Path) -> Result<Vec<Setting>> {
    match PRESETS.iter().find(|(preset, _)| name.as_os_str() == *preset) {
        Some((preset, text)) => parse(text, &format!("preset {preset}")),
        None if name.exists() || name.extension().is_some() => {
            parse(&store::read_text(name)?, &name.display().to_string())
        }
        None => Err(Error::unknown("preset or file", &name.to_string_lossy(), PRESETS.map(|(preset, _)| preset))),
    }
}

fn parse(text: &str, file: &str) -> Result<Vec<Setting>> {
    Ok(Entry::parse(text, file)?.settings())
}

/// Applies `layers` of settings to the defaults, in order. A layer that sets any limit replaces the whole budget.
pub fn resolve(layers: &[Vec<Setting>], registry: &Registry) -> Result<Config> {
    let (mut config, mut origins) = (Config::default(), BTreeMap::new());
    let known = keys();
    for layer in layers {
        if layer.iter().any(Setting::is_budget) {
            config.budget = Budget::default();
        }
        for Setting { key, value, origin } in layer {
            if !known.contains(key) {
                return Err(Error::unknown("key", key, known.iter().map(String::as_str)).at(origin));
            }
            config = with(&config, key, value).map_err(|error| error.at(origin))?;
            origins.insert(key.as_str(), origin);
        }
    }
    config.check(registry).map_err(|bad| {
        let error = Error::input(format!("`{}` {}", bad.key, bad.problem));
        origins.get(bad.key).into_iter().fold(error, Error::at)
    })?;
    config.game = registry.rules(&config.game)?.name();
    // A run can then be continued from any folder. An empty path, which means none, stays as it is.
    config.evaluation.puzzles = std::path::absolute(&config.evaluation.puzzles).unwrap_or_default();
    Ok(config)
}

/// Every key, as `section.name`.
fn keys() -> Vec<String> {
    let config =
        Config { budget: Budget { minutes: Some(0.0), games: Some(0), evaluations: Some(0) }, ..Config::default() };
    config.entries().into_iter().map(|(key, _)| key).collect()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::games::registry;

    fn config(file: &str, assignments: &[&str]) -> Result<Config> {
        let assignments = assignments.iter().map(|text| Setting::from_assignment(text)).collect::<Result<_>>()?;
        resolve(&[parse(file, "my.toml")?, assignments], &registry())
    }

    #[test]
    fn the_first_preset_holds_the_defaults_and_every_preset_reads_back() {
        assert_eq!(config(PRESETS[0].1, &[]), Ok(Config::default()));
        for (_, text) in PRESETS {
            let preset = config(text, &[]).unwrap();
            assert_eq!(config(&preset.to_table().to_string(), &[]), Ok(preset));
        }
    }

    #[test]
    fn every_key_is_in_the_reference() {
        let reference = include_str!("../../docs/configuration.md");
        assert_eq!(keys().into_iter().find(|key| !reference.contains(&format!("| `{key}` |"))), None);
    }

    #[test]
    fn later_layers_win_and_replace_the_whole_budget() {
        let file = "network.blocks = 2\n[budget]\nminutes = 3\ngames = 9";
        let both = config(file, &["game=Gomoku:row=4, size=7", "device=\"gpu:1\"", "train.reuse = 2"]).unwrap();
        assert_eq!((both.budget.minutes, both.budget.games, both.network.blocks), (Some(3.0), Some(9), 2));
        assert_eq!((both.game.as_str(), both.train.reuse), ("gomoku:size=7,row=4", 2.0));
        let games = config(file, &["budget.games=50"]).unwrap();
        assert_eq!((games.budget.minutes, games.budget.games), (None, Some(50)));
    }

    #[test]
    fn a_mistake_is_named_with_its_place_and_its_remedy() {
        let cases: [(&str, &[&str], &str); 7] = [
            (
                "\n[augment]\nshift = 2",
                &[],
                "my.toml, line 3: unknown key `augment.shift`; did you mean `augment.shift_max`?",
            ),
            ("blocks = 2", &[], "my.toml, line 1: unknown key `blocks`; did you mean `network.blocks`?"),
            (
                "seed = 1\nnetwork.channels = 0",
                &[],
                "my.toml, line 2: `network.channels` is 0, but must be from 1 to 512",
            ),
            ("seed = 1\nseed 2", &[], "my.toml, line 2: not valid TOML"),
            ("", &["train.reuse=nan"], "--set train.reuse=nan: `train.reuse` is NaN, but must be from 0 to 1000"),
            (
                "",
                &["augment.flip=yes"],
                "--set augment.flip=yes: `augment.flip` cannot be \"yes\": invalid type: string \"yes\", expected true or false",
            ),
            (
                "",
                &["game=gomoku:size=4"],
                "--set game=gomoku:size=4: `game` is wrong: `gomoku:size=4`: `size` is `4`, but must",
            ),
        ];
        for (file, assignments, expected) in cases {
            let message = config(file, assignments).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
