//! An outside program as a player. Each game gets a process of its own, so a fault costs no more than that game.

use std::time::Duration;

use super::{Memory, Player};
use crate::Result;
use crate::formats::{self, Process};
use crate::game::{Position, Rules};
use crate::search::{Limits, SearchResult};

#[derive(Clone, Copy)]
pub struct EngineClock {
    /// The time for a move that the program is told.
    pub turn: Duration,
    /// How much longer it may take before it loses.
    pub margin: Duration,
}

impl Default for EngineClock {
    fn default() -> Self {
        Self { turn: Duration::from_secs(1), margin: Duration::from_secs(2) }
    }
}

pub struct EnginePlayer {
    /// The program and its arguments.
    pub command: Vec<String>,
    pub rules: Rules,
    pub clock: EngineClock,
}

impl Player for EnginePlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let connect = || {
            let process = Process::spawn(&self.command, limits.stop.cloned().unwrap_or_default())?;
            formats::connect(&self.rules, process, self.clock.turn)
        };
        let decide = |(position, memory): &mut (&Position, &mut Memory)| {
            let mut client = memory.engine.take().map_or_else(connect, Ok)?;
            let action = client.ask(position, self.clock.turn + self.clock.margin)?;
            memory.engine = Some(client);
            Ok(SearchResult::of(action))
        };
        games.iter_mut().map(decide).collect()
    }

    fn games_at_once(&self) -> Option<usize> {
        Some(1)
    }
}
