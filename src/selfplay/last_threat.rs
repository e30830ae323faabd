//! What a side that has lost can still teach.
//!
//! Search always answers a threat, so in self-play a side never has a win in hand while it is threatened itself. A
//! network that has never seen that blocks instead of winning.

use crate::game::{Action, Forced, Position};

/// Threats are looked for this near to the pieces, in a game that says which moves are near.
const RADIUS: usize = 2;

/// A move of a threatened side that would win next, if the opponent now failed to.
pub fn find(position: &Position) -> Option<Action> {
    let (mover, mut moves, mut wins) = (position.turn().mover()?, Vec::new(), Vec::new());
    if !matches!(position.forced(1, &mut moves), Forced::Choice | Forced::Loss { .. }) {
        return None;
    }
    position.nearby(RADIUS, &mut moves);
    moves.into_iter().find(|&action| {
        let mut next = position.clone();
        next.play(action);
        if next.turn().mover() != Some(!mover) || !matches!(next.forced(1, &mut wins), Forced::Win { .. }) {
            return false;
        }
        let Some(oversight) = next.legal_actions().into_iter().find(|reply| !wins.contains(reply)) else {
            return false;
        };
        next.play(oversight);
        next.turn().mover() == Some(mover) && matches!(next.forced(1, &mut wins), Forced::Win { .. })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn against_an_open_four_it_makes_a_four_if_there_is_one() {
        let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
        let threat = |moves: [&str; 7]| {
            let position = rules.after(&rules.parse_moves(&moves).unwrap());
            find(&position).map(|action| position.action_name(action))
        };
        assert_eq!(threat(["c5", "a9", "d5", "b9", "e5", "c9", "f5"]).as_deref(), Some("d9"));
        assert_eq!(threat(["c5", "a9", "d5", "b9", "e5", "i1", "f5"]), None);
    }
}
