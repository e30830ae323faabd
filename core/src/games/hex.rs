//! Hex: the first side to join its two edges with a chain of stones wins.

use std::ops::RangeInclusive;

use super::bitboard::{Bitboard, Layout};
use super::{SWAP, WITHOUT_AIDS, seen_by, stones};
use crate::game::{
    Action, BuiltInModel, Forced, Game, Grid, GtpDialect, Line, Options, Picture, Piece, Point, Protocol, RecordFormat,
    SgfGame, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result};

const SIZES: RangeInclusive<usize> = 3..=19;
const NEIGHBOURS: [(isize, isize); 6] = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)];
const PLANES: usize = 8;

/// The plane that each plane becomes when the board is turned by half, which exchanges each side's edges.
const TURNED_PLANES: [usize; PLANES] = [0, 1, 3, 2, 5, 4, 6, 7];

/// Enough for 19×19.
const WORDS: usize = 6;

type Cells = Bitboard<WORDS>;

/// Hex. Black joins the top row to the bottom row, and White the outer columns.
///
/// White sees the board transposed, so the network always plays from top to bottom. Action `y * size + x` is a stone
/// in the mover's frame, and the last action is the swap.
///
/// The network sees eight planes: the mover's stones and the opponent's; the mover's that are joined to the top and to
/// the bottom; the opponent's that are joined to the left and to the right; ones if the swap is legal; and ones.
#[derive(Debug)]
pub struct Hex {
    board: Layout<WORDS>,
    swap: bool,
    /// Each side's two.
    edges: [[Cells; 2]; 2],
    /// `None` for the empty board with Black to move.
    start: Option<HexState>,
}

/// A position of [`Hex`].
#[derive(Clone, Debug)]
pub struct HexState {
    stones: [Cells; 2],
    /// For each side and each of its edges, the stones that are joined to that edge.
    joined: [[Cells; 2]; 2],
    /// Also once the game is over.
    next_side: Side,
    last: Option<usize>,
}

impl HexState {
    const EMPTY: Self =
        Self { stones: [Cells::EMPTY; 2], joined: [[Cells::EMPTY; 2]; 2], next_side: Side::First, last: None };
}

impl Hex {
    /// A board of `size` × `size` cells. With `swap` White may take over the first stone, mirrored.
    ///
    /// # Errors
    /// Unless `size` is from 3 to 19.
    pub fn new(size: usize, swap: bool) -> Result<Self> {
        if !SIZES.contains(&size) {
            return Err(Error::input(format!("`size` is {size}, but must be from 3 to 19")));
        }
        let board = Layout::new(size);
        let edges = Side::BOTH.map(|side| [0, size - 1].map(|row| board.select(|at| seen_by(side, at).y == row)));
        Ok(Self { board, swap, edges, start: None })
    }

    /// The game with the options `size`, `swap` and `start` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let game = Self::new(options.number("size", 11, SIZES)?, options.switch("swap", true)?)?;
        let start = stones::start_of(options, &game, |name| Point::parse(name, game.board.size))?;
        Ok(Self { start, ..game })
    }

    pub(crate) fn has_swap(&self) -> bool {
        self.swap
    }

    fn swap_action(&self) -> Action {
        Action::new(self.board.cells())
    }

    fn may_swap(&self, state: &HexState) -> bool {
        self.swap && state.next_side == Side::Second && state.stones.map(Cells::count) == [1, 0]
    }

    /// From the board as people see it to a side's frame, or back.
    fn framed(&self, side: Side, bit: usize) -> usize {
        self.board.bit(seen_by(side, self.board.point(bit)))
    }

    fn stone(&self, state: &HexState, bit: usize) -> Action {
        Action::new(self.board.cell(self.framed(state.next_side, bit)))
    }

    fn bit(&self, state: &HexState, stone: Action) -> usize {
        self.framed(state.next_side, self.board.bit_of_cell(stone.index()))
    }

    fn neighbours(&self, cells: Cells) -> Cells {
        self.board.around(cells, NEIGHBOURS)
    }

    fn empty(&self, state: &HexState) -> Cells {
        self.board.all - state.stones[0] - state.stones[1]
    }

    fn put(&self, state: &mut HexState, side: Side, cells: Cells) {
        let own = &mut state.stones[side.index()];
        *own |= cells;
        for (joined, &edge) in state.joined[side.index()].iter_mut().zip(&self.edges[side.index()]) {
            *joined = (*joined | (edge & *own)).flood(*own, |cells| self.neighbours(cells));
        }
    }

    /// The empty cells on which a side's stone would be joined to the one edge, and to the other.
    fn frontiers(&self, state: &HexState, side: Side) -> [Cells; 2] {
        let frontier = |end: usize| self.edges[side.index()][end] | self.neighbours(state.joined[side.index()][end]);
        [0, 1].map(|end| frontier(end) & self.empty(state))
    }

    fn winning_cells(&self, state: &HexState, side: Side) -> Cells {
        let [near, far] = self.frontiers(state, side);
        near & far
    }

    /// The cells after which the mover has two winning cells.
    fn forks(&self, state: &HexState) -> Cells {
        let side = state.next_side;
        let is_fork = |&bit: &usize| {
            let mut next = state.clone();
            self.put(&mut next, side, Cells::of(bit));
            self.winning_cells(&next, side).count() >= 2
        };
        let [near, far] = self.frontiers(state, side);
        (near | far).bits().filter(is_fork).collect()
    }

    /// The fewest further stones with which a side could join its edges.
    fn stones_needed(&self, state: &HexState, side: Side) -> i32 {
        let [near, far] = self.edges[side.index()];
        let mut reached = state.joined[side.index()][0];
        let mut needed = 0;
        while !reached.meets(far) && needed < self.board.all.count() {
            reached |= (near | self.neighbours(reached)) & self.empty(state);
            reached = reached.flood(state.stones[side.index()], |cells| self.neighbours(cells));
            needed += 1;
        }
        needed
    }

    /// A shortest chain of the winner's from one edge to the other.
    fn winning_chain(&self, state: &HexState, winner: Side) -> Vec<Point> {
        let own = state.stones[winner.index()];
        let [near, far] = self.edges[winner.index()];
        let grow = |&reached: &Cells| (!reached.meets(far)).then(|| reached | (self.neighbours(reached) & own));
        let waves: Vec<_> = std::iter::successors(Some(near & own), grow).collect();
        let step_back = |wanted: &mut Cells, wave: Cells| {
            let bit = (wave & *wanted).first()?;
            *wanted = self.neighbours(Cells::of(bit));
            Some(self.board.point(bit))
        };
        waves.into_iter().rev().scan(far, step_back).collect()
    }
}

