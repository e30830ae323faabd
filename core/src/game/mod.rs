//! The [`Game`] trait, which is all that the rest of the program knows about a game.

mod chance;
pub mod conformance;
mod count;
mod dispatch;
mod encoding;
mod erased;
mod exchange;
mod exploration;
#[doc(hidden)]
mod images;
#[doc(hidden)]
pub mod names;
mod options;
mod picture;
mod registry;
mod symmetry;
#[cfg(any(test, feature = "testing"))]
#[doc(hidden)]
pub mod toy;
mod types;
mod value;

pub(crate) use chance::place_of_quantile;
pub use count::{Count, Term};
#[doc(hidden)]
pub use encoding::MAX_HISTORY;
pub use encoding::{Colours, Encoding};
pub use erased::{Position, Rules};
pub use exchange::{BuiltInModel, GtpDialect, Protocol, RecordFormat, SgfGame};
#[doc(hidden)]
pub use exploration::Exploration;
#[doc(hidden)]
pub use images::Images;
pub use options::Options;
pub use picture::{Die, Grid, Line, Picture, Piece, Point, Reserve, Target};
pub use registry::Registry;
pub use symmetry::Symmetry;
#[doc(hidden)]
pub use types::Kind;
pub use types::{Action, Forced, Occasion, Shape, Side, Turn};
#[doc(hidden)]
pub use value::Value;

use crate::{Error, Result};

/// What a won game scores on the scale of [`Game::heuristic`].
pub const WIN_SCORE: i32 = 500_000;

/// The [komi](Game::komi) that a network's input shows as 1.
pub const KOMI_SCALE: f32 = 10.0;

/// Picks a move in each of several positions; see [`Game::probe`].
pub type Chooser<'a, State> = dyn FnMut(&[State]) -> Result<Vec<Action>> + 'a;

