//! A game as GTP has it, where either side may move at any time and play may go on after the end.

use std::cmp::Ordering;

use super::dialect;
use crate::formats::{SWAP_PIECES, SWAP_SIDES, game_of};
use crate::game::{GtpDialect, Piece, Point, Position, Rules, Side, Turn};
use crate::games::{Go, Hex, Othello, PASS, SWAP};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Board {
    handicap: Vec<Piece>,
    moves: Vec<(Side, String)>,
    pub position: Position,
}

impl Board {
    pub fn new(rules: &Rules) -> Self {
        Self { handicap: Vec::new(), moves: Vec::new(), position: rules.start() }
    }

    pub fn rules(&self) -> Rules {
        self.position.rules()
    }

    pub fn size(&self) -> usize {
        self.rules().shape().width
    }

    /// `None` in another game than Go.
    pub fn komi(&self) -> Option<f32> {
        komi_of(&self.rules())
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
            GtpDialect::Go => Rules::new(Go::new(size, game_of(&present, Go::from_options)?.komi())?),
            GtpDialect::Othello => Rules::new(Othello::new(size)?),
            GtpDialect::Hex => Rules::new(Hex::new(size, game_of(&present, Hex::from_options)?.has_swap())?),
            GtpDialect::Plain if size == self.size() => present,
            GtpDialect::Plain => return Err(Error::input(format!("the board's size is {}", self.size()))),
        };
        Ok(Self::new(&rules))
    }

    /// Only Go has komi; the other games ignore it.
    pub fn set_komi(&mut self, komi: f32) -> Result<()> {
        if self.komi().is_some() {
            self.replay(&Rules::new(Go::new(self.size(), komi)?))?;
        }
        Ok(())
    }

    /// Black's stones on these points of an empty board, with White to move.
    pub fn set_handicap(&mut self, points: impl IntoIterator<Item = Point>) -> Result<()> {
        let handicap: Vec<_> = points.into_iter().map(|at| Piece::stone(at, Side::First)).collect();
        let position = self.rules().set_up(&handicap, Side::Second)?;
        *self = Self { handicap, moves: Vec::new(), position };
        Ok(())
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
        let start =
            if self.handicap.is_empty() { rules.start() } else { rules.set_up(&self.handicap, Side::Second)? };
        self.position = self.moves.iter().try_fold(start, |position, (side, name)| after(&position, *side, name))?;
        Ok(())
    }
}

pub fn komi_of(rules: &Rules) -> Option<f32> {
    (dialect(rules) == GtpDialect::Go).then(|| game_of(rules, Go::from_options).ok()).flatten().map(|game| game.komi())
}

/// The result as `final_score` gives it, such as `W+2.5` or `0`. Only Go and Othello have a margin, and a result before
/// the end.
pub fn final_score(position: &Position) -> Option<String> {
    let rules = position.rules();
    let has_margin = matches!(dialect(&rules), GtpDialect::Go | GtpDialect::Othello);
    let Some((_, [black, white])) = position.score().filter(|_| has_margin) else {
        return match position.turn() {
            Turn::Won(winner) => Some(["B+", "W+"][winner.index()].to_owned()),
            Turn::Drawn => Some("0".to_owned()),
            Turn::Move(_) => None,
        };
    };
    let lead = match komi_of(&rules) {
        Some(komi) => (black - white) as f32 - komi,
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

/// The points of a fixed handicap of so many `stones`, as the protocol's specification places them.
pub fn fixed_handicap(size: usize, stones: usize) -> Option<Vec<Point>> {
    let most = if size > 7 && size % 2 == 1 { 9 } else { 4 };
    if size < 7 || !(2..=most).contains(&stones) {
        return None;
    }
    let near = if size < 13 { 2 } else { 3 };
    let middle = size / 2;
    let far = size - 1 - near;
    let corners = [(near, far), (far, near), (near, near), (far, far)];
    let sides = [(near, middle), (far, middle), (middle, far), (middle, near)];
    let has_centre = stones > 4 && stones % 2 == 1;
    let outer = corners.into_iter().chain(sides).take(stones - usize::from(has_centre));
    Some(outer.chain(has_centre.then_some((middle, middle))).map(|(x, y)| Point { x, y }).collect())
}

fn with_mover(position: &Position, side: Side) -> Result<Position> {
    // A game without `set_up` can still say that it is over.
    let stays_over = position.turn().mover().is_none() && dialect(&position.rules()) == GtpDialect::Plain;
    if stays_over || position.turn() == Turn::Move(side) {
        return Ok(position.clone());
    }
    position.rules().set_up(&position.picture().pieces, side)
}

fn after(position: &Position, side: Side, name: &str) -> Result<Position> {
    let is_idle_pass = name == PASS && position.turn().mover().is_none();
    if is_idle_pass || (name == SWAP_SIDES && dialect(&position.rules()) == GtpDialect::Hex) {
        return Ok(position.clone());
    }
    let position = with_mover(position, side)?;
    Ok(position.then(position.parse_action(if name == SWAP_PIECES { SWAP } else { name })?))
}
