//! Played games, on disk and in the window from which training draws its samples.

mod augment;
mod buffer;
mod dataset;
mod entry;
mod epoch;
mod imported;
mod npz;
mod samples;
pub mod shard;
#[cfg(test)]
mod tests;
mod variant;
mod window;

pub use augment::shift_randomly;
pub use buffer::ReplayBuffer;
pub use dataset::Dataset;
pub use entry::Source;
pub use epoch::Epoch;
pub use imported::ImportedGames;
pub use samples::{Sampler, Samples};
pub use variant::Variant;
pub use window::{SharedWindow, Window};

use crate::config::ReplayConfig;
use crate::error::catch_panic;
use crate::formats::record::Record;
use crate::game::{Action, Position, Rules, Side, Turn, Value};
use crate::{Error, Result, random};

/// A finished game with what search thought of its positions. Inputs and targets are made from it only when a batch
/// is drawn, so that it stays small and suits any network.
///
/// [`Run`](crate::Run) has an example.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayedGame {
    pub(crate) actions: Vec<Action>,
    pub(crate) targets: Vec<SearchTarget>,
    /// A draw may have been declared before the end.
    pub(crate) result: Value,
    pub(crate) variant: Option<Variant>,
}

/// What search found in one position of a [`PlayedGame`].
#[derive(Clone, Debug, PartialEq)]
pub struct SearchTarget {
    pub(crate) policy: Vec<(Action, f32)>,
    pub(crate) value: Option<Value>,
    /// How far the search's policy is from the network's own, in nats.
    pub(crate) surprise: Option<f32>,
    /// The training steps behind the weights that played.
    pub(crate) steps: u64,
}

impl SearchTarget {
    /// The search's policy without its negligible moves. It is empty if training should pass over the position: the
    /// search was a fast one, no move mattered any more, or it was chance's turn.
    pub fn policy(&self) -> &[(Action, f32)] {
        &self.policy
    }

    /// The search's value for a `side`; `None` for a move that was not searched.
    pub fn value(&self, side: Side) -> Option<f32> {
        self.value.map(|value| value.to(side))
    }
}

impl PlayedGame {
    /// The rules that its moves belong to, if they are not the run's own: an imported game may have begun in another
    /// position, or have gone on past a draw.
    pub fn variant(&self) -> Option<&Rules> {
        self.variant.as_ref().map(|variant| &variant.0)
    }

    /// Every move from the game's start, which is that of its [variant](Self::variant) if it has one.
    pub fn actions(&self) -> &[Action] {
        &self.actions
    }

    /// The number of moves that were made without search.
    pub fn opening_length(&self) -> usize {
        self.actions.len() - self.targets.len()
    }

    /// One for each move after the opening, about the position before that move.
    pub fn targets(&self) -> &[SearchTarget] {
        &self.targets
    }

    /// The [return](crate::Game::returns) of a `side`, such as 1 for a win, 0 for a draw and −1 for a loss.
    pub fn outcome(&self, side: Side) -> f32 {
        self.result.to(side)
    }

    /// The indices of the targets that training can draw.
    pub(crate) fn samples(&self) -> impl Iterator<Item = usize> {
        (0..self.targets.len()).filter(|&index| !self.targets[index].policy.is_empty())
    }

    /// A game of which only the moves are known. Each that a player has chosen is its position's whole policy.
    pub(crate) fn of_moves(rules: &Rules, actions: Vec<Action>, result: Value) -> Self {
        let target =
            |&action: &Action| SearchTarget { policy: vec![(action, 1.0)], value: None, surprise: None, steps: 0 };
        let mut targets: Vec<_> = actions.iter().map(target).collect();
        if rules.kind().has_chance {
            let turns = targets.iter_mut().zip(rules.positions_along(&actions));
            turns.filter(|(_, position)| position.turn() == Turn::Chance).for_each(|(target, _)| target.policy.clear());
        }
        Self { targets, actions, result, variant: None }
    }

    /// This game, as one of a variant or not.
    pub(crate) fn with_variant(self, rules: Option<Rules>) -> Self {
        Self { variant: rules.map(Variant), ..self }
    }

    /// Its rules in a run that plays the `usual` ones.
    pub(crate) fn rules<'a>(&'a self, usual: &'a Rules) -> &'a Rules {
        self.variant().unwrap_or(usual)
    }

    pub(crate) fn into_record(self, usual: &Rules) -> Record {
        let rules = self.rules(usual).clone();
        Record { declared: rules.kind().is_duel().then_some(self.result), ..Record::new(&rules, self.actions) }
    }

    /// Whether its moves, its result and its targets fit a game.
    pub(crate) fn is_legal(&self, rules: &Rules) -> bool {
        let mut targets = self.targets.iter().flat_map(|target| &target.policy);
        let actions = rules.shape().actions();
        let has_result = |end: Position| end.result().is_none_or(|result| result == self.result);
        self.variant.as_ref().is_none_or(|variant| variant.is_of(rules))
            && targets.all(|(action, _)| action.index() < actions)
            && self.rules(rules).try_after(&self.actions).is_some_and(has_result)
    }

    /// Checks that a game from outside the program fits these `rules`.
    pub(crate) fn check_belongs_to(&self, rules: &Rules) -> Result<()> {
        if catch_panic(|| Ok(self.is_legal(rules)))? {
            return Ok(());
        }
        Err(Error::input(format!("the game is not one of {}", rules.name())))
    }

    /// The position before each move after the opening.
    pub(crate) fn positions(&self, rules: &Rules) -> Vec<Position> {
        let (opening, searched) = self.actions.split_at(self.opening_length());
        let mut position = self.rules(rules).after(opening);
        let before = |&action: &Action| {
            let before = position.clone();
            position.play(action);
            before
        };
        searched.iter().map(before).collect()
    }

    /// A hash of its start and its moves, the same in every version of the program.
    pub(crate) fn fingerprint(&self) -> u64 {
        let start = self.variant().map_or(0, |rules| u64::from(crc32fast::hash(rules.name().as_bytes())) << 32);
        self.actions.iter().fold(start, |hash, action| random::mix(hash ^ action.index() as u64))
    }

    /// The value target of each searched position: TD(λ) (Sutton 1988) from the result backwards. The result alone is
    /// one noisy number for a whole game; the search's values are steadier, but only as good as the network.
    ///
    /// A value of search counts as at most a `limit` in size. Search picks the moves that the network overrates, so a
    /// learned score would otherwise rise without end.
    fn value_targets(&self, config: &ReplayConfig, limit: f32) -> Vec<Value> {
        let mut targets = vec![self.result; self.targets.len()];
        let mut later = self.result;
        for (target, searched) in targets.iter_mut().zip(&self.targets).rev() {
            later = searched.value.map_or(later, |value| value.limited(limit).towards(later, config.td_lambda as f32));
            *target = later.towards(self.result, config.result_share as f32);
        }
        for (from_end, target) in targets.iter_mut().rev().take(config.final_len).enumerate() {
            let own = (from_end as f64 + 0.5) / config.final_len as f64 - config.final_bias;
            *target = self.result.towards(*target, own.max(0.0) as f32);
        }
        targets
    }
}
