//! Go, under the rules that programs train with and those that people play by.

mod board;
mod count;
pub(crate) mod handicap;
mod ladder;
mod legality;
mod options;
mod ruleset;
mod state;
#[cfg(test)]
mod tests;

use self::board::{Board, Points, View};
use self::ladder::Ladders;
pub use self::ruleset::GoRules;
pub use self::state::GoState;
use super::{PASS, WITHOUT_AIDS, stones};
use crate::game::{
    Action, BuiltInModel, Count, Exploration, Game, Grid, GtpDialect, KOMI_SCALE, Occasion, Picture, Piece, Point,
    Protocol, RecordFormat, SgfGame, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result, random};

/// There is no `i`, which looks too much like `j`.
const COLUMNS: &str = "abcdefghjklmnopqrst";

/// Boards from this size on have settings of their own.
const LARGE_SIZE: usize = 13;

/// What a point is worth to the heuristic.
const POINT_SCORE: f32 = 200.0;

/// Go. Two passes in a row end the game. Every stone then counts as alive, unless its rules remove dead
/// stones and the position is [settled](crate::settle).
///
/// Action `y * size + x` is a stone in column `x` of row `y` from the top, and the last action is the pass.
///
/// The network sees eleven planes: the mover's stones and the opponent's; the stones with one, two and three
/// liberties; the empty points that are illegal; the mover's area and the opponent's; ones if the opponent has just
/// passed; ones; and a tenth of the komi, which is negative for Black. Its two [hints](Game::encode_hints) are the
/// stones that die in a ladder, and the moves that begin a ladder which works.
///
/// ```
/// let rules = zerokiln_core::games::registry().rules("go:size=5,komi=0.5")?;
/// let position = rules.position(&["c3", "pass", "pass"])?;
/// assert_eq!(position.turn(), zerokiln_core::game::Turn::Won(zerokiln_core::game::Side::First));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Go {
    board: Board,
    komi: f32,
    rules: GoRules,
    /// Whether it accepts what any usual rules allow: suicide of several stones, and all that simple ko allows.
    is_lenient: bool,
    /// The stones that Black has been given, wherever they stand. It is 0 or at least 2.
    handicap: usize,
    start: GoState,
}

impl Go {
    pub(crate) fn stated_komi(&self) -> f32 {
        self.komi
    }

    pub(crate) fn rules(&self) -> GoRules {
        self.rules
    }

    pub(crate) fn handicap(&self) -> usize {
        self.handicap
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

    fn movers_view(&self, state: &GoState) -> View<'_> {
        self.view(state, state.next_side)
    }

    /// What the mover adds to its area.
    fn movers_komi(&self, state: &GoState) -> f32 {
        if state.next_side == Side::First { -self.area_komi(state) } else { self.area_komi(state) }
    }

    fn by_liberties(&self, state: &GoState) -> [Points; 4] {
        *state.by_liberties.get_or_init(|| self.movers_view(state).by_liberties())
    }

    fn chain_at(&self, state: &GoState, at: Point) -> Result<Points> {
        let name = Self::vertex(at, self.board.size).ok_or_else(|| Error::input("a dead stone is off the board"))?;
        let stone = Points::of(self.board.bit(at));
        let own = state.stones.into_iter().find(|stones| stones.meets(stone));
        let own = own.ok_or_else(|| Error::input(format!("there is no stone on {name}")))?;
        Ok(self.movers_view(state).flood(stone, own))
    }

    pub(crate) fn read_vertex(&self, text: &str) -> Result<Point> {
        let read = || {
            let (column, row) = text.split_at_checked(1).filter(|(_, row)| !row.starts_with('+'))?;
            let x = COLUMNS[..self.board.size].find(&column.to_ascii_lowercase())?;
            let row = row.parse::<usize>().ok().filter(|&row| row > 0)?;
            Some(Point { x, y: self.board.size.checked_sub(row)? })
        };
        read().ok_or_else(|| {
            let last = self.point_name(Point { x: self.board.size - 1, y: 0 });
            Error::input(format!("`{text}` is not on the board, which runs from a1 to {last} and has no column i"))
        })
    }

    fn point_name(&self, at: Point) -> String {
        Self::vertex(at, self.board.size).expect("the point is on the board")
    }
}

