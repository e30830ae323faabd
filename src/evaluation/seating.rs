//! Who sits where in the games of a round, and the dice that those games share.

use crate::game::{Position, Side, Turn};
use crate::random::{self, Purpose};

/// The player in each seat, by its number in the match.
#[derive(Clone, Debug, PartialEq)]
pub struct Lineup(Vec<usize>);

impl Lineup {
    /// One of the games of a `round`, in which the first of so many `players` has this `side` among so many `seats`.
    ///
    /// The last player also takes the seats that are left over. Every other round runs the other way round the table, so
    /// that no player always follows the same one.
    pub fn new(players: usize, seats: usize, round: usize, side: Side) -> Self {
        let player_in = |seat: usize| {
            let ahead = (seat + seats - side.index()) % seats;
            let place = if round.is_multiple_of(2) { ahead } else { (seats - ahead) % seats };
            place.min(players - 1)
        };
        Self((0..seats).map(player_in).collect())
    }

    /// A game for one.
    pub fn alone(player: usize) -> Self {
        Self(vec![player])
    }

    pub fn player(&self, side: Side) -> usize {
        self.0[side.index()]
    }

    pub fn sides_of(&self, player: usize) -> impl Iterator<Item = Side> + Clone {
        Side::ALL.into_iter().zip(&self.0).filter(move |&(_, &seated)| seated == player).map(|(side, _)| side)
    }
}

/// The outcomes of chance in one game. Games with the same seed get the same ones, as far as their play allows.
///
/// Each seat has a sequence of its own for the outcomes that follow its moves. A player that rolls once more than its
/// counterpart in another game therefore changes nobody else's dice.
pub struct Dice {
    seed: u64,
    rolls: [u64; Side::ALL.len()],
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { seed, rolls: Default::default() }
    }

    /// Plays the outcomes that follow a move of this `mover`.
    pub fn play_after(&mut self, mover: Side, position: &mut Position) {
        let seat = mover.index();
        while position.turn() == Turn::Chance {
            let outcome =
                position.roll(&mut random::generator(self.seed, Purpose::Match, &[seat as u64, self.rolls[seat]]));
            position.play(outcome);
            self.rolls[seat] += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_player_has_each_seat_in_a_round_and_either_neighbour_in_two() {
        let round = |players, round| {
            Side::First.onwards(3).map(|side| Lineup::new(players, 3, round, side).0).collect::<Vec<_>>()
        };
        assert_eq!(round(3, 0), [[0, 1, 2], [2, 0, 1], [1, 2, 0]]);
        assert_eq!(round(3, 1), [[0, 2, 1], [1, 0, 2], [2, 1, 0]]);
        assert_eq!(round(2, 0), [[0, 1, 1], [1, 0, 1], [1, 1, 0]]);
    }
}
