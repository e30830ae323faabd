//! How games and moves are exchanged with other programs.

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
use crate::game::{Action, Options, Position, Rules};
use crate::search::{Limits, SearchResult};
use crate::{Error, Result};

/// The time that an outside engine has to load.
const START_TIME: Duration = Duration::from_secs(5);

/// What is kept back from a move's time for the last batch and the pipe, unless the manager says otherwise.
const SAFETY_MARGIN: Duration = Duration::from_millis(30);

// Hex's two swaps as GTP and SGF name them: that of the built-in game, and one that only exchanges the colours.
const SWAP_PIECES: &str = "swap-pieces";
const SWAP_SIDES: &str = "swap-sides";

/// A value of ½, which is a score of 75%, is reported as about two pawns.
const CENTIPAWNS_PER_LOGIT: f32 = 350.0;

/// What an engine protocol needs from a player.
pub trait Brain {
    /// Gets ready to play this variant of the game, or says why it cannot. For the same variant again it does nothing.
    fn prepare(&mut self, rules: &Rules) -> Result<()>;

    /// What the user should know about its playing the prepared game. It is said once.
    fn take_caveat(&mut self) -> Option<String> {
        None
    }

    /// Drops what it has learned in the game before.
    fn forget(&mut self);

    /// Decides in an unfinished position of the prepared game.
    fn choose(&mut self, position: &Position, limits: Limits<'_>) -> Result<SearchResult>;
}

/// An outside program that has been asked to play a game.
pub trait Client: Send {
    /// Its move in an unfinished position, which it forfeits unless that is legal and comes within the `limit`.
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action>;

    /// What it says about the `end` of its game, if it sees another result there.
    fn dispute(&mut self, _end: &Position) -> Option<String> {
        None
    }
}

/// How a manager and an engine talk.
#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    Gomocup,
    Uci,
    Gtp,
    /// The program's own: a record on each line, and a line of JSON in answer.
    Json,
}

impl Protocol {
    /// The one that is usual in a game.
    pub fn of(rules: &Rules) -> Self {
        match rules.family().as_str() {
            "gomoku" => Self::Gomocup,
            "chess" => Self::Uci,
            "go" | "othello" | "hex" => Self::Gtp,
            _ => Self::Json,
        }
    }

    /// Begins a game, with a time for each `turn`.
    pub fn connect(self, rules: &Rules, process: Process, turn: Duration) -> Result<Box<dyn Client>> {
        Ok(match self {
            Self::Gomocup => Box::new(gomocup::Manager::start(rules, process, turn)?),
            Self::Uci => Box::new(uci::Manager::start(rules, process, turn)?),
            Self::Gtp => Box::new(gtp::Manager::start(rules, process, turn)?),
            Self::Json => Box::new(json::Manager::new(process)),
        })
    }
}

/// Speaks the engine protocol of a game until the manager ends it.
pub fn serve_engine(
    rules: &Rules,
    brain: &mut dyn Brain,
    input: impl BufRead + Send + 'static,
    mut output: impl Write,
) -> Result<()> {
    let link = Link::new(input, &mut output);
    match Protocol::of(rules) {
        Protocol::Gomocup => gomocup::serve(rules, brain, &link),
        Protocol::Uci => brain.prepare(rules).and_then(|()| uci::serve(brain, &link)),
        Protocol::Gtp => brain.prepare(rules).and_then(|()| gtp::serve(rules, brain, &link)),
        Protocol::Json => Err(Error::input(format!("{} has no engine protocol of its own", rules.name()))),
    }
}

/// Under a game's clock, a close choice may take so many times a move's share.
const OVERTIME_FACTOR: u32 = 3;

/// The part of a move's time `limit` that its search may take, with a `margin` kept back.
fn allowance(limit: Duration, margin: Duration) -> Duration {
    (limit - limit / 10).saturating_sub(margin)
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