impl Game for Go {
    type State = GoState;

    fn name(&self) -> String {
        self.game_string()
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 30
        network.ownership = true # a label for each point, where the result is only one
        network.lead = true
        search.simulations = 8
        search.radius = 1 # no move into an own eye, and no pass while points have no owner
        search.score_weight = 0.5
        selfplay.opening_moves = 6
        selfplay.varied_share = 0.8
        train.replay_ratio = 1.5 # the hundred positions of a game share one result
        ";
        let on_small_board = "
        replay.td_lambda = 0.95 # the komi shows only in the result, which has to reach the opening
        ";
        let on_large_board = "
        network.hints = 2 # ladders reach further than the network sees
        network.history = 2
        replay.td_lambda = 0.99 # the result has further to go
        ";
        let for_board = if self.board.size < LARGE_SIZE { on_small_board } else { on_large_board };
        [own, for_board, WITHOUT_AIDS].concat()
    }

    fn exploration(&self) -> Exploration {
        Exploration { radius: 1, score_weight: 0.3, resigns: true, ..Exploration::USUAL }
    }

    fn variant(&self, occasion: Occasion) -> Option<Self> {
        self.for_occasion(occasion)
    }

    fn title(&self) -> String {
        "Go".to_owned()
    }

    fn about(&self) -> String {
        let first = if self.start.next_side == Side::First { "Black" } else { "White" };
        format!(
            "Take turns to place a stone or to pass, {first} first. Stones that touch no empty point are captured. {} \
             White adds {}.",
            self.rules.about(),
            self.komi
        )
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["go9", "go19"]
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
        self.start.clone()
    }

    fn turn(&self, state: &GoState) -> Turn {
        if state.passes < 2 { Turn::Move(state.next_side) } else { self.outcome(state) }
    }

    fn legal(&self, state: &GoState, actions: &mut Vec<Action>) {
        if state.passes < 2 {
            actions.extend(self.legal_points(state).bits().map(|bit| self.stone(bit)));
            actions.push(self.pass());
        }
    }

    fn play(&self, state: &mut GoState, action: Action) {
        if action == self.pass() {
            return state.pass();
        }
        let bit = self.board.bit_of_cell(action.index());
        state.place(bit, self.movers_view(state).with_stone(bit).after_suicide(bit));
    }

    fn encode(&self, state: &GoState, planes: &mut [f32]) {
        let view = self.movers_view(state);
        let [_, one, two, three] = self.by_liberties(state);
        let illegal = view.empty() - self.undisputed_points(state);
        let [own_area, other_area] = view.areas();
        let passed = if state.passes > 0 { self.board.all } else { Points::EMPTY };
        let sets = [view.own, view.other, one, two, three, illegal, own_area, other_area, passed, self.board.all];
        stones::encode(&self.board, &sets, planes, |bit| self.board.cell(bit));
        planes[sets.len() * self.board.cells()..].fill(self.movers_komi(state) / KOMI_SCALE);
    }

    fn hint_planes(&self) -> usize {
        2
    }

    fn encode_hints(&self, state: &GoState, planes: &mut [f32]) {
        let [_, one, two, _] = self.by_liberties(state);
        let Ladders { doomed, attacks } = Ladders::read(self.movers_view(state), one | two);
        stones::encode(&self.board, &[doomed, attacks], planes, |bit| self.board.cell(bit));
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
        if state.passes >= 2 {
            picture.count = Some(self.full_count(state));
        } else {
            picture.barred.extend(self.barred_by_ko(state).bits().map(|bit| self.board.point(bit)));
            let legal = self.legal_points(state);
            picture.targets.extend(legal.bits().map(|bit| Target::at(self.board.point(bit), self.stone(bit))));
        }
        picture
    }

    fn parse_action(&self, state: &GoState, text: &str) -> Result<Action> {
        if text.eq_ignore_ascii_case(PASS) {
            return Ok(self.pass());
        }
        let refuse = |why: &str| Err(Error::input(format!("`{text}` {why}")));
        let bit = self.board.bit(self.read_vertex(text)?);
        if self.legal_points(state).has(bit) {
            return Ok(self.stone(bit));
        }
        let view = self.movers_view(state);
        if !view.empty().has(bit) {
            return refuse("is already taken");
        }
        if !view.without_suicide(self.in_atari(state)).has(bit) {
            return refuse("would be suicide");
        }
        refuse("would repeat a position, which the ko rule forbids")
    }