impl Game for Hex {
    type State = HexState;

    fn name(&self) -> String {
        let swap = if self.swap { "" } else { ",swap=false" };
        let start = self.start.as_ref().map(|start| stones::start_suffix(&self.board, &start.stones, start.next_side));
        format!("hex:size={}{swap}{}", self.board.size, start.unwrap_or_default())
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 15
        network.first_kernel = 5 # one kernel sees every bridge from a cell
        network.ownership = true
        search.simulations = 16
        selfplay.opening_moves = 4 # games that open with at most one move teach the swap
        train.replay_ratio = 2
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "Hex".to_owned()
    }

    fn about(&self) -> String {
        let swap =
            if self.swap { " Instead of a first move, White may take over Black's stone by clicking it." } else { "" };
        format!(
            "Take turns to place a stone, Black first. Black wins by joining top and bottom with a chain of stones, \
             White by joining left and right.{swap}"
        )
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["hex11"]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::Sgf(SgfGame::Hex)]
    }

    fn protocol(&self) -> Protocol {
        Protocol::Gtp(GtpDialect::Hex)
    }

    fn shape(&self) -> Shape {
        let size = self.board.size;
        Shape { height: size, width: size, input_planes: PLANES, action_planes: 1, extra_actions: 1 }
    }

    fn start(&self) -> HexState {
        self.start.clone().unwrap_or(HexState::EMPTY)
    }

    /// A full board always has a winner.
    fn turn(&self, state: &HexState) -> Turn {
        let has_won = |side: &Side| state.joined[side.index()][0].meets(state.joined[side.index()][1]);
        Side::BOTH.into_iter().find(has_won).map_or(Turn::Move(state.next_side), Turn::Won)
    }

    fn legal(&self, state: &HexState, actions: &mut Vec<Action>) {
        if self.turn(state).mover().is_some() {
            actions.extend(self.empty(state).bits().map(|bit| self.stone(state, bit)));
            actions.extend(self.may_swap(state).then(|| self.swap_action()));
        }
    }

    fn play(&self, state: &mut HexState, action: Action) {
        let side = state.next_side;
        let bit = if action == self.swap_action() {
            let first = state.stones[0].first().expect("a swap follows a stone");
            *state = HexState::EMPTY;
            self.framed(side, first)
        } else {
            self.bit(state, action)
        };
        self.put(state, side, Cells::of(bit));
        state.last = Some(bit);
        state.next_side = !side;
    }

    fn encode(&self, state: &HexState, planes: &mut [f32]) {
        let side = state.next_side;
        let [own, other] = [side, !side].map(|side| state.stones[side.index()]);
        let [[top, bottom], [left, right]] = [side, !side].map(|side| state.joined[side.index()]);
        let swap = if self.may_swap(state) { self.board.all } else { Cells::EMPTY };
        let sets: [_; PLANES] = [own, other, top, bottom, left, right, swap, self.board.all];
        stones::encode(&self.board, &sets, planes, |bit| self.stone(state, bit).index());
    }

    fn action_name(&self, state: &HexState, action: Action) -> String {
        if action == self.swap_action() {
            return SWAP.to_owned();
        }
        self.board.point(self.bit(state, action)).name()
    }

    fn picture(&self, state: &HexState) -> Picture {
        let mut picture = stones::picture(Grid::Hexagons, &self.board, &state.stones, state.last);
        let last = self.board.size - 1;
        for side in Side::BOTH {
            let edge = |y: usize| Line::new([0, last].map(|x| seen_by(side, Point { x, y })), Some(side));
            picture.guides.extend([0, last].map(edge));
        }
        if let Turn::Won(winner) = self.turn(state) {
            let chain = self.winning_chain(state, winner);
            picture.lines.extend(chain.array_windows().map(|&ends| Line::new(ends, Some(winner))));
            return picture;
        }
        let target = |bit: usize, action: Action| Target::at(self.board.point(bit), action);
        picture.targets.extend(self.empty(state).bits().map(|bit| target(bit, self.stone(state, bit))));
        if self.may_swap(state) {
            picture.targets.extend(state.stones[0].bits().map(|bit| target(bit, self.swap_action())));
        }
        picture
    }

    fn parse_action(&self, state: &HexState, text: &str) -> Result<Action> {
        if text.eq_ignore_ascii_case(SWAP) {
            let why = if self.swap { "only the second move can be a swap" } else { "this game has no swap rule" };
            return self.may_swap(state).then(|| self.swap_action()).ok_or_else(|| Error::input(why));
        }
        match self.board.bit(Point::parse(text, self.board.size)?) {
            bit if self.empty(state).has(bit) => Ok(self.stone(state, bit)),
            _ => Err(Error::input(format!("`{text}` is already taken"))),
        }
    }

    /// The stones that are joined to an edge of their own.
    fn ownership(&self, state: &HexState, side: Side, cells: &mut [f32]) -> bool {
        let joined = [side, !side].map(|side| state.joined[side.index()][0] | state.joined[side.index()][1]);
        stones::ownership(joined, cells, |bit| self.board.cell(self.framed(side, bit)));
        true
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        let cells = self.board.cells();
        let turned = |plane: usize| (0..cells).rev().map(move |cell| plane * cells + cell);
        let inputs = TURNED_PLANES.into_iter().flat_map(turned);
        let actions = turned(0).map(Action::new).chain([self.swap_action()]);
        vec![Symmetry::new(inputs.collect(), actions.collect(), true, false)]
    }

    fn forced(&self, state: &HexState, depth: usize, actions: &mut Vec<Action>) -> Forced {
        let wins = self.winning_cells(state, state.next_side);
        let threats = self.winning_cells(state, !state.next_side);
        let (cells, forced) = match threats.count() {
            _ if !wins.is_empty() => (wins, Forced::Win { plies: 1 }),
            0 if depth >= 2 => (self.forks(state), Forced::Win { plies: 3 }),
            0 | 1 => (threats, Forced::Choice),
            _ => (threats, Forced::Loss { plies: 2 }),
        };
        actions.extend(cells.bits().map(|bit| self.stone(state, bit)));
        if cells.is_empty() { Forced::Nothing } else { forced }
    }

    /// The race: how many more stones the opponent needs than the mover.
    fn heuristic(&self, state: &HexState) -> Option<i32> {
        let [own, other] = [state.next_side, !state.next_side].map(|side| self.stones_needed(state, side));
        Some(1000 * (other - own) + 500)
    }

    /// From the middle of the board outwards. The swap ranks with the stone that it takes over.
    fn candidates(&self, state: &HexState, actions: &mut Vec<Action>) {
        let first = actions.len();
        self.legal(state, actions);
        actions[first..].sort_by_cached_key(|&action| {
            let swapped = state.stones[0].first().filter(|_| action == self.swap_action());
            self.board.remoteness(swapped.unwrap_or_else(|| self.bit(state, action)))
        });
    }

    fn key(&self, state: &HexState) -> Option<u64> {
        Some(stones::hash_of_both(&state.stones) ^ state.next_side.index() as u64)
    }

    /// The swap rule is what balances the game, and a second random move would skip it.
    fn match_opening_moves(&self) -> usize {
        if self.swap { 1 } else { 3 }
    }

    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<HexState> {
        let mut state = HexState { next_side: mover, ..HexState::EMPTY };
        for (side, cells) in Side::BOTH.into_iter().zip(stones::of_pieces(&self.board, pieces)?) {
            self.put(&mut state, side, cells);
        }
        Ok(state)
    }
}
