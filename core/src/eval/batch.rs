//! Positions on their way to an evaluator, and its answers on their way back.

use std::ops::Range;

use super::{PackedPlanes, Wdl, softmax};
use crate::game::{Action, Encoding, Position, Rules, Shape, Side, Symmetry, Value};
use crate::{Error, Result};

/// A value head's output for a return counts as at most this far from zero, which stands for over 10¹².
pub const MOST_OUTPUT: f32 = 30.0;

/// Positions for an [`Evaluator`](crate::Evaluator), with room for its answers. Clearing it keeps its memory.
///
/// ```
/// use zerokiln_core::{Batch, Model, games};
///
/// let model = Model::load("connect4", &games::registry())?;
/// let mut batch = Batch::new(model.rules());
/// batch.push(&model.rules().position(&["4", "4"])?);
/// model.evaluator()?.evaluate(&mut batch)?;
///
/// let request = batch.requests().next().unwrap();
/// assert_eq!(request.logits.len(), 7);
/// assert!(request.wdl.value().abs() <= 1.0);
/// # Ok::<(), zerokiln_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Batch {
    encoding: Encoding,
    entries: Vec<Entry>,
    /// One for each entry. Any further ones are left from before, and are overwritten without an allocation.
    positions: Vec<Position>,
    /// `[position, plane, y, x]`
    planes: Vec<f32>,
    /// The first of the `planes`, as far as they have been [packed](Self::pack).
    packed: PackedPlanes,
    /// The actions of all entries, one after the other, and a logit for each.
    actions: Vec<Action>,
    logits: Vec<f32>,
}

#[derive(Clone)]
struct Entry {
    /// Its part of the actions and of the logits.
    moves: Range<usize>,
    seed: u64,
    wdl: Wdl,
    lead: Option<f32>,
    returns: Returns,
}

/// Room for the returns of any number of players.
#[derive(Clone, Copy)]
struct Returns {
    numbers: [f32; Side::ALL.len()],
    len: u8,
}

/// One position of a [`Batch`]: what an evaluator reads, and where it writes.
#[non_exhaustive]
pub struct Request<'a> {
    /// A position whose game is not over.
    pub position: &'a Position,
    /// Its input for a network, `[plane, y, x]`.
    pub planes: &'a [f32],
    /// The legal moves, apart from any that search has already ruled out.
    pub actions: &'a [Action],
    /// A seed for an evaluator that needs random numbers. Using it keeps matches and searches repeatable.
    pub seed: u64,
    /// Output: a logit for each of the `actions`. Their softmax is the prior.
    pub logits: &'a mut [f32],
    /// Output, if two players win, draw or lose: the chances of the side to move.
    pub wdl: &'a mut Wdl,
    /// Output, which may be left `None`: how many more cells the side to move will [hold](crate::Game::ownership) at the
    /// end than its opponent. Search adds the [komi](crate::Game::komi), and ignores it in a game without one.
    pub lead: &'a mut Option<f32>,
    /// Output in any other game, and otherwise empty: the [returns](crate::Game::returns) that each player will earn from
    /// here on. The mover's comes first, and the others follow in the order of their seats.
    pub returns: &'a mut [f32],
}

/// An evaluator's answer for one position.
#[derive(Clone, Copy)]
pub struct Evaluation<'a> {
    /// One for each action that was asked about.
    pub logits: &'a [f32],
    pub wdl: Wdl,
    /// As in [`Request::lead`].
    pub lead: Option<f32>,
    /// As in [`Request::returns`].
    pub returns: &'a [f32],
}

impl Evaluation<'_> {
    /// What each side will end with, in a position with this `mover` in which they have `earned` so much.
    pub fn value(&self, mover: Side, earned: Value) -> Value {
        match self.returns {
            [] => Value::of(mover, self.wdl.value()),
            to_come => earned.combine(Value::from_seat(mover, to_come), |earned, to_come| earned + to_come),
        }
    }

    pub fn probabilities(&self) -> Vec<f32> {
        let mut probabilities = self.logits.to_vec();
        softmax(&mut probabilities);
        probabilities
    }
}

