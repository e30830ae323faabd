//! From presets, files and the command line to a checked [`Config`], with errors that say where a mistake was made.

use std::collections::BTreeMap;
use std::path::Path;

use toml::Value;

use super::document::Entry;
use super::setting::{ALIASES, Setting, game_in, stored_name};
use super::{Budget, Config, presets};
use crate::game::Registry;
use crate::selfplay::Openings;
use crate::store::RunFolder;
use crate::{Error, Result, store};

/// The settings of a preset or, failing that, of a file or of a GAME string.
pub fn read(name: &Path, registry: &Registry) -> Result<Vec<Setting>> {
    let text = name.to_string_lossy();
    match presets::find(name) {
        Some(settings) => Ok(settings),
        None if is_game(name, registry) => {
            // A wrong game is reported later, with its place.
            let fitting = registry.rules(&text).map(|rules| presets::for_variant(&rules)).unwrap_or_default();
            Ok([fitting, vec![Setting::new("game", &*text, "CONFIG")]].concat())
        }
        None if name.exists() || name.extension().is_some() => read_file(name),
        None => {
            let games = registry.names().filter(|&game| presets::first_of(game).is_none());
            Err(Error::unknown("preset or file", &text, presets::names().chain(games)))
        }
    }
}

/// Whether a CONFIG is a GAME string, rather than a preset or a file.
pub fn is_game(name: &Path, registry: &Registry) -> bool {
    let text = name.to_string_lossy();
    let family = text.split(':').next().unwrap_or_default();
    registry.names().any(|game| family.eq_ignore_ascii_case(game)) && !name.is_file() && presets::find(name).is_none()
}

/// The config with which a run was last started.
pub fn of_run(run: &RunFolder, registry: &Registry) -> Result<Config> {
    resolve(&[read_stored(run)?], registry)
}

/// The settings of a run's `config.toml`.
pub fn read_stored(run: &RunFolder) -> Result<Vec<Setting>> {
    read_file(&run.config()).map(as_stored)
}

/// Completes the settings that a run has saved, so that an older run does not take up the defaults of later keys.
pub fn as_stored(settings: Vec<Setting>) -> Vec<Setting> {
    const ORIGIN: &str = "the earlier defaults";
    let earlier = parse(include_str!("../../configs/before-version-4.toml"), ORIGIN).expect("the file is valid TOML");
    // Runs before format version 3 lack this key.
    let last_threat = Setting::new("selfplay.last_threat", false, ORIGIN);
    [earlier, vec![last_threat], settings].concat()
}

/// Names the keys of a `config` that a run's `config.toml` lacks, because it is older than they are or has been cut short.
pub fn check_complete(run: &RunFolder, config: &Config) -> Result<()> {
    let saved = read_stored(run)?;
    let is_lacking =
        |key: &String| !key.starts_with("budget.") && saved.iter().all(|setting| setting.stored_key() != key);
    let lacking: Vec<_> = config.entries().into_iter().map(|(key, _)| key).filter(is_lacking).collect();
    if lacking.is_empty() {
        return Ok(());
    }
    Err(Error::input(format!(
        "{} lacked keys, which have their defaults unless set now: {}",
        run.config().display(),
        lacking.join(", ")
    )))
}

/// The preset or the game that is trained when nothing is named.
pub fn default_name(registry: &Registry) -> &'static str {
    let game = registry.default_game();
    presets::first_of(game).map_or(game, |(preset, _)| preset)
}

fn read_file(path: &Path) -> Result<Vec<Setting>> {
    parse(&store::read_text(path)?, &path.display().to_string())
}

fn parse(text: &str, file: &str) -> Result<Vec<Setting>> {
    Ok(Entry::parse(text, file)?.settings())
}

