//! Go with area scoring, positional superko and no suicide.

mod board;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::ops::RangeInclusive;

use self::board::{Board, Points, View};
use super::{PASS, WITHOUT_AIDS, stones};
use crate::game::{
    Action, BuiltInModel, Forced, Game, Grid, GtpDialect, Options, Picture, Piece, Point, Protocol, RecordFormat,
    SgfGame, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result, random};

const SIZES: RangeInclusive<usize> = 5..=19;
const KOMIS: RangeInclusive<f32> = -361.0..=361.0;

/// There is no `i`, which looks too much like `j`.
const COLUMNS: &str = "abcdefghjklmnopqrst";

/// The komi that the input shows as 1.
const KOMI_SCALE: f32 = 10.0;

/// What a point is worth to the heuristic.
const POINT_SCORE: f32 = 200.0;

/// Go. Two passes in a row end the game, and every stone on the board then counts as alive.
///
/// Action `y * size + x` is a stone in column `x` of row `y` from the top, and the last action is the pass.
///
/// The network sees eleven planes: the mover's stones and the opponent's; the stones with one, two and three
/// liberties; the empty points that are illegal; the mover's area and the opponent's; ones if the opponent has just
/// passed; ones; and a tenth of the komi, which is negative for Black.
///
/// ```
/// let rules = zerokiln_core::games::registry().rules("go:size=5,komi=0.5")?;
/// let position = rules.position(&["c3", "pass", "pass"])?;
/// assert_eq!(position.turn(), zerokiln_core::game::Turn::Won(zerokiln_core::game::Side::First));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Go {
    board: Board,
    komi: f32,
}

/// A position of [`Go`].
#[derive(Clone, Debug)]
pub struct GoState {
    stones: [Points; 2],
    /// Also once the game is over.
    next_side: Side,
    /// How many passes in a row have led here.
    passes: u8,
    last: Option<usize>,
    /// Of the stones.
    hash: u64,
    /// The hash of every position that the game has had, in ascending order.
    history: Vec<u64>,
    /// Where each side has ever had a stone. Only a move there can repeat a position.
    ever_held: [Points; 2],
}

impl Go {
    /// A board of `size` × `size` points, on which White gets `komi` further points.
    ///
    /// # Errors
    /// Unless `size` is from 5 to 19, and `komi` from −361 to 361.
    pub fn new(size: usize, komi: f32) -> Result<Self> {
        if !SIZES.contains(&size) {
            return Err(Error::input(format!("`size` is {size}, but must be from 5 to 19")));
        }
        if !KOMIS.contains(&komi) {
            return Err(Error::input(format!("`komi` is {komi}, but must be from -361 to 361")));
        }
        // The sum turns −0 into 0.
        Ok(Self { board: Board::new(size), komi: komi + 0.0 })
    }

    /// The game with the options `size` and `komi` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        Self::new(options.number("size", 9, SIZES)?, options.number("komi", 7.5, KOMIS)?)
    }

    pub(crate) fn komi(&self) -> f32 {
        self.komi
    }

    /// How people write a point of a board of this `size`, if it is on it.
    pub(crate) fn vertex(Point { x, y }: Point, size: usize) -> Option<String> {
        let column = COLUMNS.chars().take(size).nth(x)?;
        (y < size).then(|| format!("{column}{}", size - y))
    }

    fn pass(&self) -> Action {
        Action::new(self.board.cells())
    }

    fn stone(&self, bit: usize) -> Action {
        Action::new(self.board.cell(bit))
    }

    fn view(&self, state: &GoState, side: Side) -> View<'_> {
        View { board: &self.board, own: state.stones[side.index()], other: state.stones[(!side).index()] }
    }

    fn komi_for(&self, side: Side) -> f32 {
        if side == Side::First { -self.komi } else { self.komi }
    }

    /// How the game would end if it ended now.
    fn outcome(&self, state: &GoState) -> Turn {
        let [black, white] = self.view(state, Side::First).areas().map(Points::count);
        match ((black - white) as f32).total_cmp(&self.komi) {
            Ordering::Greater => Turn::Won(Side::First),
            Ordering::Less => Turn::Won(Side::Second),
            Ordering::Equal => Turn::Drawn,
        }
    }

    fn hash_after(state: &GoState, bit: usize, captures: Points) -> u64 {
        state.hash ^ stones::hash(Points::of(bit), state.next_side) ^ stones::hash(captures, !state.next_side)
    }

    /// The empty points on which the mover would repeat a position.
    fn repetitions(&self, state: &GoState) -> Points {
        let view = self.view(state, state.next_side);
        let repeats =
            |&bit: &usize| state.history.binary_search(&Self::hash_after(state, bit, view.captures(bit))).is_ok();
        (view.empty() & state.ever_held[state.next_side.index()]).bits().filter(repeats).collect()
    }

    fn legal_points(&self, state: &GoState, in_atari: Points) -> Points {
        self.view(state, state.next_side).without_suicide(in_atari) - self.repetitions(state)
    }

    fn in_atari(&self, state: &GoState) -> Points {
        self.view(state, state.next_side).by_liberties()[1]
    }

    fn read_vertex(&self, text: &str) -> Option<Point> {
        let (column, row) = text.split_at_checked(1).filter(|(_, row)| !row.starts_with('+'))?;
        let x = COLUMNS[..self.board.size].find(&column.to_ascii_lowercase())?;
        let row = row.parse::<usize>().ok().filter(|&row| row > 0)?;
        Some(Point { x, y: self.board.size.checked_sub(row)? })
    }

    fn point_name(&self, at: Point) -> String {
        Self::vertex(at, self.board.size).expect("the point is on the board")
    }

    fn with_stones(stones: [Points; 2], next_side: Side) -> GoState {
        let hash = stones::hash_of_both(&stones);
        GoState { stones, next_side, passes: 0, last: None, hash, history: vec![hash], ever_held: stones }
    }
}

