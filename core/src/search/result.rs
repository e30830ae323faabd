//! What a search, or any other player, answers.

use crate::eval::Wdl;
use crate::game::{Action, Position, Side, Value};

/// Moves with less probability than this are not worth naming.
const NEGLIGIBLE: f32 = 0.005;

/// A player's answer to one position. Values and chances are those of the side to move.
///
/// ```
/// use zerokiln_core::{Bot, games};
///
/// let mut bot = Bot::load("gomoku9:sims=100", None, &games::registry())?;
/// let position = bot.rules().position(&["e5", "e6", "f5"])?;
/// let result = bot.analyze(&position)?;
/// for candidate in &result.candidates {
///     println!("{} has {} visits", position.action_name(candidate.action), candidate.visits);
/// }
/// assert_eq!(result.line[0], result.action);
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchResult {
    /// The move that it plays.
    pub action: Action,
    /// The expected result, if the player has an opinion: from −1 to 1, or in the units of the game's
    /// [returns](crate::Game::returns).
    pub value: Option<f32>,
    /// The expected result of each player, the first side's first, unless two players win, draw or lose.
    pub returns: Option<Vec<f32>>,
    /// The chances of a win, a draw and a loss, if the player tells draws apart.
    pub wdl: Option<Wdl>,
    /// The points by which the side to move is expected to win, komi included, if the player counts points.
    pub lead: Option<f32>,
    /// Who will hold each cell at the end, as `[y * width + x]`, from 1 for the side to move to −1, if the player knows.
    pub ownership: Option<Vec<f32>>,
    /// If the result is proven: the most plies until the game ends, which are negative if the mover loses.
    pub mate: Option<i32>,
    /// The probability of each move. Legal moves that are left out have none.
    pub policy: Vec<(Action, f32)>,
    /// The moves that a tree search has tried or proven: its choice, the quickest wins, and then the most visited.
    pub candidates: Vec<Candidate>,
    /// The best play for both sides from `action` on, as far as a search has looked. It is empty without a search.
    pub line: Vec<Action>,
    /// The visits behind it, including those kept from earlier moves.
    pub simulations: usize,
    /// Whether the player would rather give up.
    pub resigns: bool,
    /// The visits that each move of the line has had.
    #[doc(hidden)]
    pub line_visits: Vec<u32>,
    /// The Kullback–Leibler divergence of `policy` from the network's own, in nats, if the search knows it.
    #[doc(hidden)]
    pub surprise: Option<f32>,
    /// Whether the tree has reached the limit of its memory.
    #[doc(hidden)]
    pub is_memory_full: bool,
}

/// A move that a tree search has tried; see [`SearchResult`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// The move.
    pub action: Action,
    /// The simulations that began with it.
    pub visits: u32,
    /// The probability that the evaluator gave it.
    pub prior: f32,
    /// The expected result for the side that plays it, as in [`SearchResult::value`].
    pub value: f32,
    /// The chances of a win, a draw and a loss for the side that plays the move, if two players win, draw or lose.
    pub wdl: Wdl,
    /// As in [`SearchResult::lead`], for the side that plays the move.
    pub lead: Option<f32>,
    /// As in [`SearchResult::mate`], counting this move.
    pub mate: Option<i32>,
    /// The best play for both sides from this move on.
    pub line: Vec<Action>,
}

#[doc(hidden)]
impl SearchResult {
    /// A move and nothing more.
    pub fn of(action: Action) -> Self {
        Self::with_policy(action, vec![(action, 1.0)])
    }

    pub fn with_policy(action: Action, policy: Vec<(Action, f32)>) -> Self {
        Self {
            action,
            value: None,
            returns: None,
            wdl: None,
            lead: None,
            ownership: None,
            mate: None,
            policy,
            candidates: Vec::new(),
            line: Vec::new(),
            simulations: 0,
            resigns: false,
            line_visits: Vec::new(),
            surprise: None,
            is_memory_full: false,
        }
    }

    /// This result with the `value` of its `position`.
    pub fn with_value(self, position: &Position, value: Option<Value>) -> Self {
        let kind = position.kind();
        let returns = value.filter(|_| !kind.is_duel()).map(|value| value.numbers(kind).to_vec());
        Self { value: value.zip(position.turn().mover()).map(|(value, mover)| value.to(mover)), returns, ..self }
    }

    /// What each side expects, in a position with this `mover`.
    pub fn value_for_all(&self, mover: Side) -> Option<Value> {
        match &self.returns {
            Some(returns) => Some(Value::from_seat(Side::First, returns)),
            None => Some(Value::of(mover, self.value?)),
        }
    }

    /// This result with other `priors` for its candidates.
    pub fn with_priors(mut self, priors: &[(Action, f32)]) -> Self {
        for candidate in &mut self.candidates {
            let prior = priors.iter().find(|&&(action, _)| action == candidate.action);
            candidate.prior = prior.map_or(candidate.prior, |&(_, prior)| prior);
        }
        self
    }

    pub fn with_ownership(self, ownership: Option<Vec<f32>>) -> Self {
        Self { ownership, ..self }
    }

    /// The [ownership](Self::ownership) as `[y][x]`, on a board of this `width`.
    pub fn ownership_rows(&self, width: usize) -> Option<Vec<Vec<f32>>> {
        Some(self.ownership.as_ref()?.chunks(width).map(<[f32]>::to_vec).collect())
    }

    /// This result with another move, which is no worse.
    pub fn preferring(self, action: Action) -> Self {
        let visits = self.candidates.iter().find(|candidate| candidate.action == action).map_or(0, |own| own.visits);
        Self { action, policy: vec![(action, 1.0)], line: vec![action], line_visits: vec![visits], ..self }
    }

    /// This result if its move `is_allowed`, and else the likeliest of the `legal` moves that is.
    pub fn among(mut self, legal: &[Action], is_allowed: impl Fn(Action) -> bool) -> Self {
        self.candidates.retain(|candidate| is_allowed(candidate.action));
        if is_allowed(self.action) {
            return self;
        }
        self.policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut ranked = self.policy.iter().map(|&(action, _)| action).chain(legal.iter().copied());
        let allowed = ranked.find(|&action| is_allowed(action));
        allowed.map_or(self, Self::of)
    }

    /// Up to `count` moves that have a probability worth naming, the likeliest first.
    pub fn top(&self, count: usize) -> Vec<(Action, f32)> {
        let mut policy = self.policy.clone();
        policy.sort_by(|a, b| b.1.total_cmp(&a.1));
        policy.into_iter().take(count).filter(|&(_, probability)| probability >= NEGLIGIBLE).collect()
    }
}
