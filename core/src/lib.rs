//! The games, search and players of [zerokiln](https://crates.io/crates/zerokiln), with inference on the CPU and no
//! trainer. The `zerokiln` crate exports all of it again.
//!
//! - To embed a bot, load a [`Bot`] and ask it about a [`Position`].
//! - To write a game, implement [`Game`], and test it with [`game::conformance::check`].
//! - To search with a network or a heuristic of your own, implement [`Evaluator`].
//!
//! ```
//! use zerokiln_core::{Bot, games};
//!
//! let mut bot = Bot::load("connect4:sims=100", None, &games::registry())?;
//! assert_eq!(bot.best_move(&["4", "1", "4", "1", "4", "2"])?, "4");
//! # Ok::<(), zerokiln_core::Error>(())
//! ```

// The hidden items are shared with the `zerokiln` package alone, and may change in any release.
// A module uses only those of earlier groups; see docs/reference/architecture.md.
#[doc(hidden)]
pub mod host;
#[doc(hidden)]
pub mod joining;
mod math;
#[doc(hidden)]
pub mod random;
mod spelling;

#[doc(hidden)]
pub mod error;

pub mod game;
mod stop;
#[doc(hidden)]
pub mod store;

#[doc(hidden)]
pub mod eval;
pub mod games;

#[doc(hidden)]
pub mod nn;
#[doc(hidden)]
pub mod search;

#[doc(hidden)]
pub mod referee;

#[doc(hidden)]
pub mod formats;

#[doc(hidden)]
pub mod player;

#[doc(hidden)]
pub mod page;

#[doc(inline)]
pub use self::{
    error::{Error, ErrorKind, Result},
    eval::{Batch, Evaluator, Request, Wdl},
    game::{Game, Position, Registry, Rules},
    nn::{Model, Tensor},
    player::{Bot, PlayerString},
    referee::settle,
    search::{Candidate, SearchResult},
    stop::Stop,
};
