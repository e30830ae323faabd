//! Dots and Boxes: whoever draws the fourth side of a box takes it and moves again.

use std::ops::RangeInclusive;

use super::WITHOUT_AIDS;
use crate::game::{
    Action, BuiltInModel, Forced, Game, Grid, Line, Options, Picture, Piece, Point, Shape, Side, Symmetry, Target, Turn,
};
use crate::{Error, Result, random};

const SIZES: RangeInclusive<usize> = 1..=10;
const MOST_PLAYERS: usize = 4;

/// The planes of the input that show edges, and those that show boxes. The others are alike everywhere.
const EDGE_PLANES: usize = 4;
const BOX_PLANES: usize = 3;

/// Dots and Boxes with DnBPy's edge numbers: the top row's horizontal edges from the left, then that row's vertical
/// edges, and so on. Boxes are numbered row by row.
///
/// The network's grid is that of the dots. Each dot has two actions, the edges to its right and below it, and stands
/// for the box between those. The planes are: drawn edges (two), open edges (two), open boxes with at most one, with
/// two and with three sides, the mover's lead, whether open edges and boxes together are odd in number, and ones.
/// With more players there is a lead over each of the others, and the remainder of that number among all players.
///
/// ```
/// use zerokiln_core::game::{Game, Side};
/// use zerokiln_core::games::DotsAndBoxes;
///
/// let game = DotsAndBoxes::new(1, 2)?;
/// assert_eq!(game.boxes(), [[0, 2, 3, 5], [1, 3, 4, 6]]);
/// let mut state = game.start();
/// for edge in game.boxes()[0] {
///     game.play(&mut state, game.action(edge).unwrap());
/// }
/// assert_eq!(game.edges(&state), [true, false, true, true, false, true, false]);
/// assert_eq!((state.boxes(Side::Second), state.score(Side::Second)), (vec![0], 1));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Debug)]
pub struct DotsAndBoxes {
    rows: usize,
    cols: usize,
    players: usize,
    /// The action of each edge.
    actions: Vec<Action>,
    /// The four edges of each box.
    boxes: Vec<[usize; 4]>,
}

/// A position of [`DotsAndBoxes`].
#[derive(Clone, Debug)]
pub struct DotsAndBoxesState {
    /// For each side, a bit for each edge that it has drawn.
    drawn: [[u128; 2]; MOST_PLAYERS],
    /// The edges that anybody has drawn.
    all_drawn: [u128; 2],
    /// For each side, a bit for each box that it has taken.
    taken: [u128; MOST_PLAYERS],
    open_edges: usize,
    mover: Side,
    last: Option<usize>,
    hash: u64,
}

impl DotsAndBoxesState {
    /// The numbers of the boxes that `side` has taken.
    pub fn boxes(&self, side: Side) -> Vec<usize> {
        (0..u128::BITS as usize).filter(|number| self.taken_by(side) >> number & 1 == 1).collect()
    }

    /// How many they are.
    pub fn score(&self, side: Side) -> u32 {
        self.taken_by(side).count_ones()
    }

    fn taken_by(&self, side: Side) -> u128 {
        self.taken.get(side.index()).copied().unwrap_or(0)
    }

    fn lead_over(&self, other: Side) -> i32 {
        self.score(self.mover) as i32 - self.score(other) as i32
    }

    fn drawn_by(&self, edge: usize) -> Option<Side> {
        self.drawn.iter().position(|own| has_edge(own, edge)).map(|seat| Side::ALL[seat])
    }

    fn is_open(&self, edge: usize) -> bool {
        !has_edge(&self.all_drawn, edge)
    }

    fn open_sides(&self, edges: &[usize; 4]) -> usize {
        edges.iter().filter(|&&edge| self.is_open(edge)).count()
    }
}

fn has_edge(edges: &[u128; 2], edge: usize) -> bool {
    edges[edge / 128] >> (edge % 128) & 1 == 1
}

