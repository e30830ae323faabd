//! One key of a config with its value.

use toml::Value;

use crate::{Error, Result};

/// A key with its value, and the place to name if either is wrong.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub value: Value,
    pub origin: String,
}

impl Setting {
    pub fn new(key: &str, value: impl Into<Value>, origin: &str) -> Self {
        let key = key.to_ascii_lowercase();
        let value = match value.into() {
            // Nobody puts the name 2048 in quotes.
            Value::Integer(name) if key == "game" || key == "base" => name.to_string().into(),
            value => value,
        };
        Self { key, value, origin: origin.to_owned() }
    }

    /// A value that is not TOML is text, which therefore needs no quotes.
    pub fn parse(key: &str, value: &str, origin: &str) -> Self {
        Self::new(key.trim(), value.trim().parse().unwrap_or_else(|_| Value::from(value.trim())), origin)
    }

    /// Reads `KEY=VALUE`.
    pub fn from_assignment(text: &str) -> Result<Self> {
        let origin = format!("--set {text}");
        let (key, value) = text.split_once('=').ok_or_else(|| Error::input("expected KEY=VALUE").at(&origin))?;
        Ok(Self::parse(key, value, &origin))
    }

    pub fn is_budget(&self) -> bool {
        self.key.starts_with("budget.")
    }
}

/// The GAME string that some settings choose.
pub fn game_in(settings: &[Setting]) -> Option<&str> {
    settings.iter().rfind(|setting| setting.key == "game")?.value.as_str()
}
