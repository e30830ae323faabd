//! Depth-limited minimax over a duel's hand-written evaluation. Where chance moves, it is expectiminimax.

use crate::game::{Action, Position, Side, Turn, WIN_SCORE};

/// Alpha and beta that cut nothing off.
const OPEN_WINDOW: (i32, i32) = (-i32::MAX, i32::MAX);

/// The first of the best candidates in an unfinished position, and its score for the mover.
/// A near win and a far one score the same. Pruning changes neither result.
pub fn search(position: &Position, depth: usize, prune: bool) -> (Action, i32) {
    search_until(position, depth, prune, &|| false).expect("nothing stops it")
}

/// The result of [`search`] at the greatest depth, from 1 up to `depth`, that ends before it is told to `stop`.
pub fn deepen(position: &Position, depth: usize, prune: bool, stop: &dyn Fn() -> bool) -> (Action, i32) {
    let deeper = (2..=depth).map_while(|depth| search_until(position, depth, prune, stop));
    deeper.last().unwrap_or_else(|| search(position, 1, prune))
}

/// `None` if it is told to `stop`.
pub fn search_until(position: &Position, depth: usize, prune: bool, stop: &dyn Fn() -> bool) -> Option<(Action, i32)> {
    let mover = position.turn().mover().expect("the game is not over");
    let mut frames = vec![(position.clone(), Vec::new()); depth.max(1)];
    let (action, score) = best_move(position, mover, OPEN_WINDOW, Limits { prune, stop }, &mut frames)?;
    Some((action.expect("an unfinished game has candidates"), score))
}

#[derive(Clone, Copy)]
struct Limits<'a> {
    prune: bool,
    stop: &'a dyn Fn() -> bool,
}

/// Room for one ply: the position after a candidate, and the candidates.
type Frame = (Position, Vec<Action>);

/// `None` if it has been stopped.
fn best_move(
    position: &Position,
    mover: Side,
    (alpha, beta): (i32, i32),
    limits: Limits<'_>,
    frames: &mut [Frame],
) -> Option<(Option<Action>, i32)> {
    let Some(((next, candidates), deeper)) = frames.split_first_mut() else {
        return Some((None, position.heuristic().unwrap_or(0)));
    };
    if (limits.stop)() {
        return None;
    }
    position.candidates(candidates);
    let mut best = (None, -i32::MAX);
    for &action in candidates.iter() {
        next.clone_from(position);
        next.play(action);
        let alpha = alpha.max(best.1);
        let score = score(next, mover, (alpha, beta), limits, deeper)?;
        if score > best.1 {
            best = (Some(action), score);
        }
        if limits.prune && best.1 >= beta {
            break;
        }
    }
    Some(best)
}

/// The score of any position for a `side`. A turn of chance takes none of the depth. `None` if it has been stopped.
fn score(
    position: &Position,
    side: Side,
    (alpha, beta): (i32, i32),
    limits: Limits<'_>,
    frames: &mut [Frame],
) -> Option<i32> {
    Some(match position.turn() {
        Turn::Move(mover) if mover == side => best_move(position, mover, (alpha, beta), limits, frames)?.1,
        Turn::Move(mover) => -best_move(position, mover, (-beta, -alpha), limits, frames)?.1,
        Turn::Chance => {
            let mut mean = 0.0;
            for (outcome, probability) in position.outcomes() {
                mean += probability * f64::from(score(&position.then(outcome), side, OPEN_WINDOW, limits, frames)?);
            }
            mean.round() as i32
        }
        Turn::Won(winner) if winner == side => WIN_SCORE,
        Turn::Won(_) => -WIN_SCORE,
        Turn::Drawn | Turn::Scored => 0,
    })
}
