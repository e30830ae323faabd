//! Training a study's runs in rounds, and playing the matches that measure them.

mod control_matches;
mod defaults;
mod final_matches;
mod rounds;
mod runner;

pub use self::final_matches::measure;
pub use self::rounds::{Campaign, Round};
pub use self::runner::{Event, Outcome, Runner};
