//! A game's side lines, and the tree that they form in SGF and PGN.

use super::Record;
use crate::game::{Action, Value};

/// No more variations are read once those of a game have so many moves together, each counted from the start.
const MOST_MOVES: usize = 200_000;

/// Neither format has a place for the result of a variation, so it becomes a comment that begins like this.
pub const RESULT_COMMENT: &str = "Result: ";

/// Another course of a game, as a whole game from the start.
#[derive(Clone, Debug, PartialEq)]
pub struct Variation<Move = Action> {
    pub moves: Vec<Move>,
    /// A result that the board does not show, such as by a resignation.
    pub declared: Option<Value>,
}

/// Those that a reader has found in one game.
pub struct Variations<Move> {
    pub lines: Vec<Variation<Move>>,
    /// Whether there were more, for which there was no room or which made no sense.
    pub is_cut: bool,
    moves: usize,
}

impl<Move> Default for Variations<Move> {
    fn default() -> Self {
        Self { lines: Vec::new(), is_cut: false, moves: 0 }
    }
}

impl<Move: Clone> Variations<Move> {
    /// Returns its place among the lines, if there is room for it.
    pub fn add(&mut self, moves: &[Move], declared: Option<Value>) -> Option<usize> {
        self.moves += moves.len() + 1;
        if self.moves > MOST_MOVES {
            self.is_cut = true;
            return None;
        }
        self.lines.push(Variation { moves: moves.to_vec(), declared });
        Some(self.lines.len() - 1)
    }
}

/// A line of play, with the variations that leave it.
pub struct Branch<'a> {
    /// From the start of the game.
    pub actions: &'a [Action],
    /// How many of them belong to the line that it leaves.
    pub shared: usize,
    forks: Vec<Self>,
    /// The results that are declared in variations, each after so many of the actions.
    results: Vec<(usize, Value)>,
}

impl<'a> Branch<'a> {
    /// The main line.
    pub fn of(record: &'a Record) -> Self {
        let mut main = Self::new(&record.actions, 0);
        record.variations.iter().for_each(|variation| main.insert(variation, true));
        main
    }

    /// The alternatives to its move after so many `plies`.
    pub fn forks_at(&self, plies: usize) -> impl Iterator<Item = &Self> {
        self.forks.iter().filter(move |fork| fork.shared == plies)
    }

    /// The comment that belongs after so many `plies`, if any, in a format with these `words` for results.
    pub fn comment_at(&self, plies: usize, words: [&str; 3]) -> Option<String> {
        let results = self.results.iter().filter(|&&(at, _)| at == plies);
        let words: Vec<_> = results.map(|(_, result)| result.word(words)).collect();
        (!words.is_empty()).then(|| format!("{RESULT_COMMENT}{}", words.join(" or ")))
    }

    fn new(actions: &'a [Action], shared: usize) -> Self {
        Self { actions, shared, forks: Vec::new(), results: Vec::new() }
    }

    fn insert(&mut self, variation: &'a Variation, is_main: bool) {
        let moves = &variation.moves[..];
        if !is_main && moves.starts_with(self.actions) {
            self.actions = moves;
        }
        let common = self.actions.iter().zip(moves).take_while(|(own, other)| own == other).count();
        if common == moves.len() {
            self.results.extend(variation.declared.map(|result| (common, result)));
            return;
        }
        // A variation that goes on after the end of the game repeats its last move, so as not to become the main line.
        let Some(last) = self.actions.len().checked_sub(1) else { return };
        let shared = common.min(last);
        let known = self.forks.iter().position(|fork| fork.shared == shared && fork.actions[shared] == moves[shared]);
        let place = known.unwrap_or_else(|| {
            self.forks.push(Self::new(moves, shared));
            self.forks.len() - 1
        });
        self.forks[place].insert(variation, false);
    }
}

/// The results that a `comment` of [`Branch::comment_at`] names; none if it is any other comment.
pub fn results_in(comment: &str, words: [&str; 3]) -> Vec<Value> {
    let named = comment.trim().strip_prefix(RESULT_COMMENT).unwrap_or_default();
    named.split(" or ").filter_map(|word| Value::read(word, words)).collect()
}

impl Record {
    /// Whether its main line or one of its variations goes the way of a `variation`, to the same end.
    pub(super) fn holds(&self, variation: &Variation) -> bool {
        let side_lines = self.variations.iter().map(|own| (&own.moves, own.declared));
        let mut lines = side_lines.chain([(&self.actions, self.declared)]);
        lines.any(|(moves, declared)| match variation.declared {
            Some(_) => *moves == variation.moves && declared == variation.declared,
            None => moves.starts_with(&variation.moves),
        })
    }
}
