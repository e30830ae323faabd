//! Connect Four: discs drop down the columns, and the first four in a line win.

use std::ops::RangeInclusive;

use super::{WITHOUT_AIDS, bits};
use crate::game::{
    Action, BuiltInModel, Forced, Game, Grid, Line, Options, Picture, Piece, Point, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result, random};

const MAX_SIZE: usize = 30;
const SIZES: RangeInclusive<usize> = 1..=MAX_SIZE;

/// Empty columns on either side of the board, so that a line may be read past its edge.
const MARGIN: usize = 3;

/// A word for each column, with the bottom row as its lowest bit.
type Discs = [u32; MAX_SIZE + 2 * MARGIN];

/// Connect Four on a board of any size. An action is the cell in which the disc comes to rest.
///
/// The network sees seven planes: the mover's discs, the opponent's, the cells in which a disc would land, the empty
/// cells that complete four for the mover and for the opponent, the rows that fall to the mover when the columns are
/// filled in turn, and ones.
#[derive(Debug)]
pub struct ConnectFour {
    rows: usize,
    cols: usize,
}

/// A position of [`ConnectFour`].
#[derive(Clone, Debug)]
pub struct ConnectFourState {
    discs: [Discs; 2],
    /// For each side, the cells that would complete four, whether empty or not.
    threats: [Discs; 2],
    count: usize,
    turn: Turn,
    last: Option<Action>,
    hash: u64,
}

impl ConnectFourState {
    fn next_side(&self) -> Side {
        Side::BOTH[self.count % 2]
    }

    fn filled(&self, x: usize) -> u32 {
        self.discs[0][x + MARGIN] | self.discs[1][x + MARGIN]
    }
}

impl ConnectFour {
    /// A board of `rows` × `cols` cells.
    ///
    /// # Errors
    /// Unless both are from 1 to 30.
    pub fn new(rows: usize, cols: usize) -> Result<Self> {
        if !SIZES.contains(&rows) || !SIZES.contains(&cols) {
            return Err(Error::input(format!(
                "the board is {rows}×{cols}, but each side must be from 1 to {MAX_SIZE}"
            )));
        }
        Ok(Self { rows, cols })
    }

    /// The game with the options `rows` and `cols` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        Self::new(options.number("rows", 6, SIZES)?, options.number("cols", 7, SIZES)?)
    }

    fn cell(&self, x: usize, bit: u32) -> usize {
        (self.rows - 1 - bit as usize) * self.cols + x
    }

    fn point(&self, cell: usize) -> Point {
        Point { x: cell % self.cols, y: cell / self.cols }
    }

    fn empty(&self, state: &ConnectFourState, x: usize) -> u32 {
        ((1 << self.rows) - 1) & !state.filled(x)
    }

    /// The bit of the cell in which a disc would land, or 0 in a full column.
    fn landing(&self, state: &ConnectFourState, x: usize) -> u32 {
        self.empty(state, x) & (state.filled(x) + 1)
    }

    fn open_threats(&self, state: &ConnectFourState, side: Side, x: usize) -> u32 {
        self.empty(state, x) & state.threats[side.index()][x + MARGIN]
    }

    /// The legal moves that land on the cells which `wanted` gives for each column.
    fn moves_on(&self, state: &ConnectFourState, wanted: impl Fn(usize) -> u32) -> impl Iterator<Item = Action> {
        (0..self.cols).filter_map(move |x| {
            bits(self.landing(state, x) & wanted(x)).next().map(|bit| Action::new(self.cell(x, bit)))
        })
    }

    fn wins_of(&self, state: &ConnectFourState, side: Side) -> impl Iterator<Item = Action> {
        self.moves_on(state, move |x| self.open_threats(state, side, x))
    }

    /// The moves after which the opponent cannot win at once.
    fn safe_moves(&self, state: &ConnectFourState) -> impl Iterator<Item = Action> {
        let opponent = !state.next_side();
        let threats = self.wins_of(state, opponent).count();
        self.moves_on(state, move |x| {
            let cells = self.open_threats(state, opponent, x);
            !(cells >> 1) & [u32::MAX, cells, 0][threats.min(2)]
        })
    }

    fn winning_line(&self, state: &ConnectFourState, side: Side) -> Option<[Point; 2]> {
        let discs = &state.discs[side.index()];
        let starts = (0..self.cols).flat_map(|x| bits(discs[x + MARGIN]).map(move |bit| (x, bit)));
        starts.flat_map(|start| [(1, 0), (0, 1), (1, 1), (1, -1)].map(|step| (start, step))).find_map(
            |((x, bit), (dx, up))| {
                let disc = |steps: u32| {
                    let (x, bit) = (x + dx * steps as usize, bit.checked_add_signed(up * steps as i32)?);
                    (discs[x + MARGIN].unbounded_shr(bit) & 1 == 1).then(|| self.point(self.cell(x, bit)))
                };
                Some([disc(0)?, disc(1).and(disc(2)).and(disc(3))?])
            },
        )
    }
}

