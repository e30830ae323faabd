//! Othello: a disc turns over the opponent's discs that it encloses, and the side with more discs wins.

use std::cmp::{Ordering, Reverse};
use std::ops::RangeInclusive;

use super::bitboard::{Bitboard, Layout};
use super::{PASS, WITHOUT_AIDS, stones};
use crate::game::{
    Action, BuiltInModel, Exploration, Game, Grid, GtpDialect, Options, Picture, Piece, Point, Protocol, RecordFormat,
    SgfGame, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result};

const SIZES: RangeInclusive<usize> = 4..=12;
const DIRECTIONS: [(isize, isize); 8] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)];

// What the heuristic gives for a corner, a disc beside an empty corner, a legal move, and a disc in the endgame.
const CORNER_SCORE: i32 = 1500;
const BESIDE_CORNER_SCORE: i32 = -400;
const MOVE_SCORE: i32 = 100;
const DISC_SCORE: i32 = 100;

/// Enough for 12×12.
const WORDS: usize = 3;

type Discs = Bitboard<WORDS>;

/// Othello. Action `y * size + x` is a disc in column `x` of row `y`. The last action is the pass, which is legal only
/// when nothing else is.
///
/// The network sees five planes: the mover's discs, the opponent's, the mover's legal moves, those that the opponent
/// would have, and ones.
#[derive(Debug)]
pub struct Othello {
    board: Layout<WORDS>,
    corners: Discs,
    /// `None` for the usual four discs with Black to move.
    start: Option<OthelloState>,
}

/// A position of [`Othello`].
#[derive(Clone, Debug)]
pub struct OthelloState {
    discs: [Discs; 2],
    /// Also once the game is over.
    next_side: Side,
    /// Where that side can put a disc.
    moves: Discs,
    turn: Turn,
    last: Option<usize>,
}

impl Othello {
    /// A board of `size` × `size` cells.
    ///
    /// # Errors
    /// Unless `size` is even, and from 4 to 12.
    pub fn new(size: usize) -> Result<Self> {
        if !SIZES.contains(&size) || !size.is_multiple_of(2) {
            return Err(Error::input(format!("`size` is {size}, but must be even and from 4 to 12")));
        }
        let board = Layout::new(size);
        let corners = board.select(|Point { x, y }| x % (size - 1) == 0 && y % (size - 1) == 0);
        Ok(Self { board, corners, start: None })
    }

    /// The game with the options `size` and `start` of a GAME string.
    ///
    /// # Errors
    /// If the size is odd or out of range, or the start is malformed.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let game = Self::new(options.number_in_steps("size", 8, SIZES, 2)?)?;
        let start = stones::start_of(options, &game, |name| Point::parse(name, game.board.size))?;
        Ok(Self { start, ..game })
    }

    fn pass(&self) -> Action {
        Action::new(self.board.cells())
    }

    fn disc(&self, bit: usize) -> Action {
        Action::new(self.board.cell(bit))
    }

    /// The `other` discs that follow any of the `starts` in one `direction` without a gap, and the cells that end them.
    fn runs(&self, starts: Discs, other: Discs, direction: (isize, isize)) -> (Discs, Discs) {
        let step = |discs| self.board.around(discs, [direction]);
        let runs = (step(starts) & other).flood(other, step);
        (runs, step(runs) - runs)
    }

    fn moves_of(&self, discs: &[Discs; 2], side: Side) -> Discs {
        let own = discs[side.index()];
        let other = discs[(!side).index()];
        let ends = DIRECTIONS.iter().map(|&direction| self.runs(own, other, direction).1);
        ends.fold(Discs::EMPTY, |all, ends| all | ends) - own - other
    }

    fn flips(&self, state: &OthelloState, bit: usize) -> Discs {
        let own = state.discs[state.next_side.index()];
        let other = state.discs[(!state.next_side).index()];
        let runs = DIRECTIONS.iter().map(|&direction| self.runs(Discs::of(bit), other, direction));
        runs.filter(|(_, end)| end.meets(own)).fold(Discs::EMPTY, |all, (run, _)| all | run)
    }

    fn with_discs(&self, discs: [Discs; 2], next_side: Side, last: Option<usize>) -> OthelloState {
        let moves = self.moves_of(&discs, next_side);
        let is_over = moves.is_empty() && self.moves_of(&discs, !next_side).is_empty();
        let turn = match discs[0].count().cmp(&discs[1].count()) {
            _ if !is_over => Turn::Move(next_side),
            Ordering::Greater => Turn::Won(Side::First),
            Ordering::Less => Turn::Won(Side::Second),
            Ordering::Equal => Turn::Drawn,
        };
        OthelloState { discs, next_side, moves, turn, last }
    }

    /// Corners and mobility count. Discs count only in the last sixth of the game.
    fn merit(&self, state: &OthelloState, side: Side) -> i32 {
        let own = state.discs[side.index()];
        let empty = self.board.all - state.discs[0] - state.discs[1];
        let beside_corners = self.board.around(self.corners & empty, DIRECTIONS);
        let is_endgame = 6 * empty.count() < self.board.all.count();
        CORNER_SCORE * (own & self.corners).count()
            + BESIDE_CORNER_SCORE * (own & beside_corners).count()
            + MOVE_SCORE * self.moves_of(&state.discs, side).count()
            + DISC_SCORE * own.count() * i32::from(is_endgame)
    }
}

