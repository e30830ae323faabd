//! The syntax of PLAYER strings.

use crate::game::Options;
use crate::{Error, Result};

/// A PLAYER string taken apart, before any file is opened.
///
/// ```
/// use zerokiln_core::PlayerString;
///
/// let player = PlayerString::parse("runs/go9:cpuct=2")?;
/// assert_eq!(player.name(), "runs/go9");
/// assert_eq!(player.with_options("sims=100")?, "runs/go9:cpuct=2,sims=100");
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Debug)]
pub struct PlayerString<'a> {
    pub(super) text: &'a str,
    pub(super) name: &'a str,
    pub(super) rest: Rest<'a>,
}

/// What follows the name and its colon.
#[derive(Debug)]
pub(super) enum Rest<'a> {
    /// An outside engine's command line, which may hold anything.
    Command(&'a str),
    Options(Options),
}

impl<'a> PlayerString<'a> {
    /// Splits `text` into a name and its options, which start at the last `:` that a `key=` follows.
    ///
    /// # Errors
    /// If an option is malformed or given twice.
    pub fn parse(text: &'a str) -> Result<Self> {
        if let Some((name, command)) = text.split_once(':')
            && name.trim().eq_ignore_ascii_case("engine")
        {
            return Ok(Self { text, name: name.trim(), rest: Rest::Command(command) });
        }
        let (name, options) = Options::split(text).map_err(|error| error.at(format!("`{text}`")))?;
        Ok(Self { text, name, rest: Rest::Options(options) })
    }

    /// The kind of player, or the name or path of its model.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Whether anything follows the name.
    pub fn has_options(&self) -> bool {
        self.name != self.text.trim()
    }

    /// The string with further `options`, such as `sims=200,temperature=1`. They may be empty.
    ///
    /// # Errors
    /// If there are some, and the player is an outside engine.
    pub fn with_options(&self, options: &str) -> Result<String> {
        match self.rest {
            _ if options.is_empty() => Ok(self.text.to_owned()),
            Rest::Command(_) => Err(Error::input(format!("`{}` takes no options, such as `{options}`", self.text))),
            Rest::Options(_) => Ok(format!("{}{}{options}", self.text, if self.has_options() { ',' } else { ':' })),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_join_a_path_with_a_colon_but_not_an_engines_command() {
        let with_sims = |text| PlayerString::parse(text)?.with_options("sims=1");
        assert_eq!(with_sims(r"C:\runs\lr=3").unwrap(), r"C:\runs\lr=3:sims=1");
        assert!(with_sims("engine:bot --rule:a=b,c").unwrap_err().to_string().contains("takes no options"));
    }
}
