//! The manager's side, which asks an outside engine for moves.

use std::time::Duration;

use super::{coordinates, point};
use crate::formats::{Client, Process, first_word, game_of, illegal_answer};
use crate::game::{Action, Piece, Point, Position, Rules, Shape};
use crate::games::Gomoku;
use crate::{Error, Result};

pub struct Manager {
    process: Process,
    /// The stones that the engine knows of, once it has moved.
    known: Option<Vec<Piece>>,
    /// The point of the last `PLAY`. A correct engine repeats it, but not all do, so it is not waited for.
    echo: Option<Point>,
}

impl Manager {
    pub fn start(rules: &Rules, process: Process, turn: Duration, patience: Duration) -> Result<Self> {
        let rule = game_of(rules, Gomoku::from_options)?.rule().number();
        let manager = Self { process, known: None, echo: None };
        let start = match rules.shape() {
            Shape { width, height, .. } if width == height => format!("START {width}"),
            Shape { width, height, .. } => format!("RECTSTART {width},{height}"),
        };
        manager.process.send(&start);
        let answer = manager.answer(patience)?;
        if !answer.eq_ignore_ascii_case("OK") {
            return Err(Error::forfeit(format!("the engine answered {start} with {answer:?}")));
        }
        manager.process.send(format!("INFO timeout_turn {}\nINFO timeout_match 0\nINFO rule {rule}", turn.as_millis()));
        Ok(manager)
    }

    fn answer(&self, limit: Duration) -> Result<String> {
        let is_remark = |line: &str| ["", "MESSAGE", "DEBUG"].contains(&&*first_word(line).0.to_ascii_uppercase());
        let is_echo = |line: &str| self.echo.is_some() && point(line).ok() == self.echo;
        self.process.receive(limit, |line| !is_remark(line) && !is_echo(line))
    }
}

impl Client for Manager {
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action> {
        let picture = position.picture();
        let mover = position.turn().mover().expect("the game is not over");
        let is_known = |piece: &&Piece| self.known.as_ref().is_some_and(|known| known.contains(piece));
        let (old, new): (Vec<&Piece>, Vec<&Piece>) = picture.pieces.iter().partition(is_known);
        self.process.send("INFO time_left 2147483647");
        match new[..] {
            [reply] if reply.side != mover && Some(old.len()) == self.known.as_ref().map(Vec::len) => {
                self.process.send(format!("TURN {}", coordinates(reply.at)));
            }
            _ => {
                let stone =
                    |piece: &Piece| format!("{},{},{}\n", piece.at.x, piece.at.y, 1 + u8::from(piece.side != mover));
                // Renju engines need the playing order.
                let mut pieces = picture.pieces.clone();
                let cell = |piece: &Piece| piece.at.y * picture.columns.len() + piece.at.x;
                pieces.sort_by_key(|piece| position.moves().iter().position(|action| action.index() == cell(piece)));
                self.process.send(format!("BOARD\n{}DONE", pieces.iter().map(stone).collect::<String>()));
            }
        }
        let answer = self.answer(limit)?;
        let suggestion = Some(first_word(&answer)).filter(|(word, _)| word.eq_ignore_ascii_case("SUGGEST"));
        let at = point(suggestion.map_or(&answer, |(_, at)| at)).ok();
        let target = picture.targets.iter().find(|target| Some(target.at) == at);
        let target = target.ok_or_else(|| illegal_answer(&answer))?;
        self.echo = suggestion.map(|_| target.at);
        if let Some(at) = self.echo {
            self.process.send(format!("PLAY {}", coordinates(at)));
        }
        self.known = Some([&picture.pieces[..], &[Piece::stone(target.at, mover)]].concat());
        Ok(target.action)
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.process.send("END");
    }
}
