//! How games and moves are exchanged with other programs.

mod gomocup;
pub mod record;
pub mod tensorboard;

use std::io::{BufRead, Write};
use std::time::Instant;

use crate::game::{Action, Position, Rules};
use crate::{Error, Result};

/// What an engine protocol needs from a player.
pub trait Brain {
    /// Gets ready to play this variant of the game, or says why it cannot.
    fn prepare(&mut self, rules: &Rules) -> Result<()>;

    /// A move in an unfinished position of the prepared game, if possible before the `deadline`.
    fn choose(&mut self, position: &Position, deadline: Option<Instant>) -> Result<Action>;
}

/// Speaks the engine protocol of a game, Gomoku unless one is given, until the manager ends it.
pub fn serve_engine(
    rules: Option<&Rules>,
    brain: &mut dyn Brain,
    input: impl BufRead,
    output: impl Write,
) -> Result<()> {
    match rules {
        Some(rules) if rules.family() != "gomoku" => {
            Err(Error::input(format!("{} has no engine protocol", rules.name())))
        }
        _ => gomocup::serve(&rules.map_or("gomoku".to_owned(), |rules| rules.name()), brain, input, output),
    }
}