/// The rules of a game for one to six players, in which nothing is hidden.
///
/// A value of the type holds the options, such as the board's size; a [`State`](Game::State) holds a position.
/// Sides need not alternate. The network's input and the actions are in the mover's frame.
///
/// The first eight items are required. After [`picture`](Game::picture), four are for games with chance, with scores or with other than two
/// players. The others make training faster or give it an opponent to be measured against.
/// [`conformance::check`] tests the laws that are stated here, as far as random games can.
pub trait Game: Send + Sync + 'static {
    /// A position. Search clones one for every simulation, so it should be small.
    type State: Clone + Send + Sync + 'static;

    /// The GAME string from which a [`Registry`] makes this very game, such as `gomoku:size=9`.
    fn name(&self) -> String;

    /// The sizes of the network's input and policy.
    fn shape(&self) -> Shape;

    /// The position in which every game begins.
    fn start(&self) -> Self::State;

    /// Who moves, or how the game has ended.
    fn turn(&self, state: &Self::State) -> Turn;

    /// Appends each legal action once: at least one while the game goes on, and none after the end.
    /// At a turn of [chance](Turn::Chance) they are its outcomes.
    fn legal(&self, state: &Self::State, actions: &mut Vec<Action>);

    /// Plays an action, which the caller has checked to be legal.
    fn play(&self, state: &mut Self::State, action: Action);

    /// Writes the network's input as `planes[(plane * height + y) * width + x]`. The slice arrives zeroed.
    /// No network sees a turn of chance.
    fn encode(&self, state: &Self::State, planes: &mut [f32]);

    /// How people write a legal action: one word, unlike that of any other legal action in either letter case.
    fn action_name(&self, state: &Self::State, action: Action) -> String;

    /// What the position looks like. Training does not need it, and the default is [a guess](Picture::of_input).
    fn picture(&self, state: &Self::State) -> Picture {
        let viewer = match self.turn(state) {
            Turn::Move(mover) => mover,
            // The move that wins a game is usually the winner's own.
            Turn::Won(winner) => winner.next(self.players()),
            _ => Side::First,
        };
        Picture::of_input(self, state, viewer)
    }

    /// The number of players, from 1 to 6. The input shows the others in the order of their seats after the mover.
    fn players(&self) -> usize {
        2
    }

    /// Whether any turn is one of [chance](Turn::Chance).
    fn has_chance(&self) -> bool {
        false
    }

    /// How likely a legal `outcome` of chance is. Only the ratios matter, so a fair die needs nothing here.
    fn chance_weight(&self, _state: &Self::State, _outcome: Action) -> f64 {
        1.0
    }

    /// What a `side` has earned so far, in a game whose result is more than who has won. Each player tries to end with
    /// as much as it can. It is `Some` in all positions or in none.
    ///
    /// Without it, a win returns 1, of which the other players lose equal parts, and a draw returns 0.
    fn returns(&self, _state: &Self::State, _side: Side) -> Option<f32> {
        None
    }

    /// What people call the game.
    fn title(&self) -> String {
        self.name().split(':').next().unwrap_or_default().to_owned()
    }

    /// The rules in a few sentences, for the browser's start screen.
    fn about(&self) -> String {
        String::new()
    }

    /// The trained networks that a [`Registry`] with this game knows by name, whatever the game's options. The one whose
    /// own game is most like the game at hand is the hard opponent.
    fn models() -> Vec<BuiltInModel> {
        Vec::new()
    }

    /// The files of other programs that hold this game, whatever its options. The browser saves in the first.
    /// JSON Lines and lines of moves serve every game.
    fn record_formats() -> Vec<RecordFormat> {
        Vec::new()
    }

    /// What the command `engine` speaks, and what an `engine:COMMAND` player is spoken to in.
    fn protocol(&self) -> Protocol {
        Protocol::Json
    }

    /// Reads a move in an unfinished game. The default accepts the [name](Game::action_name) of a legal action in
    /// either letter case.
    ///
    /// # Errors
    /// Says why `text` is not a legal move.
    fn parse_action(&self, state: &Self::State, text: &str) -> Result<Action> {
        let mut legal = Vec::new();
        self.legal(state, &mut legal);
        let named = |&action: &Action| self.action_name(state, action).eq_ignore_ascii_case(text);
        legal.into_iter().find(named).ok_or_else(|| Error::input(format!("`{text}` is not a legal move")))
    }

    /// Writes another input of the same shape and symmetries, and returns whether the game has it. It shows `first`'s
    /// pieces where [`encode`](Game::encode) shows the mover's, and its last plane is all 1 if `first` is to move
    /// and all −1 if not.
    fn encode_colours(&self, _state: &Self::State, _first: Side, _planes: &mut [f32]) -> bool {
        false
    }

    /// The number of planes that [`encode_hints`](Game::encode_hints) writes.
    fn hint_planes(&self) -> usize {
        0
    }

    /// Writes further planes of input that are dear to compute, such as Go's ladders. Only a network with
    /// `network.hints` gets them, so a game can add them after it has models. They turn with the board as the first
    /// plane does, and arrive zeroed.
    fn encode_hints(&self, _state: &Self::State, _planes: &mut [f32]) {}

    /// The game with other options for an `occasion`, if it needs any. It has the same shape and the same actions.
    fn variant(&self, _occasion: Occasion) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// The number of moves after which an unfinished game is a draw, or ends with its [returns](Game::returns) so far.
    /// Rules that let play go round in circles then need not count repetitions. The outcomes of chance count as moves.
    fn max_moves(&self) -> usize {
        self.shape().usual_max_moves()
    }

    /// What the game counts, such as `boxes`, and how much of it each side has. It is shown under the board, and gives
    /// the game the players `greedy` and `cautious`. It is `Some` in all positions or in none.
    fn score(&self, _state: &Self::State) -> Option<(&'static str, [i32; 2])> {
        None
    }

    /// One side's part of the [score](Game::score). A game with other than two players gives its score here instead.
    fn score_of(&self, state: &Self::State, side: Side) -> Option<(&'static str, i32)> {
        let (what, points) = self.score(state)?;
        Some((what, *points.get(side.index())?))
    }

    /// Writes 1 as `cells[y * width + x]` for each cell that `side` holds and −1 for each of its opponent's, and returns
    /// whether the game has such a thing. The cells lie as in the first plane of the input when `side` is to move, and
    /// arrive zeroed. Under `network.ownership`, a network learns to foresee this for the end of the game.
    fn ownership(&self, _state: &Self::State, _side: Side, _cells: &mut [f32]) -> bool {
        false
    }

    /// The points that the second side adds to the cells that it [holds](Game::ownership), in a game that the side with
    /// more points wins. Search can then value points beside winning. It is `Some` in all positions or in none.
    ///
    /// The last plane of the input must hold it, divided by [`KOMI_SCALE`], and negative if the first side is to move.
    fn komi(&self, _state: &Self::State) -> Option<f32> {
        None
    }

    /// How people would count the position if the game ended here. It is `Some` in all positions or in none.
    #[doc(hidden)]
    fn count(&self, _state: &Self::State) -> Option<Count> {
        None
    }

    /// If the players agree on dead stones at the end: the game in which they must capture them instead, and which
    /// gives the same result from this position on. A network searches that game.
    #[doc(hidden)]
    fn played_out(&self, _state: &Self::State) -> Option<Self>
    where
        Self: Sized,
    {
        None
    }

    /// The position in which the chains on these points are dead, and no others. That may change who has won.
    ///
    /// # Errors
    /// If a point has no stone, or the rules remove none.
    #[doc(hidden)]
    fn with_dead(&self, state: &Self::State, dead: &[Point]) -> Result<Self::State> {
        if dead.is_empty() {
            Ok(state.clone())
        } else {
            Err(Error::input(format!("{} has no dead stones", self.name())))
        }
    }

    /// The transformations of the board that change no result, without the identity.
    fn symmetries(&self) -> Vec<Symmetry> {
        Vec::new()
    }

    /// The `action` moved by `dx` columns and `dy` rows, or `None` if that is off the board. Only for games whose
    /// rules are alike everywhere on the board.
    fn shift(&self, _action: Action, _dx: i32, _dy: i32) -> Option<Action> {
        None
    }

    /// What the rules alone prove about an unfinished position, which spares the network evaluations. It looks for wins
    /// that take either side at most `depth` of its own moves, at least 1, and may always find less.
    /// The variants of [`Forced`] say which actions to append. It is asked only if two players win, draw or lose.
    fn forced(&self, _state: &Self::State, _depth: usize, _actions: &mut Vec<Action>) -> Forced {
        Forced::Nothing
    }

    /// The `depth` at which players ask [`forced`](Game::forced): the greatest at which it stays much cheaper than the
    /// network.
    fn forced_depth(&self) -> usize {
        2
    }

    /// What training should do differently in this game, as the text of a config file, such as
    /// `network.ownership = true`. A user's own settings override it. A size that follows from the budget, such as
    /// `search.simulations`, is raised to the value given here and never lowered to it.
    fn settings(&self) -> String {
        String::new()
    }

    /// The defaults of its players' search.
    #[doc(hidden)]
    fn exploration(&self) -> Exploration {
        Exploration::USUAL
    }

    /// A hand-written evaluation of an unfinished position for the side to move, which gives the game an alpha-beta
    /// player if two players win, draw or lose. It is `Some` in all of them or in none.
    /// A clear advantage is a few thousand, a win [`WIN_SCORE`].
    fn heuristic(&self, _state: &Self::State) -> Option<i32> {
        None
    }

    /// Appends the legal actions that alpha-beta should try in an unfinished position, likeliest first.
    fn candidates(&self, state: &Self::State, actions: &mut Vec<Action>) {
        self.legal(state, actions);
    }

    /// Appends the legal actions of an unfinished position that lie within `radius` steps of a piece, or others if there
    /// are none. Only for games in which far moves rarely matter; `radius` is at least 1.
    fn nearby(&self, state: &Self::State, _radius: usize, actions: &mut Vec<Action>) {
        self.legal(state, actions);
    }

    /// A hash that is equal only for positions with equal input and equal legal actions.
    fn key(&self, _state: &Self::State) -> Option<u64> {
        None
    }

    /// Whether a move costs far more than a copy of a state, as in a game that another language plays. Search and replay
    /// then keep every state that they have made, so a simulation takes one move.
    fn is_slow(&self) -> bool {
        false
    }

    /// Whether a random opening may go on with this legal action.
    fn suits_opening(&self, _state: &Self::State, _action: Action) -> bool {
        true
    }

    /// The random moves with which the games of a match begin: enough for them to differ, too few to decide them.
    /// A game with chance needs none, and in a game for one they would change the score.
    fn match_opening_moves(&self) -> usize {
        if self.has_chance() || self.players() == 1 { 0 } else { 3 }
    }

    /// The unfinished games from which the benchmark starts, each once with either colour.
    fn benchmark_openings(&self) -> Vec<Vec<Action>> {
        Vec::new()
    }

    /// The position with these pieces and this mover, whether or not play could reach it.
    ///
    /// # Errors
    /// Says why there is no such position.
    fn set_up(&self, _pieces: &[Piece], _mover: Side) -> Result<Self::State> {
        Err(Error::input(format!("positions of {} cannot be set up from pieces", self.name())))
    }

    /// This position with a `mover` whose turn it may not be, as an engine's manager can ask for.
    #[doc(hidden)]
    fn with_mover(&self, state: &Self::State, mover: Side) -> Result<Self::State> {
        self.set_up(&self.picture(state).pieces, mover)
    }

    /// Named measurements of a player's skill that are particular to this game, such as Gomoku's `fial`.
    ///
    /// # Errors
    /// Passes on the errors of `choose`.
    fn probe(&self, _choose: &mut Chooser<'_, Self::State>) -> Result<Vec<(&'static str, f64)>> {
        Ok(Vec::new())
    }

    /// The name of the [probe](Game::probe) that the chart of a run's strength shows beside the win rate, and its unit.
    fn charted_probe(&self) -> Option<(&'static str, &'static str)> {
        None
    }
}
