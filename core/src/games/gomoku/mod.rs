//! Gomoku: the first to make an unbroken row of its stones wins.

mod baseline;
mod benchmark;
mod cells;
mod fours;
mod hints;
mod lines;
mod renju;
mod rule;
mod settings;
mod start;
#[cfg(test)]
mod tests;
mod threats;
mod windows;

use std::ops::{Range, RangeInclusive};

use self::cells::Cells;
use self::lines::{Geometry, LineSet, MAX_LINES, MAX_SIZE, Star, Stones, pack, run_through};
pub use self::rule::GomokuRule;
use self::windows::{Prospects, Windows};
use super::bits;
use crate::game::{
    Action, BuiltInModel, Chooser, Forced, Game, Grid, Line, Options, Picture, Piece, Point, Protocol, RecordFormat,
    SgfGame, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result, random};

const SIZES: RangeInclusive<usize> = 3..=MAX_SIZE;
const DEFAULT_ROW: usize = 5;

/// Gomoku. Action `y * cols + x` puts a stone in column `x` of row `y`.
///
/// The network sees three planes: the mover's stones, the opponent's, and ones, which show it the edge. Its
/// [hints](Game::encode_hints) show what a stone on each cell would make, such as a four or an open three.
///
/// ```
/// use zerokiln_core::game::{Game, Side, Turn};
/// use zerokiln_core::games::{Gomoku, GomokuRule};
///
/// let game = Gomoku::new(5, 3, GomokuRule::Freestyle)?;
/// let mut state = game.start();
/// for name in ["a1", "e5", "b2", "e4", "c3"] {
///     let action = game.parse_action(&state, name)?;
///     game.play(&mut state, action);
/// }
/// assert_eq!(game.turn(&state), Turn::Won(Side::First));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Gomoku {
    rows: usize,
    cols: usize,
    row: usize,
    rule: GomokuRule,
    geometry: Geometry,
    /// Unless that is the empty board with Black to move.
    start: Option<GomokuState>,
}

/// A position of [`Gomoku`].
#[derive(Clone, Debug)]
pub struct GomokuState {
    stones: [Stones; 2],
    /// The stones again, in the order of the actions.
    cells: [Cells; 2],
    prospects: [Prospects; 2],
    count: usize,
    turn: Turn,
    last: Option<usize>,
    /// The Zobrist hash of the stones.
    hash: u64,
}

impl GomokuState {
    /// The side to move, or the one that would be if the game went on.
    fn next_side(&self) -> Side {
        match self.turn {
            Turn::Move(side) => side,
            Turn::Won(side) => !side,
            _ => Side::BOTH[self.count % 2],
        }
    }

    fn occupied(&self, line: usize) -> u32 {
        self.stones[0][line] | self.stones[1][line]
    }
}

impl Gomoku {
    /// A board of `size` × `size` cells on which `row` stones in a line win.
    ///
    /// # Errors
    /// Unless `size` is from 3 to 21 and `row` from 2 to `size`, and 5 in renju.
    pub fn new(size: usize, row: usize, rule: GomokuRule) -> Result<Self> {
        if !SIZES.contains(&size) {
            return Err(Error::input(format!("`size` is {size}, but must be from 3 to {MAX_SIZE}")));
        }
        Self::oblong(size, size, row, rule)
    }

    /// Gomoku on a board of `rows` × `cols` cells.
    ///
    /// # Errors
    /// Unless both are from 3 to 21 and `row` from 2 to the greater, and 5 in renju.
    pub fn oblong(rows: usize, cols: usize, row: usize, rule: GomokuRule) -> Result<Self> {
        if !SIZES.contains(&rows) || !SIZES.contains(&cols) {
            return Err(Error::input(format!(
                "the board is {rows}×{cols}, but each side must be from 3 to {MAX_SIZE}"
            )));
        }
        let size = rows.max(cols);
        if !(2..=size).contains(&row) {
            return Err(Error::input(format!("`row` is {row}, but must be from 2 to the board's size, {size}")));
        }
        if rule == GomokuRule::Renju && row != DEFAULT_ROW {
            return Err(Error::input(format!("`row` is {row}, but renju is played to {DEFAULT_ROW}")));
        }
        Ok(Self { rows, cols, row, rule, geometry: Geometry::new(rows, cols), start: None })
    }

