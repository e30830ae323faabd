//! The tiles, and how they slide.

pub const SIZE: usize = 4;
pub const CELLS: usize = SIZE * SIZE;

/// The moves, in the order of their actions.
pub const DIRECTIONS: [&str; 4] = ["left", "right", "up", "down"];

/// For each move, the cells of each line, beginning at the edge towards which the tiles slide.
pub const LINES: [[[usize; SIZE]; SIZE]; DIRECTIONS.len()] = [
    [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]],
    [[3, 2, 1, 0], [7, 6, 5, 4], [11, 10, 9, 8], [15, 14, 13, 12]],
    [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]],
    [[12, 8, 4, 0], [13, 9, 5, 1], [14, 10, 6, 2], [15, 11, 7, 3]],
];

/// The power of two of each cell's tile, row by row, and 0 for an empty cell.
#[derive(Clone, Copy, Debug, Default)]
pub struct Board(pub [u8; CELLS]);

/// What a move makes of a board.
#[derive(Default)]
pub struct Slide {
    pub board: Board,
    pub points: u32,
    /// A bit for each cell whose tile leaves it.
    pub moved: u16,
    /// A bit for each cell whose tile merges into the one ahead.
    pub merged: u16,
}

impl Board {
    /// Whether a move in this `direction` changes anything.
    pub fn can_slide(&self, direction: usize) -> bool {
        let gives_way = |pair: &[usize]| {
            let [ahead, tile] = [pair[0], pair[1]].map(|cell| self.0[cell]);
            tile > 0 && (ahead == 0 || ahead == tile)
        };
        LINES[direction].iter().any(|line| line.windows(2).any(gives_way))
    }

    /// A tile that has just been made does not merge again in the same move.
    pub fn slide(&self, direction: usize) -> Slide {
        let mut slide = Slide::default();
        for line in LINES[direction] {
            let mut filled = 0;
            let mut may_merge = false;
            for cell in line.into_iter().filter(|&cell| self.0[cell] > 0) {
                let power = self.0[cell];
                let merges = may_merge && slide.board.0[line[filled - 1]] == power;
                filled += usize::from(!merges);
                let landing = line[filled - 1];
                slide.board.0[landing] = power + u8::from(merges);
                slide.points += u32::from(merges) << (power + 1);
                slide.moved |= u16::from(landing != cell) << cell;
                slide.merged |= u16::from(merges) << cell;
                may_merge = !merges;
            }
        }
        slide
    }

    /// A bit for each cell whose tile has an equal neighbour.
    pub fn pairs(&self) -> u16 {
        let [rows, _, columns, _] = LINES;
        let neighbours = rows.iter().chain(&columns).flat_map(|line| line.array_windows());
        let equal = neighbours.filter(|&&[cell, next]| self.0[cell] > 0 && self.0[cell] == self.0[next]);
        equal.fold(0, |pairs, [cell, next]| pairs | 1 << cell | 1 << next)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pairs_lie_along_rows_and_columns_but_not_round_an_edge() {
        let board = Board([1, 1, 2, 3, 3, 0, 2, 0, 0, 0, 4, 5, 6, 7, 8, 5]);
        assert_eq!(board.pairs(), [0, 1, 2, 6, 11, 15].into_iter().map(|cell| 1 << cell).sum::<u16>());
    }

    #[test]
    fn a_tile_merges_once_in_a_move_and_the_pair_nearest_the_edge_first() {
        for (row, expected, points) in [
            ([1, 1, 1, 1], [2, 2, 0, 0], 8),
            ([1, 1, 2, 0], [2, 2, 0, 0], 4),
            ([0, 3, 3, 3], [4, 3, 0, 0], 16),
            ([2, 0, 1, 2], [2, 1, 2, 0], 0),
        ] {
            let mut board = Board::default();
            board.0[..SIZE].copy_from_slice(&row);
            let slide = board.slide(0);
            assert_eq!((&slide.board.0[..SIZE], slide.points), (&expected[..], points));
        }
    }
}
