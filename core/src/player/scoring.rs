//! Players that look no further than the game's score: in Dots and Boxes, DnBPy's levels 1 and 2.

use super::simple::any_of;
use super::{Memory, Player};
use crate::Result;
use crate::game::{Action, Position, Side};
use crate::search::{Limits, SearchResult};

#[derive(Clone, Copy, PartialEq)]
pub enum ScoringPlayer {
    /// Any move that scores, or else any move.
    Greedy,
    /// Any move that scores, or else any after which the opponent cannot, or else any move.
    Cautious,
}

impl Player for ScoringPlayer {
    fn decide(&self, games: &mut [(&Position, &mut Memory)], _: Limits<'_>) -> Result<Vec<SearchResult>> {
        let decide = |(position, memory): &mut (&Position, &mut Memory)| {
            let legal = position.legal_actions();
            let mut choices: Vec<_> = legal.iter().copied().filter(|&action| scores(position, action)).collect();
            if choices.is_empty() && *self == Self::Cautious {
                let gives_nothing =
                    |next: Position| !next.legal_actions().into_iter().any(|reply| scores(&next, reply));
                choices.extend(legal.iter().filter(|&&action| gives_nothing(position.then(action))));
            }
            any_of(if choices.is_empty() { &legal } else { &choices }, &mut memory.rng)
        };
        Ok(games.iter_mut().map(decide).collect())
    }
}

fn scores(position: &Position, action: Action) -> bool {
    let lead = |position: &Position, side: Side| {
        let points = |side| position.score_of(side).map_or(0, |(_, points)| points);
        points(side) - side.onwards(position.kind().players).skip(1).map(points).sum::<i32>()
    };
    position.turn().mover().is_some_and(|mover| lead(&position.then(action), mover) > lead(position, mover))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn both_take_a_box_and_only_the_cautious_avoids_a_third_side() {
        let rules = crate::games::registry().rules("dots:rows=1,cols=2").unwrap();
        let choices = |player: ScoringPlayer, moves: &[&str]| {
            let position = rules.after(&rules.parse_moves(moves).unwrap());
            let mut memory = Memory::new(&mut random::generator(0, Purpose::Check, &[]));
            let result = player.decide_one(&position, &mut memory, Limits::default());
            result.unwrap().policy.iter().map(|&(action, _)| position.action_name(action)).collect::<String>()
        };
        let both = |moves| [ScoringPlayer::Greedy, ScoringPlayer::Cautious].map(|player| choices(player, moves));
        assert_eq!(both(&["0", "2"]), ["13456", "146"]);
        assert_eq!(both(&["0", "2", "5"]), ["3", "3"]);
        assert_eq!(both(&["0", "2", "1", "4"]), ["356", "356"]);
    }
}
