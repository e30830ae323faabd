//! A game as GTP has it, where either side may move at any time and play may go on after the end.

use std::cmp::Ordering;

use super::dialect;
use crate::formats::record::Record;
use crate::formats::{SWAP_PIECES, SWAP_SIDES, game_of};
use crate::game::{GtpDialect, Position, Rules, Side, Turn};
use crate::games::{Go, Hex, Othello, PASS, SWAP};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Board {
    moves: Vec<(Side, String)>,
    pub position: Position,
}

impl Board {
    pub fn new(rules: &Rules) -> Self {
        Self { moves: Vec::new(), position: rules.start() }
    }

    pub fn of_record(record: &Record) -> Result<Self> {
        let mut board = Self::new(&record.rules);
        for &action in &record.actions {
            let side = board.position.turn().mover().expect("a move was made here");
            board.play(side, &board.position.action_name(action))?;
        }
        Ok(board)
    }

    /// Whose turn it is, or would be if play went on.
    pub fn next_side(&self) -> Side {
        self.position.turn().mover().or(self.moves.last().map(|&(side, _)| !side)).unwrap_or(Side::First)
    }

    pub fn rules(&self) -> Rules {
        self.position.rules()
    }

    pub fn size(&self) -> usize {
        self.rules().shape().width
    }

    /// Whether the players of Hex have exchanged their colours, which uses up the swap.
    pub fn has_swapped_sides(&self) -> bool {
        self.moves.iter().any(|(_, name)| name == SWAP_SIDES)
    }

    pub fn is_empty(&self) -> bool {
        self.position.picture().pieces.is_empty()
    }

    /// An empty board of this `size`.
    pub fn resized(&self, size: usize) -> Result<Self> {
        let present = self.rules();
        let rules = match dialect(&present) {
            GtpDialect::Go => Rules::new(game_of(&present, Go::from_options)?.resized(size)?),
            GtpDialect::Othello => Rules::new(Othello::new(size)?),
            GtpDialect::Hex => Rules::new(Hex::new(size, game_of(&present, Hex::from_options)?.has_swap())?),
            GtpDialect::Plain if size == self.size() => present,
            GtpDialect::Plain => return Err(Error::input(format!("the board's size is {}", self.size()))),
        };
        Ok(Self::new(&rules))
    }

    /// Changes a game of Go, and keeps its moves. The other games ignore it.
    pub fn change_go(&mut self, change: impl FnOnce(Go) -> Result<Go>) -> Result<()> {
        go_of(&self.rules()).map_or(Ok(()), |game| self.replay(&Rules::new(change(game)?)))
    }

    /// The present position with `side` to move, unless the game is over even so.
    pub fn with_mover(&self, side: Side) -> Result<Position> {
        with_mover(&self.position, side)
    }

    pub fn play(&mut self, side: Side, name: &str) -> Result<()> {
        self.position = after(&self.position, side, name)?;
        self.moves.push((side, name.to_owned()));
        Ok(())
    }

    pub fn undo(&mut self) -> Result<()> {
        self.moves.pop().ok_or_else(|| Error::input("cannot undo"))?;
        self.replay(&self.rules())
    }

    fn replay(&mut self, rules: &Rules) -> Result<()> {
        self.position =
            self.moves.iter().try_fold(rules.start(), |position, (side, name)| after(&position, *side, name))?;
        Ok(())
    }
}

/// `None` in another game than Go.
pub fn go_of(rules: &Rules) -> Option<Go> {
    (dialect(rules) == GtpDialect::Go).then(|| game_of(rules, Go::from_options).ok()).flatten()
}

/// The result as `final_score` gives it, such as `W+2.5` or `0`. Only Go and Othello have a margin, and a result before
/// the end. Dead stones have been marked.
pub fn final_score(position: &Position) -> Option<String> {
    let rules = position.rules();
    let has_margin = matches!(dialect(&rules), GtpDialect::Go | GtpDialect::Othello);
    let Some((_, [black, white])) = position.score().filter(|_| has_margin) else {
        return match position.turn() {
            Turn::Won(winner) => Some(["B+", "W+"][winner.index()].to_owned()),
            Turn::Drawn => Some("0".to_owned()),
            Turn::Move(_) | Turn::Chance | Turn::Scored => None,
        };
    };
    let lead = match position.count() {
        Some(count) => count.lead(Side::First),
        // The winner of a game of Othello gets the empty cells.
        None if position.turn().mover().is_none() => {
            let empty = rules.shape().cells() as i32 - black - white;
            (black - white + (black - white).signum() * empty) as f32
        }
        None => (black - white) as f32,
    };
    Some(match lead.total_cmp(&0.0) {
        Ordering::Greater => format!("B+{lead}"),
        Ordering::Less => format!("W+{}", -lead),
        Ordering::Equal => "0".to_owned(),
    })
}

fn with_mover(position: &Position, side: Side) -> Result<Position> {
    // A game without `set_up` can still say that it is over.
    let stays_over = position.turn().mover().is_none() && dialect(&position.rules()) == GtpDialect::Plain;
    if stays_over || position.turn() == Turn::Move(side) {
        return Ok(position.clone());
    }
    position.with_mover(side)
}

fn after(position: &Position, side: Side, name: &str) -> Result<Position> {
    let is_idle_pass = name == PASS && position.turn().mover().is_none();
    if is_idle_pass || (name == SWAP_SIDES && dialect(&position.rules()) == GtpDialect::Hex) {
        return Ok(position.clone());
    }
    let position = with_mover(position, side)?;
    Ok(position.then(position.parse_foreign_action(if name == SWAP_PIECES { SWAP } else { name })?))
}
