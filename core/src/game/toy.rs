//! Games for tests that have what Gomoku lacks, such as an oblong board, sides that move twice and dice.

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

/// Each player in turn takes a sure step or throws for three, which succeeds two times in five. After two turns each, the
/// one that is furthest ahead wins, or each keeps its steps.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    pub players: usize,
    pub counts_steps: bool,
}

#[derive(Clone, Default)]
pub struct RaceState {
    steps: [u8; Side::ALL.len()],
    turns: usize,
    is_throwing: bool,
}

impl Game for Race {
    type State = RaceState;

    fn name(&self) -> String {
        format!("race:players={},steps={}", self.players, self.counts_steps)
    }

    fn players(&self) -> usize {
        self.players
    }

    fn has_chance(&self) -> bool {
        true
    }

    fn chance_weight(&self, _: &RaceState, outcome: Action) -> f64 {
        [3.0, 2.0][outcome.index()]
    }

    fn returns(&self, state: &RaceState, side: Side) -> Option<f32> {
        self.counts_steps.then(|| state.steps[side.index()].into())
    }

    fn shape(&self) -> Shape {
        Shape { height: 1, width: 1, input_planes: self.players + 1, action_planes: 0, extra_actions: 2 }
    }

    fn start(&self) -> RaceState {
        RaceState::default()
    }

    fn turn(&self, state: &RaceState) -> Turn {
        let most = state.steps.iter().max();
        let leaders: Vec<_> = Side::ALL.into_iter().filter(|side| Some(&state.steps[side.index()]) == most).collect();
        match leaders[..] {
            _ if state.is_throwing => Turn::Chance,
            _ if state.turns < 2 * self.players => Turn::Move(Side::ALL[state.turns % self.players]),
            _ if self.counts_steps => Turn::Scored,
            [winner] => Turn::Won(winner),
            _ => Turn::Drawn,
        }
    }

    fn legal(&self, state: &RaceState, actions: &mut Vec<Action>) {
        actions.extend((0..2).map(Action::new).filter(|_| !self.turn(state).is_over()));
    }

    fn play(&self, state: &mut RaceState, action: Action) {
        let steps = if state.is_throwing { [0, 3] } else { [1, 0] };
        state.steps[state.turns % self.players] += steps[action.index()];
        state.is_throwing = !state.is_throwing && action.index() == 1;
        state.turns += usize::from(!state.is_throwing);
    }

    fn encode(&self, state: &RaceState, planes: &mut [f32]) {
        let sides = Side::ALL[state.turns % self.players].onwards(self.players);
        planes.iter_mut().zip(sides).for_each(|(number, side)| *number = state.steps[side.index()].into());
        planes[self.players] = state.turns as f32;
    }

    fn action_name(&self, state: &RaceState, action: Action) -> String {
        let names = if state.is_throwing { ["miss", "hit"] } else { ["step", "throw"] };
        names[action.index()].to_owned()
    }
}
