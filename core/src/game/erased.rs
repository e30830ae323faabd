//! [`Game`] and its states with their types erased, so that the upper layers are compiled once for all games.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use rand::seq::IndexedRandom;

use super::dispatch::{AnyGame, AnyState};
use super::{Action, Forced, Game, Occasion, Picture, Shape, Side, Symmetry, Turn, Value, names};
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
pub struct Rules(pub(super) Arc<dyn AnyGame>);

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
pub struct Position(pub(super) Box<dyn AnyState>);

impl Rules {
    /// The rules of a game that is in no [`Registry`](super::Registry).
    pub fn new(game: impl Game) -> Self {
        Self(Arc::new(Arc::new(game)))
    }

    /// The GAME string of these rules.
    pub fn name(&self) -> String {
        self.0.name()
    }

    /// The sizes of its input and its policy.
    pub fn shape(&self) -> Shape {
        self.0.shape()
    }

    /// The number of players.
    pub fn players(&self) -> usize {
        self.kind().players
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

    /// What each side is called, the first one first.
    pub fn side_names(&self) -> Vec<&'static str> {
        let picture = self.start().picture();
        self.kind().sides().map(|side| picture.side_name(side)).collect()
    }

    /// Whether the players agree on dead stones at the end.
    pub fn removes_dead_stones(&self) -> bool {
        self.start().played_out().is_some()
    }

    /// These rules as people play by them, unless that changes an option which the GAME string `stated` has.
    pub fn among_people(&self, stated: Option<&str>) -> Self {
        let keeps_stated = |people: &Self| {
            let changed = names::further_options(&people.name(), &self.name());
            changed.iter().all(|(key, _)| !names::states(stated.unwrap_or_default(), key))
        };
        self.variant(Occasion::People).filter(keeps_stated).unwrap_or_else(|| self.clone())
    }

    /// These rules, or their lenient variant if only that allows these `actions`.
    pub fn allowing(&self, actions: &[Action]) -> Self {
        let lenient = self.variant(Occasion::Foreign).filter(|_| self.try_after(actions).is_none());
        lenient.unwrap_or_else(|| self.clone())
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

    /// The start, and the position after each of the legal `actions`.
    pub fn positions_along(&self, actions: &[Action]) -> Vec<Position> {
        let mut positions = vec![self.start()];
        for &action in actions {
            positions.push(positions[positions.len() - 1].then(action));
        }
        positions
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
    /// Outcomes of chance come between them as needed.
    pub fn random_opening(&self, moves: usize, rng: &mut Rng) -> Vec<Action> {
        let mut position = self.start();
        let mut actions = Vec::new();
        let mut length = 0;
        for _ in 0..moves {
            position.play_chance(rng);
            position.legal(&mut actions);
            actions.retain(|&action| position.suits_opening(action));
            let Some(&action) = actions.choose(rng) else { break };
            position.play(action);
            let is_forced = position.turn().mover().is_some() && position.forced(1, &mut actions) != Forced::Nothing;
            if position.turn().is_over() || is_forced {
                break;
            }
            length = position.moves().len();
        }
        position.moves()[..length].to_vec()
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
    /// The game that this position belongs to.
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

    /// What its game counts, and how much of that the first two sides have; see [`Game::score`].
    pub fn score(&self) -> Option<(&'static str, [i32; 2])> {
        let (what, first) = self.score_of(Side::First)?;
        let (_, second) = self.score_of(Side::Second).filter(|_| self.kind().players > 1)?;
        Some((what, [first, second]))
    }

    /// Like [`Self::score`], with a number for each player.
    pub fn scores(&self) -> Option<(&'static str, Vec<i32>)> {
        let (what, _) = self.score_of(Side::First)?;
        let points = self.kind().sides().map(|side| Some(self.score_of(side)?.1));
        Some((what, points.collect::<Option<_>>()?))
    }

    /// The [returns](Game::returns) of each player, the first side's first, once the game is over.
    pub fn returns(&self) -> Option<Vec<f32>> {
        Some(self.result()?.numbers(self.kind()).to_vec())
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
            Turn::Move(_) | Turn::Chance => self.0.parse_action(text),
            Turn::Won(_) | Turn::Drawn | Turn::Scored => {
                Err(Error::input(format!("`{text}` comes after the end of the game")))
            }
        }
    }

    /// How people write a legal move.
    ///
    /// # Panics
    /// May panic if the move is not legal.
    pub fn action_name(&self, action: Action) -> String {
        self.0.action_name(action)
    }

    /// The names of legal `actions` that follow each other from here.
    ///
    /// # Panics
    /// May panic if an action is not legal. The actions of a search's line or of a played game always are.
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
    /// What each side gets, if the game is over.
    pub fn result(&self) -> Option<Value> {
        self.turn().is_over().then(|| self.earned())
    }

    /// The side to move.
    ///
    /// # Errors
    /// Says why no player has a move to make.
    pub fn require_mover(&self) -> Result<Side> {
        match self.turn() {
            Turn::Move(side) => Ok(side),
            Turn::Chance => {
                let example = self.action_name(self.legal_actions()[0]);
                Err(Error::input(format!("it is chance's turn; add its outcome to the moves, such as `{example}`")))
            }
            Turn::Won(_) | Turn::Drawn | Turn::Scored => Err(Error::input("the game is over")),
        }
    }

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

    /// The mover's lead in a game with a [komi](Game::komi), if it ends with so many more `cells` than its opponent.
    pub fn movers_lead(&self, cells: f32) -> Option<f32> {
        Some(cells + Value::of(Side::Second, self.komi()?).to(self.turn().mover()?))
    }

    /// Reads the move of another program, whose rules may [allow more](Occasion::Foreign).
    pub fn parse_foreign_action(&self, text: &str) -> Result<Action> {
        let leniently = |refusal| self.in_variant(Occasion::Foreign).ok_or(refusal)?.parse_action(text);
        self.parse_action(text).or_else(leniently)
    }

    /// The position after a legal `action`.
    pub fn then(&self, action: Action) -> Self {
        let mut next = self.clone();
        next.play(action);
        next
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