impl DotsAndBoxes {
    /// A board of `rows` × `cols` boxes.
    ///
    /// # Errors
    /// Unless both are from 1 to 10.
    pub fn new(rows: usize, cols: usize) -> Result<Self> {
        if !SIZES.contains(&rows) || !SIZES.contains(&cols) {
            return Err(Error::input(format!("the board is {rows}×{cols}, but each side must be from 1 to 10")));
        }
        let (stride, dots) = (2 * cols + 1, (rows + 1) * (cols + 1));
        let action = |edge: usize| {
            let (row, place) = (edge / stride * (cols + 1), edge % stride);
            Action::new(if place < cols { row + place } else { dots + row + place - cols })
        };
        let tops = (0..rows * cols).map(|number| number / cols * stride + number % cols);
        Ok(Self {
            rows,
            cols,
            players: 2,
            actions: (0..rows * stride + cols).map(action).collect(),
            boxes: tops.map(|top| [top, top + cols, top + cols + 1, top + stride]).collect(),
        })
    }

    /// The game with the options `rows`, `cols` and `players` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let game = Self::new(options.number("rows", 3, SIZES)?, options.number("cols", 3, SIZES)?)?;
        Ok(Self { players: options.number("players", 2, 2..=MOST_PLAYERS)?, ..game })
    }

    /// Whether each edge has been drawn.
    pub fn edges(&self, state: &DotsAndBoxesState) -> Vec<bool> {
        (0..self.actions.len()).map(|edge| !state.is_open(edge)).collect()
    }

    /// The edges of each box: top, left, right and bottom.
    pub fn boxes(&self) -> &[[usize; 4]] {
        &self.boxes
    }

    /// The action that draws an `edge`, if the board has that edge.
    pub fn action(&self, edge: usize) -> Option<Action> {
        self.actions.get(edge).copied()
    }

    /// Where the number `index` of a pair of edge planes lies on the picture's grid, which has twice the dots' pitch.
    fn edge_point(&self, index: usize) -> Point {
        let (down, dot) = (index / self.shape().cells() % 2, index % self.shape().cells());
        Point { x: 2 * (dot % (self.cols + 1)) + 1 - down, y: 2 * (dot / (self.cols + 1)) + down }
    }

    fn edge(&self, action: Action) -> usize {
        let Point { x, y } = self.edge_point(action.index());
        (y * (2 * self.cols + 1) + x) / 2
    }

    fn open_edges(&self, state: &DotsAndBoxesState) -> impl Iterator<Item = Action> {
        self.actions.iter().enumerate().filter(|&(edge, _)| state.is_open(edge)).map(|(_, &action)| action)
    }

    fn open_boxes(&self, state: &DotsAndBoxesState) -> i32 {
        self.boxes.len() as i32 - state.taken.iter().fold(0, |all, own| all | own).count_ones() as i32
    }

    fn sides(&self) -> impl Iterator<Item = Side> + Clone {
        Side::First.onwards(self.players)
    }

    /// The mover's lead over each other side, in the order of their seats.
    fn leads(&self, state: &DotsAndBoxesState) -> impl Iterator<Item = i32> {
        state.mover.onwards(self.players).skip(1).map(|other| state.lead_over(other))
    }

    /// The sides with the most boxes.
    fn leaders(&self, state: &DotsAndBoxesState) -> impl Iterator<Item = Side> + Clone {
        let most = self.sides().map(|side| state.score(side)).max();
        self.sides().filter(move |&side| Some(state.score(side)) == most)
    }
}

impl Game for DotsAndBoxes {
    type State = DotsAndBoxesState;

    fn name(&self) -> String {
        let players = if self.players == 2 { String::new() } else { format!(",players={}", self.players) };
        format!("dots:rows={},cols={}{players}", self.rows, self.cols)
    }

    fn players(&self) -> usize {
        self.players
    }

    /// Three or four sides may share the win, which the others pay for.
    fn returns(&self, state: &DotsAndBoxesState, side: Side) -> Option<f32> {
        if self.players == 2 {
            return None;
        }
        if state.open_edges > 0 {
            return Some(0.0);
        }
        let mut leaders = self.leaders(state);
        let share = (leaders.clone().count() as f32).recip() * f32::from(leaders.any(|leader| leader == side));
        Some((share * self.players as f32 - 1.0) / (self.players - 1) as f32)
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 3
        network.blocks = 3
        network.channels = 48
        network.global_pooling_every = 0
        search.simulations = 24
        search.root_moves = 8
        search.rescale_values = false
        selfplay.opening_moves = 16 # the endgame is learned first, and the rest from it
        selfplay.round_evaluations = 16000
        train.replay_ratio = 2
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "Dots and Boxes".to_owned()
    }

