//! An outside program as a player. Each game gets a process of its own, so a fault costs no more than that game.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::{Memory, Player};
use crate::formats::{self, Process};
use crate::game::{Position, Protocol, Rules};
use crate::search::{Limits, SearchResult};
use crate::{Error, ErrorKind, Result, Stop};

#[derive(Clone, Copy)]
pub struct EngineClock {
    /// The time for a move that the program is told.
    pub turn: Duration,
    /// How much longer it may take before it loses.
    pub margin: Duration,
    /// How long it may take to load.
    pub start: Duration,
}

impl Default for EngineClock {
    fn default() -> Self {
        Self { turn: Duration::from_secs(1), margin: Duration::from_secs(2), start: Duration::from_secs(60) }
    }
}

/// What follows `engine:` in a PLAYER string.
#[derive(Clone)]
pub struct Program {
    /// The program and its arguments.
    command: Vec<String>,
    /// Whether it speaks JSON even in a game that has a protocol of its own.
    speaks_json: bool,
    /// Whether any process of it has ever answered.
    has_started: Arc<AtomicBool>,
}

impl Program {
    pub fn parse(text: &str) -> Result<Self> {
        let after_prefix = text.trim_start().strip_prefix("json:");
        let command = words(after_prefix.unwrap_or(text))?;
        let speaks_json = after_prefix.is_some() || command.iter().any(|word| word == "--json");
        Ok(Self { command, speaks_json, has_started: Arc::default() })
    }

    pub fn spawn(&self, stop: Stop) -> Result<Process> {
        Process::spawn(&self.command, stop)
    }

    /// A program that has never started has not lost a game: the match cannot be played.
    fn explain(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Forfeit || self.has_started.load(Ordering::Relaxed) {
            return error;
        }
        Error::input(format!("`{}` does not start: {error}", self.command[0]))
    }
}

pub struct OutsideEngine {
    pub program: Program,
    pub rules: Rules,
    pub clock: EngineClock,
}

impl Player for OutsideEngine {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let connect = || {
            let process = self.program.spawn(limits.stop.cloned().unwrap_or_default())?;
            let protocol = if self.program.speaks_json { Protocol::Json } else { self.rules.protocol() };
            formats::connect(protocol, &self.rules, process, self.clock.turn, self.clock.start)
        };
        let decide = |(position, memory): &mut (&Position, &mut Memory)| {
            let mut client = memory.engine.take().map_or_else(connect, Ok)?;
            let answer = client.ask(position, self.clock.turn + self.clock.margin);
            self.program.has_started.fetch_or(client.has_started(), Ordering::Relaxed);
            let action = answer?;
            memory.engine = Some(client);
            Ok(SearchResult::of(action))
        };
        games.iter_mut().map(decide).collect::<Result<_>>().map_err(|error| self.program.explain(error))
    }

    fn games_at_once(&self) -> Option<usize> {
        Some(1)
    }
}

/// Splits a command at spaces outside quotes. Unlike in a shell a backslash is itself, as Windows' paths need.
fn words(command: &str) -> Result<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for c in command.chars() {
        match (quote, c) {
            (None, '"' | '\'') => (quote, word) = (Some(c), word.or(Some(String::new()))),
            (Some(open), _) if c == open => quote = None,
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    match quote {
        Some(open) => Err(Error::input(format!("a {open} is never closed"))),
        None if words.is_empty() => Err(Error::input("a program must follow `engine:`")),
        None => Ok(words),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_split_at_spaces_outside_quotes_and_nothing_else_is_special() {
        let found = words(r#" "C:\My Games\a.exe"  -x='1 2' $HOME;# "" "#).unwrap();
        assert_eq!(found, [r"C:\My Games\a.exe", "-x=1 2", "$HOME;#", ""]);
        assert!(words("a 'b").is_err() && words(" ").is_err());
    }
}
