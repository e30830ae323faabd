//! What a game loses by giving no help: 9×9 Gomoku with only the required methods and its symmetries, beside the
//! built-in game with its proofs, its openings and its settings.
//!
//! ```sh
//! zerokiln train gomoku9 --run runs/built-in --minutes 1
//! cargo run --release --example plain_gomoku -- runs/plain runs/built-in budget.minutes=2
//! ```
//!
//! It trains in the first folder, with any settings that follow, and prints a line of JSON.

use serde_json::json;
use zerokiln::game::{Action, Point, Shape, Side, Symmetry, Turn};
use zerokiln::{Bot, Config, Error, Game, Match, Model, Result, Training, games};

const SIZE: usize = 9;
const CELLS: usize = SIZE * SIZE;
const ROW: usize = 5;

const BENCHMARK_GAMES: usize = 1000;
const MATCH_GAMES: usize = 200;

/// Its planes and actions are those of the built-in game, so that the two networks can meet.
struct PlainGomoku;

#[derive(Clone)]
struct State {
    stones: [Option<Side>; CELLS],
    turn: Turn,
}

impl State {
    /// The stones of `side` that follow `from` in one direction.
    fn run_after(&self, from: Point, (dx, dy): (isize, isize), side: Side) -> usize {
        let step = |at: &Point| Some(Point { x: at.x.checked_add_signed(dx)?, y: at.y.checked_add_signed(dy)? });
        let is_own = |at: &Point| at.x < SIZE && at.y < SIZE && self.stones[at.y * SIZE + at.x] == Some(side);
        std::iter::successors(step(&from), step).take_while(is_own).count()
    }
}

fn point(cell: usize) -> Point {
    Point { x: cell % SIZE, y: cell / SIZE }
}

impl Game for PlainGomoku {
    type State = State;

    fn name(&self) -> String {
        "plain".to_owned()
    }

    fn shape(&self) -> Shape {
        Shape { height: SIZE, width: SIZE, input_planes: 3, action_planes: 1, extra_actions: 0 }
    }

    fn start(&self) -> State {
        State { stones: [None; CELLS], turn: Turn::Move(Side::First) }
    }

    fn turn(&self, state: &State) -> Turn {
        state.turn
    }

    fn legal(&self, state: &State, actions: &mut Vec<Action>) {
        if state.turn.mover().is_some() {
            actions.extend((0..CELLS).filter(|&cell| state.stones[cell].is_none()).map(Action::new));
        }
    }

    fn play(&self, state: &mut State, action: Action) {
        let (mover, at) = (state.turn.mover().expect("the game is not over"), point(action.index()));
        state.stones[action.index()] = Some(mover);
        let line = |(dx, dy)| state.run_after(at, (dx, dy), mover) + 1 + state.run_after(at, (-dx, -dy), mover);
        state.turn = if [(1, 0), (0, 1), (1, 1), (1, -1)].into_iter().any(|direction| line(direction) >= ROW) {
            Turn::Won(mover)
        } else if state.stones.contains(&None) {
            Turn::Move(!mover)
        } else {
            Turn::Drawn
        };
    }

    fn encode(&self, state: &State, planes: &mut [f32]) {
        for (cell, stone) in state.stones.iter().enumerate().filter(|(_, stone)| stone.is_some()) {
            planes[if *stone == state.turn.mover() { cell } else { CELLS + cell }] = 1.0;
        }
        planes[2 * CELLS..].fill(1.0);
    }

    fn action_name(&self, _: &State, action: Action) -> String {
        let Point { x, y } = point(action.index());
        format!("{}{}", char::from(b'a' + x as u8), y + 1)
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        let all = (0..8).map(|index| Symmetry::of_grid(self.shape(), index % 4, index >= 4));
        all.skip(1).collect() // the first is the identity
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [folder, built_in_run, settings @ ..] = &arguments[..] else {
        return Err(Error::input("usage: plain_gomoku FOLDER BUILT_IN_RUN [KEY=VALUE]..."));
    };
    let registry = games::registry().with("plain", |_| Ok(PlainGomoku));
    let built_in = Model::load(built_in_run, &registry)?;

    let mut config = Config::builder().set("game", "plain");
    for setting in settings {
        let (key, value) = setting.split_once('=').ok_or_else(|| Error::input(format!("`{setting}` has no `=`")))?;
        config = config.set(key, value);
    }
    let summary = Training::new(&config.build(&registry)?, folder, &registry).run(|_| {})?;
    let plain = Model::load(folder, &registry)?;

    // Both play under the built-in rules, so that only the networks differ.
    let rules = built_in.rules();
    let bot = |model: &Model, options| Bot::with_evaluator(rules, model.evaluator()?, options);
    let baseline = Bot::load("alphabeta:depth=1", Some(&rules.name()), &registry)?;
    let win_rate = |model| -> Result<f64> {
        let result = Match::new(&bot(model, "sims=0")?, &baseline).games(BENCHMARK_GAMES).play()?;
        Ok(result.wins() as f64 / BENCHMARK_GAMES as f64)
    };
    let result = Match::new(&bot(&plain, "sims=32")?, &bot(&built_in, "sims=32")?).games(MATCH_GAMES).play()?;
    let line = json!({
        "games": summary.progress.games,
        "win_rate": win_rate(&plain)?,
        "built_in_win_rate": win_rate(&built_in)?,
        "elo": result.elo(),
    });
    println!("{line}");
    Ok(())
}