/// Applies `layers` of settings to their game's defaults, in order. A layer that sets any limit replaces the whole budget.
pub fn resolve(layers: &[Vec<Setting>], registry: &Registry) -> Result<Config> {
    let mut config = Config::general();
    let mut origins = BTreeMap::new();
    let known = keys();
    let named = layers.iter().rev().find_map(|layer| game_in(layer));
    // A wrong game is reported below, with its place.
    let defaults = registry.rules(named.unwrap_or(registry.default_game())).map(|rules| presets::defaults(&rules));
    for layer in defaults.iter().chain(layers) {
        if layer.iter().any(Setting::is_budget) {
            config.budget = Budget::default();
        }
        for Setting { key, value, origin } in layer {
            let key = stored_name(key);
            if !known.iter().any(|known| known == key) {
                let names = known.iter().map(String::as_str).chain(ALIASES.map(|(alias, _)| alias));
                return Err(Error::unknown("key", key, names).at(origin));
            }
            let in_lower_case =
                |error| lower_case(value).and_then(|value| with(&config, key, &value).ok()).ok_or(error);
            config = with(&config, key, value).or_else(in_lower_case).map_err(|error| error.at(origin))?;
            origins.insert(key, origin);
        }
    }
    let is_preset = |key| origins.get(key).is_some_and(|origin: &&String| presets::is_origin(origin));
    let is_chosen = |key| origins.contains_key(key) && !is_preset(key);
    // A preset's growth leaves alone what somebody has chosen.
    if is_preset("growth.network_steps") {
        if is_preset("growth.blocks") && is_chosen("network.blocks") {
            config.growth.blocks = 0;
        }
        if is_preset("growth.channels") && is_chosen("network.channels") {
            config.growth.channels = 0;
        }
        // A network that cannot grow starts with the blocks that it would have got.
        if is_preset("network.blocks") && config.growth.network_steps > 0 && !config.network.can_grow() {
            config.network.blocks = config.network.blocks.max(config.growth.blocks);
        }
    }
    if is_preset("growth.simulations_power") && is_chosen("search.simulations") {
        config.growth.simulations_power = 0.0;
    }
    // A preset's auxiliary heads give way to a game or a setting that cannot have them.
    if let Ok(rules) = registry.rules(&config.game) {
        config.network.ownership &= !is_preset("network.ownership") || config.ownership_obstacle(&rules).is_none();
        config.network.score &= !is_preset("network.score") || rules.start().score().is_some();
    }
    config.check(registry).map_err(|bad| {
        let error = Error::input(format!("`{}` {}", bad.key, bad.problem));
        origins.get(bad.key).into_iter().fold(error, Error::at)
    })?;
    config.game = registry.rules(&config.game)?.name();
    // A run can then be continued from any folder. An empty path, which means none, stays as it is.
    config.evaluation.puzzles = std::path::absolute(&config.evaluation.puzzles).unwrap_or_default();
    if let Openings::File(path) = &mut config.selfplay.openings {
        *path = std::path::absolute(&path).map_err(|error| Error::unreadable(path, error))?;
    }
    Ok(config)
}

/// What a word such as `Gumbel` or `TRUE` means in lower case.
fn lower_case(value: &Value) -> Option<Value> {
    let word = value.as_str()?.to_ascii_lowercase();
    Some(word.parse::<bool>().map_or_else(|_| word.into(), Value::from))
}