/// The cells of the middle one of seven `columns` that have three discs in a line with them.
fn completing(columns: &[u32]) -> u32 {
    let middle = columns[MARGIN];
    let along = |slope: i32| {
        let at = |dx: i32| {
            let column = columns[(MARGIN as i32 + dx) as usize];
            if dx * slope > 0 { column >> (dx * slope) } else { column << (-dx * slope) }
        };
        at(-2) & at(-1) & (at(-3) | at(1)) | at(1) & at(2) & (at(-1) | at(3))
    };
    middle << 1 & middle << 2 & middle << 3 | along(0) | along(1) | along(-1)
}

impl Game for ConnectFour {
    type State = ConnectFourState;

    fn name(&self) -> String {
        match (self.rows, self.cols) {
            (6, 7) => "connect4".to_owned(),
            (rows, cols) => format!("connect4:rows={rows},cols={cols}"),
        }
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 6
        search.simulations = 24
        search.root_moves = 7
        selfplay.opening_moves = 12
        selfplay.round_evaluations = 30000
        selfplay.cache_mb = 8
        replay.min_window = 10000
        train.batch_size = 256
        train.replay_ratio = 2
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "Connect Four".to_owned()
    }

    fn about(&self) -> String {
        "Take turns to drop a disc into a column, Red first. Whoever gets four in a row, straight or diagonal, wins."
            .to_owned()
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["connect4"]
    }

    fn shape(&self) -> Shape {
        Shape { height: self.rows, width: self.cols, input_planes: 7, action_planes: 1, extra_actions: 0 }
    }

    fn start(&self) -> ConnectFourState {
        let none = [[0; _]; 2];
        ConnectFourState { discs: none, threats: none, count: 0, turn: Turn::Move(Side::First), last: None, hash: 0 }
    }

    fn turn(&self, state: &ConnectFourState) -> Turn {
        state.turn
    }

    fn legal(&self, state: &ConnectFourState, actions: &mut Vec<Action>) {
        if state.turn.mover().is_some() {
            actions.extend(self.moves_on(state, |_| u32::MAX));
        }
    }

    fn play(&self, state: &mut ConnectFourState, action: Action) {
        let (side, x) = (state.next_side(), action.index() % self.cols);
        let landing = self.landing(state, x);
        let (discs, threats) = (&mut state.discs[side.index()], &mut state.threats[side.index()]);
        let wins = threats[x + MARGIN] & landing != 0;
        discs[x + MARGIN] |= landing;
        for x in x.saturating_sub(MARGIN)..self.cols.min(x + MARGIN + 1) {
            threats[x + MARGIN] = completing(&discs[x..=x + 2 * MARGIN]);
        }
        (state.count, state.last) = (state.count + 1, Some(action));
        state.hash ^= random::mix((2 * action.index() + side.index()) as u64);
        state.turn = match state.count {
            _ if wins => Turn::Won(side),
            count if count == self.rows * self.cols => Turn::Drawn,
            _ => Turn::Move(!side),
        };
    }

    fn encode(&self, state: &ConnectFourState, planes: &mut [f32]) {
        let (side, column) = (state.next_side(), (1 << self.rows) - 1);
        for x in 0..self.cols {
            let [own, other] = [side, !side].map(|side| state.discs[side.index()][x + MARGIN]);
            let [wins, losses] = [side, !side].map(|side| self.open_threats(state, side, x));
            let words =
                [own, other, self.landing(state, x), wins, losses, column & 0x5555_5555 << side.index(), column];
            for (plane, word) in planes.chunks_exact_mut(self.rows * self.cols).zip(words) {
                bits(word).for_each(|bit| plane[self.cell(x, bit)] = 1.0);
            }
        }
    }

