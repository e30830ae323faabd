//! Wins in one move and the answers to them, found by trying moves. It needs nothing of a game but its rules.

use crate::game::{Action, Forced, Position, Side, Turn};

/// Working memory, so that no trial allocates.
#[derive(Default)]
pub struct Tactics {
    /// The positions after one move and after two.
    later: Option<[Position; 2]>,
    replies: Vec<Action>,
    threats: Vec<Action>,
}

impl Tactics {
    /// What [`Game::forced`](crate::Game::forced) would say of an unfinished position at depth 1. It may find less.
    pub fn forced(&mut self, position: &Position, actions: &mut Vec<Action>) -> Forced {
        let mover = position.turn().mover().expect("the game is not over");
        let [next, after_reply] = self.later.get_or_insert_with(|| [position.clone(), position.clone()]);
        position.legal(actions);
        if actions.iter().any(|&action| wins(position, action, mover, next)) {
            actions.retain(|&action| wins(position, action, mover, next));
            return Forced::Win { plies: 1 };
        }

        // A threat works after nearly every move, so the replies to a single one show it.
        play(position, actions[0], next);
        next.legal(&mut self.replies);
        let threats = &mut self.threats;
        threats.clone_from(&self.replies);
        threats.retain(|&reply| next.turn() == Turn::Move(!mover) && wins(next, reply, !mover, after_reply));
        let Some(&first_threat) = threats.first() else {
            actions.clear();
            return Forced::Nothing;
        };

        actions.retain(|&action| {
            play(position, action, next);
            next.legal(&mut self.replies);
            let works = |&threat: &Action| self.replies.contains(&threat) && wins(next, threat, !mover, after_reply);
            next.turn() != Turn::Move(!mover) || !threats.iter().any(works)
        });
        if !actions.is_empty() {
            return Forced::Choice;
        }
        // Taking the place of a threat is the natural way to resist.
        position.legal(actions);
        if actions.contains(&first_threat) {
            actions.retain(|action| threats.contains(action));
        }
        Forced::Loss { plies: 2 }
    }
}

fn play(position: &Position, action: Action, next: &mut Position) {
    next.clone_from(position);
    next.play(action);
}

fn wins(position: &Position, action: Action, side: Side, next: &mut Position) -> bool {
    play(position, action, next);
    next.turn() == Turn::Won(side)
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;

    use super::*;
    use crate::game::Rules;
    use crate::game::toy::Pairs;
    use crate::random::{self, Purpose};

    #[test]
    fn what_it_finds_is_true_and_it_finds_most_threats() {
        let registry = crate::games::registry();
        let named = ["gomoku:size=6,row=4", "connect4", "hex:size=5"].map(|game| registry.rules(game).unwrap());
        let mut rng = random::generator(0, Purpose::Check, &[]);
        let mut found = 0;
        let mut missed = 0;
        for rules in named.into_iter().chain([Rules::new(Pairs::default())]).cycle().take(200) {
            let mut position = rules.start();
            while let Some(mover) = position.turn().mover() {
                let can_win = |position: &Position, side| {
                    let wins = |&action: &Action| position.then(action).turn() == Turn::Won(side);
                    position.turn() == Turn::Move(side) && position.legal_actions().iter().any(wins)
                };
                let mut safe = position.legal_actions();
                safe.retain(|&action| !can_win(&position.then(action), !mover));

                let mut actions = Vec::new();
                let forced = Tactics::default().forced(&position, &mut actions);
                assert_eq!(forced == Forced::Win { plies: 1 }, can_win(&position, mover));
                match forced {
                    Forced::Choice => assert!(safe.iter().all(|action| actions.contains(action))),
                    Forced::Loss { .. } => assert!(safe.is_empty()),
                    _ => {}
                }
                found += usize::from(matches!(forced, Forced::Choice | Forced::Loss { .. }));
                missed +=
                    usize::from(forced == Forced::Nothing && safe.len() < 2 && position.legal_actions().len() > 2);
                position = position.then(*position.legal_actions().choose(&mut rng).unwrap());
            }
        }
        assert!(found > 5 * missed, "{found} found, {missed} missed");
    }
}
