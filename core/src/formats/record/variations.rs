//! A game's side lines, and the tree that they form in SGF and PGN.

use super::Record;
use super::notes::{Note, Notes, add_note};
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
    pub notes: Notes,
}

/// The variations that a reader has found in one game.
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
        self.lines.push(Variation { moves: moves.to_vec(), declared, notes: Notes::new() });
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
    notes: Notes,
}

impl<'a> Branch<'a> {
    /// The main line.
    pub fn of(record: &'a Record) -> Self {
        let mut main = Self { notes: record.notes.clone(), ..Self::new(&record.actions, 0) };
        record.variations.iter().for_each(|variation| main.insert(variation, true));
        main
    }

    /// The alternatives to its move after so many `plies`.
    pub fn forks_at(&self, plies: usize) -> impl Iterator<Item = &Self> {
        self.forks.iter().filter(move |fork| fork.shared == plies)
    }

    pub fn note_at(&self, plies: usize) -> Option<&Note> {
        self.notes.get(&plies)
    }

    /// The comment that names the results after so many `plies`, if there are any, in a format with these `words`.
    pub fn results_at(&self, plies: usize, words: [&str; 3]) -> Option<String> {
        let results = self.results.iter().filter(|&&(at, _)| at == plies);
        let words: Vec<_> = results.map(|(_, result)| result.word(words)).collect();
        (!words.is_empty()).then(|| format!("{RESULT_COMMENT}{}", words.join(" or ")))
    }

    fn new(actions: &'a [Action], shared: usize) -> Self {
        Self { actions, shared, forks: Vec::new(), results: Vec::new(), notes: Notes::new() }
    }

    fn insert(&mut self, variation: &'a Variation, is_main: bool) {
        let moves = &variation.moves[..];
        if !is_main && moves.starts_with(self.actions) {
            self.actions = moves;
        }
        let common = self.actions.iter().zip(moves).take_while(|(own, other)| own == other).count();
        if common == moves.len() {
            self.take_notes(variation, common, is_main);
            self.results.extend(variation.declared.map(|result| (common, result)));
            return;
        }
        // A variation that goes on after the end of the game repeats its last move, so as not to become the main line.
        let Some(last) = self.actions.len().checked_sub(1) else { return };
        let shared = common.min(last);
        self.take_notes(variation, shared, is_main);
        let known = self.forks.iter().position(|fork| fork.shared == shared && fork.actions[shared] == moves[shared]);
        let place = known.unwrap_or_else(|| {
            self.forks.push(Self::new(moves, shared));
            self.forks.len() - 1
        });
        self.forks[place].insert(variation, false);
    }

    /// Takes the notes that a `variation` has on its own moves, up to so many `plies`.
    fn take_notes(&mut self, variation: &Variation, plies: usize, is_main: bool) {
        let first = if is_main { 0 } else { self.shared + 1 };
        for (&place, note) in variation.notes.range(first..).take_while(|&(&place, _)| place <= plies) {
            add_note(&mut self.notes, place, note.clone());
        }
    }
}

/// What people have written in a `comment`, and the results that its last line names as [`Branch::results_at`] does.
pub fn split_results<'a>(comment: &'a str, words: [&str; 3]) -> (&'a str, Vec<Value>) {
    let (before, last_line) = comment.trim().rsplit_once('\n').unwrap_or(("", comment.trim()));
    let named = last_line.strip_prefix(RESULT_COMMENT).map(|named| named.split(" or "));
    let results = named.and_then(|named| named.map(|word| Value::read(word, words)).collect());
    results.map_or((comment, Vec::new()), |results| (before, results))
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
