//! The manager's side of the program's own protocol, which serves any game.

use std::time::Duration;

use serde_json::{Value, json};

use super::record::RESIGNED;
use super::{Client, Process, illegal_answer};
use crate::game::{Action, Position};
use crate::{Error, Result};

pub struct Manager {
    process: Process,
    /// There is no greeting, so the first answer gets the time to load on top.
    time_to_load: Option<Duration>,
}

impl Manager {
    pub fn new(process: Process, time_to_load: Duration) -> Self {
        Self { process, time_to_load: Some(time_to_load) }
    }
}

impl Client for Manager {
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action> {
        let rules = position.rules();
        let legal: Vec<_> = position.legal_actions().into_iter().map(|action| position.action_name(action)).collect();
        let question = json!({"game": rules.name(), "moves": rules.move_names(position.moves()), "legal": legal});
        self.process.send(question.to_string());

        let limit = limit + self.time_to_load.unwrap_or_default();
        let line = self.process.receive(limit, |line| line.starts_with('{'))?;
        self.time_to_load = None;
        let answer: Value = serde_json::from_str(&line).map_err(|_| illegal_answer(&line))?;
        if answer["resigns"] == true {
            return Err(Error::forfeit(RESIGNED));
        }
        if let Some(error) = answer["error"].as_str() {
            return Err(Error::forfeit(format!("the engine reported {error:?}")));
        }
        let name = answer["move"].as_str().map_or_else(|| answer["move"].to_string(), str::to_owned);
        position.parse_action(&name).map_err(|_| illegal_answer(&name))
    }

    fn has_started(&self) -> bool {
        self.time_to_load.is_none()
    }
}
