//! TwixT: pegs a knight's move apart are linked, and the first side to join its two borders wins.

mod input;
mod network;

use std::ops::RangeInclusive;

use self::network::{Holes, MAX_SIZE, NO_HOLES, Network, STEPS, both, has, moved, points};
use super::{SWAP, WITHOUT_AIDS, seen_by, transposed};
use crate::game::{
    Action, BuiltInModel, Forced, Game, Grid, Line, Options, Picture, Piece, Point, RecordFormat, Shape, Side,
    Symmetry, Target, Turn,
};
use crate::{Error, Result, random};

const SIZES: RangeInclusive<usize> = 5..=MAX_SIZE;

/// A peg further than this from a hole, on either axis, can make no link that crosses one from that hole.
const REACH: usize = 4;

/// TwixT with automatic links. The first side joins the top row to the bottom row, the second the outer columns.
///
/// The second side sees the board transposed, so the network always plays from top to bottom. Action `y * size + x`
/// is a peg in the mover's frame, and the last action is the swap.
#[derive(Debug)]
pub struct Twixt {
    size: usize,
    swap: bool,
    cross: bool,
}

/// A position of [`Twixt`].
#[derive(Clone, Debug)]
pub struct TwixtState {
    /// Each in its own side's frame.
    networks: [Network; 2],
    moves: usize,
    turn: Turn,
    /// The latest peg, on the board as people see it.
    last: Option<Point>,
    hash: u64,
}

impl TwixtState {
    fn next_side(&self) -> Side {
        Side::BOTH[self.moves % 2]
    }
}

fn distance(a: Point, b: Point) -> usize {
    a.x.abs_diff(b.x).max(a.y.abs_diff(b.y))
}

impl Twixt {
    /// A board of `size` × `size` holes. With `swap` the second side may take over the first peg, and with `cross` a
    /// side's links may cross each other.
    ///
    /// # Errors
    /// Unless `size` is from 5 to 24.
    pub fn new(size: usize, swap: bool, cross: bool) -> Result<Self> {
        if !SIZES.contains(&size) {
            return Err(Error::input(format!("`size` is {size}, but must be from 5 to {MAX_SIZE}")));
        }
        Ok(Self { size, swap, cross })
    }

    /// The game with the options `size`, `swap` and `cross` of a GAME string.
    ///
    /// # Errors
    /// If an option is out of range.
    pub fn from_options(options: &mut Options) -> Result<Self> {
        let size = options.number("size", MAX_SIZE, SIZES)?;
        Self::new(size, options.switch("swap", true)?, options.switch("cross", false)?)
    }

    pub(crate) fn options(&self) -> (usize, bool, bool) {
        (self.size, self.swap, self.cross)
    }

    fn cell(&self, at: Point) -> usize {
        at.y * self.size + at.x
    }

    fn point(&self, cell: usize) -> Point {
        Point { x: cell % self.size, y: cell / self.size }
    }

    fn peg(&self, at: Point) -> Action {
        Action::new(self.cell(at))
    }

    fn swap_action(&self) -> Action {
        Action::new(self.size * self.size)
    }

    fn may_swap(&self, state: &TwixtState) -> bool {
        self.swap && state.moves == 1
    }

    /// Puts a peg of the side to move, in that side's frame.
    fn put(&self, state: &mut TwixtState, at: Point) {
        let side = state.next_side();
        let [own, other] = state.networks.get_disjoint_mut([side.index(), (!side).index()]).expect("the sides differ");
        other.usable[at.x] &= !(1 << at.y);
        let key = |at: Point| random::mix((2 * self.cell(at) + side.index()) as u64);
        state.hash ^= key(at);
        for end in own.put(at).into_iter().flatten() {
            other.obstruct([at, end].map(transposed));
            if !self.cross {
                own.obstruct([at, end]);
            }
            state.hash ^= random::mix(key(at) ^ key(end));
        }
        state.last = Some(seen_by(side, at));
        state.moves += 1;
        state.turn = if own.is_complete(self.size) {
            Turn::Won(side)
        } else if other.pegs == other.usable || !own.can_be_completed(self.size) && !other.can_be_completed(self.size) {
            Turn::Drawn
        } else {
            Turn::Move(!side)
        };
    }

    /// The empty holes, in its own frame, in which a peg would win for `side`.
    fn winning_holes(&self, state: &TwixtState, side: Side) -> Holes {
        let network = &state.networks[side.index()];
        both(&both(&network.joined_to(0), &network.joined_to(self.size - 1)), &network.empty())
    }

