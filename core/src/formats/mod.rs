//! How games and moves are exchanged with other programs.

mod gomocup;
mod lines;
mod process;
pub mod record;
mod uci;

use std::io::{BufRead, Write};
use std::time::Duration;

pub use lines::lines;
pub use process::Process;

use self::lines::lines_in_background;
use crate::game::{Action, Options, Position, Rules};
use crate::search::{Limits, SearchResult};
use crate::{Error, Result};

/// The time that an outside engine has to load.
const START_TIME: Duration = Duration::from_secs(5);

/// What is kept back from a move's time for the last batch and the pipe.
const SAFETY_MARGIN: Duration = Duration::from_millis(30);

/// What an engine protocol needs from a player.
pub trait Brain {
    /// Gets ready to play this variant of the game, or says why it cannot. For the same variant again it does nothing.
    fn prepare(&mut self, rules: &Rules) -> Result<()>;

    /// Drops what it has learned in the game before.
    fn forget(&mut self);

    /// Decides in an unfinished position of the prepared game.
    fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult>;
}

/// An outside program that has been asked to play a game.
pub trait Client: Send {
    /// Its move in an unfinished position, which it forfeits unless that is legal and comes within the `limit`.
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action>;
}

enum Protocol {
    Gomocup,
    Uci,
}

fn protocol(rules: &Rules) -> Result<Protocol> {
    match rules.family().as_str() {
        "gomoku" => Ok(Protocol::Gomocup),
        "chess" => Ok(Protocol::Uci),
        _ => Err(Error::input(format!("{} has no engine protocol; `engine --json` serves any game", rules.name()))),
    }
}

/// Begins a game in that game's protocol, with a time for each `turn`.
pub fn connect(rules: &Rules, process: Process, turn: Duration) -> Result<Box<dyn Client>> {
    Ok(match protocol(rules)? {
        Protocol::Gomocup => Box::new(gomocup::Manager::start(rules, process, turn)?),
        Protocol::Uci => Box::new(uci::Manager::start(rules, process, turn)?),
    })
}

/// Speaks the engine protocol of a game until the manager ends it.
pub fn serve_engine(
    rules: &Rules,
    brain: &mut dyn Brain,
    input: impl BufRead + Send + 'static,
    output: impl Write,
) -> Result<()> {
    match protocol(rules)? {
        Protocol::Gomocup => gomocup::serve(rules, brain, input, output),
        Protocol::Uci => brain.prepare(rules).and_then(|()| uci::serve(brain, input, output)),
    }
}

/// The part of a move's time `limit` that its search may take.
fn allowance(limit: Duration) -> Duration {
    (limit - limit / 10).saturating_sub(SAFETY_MARGIN)
}

/// The game behind `rules` with its own type, for a format that is made for that game.
fn game_of<G>(rules: &Rules, make: fn(&mut Options) -> Result<G>) -> Result<G> {
    make(&mut Options::split(&rules.name())?.1)
}
