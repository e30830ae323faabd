//! MODEL strings: a built-in model's name, a file or a run's folder.

use std::path::Path;

use crate::game::{Registry, Rules};
use crate::nn::{Model, ModelFile, checkpoint_files};
use crate::store::RunFolder;
use crate::{Error, Result};

/// Pairs each name with the file of that name in `models/`.
macro_rules! models {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!("../../models/", $name, ".safetensors")))),*] };
}

/// `docs/results.md` says how each was trained.
const BUILT_IN: &[(&str, &[u8])] = &models![
    "gomoku9",
    "gomoku15",
    "connect4",
    "dots3",
    "twixt8",
    "twixt24",
    "chess",
    "go9",
    "othello",
    "hex11",
    "tictactoe"
];

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|&(name, _)| name)
}

pub fn is_built_in(name: &Path) -> bool {
    built_in(name).is_some()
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
            Self::Hard => built_in_for(rules, registry).unwrap_or("mcts:rollouts=10000"),
        }
    }
}

/// The built-in model whose board is nearest in size, among those that can play a game.
fn built_in_for(rules: &Rules, registry: &Registry) -> Option<&'static str> {
    let of_family = BUILT_IN.iter().filter(|(name, _)| name.starts_with(&rules.family()));
    let models =
        of_family.filter_map(|&(name, bytes)| Some((name, ModelFile::from_bytes(bytes, registry).ok()?.model)));
    let able = models.filter(|(_, model)| model.for_game(rules).is_ok());
    able.min_by_key(|(_, model)| model.rules().shape().width.abs_diff(rules.shape().width)).map(|(name, _)| name)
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
    if let Some(bytes) = built_in(name) {
        let hint = if name.exists() { format!(", not ./{shown}") } else { String::new() };
        return Ok((ModelFile::from_bytes(bytes, registry)?.model, format!("the built-in model {shown}{hint}")));
    }
    if !name.exists() {
        let names = built_in_names().collect::<Vec<_>>().join(", ");
        return Err(Error::input(format!("there is no path `{shown}`; the built-in models are {names}")));
    }
    let no_checkpoint = || Error::input(format!("{shown} is not a run's folder: it holds no checkpoint"));
    let file = if name.is_dir() {
        checkpoint_files(&RunFolder::new(name))?.pop().ok_or_else(no_checkpoint)?
    } else {
        name.to_owned()
    };
    Ok((ModelFile::read(&file, registry)?.model, file.display().to_string()))
}

fn built_in(name: &Path) -> Option<&'static [u8]> {
    BUILT_IN.iter().find(|(known, _)| name.as_os_str() == *known).map(|&(_, bytes)| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_model_is_a_small_export() {
        for &(name, bytes) in BUILT_IN {
            let file = ModelFile::from_bytes(bytes, &crate::games::registry()).unwrap();
            assert!(bytes.len() <= 2_000_000, "{name}");
            assert!(file.extras.is_empty(), "{name}");
            assert!(file.model.origin.games > 0, "{name}");
        }
    }
}