    /// The mover's empty holes that are at most so many `steps` from a peg on either axis, or else all of them.
    fn holes_near(&self, state: &TwixtState, steps: usize) -> impl Iterator<Item = Action> {
        let side = state.next_side();
        let [own, other] = [side, !side].map(|side| &state.networks[side.index()]);
        let mut near = NO_HOLES;
        for Point { x, y } in points(own.pegs).chain(points(other.pegs).map(transposed)) {
            let columns = (2 << (x + steps).min(MAX_SIZE)) - (1 << x.saturating_sub(steps));
            near[y.saturating_sub(steps)..(y + steps + 1).min(MAX_SIZE)].iter_mut().for_each(|row| *row |= columns);
        }
        let near = both(&near, &own.empty());
        points(if near == NO_HOLES { own.empty() } else { near }).map(|at| self.peg(at))
    }

    /// Each side's goals, and the lines from the corners along which a race to the border is decided.
    fn guides(&self) -> Vec<Line> {
        let (last, reach) = (self.size - 1, (self.size - 3) / 3);
        let mut guides = Vec::new();
        for side in Side::BOTH {
            let line =
                |ends: [(usize, usize); 2], owner| Line::new(ends.map(|(x, y)| seen_by(side, Point { x, y })), owner);
            guides.extend([0, last].map(|y| line([(1, y), (last - 1, y)], Some(side))));
            for corner in (0..4).filter(|_| reach > 1) {
                let inwards = |bit: usize, steps: usize| if corner & bit == 0 { 1 + steps } else { last - 1 - steps };
                guides.push(line([0, reach].map(|steps| (inwards(1, steps), inwards(2, 2 * steps))), None));
            }
        }
        guides
    }
}

impl Game for Twixt {
    type State = TwixtState;

    fn name(&self) -> String {
        let size = (self.size != MAX_SIZE).then(|| format!("size={}", self.size));
        let options = [size.as_deref(), (!self.swap).then_some("swap=false"), self.cross.then_some("cross=true")];
        match options.into_iter().flatten().collect::<Vec<_>>().join(",") {
            options if options.is_empty() => "twixt".to_owned(),
            options => format!("twixt:{options}"),
        }
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 4
        network.blocks = 4 # a chain of links has to be seen from edge to edge
        network.ownership = true
        search.simulations = 16
        selfplay.opening_moves = 4 # games that open with at most one move teach the swap
        train.replay_ratio = 2
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "TwixT".to_owned()
    }

    fn about(&self) -> String {
        let cross = if self.cross { "one of the opponent's" } else { "another" };
        let swap =
            if self.swap { " Instead of a first move, Black may take over Red's peg by clicking it." } else { "" };
        format!(
            "Take turns to place a peg. Your pegs are linked where they are a knight's move apart, unless the link would \
             cross {cross}. Red wins by joining top and bottom, Black by joining left and right.{swap}"
        )
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["twixt8", "twixt24"]
    }

    fn record_formats() -> Vec<RecordFormat> {
        vec![RecordFormat::T1, RecordFormat::Tsgf]
    }

    fn shape(&self) -> Shape {
        Shape { height: self.size, width: self.size, input_planes: input::PLANES, action_planes: 1, extra_actions: 1 }
    }

    fn start(&self) -> TwixtState {
        let networks = [(); 2].map(|()| Network::new(self.size));
        TwixtState { networks, moves: 0, turn: Turn::Move(Side::First), last: None, hash: 0 }
    }

    fn turn(&self, state: &TwixtState) -> Turn {
        state.turn
    }

    fn legal(&self, state: &TwixtState, actions: &mut Vec<Action>) {
        if let Turn::Move(side) = state.turn {
            points(state.networks[side.index()].empty()).for_each(|at| actions.push(self.peg(at)));
            actions.extend(self.may_swap(state).then(|| self.swap_action()));
        }
    }

    fn play(&self, state: &mut TwixtState, action: Action) {
        match state.last.filter(|_| action == self.swap_action()) {
            // The peg keeps its place in its owner's frame, which transposes it on the board.
            Some(peg) => {
                *state = TwixtState { moves: 1, ..self.start() };
                self.put(state, peg);
            }
            None => self.put(state, self.point(action.index())),
        }
    }

    fn encode(&self, state: &TwixtState, planes: &mut [f32]) {
        input::encode(self, state, planes);
    }

    fn action_name(&self, state: &TwixtState, action: Action) -> String {
        if action == self.swap_action() {
            return SWAP.to_owned();
        }
        seen_by(state.next_side(), self.point(action.index())).name()
    }