/// Every key, as `section.name`.
fn keys() -> Vec<String> {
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
        assert_eq!((default_name(&registry()), config("", &[])), ("gomoku9", Ok(Config::default())));
        for name in presets::names() {
            let preset = resolve(&[presets::find(name.as_ref()).unwrap()], &registry()).unwrap();
            assert_eq!(config(&preset.to_table().to_string(), &[]), Ok(preset));
        }
    }

    #[test]
    fn a_config_starts_from_the_defaults_of_its_game() {
        let config = config("network.blocks = 1", &["game=connect4:rows=5"]).unwrap();
        assert_eq!((config.network.blocks, config.search.root_moves, config.selfplay.draw_after), (1, 7, 0.0));
    }

    #[test]
    fn a_presets_growth_leaves_a_chosen_size_alone() {
        let grown = |key: &str| {
            let config = Config::builder().load("gomoku15").set(key, 2).build(&registry()).unwrap();
            let network = config.growth.network(&config.network, u64::MAX, 0.0);
            (network.blocks, config.growth.search(&config.search, u64::MAX).simulations)
        };
        assert_eq!(grown("seed"), (6, 32));
        assert_eq!(grown("network.blocks"), (2, 32));
        assert_eq!(grown("network.channels"), (6, 32));
        assert_eq!(grown("search.simulations"), (6, 2));
    }

    #[test]
    fn no_other_preset_inherits_the_quick_start() {
        for name in presets::names().skip(1) {
            let Config { train, growth, .. } = Config::builder().load(name).build(&registry()).unwrap();
            assert_ne!(train.learning_rate, Config::default().train.learning_rate, "{name}");
            assert_ne!(growth.steps, Config::default().growth.steps, "{name}");
            assert_ne!(growth.network_steps, Config::default().growth.network_steps, "{name}");
        }
    }

    #[test]
    fn a_network_that_cannot_grow_starts_at_its_presets_final_size() {
        let blocks = |assignments: &[&str]| config("", assignments).unwrap().network.blocks;
        assert_eq!(blocks(&[]), 2);
        assert_eq!(blocks(&["network.heads=dense"]), 4);
        assert_eq!(blocks(&["network.double_every=2"]), 4);
        assert_eq!(blocks(&["growth.network_steps=0"]), 2);
        assert_eq!(blocks(&["network.heads=dense", "network.blocks=1"]), 1);
    }

    #[test]
    fn a_game_string_gets_settings_for_its_board_and_its_rule() {
        let config = |game: &str| Config::builder().load(game).build(&registry()).unwrap();
        let [renju, small] = ["gomoku:rule=renju", "gomoku:size=9"].map(config);
        assert_eq!(renju.get("network.colours").unwrap(), "absolute");
        assert_eq!((renju.augment.shift_max, renju.selfplay.last_threat), (4, true));
        assert_eq!(small, Config::default());
    }

    #[test]
    fn a_config_means_the_same_however_it_is_saved() {
        let clean = config("[search]\nalgorithm = 'puct'\n[augment]\nflip = false\n", &["train.reuse=2"]).unwrap();
        let untidy = "\r\n[Search]\r\n\r\nALGORITHM = 'PUCT'";
        assert_eq!(config(untidy, &["Augment.Flip=FALSE", " TRAIN.reuse = 2 "]), Ok(clean));
        let twice = config("seed = 1\nSeed = 2", &[]).unwrap_err().to_string();
        assert_eq!(twice, "my.toml, line 2: `seed` is set twice");
    }

    #[test]
    fn both_names_of_a_key_set_the_same_thing() {
        for (alias, stored) in ALIASES {
            let [new, old] = [alias, stored].map(|key| config("", &[&format!("{key}=7")]).unwrap());
            assert_eq!(new, old);
            assert_ne!(new, Config::default());
            assert!(config(&format!("{alias} = 7\n{stored} = 8"), &[]).unwrap_err().to_string().contains("twice"));
        }
    }

    #[test]
    fn every_key_is_in_the_reference() {
        let reference = include_str!("../../docs/reference/configuration.md");
        let row = |key: &String| match ALIASES.iter().find(|(_, stored)| stored == key) {
            Some((alias, _)) => format!("| `{alias}` or `{key}` |"),
            None => format!("| `{key}` |"),
        };
        assert_eq!(keys().into_iter().find(|key| !reference.contains(&row(key))), None);
    }

    #[test]
    fn later_layers_win_and_replace_the_whole_budget() {
        let file = "network.blocks = 2\n[budget]\nminutes = 3\ngames = 9";
        let both = config(file, &["game=Gomoku:row=4, size=7", "device=\"gpu:1\"", "train.reuse = 2"]).unwrap();
        assert_eq!((both.budget.minutes, both.budget.games, both.network.blocks), (Some(3.0), Some(9), 2));
        assert_eq!((both.game.as_str(), both.train.replay_ratio), ("gomoku:size=7,row=4", 2.0));
        let games = config(file, &["budget.games=50"]).unwrap();
        assert_eq!((games.budget.minutes, games.budget.games), (None, Some(50)));
    }

    #[test]
    fn a_mistake_is_named_with_its_place_and_its_remedy() {
        let cases: [(&str, &[&str], &str); 9] = [
            (
                "",
                &["lr=0.01"],
                "--set lr=0.01: unknown key `lr`; did you mean `train.learning_rate` or `train.muon_learning_rate`?",
            ),
            ("", &["xyzzy=1"], "--set xyzzy=1: unknown key `xyzzy`; the nearest are `"),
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
                &["game=gomoku:size=2"],
                "--set game=gomoku:size=2: `game` is wrong: `gomoku:size=2`: `size` is `2`, but must",
            ),
        ];
        for (file, assignments, expected) in cases {
            let message = config(file, assignments).unwrap_err().to_string();
            assert!(message.starts_with(expected), "{message}");
        }
    }
}
