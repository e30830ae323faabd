//! An outside program as a player. Each game gets a process of its own, so a fault costs no more than that game.

use std::time::Duration;

use super::{Decision, Limits, Memory, Player};
use crate::Result;
use crate::formats::{self, Process};
use crate::game::{Position, Rules};
use crate::random::Rng;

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
    fn decide(
        &self,
        positions: &[Position],
        memories: &mut [Memory],
        _: &mut Rng,
        _: Limits<'_>,
    ) -> Result<Vec<Decision>> {
        let decide = |(position, memory): (&Position, &mut Memory)| {
            let connect = || formats::connect(&self.rules, Process::spawn(&self.command)?, self.clock.turn);
            let mut client = memory.engine.take().map_or_else(connect, Ok)?;
            let action = client.ask(position, self.clock.turn + self.clock.margin)?;
            memory.engine = Some(client);
            Ok(Decision::of(action))
        };
        positions.iter().zip(memories).map(decide).collect()
    }

    fn plays_one_at_a_time(&self) -> bool {
        true
    }
}
