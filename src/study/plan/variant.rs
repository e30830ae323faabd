//! One of the configs that a study compares.

use crate::config::Config;

/// The longest name of a variant's folder, in bytes.
const LONGEST_NAME: usize = 200;

#[derive(Clone)]
pub struct Variant {
    pub name: String,
    pub base: String,
    /// The keys that the variant sets itself.
    pub keys: Vec<String>,
    pub config: Config,
    /// All keys that have their values from the user, and not from defaults.
    pub chosen_keys: Vec<String>,
}

impl Variant {
    pub fn folder(&self) -> String {
        folder_of(&self.name)
    }

    /// The value of a key of its config, or of `base`.
    pub fn value_of(&self, key: &str) -> String {
        if key == "base" { self.base.clone() } else { self.config.get(key).unwrap_or_default() }
    }
}

/// A name that is safe on every file system. It has no `=` after a `:`, so that a run's path is not read as a
/// PLAYER's options.
pub fn folder_of(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "-+=,.".contains(c) { c } else { '_' };
    let name: String = name.replace(", ", ",").chars().map(safe).collect();
    let name = name[..name.floor_char_boundary(LONGEST_NAME)].trim_matches('.');
    if name.is_empty() { "_".to_owned() } else { name.to_owned() }
}
