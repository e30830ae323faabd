//! [`Game`] and its states with their types erased, so that the upper layers are compiled once for all games.
//!
//! A virtual call costs a nanosecond or two; a network evaluation costs tens of thousands.

use std::any::Any;
use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rand::seq::IndexedRandom;

use super::{Action, Chooser, Forced, Game, Picture, Piece, Shape, Side, Symmetry, Turn};
use crate::error::catch_panic;
use crate::random::Rng;
use crate::{Error, Result};

/// Any [`Game`], with its options chosen.
///
/// ```
/// let rules = zerokiln_core::games::registry().rules("connect4:rows=5")?;
/// assert_eq!(rules.shape().height, 5);
/// assert_eq!(rules.start().legal_actions().len(), 7);
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Rules(Arc<dyn AnyGame>);

/// A position of any game, with the moves that led to it.
///
/// ```
/// use zerokiln_core::game::{Side, Turn};
///
/// let rules = zerokiln_core::games::registry().rules("gomoku:size=5,row=3")?;
/// let mut position = rules.position(&["a1", "c3", "a2", "d3"])?;
/// position.try_play(position.parse_action("a3")?)?;
/// assert_eq!(position.turn(), Turn::Won(Side::First));
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
pub struct Position(Box<dyn AnyState>);

/// The methods of [`Game`] that take no state, to which [`Rules`] dereferences.
#[doc(hidden)]
pub trait AnyGame: Send + Sync {
    fn name(&self) -> String;
    fn title(&self) -> String;
    fn about(&self) -> String;
    fn shape(&self) -> Shape;
    fn start(&self) -> Position;
    fn symmetries(&self) -> Vec<Symmetry>;
    fn shift(&self, action: Action, dx: i32, dy: i32) -> Option<Action>;
    fn forced_depth(&self) -> usize;
    fn match_opening_moves(&self) -> usize;
    fn benchmark_openings(&self) -> Vec<Vec<Action>>;
    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<Position>;
    fn probe(&self, choose: &mut Chooser<'_, Position>) -> Result<Vec<(&'static str, f64)>>;
    fn charted_probe(&self) -> Option<(&'static str, &'static str)>;
}

/// Those that take one, to which a [`Position`] dereferences.
#[doc(hidden)]
pub trait AnyState: Any + Send + Sync {
    fn rules(&self) -> Rules;
    fn turn(&self) -> Turn;
    /// Replaces the contents of `actions`, as `forced` and `candidates` do too.
    fn legal(&self, actions: &mut Vec<Action>);
    /// Finds nothing at `depth` 0.
    fn forced(&self, depth: usize, actions: &mut Vec<Action>) -> Forced;
    fn candidates(&self, actions: &mut Vec<Action>);
    /// All legal actions at `radius` 0.
    fn nearby(&self, radius: usize, actions: &mut Vec<Action>);
    fn play(&mut self, action: Action);
    /// The moves that led here from the start, or from where the position was set up.
    fn moves(&self) -> &[Action];
    /// Overwrites all of `planes`.
    fn encode(&self, planes: &mut [f32]);
    fn encode_colours(&self, first: Side, planes: &mut [f32]) -> bool;
    fn action_name(&self, action: Action) -> String;
    fn parse_action(&self, text: &str) -> Result<Action>;
    fn picture(&self) -> Picture;
    fn heuristic(&self) -> Option<i32>;
    fn score(&self) -> Option<(&'static str, [i32; 2])>;
    /// Overwrites all of `cells`.
    fn ownership(&self, side: Side, cells: &mut [f32]) -> bool;
    fn key(&self) -> Option<u64>;
    fn is_slow(&self) -> bool;
    fn suits_opening(&self, action: Action) -> bool;
    fn duplicate(&self) -> Position;
    /// Becomes a copy of `other` without allocating, if that belongs to the same game.
    fn try_copy(&mut self, other: &dyn AnyState) -> bool;
}

impl Rules {
    /// The rules of a game that is in no [`Registry`](super::Registry).
    pub fn new(game: impl Game) -> Self {
        Self(Arc::new(Arc::new(game)))
    }