    fn action_name(&self, _: &ConnectFourState, action: Action) -> String {
        (action.index() % self.cols + 1).to_string()
    }

    fn picture(&self, state: &ConnectFourState) -> Picture {
        let mut picture = Picture::new(Grid::Slots, self.cols, self.rows);
        picture.columns = (1..=self.cols).map(|column| column.to_string()).collect();
        picture.rows.fill(String::new());
        picture.sides = ["Red", "Yellow"];
        for x in 0..self.cols {
            let at = |bit| self.point(self.cell(x, bit));
            for side in Side::BOTH {
                picture
                    .pieces
                    .extend(bits(state.discs[side.index()][x + MARGIN]).map(|bit| Piece::stone(at(bit), side)));
            }
            for landing in bits(self.landing(state, x)).filter(|_| state.turn.mover().is_some()) {
                let column = bits(self.empty(state, x)).chain(bits(state.filled(x)));
                picture.targets.extend(column.map(|bit| Target::at(at(bit), Action::new(self.cell(x, landing)))));
            }
        }
        picture.marks.extend(state.last.map(|action| self.point(action.index())));
        if let Turn::Won(side) = state.turn {
            picture.lines.extend(self.winning_line(state, side).map(|ends| Line::new(ends, Some(side))));
        }
        picture
    }

    fn parse_action(&self, state: &ConnectFourState, text: &str) -> Result<Action> {
        let column = text.parse::<usize>().ok().filter(|column| (1..=self.cols).contains(column));
        let column = column.ok_or_else(|| Error::input(format!("`{text}` is not a column from 1 to {}", self.cols)))?;
        let bit = bits(self.landing(state, column - 1)).next();
        bit.map(|bit| Action::new(self.cell(column - 1, bit)))
            .ok_or_else(|| Error::input(format!("column {text} is full")))
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        vec![Symmetry::of_grid(self.shape(), 0, true)]
    }

    fn forced(&self, state: &ConnectFourState, depth: usize, actions: &mut Vec<Action>) -> Forced {
        let (side, first) = (state.next_side(), actions.len());
        actions.extend(self.wins_of(state, side));
        if actions.len() > first {
            return Forced::Win { plies: 1 };
        }
        let leaves_no_defence = |&action: &Action| {
            let mut next = state.clone();
            self.play(&mut next, action);
            next.turn != Turn::Drawn && self.safe_moves(&next).next().is_none()
        };
        if depth >= 2 {
            actions.extend(self.safe_moves(state).filter(leaves_no_defence));
            if actions.len() > first {
                return Forced::Win { plies: 3 };
            }
        }
        actions.extend(self.safe_moves(state));
        match actions.len() - first {
            0 => {
                actions.extend(self.wins_of(state, !side).chain(self.moves_on(state, |_| u32::MAX)).next());
                Forced::Loss { plies: 2 }
            }
            safe if safe < self.moves_on(state, |_| u32::MAX).count() => Forced::Choice,
            _ => {
                actions.truncate(first);
                Forced::Nothing
            }
        }
    }

    /// Discs count by how near the middle they are, and cells that would complete four count for much more.
    fn heuristic(&self, state: &ConnectFourState) -> Option<i32> {
        let mover = state.turn.mover()?;
        let sum = |side: Side| {
            let column = |x: usize| {
                let (discs, threats) = (state.discs[side.index()][x + MARGIN], self.open_threats(state, side, x));
                50 * x.min(self.cols - 1 - x).min(MARGIN) as u32 * discs.count_ones() + 600 * threats.count_ones()
            };
            (0..self.cols).map(column).sum::<u32>() as i32
        };
        Some(sum(mover) - sum(!mover) + self.wins_of(state, mover).next().map_or(0, |_| 50_000))
    }

    fn candidates(&self, state: &ConnectFourState, actions: &mut Vec<Action>) {
        let first = actions.len();
        self.legal(state, actions);
        actions[first..].sort_by_key(|action| (2 * (action.index() % self.cols)).abs_diff(self.cols - 1));
    }

    fn key(&self, state: &ConnectFourState) -> Option<u64> {
        Some(state.hash)
    }
}