    fn picture(&self, state: &TwixtState) -> Picture {
        let mut picture = Picture::new(Grid::Dots, self.size, self.size);
        (picture.sides, picture.guides) = (["Red", "Black"], self.guides());
        picture
            .barred
            .extend((0..4).map(|corner| Point { x: corner % 2 * (self.size - 1), y: corner / 2 * (self.size - 1) }));
        for (side, network) in Side::BOTH.into_iter().zip(&state.networks) {
            picture.pieces.extend(points(network.pegs).map(|at| Piece::stone(seen_by(side, at), side)));
            for ((dx, dy), tops) in STEPS.into_iter().zip(network.links) {
                let ends = points(tops).filter_map(|top| Some([top, moved(top, dx, dy as i32)?]));
                picture.lines.extend(ends.map(|ends| Line::new(ends.map(|at| seen_by(side, at)), Some(side))));
            }
        }
        picture.marks.extend(state.last);
        if let Turn::Move(side) = state.turn {
            let holes = points(state.networks[side.index()].empty());
            picture.targets.extend(holes.map(|at| Target::at(seen_by(side, at), self.peg(at))));
            picture
                .targets
                .extend(state.last.filter(|_| self.may_swap(state)).map(|at| Target::at(at, self.swap_action())));
        }
        picture
    }

    fn parse_action(&self, state: &TwixtState, text: &str) -> Result<Action> {
        if text.eq_ignore_ascii_case(SWAP) {
            let why = if self.swap { "only the second move can be a swap" } else { "this game has no swap rule" };
            return self.may_swap(state).then(|| self.swap_action()).ok_or_else(|| Error::input(why));
        }
        let side = state.next_side();
        match seen_by(side, Point::parse(text, self.size)?) {
            at if has(&state.networks[side.index()].empty(), at) => Ok(self.peg(at)),
            at if at.x % (self.size - 1) == 0 => Err(Error::input(format!("`{text}` is on the opponent's border"))),
            _ => Err(Error::input(format!("`{text}` is already taken"))),
        }
    }

    fn ownership(&self, state: &TwixtState, side: Side, cells: &mut [f32]) -> bool {
        input::ownership(self, state, side, cells);
        true
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        input::symmetries(self)
    }

    fn forced(&self, state: &TwixtState, _: usize, actions: &mut Vec<Action>) -> Forced {
        let (side, first) = (state.next_side(), actions.len());
        actions.extend(points(self.winning_holes(state, side)).map(|at| self.peg(at)));
        if actions.len() > first {
            return Forced::Win { plies: 1 };
        }
        let Some(threat) = points(self.winning_holes(state, !side)).next().map(transposed) else {
            return Forced::Nothing;
        };
        let holes = || points(state.networks[side.index()].empty());
        let defends = |&at: &Point| {
            let mut next = state.clone();
            self.put(&mut next, at);
            points(self.winning_holes(&next, !side)).next().is_none()
        };
        actions.extend(holes().filter(|&at| distance(at, threat) <= REACH).filter(defends).map(|at| self.peg(at)));
        if actions.len() > first {
            return Forced::Choice;
        }
        actions.extend(holes().min_by_key(|&at| distance(at, threat)).map(|at| self.peg(at)));
        Forced::Loss { plies: 2 }
    }

    /// The race: how many more pegs the opponent needs than the mover.
    fn heuristic(&self, state: &TwixtState) -> Option<i32> {
        let needed = |side: Side| state.networks[side.index()].pegs_needed(self.size).unwrap_or(2 * self.size) as i32;
        state.turn.mover().map(|mover| 1000 * (needed(!mover) - needed(mover)) + 500)
    }

    /// The holes near a peg, from the middle of the board outwards.
    fn candidates(&self, state: &TwixtState, actions: &mut Vec<Action>) {
        let first = actions.len();
        actions.extend(self.holes_near(state, REACH - 1));
        let from_middle = |place: usize| (2 * place).abs_diff(self.size - 1).pow(2);
        actions[first..]
            .sort_by_key(|action| from_middle(action.index() % self.size) + from_middle(action.index() / self.size));
    }

    /// A step is a knight's move, which reaches two holes. The swap is always near.
    fn nearby(&self, state: &TwixtState, radius: usize, actions: &mut Vec<Action>) {
        actions.extend(self.holes_near(state, 2 * radius.min(self.size)));
        actions.extend(self.may_swap(state).then(|| self.swap_action()));
    }

    fn key(&self, state: &TwixtState) -> Option<u64> {
        Some(state.hash)
    }

    /// The swap rule is what balances the game, and a second random move would skip it.
    fn match_opening_moves(&self) -> usize {
        if self.swap { 1 } else { 3 }
    }

    /// Off the borders, where a first peg is wasted.
    fn suits_opening(&self, _: &TwixtState, action: Action) -> bool {
        (1..self.size - 1).contains(&self.point(action.index()).y)
    }
}