    /// Its GAME string.
    pub fn name(&self) -> String {
        self.0.name()
    }

    /// The sizes of its input and its policy.
    pub fn shape(&self) -> Shape {
        self.0.shape()
    }

    /// The position in which every game begins.
    pub fn start(&self) -> Position {
        self.0.start()
    }

    /// The position after `moves` from the start, written as people write them.
    ///
    /// # Errors
    /// Names the first move that is not legal.
    pub fn position(&self, moves: &[&str]) -> Result<Position> {
        catch_panic(|| Ok(self.after(&self.parse_moves(moves)?)))
    }
}

#[doc(hidden)]
impl Rules {
    /// The name without its options: `gomoku` for `gomoku:size=9`.
    pub fn family(&self) -> String {
        self.name().split(':').next().unwrap_or_default().to_owned()
    }

    /// The game's symmetries, after the identity.
    pub fn views(&self) -> Vec<Symmetry> {
        [vec![Symmetry::identity(self.shape())], self.symmetries()].concat()
    }

    /// The position after `actions`, which are known to be legal.
    pub fn after(&self, actions: &[Action]) -> Position {
        let mut position = self.start();
        actions.iter().for_each(|&action| position.play(action));
        position
    }

    /// The position after `actions`, unless one of them is illegal.
    pub fn try_after(&self, actions: &[Action]) -> Option<Position> {
        let (mut position, mut legal) = (self.start(), Vec::new());
        for action in actions {
            position.legal(&mut legal);
            legal.contains(action).then(|| position.play(*action))?;
        }
        Some(position)
    }

    /// Up to `moves` random moves that suit an opening. It stops before one that would end the game or force the reply.
    pub fn random_opening(&self, moves: usize, rng: &mut Rng) -> Vec<Action> {
        let (mut position, mut opening, mut actions) = (self.start(), Vec::new(), Vec::new());
        while opening.len() < moves {
            position.legal(&mut actions);
            actions.retain(|&action| position.suits_opening(action));
            let Some(&action) = actions.choose(rng) else { break };
            position.play(action);
            if position.turn().mover().is_none() || position.forced(1, &mut actions) != Forced::Nothing {
                break;
            }
            opening.push(action);
        }
        opening
    }

    /// Reads the moves of a game from its start.
    pub fn parse_moves(&self, moves: &[impl AsRef<str>]) -> Result<Vec<Action>> {
        let mut position = self.start();
        let read = |(text, number): (&str, usize)| {
            let action = position.parse_action(text.trim());
            action.inspect(|&action| position.play(action)).map_err(|error| error.at(format!("move {number}")))
        };
        moves.iter().map(AsRef::as_ref).zip(1..).map(read).collect()
    }

    /// The names of the legal `actions` of a game from its start.
    pub fn move_names(&self, actions: &[Action]) -> Vec<String> {
        self.start().line_names(actions)
    }
}

impl Position {
    /// Its game.
    pub fn rules(&self) -> Rules {
        self.0.rules()
    }

    /// Who moves, or how the game has ended.
    pub fn turn(&self) -> Turn {
        self.0.turn()
    }

    /// The moves that led here.
    pub fn moves(&self) -> &[Action] {
        self.0.moves()
    }

    /// The legal moves; none once the game is over.
    pub fn legal_actions(&self) -> Vec<Action> {
        let mut actions = Vec::new();
        self.legal(&mut actions);
        actions
    }

    /// What it looks like.
    pub fn picture(&self) -> Picture {
        self.0.picture()
    }

    /// What its game counts, and how much of that each side has; see [`Game::score`].
    pub fn score(&self) -> Option<(&'static str, [i32; 2])> {
        self.0.score()
    }

