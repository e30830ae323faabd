//! What each command does. It takes a typed request, and gives its [`Caller`] typed [`Report`]s and [`Message`]s.
//!
//! A request derives both `Args` and `Deserialize`, so that its fields are the command's arguments and Python's keywords.

pub mod ablate;
pub mod analyze;
pub mod arena;
pub mod balance;
pub mod benchmark;
mod campaign;
mod context;
pub mod doctor;
pub mod export;
mod fields;
pub mod import;
pub mod inspect;
pub mod perft;
pub mod plot;
mod progress;
pub mod puzzles;
pub mod records;
mod report;
pub mod review;
mod server;
pub mod show;
pub mod slurm;
pub mod speed;
pub mod train;
pub mod tune;
pub mod wording;
pub mod worker;

use std::path::Path;

pub use self::context::{Caller, CommonOptions, Context, Message};
pub use self::report::{Report, Serving};
pub use self::server::Server;
use crate::{Error, Result};

pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (", env!("ZEROKILN_COMMIT"), ")");

pub const PLAYER_HELP: &str = "random, greedy, cautious, alphabeta:depth=N, minimax:depth=N, mcts:rollouts=N, \
                           engine:COMMAND, or a MODEL (gomoku9, gomoku15, gomoku15-standard, renju, connect4, dots3, \
                           twixt8, twixt24, chess, go9, go19, othello, hex11, tictactoe, backgammon, 2048, a run's folder or a .safetensors \
                           file) with :sims=N; sims=0 is its raw policy, and the default is 400. A MODEL also takes \
                           time, level, temperature, noise, cpuct, fpu, policy_temperature, rule_depth, cache, \
                           symmetry, lcb, smart_accept, smart_root, score_weight, resign, memory and \
                           precision";

fn refuse_to_overwrite(path: &Path, force: bool) -> Result<()> {
    if path.is_dir() {
        return Err(Error::input(format!("{} is a folder; name a file", path.display())));
    }
    if path.exists() && !path.is_file() {
        return Err(Error::input(format!("{} is not a regular file", path.display())));
    }
    if path.exists() && !force {
        return Err(Error::input(format!("{} exists; add --force to replace it", path.display())));
    }
    Ok(())
}

fn no_game() -> Error {
    Error::input("nothing says which game this is; add --game, such as --game gomoku:size=9")
}
