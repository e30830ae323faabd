//! The hand-written evaluation and move order of FiveStone-Gongzhu's opponent; see `docs/reference/benchmark.md`.

use std::cmp::Reverse;

use super::{DEFAULT_ROW, Gomoku, GomokuState, threats};
use crate::game::{Action, Game, Point, Side, WIN_SCORE};

/// `x` is an own stone and `.` an empty cell on the board.
const PATTERNS: [(&[u8], i32); 10] = [
    (b".xx.", 5),
    (b"xxx.", 50),
    (b"xx.x.", 20),
    (b".xx.x", 10),
    (b".xxx.", 200),
    (b".xx.x.", 450),
    (b"xxxx.", 450),
    (b"xx.xx", 245),
    (b"x.xxx", 100),
    (b".xxxx.", 4100),
];

/// The weights of all patterns on one line, read in both directions, overlaps included.
fn line_sum(own: u32, empty: u32) -> i32 {
    // Every pattern has two stones side by side, and most lines do not.
    if own & own >> 1 == 0 {
        return 0;
    }
    let mut sum = 0;
    for (pattern, weight) in PATTERNS {
        let (mut forwards, mut backwards) = (u32::MAX, u32::MAX);
        for (offset, &symbol) in pattern.iter().enumerate() {
            let cells = if symbol == b'x' { own } else { empty };
            forwards &= cells >> offset;
            backwards &= cells >> (pattern.len() - 1 - offset);
        }
        sum += weight * (forwards.count_ones() + backwards.count_ones()) as i32;
    }
    sum
}

pub fn score(game: &Gomoku, state: &GomokuState, mover: Side) -> i32 {
    let sum = |side| game.lines(state, side).map(|(_, own, empty)| line_sum(own, empty)).sum::<i32>();
    // The patterns are made for five in a row, and see no threat of another length.
    let wins_next = game.row != DEFAULT_ROW && threats::winning_cells(game, state, mover, &mut Vec::new()) > 0;
    5 * sum(mover) - 4 * sum(!mover) + if wins_next { WIN_SCORE / 2 } else { 0 }
}

/// The empty cells that touch a stone: most neighbours first, then by row, then by column.
pub fn candidates(game: &Gomoku, state: &GomokuState, actions: &mut Vec<Action>) {
    let first = actions.len();
    let rows_around = |y: usize| (y.saturating_sub(1)..game.rows.min(y + 2)).map(|row| state.occupied(row));
    game.nearby(state, 1, actions);
    actions[first..].sort_by_cached_key(|action| {
        let Point { x, y } = game.point(action.index());
        Reverse(rows_around(y).map(|row| (row << 1 >> x & 0b111).count_ones()).sum::<u32>())
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_blocks_a_row_of_three_too() {
        let mut bot = crate::Bot::load("alphabeta", Some("gomoku:size=3,row=3"), &crate::games::registry()).unwrap();
        assert_eq!(bot.best_move(&["a1", "c2", "b1"]).unwrap(), "c1");
    }

    #[test]
    fn symmetric_patterns_count_twice_and_overlaps_all_count() {
        let sum = |own: u32| line_sum(own, 0x1ff & !own);
        assert_eq!(sum(0b0_0011_1000), 2 * 200 + 2 * 50);
        assert_eq!(sum(0b0_0011_1100), 9200);
        assert_eq!(sum(0b0_0000_0111), 50, "the edge is not an empty cell");
    }
}