    /// The game with the options `size`, `row`, `rule`, `rows`, `cols` and `start` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let size = options.number("size", 15, SIZES)?;
        let rows = options.optional("rows", SIZES)?.unwrap_or(size);
        let cols = options.optional("cols", SIZES)?.unwrap_or(size);
        let row = options.number("row", DEFAULT_ROW, 2..=rows.max(cols))?;
        let rule = options.choice("rule", &GomokuRule::NAMED)?;
        let game = Self::oblong(rows, cols, row, rule)?;
        match options.text("start") {
            Some(text) => game.starting_from(&text).map_err(|error| error.at("`start`")),
            None => Ok(game),
        }
    }

    /// How many stones in a line win.
    pub(crate) fn row(&self) -> usize {
        self.row
    }

    pub(crate) fn rule(&self) -> GomokuRule {
        self.rule
    }

    fn empty_board(&self) -> GomokuState {
        // On an empty board every window lacks a whole row.
        let two_short = if self.row == 2 { self.geometry.all_lines() } else { LineSet::default() };
        GomokuState {
            stones: [[0; MAX_LINES]; 2],
            cells: [Cells::EMPTY; 2],
            prospects: [Prospects { two_short, ..Prospects::default() }; 2],
            count: 0,
            turn: Turn::Move(Side::First),
            last: None,
            hash: 0,
        }
    }

    fn cell(&self, at: Point) -> usize {
        at.y * self.cols + at.x
    }

    fn centre(&self) -> usize {
        self.cell(Point { x: self.cols / 2, y: self.rows / 2 })
    }

    fn point(&self, cell: usize) -> Point {
        Point { x: cell % self.cols, y: cell / self.cols }
    }

    fn empty_in_row(&self, state: &GomokuState, y: usize) -> u32 {
        self.geometry.lines[y].mask & !state.occupied(y)
    }

    fn is_empty(&self, state: &GomokuState, at: Point) -> bool {
        self.empty_in_row(state, at.y) >> at.x & 1 == 1
    }

    /// Every line with `side`'s stones and the empty cells on it.
    fn lines<'a>(&'a self, state: &'a GomokuState, side: Side) -> impl Iterator<Item = (&'a lines::Line, u32, u32)> {
        let stones = state.stones[side.index()].iter().zip(&state.stones[(!side).index()]);
        self.geometry.lines.iter().zip(stones).map(|(line, (&own, &other))| (line, own, line.mask & !(own | other)))
    }

    /// The line of this `number`, with `side`'s stones and the empty cells on it.
    fn line(&self, state: &GomokuState, side: Side, number: usize) -> (&lines::Line, u32, u32) {
        let line = &self.geometry.lines[number];
        (line, state.stones[side.index()][number], line.mask & !state.occupied(number))
    }

    /// The winning row that `side`'s stone on `bit` makes on a line with its `own` stones and the `other` side's.
    fn row_through(&self, side: Side, [own, other]: [u32; 2], bit: u32) -> Option<Range<u32>> {
        Some(run_through(own, bit)).filter(|run| self.rule.wins(side, run, other, self.row))
    }

    fn has_forbidden_points(&self, turn: Turn) -> bool {
        self.rule == GomokuRule::Renju && turn == Turn::Move(Side::First)
    }

    /// Whether the mover may not play on an empty `cell`.
    fn is_forbidden(&self, state: &GomokuState, cell: usize) -> bool {
        self.has_forbidden_points(state.turn) && renju::is_forbidden(&self.geometry, &state.stones, cell)
    }

    fn empty_cells(&self, state: &GomokuState) -> impl Iterator<Item = usize> {
        (0..self.rows).flat_map(move |y| bits(self.empty_in_row(state, y)).map(move |x| y * self.cols + x as usize))
    }

    /// Removes the forbidden points among the `actions` from the `first` on.
    fn drop_forbidden(&self, state: &GomokuState, actions: &mut Vec<Action>, first: usize) {
        if self.has_forbidden_points(state.turn) {
            actions.extract_if(first.., |action| self.is_forbidden(state, action.index())).for_each(drop);
        }
    }

    /// The ends of a winning row through `side`'s stone on `cell`.
    fn winning_row(&self, state: &GomokuState, side: Side, cell: usize) -> Option<[usize; 2]> {
        self.geometry.crossings[cell].iter().find_map(|crossing| {
            let stones = [side, !side].map(|side| state.stones[side.index()][crossing.line]);
            let run = self.row_through(side, stones, crossing.bit)?;
            Some([run.start, run.end - 1].map(|bit| self.geometry.lines[crossing.line].cells[bit as usize]))
        })
    }

    fn put(&self, state: &mut GomokuState, side: Side, cell: usize) {
        for crossing in &self.geometry.crossings[cell] {
            state.stones[side.index()][crossing.line] |= 1 << crossing.bit;
        }
        state.cells[side.index()].insert(cell);
        self.update_prospects(state, side, cell);
        state.count += 1;
        state.hash ^= random::mix((2 * cell + side.index()) as u64);
    }

    /// Brings both sides' prospects up to date after `side`'s stone on `cell`.
    fn update_prospects(&self, state: &mut GomokuState, side: Side, cell: usize) {
        let Star { lines, masks } = self.geometry.stars[cell];
        let crossings = &self.geometry.crossings[cell];
        let own = pack(crossings, &state.stones[side.index()]);
        let other = pack(crossings, &state.stones[(!side).index()]);
        let empty = masks & !(own | other);
        let windows = Windows::of(own, empty, self.row);
        if !windows.is_empty() {
            state.prospects[side.index()].update(crossings, &windows);
        }
        // The opponent can only lose windows.
        let opponent = &mut state.prospects[(!side).index()];
        if !opponent.lines().intersection(lines).is_empty() {
            opponent.update(crossings, &Windows::of(other, empty, self.row));
        }
    }

    fn turn_without_winner(&self, state: &GomokuState, next: Side) -> Turn {
        let is_stuck = state.count == self.rows * self.cols
            || self.has_forbidden_points(Turn::Move(next))
                && self.empty_cells(state).all(|cell| renju::is_forbidden(&self.geometry, &state.stones, cell));
        if is_stuck { Turn::Drawn } else { Turn::Move(next) }
    }

    fn cells_of(&self, state: &GomokuState, side: Side) -> impl Iterator<Item = usize> {
        let rows = state.stones[side.index()][..self.rows].iter().enumerate();
        rows.flat_map(move |(y, &row)| bits(row).map(move |x| y * self.cols + x as usize))
    }
}

