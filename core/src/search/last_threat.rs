//! What a side that has lost can still teach.
//!
//! Search always answers a threat, so in self-play a side never has a win in hand while it is threatened itself. A
//! network that has never seen that blocks instead of winning.

use super::SearchConfig;
use super::tactics::Tactics;
use crate::game::{Action, Forced, Position, Side};

/// Threats are looked for this near to the pieces, in a game that says which moves are near.
const RADIUS: usize = 2;

/// A move of a threatened side that would win next, if the opponent now failed to.
pub fn last_threat(position: &Position, config: &SearchConfig) -> Option<Action> {
    let mover = position.turn().mover().filter(|_| position.kind().is_duel())?;
    let mut prover = Prover { rule_depth: config.rule_depth.min(1), tactics: config.try_moves.then(Tactics::default) };
    let mut moves = Vec::new();
    if !matches!(prover.forced(position, &mut moves), Forced::Choice | Forced::Loss { .. }) {
        return None;
    }
    position.nearby(RADIUS, &mut moves);
    let mut next = position.clone();
    let mut wins = Vec::new();
    let mut replies = Vec::new();
    let wins_after_an_oversight = |&action: &Action| {
        next.clone_from(position);
        next.play(action);
        if !prover.wins_for(&next, !mover, &mut wins) {
            return false;
        }
        next.legal(&mut replies);
        let Some(&oversight) = replies.iter().find(|reply| !wins.contains(reply)) else { return false };
        next.play(oversight);
        prover.wins_for(&next, mover, &mut wins)
    };
    moves.into_iter().find(wins_after_an_oversight)
}

/// Looks one move ahead, as search does: by the game's own proofs, and then by the `tactics`.
struct Prover {
    rule_depth: usize,
    tactics: Option<Tactics>,
}

impl Prover {
    fn forced(&mut self, position: &Position, actions: &mut Vec<Action>) -> Forced {
        match (position.forced(self.rule_depth, actions), &mut self.tactics) {
            (Forced::Nothing, Some(tactics)) => tactics.forced(position, actions),
            (forced, _) => forced,
        }
    }

    /// Whether `side` is to move and wins at once. If so, the moves with which it does are in `wins`.
    fn wins_for(&mut self, position: &Position, side: Side, wins: &mut Vec<Action>) -> bool {
        position.turn().mover() == Some(side) && matches!(self.forced(position, wins), Forced::Win { .. })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WITH_A_THREE: [&str; 7] = ["c5", "a9", "d5", "b9", "e5", "c9", "f5"];
    const WITHOUT_A_THREE: [&str; 7] = ["c5", "a9", "d5", "b9", "e5", "i1", "f5"];

    fn threat(moves: [&str; 7], config: &SearchConfig) -> Option<String> {
        let rules = crate::games::registry().rules("gomoku:size=9").unwrap();
        let position = rules.after(&rules.parse_moves(&moves).unwrap());
        last_threat(&position, config).map(|action| position.action_name(action))
    }

    #[test]
    fn against_an_open_four_it_makes_a_four_if_there_is_one() {
        let config = SearchConfig::default();
        assert_eq!(threat(WITH_A_THREE, &config).as_deref(), Some("d9"));
        assert_eq!(threat(WITHOUT_A_THREE, &config), None);
    }

    #[test]
    fn without_proofs_it_has_to_try_moves() {
        let blind = SearchConfig { rule_depth: 0, ..SearchConfig::default() };
        let trying = SearchConfig { try_moves: true, ..blind };
        assert_eq!(threat(WITH_A_THREE, &blind), None);
        assert_eq!(threat(WITH_A_THREE, &trying).as_deref(), Some("d9"));
        assert_eq!(threat(WITHOUT_A_THREE, &trying), None);
    }
}