impl Batch {
    /// An empty batch for positions of a game.
    pub fn new(rules: &Rules) -> Self {
        Self::with_encoding(rules.shape().into())
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it has no position.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Removes every position.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.planes.clear();
        self.packed.clear();
        self.actions.clear();
        self.logits.clear();
    }

    /// Adds a position of the batch's game, with all its legal moves.
    pub fn push(&mut self, position: &Position) {
        self.push_with(position, &position.legal_actions(), 0);
    }

    /// The sizes of one position's input, and of a whole policy.
    pub fn shape(&self) -> Shape {
        self.encoding.shape()
    }

    /// The inputs of all positions as one array, `[position, plane, y, x]`.
    pub fn planes(&self) -> &[f32] {
        &self.planes
    }

    /// Encodes the positions again if a network needs another input than the one that they were pushed with.
    ///
    /// # Errors
    /// If that input is of another game or board.
    pub fn encode_as(&mut self, encoding: Encoding) -> Result<()> {
        if encoding == self.encoding {
            return Ok(());
        }
        if !encoding.has_same_game(self.encoding) {
            return Err(Error::input("the network is for another game or board than these positions"));
        }
        let inputs = encoding.shape().inputs();
        self.encoding = encoding;
        self.packed.clear();
        self.planes.resize(self.len() * inputs, 0.0);
        for (position, planes) in self.positions.iter().zip(self.planes.chunks_exact_mut(inputs)) {
            encoding.encode(position, planes);
        }
        Ok(())
    }

    /// Each position, with the places for its outputs.
    pub fn requests(&mut self) -> impl ExactSizeIterator<Item = Request<'_>> {
        let planes = self.planes.chunks_exact(self.encoding.shape().inputs());
        let actions = &self.actions;
        let mut logits = &mut self.logits[..];
        self.entries.iter_mut().zip(&self.positions).zip(planes).map(move |((entry, position), planes)| Request {
            position,
            planes,
            actions: &actions[entry.moves.clone()],
            seed: entry.seed,
            logits: logits.split_off_mut(..entry.moves.len()).expect("every action has a logit"),
            wdl: &mut entry.wdl,
            lead: &mut entry.lead,
            returns: &mut entry.returns.numbers[..entry.returns.len.into()],
        })
    }
}

#[doc(hidden)]
impl Batch {
    pub fn with_encoding(encoding: Encoding) -> Self {
        Self {
            encoding,
            entries: Vec::new(),
            positions: Vec::new(),
            planes: Vec::new(),
            packed: PackedPlanes::default(),
            actions: Vec::new(),
            logits: Vec::new(),
        }
    }

