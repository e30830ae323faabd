//! Numbers and arguments as notes and tables give them.

use std::fmt::Display;

use crate::evaluation::Score;
use crate::stats::show_score;

/// A win rate with its interval.
pub fn percentages(score: &Score) -> String {
    format!("{:5.1}% ({:.0}–{:.0})", 100.0 * score.win_rate, 100.0 * score.win_rate_low, 100.0 * score.win_rate_high)
}

/// A mean score, with its interval if it has one.
pub fn mean_score(mean: f64, low: Option<f64>, high: Option<f64>) -> String {
    let show = |score| show_score(score, mean);
    let interval = low.zip(high).map(|(low, high)| format!(" ({} to {})", show(low), show(high)));
    show(mean) + &interval.unwrap_or_default()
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