impl Game for Gomoku {
    type State = GomokuState;

    fn name(&self) -> String {
        let board = match (self.rows, self.cols) {
            (rows, cols) if rows == cols => format!("size={rows}"),
            (rows, cols) => format!("rows={rows},cols={cols}"),
        };
        let row = if self.row == DEFAULT_ROW { String::new() } else { format!(",row={}", self.row) };
        let rule =
            if self.rule == GomokuRule::Freestyle { String::new() } else { format!(",rule={}", self.rule.name()) };
        format!("gomoku:{board}{row}{rule}{}", self.start_suffix())
    }

    fn settings(&self) -> String {
        settings::of(self.rows * self.cols, self.rule)
    }

    fn title(&self) -> String {
        "Gomoku".to_owned()
    }

    fn about(&self) -> String {
        let longer = self.rule.about();
        format!(
            "Take turns to place a stone, Black first. Whoever gets {} in a row, straight or diagonal, wins. {longer}",
            self.row
        )
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["gomoku9", "gomoku15", "gomoku15-standard", "renju"]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::Sgf(SgfGame::Gomoku), RecordFormat::Psq]
    }

    fn protocol(&self) -> Protocol {
        Protocol::Gomocup
    }

    fn shape(&self) -> Shape {
        Shape { height: self.rows, width: self.cols, input_planes: 3, action_planes: 1, extra_actions: 0 }
    }

    fn start(&self) -> GomokuState {
        self.start.clone().unwrap_or_else(|| self.empty_board())
    }

    fn turn(&self, state: &GomokuState) -> Turn {
        state.turn
    }

    fn legal(&self, state: &GomokuState, actions: &mut Vec<Action>) {
        if state.turn.mover().is_some() {
            let first = actions.len();
            cells::push_empty(&state.cells, self.rows * self.cols, actions);
            self.drop_forbidden(state, actions, first);
        }
    }

    fn play(&self, state: &mut GomokuState, action: Action) {
        let (side, cell) = (state.turn.mover().expect("no action is legal after the end"), action.index());
        let may_win = !state.prospects[side.index()].one_short.is_empty();
        self.put(state, side, cell);
        state.last = Some(cell);
        let has_won = may_win && self.winning_row(state, side, cell).is_some();
        state.turn = if has_won { Turn::Won(side) } else { self.turn_without_winner(state, !side) };
    }

    fn encode(&self, state: &GomokuState, planes: &mut [f32]) {
        self.encode_colours(state, state.next_side(), planes);
    }

    fn encode_colours(&self, state: &GomokuState, first: Side, planes: &mut [f32]) -> bool {
        let cells = self.rows * self.cols;
        state.cells[first.index()].write_plane(&mut planes[..cells]);
        state.cells[(!first).index()].write_plane(&mut planes[cells..2 * cells]);
        planes[2 * cells..].fill(if state.next_side() == first { 1.0 } else { -1.0 });
        true
    }

    fn hint_planes(&self) -> usize {
        hints::PLANES
    }

    fn encode_hints(&self, state: &GomokuState, planes: &mut [f32]) {
        hints::encode(self, state, planes);
    }

    fn action_name(&self, _: &GomokuState, action: Action) -> String {
        self.point(action.index()).name()
    }

    fn picture(&self, state: &GomokuState) -> Picture {
        let mut picture = Picture::new(Grid::Lines, self.cols, self.rows);
        picture.sides = ["Black", "White"];
        for side in Side::BOTH {
            picture.pieces.extend(self.cells_of(state, side).map(|cell| Piece::stone(self.point(cell), side)));
        }
        picture.marks.extend(state.last.map(|cell| self.point(cell)));
        if let Turn::Won(side) = state.turn {
            let row = self.cells_of(state, side).find_map(|cell| self.winning_row(state, side, cell));
            picture.lines.extend(row.map(|ends| Line::new(ends.map(|cell| self.point(cell)), Some(side))));
        }
        let forbidden = self.empty_cells(state).filter(|&cell| self.is_forbidden(state, cell));
        picture.barred.extend(forbidden.map(|cell| self.point(cell)));
        let mut legal = Vec::new();
        self.legal(state, &mut legal);
        picture.targets.extend(legal.into_iter().map(|action| Target::at(self.point(action.index()), action)));
        picture
    }

    fn parse_action(&self, state: &GomokuState, text: &str) -> Result<Action> {
        let at = Point::parse_within(text, self.cols, self.rows)?;
        let cell = self.cell(at);
        if !self.is_empty(state, at) {
            return Err(Error::input(format!("`{text}` is already taken")));
        }
        if self.is_forbidden(state, cell) {
            return Err(Error::input(format!(
                "`{text}` is forbidden to Black: it makes an overline, two fours or two threes"
            )));
        }
        Ok(Action::new(cell))
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        if self.start.is_some() {
            return Vec::new();
        }
        if self.rows == self.cols {
            return Symmetry::of_square(self.shape());
        }
        [(2, false), (0, true), (2, true)].map(|(turns, flip)| Symmetry::of_grid(self.shape(), turns, flip)).into()
    }

    fn shift(&self, action: Action, dx: i32, dy: i32) -> Option<Action> {
        self.geometry.step(action.index(), dx, dy).map(Action::new).filter(|_| self.start.is_none())
    }

    fn forced(&self, state: &GomokuState, depth: usize, actions: &mut Vec<Action>) -> Forced {
        state.turn.mover().map_or(Forced::Nothing, |mover| threats::forced(self, state, mover, depth, actions))
    }

    /// A chain of fours is cheap to follow, as each has a single answer.
    fn forced_depth(&self) -> usize {
        16
    }

    fn ownership(&self, state: &GomokuState, side: Side, cells: &mut [f32]) -> bool {
        self.cells_of(state, side).for_each(|cell| cells[cell] = 1.0);
        self.cells_of(state, !side).for_each(|cell| cells[cell] = -1.0);
        true
    }

    fn heuristic(&self, state: &GomokuState) -> Option<i32> {
        state.turn.mover().map(|mover| baseline::score(self, state, mover))
    }

    fn candidates(&self, state: &GomokuState, actions: &mut Vec<Action>) {
        baseline::candidates(self, state, actions);
    }

    /// The steps are a king's. On an empty board it is the centre.
    fn nearby(&self, state: &GomokuState, radius: usize, actions: &mut Vec<Action>) {
        let (radius, first) = (radius.min(MAX_SIZE), actions.len());
        for y in 0..self.rows {
            let rows = y.saturating_sub(radius)..self.rows.min(y + radius + 1);
            let stones = rows.fold(0, |stones, row| stones | state.occupied(row));
            let near = (0..radius).fold(stones, |near, _| near | near << 1 | near >> 1);
            actions.extend(bits(near & self.empty_in_row(state, y)).map(|x| Action::new(y * self.cols + x as usize)));
        }
        self.drop_forbidden(state, actions, first);
        match state.count {
            0 => actions.push(Action::new(self.centre())),
            _ if actions.len() == first => self.legal(state, actions),
            _ => {}
        }
    }

    fn key(&self, state: &GomokuState) -> Option<u64> {
        Some(if state.turn == Turn::Move(Side::Second) { !state.hash } else { state.hash })
    }

    /// The central 5×5 cells.
    fn suits_opening(&self, _: &GomokuState, action: Action) -> bool {
        let Point { x, y } = self.point(action.index());
        x.abs_diff(self.cols / 2) <= 2 && y.abs_diff(self.rows / 2) <= 2
    }

    fn benchmark_openings(&self) -> Vec<Vec<Action>> {
        if self.start.is_some() { Vec::new() } else { benchmark::openings(self) }
    }

    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<GomokuState> {
        let mut state = self.empty_board();
        for &Piece { at, side, .. } in pieces {
            if at.x >= self.cols || at.y >= self.rows {
                return Err(Error::input(format!("{},{} is not on the {}x{} board", at.x, at.y, self.cols, self.rows)));
            }
            if !self.is_empty(&state, at) {
                return Err(Error::input(format!("{},{} is already taken", at.x, at.y)));
            }
            self.put(&mut state, side, self.cell(at));
        }
        let has_won =
            |&side: &Side| self.cells_of(&state, side).any(|cell| self.winning_row(&state, side, cell).is_some());
        state.turn = Side::BOTH.into_iter().find(has_won).map_or(self.turn_without_winner(&state, mover), Turn::Won);
        Ok(state)
    }

    fn probe(&self, choose: &mut Chooser<'_, GomokuState>) -> Result<Vec<(&'static str, f64)>> {
        Ok(vec![("fial", benchmark::fial(self, choose)?)])
    }

    fn charted_probe(&self) -> Option<(&'static str, &'static str)> {
        Some(("fial", "stones to five in a line"))
    }
}
