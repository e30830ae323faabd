//! 2048: slide the tiles so that equal ones merge, until the board is full.

mod board;
mod input;

use self::board::{Board, CELLS, DIRECTIONS, SIZE};
use super::WITHOUT_AIDS;
use crate::game::{Action, BuiltInModel, Game, Grid, Picture, Piece, Point, Shape, Side, Symmetry, Turn};
use crate::{Error, Result, random};

/// How often a new tile is a 2 and a 4, out of ten.
const NEW_TILE_WEIGHTS: [f64; 2] = [9.0, 1.0];

/// More than any game can have: the tiles of a full board add up to less than 2¹⁸, and each new one adds at least 2.
const MOST_MOVES: usize = 1 << 18;

/// The solo game 2048. It goes on past that tile, and its return is the score.
///
/// The four actions are `left`, `right`, `up` and `down`. Outcome `2 * cell` is a new 2 and the next a new 4, written as
/// `2@a1` for the top left cell.
///
/// The network sees a plane for the empty cells and one for each tile. Five more for each direction tell what a slide
/// would move, merge and pair up, and how each tile compares with the one ahead.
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
    board: Board,
    score: u32,
    /// The new tiles that chance has yet to place.
    tiles_due: u8,
    /// The cell of the newest tile.
    newest: Option<u8>,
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
        search.rescale_values = false # most differences between moves are noise, which the policy averages out
        search.value_scale = 0.03
        train.ema_steps = 400
        selfplay.games_per_thread = 32 # games are long
        replay.surprise_weight = 0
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
        Shape {
            height: SIZE,
            width: SIZE,
            input_planes: input::PLANES,
            action_planes: 0,
            extra_actions: DIRECTIONS.len(),
        }
    }

    fn max_moves(&self) -> usize {
        MOST_MOVES
    }

    fn start(&self) -> Twenty48State {
        Twenty48State { board: Board::default(), score: 0, tiles_due: 2, newest: None }
    }

    fn turn(&self, state: &Twenty48State) -> Turn {
        if state.tiles_due > 0 {
            return Turn::Chance;
        }
        let can_move =
            state.board.0.contains(&0) || (0..DIRECTIONS.len()).any(|direction| state.board.can_slide(direction));
        if can_move { Turn::Move(Side::First) } else { Turn::Scored }
    }

    fn legal(&self, state: &Twenty48State, actions: &mut Vec<Action>) {
        if state.tiles_due > 0 {
            let empty = (0..CELLS).filter(|&cell| state.board.0[cell] == 0);
            actions.extend(empty.flat_map(|cell| [2 * cell, 2 * cell + 1]).map(Action::new));
        } else {
            actions
                .extend((0..DIRECTIONS.len()).filter(|&direction| state.board.can_slide(direction)).map(Action::new));
        }
    }

    fn play(&self, state: &mut Twenty48State, action: Action) {
        if state.tiles_due > 0 {
            let (cell, power) = new_tile(action);
            state.board.0[cell] = power;
            state.newest = Some(cell as u8);
            state.tiles_due -= 1;
        } else {
            let slide = state.board.slide(action.index());
            state.board = slide.board;
            state.score += slide.points;
            state.newest = None;
            state.tiles_due = 1;
        }
    }

    fn encode(&self, state: &Twenty48State, planes: &mut [f32]) {
        input::encode(&state.board, planes);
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
        let tiles = state.board.0.iter().enumerate().filter(|&(_, &power)| power > 0);
        picture.pieces.extend(tiles.map(|(cell, power)| Piece::numbered(point(cell), Side::First, 1 << power)));
        picture.marks.extend(state.newest.map(|cell| point(cell.into())));
        picture
    }

    fn score_of(&self, state: &Twenty48State, _: Side) -> Option<(&'static str, i32)> {
        Some(("score", state.score as i32))
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        input::symmetries(self.shape())
    }

    fn key(&self, state: &Twenty48State) -> Option<u64> {
        let halves = state.board.0.as_chunks().0.iter().map(|&half| u64::from_le_bytes(half));
        Some(halves.fold(state.tiles_due.into(), |hash, half| random::mix(random::mix(hash) ^ half)))
    }
}
