//! The trait objects through which [`Rules`] and [`Position`] call a [`Game`].
//!
//! A virtual call costs a nanosecond or two; a network evaluation costs tens of thousands.

use std::any::Any;
use std::sync::Arc;

use super::{
    Action, Chooser, Count, Exploration, Forced, Game, Kind, Occasion, Picture, Piece, Point, Position, Protocol,
    RecordFormat, Rules, Shape, Side, Symmetry, Turn, Value,
};
use crate::Result;

/// The methods of [`Game`] that take no state, to which [`Rules`] dereferences.
#[doc(hidden)]
pub trait AnyGame: Send + Sync {
    fn name(&self) -> String;
    fn title(&self) -> String;
    fn about(&self) -> String;
    fn record_formats(&self) -> Vec<RecordFormat>;
    fn protocol(&self) -> Protocol;
    fn shape(&self) -> Shape;
    fn kind(&self) -> Kind;
    fn hint_planes(&self) -> usize;
    fn variant(&self, occasion: Occasion) -> Option<Rules>;
    fn start(&self) -> Position;
    fn symmetries(&self) -> Vec<Symmetry>;
    fn shift(&self, action: Action, dx: i32, dy: i32) -> Option<Action>;
    fn forced_depth(&self) -> usize;
    fn settings(&self) -> String;
    fn exploration(&self) -> Exploration;
    fn match_opening_moves(&self) -> usize;
    fn benchmark_openings(&self) -> Vec<Vec<Action>>;
    fn set_up(&self, pieces: &[Piece], mover: Side) -> Result<Position>;
    fn probe(&self, choose: &mut Chooser<'_, Position>) -> Result<Vec<(&'static str, f64)>>;
    fn charted_probe(&self) -> Option<(&'static str, &'static str)>;
}

