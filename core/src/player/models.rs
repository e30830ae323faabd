//! MODEL strings: a built-in model's name, a file or a run's folder.

use std::path::Path;

use crate::game::{Registry, Rules};
use crate::nn::{Model, ModelFile, checkpoint_files, closest_built_in, read_checkpoint};
use crate::store::RunFolder;
use crate::{Error, Result};

pub fn built_in_names(registry: &Registry) -> impl Iterator<Item = &'static str> {
    registry.models().map(|model| model.name)
}

pub fn is_built_in(name: &Path, registry: &Registry) -> bool {
    built_in(name, registry).is_some()
}

/// The opponents that need no PLAYER string.
#[derive(Clone, Copy, PartialEq)]
pub enum Difficulty {
    Easy,
    Hard,
}

impl Difficulty {
    /// A game without a built-in model gets more playouts for its hard opponent.
    pub fn player(self, rules: &Rules, registry: &Registry) -> &'static str {
        match self {
            Self::Easy => "mcts:rollouts=400",
            Self::Hard => closest_built_in(rules, registry).map_or("mcts:rollouts=10000", |(name, _)| name),
        }
    }
}

impl Model {
    /// Reads a built-in model such as `gomoku9`, a `.safetensors` file, or the latest checkpoint of a run's folder.
    ///
    /// # Errors
    /// If there is no such model, it is damaged, or its game is not in the `registry`.
    pub fn load(name: impl AsRef<Path>, registry: &Registry) -> Result<Self> {
        load_model(name.as_ref(), registry).map(|(model, _)| model)
    }
}

/// Reads a MODEL, and says in words which one that was.
pub fn load_model(name: &Path, registry: &Registry) -> Result<(Model, String)> {
    let shown = name.display();
    if let Some(bytes) = built_in(name, registry) {
        let hint = if name.exists() { format!(", not ./{shown}") } else { String::new() };
        return Ok((ModelFile::from_bytes(bytes, registry)?.model, format!("the built-in model {shown}{hint}")));
    }
    if !name.exists() {
        let names = built_in_names(registry).collect::<Vec<_>>().join(", ");
        return Err(Error::input(format!("there is no path `{shown}`; the built-in models are {names}")));
    }
    let no_checkpoint = || Error::input(format!("{shown} is not a run's folder: it holds no checkpoint"));
    if !name.is_dir() {
        return Ok((ModelFile::read(name, registry)?.model, shown.to_string()));
    }
    let run = RunFolder::new(name);
    let file = checkpoint_files(&run)?.pop().ok_or_else(no_checkpoint)?;
    Ok((read_checkpoint(&run, &file, registry)?.model, file.display().to_string()))
}

fn built_in(name: &Path, registry: &Registry) -> Option<&'static [u8]> {
    registry.models().find(|model| name.as_os_str() == model.name).map(|model| model.bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::BuiltInModel;

    #[test]
    fn every_built_in_model_is_a_small_export() {
        let registry = crate::games::registry();
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/models")).unwrap();
        assert_eq!(registry.models().count(), files.count());
        for BuiltInModel { name, bytes } in registry.models() {
            let file = ModelFile::from_bytes(bytes, &registry).unwrap();
            assert!(bytes.len() <= 2_000_000, "{name}");
            assert!(file.extras.is_empty(), "{name}");
            assert!(file.model.origin.games > 0, "{name}");
            assert!(registry.models_of(file.model.rules()).iter().any(|model| model.name == name), "{name}");
        }
    }

    #[test]
    fn the_hard_opponent_has_learned_the_most_similar_game() {
        let registry = crate::games::registry();
        for (game, model) in [
            ("gomoku:size=10", "gomoku9"),
            ("gomoku:size=15", "gomoku15"),
            ("gomoku:size=15,rule=caro", "gomoku15"),
            ("gomoku:size=15,rule=standard", "gomoku15-standard"),
            ("gomoku:size=19,rule=renju", "renju"),
            ("go:size=11", "go9"),
            ("go:size=13", "go19"),
        ] {
            assert_eq!(Difficulty::Hard.player(&registry.rules(game).unwrap(), &registry), model, "{game}");
        }
    }
}
