//! What a side that has lost can still teach.
//!
//! Search always answers a threat, so in self-play a side never has a win in hand while it is threatened itself. A
//! network that has never seen that blocks instead of winning.

use super::{Action, Forced, Position, Side};

/// Threats are looked for this near to the pieces, in a game that says which moves are near.
const RADIUS: usize = 2;

#[doc(hidden)]
impl Position {
    /// A move of a threatened side that would win next, if the opponent now failed to.
    pub fn last_threat(&self) -> Option<Action> {
        let mover = self.turn().mover()?;
        let mut moves = Vec::new();
        if !matches!(self.forced(1, &mut moves), Forced::Choice | Forced::Loss { .. }) {
            return None;
        }
        self.nearby(RADIUS, &mut moves);
        let wins_after_an_oversight = |&action: &Action| {
            let next = self.then(action);
            let Some(wins) = next.wins_for(!mover) else { return false };
            let oversight = next.legal_actions().into_iter().find(|reply| !wins.contains(reply));
            oversight.is_some_and(|oversight| next.then(oversight).wins_for(mover).is_some())
        };
        moves.into_iter().find(wins_after_an_oversight)
    }

    /// The moves with which `side` wins at once, if it is to move and has any.
    fn wins_for(&self, side: Side) -> Option<Vec<Action>> {
        let mut wins = Vec::new();
        let is_won = self.turn().mover() == Some(side) && matches!(self.forced(1, &mut wins), Forced::Win { .. });
        is_won.then_some(wins)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn against_an_open_four_it_makes_a_four_if_there_is_one() {
        let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
        let threat = |moves: [&str; 7]| {
            let position = rules.after(&rules.parse_moves(&moves).unwrap());
            position.last_threat().map(|action| position.action_name(action))
        };
        assert_eq!(threat(["c5", "a9", "d5", "b9", "e5", "c9", "f5"]).as_deref(), Some("d9"));
        assert_eq!(threat(["c5", "a9", "d5", "b9", "e5", "i1", "f5"]), None);
    }
}
