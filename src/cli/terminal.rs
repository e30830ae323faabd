//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use clap::Args;
use indicatif::ProgressDrawTarget;

use super::{interrupt, text};
use crate::commands::{Caller, Message, Report};
use crate::{Error, Result, Stop};

#[derive(Args, Clone, Copy)]
pub struct Terminal {
    /// Print results as JSON Lines
    #[arg(long, global = true)]
    pub json: bool,
    /// Also log each round, shard and checkpoint, and how long the command took
    #[arg(short, long, global = true, overrides_with = "quiet")]
    verbose: bool,
    /// Log only warnings and errors
    #[arg(short, long, global = true, overrides_with = "verbose")]
    quiet: bool,
}

pub fn print(text: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{text}").map_err(Error::stream)
}

impl Caller for Terminal {
    fn report(&self, report: Report<'_>) -> Result<()> {
        if self.json { report.lines()?.iter().try_for_each(print) } else { text::of(&report).map_or(Ok(()), print) }
    }

    fn tell(&self, message: Message) {
        let line = match message {
            Message::Detail(text) if self.verbose && !self.quiet => text,
            Message::Note(text) if !self.quiet => text,
            Message::Detail(_) | Message::Note(_) => return,
            Message::Warning(text) => format!("warning: {text}"),
            Message::Failure(text) => format!("error: {text}"),
        };
        // Work goes on when nobody is listening.
        writeln!(io::stderr(), "{line}").ok();
    }

    fn progress_target(&self) -> Option<ProgressDrawTarget> {
        let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        (!self.quiet && io::stderr().is_terminal() && wants_colour).then(ProgressDrawTarget::stderr)
    }

    fn watch_for_interruption(&self) -> Result<Stop> {
        interrupt::watch_for_interruption(*self)
    }

    fn stop(&self) -> Stop {
        Stop::new()
    }

    fn look_after(&self, server: crate::commands::Server) {
        server.wait();
    }

    fn is_whole_process(&self) -> bool {
        true
    }
}
