//! Results go to standard output and everything else to standard error, unless a [listener] takes both.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use console::{Alignment, measure_text_width, pad_str, style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Serialize;

use super::listener::{self, Output};
use crate::arena::Score;
use crate::{Error, Result};

pub fn print(text: impl Display) -> Result<()> {
    if let Some(listener) = listener::current() {
        listener(Output::Result(serde_json::from_str(&text.to_string()).map_err(Error::failure)?));
        return Ok(());
    }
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

/// How much is said on standard error.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Verbosity {
    /// Only warnings and errors.
    Quiet,
    Normal,
    Verbose,
}

static VERBOSITY: OnceLock<Verbosity> = OnceLock::new();

/// The first call decides it for the process.
pub fn set_verbosity(verbosity: Verbosity) {
    VERBOSITY.get_or_init(|| verbosity);
}

/// A line for the user. One that begins with `warning:` or `error:` is shown even under `--quiet`.
pub fn note(text: String) {
    let alarm = ["warning: ", "error: "].iter().find_map(|label| text.strip_prefix(label));
    match (listener::current(), alarm) {
        (Some(listener), Some(alarm)) => listener(Output::Warning(alarm.to_owned())),
        (Some(listener), None) => listener(Output::Note(text)),
        (None, Some(_)) => say(Verbosity::Quiet, &text),
        (None, None) => say(Verbosity::Normal, &text),
    }
}

pub fn warn(warning: impl Display) {
    note(format!("warning: {warning}"));
}

/// A line for `--verbose`.
pub fn detail(text: String) {
    say(Verbosity::Verbose, &text);
}

/// Work goes on when nobody is listening.
fn say(least: Verbosity, text: &str) {
    if is_at_least(least) {
        writeln!(io::stderr(), "{text}").ok();
    }
}

fn is_at_least(verbosity: Verbosity) -> bool {
    *VERBOSITY.get().unwrap_or(&Verbosity::Normal) >= verbosity
}

/// A bar that is hidden unless a person is watching.
pub fn bar(steps: u64) -> ProgressBar {
    const TEMPLATE: &str = "{bar:24.cyan/blue} {percent:>3}%  {wide_msg}";
    let target = match listener::current() {
        Some(listener) => listener::draw_target(listener),
        None if is_watched() => ProgressDrawTarget::stderr(),
        None => return ProgressBar::hidden(),
    };
    let style = ProgressStyle::with_template(TEMPLATE).expect("the template is valid").progress_chars("━╸─");
    ProgressBar::with_draw_target(Some(steps), target).with_style(style)
}

/// The same for work whose end is not known.
pub fn spinner() -> ProgressBar {
    if is_watched() { ProgressBar::new_spinner() } else { ProgressBar::hidden() }
}

fn is_watched() -> bool {
    listener::current().is_none()
        && is_at_least(Verbosity::Normal)
        && io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Aligned columns: those that hold words to the left, those of numbers to the right.
pub fn table(headings: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|heading| style(heading.as_ref()).bold().to_string()).collect();
    let rows: Vec<Vec<String>> = std::iter::once(headings).chain(rows).collect();
    let layout = |column: usize| {
        let width = rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
        let has_words = rows[1..].iter().any(|row| row[column].starts_with(char::is_alphabetic));
        (width, if has_words { Alignment::Left } else { Alignment::Right })
    };
    let layouts: Vec<_> = (0..rows[0].len()).map(layout).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&layouts).map(|(cell, &(width, side))| pad_str(cell, width, side, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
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
