//! MODEL strings: a built-in model's name, a file or a run's folder.

use std::path::Path;

use crate::game::{Registry, Rules};
use crate::nn::ModelFile;
use crate::store::RunFolder;
use crate::{Error, Result};

/// `docs/performance.md` says how each was trained.
const BUILT_IN: [(&str, &[u8]); 2] = [
    ("gomoku9", include_bytes!("../../models/gomoku9.safetensors")),
    ("gomoku15", include_bytes!("../../models/gomoku15.safetensors")),
];

pub fn built_in_names() -> String {
    BUILT_IN.map(|(name, _)| name).join(", ")
}

pub fn is_built_in(name: &Path) -> bool {
    built_in(name).is_some()
}

/// The built-in model of a game, or else that of the largest board whose model can play it.
pub fn built_in_for(rules: &Rules, registry: &Registry) -> Option<&'static str> {
    let models =
        BUILT_IN.iter().filter_map(|&(name, bytes)| Some((name, ModelFile::from_bytes(bytes, registry).ok()?.model)));
    let able = models.filter(|(_, model)| model.for_game(rules).is_ok());
    able.max_by_key(|(_, model)| (model.rules().name() == rules.name(), model.rules().shape().cells()))
        .map(|(name, _)| name)
}

/// Reads a MODEL, and says in words which one that was.
pub fn load_model(name: &Path, registry: &Registry) -> Result<(ModelFile, String)> {
    let shown = name.display();
    if let Some(bytes) = built_in(name) {
        let hint = if name.exists() { format!(", not ./{shown}") } else { String::new() };
        return Ok((ModelFile::from_bytes(bytes, registry)?, format!("the built-in model {shown}{hint}")));
    }
    if !name.exists() {
        return Err(Error::input(format!("there is no path `{shown}`; the built-in models are {}", built_in_names())));
    }
    let no_checkpoint = || Error::input(format!("{shown} is not a run's folder: it holds no checkpoint"));
    let file = if name.is_dir() {
        RunFolder::new(name).latest_checkpoint()?.ok_or_else(no_checkpoint)?
    } else {
        name.to_owned()
    };
    Ok((ModelFile::read(&file, registry)?, file.display().to_string()))
}

fn built_in(name: &Path) -> Option<&'static [u8]> {
    BUILT_IN.iter().find(|(known, _)| name.as_os_str() == *known).map(|&(_, bytes)| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_model_is_a_small_export() {
        for (name, bytes) in BUILT_IN {
            let (file, _) = load_model(Path::new(name), &crate::games::registry()).unwrap();
            assert!(bytes.len() <= 1_000_000 && file.extras.is_empty() && file.origin.games > 0, "{name}");
        }
    }
}
