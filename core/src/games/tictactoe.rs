//! Tic-tac-toe. It proves nothing by its rules, so the network has to learn all of it.

use super::{WITHOUT_AIDS, bits};
use crate::Result;
use crate::game::{
    Action, BuiltInModel, Game, Grid, Line, Options, Picture, Piece, Point, Shape, Side, Symmetry, Target, Turn,
};

const SIZE: usize = 3;
const CELLS: usize = SIZE * SIZE;

/// The rows, columns and diagonals, with a bit for each cell.
const LINES: [u32; 8] = [0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124];
const BOARD: u32 = 0o777;

/// What the heuristic gives for a line with so many own marks and none of the opponent's.
const LINE_SCORES: [i32; 3] = [0, 100, 500];

/// Tic-tac-toe. Action `3 * y + x` marks column `x` of row `y`.
///
/// The network sees three planes: the mover's marks, the opponent's, and ones.
#[derive(Debug)]
#[non_exhaustive]
pub struct TicTacToe;

/// A position of [`TicTacToe`].
#[derive(Clone, Debug)]
pub struct TicTacToeState {
    marks: [u32; 2],
}

impl TicTacToeState {
    fn empty(&self) -> u32 {
        BOARD & !(self.marks[0] | self.marks[1])
    }

    fn next_side(&self) -> Side {
        Side::BOTH[(CELLS - self.empty().count_ones() as usize) % 2]
    }

    fn winning_line(&self, side: Side) -> Option<u32> {
        LINES.into_iter().find(|&line| self.marks[side.index()] & line == line)
    }

    fn merit(&self, side: Side) -> i32 {
        let open = LINES.into_iter().filter(|line| line & self.marks[(!side).index()] == 0);
        open.map(|line| LINE_SCORES[(line & self.marks[side.index()]).count_ones() as usize]).sum()
    }
}

impl TicTacToe {
    /// The game, which has no options.
    ///
    /// # Errors
    /// Never; a [`Registry`](crate::Registry) expects this signature.
    pub fn from_options(_: &mut Options) -> Result<Self> {
        Ok(Self)
    }
}

fn point(cell: u32) -> Point {
    Point { x: cell as usize % SIZE, y: cell as usize / SIZE }
}

impl Game for TicTacToe {
    type State = TicTacToeState;

    fn name(&self) -> String {
        "tictactoe".to_owned()
    }

    fn settings(&self) -> String {
        let own = "
        budget.games = 3000
        network.channels = 32
        network.global_pooling_every = 0
        search.simulations = 48
        search.root_moves = 9
        search.rescale_values = false
        selfplay.opening_moves = 6 # good play alone would never show how to answer bad play
        train.replay_ratio = 4
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn title(&self) -> String {
        "Tic-tac-toe".to_owned()
    }

    fn about(&self) -> String {
        "Take turns to mark a cell, Cross first. Whoever gets three in a row, straight or diagonal, wins.".to_owned()
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["tictactoe"]
    }

    fn shape(&self) -> Shape {
        Shape { height: SIZE, width: SIZE, input_planes: 3, action_planes: 1, extra_actions: 0 }
    }

    fn start(&self) -> TicTacToeState {
        TicTacToeState { marks: [0; 2] }
    }

    fn turn(&self, state: &TicTacToeState) -> Turn {
        match state.next_side() {
            next if state.winning_line(!next).is_some() => Turn::Won(!next),
            _ if state.empty() == 0 => Turn::Drawn,
            next => Turn::Move(next),
        }
    }

    fn legal(&self, state: &TicTacToeState, actions: &mut Vec<Action>) {
        if self.turn(state).mover().is_some() {
            actions.extend(bits(state.empty()).map(|cell| Action::new(cell as usize)));
        }
    }

    fn play(&self, state: &mut TicTacToeState, action: Action) {
        state.marks[state.next_side().index()] |= 1 << action.index();
    }

    fn encode(&self, state: &TicTacToeState, planes: &mut [f32]) {
        let side = state.next_side();
        let sets = [state.marks[side.index()], state.marks[(!side).index()], BOARD];
        for (plane, set) in planes.chunks_exact_mut(CELLS).zip(sets) {
            bits(set).for_each(|cell| plane[cell as usize] = 1.0);
        }
    }

    fn action_name(&self, _: &TicTacToeState, action: Action) -> String {
        point(action.index() as u32).name()
    }

    fn picture(&self, state: &TicTacToeState) -> Picture {
        let mut picture = Picture::new(Grid::Crosses, SIZE, SIZE);
        picture.sides = ["Cross", "Nought"];
        for side in Side::BOTH {
            picture.pieces.extend(bits(state.marks[side.index()]).map(|cell| Piece::stone(point(cell), side)));
            let ends = state.winning_line(side).map(|line| [line.trailing_zeros(), line.ilog2()].map(point));
            picture.lines.extend(ends.map(|ends| Line::new(ends, Some(side))));
        }
        if self.turn(state).mover().is_some() {
            picture.targets.extend(bits(state.empty()).map(|cell| Target::at(point(cell), Action::new(cell as usize))));
        }
        picture
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        Symmetry::of_square(self.shape())
    }

    fn heuristic(&self, state: &TicTacToeState) -> Option<i32> {
        // The mover's lines count for more, since it can complete one first.
        self.turn(state).mover().map(|mover| 3 * state.merit(mover) - state.merit(!mover))
    }

    fn key(&self, state: &TicTacToeState) -> Option<u64> {
        Some(crate::random::mix(u64::from(state.marks[0] << CELLS | state.marks[1])))
    }

    /// The empty board and each first move. After a second one, perfect play may already be lost.
    fn benchmark_openings(&self) -> Vec<Vec<Action>> {
        std::iter::once(Vec::new()).chain((0..CELLS).map(|cell| vec![Action::new(cell)])).collect()
    }

    fn match_opening_moves(&self) -> usize {
        2
    }
}