    fn about(&self) -> String {
        "Take turns to join two neighbouring dots, Blue first. Whoever draws the fourth side of a box takes it and must \
         move again. The side with the most boxes wins.".to_owned()
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["dots3"]
    }

    fn shape(&self) -> Shape {
        let input_planes = EDGE_PLANES + BOX_PLANES + self.players + 1;
        Shape { height: self.rows + 1, width: self.cols + 1, input_planes, action_planes: 2, extra_actions: 0 }
    }

    fn start(&self) -> DotsAndBoxesState {
        DotsAndBoxesState {
            drawn: Default::default(),
            all_drawn: [0; 2],
            taken: Default::default(),
            open_edges: self.actions.len(),
            mover: Side::First,
            last: None,
            hash: 0,
        }
    }

    fn turn(&self, state: &DotsAndBoxesState) -> Turn {
        if state.open_edges > 0 {
            return Turn::Move(state.mover);
        }
        match self.leaders(state).collect::<Vec<_>>()[..] {
            [winner] => Turn::Won(winner),
            ref leaders if leaders.len() == self.players => Turn::Drawn,
            _ => Turn::Scored,
        }
    }

    fn legal(&self, state: &DotsAndBoxesState, actions: &mut Vec<Action>) {
        actions.extend(self.open_edges(state));
    }

    fn play(&self, state: &mut DotsAndBoxesState, action: Action) {
        let (edge, side, before) = (self.edge(action), state.mover.index(), state.taken[state.mover.index()]);
        state.drawn[side][edge / 128] |= 1 << (edge % 128);
        state.all_drawn[edge / 128] |= 1 << (edge % 128);
        (state.open_edges, state.last) = (state.open_edges - 1, Some(edge));
        state.hash ^= random::mix(edge as u64);
        let Point { x, y } = self.edge_point(action.index());
        for row in y.saturating_sub(1) / 2..self.rows.min(y / 2 + 1) {
            for number in (x.saturating_sub(1) / 2..self.cols.min(x / 2 + 1)).map(|column| row * self.cols + column) {
                state.taken[side] |= u128::from(state.open_sides(&self.boxes[number]) == 0) << number;
            }
        }
        if state.taken[side] == before {
            state.mover = state.mover.next(self.players);
        }
    }

    fn encode(&self, state: &DotsAndBoxesState, planes: &mut [f32]) {
        let dots = self.shape().cells();
        for (edge, action) in self.actions.iter().enumerate() {
            planes[2 * dots * usize::from(state.is_open(edge)) + action.index()] = 1.0;
        }
        for (edges, open) in
            self.boxes.iter().map(|edges| (edges, state.open_sides(edges))).filter(|&(_, open)| open > 0)
        {
            planes[(EDGE_PLANES + 3 - open.min(3)) * dots + self.actions[edges[0]].index()] = 1.0;
        }
        // This parity decides who has to open the first long chain.
        let parity = (state.open_edges as i32 + self.open_boxes(state)) % self.players as i32;
        let leads = self.leads(state).map(|lead| lead as f32 / (self.boxes.len() as f32).sqrt());
        let numbers = leads.chain([parity as f32, 1.0]);
        let uniform = planes.chunks_exact_mut(dots).skip(EDGE_PLANES + BOX_PLANES);
        uniform.zip(numbers).for_each(|(plane, number)| plane.fill(number));
    }

    fn action_name(&self, _: &DotsAndBoxesState, action: Action) -> String {
        self.edge(action).to_string()
    }