impl Game for Go {
    type State = GoState;

    fn name(&self) -> String {
        format!("go:size={},komi={}", self.board.size, self.komi)
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 30
        network.ownership = true # a label for each point, where the result is only one
        network.score = true
        search.simulations = 8
        search.radius = 1 # no move into an own eye, and no pass while points have no owner
        selfplay.opening_moves = 6
        train.replay_ratio = 1.5 # the hundred positions of a game share one result
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "Go".to_owned()
    }

    fn about(&self) -> String {
        format!(
            "Take turns to place a stone or to pass, Black first. Stones that touch no empty point are captured, and no \
             position may come twice. After two passes, each side counts its stones and the points that they enclose; \
             White adds {}. Capture dead stones before you pass.",
            self.komi
        )
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["go9"]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::Sgf(SgfGame::Go)]
    }

    fn protocol(&self) -> Protocol {
        Protocol::Gtp(GtpDialect::Go)
    }

    fn shape(&self) -> Shape {
        Shape { height: self.board.size, width: self.board.size, input_planes: 11, action_planes: 1, extra_actions: 1 }
    }

    fn start(&self) -> GoState {
        Self::with_stones([Points::EMPTY; 2], Side::First)
    }

    fn turn(&self, state: &GoState) -> Turn {
        if state.passes < 2 { Turn::Move(state.next_side) } else { self.outcome(state) }
    }

    fn legal(&self, state: &GoState, actions: &mut Vec<Action>) {
        if state.passes < 2 {
            actions.extend(self.legal_points(state, self.in_atari(state)).bits().map(|bit| self.stone(bit)));
            actions.push(self.pass());
        }
    }

    fn play(&self, state: &mut GoState, action: Action) {
        let side = state.next_side;
        state.last = (action != self.pass()).then(|| self.board.bit_of_cell(action.index()));
        if let Some(bit) = state.last {
            let captures = self.view(state, side).captures(bit);
            state.hash = Self::hash_after(state, bit, captures);
            let place = state.history.partition_point(|&earlier| earlier < state.hash);
            state.history.insert(place, state.hash);
            state.stones[side.index()] |= Points::of(bit);
            state.ever_held[side.index()] |= Points::of(bit);
            state.stones[(!side).index()] = state.stones[(!side).index()] - captures;
            state.passes = 0;
        } else {
            state.passes += 1;
        }
        state.next_side = !side;
    }

    fn encode(&self, state: &GoState, planes: &mut [f32]) {
        let view = self.view(state, state.next_side);
        let [_, one, two, three] = view.by_liberties();
        let illegal = view.empty() - self.legal_points(state, one);
        let [own_area, other_area] = view.areas();
        let passed = if state.passes > 0 { self.board.all } else { Points::EMPTY };
        let sets = [view.own, view.other, one, two, three, illegal, own_area, other_area, passed, self.board.all];
        stones::encode(&self.board, &sets, planes, |bit| self.board.cell(bit));
        planes[sets.len() * self.board.cells()..].fill(self.komi_for(state.next_side) / KOMI_SCALE);
    }

    fn action_name(&self, _: &GoState, action: Action) -> String {
        if action == self.pass() {
            return PASS.to_owned();
        }
        self.point_name(self.board.point(self.board.bit_of_cell(action.index())))
    }

    fn picture(&self, state: &GoState) -> Picture {
        let mut picture = stones::picture(Grid::Lines, &self.board, &state.stones, state.last);
        picture.columns = COLUMNS.chars().take(self.board.size).map(String::from).collect();
        picture.rows.reverse();
        if state.passes < 2 {
            picture.barred.extend(self.repetitions(state).bits().map(|bit| self.board.point(bit)));
            let legal = self.legal_points(state, self.in_atari(state));
            picture.targets.extend(legal.bits().map(|bit| Target::at(self.board.point(bit), self.stone(bit))));
        }
        picture
    }

    fn parse_action(&self, state: &GoState, text: &str) -> Result<Action> {
        if text.eq_ignore_ascii_case(PASS) {
            return Ok(self.pass());
        }
        let refuse = |why: &str| Err(Error::input(format!("`{text}` {why}")));
        let Some(bit) = self.read_vertex(text).map(|at| self.board.bit(at)) else {
            let last = self.point_name(Point { x: self.board.size - 1, y: 0 });
            return refuse(&format!("is not on the board, which runs from a1 to {last} and has no column i"));
        };
        let view = self.view(state, state.next_side);
        if !view.empty().has(bit) {
            return refuse("is already taken");
        }
        if !view.without_suicide(self.in_atari(state)).has(bit) {
            return refuse("would be suicide");
        }
        if self.repetitions(state).has(bit) {
            return refuse("would repeat a position, which the ko rule forbids");
        }
        Ok(self.stone(bit))
    }

    fn score(&self, state: &GoState) -> Option<(&'static str, [i32; 2])> {
        Some(("area", self.view(state, Side::First).areas().map(Points::count)))
    }

    fn ownership(&self, state: &GoState, side: Side, cells: &mut [f32]) -> bool {
        stones::ownership(self.view(state, side).areas(), cells, |bit| self.board.cell(bit));
        true
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        Symmetry::of_square(self.shape())
    }

    fn forced(&self, state: &GoState, _: usize, actions: &mut Vec<Action>) -> Forced {
        if state.passes == 1 && self.outcome(state) == Turn::Won(state.next_side) {
            actions.push(self.pass());
            return Forced::Win { plies: 1 };
        }
        Forced::Nothing
    }

    /// The lead in influence, once the mover has captured whatever is in atari.
    fn heuristic(&self, state: &GoState) -> Option<i32> {
        let view = self.view(state, state.next_side);
        let doomed = view.other & self.in_atari(state);
        let [own, other] = View { other: view.other - doomed, ..view }.influence().map(Points::count);
        Some((POINT_SCORE * ((own - other) as f32 + self.komi_for(state.next_side))) as i32)
    }

    /// The pass, if it makes sense, and then the stones from the middle of the board outwards.
    fn candidates(&self, state: &GoState, actions: &mut Vec<Action>) {
        let first = actions.len();
        self.nearby(state, 1, actions);
        let remoteness = |action: Action| self.board.remoteness(self.board.bit_of_cell(action.index()));
        actions[first..].sort_by_key(|&action| (action != self.pass()).then(|| remoteness(action)));
    }

    /// Distance matters little in Go, so these are the moves that make sense, whatever the radius. None fills an own
    /// eye. A pass makes sense once every point has an owner, every stone would be in atari, or it wins.
    fn nearby(&self, state: &GoState, _: usize, actions: &mut Vec<Action>) {
        let view = self.view(state, state.next_side);
        let in_atari = self.in_atari(state);
        let points = self.legal_points(state, in_atari) - view.eyes(in_atari);
        actions.extend(points.bits().map(|bit| self.stone(bit)));

        let [own_area, other_area] = view.areas();
        let is_settled = !view.own.is_empty() && own_area | other_area == self.board.all;
        let wins = state.passes == 1 && self.outcome(state) == Turn::Won(state.next_side);
        if is_settled || wins || points.bits().all(|bit| view.is_self_atari(bit)) {
            actions.push(self.pass());
        }
    }

    fn key(&self, state: &GoState) -> Option<u64> {
        let turn = 2 * u64::from(state.passes) + state.next_side.index() as u64;
        Some(random::mix(state.hash ^ turn) ^ stones::hash(self.repetitions(state), Side::First))
    }

    /// A stone off the edge.
    fn suits_opening(&self, _: &GoState, action: Action) -> bool {
        let Point { x, y } = self.board.point(self.board.bit_of_cell(action.index()));
        [x, y].iter().all(|place| (1..self.board.size - 1).contains(place))
    }

    /// As many for either side.
    fn match_opening_moves(&self) -> usize {
        4
    }

    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<GoState> {
        let state = Self::with_stones(stones::of_pieces(&self.board, pieces)?, mover);
        match self.view(&state, mover).by_liberties()[0].first() {
            Some(bit) => Err(Error::input(format!("{} has no liberty", self.point_name(self.board.point(bit))))),
            None => Ok(state),
        }
    }
}
