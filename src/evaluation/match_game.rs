//! One finished game of a match, and what it says about its players.

use super::seating::Lineup;
use crate::formats::record::RESIGNED;
use crate::game::{Action, Kind, Side, Value};
use crate::stats::Tally;

/// One game of a [`Match`](super::Match), which has an example.
#[derive(Clone, Debug)]
pub struct MatchGame {
    pub(crate) actions: Vec<Action>,
    /// A hash of the actions.
    pub(crate) fingerprint: u64,
    pub(crate) kind: Kind,
    pub(crate) lineup: Lineup,
    pub(crate) result: Value,
    /// The side that has lost off the board, and why. It comes last, whatever it has earned.
    pub(crate) concession: Option<(Side, String)>,
    /// For each side: what its player says, if that is an outside program that sees another result.
    pub(crate) disputes: Vec<Option<String>>,
    /// In a game for one: the opponent's own game, with the same opening and the same dice.
    pub(crate) rival: Option<Box<MatchGame>>,
}

impl MatchGame {
    /// Every move from the game's start, the opening included.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// The side that the match's first player had.
    pub fn side(&self) -> Side {
        self.lineup.sides_of(0).next().unwrap_or(Side::First)
    }

    /// The [returns](crate::Game::returns) of each side, the first side's first.
    pub fn returns(&self) -> &[f32] {
        self.result.numbers(self.kind)
    }

    /// For the match's first player: 1 for a win, 0 for a draw or a shared win, and −1 for a loss. In a game for one, it
    /// wins if it has scored more than its opponent with the same dice.
    pub fn outcome(&self) -> f32 {
        let Tally { draws, losses, .. } = self.comparisons();
        if losses > 0 { -1.0 } else { f32::from(draws == 0) }
    }

    /// Why the loser has forfeited, if it is an outside engine that has crashed, overrun its time or moved illegally.
    pub fn forfeit(&self) -> Option<&str> {
        self.concessions().map(|(_, reason)| reason).find(|&reason| reason != RESIGNED)
    }

    /// The players that have lost off the board, by their numbers, and why.
    pub(crate) fn concessions(&self) -> impl Iterator<Item = (usize, &str)> {
        self.with_rival().filter_map(|game| {
            game.concession.as_ref().map(|(side, reason)| (game.lineup.player(*side), reason.as_str()))
        })
    }

    pub(crate) fn with_rival(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.rival.as_deref())
    }

    /// The first player's result against each other seat, as if each were a game of its own.
    pub(crate) fn comparisons(&self) -> Tally {
        let own = self.standing().to(self.side());
        let others = self.side().onwards(self.kind.players).skip(1).map(|side| self.standing().to(side));
        let rival = self.rival.iter().map(|rival| rival.standing().to(Side::First));
        let mut tally = Tally::default();
        others.chain(rival).for_each(|other| tally.count(own - other));
        tally
    }

    /// A player's part of the win, as the mean over its seats. In a game for one, the greater score wins.
    pub(crate) fn share(&self, player: usize) -> f64 {
        if self.rival.is_some() {
            let of_first = self.comparisons().score();
            return if player == 0 { of_first } else { 1.0 - of_first };
        }
        let sides = self.lineup.sides_of(player);
        let total: f32 = sides.clone().map(|side| self.standing().share(side, self.kind)).sum();
        f64::from(total) / sides.count() as f64
    }

    /// The numbers by which the sides are ranked.
    fn standing(&self) -> Value {
        let has_conceded = |side| self.concession.as_ref().is_some_and(|(loser, _)| *loser == side);
        Value::from_fn(self.kind.players, |side| if has_conceded(side) { f32::MIN } else { self.result.to(side) })
    }
}