    fn picture(&self, state: &DotsAndBoxesState) -> Picture {
        let mut picture = Picture::new(Grid::Boxes, 2 * self.cols + 1, 2 * self.rows + 1);
        picture.columns.iter_mut().chain(&mut picture.rows).for_each(String::clear);
        picture.sides = ["Blue", "Red"];
        picture.further_sides[..2].copy_from_slice(&["Green", "Yellow"]);
        for (edge, &action) in self.actions.iter().enumerate() {
            let at @ Point { x, y } = self.edge_point(action.index());
            let ends = [Point { x: x - x % 2, y: y - y % 2 }, Point { x: x + x % 2, y: y + y % 2 }];
            match state.drawn_by(edge) {
                None => picture.targets.push(Target::at(at, action)),
                side => picture.lines.push(Line::new(ends, side)),
            }
            picture.marks.extend((state.last == Some(edge)).then_some(at));
        }
        for side in self.sides() {
            let middle = |number: usize| Point { x: 2 * (number % self.cols) + 1, y: 2 * (number / self.cols) + 1 };
            picture.pieces.extend(state.boxes(side).into_iter().map(|number| Piece::stone(middle(number), side)));
        }
        picture
    }

    fn parse_action(&self, state: &DotsAndBoxesState, text: &str) -> Result<Action> {
        match text.parse().ok().and_then(|edge| Some((edge, self.action(edge)?))) {
            Some((edge, action)) if state.is_open(edge) => Ok(action),
            Some(_) => Err(Error::input(format!("edge {text} is already drawn"))),
            None => Err(Error::input(format!("`{text}` is not an edge from 0 to {}", self.actions.len() - 1))),
        }
    }

    fn score(&self, state: &DotsAndBoxesState) -> Option<(&'static str, [i32; 2])> {
        (self.players == 2).then(|| ("boxes", Side::BOTH.map(|side| state.score(side) as i32)))
    }

    fn score_of(&self, state: &DotsAndBoxesState, side: Side) -> Option<(&'static str, i32)> {
        Some(("boxes", state.score(side) as i32))
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        let (shape, right, bottom) = (self.shape(), 2 * self.cols, 2 * self.rows);
        // A place is a kind of plane and a point of the picture.
        let place = |index: usize| {
            let (plane, Point { x, y }) = (index / shape.cells(), self.edge_point(index));
            let (kind, x, y) = if plane < EDGE_PLANES { (plane / 2, x, y) } else { (plane, x | 1, y | 1) };
            (plane < EDGE_PLANES + BOX_PLANES && x <= right && y <= bottom).then_some((kind, x, y))
        };
        let places: Vec<_> = (0..shape.inputs()).map(place).collect();
        let symmetry = |number: usize| {
            let (turns, flips) = (number % 4, number >= 4);
            let image = |(kind, x, y): (usize, usize, usize)| match (turns, if flips { right - x } else { x }) {
                (0, x) => (kind, x, y),
                (1, x) => (kind, y, right - x),
                (2, x) => (kind, right - x, bottom - y),
                (_, x) => (kind, bottom - y, x),
            };
            Symmetry::of_places(&places, &places[..shape.actions()], image, [turns > 0, flips])
        };
        (1..8).filter(|number| number % 2 == 0 || self.rows == self.cols).map(symmetry).collect()
    }

    /// A side with most of the boxes has won, though the game runs on. No move matters then, and captures are listed first.
    fn forced(&self, state: &DotsAndBoxesState, _: usize, actions: &mut Vec<Action>) -> Forced {
        let lead = state.lead_over(!state.mover);
        if lead.abs() <= self.open_boxes(state) {
            return Forced::Nothing;
        }
        let nearly_closed = self.boxes.iter().filter(|edges| state.open_sides(edges) == 1);
        let capture = nearly_closed.flatten().find(|&&edge| state.is_open(edge)).map(|&edge| self.actions[edge]);
        actions.extend(capture);
        actions.extend(self.open_edges(state).filter(|&edge| Some(edge) != capture));
        let plies = state.open_edges as u32;
        if lead > 0 { Forced::Win { plies } } else { Forced::Loss { plies } }
    }

    fn heuristic(&self, state: &DotsAndBoxesState) -> Option<i32> {
        (self.players == 2).then(|| 1000 * state.lead_over(!state.mover))
    }

    fn key(&self, state: &DotsAndBoxesState) -> Option<u64> {
        Some(state.hash ^ random::mix(self.leads(state).fold(0, |hash, lead| random::mix(hash ^ lead as u64))))
    }
}
