//! The manager's side, which asks an outside engine for moves.

use std::time::Duration;

use super::board::{final_score, go_of};
use super::{RESIGN, colour, dialect};
use crate::formats::record::RESIGNED;
use crate::formats::{Client, Process, SWAP_PIECES, illegal_answer};
use crate::game::names::is_set_up;
use crate::game::{Action, GtpDialect, Position, Rules, Side};
use crate::games::{GoRules, PASS, SWAP};
use crate::{Error, Result};

/// The least time for any other answer than a move, once the engine has started.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Manager {
    process: Process,
    /// The game as far as the engine knows it.
    known: Position,
    /// For each move. The protocol has no shorter times than a second.
    seconds: u64,
    /// For any other answer than a move.
    patience: Duration,
}

/// What follows `=` or `?`.
type Response = Result<String, String>;

impl Manager {
    pub fn start(rules: &Rules, process: Process, turn: Duration, start: Duration) -> Result<Self> {
        let seconds = turn.as_secs().max(1);
        let mut manager = Self { process, known: rules.start(), seconds, patience: start };
        manager.order(&format!("boardsize {}", rules.shape().width))?;
        if let Some(game) = go_of(rules) {
            // Other engines know no rules without suicide in which every stone is alive, so they get the nearest first.
            if game.rules() == GoRules::Area {
                manager.suggest(&format!("kata-set-rules {}", GoRules::TrompTaylor.name()))?;
            }
            manager.suggest(&format!("kata-set-rules {}", game.rules().name()))?;
            manager.order(&format!("komi {}", game.stated_komi()))?;
        }
        manager.begin_game()?;
        manager.suggest(&format!("time_settings 0 {seconds} 1"))?;
        manager.patience = PATIENCE.max(turn);
        Ok(manager)
    }

    fn exchange(&self, command: &str, limit: Duration) -> Result<Response> {
        self.process.send(command);
        let line = self.process.receive(limit, |line| line.starts_with(['=', '?']))?;
        let text = line[1..].trim().to_owned();
        Ok(if line.starts_with('=') { Ok(text) } else { Err(text) })
    }

    /// A command that the engine must accept.
    fn order(&self, command: &str) -> Result<()> {
        self.exchange(command, self.patience)?.map(drop).map_err(|why| refusal(command, &why))
    }

    /// A command that the engine may refuse.
    fn suggest(&self, command: &str) -> Result<()> {
        self.exchange(command, self.patience).map(drop)
    }

    /// Shows the engine the position in which the game begins.
    fn begin_game(&mut self) -> Result<()> {
        let rules = self.known.rules();
        self.known = rules.start();
        self.order("clear_board")?;
        if !is_set_up(&rules.name()) {
            return Ok(());
        }
        if dialect(&rules) == GtpDialect::Othello {
            return Err(Error::input("GTP cannot set up a position of Othello"));
        }
        let picture = self.known.picture();
        let handicap = go_of(&rules).map_or(0, |game| game.handicap());
        if handicap == picture.pieces.len()
            && picture.pieces.iter().all(|piece| piece.side == Side::First)
            && handicap > 0
        {
            let vertices: Vec<_> = picture.pieces.iter().map(|piece| picture.label(piece.at)).collect();
            return self.order(&format!("set_free_handicap {}", vertices.join(" ")));
        }
        picture
            .pieces
            .iter()
            .try_for_each(|piece| self.order(&format!("play {} {}", colour(piece.side), picture.label(piece.at))))
    }

    /// Tells the engine the moves of the game that it has not seen.
    fn catch_up(&mut self, position: &Position) -> Result<()> {
        if !position.moves().starts_with(self.known.moves()) {
            self.begin_game()?;
        }
        for &action in &position.moves()[self.known.moves().len()..] {
            let colour = colour(self.known.turn().mover().expect("a move was made here"));
            let name = self.known.action_name(action);
            let is_forced = forced_pass(&self.known).is_some();
            self.known.play(action);
            if name == SWAP && dialect(&position.rules()) == GtpDialect::Hex {
                // Few engines know the swap, but all can be shown the board after it.
                self.order("clear_board")?;
                self.order(&format!("play {colour} {}", self.known.picture().pieces[0].at.name()))?;
            } else if is_forced {
                // Some engines of Othello pass by themselves, and refuse to be told.
                self.suggest(&format!("play {colour} {name}"))?;
            } else {
                self.order(&format!("play {colour} {name}"))?;
            }
        }
        Ok(())
    }
}

impl Client for Manager {
    fn ask(&mut self, position: &Position, limit: Duration) -> Result<Action> {
        if let Some(pass) = forced_pass(position) {
            return Ok(pass);
        }
        self.catch_up(position)?;
        let colour = colour(position.turn().mover().expect("the game is not over"));
        self.suggest(&format!("time_left {colour} {} 1", self.seconds))?;
        let command = format!("genmove {colour}");
        let limit = limit.max(Duration::from_secs(self.seconds));
        let answer = self.exchange(&command, limit)?.map_err(|why| refusal(&command, &why))?;
        let action = match answer.to_ascii_lowercase().as_str() {
            RESIGN => return Err(Error::forfeit(RESIGNED)),
            SWAP_PIECES => position.parse_action(SWAP),
            name => position.parse_foreign_action(name),
        };
        let action = action.map_err(|_| illegal_answer(&answer))?;
        self.known.play(action);
        Ok(action)
    }

    fn dispute(&mut self, end: &Position) -> Option<String> {
        self.catch_up(end).ok()?;
        let theirs = self.exchange("final_score", self.patience).ok()?.ok()?.to_ascii_uppercase();
        let ours = final_score(end)?;
        let names_another = theirs.starts_with(['B', 'W', '0']) && theirs[..1] != ours[..1];
        names_another.then(|| format!("it counts {theirs:.20} where the rules give {ours}"))
    }
}

impl Drop for Manager {
    fn drop(&mut self) {
        self.process.send("quit");
    }
}

/// The pass, if it is the only legal move.
fn forced_pass(position: &Position) -> Option<Action> {
    let [only] = position.legal_actions()[..] else { return None };
    (position.action_name(only) == PASS).then_some(only)
}

fn refusal(command: &str, why: &str) -> Error {
    Error::forfeit(format!("the engine answered `{command}` with {why:?}"))
}
