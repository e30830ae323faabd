//! Input planes that show what a stone on each empty cell would make.
//!
//! A small network needs several layers, and most of a short run, to learn to count along the lines.

use super::windows::{covered, starts};
use super::{Gomoku, GomokuRule, GomokuState, bits, renju};

/// A five, a four and a three; then an open four, an open three and an open two.
const PATTERNS: usize = 6;

/// The mover's patterns, the opponent's, and Black's forbidden points.
pub const PLANES: usize = 2 * PATTERNS + 1;

/// Adds to zeroed `planes` the number of lines on which a stone would make each pattern.
pub fn encode(game: &Gomoku, state: &GomokuState, planes: &mut [f32]) {
    let cells = game.rows * game.cols;
    let (of_sides, forbidden) = planes.split_at_mut(2 * PATTERNS * cells);
    let mover = state.next_side();
    for (side, of_side) in [mover, !mover].into_iter().zip(of_sides.chunks_exact_mut(PATTERNS * cells)) {
        for (line, own, empty) in game.lines(state, side).filter(|&(_, own, _)| own != 0) {
            for (pattern, points) in patterns(own, empty, game.row).into_iter().enumerate() {
                bits(points).for_each(|bit| of_side[pattern * cells + line.cells[bit as usize]] += 1.0);
            }
        }
    }
    if game.rule == GomokuRule::Renju {
        for cell in game.empty_cells(state) {
            forbidden[cell] = f32::from(renju::is_forbidden(&game.geometry, &state.stones, cell));
        }
    }
}

/// For each pattern, the empty bits of a line at which a stone would make it. The names are those of a `row` of five.
fn patterns(own: u32, empty: u32, row: usize) -> [u32; PATTERNS] {
    // An open pattern lies in a window that is a cell shorter, and has an empty cell at each end.
    let inner = row - 1;
    let open_ends = empty << 1 & empty >> inner;
    let [_, five, four, three] = starts(own.into(), empty.into(), row).map(|starts| covered(starts as u32, row));
    let [_, open_four, open_three, open_two] =
        starts(own.into(), empty.into(), inner).map(|starts| covered(starts as u32 & open_ends, inner));
    [five, four, three, open_four, open_three, open_two].map(|points| points & empty)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Point;

    /// The cells of a `plane` that are not zero after some `moves`, each as often as its number says.
    fn marked(game: &str, moves: &str, plane: usize) -> String {
        let rules = crate::games::registry().rules(game).unwrap();
        let shape = rules.shape();
        let mut planes = vec![9.0; PLANES * shape.cells()];
        rules.position(&moves.split(' ').collect::<Vec<_>>()).unwrap().encode_hints(&mut planes);
        let numbers = planes[plane * shape.cells()..][..shape.cells()].iter().enumerate();
        let name = |cell| Point { x: cell % shape.width, y: cell / shape.width }.name();
        numbers.flat_map(|(cell, &count)| vec![name(cell); count as usize]).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_open_three_can_become_four_fours_of_which_two_are_open() {
        let moves = "d5 a1 e5 a9 f5 i1";
        assert_eq!(marked("gomoku:size=9", moves, 0), "");
        assert_eq!(marked("gomoku:size=9", moves, 1), "b5 c5 g5 h5");
        assert_eq!(marked("gomoku:size=9", moves, 3), "c5 g5");
    }

    #[test]
    fn the_edge_and_a_stone_close_a_pattern_and_the_opponent_has_the_later_planes() {
        assert_eq!(marked("gomoku:size=9", "a5 a1 b5 a9 c5", PATTERNS + 1), "d5 e5");
        assert_eq!(marked("gomoku:size=9", "a5 a1 b5 a9 c5", PATTERNS + 3), "");
        assert_eq!(marked("gomoku:size=9", "d5 c5 e5 a9 f5 a1 g5", PATTERNS), "h5");
    }

    #[test]
    fn a_double_three_counts_twice_and_is_forbidden_only_in_renju() {
        let moves = "f8 a1 g8 a15 h6 o1 h7";
        assert_eq!(marked("gomoku:size=15", moves, PATTERNS + 4).matches("h8").count(), 2);
        assert_eq!(marked("gomoku:size=15", moves, 2 * PATTERNS), "");
        assert!(marked("gomoku:rule=renju", moves, 2 * PATTERNS).contains("h8"));
    }
}
