//! Backgammon: one game for one point, with no cube and no gammons.

mod board;
mod dice;
mod input;
#[cfg(test)]
mod tests;

use self::board::{BAR, Board, OFF, Step};
use self::dice::{Dice, FACES, Roll};
use super::{PASS, WITHOUT_AIDS};
use crate::game::{Action, BuiltInModel, Exploration, Game, Grid, Picture, Piece, Point, Shape, Side, Target, Turn};
use crate::{Error, Result, random};

const PASS_ACTION: usize = BAR * FACES;

/// The columns of the picture that hold the bar and the checkers borne off.
const BAR_COLUMN: usize = 6;
const OFF_COLUMN: usize = 13;

/// Far more than even random players need.
const MOST_MOVES: usize = 20_000;

/// Backgammon. Each checker's step is a move of its own, written from the mover's side as `8/5`, `bar/22` or `3/off`.
/// A side that cannot use its roll at all has the move `pass`.
///
/// A roll is written as `3-1`. In the opening roll the first die is the first side's, and the higher die begins.
///
/// Action `6 * (from - 1) + pips - 1` is a step from a point, or from the bar as 25. The last action is the pass. The
/// network sees a list of numbers: both sides' checkers as in TD-Gammon, the dice, what they can hit or cover, and the race.
///
/// ```
/// use zerokiln_core::game::Turn;
///
/// let rules = zerokiln_core::games::registry().rules("backgammon")?;
/// let position = rules.position(&["3-1", "8/5", "6/5"])?;
/// assert_eq!((position.turn(), position.outcomes().len()), (Turn::Chance, 21));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Backgammon;

/// A position of [`Backgammon`].
#[derive(Clone, Debug)]
pub struct BackgammonState {
    board: Board,
    /// The side that moves, rolls next or has won. It is `None` before the opening roll.
    mover: Option<Side>,
    /// `None` until the mover has rolled.
    dice: Option<Dice>,
    /// For each side, a bit for each place that its checkers have reached in its latest turn.
    reached: [u32; 2],
}

impl BackgammonState {
    fn side(&self) -> Side {
        self.mover.unwrap_or(Side::First)
    }

    /// Calls `list` with each legal step.
    fn legal_steps(&self, list: impl FnMut(Step)) {
        if let Some(dice) = self.dice {
            dice.legal_steps(&self.board, list);
        }
    }

    /// The board from a side's view.
    fn board_of(&self, side: Side) -> Board {
        if side == self.side() { self.board } else { self.board.turned() }
    }

    fn roll(&mut self, roll: Roll) {
        let beginner = if roll == roll.higher_first() { Side::First } else { Side::Second };
        let mover = *self.mover.get_or_insert(beginner);
        self.dice = Some(Dice::new(roll));
        self.reached[mover.index()] = 0;
    }

    fn step(&mut self, step: Step) {
        self.board = self.board.after(step);
        self.reached[self.side().index()] |= 1 << step.to();
        let dice = self.dice.as_mut().expect("a step follows a roll");
        dice.play(step.pips);
        if !self.board.is_won() && !dice.unplayed().any(|pips| self.board.can_play(pips)) {
            self.end_turn();
        }
    }

    fn end_turn(&mut self) {
        self.board = self.board.turned();
        self.mover = Some(!self.side());
        self.dice = None;
    }
}

fn action_of(Step { from, pips }: Step) -> Action {
    Action::new((from - 1) * FACES + pips - 1)
}

/// `None` for the pass.
fn step_of(action: Action) -> Option<Step> {
    let index = action.index();
    (index != PASS_ACTION).then(|| Step { from: index / FACES + 1, pips: index % FACES + 1 })
}

fn place_name(place: usize) -> String {
    match place {
        OFF => "off".to_owned(),
        BAR => "bar".to_owned(),
        point => point.to_string(),
    }
}

/// Where the picture shows one of a side's places. The first side's home is at the bottom right.
fn point_of(side: Side, place: usize) -> Point {
    let x = match place {
        OFF => OFF_COLUMN,
        BAR => BAR_COLUMN,
        point => {
            let from_left = if point > 12 { point - 13 } else { 12 - point };
            from_left + usize::from(from_left >= BAR_COLUMN)
        }
    };
    let is_near = place <= 12;
    Point { x, y: usize::from(is_near == (side == Side::First)) }
}

impl Game for Backgammon {
    type State = BackgammonState;

    fn name(&self) -> String {
        "backgammon".to_owned()
    }

    fn has_chance(&self) -> bool {
        true
    }

    /// After the opening, two different dice are one outcome in either order.
    fn chance_weight(&self, state: &BackgammonState, outcome: Action) -> f64 {
        if state.mover.is_none() || Roll::of(outcome).is_double() { 1.0 } else { 2.0 }
    }

    fn settings(&self) -> String {
        let own = "
        budget.minutes = 15
        ";
        [own, WITHOUT_AIDS].concat()
    }

    fn exploration(&self) -> Exploration {
        Exploration::BY_VALUE
    }

    fn models() -> Vec<BuiltInModel> {
        built_in_models!["backgammon"]
    }

    fn title(&self) -> String {
        "Backgammon".to_owned()
    }