/// The methods of [`Game`] that take a state, to which a [`Position`] dereferences.
#[doc(hidden)]
pub trait AnyState: Any + Send + Sync {
    fn rules(&self) -> Rules;
    fn kind(&self) -> Kind;
    fn turn(&self) -> Turn;
    fn chance_weight(&self, outcome: Action) -> f64;
    /// What each side has earned so far, by [`Game::returns`] or else by who has won.
    fn earned(&self) -> Value;
    /// Replaces the contents of `actions`, as `forced` and `candidates` do too.
    fn legal(&self, actions: &mut Vec<Action>);
    /// Finds nothing at `depth` 0, or outside a duel.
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
    fn encode_hints(&self, planes: &mut [f32]);
    fn action_name(&self, action: Action) -> String;
    fn parse_action(&self, text: &str) -> Result<Action>;
    fn picture(&self) -> Picture;
    fn heuristic(&self) -> Option<i32>;
    fn score_of(&self, side: Side) -> Option<(&'static str, i32)>;
    /// Overwrites all of `cells`.
    fn ownership(&self, side: Side, cells: &mut [f32]) -> bool;
    fn komi(&self) -> Option<f32>;
    fn count(&self) -> Option<Count>;
    /// This position in the game of [`Game::played_out`].
    fn played_out(&self) -> Option<Position>;
    fn with_dead(&self, dead: &[Point]) -> Result<Position>;
    /// This position in the game's variant for an `occasion`.
    fn in_variant(&self, occasion: Occasion) -> Option<Position>;
    fn with_mover(&self, mover: Side) -> Result<Position>;
    fn key(&self) -> Option<u64>;
    fn is_slow(&self) -> bool;
    fn suits_opening(&self, action: Action) -> bool;
    fn duplicate(&self) -> Position;
    /// Becomes a copy of `other` without allocating, if that belongs to the same game.
    fn try_copy(&mut self, other: &dyn AnyState) -> bool;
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

    fn record_formats(&self) -> Vec<RecordFormat> {
        G::record_formats()
    }

    fn protocol(&self) -> Protocol {
        G::protocol(self)
    }

    fn shape(&self) -> Shape {
        G::shape(self)
    }

    fn kind(&self) -> Kind {
        kind_of(&**self, &G::start(self))
    }

    fn hint_planes(&self) -> usize {
        G::hint_planes(self)
    }

    fn variant(&self, occasion: Occasion) -> Option<Rules> {
        G::variant(self, occasion).map(Rules::new)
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

    fn settings(&self) -> String {
        G::settings(self)
    }

    fn exploration(&self) -> Exploration {
        G::exploration(self)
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
    kind: Kind,
}

fn kind_of<G: Game>(game: &G, state: &G::State) -> Kind {
    let has_returns = game.returns(state, Side::First).is_some();
    Kind { players: game.players(), has_chance: game.has_chance(), has_returns }
}

impl Position {
    fn new<G: Game>(game: &Arc<G>, state: G::State) -> Self {
        let kind = kind_of(&**game, &state);
        Self(Box::new(Bound { game: Arc::clone(game), state, moves: Vec::new(), max_moves: game.max_moves(), kind }))
    }
}

impl<G: Game> Bound<G> {
    fn is_cut_off(&self) -> bool {
        self.moves.len() >= self.max_moves
    }

    /// A position with the same moves behind it.
    fn with(&self, game: Arc<G>, state: G::State) -> Position {
        Position(Box::new(Self { game, state, moves: self.moves.clone(), max_moves: self.max_moves, kind: self.kind }))
    }
}

impl<G: Game> AnyState for Bound<G> {
    fn rules(&self) -> Rules {
        Rules(Arc::new(Arc::clone(&self.game)))
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn turn(&self) -> Turn {
        match self.game.turn(&self.state) {
            turn if turn.is_over() || !self.is_cut_off() => turn,
            _ if self.kind.has_returns => Turn::Scored,
            _ => Turn::Drawn,
        }
    }

    fn chance_weight(&self, outcome: Action) -> f64 {
        self.game.chance_weight(&self.state, outcome)
    }

    fn earned(&self) -> Value {
        if !self.kind.has_returns {
            return Value::of_turn(self.turn(), self.kind.players);
        }
        Value::from_fn(self.kind.players, |side| self.game.returns(&self.state, side).unwrap_or(f32::NAN))
    }

    fn legal(&self, actions: &mut Vec<Action>) {
        actions.clear();
        if !self.is_cut_off() {
            self.game.legal(&self.state, actions);
        }
    }

    fn forced(&self, depth: usize, actions: &mut Vec<Action>) -> Forced {
        actions.clear();
        if depth == 0 || !self.kind.is_duel() { Forced::Nothing } else { self.game.forced(&self.state, depth, actions) }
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

    fn encode_hints(&self, planes: &mut [f32]) {
        planes.fill(0.0);
        self.game.encode_hints(&self.state, planes);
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

    fn score_of(&self, side: Side) -> Option<(&'static str, i32)> {
        self.game.score_of(&self.state, side)
    }

    fn ownership(&self, side: Side, cells: &mut [f32]) -> bool {
        cells.fill(0.0);
        self.game.ownership(&self.state, side, cells)
    }

    fn komi(&self) -> Option<f32> {
        self.game.komi(&self.state)
    }

    fn count(&self) -> Option<Count> {
        self.game.count(&self.state)
    }

    fn played_out(&self) -> Option<Position> {
        self.game.played_out(&self.state).map(|game| self.with(Arc::new(game), self.state.clone()))
    }

    fn with_dead(&self, dead: &[Point]) -> Result<Position> {
        self.game.with_dead(&self.state, dead).map(|state| self.with(Arc::clone(&self.game), state))
    }

    fn with_mover(&self, mover: Side) -> Result<Position> {
        self.game.with_mover(&self.state, mover).map(|state| self.with(Arc::clone(&self.game), state))
    }

    fn in_variant(&self, occasion: Occasion) -> Option<Position> {
        G::variant(&self.game, occasion).map(|game| self.with(Arc::new(game), self.state.clone()))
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
        self.with(Arc::clone(&self.game), self.state.clone())
    }

    fn try_copy(&mut self, other: &dyn AnyState) -> bool {
        let other = (other as &dyn Any).downcast_ref::<Self>().filter(|other| Arc::ptr_eq(&self.game, &other.game));
        let Some(other) = other else { return false };
        self.state.clone_from(&other.state);
        self.moves.clone_from(&other.moves);
        true
    }
}
