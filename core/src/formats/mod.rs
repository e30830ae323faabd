//! How games and moves are exchanged with other programs.

mod clock;
mod gomocup;
mod gtp;
mod json;
mod lines;
mod link;
mod process;
mod process_group;
pub mod record;
mod uci;

use std::io::{BufRead, Write};
use std::time::Duration;

pub use lines::lines;
pub use process::Process;
use rayon::{ThreadPool, ThreadPoolBuilder};

use self::lines::lines_in_background;
use self::link::Link;
use crate::game::{Action, Options, Position, Protocol, Rules};
use crate::search::{Limits, SearchResult};
use crate::{Error, Result};

// Hex's two swaps as GTP and SGF name them: that of the built-in game, and one that only exchanges the colours.
const SWAP_PIECES: &str = "swap-pieces";
const SWAP_SIDES: &str = "swap-sides";

/// A value of ½, which is a score of 75%, is reported as about two pawns.
const CENTIPAWNS_PER_LOGIT: f32 = 350.0;

/// What an engine protocol needs from a player.
pub trait EnginePlayer {
    /// Gets ready to play this variant of the game, or says why it cannot. For the same variant again it does nothing.
    fn prepare(&mut self, rules: &Rules) -> Result<()>;

    /// A warning about how well the player suits the prepared game, which is given only once.
    fn take_caveat(&mut self) -> Option<String> {
        None
    }

    /// Drops what the player has learned in the game before.
    fn forget(&mut self);

    /// Who will hold each cell of an unfinished position, from 1 for the mover to −1, if the player knows.
    fn ownership(&self, _position: &Position) -> Option<Vec<f32>> {
        None
    }

    /// Decides in an unfinished position of the prepared game.
    fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult>;
}

/// An outside program that has been asked to play a game.
pub trait Client: Send {
    /// The engine's move in an unfinished position. The engine forfeits unless the move is legal and comes within the `limit`.
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action>;

    /// Whether the engine has answered anything. In most protocols it has before there is a client.
    fn has_started(&self) -> bool {
        true
    }

    /// What the engine says about the `end` of its game, if it sees another result there.
    fn dispute(&mut self, _end: &Position) -> Option<String> {
        None
    }
}

/// Begins a game with an outside engine, which gets a time for each `turn`, and a time to `start`.
pub fn connect(
    protocol: Protocol,
    rules: &Rules,
    process: Process,
    turn: Duration,
    start: Duration,
) -> Result<Box<dyn Client>> {
    Ok(match protocol {
        Protocol::Gomocup => Box::new(gomocup::Manager::start(rules, process, turn, start)?),
        Protocol::Uci => Box::new(uci::Manager::start(rules, process, turn, start)?),
        Protocol::Gtp(_) => Box::new(gtp::Manager::start(rules, process, turn, start)?),
        Protocol::Json => Box::new(json::Manager::new(process, start)),
    })
}

/// Speaks the engine protocol of a game until the manager ends it.
pub fn serve_engine(
    rules: &Rules,
    player: &mut dyn EnginePlayer,
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
) -> Result<()> {
    let link = Link::new(input, &mut output);
    match rules.protocol() {
        Protocol::Gomocup => gomocup::serve(rules, player, &link),
        Protocol::Uci => player.prepare(rules).and_then(|()| uci::serve(player, &link)),
        Protocol::Gtp(_) => player.prepare(rules).and_then(|()| gtp::serve(rules, player, &link)),
        Protocol::Json => Err(Error::input(format!("{} has no engine protocol of its own", rules.name()))),
    }
}

/// A value on the scale that analysis boards show.
fn centipawns(value: f32) -> i32 {
    (CENTIPAWNS_PER_LOGIT * value.clamp(-0.999, 0.999).atanh()).round() as i32
}

/// The threads that a manager has asked for, within reason. `None` if they cannot be had.
fn thread_pool(threads: usize) -> Option<ThreadPool> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPoolBuilder::new().num_threads(threads.clamp(1, cores)).build().ok()
}

fn first_word(line: &str) -> (&str, &str) {
    line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()))
}

fn illegal_answer(answer: &str) -> Error {
    Error::forfeit(format!("the engine answered {answer:?}, which is an illegal move"))
}

/// The game behind `rules` with its own type, for a format that is made for that game.
fn game_of<G>(rules: &Rules, make: fn(&mut Options) -> Result<G>) -> Result<G> {
    make(&mut Options::split(&rules.name())?.1)
}
