//! Hands what a command says to the program that has called it.

use std::cell::RefCell;
use std::sync::Arc;
use std::{fmt, io};

use indicatif::{ProgressDrawTarget, TermLike};

use crate::Result;
use crate::error::catch_panic;

/// The columns of a progress bar with its message.
const BAR_WIDTH: u16 = 80;
const BARS_PER_SECOND: u8 = 4;

/// What a command says while it is [called](super::Program::call).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Output {
    /// A line that it would print under `--json`.
    Result(serde_json::Value),
    /// A line for people, on what it is doing.
    Note(String),
    /// Something went wrong that does not stop it.
    Warning(String),
    /// Its progress bar as a line of text, which replaces the last one.
    Progress(String),
}

pub type Listener = Arc<dyn Fn(Output) + Send + Sync>;

thread_local! {
    /// A command speaks on one thread only, so several can be called at once.
    static LISTENER: RefCell<Option<Listener>> = const { RefCell::new(None) };
}

pub fn current() -> Option<Listener> {
    LISTENER.with_borrow(Clone::clone)
}

/// Gives a `listener` all that this thread says during some `work`.
pub fn with<T>(listener: Option<Listener>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outer = LISTENER.replace(listener);
    let outcome = catch_panic(work);
    LISTENER.set(outer);
    outcome
}

pub fn draw_target(listener: Listener) -> ProgressDrawTarget {
    ProgressDrawTarget::term_like_with_hz(Box::new(Screen(listener)), BARS_PER_SECOND)
}

/// A terminal of one line.
struct Screen(Listener);

impl TermLike for Screen {
    fn width(&self) -> u16 {
        BAR_WIDTH
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        let text = console::strip_ansi_codes(text);
        if !text.trim().is_empty() {
            (self.0)(Output::Progress(text.trim_end().to_owned()));
        }
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn clear_line(&self) -> io::Result<()> {
        Ok(())
    }

    fn flush(&self) -> io::Result<()> {
        Ok(())
    }
}

impl fmt::Debug for Screen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Screen")
    }
}
