//! An engine's connection to its manager. A thread of its own reads, so that commands are heard during a search.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{BufRead, Write};

use crossbeam::channel::Receiver;

use super::lines_in_background;
use crate::{Error, Result};

pub struct Link<'a> {
    pub input: Receiver<String>,
    /// Commands that came during a search and have to wait for its end.
    pub deferred: RefCell<VecDeque<String>>,
    output: RefCell<&'a mut dyn Write>,
}

impl<'a> Link<'a> {
    pub fn new(input: impl BufRead + Send + 'static, output: &'a mut dyn Write) -> Self {
        Self { input: lines_in_background(input), deferred: RefCell::default(), output: RefCell::new(output) }
    }

    /// Waits for the next line. `None` at the end of the input.
    pub fn next(&self) -> Option<String> {
        self.deferred.borrow_mut().pop_front().or_else(|| self.input.recv().ok())
    }

    pub fn say(&self, text: &str) -> Result<()> {
        let mut output = self.output.borrow_mut();
        writeln!(output, "{text}").and_then(|()| output.flush()).map_err(Error::stream)
    }
}

/// The lines with which an engine for a `game` answers a `script` of commands, which `;` separates.
#[cfg(test)]
pub fn converse(game: &str, player: &mut dyn super::EnginePlayer, script: &str) -> Vec<String> {
    let rules = crate::games::registry().rules(game).unwrap();
    let mut output = Vec::new();
    super::serve_engine(&rules, player, std::io::Cursor::new(script.replace(';', "\r\n")), &mut output).unwrap();
    String::from_utf8(output).unwrap().lines().map(str::to_owned).collect()
}
