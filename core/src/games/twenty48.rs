//! 2048: slide the tiles so that equal ones merge, until the board is full.

use super::WITHOUT_AIDS;
use crate::game::{Action, BuiltInModel, Game, Grid, Picture, Piece, Point, Shape, Side, Symmetry, Turn};
use crate::{Error, Result, random};

const SIZE: usize = 4;
const CELLS: usize = SIZE * SIZE;

/// The moves, in the order of their actions.
const DIRECTIONS: [&str; 4] = ["left", "right", "up", "down"];

/// For each move, the cells of each line, beginning at the edge towards which the tiles slide.
const LINES: [[[usize; SIZE]; SIZE]; 4] = [
    [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]],
    [[3, 2, 1, 0], [7, 6, 5, 4], [11, 10, 9, 8], [15, 14, 13, 12]],
    [[0, 4, 8, 12], [1, 5, 9, 13], [2, 6, 10, 14], [3, 7, 11, 15]],
    [[12, 8, 4, 0], [13, 9, 5, 1], [14, 10, 6, 2], [15, 11, 7, 3]],
];

/// How often a new tile is a 2 and a 4, out of ten.
const NEW_TILE_WEIGHTS: [f64; 2] = [9.0, 1.0];

/// One plane for the empty cells and one for each tile. The last has all tiles from 16,384 on.
const TILE_PLANES: usize = 15;

/// The planes of the cells whose tile equals a neighbour's, and is half of a neighbour's.
const PAIR_PLANES: usize = 2;

/// More than any game can have: the tiles of a full board add up to less than 2¹⁸, and each new one adds at least 2.
const MOST_MOVES: usize = 1 << 18;

/// The solo game 2048. It goes on past that tile, and its return is the score.
///
/// The four actions are `left`, `right`, `up` and `down`. Outcome `2 * cell` is a new 2 and the next a new 4, written as
/// `2@a1` for the top left cell.
///
/// The network sees a plane for the empty cells and one for each tile. Two more mark the tiles that have an equal
/// neighbour, and those that have one of twice their number.
///
/// ```
/// let rules = zerokiln_core::games::registry().rules("2048")?;
/// let position = rules.position(&["2@a1", "2@d1", "left"])?;
/// assert_eq!(position.scores(), Some(("score", vec![4])));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Twenty48;

/// A position of [`Twenty48`].
#[derive(Clone, Debug)]
pub struct Twenty48State {
    /// The power of two of each cell's tile, row by row, and 0 for an empty cell.
    powers: [u8; CELLS],
    score: u32,
    /// The new tiles that chance has yet to place.
    tiles_due: u8,
    /// The cell of the newest tile.
    newest: Option<u8>,
}

impl Twenty48State {
    /// Whether a move in this `direction` changes anything.
    fn can_slide(&self, direction: usize) -> bool {
        let gives_way = |pair: &[usize]| {
            let [ahead, tile] = [pair[0], pair[1]].map(|cell| self.powers[cell]);
            tile > 0 && (ahead == 0 || ahead == tile)
        };
        LINES[direction].iter().any(|line| line.windows(2).any(gives_way))
    }

    /// A tile that has just been made does not merge again in the same move.
    fn slide(&mut self, line: [usize; SIZE]) {
        let mut slid = [0; SIZE];
        let mut count = 0;
        let mut may_merge = false;
        for power in line.map(|cell| self.powers[cell]).into_iter().filter(|&power| power > 0) {
            let merges = may_merge && slid[count - 1] == power;
            if merges {
                slid[count - 1] += 1;
                self.score += 2 << power;
            } else {
                slid[count] = power;
                count += 1;
            }
            may_merge = !merges;
        }
        line.into_iter().zip(slid).for_each(|(cell, power)| self.powers[cell] = power);
    }
}

fn point(cell: usize) -> Point {
    Point { x: cell % SIZE, y: cell / SIZE }
}

/// The cell and the power of the tile that an outcome places.
fn new_tile(outcome: Action) -> (usize, u8) {
    (outcome.index() / 2, 1 + (outcome.index() % 2) as u8)
}

impl Game for Twenty48 {
    type State = Twenty48State;

    fn name(&self) -> String {
        "2048".to_owned()
    }

    fn players(&self) -> usize {
        1
    }

    fn has_chance(&self) -> bool {
        true
    }

    fn chance_weight(&self, _: &Twenty48State, outcome: Action) -> f64 {
        NEW_TILE_WEIGHTS[outcome.index() % 2]
    }

    fn returns(&self, state: &Twenty48State, _: Side) -> Option<f32> {
        Some(state.score as f32)
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 15
        network.tower = 'dense' # every tile bears on every other
        network.policy_channels = 0
        network.value_channels = 0
        network.value_units = 64
        train.optimiser = 'adam'
        train.learning_rate = 0.003
        train.batch_size = 128
        train.replay_ratio = 3
        selfplay.games_per_thread = 32
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["2048"]
    }

    fn about(&self) -> String {
        "Slide all tiles left, right, up or down. Two equal tiles that meet become one, and its number is added to your \
         score. A new 2 or 4 appears after each move. Reach 2048, and go on until no tile can move."
            .to_owned()
    }

    fn shape(&self) -> Shape {
        let input_planes = TILE_PLANES + PAIR_PLANES;
        Shape { height: SIZE, width: SIZE, input_planes, action_planes: 0, extra_actions: DIRECTIONS.len() }
    }