impl Game for Othello {
    type State = OthelloState;

    fn name(&self) -> String {
        let start = self.start.as_ref().map(|start| stones::start_suffix(&self.board, &start.discs, start.next_side));
        format!("othello:size={}{}", self.board.size, start.unwrap_or_default())
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 10
        network.ownership = true
        network.score = true
        search.simulations = 8
        selfplay.opening_moves = 10
        train.replay_ratio = 2
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "Othello".to_owned()
    }

    fn about(&self) -> String {
        "Take turns to place a disc, Black first. It must enclose a row of the opponent's discs, which then turn over. \
         Pass if you have no such move. When neither side has one, the side with more discs wins."
            .to_owned()
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["othello"]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::Sgf(SgfGame::Othello), RecordFormat::Ggf, RecordFormat::Obf, RecordFormat::WthorPgn]
    }

    fn protocol(&self) -> Protocol {
        Protocol::Gtp(GtpDialect::Othello)
    }

    fn shape(&self) -> Shape {
        Shape { height: self.board.size, width: self.board.size, input_planes: 5, action_planes: 1, extra_actions: 1 }
    }

    fn start(&self) -> OthelloState {
        if let Some(start) = &self.start {
            return start.clone();
        }
        let middle = self.board.size / 2 - 1..=self.board.size / 2;
        let centre = self.board.select(|at| middle.contains(&at.x) && middle.contains(&at.y));
        let white = centre & self.board.select(|at| at.x == at.y);
        self.with_discs([centre - white, white], Side::First, None)
    }

    fn turn(&self, state: &OthelloState) -> Turn {
        state.turn
    }

    fn legal(&self, state: &OthelloState, actions: &mut Vec<Action>) {
        actions.extend(state.moves.bits().map(|bit| self.disc(bit)));
        if state.moves.is_empty() && state.turn.mover().is_some() {
            actions.push(self.pass());
        }
    }

    fn play(&self, state: &mut OthelloState, action: Action) {
        let side = state.next_side;
        let last = (action != self.pass()).then(|| self.board.bit_of_cell(action.index()));
        let gained = last.map_or(Discs::EMPTY, |bit| Discs::of(bit) | self.flips(state, bit));
        let mut discs = state.discs.map(|discs| discs - gained);
        discs[side.index()] |= gained;
        *state = self.with_discs(discs, !side, last);
    }

    fn encode(&self, state: &OthelloState, planes: &mut [f32]) {
        let side = state.next_side;
        let [own, other] = [side, !side].map(|side| state.discs[side.index()]);
        let sets = [own, other, state.moves, self.moves_of(&state.discs, !side), self.board.all];
        stones::encode(&self.board, &sets, planes, |bit| self.board.cell(bit));
    }

    fn action_name(&self, _: &OthelloState, action: Action) -> String {
        if action == self.pass() {
            return PASS.to_owned();
        }
        self.board.point(self.board.bit_of_cell(action.index())).name()
    }

    fn picture(&self, state: &OthelloState) -> Picture {
        let mut picture = stones::picture(Grid::Felt, &self.board, &state.discs, state.last);
        picture.targets.extend(state.moves.bits().map(|bit| Target::at(self.board.point(bit), self.disc(bit))));
        picture
    }

    fn parse_action(&self, state: &OthelloState, text: &str) -> Result<Action> {
        if text.eq_ignore_ascii_case(PASS) {
            let must_pass = state.moves.is_empty();
            return must_pass.then(|| self.pass()).ok_or_else(|| Error::input("a side that has a move may not pass"));
        }
        match self.board.bit(Point::parse(text, self.board.size)?) {
            bit if state.moves.has(bit) => Ok(self.disc(bit)),
            bit if (state.discs[0] | state.discs[1]).has(bit) => {
                Err(Error::input(format!("`{text}` is already taken")))
            }
            _ if state.moves.is_empty() => Err(Error::input(format!("`{text}` is not legal: the only move is `pass`"))),
            _ => Err(Error::input(format!("`{text}` turns over no disc"))),
        }
    }

    fn score(&self, state: &OthelloState) -> Option<(&'static str, [i32; 2])> {
        Some(("discs", state.discs.map(Discs::count)))
    }

    fn ownership(&self, state: &OthelloState, side: Side, cells: &mut [f32]) -> bool {
        stones::ownership([side, !side].map(|side| state.discs[side.index()]), cells, |bit| self.board.cell(bit));
        true
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        Symmetry::of_square(self.shape())
    }

    fn exploration(&self) -> Exploration {
        Exploration::BY_VALUE
    }

    fn heuristic(&self, state: &OthelloState) -> Option<i32> {
        Some(self.merit(state, state.next_side) - self.merit(state, !state.next_side))
    }

    /// The corners first.
    fn candidates(&self, state: &OthelloState, actions: &mut Vec<Action>) {
        let first = actions.len();
        self.legal(state, actions);
        actions[first..].sort_by_key(|action| Reverse(self.corners.has(self.board.bit_of_cell(action.index()))));
    }

    fn key(&self, state: &OthelloState) -> Option<u64> {
        Some(stones::hash_of_both(&state.discs) ^ state.next_side.index() as u64)
    }

    /// The first moves have few choices: three moves give only 14 different games.
    fn match_opening_moves(&self) -> usize {
        6
    }

    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<OthelloState> {
        Ok(self.with_discs(stones::of_pieces(&self.board, pieces)?, mover, None))
    }
}
