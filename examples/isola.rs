//! A game of your own with the whole command line; `docs/guide/4-your-game.md` walks through this file.
//!
//! Isola: step your king to a free neighbouring cell, then burn any free cell or pass. Whoever cannot step has lost.

use std::process::ExitCode;

use zerokiln::game::{Action, Grid, Picture, Piece, Point, Shape, Side, Target, Turn};
use zerokiln::{Game, Registry};

const SIZE: usize = 5;
const CELLS: usize = SIZE * SIZE;
const DIRECTIONS: [(isize, isize); 8] = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)];

/// Actions are numbered plane by plane: a plane for each direction of a step, one for burning, and then the pass.
const BURN: usize = DIRECTIONS.len() * CELLS;
const PASS: usize = BURN + CELLS;

struct Isola;

#[derive(Clone)]
struct State {
    kings: [usize; 2],
    burnt: [bool; CELLS],
    mover: Side,
    /// Whether the mover is in the second half of its move.
    has_stepped: bool,
}

impl State {
    fn is_free(&self, cell: usize) -> bool {
        !self.burnt[cell] && !self.kings.contains(&cell)
    }

    fn steps(&self) -> impl Iterator<Item = usize> {
        let actions = (0..DIRECTIONS.len()).map(|direction| direction * CELLS + self.kings[self.mover.index()]);
        actions.filter(|&step| destination(step).is_some_and(|cell| self.is_free(cell)))
    }
}

/// The cell to which a step leads, if that is on the board.
fn destination(step: usize) -> Option<usize> {
    let (Point { x, y }, (dx, dy)) = (point(step % CELLS), DIRECTIONS[step / CELLS]);
    let (x, y) = (x.checked_add_signed(dx)?, y.checked_add_signed(dy)?);
    (x < SIZE && y < SIZE).then_some(y * SIZE + x)
}

fn point(cell: usize) -> Point {
    Point { x: cell % SIZE, y: cell / SIZE }
}

impl Game for Isola {
    type State = State;

    fn name(&self) -> String {
        "isola".to_owned()
    }

    fn shape(&self) -> Shape {
        Shape { height: SIZE, width: SIZE, input_planes: 4, action_planes: DIRECTIONS.len() + 1, extra_actions: 1 }
    }

    fn start(&self) -> State {
        State { kings: [CELLS - 3, 2], burnt: [false; CELLS], mover: Side::First, has_stepped: false }
    }

    fn turn(&self, state: &State) -> Turn {
        if state.has_stepped || state.steps().next().is_some() {
            Turn::Move(state.mover)
        } else {
            Turn::Won(!state.mover)
        }
    }

    fn legal(&self, state: &State, actions: &mut Vec<Action>) {
        if state.has_stepped {
            let burns = (0..CELLS).filter(|&cell| state.is_free(cell)).map(|cell| BURN + cell);
            actions.extend(burns.chain([PASS]).map(Action::new));
        } else {
            actions.extend(state.steps().map(Action::new));
        }
    }

    fn play(&self, state: &mut State, action: Action) {
        match action.index() {
            step @ ..BURN => state.kings[state.mover.index()] = destination(step).expect("the step is legal"),
            burn @ BURN..PASS => state.burnt[burn - BURN] = true,
            PASS.. => {}
        }
        // The turn stays with the mover until both halves are done.
        state.mover = if state.has_stepped { !state.mover } else { state.mover };
        state.has_stepped = !state.has_stepped;
    }

    fn encode(&self, state: &State, planes: &mut [f32]) {
        planes[state.kings[state.mover.index()]] = 1.0;
        planes[CELLS + state.kings[(!state.mover).index()]] = 1.0;
        (0..CELLS).for_each(|cell| planes[2 * CELLS + cell] = f32::from(state.is_free(cell)));
        planes[3 * CELLS..].fill(f32::from(state.has_stepped));
    }

    fn action_name(&self, _: &State, action: Action) -> String {
        let name = |cell: usize| format!("{}{}", char::from(b'a' + (cell % SIZE) as u8), cell / SIZE + 1);
        match action.index() {
            step @ ..BURN => name(step % CELLS) + &name(destination(step).expect("the step is legal")),
            burn @ BURN..PASS => name(burn - BURN),
            PASS.. => "pass".to_owned(),
        }
    }

    fn picture(&self, state: &State) -> Picture {
        let (mut picture, mut legal) = (Picture::new(Grid::Cells, SIZE, SIZE), Vec::new());
        picture.sides = ["White", "Black"];
        picture.pieces.extend(Side::BOTH.map(|side| Piece::of_kind(point(state.kings[side.index()]), side, 'K')));
        picture.barred.extend((0..CELLS).filter(|&cell| state.burnt[cell]).map(point));
        self.legal(state, &mut legal);
        picture.targets.extend(legal.into_iter().filter_map(|action| match action.index() {
            step @ ..BURN => Some(Target::from_to(point(step % CELLS), point(destination(step)?), action)),
            burn @ BURN..PASS => Some(Target::at(point(burn - BURN), action)),
            PASS.. => None,
        }));
        picture
    }
}

fn main() -> ExitCode {
    zerokiln::cli::run(Registry::default().with("isola", |_| Ok(Isola)))
}