    fn max_moves(&self) -> usize {
        MOST_MOVES
    }

    fn start(&self) -> Twenty48State {
        Twenty48State { powers: [0; CELLS], score: 0, tiles_due: 2, newest: None }
    }

    fn turn(&self, state: &Twenty48State) -> Turn {
        if state.tiles_due > 0 {
            return Turn::Chance;
        }
        let can_move = state.powers.contains(&0) || (0..DIRECTIONS.len()).any(|direction| state.can_slide(direction));
        if can_move { Turn::Move(Side::First) } else { Turn::Scored }
    }

    fn legal(&self, state: &Twenty48State, actions: &mut Vec<Action>) {
        if state.tiles_due > 0 {
            let empty = (0..CELLS).filter(|&cell| state.powers[cell] == 0);
            actions.extend(empty.flat_map(|cell| [2 * cell, 2 * cell + 1]).map(Action::new));
        } else {
            actions.extend((0..DIRECTIONS.len()).filter(|&direction| state.can_slide(direction)).map(Action::new));
        }
    }

    fn play(&self, state: &mut Twenty48State, action: Action) {
        if state.tiles_due > 0 {
            let (cell, power) = new_tile(action);
            state.powers[cell] = power;
            state.newest = Some(cell as u8);
            state.tiles_due -= 1;
        } else {
            LINES[action.index()].into_iter().for_each(|line| state.slide(line));
            state.newest = None;
            state.tiles_due = 1;
        }
    }

    fn encode(&self, state: &Twenty48State, planes: &mut [f32]) {
        for (cell, &power) in state.powers.iter().enumerate() {
            planes[usize::from(power).min(TILE_PLANES - 1) * CELLS + cell] = 1.0;
        }
        for pair in LINES.as_flattened().iter().flat_map(|line| line.windows(2)) {
            let [power, neighbour] = [pair[0], pair[1]].map(|cell| usize::from(state.powers[cell]));
            if power > 0 && (power..power + PAIR_PLANES).contains(&neighbour) {
                planes[(TILE_PLANES + neighbour - power) * CELLS + pair[0]] = 1.0;
            }
        }
    }

    fn action_name(&self, state: &Twenty48State, action: Action) -> String {
        if state.tiles_due == 0 {
            return DIRECTIONS[action.index()].to_owned();
        }
        let (cell, power) = new_tile(action);
        format!("{}@{}", 1 << power, point(cell).name())
    }

    fn parse_action(&self, state: &Twenty48State, text: &str) -> Result<Action> {
        let mut legal = Vec::new();
        self.legal(state, &mut legal);
        let is_direction = DIRECTIONS.iter().any(|name| name.eq_ignore_ascii_case(text));
        let why = match (state.tiles_due, is_direction) {
            (1.., _) => "is no new tile on an empty cell, such as 2@a1",
            (0, true) => "moves no tile",
            (0, false) => "is not left, right, up or down",
        };
        let found = legal.into_iter().find(|&action| self.action_name(state, action).eq_ignore_ascii_case(text));
        found.ok_or_else(|| Error::input(format!("`{text}` {why}")))
    }

    fn picture(&self, state: &Twenty48State) -> Picture {
        let mut picture = Picture::new(Grid::Tiles, SIZE, SIZE);
        picture.sides[0] = "Player";
        let tiles = state.powers.iter().enumerate().filter(|&(_, &power)| power > 0);
        picture.pieces.extend(tiles.map(|(cell, power)| Piece::numbered(point(cell), Side::First, 1 << power)));
        picture.marks.extend(state.newest.map(|cell| point(cell.into())));
        picture
    }

    fn score_of(&self, state: &Twenty48State, _: Side) -> Option<(&'static str, i32)> {
        Some(("score", state.score as i32))
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        let with_turned_moves = |symmetry: Symmetry| {
            let moved = |cell: usize| symmetry.cell(cell, CELLS);
            let turned = |lines: &[[usize; SIZE]; SIZE]| {
                let image = lines[0].map(moved);
                Action::new(LINES.iter().position(|lines| lines.contains(&image)).expect("a line turns into a line"))
            };
            let actions = LINES.iter().map(turned).collect();
            symmetry.with_actions(actions)
        };
        Symmetry::of_square(self.shape()).into_iter().map(with_turned_moves).collect()
    }

    fn key(&self, state: &Twenty48State) -> Option<u64> {
        let halves = state.powers.as_chunks().0.iter().map(|&half| u64::from_le_bytes(half));
        Some(halves.fold(state.tiles_due.into(), |hash, half| random::mix(random::mix(hash) ^ half)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_merges_once_in_a_move_and_the_pair_nearest_the_edge_first() {
        for (row, expected, score) in [
            ([1, 1, 1, 1], [2, 2, 0, 0], 8),
            ([1, 1, 2, 0], [2, 2, 0, 0], 4),
            ([0, 3, 3, 3], [4, 3, 0, 0], 16),
            ([2, 0, 1, 2], [2, 1, 2, 0], 0),
        ] {
            let mut state = Twenty48.start();
            state.powers[..SIZE].copy_from_slice(&row);
            state.slide(LINES[0][0]);
            assert_eq!((&state.powers[..SIZE], state.score), (&expected[..], score));
        }
    }
}
