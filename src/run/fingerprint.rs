//! Numbers by which a run notices that what it depends on has been edited. No release may compute them differently.

use crate::config::presets;
use crate::game::{Action, Position, Rules, Side, Turn};
use crate::random::mix;

const GAMES: u64 = 24;
const MOST_MOVES: usize = 500;

/// A hash of who may do what, and who wins, in some random games. A built-in game has none: it is part of the program.
pub fn of_rules(rules: &Rules) -> Option<String> {
    (!presets::is_built_in(rules)).then(|| text((0..GAMES).fold(0, |hash, game| of_game(rules, mix(hash ^ game)))))
}

/// `None` if the openings are random.
pub fn of_openings(book: &[Vec<Action>]) -> Option<String> {
    (!book.is_empty()).then(|| text(book.iter().fold(0, |hash, opening| with_actions(hash, opening))))
}

/// The `hash` so far also chooses each move.
fn of_game(rules: &Rules, mut hash: u64) -> u64 {
    let mut position = rules.start();
    for _ in 0..MOST_MOVES {
        let mut legal = position.legal_actions();
        legal.sort();
        hash = with_actions(hash ^ number_of(position.turn()), &legal);
        hash = further_numbers(&position).fold(hash, |hash, number| mix(hash ^ u64::from(number.to_bits())));
        let Some(choice) = hash.checked_rem(legal.len() as u64) else { break };
        position.play(legal[choice as usize]);
    }
    hash
}

/// The probabilities and the returns of a position. A duel without chance has neither.
fn further_numbers(position: &Position) -> impl Iterator<Item = f32> {
    let probabilities = position.outcomes().into_iter().map(|(_, probability)| probability as f32);
    probabilities.chain(position.returns().filter(|_| !position.kind().is_duel()).into_iter().flatten())
}

fn number_of(turn: Turn) -> u64 {
    match turn {
        Turn::Move(Side::First) => 0,
        Turn::Move(Side::Second) => 1,
        Turn::Won(Side::First) => 2,
        Turn::Won(Side::Second) => 3,
        Turn::Drawn => 4,
        Turn::Chance => 5,
        Turn::Scored => 6,
        Turn::Move(side) => 4 + 2 * side.index() as u64,
        Turn::Won(side) => 5 + 2 * side.index() as u64,
    }
}

fn with_actions(hash: u64, actions: &[Action]) -> u64 {
    actions.iter().fold(mix(hash.wrapping_add(1)), |hash, action| mix(hash ^ action.index() as u64))
}

fn text(hash: u64) -> String {
    format!("{hash:016x}")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::toy::Pairs;

    #[test]
    fn the_fingerprints_stay_as_runs_have_stored_them() {
        let openings = of_openings(&[vec![Action::new(3)], vec![Action::new(0), Action::new(1)]]);
        assert_eq!(
            [of_rules(&Rules::new(Pairs::default())), openings].map(Option::unwrap),
            ["50cb7b28e3360068", "9b3602560e14663c"]
        );
    }
}
