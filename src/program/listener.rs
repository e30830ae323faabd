//! Hands what a command says to the program that has called it.

use std::sync::Arc;
use std::{fmt, io};

use indicatif::{ProgressDrawTarget, TermLike};

use crate::commands::{Caller, Message, Report, Server};
use crate::{Result, Stop};

/// The columns of a progress bar with its message.
const BAR_WIDTH: u16 = 80;
const BARS_PER_SECOND: u8 = 4;

/// What a command says while it is [called](super::Program::answer).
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
    /// The server of `serve`, which comes after its address.
    Server(Server),
}

type Hear = Arc<dyn Fn(Output) + Send + Sync>;

pub struct Listener {
    pub hear: Hear,
    /// Takes the place of Ctrl-C.
    pub stop: Stop,
}

impl Caller for Listener {
    fn report(&self, report: Report<'_>) -> Result<()> {
        report.lines()?.into_iter().for_each(|line| (self.hear)(Output::Result(line)));
        Ok(())
    }

    fn tell(&self, message: Message) {
        match message {
            Message::Detail(_) => {}
            Message::Note(text) => (self.hear)(Output::Note(text)),
            Message::Warning(text) | Message::Failure(text) => (self.hear)(Output::Warning(text)),
        }
    }

    fn progress_target(&self) -> Option<ProgressDrawTarget> {
        Some(ProgressDrawTarget::term_like_with_hz(Box::new(Screen(Arc::clone(&self.hear))), BARS_PER_SECOND))
    }

    fn watch_for_interruption(&self) -> Result<Stop> {
        Ok(self.stop())
    }

    fn stop(&self) -> Stop {
        self.stop.clone()
    }

    fn look_after(&self, server: Server) {
        (self.hear)(Output::Server(server));
    }

    fn is_whole_process(&self) -> bool {
        false
    }
}

/// A terminal of one line.
struct Screen(Hear);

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
