//! How games and moves are exchanged with other programs.

mod gomocup;
mod process;
pub mod record;
pub mod tensorboard;

use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

pub use process::Process;

use crate::game::{Action, Position, Rules};
use crate::{Error, Result};

/// What an engine protocol needs from a player.
pub trait Brain {
    /// Gets ready to play this variant of the game, or says why it cannot.
    fn prepare(&mut self, rules: &Rules) -> Result<()>;

    /// Drops what it has learned in the game before.
    fn forget(&mut self);

    /// A move in an unfinished position of the prepared game, if possible before the `deadline` and within so
    /// many `bytes` of memory.
    fn choose(&mut self, position: &Position, deadline: Option<Instant>, bytes: Option<usize>) -> Result<Action>;
}

/// An outside program that has been asked to play a game.
pub trait Client: Send {
    /// Its move in an unfinished position, which it forfeits unless that is legal and comes within the `limit`.
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action>;
}

/// Begins a game in that game's protocol, with a time for each `turn`.
pub fn connect(rules: &Rules, process: Process, turn: Duration) -> Result<Box<dyn Client>> {
    match rules.family().as_str() {
        "gomoku" => Ok(Box::new(gomocup::Manager::start(&rules.name(), process, turn)?)),
        _ => Err(no_protocol(rules)),
    }
}

fn no_protocol(rules: &Rules) -> Error {
    Error::input(format!("{} has no engine protocol", rules.name()))
}

/// Speaks the engine protocol of a game, Gomoku unless one is given, until the manager ends it.
pub fn serve_engine(
    rules: Option<&Rules>,
    brain: &mut dyn Brain,
    input: impl BufRead,
    output: impl Write,
) -> Result<()> {
    match rules {
        Some(rules) if rules.family() != "gomoku" => Err(no_protocol(rules)),
        _ => gomocup::serve(&rules.map_or("gomoku".to_owned(), |rules| rules.name()), brain, input, output),
    }
}