    /// Plays a move.
    ///
    /// # Errors
    /// If it is not legal. The position then stays as it is.
    pub fn try_play(&mut self, action: Action) -> Result<()> {
        catch_panic(|| {
            if !self.legal_actions().contains(&action) {
                return Err(Error::input(format!("the action {} is not a legal move", action.index())));
            }
            self.play(action);
            Ok(())
        })
    }

    /// Reads a move.
    ///
    /// # Errors
    /// Says why `text` is not a legal move.
    pub fn parse_action(&self, text: &str) -> Result<Action> {
        match self.turn() {
            Turn::Move(_) => self.0.parse_action(text),
            Turn::Won(_) | Turn::Drawn => Err(Error::input(format!("`{text}` comes after the end of the game"))),
        }
    }

    /// How people write a legal move.
    ///
    /// # Panics
    /// It may, if the move is not legal.
    pub fn action_name(&self, action: Action) -> String {
        self.0.action_name(action)
    }

    /// The names of legal `actions` that follow each other from here.
    ///
    /// # Panics
    /// It may, if one is not legal. Those of a search's line or of a played game always are.
    pub fn line_names(&self, actions: &[Action]) -> Vec<String> {
        let mut position = self.clone();
        let name = |&action: &Action| {
            let name = position.action_name(action);
            position.play(action);
            name
        };
        actions.iter().map(name).collect()
    }
}

#[doc(hidden)]
impl Position {
    /// The moves that led from this position to a `later` one, if it is a later one.
    /// Only a game with [keys](Game::key) can tell, as either may have been set up from pieces.
    pub fn way_to<'a>(&self, later: &'a Self) -> Option<&'a [Action]> {
        let way = later.moves().strip_prefix(self.moves()).filter(|way| !way.is_empty())?;
        let mut position = self.clone();
        for action in way {
            position.legal_actions().contains(action).then(|| position.play(*action))?;
        }
        (position.key()? == later.key()? && position.turn() == later.turn()).then_some(way)
    }

    /// The position after a legal `action`.
    pub fn then(&self, action: Action) -> Self {
        let mut next = self.clone();
        next.play(action);
        next
    }

    fn new<G: Game>(game: &Arc<G>, state: G::State) -> Self {
        Self(Box::new(Bound { game: Arc::clone(game), state, moves: Vec::new(), max_moves: game.max_moves() }))
    }
}

impl Clone for Position {
    fn clone(&self) -> Self {
        self.duplicate()
    }

    fn clone_from(&mut self, source: &Self) {
        if !self.try_copy(&**source) {
            *self = source.clone();
        }
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rules").field(&self.name()).finish()
    }
}

impl fmt::Debug for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Position").field("rules", &self.rules()).field("moves", &self.moves()).finish()
    }
}

#[doc(hidden)]
impl Deref for Rules {
    type Target = dyn AnyGame;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

#[doc(hidden)]
impl Deref for Position {
    type Target = dyn AnyState;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

#[doc(hidden)]
impl DerefMut for Position {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut *self.0
    }
}

impl<G: Game> AnyGame for Arc<G> {
    fn name(&self) -> String {
        G::name(self)
    }

    fn title(&self) -> String {
        G::title(self)
    }

    fn about(&self) -> String {
        G::about(self)
    }

    fn shape(&self) -> Shape {
        G::shape(self)
    }

    fn start(&self) -> Position {
        Position::new(self, G::start(self))
    }

    fn symmetries(&self) -> Vec<Symmetry> {
        G::symmetries(self)
    }

    fn shift(&self, action: Action, dx: i32, dy: i32) -> Option<Action> {
        G::shift(self, action, dx, dy)
    }

    fn forced_depth(&self) -> usize {
        G::forced_depth(self)
    }

    fn match_opening_moves(&self) -> usize {
        G::match_opening_moves(self)
    }

    fn benchmark_openings(&self) -> Vec<Vec<Action>> {
        G::benchmark_openings(self)
    }

    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<Position> {
        G::set_up(self, pieces, mover).map(|state| Position::new(self, state))
    }

