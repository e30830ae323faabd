//! A game for tests that has what Gomoku lacks: an oblong board and sides that move twice.

use super::{Action, Game, Grid, Picture, Shape, Side, Symmetry, Turn};

const SHAPE: Shape = Shape { height: 2, width: 4, input_planes: 2, action_planes: 1, extra_actions: 0 };

/// Players fill the cells of four columns of two. Completing a column scores a point and keeps the turn.
#[derive(Default)]
pub struct Pairs {
    pub forgets_to_mirror_actions: bool,
}

#[derive(Clone)]
pub struct State {
    filled: [bool; 8],
    mover: Side,
    /// The mover's points minus the opponent's.
    lead: i32,
}

impl Game for Pairs {
    type State = State;

    fn name(&self) -> String {
        "pairs".to_owned()
    }

    fn shape(&self) -> Shape {
        SHAPE
    }

    fn start(&self) -> State {
        State { filled: [false; 8], mover: Side::First, lead: 0 }
    }

    fn turn(&self, state: &State) -> Turn {
        match state.lead {
            _ if state.filled.contains(&false) => Turn::Move(state.mover),
            0 => Turn::Drawn,
            1.. => Turn::Won(state.mover),
            _ => Turn::Won(!state.mover),
        }
    }

    fn legal(&self, state: &State, actions: &mut Vec<Action>) {
        actions.extend((0..8).filter(|&cell| !state.filled[cell]).map(Action::new));
    }

    fn play(&self, state: &mut State, action: Action) {
        state.filled[action.index()] = true;
        if state.filled[(action.index() + 4) % 8] {
            state.lead += 1;
        } else {
            (state.mover, state.lead) = (!state.mover, -state.lead);
        }
    }

    fn encode(&self, state: &State, planes: &mut [f32]) {
        planes[..8].copy_from_slice(&state.filled.map(f32::from));
        planes[8..].fill(state.lead as f32);
    }

    fn action_name(&self, _: &State, action: Action) -> String {
        action.index().to_string()
    }

    fn picture(&self, _: &State) -> Picture {
        Picture::new(Grid::Cells, 4, 2)
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        let mut mirror = Symmetry::of_grid(SHAPE, 0, true);
        if self.forgets_to_mirror_actions {
            mirror.actions.sort();
        }
        vec![mirror, Symmetry::of_grid(SHAPE, 2, false)]
    }

    fn heuristic(&self, state: &State) -> Option<i32> {
        Some(1000 * state.lead)
    }
}
