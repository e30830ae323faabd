//! Results go to standard output, everything else to standard error.

use std::fmt::Display;
use std::io::{self, Write};

use serde::Serialize;

use crate::arena::Score;
use crate::{Error, Result};

pub fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").map_err(Error::stream)
}

/// Prints one line with the fields of the `first` object and then those of the `second`.
pub fn print_json_of_both(first: impl Serialize, second: impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Both<A, B> {
        #[serde(flatten)]
        first: A,
        #[serde(flatten)]
        second: B,
    }
    print(serde_json::to_string(&Both { first, second }).map_err(Error::failure)?)
}

/// Work goes on when nobody is listening.
pub fn note(text: String) {
    writeln!(io::stderr(), "{text}").ok();
}

/// A win rate with its interval.
pub fn percentages(score: &Score) -> String {
    format!("{:5.1}% ({:.0}–{:.0})", 100.0 * score.win_rate, 100.0 * score.win_rate_low, 100.0 * score.win_rate_high)
}

pub fn minutes_and_seconds(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    format!("{}:{:02}", seconds / 60, seconds % 60)
}

/// An argument as it must be typed into a shell.
pub fn quoted(argument: impl Display) -> String {
    let argument = argument.to_string();
    if cfg!(windows) { format!("\"{argument}\"") } else { shell_words::quote(&argument).into_owned() }
}