    fn probe(&self, choose: &mut Chooser<'_, Position>) -> Result<Vec<(&'static str, f64)>> {
        G::probe(self, &mut |states| {
            choose(&states.iter().map(|state| Position::new(self, state.clone())).collect::<Vec<_>>())
        })
    }

    fn charted_probe(&self) -> Option<(&'static str, &'static str)> {
        G::charted_probe(self)
    }
}

/// A state together with its game.
struct Bound<G: Game> {
    game: Arc<G>,
    state: G::State,
    moves: Vec<Action>,
    max_moves: usize,
}

impl<G: Game> Bound<G> {
    fn is_cut_off(&self) -> bool {
        self.moves.len() >= self.max_moves
    }
}

impl<G: Game> AnyState for Bound<G> {
    fn rules(&self) -> Rules {
        Rules(Arc::new(Arc::clone(&self.game)))
    }

    fn turn(&self) -> Turn {
        match self.game.turn(&self.state) {
            Turn::Move(_) if self.is_cut_off() => Turn::Drawn,
            turn => turn,
        }
    }

    fn legal(&self, actions: &mut Vec<Action>) {
        actions.clear();
        if !self.is_cut_off() {
            self.game.legal(&self.state, actions);
        }
    }

    fn forced(&self, depth: usize, actions: &mut Vec<Action>) -> Forced {
        actions.clear();
        if depth == 0 { Forced::Nothing } else { self.game.forced(&self.state, depth, actions) }
    }

    fn candidates(&self, actions: &mut Vec<Action>) {
        actions.clear();
        self.game.candidates(&self.state, actions);
    }

    fn nearby(&self, radius: usize, actions: &mut Vec<Action>) {
        actions.clear();
        if radius == 0 { self.legal(actions) } else { self.game.nearby(&self.state, radius, actions) }
    }

    fn play(&mut self, action: Action) {
        self.game.play(&mut self.state, action);
        self.moves.push(action);
    }

    fn moves(&self) -> &[Action] {
        &self.moves
    }

    fn encode_colours(&self, first: Side, planes: &mut [f32]) -> bool {
        planes.fill(0.0);
        self.game.encode_colours(&self.state, first, planes)
    }

    fn encode(&self, planes: &mut [f32]) {
        planes.fill(0.0);
        self.game.encode(&self.state, planes);
    }

    fn action_name(&self, action: Action) -> String {
        self.game.action_name(&self.state, action)
    }

    fn parse_action(&self, text: &str) -> Result<Action> {
        self.game.parse_action(&self.state, text)
    }

    fn picture(&self) -> Picture {
        let mut picture = self.game.picture(&self.state);
        picture.targets.retain(|_| !self.is_cut_off());
        picture
    }

    fn score(&self) -> Option<(&'static str, [i32; 2])> {
        self.game.score(&self.state)
    }

    fn ownership(&self, side: Side, cells: &mut [f32]) -> bool {
        cells.fill(0.0);
        self.game.ownership(&self.state, side, cells)
    }

    fn heuristic(&self) -> Option<i32> {
        self.game.heuristic(&self.state)
    }

    fn key(&self) -> Option<u64> {
        self.game.key(&self.state)
    }

    fn is_slow(&self) -> bool {
        self.game.is_slow()
    }

    fn suits_opening(&self, action: Action) -> bool {
        self.game.suits_opening(&self.state, action)
    }

    fn duplicate(&self) -> Position {
        let (game, state, moves) = (Arc::clone(&self.game), self.state.clone(), self.moves.clone());
        Position(Box::new(Self { game, state, moves, max_moves: self.max_moves }))
    }

    fn try_copy(&mut self, other: &dyn AnyState) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>().filter(|other| Arc::ptr_eq(&self.game, &other.game));
        let Some(other) = other else { return false };
        self.state.clone_from(&other.state);
        self.moves.clone_from(&other.moves);
        true
    }
}
