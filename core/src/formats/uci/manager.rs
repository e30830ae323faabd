//! The side that asks an outside engine for moves.

use std::time::Duration;

use crate::Result;
use crate::formats::{Client, Process, game_of, illegal_answer};
use crate::game::{Action, Position, Rules};
use crate::games::Chess;

pub struct Manager {
    process: Process,
    rules: Rules,
    /// The game's start, as `position` names it.
    start: String,
    turn: Duration,
}

impl Manager {
    pub fn start(rules: &Rules, process: Process, turn: Duration, patience: Duration) -> Result<Self> {
        let start =
            game_of(rules, Chess::from_options)?.start_fen().map_or("startpos".to_owned(), |fen| format!("fen {fen}"));
        for (question, answer) in [("uci", "uciok"), ("ucinewgame\nisready", "readyok")] {
            process.send(question);
            process.receive(patience, |line| line == answer)?;
        }
        Ok(Self { process, rules: rules.clone(), start, turn })
    }
}

impl Client for Manager {
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action> {
        let moves = self.rules.move_names(position.moves()).join(" ");
        let moves = if moves.is_empty() { moves } else { format!(" moves {moves}") };
        self.process.send(format!("position {}{moves}\ngo movetime {}", self.start, self.turn.as_millis().max(1)));
        let answer = self.process.receive(limit, |line| line.starts_with("bestmove"))?;
        let action = position.parse_action(answer.split_whitespace().nth(1).unwrap_or_default());
        action.map_err(|_| illegal_answer(&answer))
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.process.send("quit");
    }
}
