//! What follows from the rules within one or two moves. Everything here is exact, not a judgement.
//!
//! A *four* is a move after which its player has a winning cell. A *fork* is a move after which it has two, of which
//! the opponent can take only one.

use super::lines::run_starts;
use super::windows::{double_gaps, single_gaps};
use super::{Gomoku, GomokuRule, GomokuState, bits, fours};
use crate::game::{Action, Forced, Game, Side};

/// Two empty cells of one line that together complete a row.
type Pair = (Action, Action);

/// Pairs beyond this many are rare enough to be left to search, and a fixed number needs no allocation.
const MAX_PAIRS: usize = 128;

pub fn forced(game: &Gomoku, state: &GomokuState, mover: Side, depth: usize, actions: &mut Vec<Action>) -> Forced {
    if winning_cells(game, state, mover, actions) > 0 {
        return Forced::Win { plies: 1 };
    }
    let has_room = |side| game.lines(state, side).any(|(_, own, empty)| run_starts(own | empty, game.row) != 0);
    let first = actions.len();
    match winning_cells(game, state, !mover, actions) {
        0 if !has_room(mover) && !has_room(!mover) => Forced::Draw,
        0 => forced_by_fours(game, state, mover, depth, actions).unwrap_or(Forced::Nothing),
        _ if game.rule.is_caro() => forced_in_caro(game, state, mover, actions, first),
        threats => {
            game.drop_forbidden(state, actions, first);
            let can_block = actions.len() > first;
            if !can_block {
                game.legal(state, actions);
            }
            if threats == 1 && can_block { Forced::Choice } else { Forced::Loss { plies: 2 } }
        }
    }
}

/// In a position without winning cells.
fn forced_by_fours(
    game: &Gomoku,
    state: &GomokuState,
    mover: Side,
    depth: usize,
    actions: &mut Vec<Action>,
) -> Option<Forced> {
    // In caro one stone may spoil two rows.
    if depth < 2 || game.rule.is_caro() {
        return None;
    }
    // Under renju the defence against a fork may be forbidden.
    if game.rule == GomokuRule::Renju {
        return fours::forced(game, state, mover, depth, actions);
    }
    let chain = (depth > 2).then(|| fours::forced(game, state, mover, depth, actions)).flatten();
    chain.or_else(|| forced_by_forks(game, state, mover, actions))
}

/// Against the threats that `actions` lists from the `first` on. A stone beyond a row's end may parry it too.
fn forced_in_caro(game: &Gomoku, state: &GomokuState, mover: Side, actions: &mut Vec<Action>, first: usize) -> Forced {
    let mut defences = Vec::new();
    game.nearby(state, 2, &mut defences);
    defences.retain(|action| {
        let mut next = state.clone();
        game.put(&mut next, mover, action.index());
        winning_cells(game, &next, !mover, &mut Vec::new()) == 0
    });
    if defences.is_empty() {
        return Forced::Loss { plies: 2 };
    }
    actions.splice(first.., defences);
    Forced::Choice
}

/// Appends the empty cells on which `side` would win, and counts them.
pub fn winning_cells(game: &Gomoku, state: &GomokuState, side: Side, actions: &mut Vec<Action>) -> usize {
    let first = actions.len();
    for line in state.prospects[side.index()].one_short.numbers() {
        winning_cells_on(game, state, side, line).for_each(|cell| push_new(actions, first, Action::new(cell)));
    }
    actions.len() - first
}

/// The empty cells on which `side` would win along one `line`.
#[inline]
pub fn winning_cells_on(game: &Gomoku, state: &GomokuState, side: Side, line: usize) -> impl Iterator<Item = usize> {
    let (line, own, empty) = game.line(state, side, line);
    let other = line.mask & !(own | empty);
    let wins = move |&bit: &u32| game.row_through(side, [own, other], bit).is_some();
    bits(single_gaps(own, empty, game.row)).filter(wins).map(|bit| line.cells[bit as usize])
}

/// In a position without winning cells: a fork wins. Against one, only a four or a move that spoils every fork holds.
fn forced_by_forks(game: &Gomoku, state: &GomokuState, mover: Side, actions: &mut Vec<Action>) -> Option<Forced> {
    if state.prospects.iter().all(|prospects| prospects.two_short.is_empty()) {
        return None;
    }
    let first = actions.len();
    let mut room = [[(Action::new(0), Action::new(0)); MAX_PAIRS]; 2];
    let [own, other] = &mut room;
    let own = pairs(game, state, mover, own)?;
    actions.extend(forks(own).map(|fork| fork[0].0));
    if actions.len() > first {
        return Some(Forced::Win { plies: 3 });
    }
    let other = pairs(game, state, !mover, other)?;
    let fork = forks(other).next()?;
    let spoils =
        |cell: Action, fork: &[Pair]| cell == fork[0].0 || fork.iter().filter(|pair| pair.1 != cell).count() < 2;
    let cells = std::iter::once(fork[0].0).chain(fork.iter().map(|pair| pair.1));
    let defences = cells.filter(|&cell| forks(other).all(|fork| spoils(cell, fork)));
    defences.chain(own.iter().map(|pair| pair.0)).for_each(|action| push_new(actions, first, action));
    if actions.len() > first {
        return Some(Forced::Choice);
    }
    actions.extend(forks(other).map(|fork| fork[0].0));
    Some(Forced::Loss { plies: 4 })
}

/// Each four of `side` with each winning cell that it makes, sorted. `None` if there is no `room` for them all.
fn pairs<'a>(game: &Gomoku, state: &GomokuState, side: Side, room: &'a mut [Pair]) -> Option<&'a [Pair]> {
    let mut count = 0;
    for number in state.prospects[side.index()].two_short.numbers() {
        let (line, own, empty) = game.line(state, side, number);
        let gaps = double_gaps(own, empty, game.row);
        // Nothing but own stones lies between the two cells, so they follow each other among the gaps.
        for (low, high) in bits(gaps).zip(bits(gaps).skip(1)) {
            if game.row_through(side, [own | 1 << low, 0], high).is_some_and(|run| run.contains(&low)) {
                let [low, high] = [low, high].map(|bit| Action::new(line.cells[bit as usize]));
                room.get_mut(count..count + 2)?.copy_from_slice(&[(low, high), (high, low)]);
                count += 2;
            }
        }
    }
    room[..count].sort_unstable();
    Some(&room[..count])
}

/// The pairs of each four that has several.
fn forks(pairs: &[Pair]) -> impl Iterator<Item = &[Pair]> {
    pairs.chunk_by(|a, b| a.0 == b.0).filter(|four| four.len() >= 2)
}

fn push_new(actions: &mut Vec<Action>, first: usize, action: Action) {
    if !actions[first..].contains(&action) {
        actions.push(action);
    }
}
