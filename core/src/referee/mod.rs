//! Finding the dead stones at the end of a game, with the ownership head of a built-in model.

mod agreement;
mod manners;
mod reading;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::game::{Encoding, Piece, Point, Position, Rules, Side, Symmetry, Value};
use crate::nn::cpu::CpuNetwork;
use crate::nn::{Cpu, Precision, closest_built_in};

/// Search reads a position out if the ownership of any chain is nearer to zero than this.
const SURE: f32 = 0.75;

/// An unfinished game is still open while the ownership of its points is nearer to zero than this on average.
const SETTLED: f32 = 0.7;

/// The end of a game with its dead stones marked, if its rules remove any. That may change who has won.
///
/// Two passes end a game of Go, but under Chinese and Japanese rules the players must then agree on the dead stones.
/// This finds them with a built-in model. Any other position is returned as it is.
///
/// ```
/// use zerokiln_core::game::{Side, Turn};
///
/// let rules = zerokiln_core::games::registry().rules("go:size=7,rules=japanese")?;
/// let moves = "e1 f1 e2 f2 e3 f3 e4 f4 e5 f5 e6 f6 e7 f7 b3 d7 c5 pass pass";
/// let end = rules.position(&moves.split(' ').collect::<Vec<_>>())?;
/// assert_eq!(zerokiln_core::settle(&end).turn(), Turn::Won(Side::First));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
pub fn settle(position: &Position) -> Position {
    if position.turn().mover().is_some() { position.clone() } else { with_dead_stones(position) }
}

/// A position with the dead stones marked that it would have if the game ended here.
pub fn with_dead_stones(position: &Position) -> Position {
    let referee = position.played_out().and_then(|_| Referee::of(&position.rules()));
    referee.and_then(|referee| referee.judge(position)).unwrap_or_else(|| position.clone())
}

/// A network that knows who will own each point of one size of board.
pub struct Referee {
    network: CpuNetwork,
    encoding: Encoding,
    /// The identity first.
    symmetries: Vec<Symmetry>,
}

/// Who will own each point, from 1 for the first side to −1.
#[derive(Clone)]
struct Ownership {
    width: usize,
    cells: Vec<f32>,
}

impl Referee {
    /// `None` if no built-in model can judge the game.
    pub fn of(rules: &Rules) -> Option<Arc<Self>> {
        type ByBoard = BTreeMap<(String, usize), Option<Arc<Referee>>>;
        static LOADED: Mutex<ByBoard> = Mutex::new(BTreeMap::new());
        let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
        loaded.entry((rules.family(), rules.shape().width)).or_insert_with(|| Self::load(rules).map(Arc::new)).clone()
    }

    fn load(rules: &Rules) -> Option<Self> {
        let (_, model) = closest_built_in(rules, &crate::games::registry())?;
        let model = model.for_game(rules).ok().filter(|model| model.config().has_lead())?;
        let network = Cpu::open().ok()?.network(Precision::F32, &model);
        Some(Self { network, encoding: model.encoding(), symmetries: rules.views() })
    }

    /// `None` if play cannot go on.
    fn judge(&self, position: &Position) -> Option<Position> {
        let chains = chains(position);
        let resumed = resumed(position)?;
        let glances = resumed.iter().map(|position| self.ownership(position, &self.symmetries));
        let mut ownership = Ownership::mean(&glances.collect::<Vec<_>>());
        if position.turn().mover().is_some() && ownership.certainty() < SETTLED {
            // Here a count would agree best if the weaker side had no stones at all.
            return Some(agreement::mark_dead_quickly(position, &chains, &ownership));
        }
        if chains.iter().any(|chain| ownership.of_chain(chain).abs() < SURE) {
            // The two games overrule the network only if they agree, because either may have a blunder.
            let [first, second] = resumed.each_ref().map(|start| self.read_out(start));
            ownership = Ownership::mean(&[ownership, first, second]);
        }
        Some(agreement::mark_dead(position, &chains, &ownership))
    }

    /// The network's opinion of an unfinished position, as the mean over some `symmetries`.
    fn ownership(&self, position: &Position, symmetries: &[Symmetry]) -> Ownership {
        let mover = position.turn().mover().expect("the game is not over");
        let of_mover = self.network.ownership(position, symmetries).expect("a referee's network has a lead");
        let cells = of_mover.into_iter().map(|cell| Value::of(mover, cell).to(Side::First)).collect();
        Ownership { width: self.encoding.shape().width, cells }
    }
}

impl Ownership {
    /// By the rules, if the game ended in this position.
    fn counted(position: &Position) -> Self {
        let shape = position.rules().shape();
        let mut cells = vec![0.0; shape.cells()];
        position.ownership(Side::First, &mut cells);
        Self { width: shape.width, cells }
    }

    /// Of at least one opinion.
    fn mean(opinions: &[Self]) -> Self {
        let mean_at = |cell| opinions.iter().map(|opinion| opinion.cells[cell]).sum::<f32>() / opinions.len() as f32;
        Self { width: opinions[0].width, cells: (0..opinions[0].cells.len()).map(mean_at).collect() }
    }

    /// From 0, if no point is expected to have an owner, to 1.
    fn certainty(&self) -> f32 {
        self.cells.iter().map(|cell| cell.abs()).sum::<f32>() / self.cells.len() as f32
    }

    fn at(&self, Point { x, y }: Point) -> f32 {
        self.cells[y * self.width + x]
    }

    /// How much of a `chain` its own side will keep.
    fn of_chain(&self, chain: &Chain) -> f32 {
        let mean = chain.stones.iter().map(|&at| self.at(at)).sum::<f32>() / chain.stones.len() as f32;
        Value::of(Side::First, mean).to(chain.side)
    }
}

pub struct Chain {
    side: Side,
    pub stones: Vec<Point>,
}

/// The sets of stones that the rules mark dead together.
pub fn chains(position: &Position) -> Vec<Chain> {
    let mut pieces = position.picture().pieces;
    let mut chains = Vec::new();
    while let Some(Piece { at, side, .. }) = pieces.pop() {
        let count = position.with_dead(&[at]).ok().and_then(|marked| marked.count());
        let stones = count.map_or(vec![at], |count| count.dead);
        pieces.retain(|piece| !stones.contains(&piece.at));
        chains.push(Chain { side, stones });
    }
    chains
}

/// The position with either side to play on, in the game that a network has learned. `None` if the game has reached
/// its [limit of moves](crate::Game::max_moves).
fn resumed(position: &Position) -> Option<[Position; 2]> {
    let resume = |side| position.with_mover(side).ok()?.played_out().filter(|resumed| resumed.turn().mover().is_some());
    Some([resume(Side::First)?, resume(Side::Second)?])
}
