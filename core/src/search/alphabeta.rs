//! Depth-limited minimax over a game's hand-written evaluation.

use crate::game::{Action, Position, Side, Turn, WIN_SCORE};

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
    let (action, score) = best_move(position, mover, (-i32::MAX, i32::MAX), Limits { prune, stop }, &mut frames)?;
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
        let score = match next.turn() {
            Turn::Move(side) if side == mover => best_move(next, side, (alpha, beta), limits, deeper)?.1,
            Turn::Move(side) => -best_move(next, side, (-beta, -alpha), limits, deeper)?.1,
            Turn::Won(side) if side == mover => WIN_SCORE,
            Turn::Won(_) => -WIN_SCORE,
            Turn::Drawn => 0,
        };
        if score > best.1 {
            best = (Some(action), score);
        }
        if limits.prune && best.1 >= beta {
            break;
        }
    }
    Some(best)
}