    fn about(&self) -> String {
        "Move a checker towards your home by each die, and twice by each in a double. You may not land on two or more of \
         the opponent's. A single one that you land on goes to the bar, and must enter before any other moves. Once all \
         your checkers are home, bear them off. The first to bear off all fifteen wins."
            .to_owned()
    }

    fn shape(&self) -> Shape {
        Shape { height: 1, width: 1, input_planes: input::INPUTS, action_planes: 0, extra_actions: PASS_ACTION + 1 }
    }

    fn max_moves(&self) -> usize {
        MOST_MOVES
    }

    fn start(&self) -> BackgammonState {
        BackgammonState { board: Board::START, mover: None, dice: None, reached: [0; 2] }
    }

    fn turn(&self, state: &BackgammonState) -> Turn {
        match state.dice {
            None => Turn::Chance,
            Some(_) if state.board.is_won() => Turn::Won(state.side()),
            Some(_) => Turn::Move(state.side()),
        }
    }

    fn legal(&self, state: &BackgammonState, actions: &mut Vec<Action>) {
        match self.turn(state) {
            Turn::Chance if state.mover.is_none() => {
                actions.extend(Roll::all().filter(|roll| !roll.is_double()).map(Roll::outcome));
            }
            Turn::Chance => actions.extend(Roll::all().filter(|&roll| roll == roll.higher_first()).map(Roll::outcome)),
            Turn::Move(_) => {
                let before = actions.len();
                state.legal_steps(|step| actions.push(action_of(step)));
                if actions.len() == before {
                    actions.push(Action::new(PASS_ACTION));
                }
            }
            _ => {}
        }
    }

    fn play(&self, state: &mut BackgammonState, action: Action) {
        match (state.dice, step_of(action)) {
            (None, _) => state.roll(Roll::of(action)),
            (Some(_), Some(step)) => state.step(step),
            (Some(_), None) => state.end_turn(),
        }
    }

    fn encode(&self, state: &BackgammonState, planes: &mut [f32]) {
        input::encode(&state.board, state.dice, planes);
    }

    fn action_name(&self, state: &BackgammonState, action: Action) -> String {
        match (state.dice, step_of(action)) {
            (None, _) => Roll::of(action).name(),
            (Some(_), Some(step)) => format!("{}/{}", place_name(step.from), place_name(step.to())),
            (Some(_), None) => PASS.to_owned(),
        }
    }

    /// People mark a hit with a star, and name the dice of a later roll in either order.
    fn parse_action(&self, state: &BackgammonState, text: &str) -> Result<Action> {
        let mut legal = Vec::new();
        self.legal(state, &mut legal);
        let named = |name: &str| {
            legal.iter().copied().find(|&action| self.action_name(state, action).eq_ignore_ascii_case(name))
        };
        if state.dice.is_none() {
            let what = if state.mover.is_none() { "an opening roll, which is no double" } else { "a roll" };
            let found = named(text).or_else(|| named(&text.chars().rev().collect::<String>()));
            return found.ok_or_else(|| Error::input(format!("`{text}` is not {what}, such as 3-1")));
        }
        named(text.trim_end_matches('*')).ok_or_else(|| {
            let names: Vec<_> = legal.iter().map(|&action| self.action_name(state, action)).collect();
            Error::input(format!(
                "`{text}` is not a legal step of one checker by one die; those are {}",
                names.join(" ")
            ))
        })
    }

    fn picture(&self, state: &BackgammonState) -> Picture {
        let mut picture = Picture::new(Grid::Backgammon, OFF_COLUMN + 1, 2);
        picture.columns.iter_mut().chain(&mut picture.rows).for_each(String::clear);
        picture.sides = ["White", "Black"];
        for side in Side::BOTH {
            let stacks = state.board_of(side).own.into_iter().enumerate().filter(|&(_, count)| count > 0);
            for (place, count) in stacks {
                picture.pieces.push(Piece::numbered(point_of(side, place), side, count.into()));
                picture.marks.extend((state.reached[side.index()] >> place & 1 == 1).then(|| point_of(side, place)));
            }
        }
        let at = |place| point_of(state.side(), place);
        picture.captions.extend((1..BAR).map(|point| (at(point), place_name(point))));
        picture.dice.extend(state.dice.into_iter().flat_map(Dice::picture));
        state.legal_steps(|step| picture.targets.push(Target::from_to(at(step.from), at(step.to()), action_of(step))));
        picture
    }

    fn heuristic(&self, state: &BackgammonState) -> Option<i32> {
        Some(input::heuristic(&state.board, state.dice?))
    }

    fn key(&self, state: &BackgammonState) -> Option<u64> {
        let Board { own, other } = &state.board;
        let of_bytes = |bytes: &[u8]| bytes.iter().fold(0, |word, &count| word << 4 | u64::from(count));
        let dice = state
            .dice
            .into_iter()
            .flat_map(Dice::unplayed)
            .fold(u64::from(state.mover.is_some()), |word, pips| word << 4 | pips as u64);
        Some(own.chunks(16).chain(other.chunks(16)).map(of_bytes).fold(dice, |hash, word| random::mix(hash) ^ word))
    }
}
