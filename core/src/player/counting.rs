//! A network as a player of a game that is won on points, in which it knows when to pass and when to give up.

use std::sync::Arc;

use super::{Memory, Player};
use crate::Result;
use crate::game::{Action, Position, Symmetry};
use crate::nn::cpu::CpuNetwork;
use crate::referee::Referee;
use crate::search::{Limits, SearchResult};

/// A game is lost below this value, if the points agree.
const HOPELESS_VALUE: f32 = -0.95;

/// The points that a game is lost by at least, and the further ones for each move that may still come.
const HOPELESS_POINTS: f32 = 2.0;
const POINTS_PER_MOVE: f32 = 0.25;

/// A game has about so many moves for each point of the board. Nobody gives up before the second share.
const USUAL_LENGTH: f32 = 0.8;
const LEAST_LENGTH: f32 = 0.5;

pub struct CountingPlayer {
    /// Plays the game in which dead stones are captured.
    pub inner: Arc<dyn Player>,
    /// The player's own network, which says who owns what, and the symmetries over which it does.
    pub network: Option<(CpuNetwork, Vec<Symmetry>)>,
    /// Under rules that remove dead stones.
    pub referee: Option<Arc<Referee>>,
    pub resigns: bool,
}

impl Player for CountingPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], limits: Limits<'_>) -> Result<Vec<SearchResult>> {
        let searched: Vec<_> = games.iter().map(|(position, _)| played_out(position)).collect();
        let mut questions: Vec<_> = searched.iter().zip(games.iter_mut().map(|(_, memory)| &mut **memory)).collect();
        let results = self.inner.decide(&mut questions, limits)?;
        Ok(games.iter().zip(results).map(|((position, _), result)| self.with_manners(position, result)).collect())
    }

    fn games_at_once(&self) -> Option<usize> {
        self.inner.games_at_once()
    }

    fn priors(&self, position: &Position) -> Result<Option<Vec<(Action, f32)>>> {
        self.inner.priors(&played_out(position))
    }

    fn ownership(&self, position: &Position) -> Option<Vec<f32>> {
        let (network, symmetries) = self.network.as_ref()?;
        network.ownership(&played_out(position), symmetries)
    }
}

impl CountingPlayer {
    fn with_manners(&self, position: &Position, mut result: SearchResult) -> SearchResult {
        result.resigns |= self.resigns && is_hopeless(position, &result);
        match self.referee.as_ref().and_then(|referee| referee.courteous_move(position, &result)) {
            Some(action) => result.preferring(action),
            None => result,
        }
    }
}

fn played_out(position: &Position) -> Position {
    position.played_out().unwrap_or_else(|| position.clone())
}

/// Early on it takes far more points, since an opponent who has been given a handicap is likely to lose some.
fn is_hopeless(position: &Position, result: &SearchResult) -> bool {
    if result.value.is_none_or(|value| value >= HOPELESS_VALUE) {
        return false;
    }
    let cells = position.rules().shape().cells() as f32;
    let moves = position.moves().len().max(position.picture().pieces.len()) as f32;
    let least_deficit = HOPELESS_POINTS + POINTS_PER_MOVE * (USUAL_LENGTH * cells - moves).max(0.0);
    moves >= LEAST_LENGTH * cells && result.lead.is_none_or(|lead| lead < -least_deficit)
}
