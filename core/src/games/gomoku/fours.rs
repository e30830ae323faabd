//! Victory by continuous fours (VCF): each move threatens to win at once, until two threats come together.
//!
//! Every win that is found is certain. Some are missed: after its first four a chain goes on only along the lines
//! through its latest stone, so that unrelated fours are not tried in every order.

use super::threats::winning_cells_on;
use super::windows::double_gaps;
use super::{Gomoku, GomokuState, bits};
use crate::game::{Action, Forced, Game, Side, Turn};

/// The most fours that are tried for one position.
const BUDGET: usize = 400;

struct Chains<'a> {
    game: &'a Gomoku,
    attacker: Side,
    budget: usize,
}

/// The cells on which a side would win.
enum Threats {
    None,
    One(usize),
    Several,
}

/// In a position without winning cells: the first moves of the shortest chains, if one has at most `depth` moves.
pub fn forced(
    game: &Gomoku,
    state: &GomokuState,
    mover: Side,
    depth: usize,
    actions: &mut Vec<Action>,
) -> Option<Forced> {
    let mut chains = Chains { game, attacker: mover, budget: BUDGET };
    let mut shortest = None;
    let first = actions.len();
    for line in state.prospects[mover.index()].two_short.numbers() {
        for cell in chains.fours_on(state, line) {
            let action = Action::new(cell);
            let Some(moves) = chains.moves_to_win(state, cell, shortest.unwrap_or(depth)) else { continue };
            if shortest != Some(moves) {
                actions.truncate(first);
            }
            if !actions[first..].contains(&action) {
                actions.push(action);
            }
            shortest = Some(moves);
        }
    }
    shortest.map(|moves| Forced::Win { plies: 2 * moves as u32 - 1 })
}

impl<'a> Chains<'a> {
    /// The attacker's moves to a win if it begins on `cell`, counting that one and the last, and at most `depth`.
    /// The attacker has no winning cell, and the defender none but `cell`.
    fn moves_to_win(&mut self, state: &GomokuState, cell: usize, depth: usize) -> Option<usize> {
        if depth < 2 || self.budget == 0 || self.game.is_forbidden(state, cell) {
            return None;
        }
        self.budget -= 1;
        let mut state = state.clone();
        self.game.play(&mut state, Action::new(cell));
        if state.turn != Turn::Move(!self.attacker) {
            return None;
        }
        let block = match self.threats(&state, self.attacker, cell) {
            Threats::None => return None,
            Threats::One(block) if !self.game.is_forbidden(&state, block) => block,
            Threats::One(_) | Threats::Several => return Some(2),
        };

        self.game.play(&mut state, Action::new(block));
        if state.turn != Turn::Move(self.attacker) {
            return None;
        }
        let rest = match self.threats(&state, !self.attacker, block) {
            Threats::None => self.shortest_through(&state, cell, depth - 1),
            Threats::One(counter) => self.moves_to_win(&state, counter, depth - 1),
            Threats::Several => None,
        };
        rest.map(|moves| moves + 1)
    }

    /// The moves to a win by the best of the fours on the lines through a `stone`.
    fn shortest_through(&mut self, state: &GomokuState, stone: usize, depth: usize) -> Option<usize> {
        let mut shortest: Option<usize> = None;
        let lines = state.prospects[self.attacker.index()].two_short;
        for line in lines.intersection(self.game.geometry.stars[stone].lines).numbers() {
            for cell in self.fours_on(state, line) {
                let depth = shortest.map_or(depth, |moves| moves - 1);
                shortest = self.moves_to_win(state, cell, depth).or(shortest);
            }
        }
        shortest
    }

    /// The empty cells of a line's windows in which the attacker lacks two stones.
    fn fours_on(&self, state: &GomokuState, line: usize) -> impl Iterator<Item = usize> + use<'a> {
        let (line, own, empty) = self.game.line(state, self.attacker, line);
        bits(double_gaps(own, empty, self.game.row)).map(|bit| line.cells[bit as usize])
    }

    /// The threats of `side` on the lines through its `stone`.
    fn threats(&self, state: &GomokuState, side: Side, stone: usize) -> Threats {
        let lines = state.prospects[side.index()].one_short.intersection(self.game.geometry.stars[stone].lines);
        let mut threats = Threats::None;
        for line in lines.numbers() {
            for cell in winning_cells_on(self.game, state, side, line) {
                let Threats::None = threats else { return Threats::Several };
                threats = Threats::One(cell);
            }
        }
        threats
    }
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;

    use crate::game::{Forced, Position, Side, Turn};
    use crate::random::{self, Purpose};

    /// Whether `attacker` wins within so many `plies` against every defence, if it plays what the rules list.
    fn wins(position: &Position, attacker: Side, plies: u32) -> bool {
        let mut actions = Vec::new();
        match position.turn() {
            Turn::Move(side) if side == attacker => {
                // If the defender's block has made a four, the rules list the answer and do not look further.
                let is_listed = matches!(position.forced(12, &mut actions), Forced::Win { .. } | Forced::Choice);
                is_listed
                    && plies > 0
                    && actions.iter().all(|&action| wins(&position.then(action), attacker, plies - 1))
            }
            Turn::Move(_) => {
                plies > 0
                    && position.legal_actions().iter().all(|&reply| wins(&position.then(reply), attacker, plies - 1))
            }
            turn => turn == Turn::Won(attacker),
        }
    }

    #[test]
    fn a_chain_that_is_found_wins_against_every_defence() {
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for rule in ["freestyle", "standard", "renju"] {
            let rules = crate::games::registry().rules(&format!("gomoku:size=9,rule={rule}")).unwrap();
            let mut long_chains = 0;
            for _ in 0..150 {
                let mut position = rules.start();
                while let Some(mover) = position.turn().mover() {
                    if let Forced::Win { plies: plies @ 5.. } = position.forced(12, &mut Vec::new()) {
                        assert!(wins(&position, mover, plies), "{position:?}");
                        long_chains += 1;
                    }
                    position = position.then(*position.legal_actions().choose(&mut rng).unwrap());
                }
            }
            assert!(long_chains > 100, "{rule}: {long_chains}");
        }
    }
}
