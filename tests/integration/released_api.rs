//! A program and a config that were written for the release 8ff0da3. They must keep working as they are.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::process::ExitCode;

use crate::common::Sandbox;
use zerokiln::game::{
    Action, Chooser, Forced, Grid, Line, Options, Picture, Piece, Point, Shape, Side, Symmetry, Target, Turn,
    WIN_SCORE, conformance,
};
use zerokiln::games::{
    self, Chess, ChessState, ConnectFour, ConnectFourState, DotsAndBoxes, DotsAndBoxesState, Gomoku, GomokuRule,
    GomokuState, Twixt, TwixtState,
};
use zerokiln::{Bot, Error, Game, Registry, Result};

/// Take one or two of a row of stones; whoever takes the last wins.
struct Nim(usize);

impl Nim {
    fn from_options(options: &mut Options) -> Result<Self> {
        options.text("comment");
        options.switch("misere", false)?;
        options.choice("style", &[("plain", ())])?;
        options.number("stones", 7, 3..=20).map(Self)
    }
}

impl Game for Nim {
    type State = (usize, Side);

    fn name(&self) -> String {
        format!("nim:stones={}", self.0)
    }
    fn shape(&self) -> Shape {
        Shape { height: 1, width: self.0, input_planes: 1, action_planes: 1, extra_actions: 0 }
    }
    fn start(&self) -> Self::State {
        (self.0, Side::First)
    }
    fn turn(&self, &(stones, mover): &Self::State) -> Turn {
        if stones == 0 { Turn::Won(!mover) } else { Turn::Move(mover) }
    }
    fn legal(&self, &(stones, _): &Self::State, actions: &mut Vec<Action>) {
        actions.extend((0..stones.min(2)).map(Action::new));
    }
    fn play(&self, state: &mut Self::State, action: Action) {
        *state = (state.0 - action.index() - 1, !state.1);
    }
    fn encode(&self, &(stones, _): &Self::State, planes: &mut [f32]) {
        planes[..stones].fill(1.0);
    }
    fn action_name(&self, _: &Self::State, action: Action) -> String {
        (action.index() + 1).to_string()
    }
    fn picture(&self, &(stones, _): &Self::State) -> Picture {
        let mut picture = Picture::new(Grid::Cells, self.0, 1);
        picture.pieces.extend((0..stones).map(|x| Piece::stone(Point { x, y: 0 }, Side::First)));
        picture
    }
    fn symmetries(&self) -> Vec<Symmetry> {
        Vec::new()
    }
    fn forced(&self, _: &Self::State, _: usize, _: &mut Vec<Action>) -> Forced {
        Forced::Nothing
    }
    fn heuristic(&self, &(stones, _): &Self::State) -> Option<i32> {
        Some(if stones % 3 == 0 { -WIN_SCORE / 100 } else { WIN_SCORE / 100 })
    }
    fn set_up(&self, _: &[Piece], _: Side) -> Result<Self::State> {
        Err(Error::input("no"))
    }
    fn probe(&self, choose: &mut Chooser<'_, Self::State>) -> Result<Vec<(&'static str, f64)>> {
        Ok(vec![("taken", choose(&[self.start()])?[0].index() as f64)])
    }
}

#[test]
fn a_game_is_checked_registered_and_played() -> Result<()> {
    conformance::check(Nim(7), 5)?;
    let registry: Registry = games::registry().with("nim", Nim::from_options);
    let mut bot = Bot::load("alphabeta:depth=2", Some("nim:stones=8"), &registry)?;
    assert_eq!(bot.game(), "nim:stones=8");
    assert_eq!(bot.best_move(&[])?, "2");
    assert_eq!(bot.best_move(&["2", "2", "2", "2"]), Err(Error::input("the game is over")));

    let mut network = Bot::load("gomoku9:sims=20", None, &registry)?;
    assert_eq!(network.best_move(&["a1", "e5", "a2", "e6", "a3", "f6", "a4"])?, "a5");
    Ok(())
}

#[test]
fn the_types_keep_their_paths_and_their_traits() -> Result<()> {
    fn state_of<G: Game<State = S>, S>() {}
    fn is_shareable<T: Send + Sync + Unpin + 'static>() {}
    fn is_error<T: std::error::Error + Clone + Eq + UnwindSafe + RefUnwindSafe>() {}
    state_of::<Chess, ChessState>();
    state_of::<ConnectFour, ConnectFourState>();
    state_of::<DotsAndBoxes, DotsAndBoxesState>();
    state_of::<Twixt, TwixtState>();
    is_shareable::<(Bot, Error, Registry, Line, Target)>();
    is_error::<Error>();
    let _: fn(Registry) -> ExitCode = zerokiln::cli::run;
    let _: zerokiln::game::Registry = Registry::default().with("gomoku", Gomoku::from_options);

    let game = Gomoku::new(7, 4, GomokuRule::Freestyle)?;
    let state: GomokuState = game.start();
    assert_eq!(game.turn(&state).mover(), Some(Side::First));
    Ok(())
}

/// The run that this release saved has every key that it knew, and so has the config of the run that it leads to.
#[test]
fn every_config_key_is_read_and_written_under_its_name() {
    let keys = |text: &str| {
        let table: toml::Table = text.parse().unwrap();
        let of_section = |(name, value): (String, toml::Value)| match value {
            toml::Value::Table(section) => {
                section.into_iter().map(|(key, value)| (format!("{name}.{key}"), value)).collect()
            }
            value => vec![(name, value)],
        };
        table.into_iter().flat_map(of_section).collect::<Vec<_>>()
    };
    let released = include_str!("../data/version-3/run/config.toml");
    let sandbox = Sandbox::new();
    sandbox.write("released.toml", released);
    sandbox.json("train released.toml --run run");

    let saved = keys(&String::from_utf8(sandbox.read("run/config.toml")).unwrap());
    assert!(keys(released).len() > 90);
    for entry in keys(released) {
        assert!(saved.contains(&entry), "{entry:?}");
    }
}