    fn score(&self, state: &GoState) -> Option<(&'static str, [i32; 2])> {
        Some(("area", self.living(state).areas().map(Points::count)))
    }

    fn ownership(&self, state: &GoState, side: Side, cells: &mut [f32]) -> bool {
        let view = if side == Side::First { self.living(state) } else { self.living(state).turned() };
        stones::ownership(view.areas(), cells, |bit| self.board.cell(bit));
        true
    }

    fn komi(&self, state: &GoState) -> Option<f32> {
        Some(self.area_komi(state))
    }

    fn count(&self, state: &GoState) -> Option<Count> {
        Some(self.full_count(state))
    }

    fn played_out(&self, state: &GoState) -> Option<Self> {
        let by_area = || Self { rules: GoRules::Area, komi: self.area_komi(state), is_lenient: false, ..self.clone() };
        self.rules.removes_dead_stones().then(by_area)
    }

    fn with_mover(&self, state: &GoState, mover: Side) -> Result<GoState> {
        Ok(state.resumed(mover))
    }

    fn with_dead(&self, state: &GoState, dead: &[Point]) -> Result<GoState> {
        if !self.rules.removes_dead_stones() && !dead.is_empty() {
            return Err(Error::input(format!("under rules={} every stone counts as alive", self.rules.name())));
        }
        let mut marked = state.clone();
        marked.dead = Points::EMPTY;
        for &at in dead {
            marked.dead |= self.chain_at(state, at)?;
        }
        Ok(marked)
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        Symmetry::of_square(self.shape())
    }

    /// The lead in influence, once the mover has captured whatever is in atari.
    fn heuristic(&self, state: &GoState) -> Option<i32> {
        let view = self.movers_view(state);
        let doomed = view.other & self.in_atari(state);
        let [own, other] = View { other: view.other - doomed, ..view }.influence().map(Points::count);
        Some((POINT_SCORE * ((own - other) as f32 + self.movers_komi(state))) as i32)
    }

    /// The pass, if it makes sense, and then the stones from the middle of the board outwards.
    fn candidates(&self, state: &GoState, actions: &mut Vec<Action>) {
        let first = actions.len();
        self.nearby(state, 1, actions);
        let remoteness = |action: Action| self.board.remoteness(self.board.bit_of_cell(action.index()));
        actions[first..].sort_by_key(|&action| (action != self.pass()).then(|| remoteness(action)));
    }

    /// Distance matters little in Go, so these are the moves that make sense, whatever the radius. None fills an own
    /// eye. A pass makes sense once every point has an owner and no stone is in atari, or if every stone would be.
    fn nearby(&self, state: &GoState, _: usize, actions: &mut Vec<Action>) {
        let view = self.movers_view(state);
        let in_atari = self.in_atari(state);
        let points = self.undisputed_points(state) - view.eyes(in_atari);
        actions.extend(points.bits().map(|bit| self.stone(bit)));

        let [own_area, other_area] = view.areas();
        let is_settled = !view.own.is_empty() && own_area | other_area == self.board.all && in_atari.is_empty();
        if is_settled || points.bits().all(|bit| view.is_self_atari(bit)) {
            actions.push(self.pass());
        }
    }

    fn key(&self, state: &GoState) -> Option<u64> {
        let turn = 2 * u64::from(state.passes) + state.next_side.index() as u64;
        let komi = u64::from(self.area_komi(state).to_bits()) << 8;
        let repetitions = self.repetitions(state);
        let disputed =
            if self.is_strictest() { Points::EMPTY } else { self.legal_points(state) - self.undisputed_points(state) };
        Some(random::mix(state.hash ^ komi ^ turn) ^ stones::hash_of_both(&[repetitions, disputed]))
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
        let state = GoState::new(stones::of_pieces(&self.board, pieces)?, mover);
        match self.view(&state, mover).by_liberties()[0].first() {
            Some(bit) => Err(Error::input(format!("{} has no liberty", self.point_name(self.board.point(bit))))),
            None => Ok(state),
        }
    }
}