    pub fn of<'a>(encoding: impl Into<Encoding>, positions: impl IntoIterator<Item = &'a Position>) -> Self {
        let mut batch = Self::with_encoding(encoding.into());
        positions.into_iter().for_each(|position| batch.push(position));
        batch
    }

    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Adds a position of which only some legal `actions` need a logit.
    pub fn push_with(&mut self, position: &Position, actions: &[Action], seed: u64) {
        let encoding = self.encoding;
        encoding.encode(position, self.push_blank(position, actions.iter().copied(), seed));
    }

    /// Adds what a `symmetry` makes of a request's input and actions. The logits keep their order.
    pub fn push_image(&mut self, request: &Request<'_>, symmetry: &Symmetry) {
        let encoding = self.encoding;
        let actions = request.actions.iter().map(|&action| symmetry.action(action));
        encoding.permute(symmetry, request.planes, self.push_blank(request.position, actions, request.seed));
    }

    /// Adds a request of another batch with the same encoding.
    pub fn push_copy(&mut self, request: &Request<'_>) {
        let actions = request.actions.iter().copied();
        self.push_blank(request.position, actions, request.seed).copy_from_slice(request.planes);
    }

    /// The inputs of all positions, packed for a device. No plane is packed twice.
    pub fn pack(&mut self) -> &PackedPlanes {
        let cells = self.shape().cells();
        self.packed.extend(&self.planes[self.packed.len() * cells..], cells);
        &self.packed
    }

    /// The actions of all positions, one after the other.
    pub fn all_actions(&self) -> &[Action] {
        &self.actions
    }

    /// Where the actions of each position end among [all actions](Self::all_actions).
    pub fn action_ends(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|entry| entry.moves.end)
    }

    /// Appends the requests of an `other` batch with the same encoding, which lacks its positions until they are
    /// [returned](Self::return_to).
    pub(super) fn borrow_from(&mut self, other: &mut Self) {
        assert_eq!(self.encoding, other.encoding);
        let end = self.len();
        let offset = self.actions.len();
        let moved = |entry: &Entry| Entry { moves: offset + entry.moves.start..offset + entry.moves.end, ..*entry };
        self.positions.splice(end..end, other.positions.drain(..other.entries.len()));
        self.entries.extend(other.entries.iter().map(moved));
        self.planes.extend_from_slice(&other.planes);
        self.actions.extend_from_slice(&other.actions);
        self.logits.resize(self.actions.len(), 0.0);
    }

    /// Gives the last requests back to the `other` batch from which they were borrowed, with their answers.
    pub(super) fn return_to(&mut self, other: &mut Self) {
        let first = self.len() - other.len();
        let first_action = self.actions.len() - other.actions.len();
        other.positions.splice(..0, self.positions.drain(first..self.entries.len()));
        other.requests().zip(first..).for_each(|(request, index)| request.answer(self.evaluation(index)));
        self.entries.truncate(first);
        self.planes.truncate(first * self.shape().inputs());
        self.packed.clear();
        self.actions.truncate(first_action);
        self.logits.truncate(first_action);
    }

    /// The actions that the position of this `index` was pushed with.
    pub fn actions(&self, index: usize) -> &[Action] {
        &self.actions[self.entries[index].moves.clone()]
    }

    pub fn evaluation(&self, index: usize) -> Evaluation<'_> {
        let entry = &self.entries[index];
        let returns = &entry.returns.numbers[..entry.returns.len.into()];
        Evaluation { logits: &self.logits[entry.moves.clone()], wdl: entry.wdl, lead: entry.lead, returns }
    }

    pub fn evaluations(&self) -> impl Iterator<Item = Evaluation<'_>> {
        (0..self.len()).map(|index| self.evaluation(index))
    }

    /// Returns the room for the position's input.
    fn push_blank(&mut self, position: &Position, actions: impl Iterator<Item = Action>, seed: u64) -> &mut [f32] {
        match self.positions.get_mut(self.entries.len()) {
            Some(spare) => spare.clone_from(position),
            None => self.positions.push(position.clone()),
        }
        let first_action = self.actions.len();
        self.actions.extend(actions);
        self.logits.resize(self.actions.len(), 0.0);
        let returns = Returns { numbers: Default::default(), len: position.kind().predicted_returns() as u8 };
        self.entries.push(Entry { moves: first_action..self.actions.len(), seed, wdl: Wdl::DRAW, lead: None, returns });

        let first_input = self.planes.len();
        self.planes.resize(first_input + self.encoding.shape().inputs(), 0.0);
        &mut self.planes[first_input..]
    }
}

impl Request<'_> {
    /// Fills in the `logits` from a network's whole `policy`, which has a logit for every action, legal or not.
    ///
    /// # Panics
    /// If the policy is too short for one of the `actions`.
    pub fn set_policy(&mut self, policy: &[f32]) {
        for (logit, action) in self.logits.iter_mut().zip(self.actions) {
            *logit = policy[action.index()];
        }
    }

    /// Fills in the `wdl` or the `returns` from the `outputs` of a network's value head. Those are the logits of a win, a
    /// draw and a loss, or else the inverse hyperbolic sines of the returns, which spans small and large scores alike.
    ///
    /// # Panics
    /// Unless there are three outputs for the first, or one for each player for the second.
    pub fn set_value(&mut self, outputs: &[f32]) {
        if self.returns.is_empty() {
            *self.wdl = Wdl::from_logits(outputs.try_into().expect("there are three outcomes"));
        } else {
            self.returns.copy_from_slice(outputs);
            self.returns.iter_mut().for_each(|output| *output = output.clamp(-MOST_OUTPUT, MOST_OUTPUT).sinh());
        }
    }

    pub(super) fn answer(self, evaluation: Evaluation<'_>) {
        self.logits.copy_from_slice(evaluation.logits);
        *self.wdl = evaluation.wdl;
        *self.lead = evaluation.lead;
        self.returns.copy_from_slice(evaluation.returns);
    }
}
