//! The properties of an SGF file that say nothing of the moves: its tags, comments and marks.

use super::main_line::{MainLine, RESULTS};
use crate::formats::record::notes::{Note, Notes, Tag, add_note, is_among};
use crate::formats::record::variations::split_results;
use crate::games::PASS;

pub const COMMENT: &str = "C";

const MOVES: [&str; 2] = ["B", "W"];

/// The properties that are written from a record's game, its moves and its other fields.
const DERIVED: [&str; 15] = ["GM", "FF", "CA", "SZ", "KM", "HA", "PB", "PW", "DT", "AB", "AW", "AE", "PL", "B", "W"];

/// Whether a property with this `key` is kept as a tag, a comment or a mark.
fn is_annotation(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_alphabetic()) && !is_among(key, &DERIVED)
}

pub fn is_move(key: &str) -> bool {
    is_among(key, &MOVES)
}

/// Whether a property says something of the whole game, wherever it stands.
fn is_of_game(key: &str) -> bool {
    is_among(key, &["RE", "RU"])
}

/// Whether a property is a comment or a mark, which belongs to the move at which it stands.
pub fn is_note(key: &str) -> bool {
    is_annotation(key) && !is_of_game(key)
}

impl MainLine {
    /// The place of the first move among the properties, or their number if there is no move.
    pub fn first_move(&self) -> usize {
        self.properties.iter().position(|(key, _)| is_move(key)).unwrap_or(self.properties.len())
    }

    /// What stands before the first move. A result that names only the winner is in the record already.
    pub fn tags(&self) -> Vec<Tag> {
        let first_move = self.first_move();
        let is_tag = |&(place, (key, value)): &(usize, &Tag)| {
            let is_news =
                !value.trim().is_empty() && key != COMMENT && !(key == "RE" && RESULTS.contains(&value.trim()));
            is_annotation(key) && is_news && (place < first_move || is_of_game(key))
        };
        self.properties.iter().enumerate().filter(is_tag).map(|(_, tag)| tag.clone()).collect()
    }

    /// The notes for the `moves` that have been made of these properties.
    ///
    /// Stones that are set up add moves at the start, and passes may be added or dropped anywhere. So a note finds its
    /// place by the stones that are played after it.
    pub fn notes(&self, moves: &[String]) -> Notes {
        let is_stone = |(key, value): &&Tag| is_move(key) && !self.is_pass(value.trim()) && value != "pa";
        let stone_plies: Vec<_> = (1..).zip(moves).filter(|(_, name)| *name != PASS).map(|(plies, _)| plies).collect();
        let played = self.properties.iter().filter(is_stone).count();
        let mut later_stones = stone_plies[stone_plies.len().saturating_sub(played)..].iter();

        let mut notes = Notes::new();
        let mut plies = None;
        for property in &self.properties {
            let (key, value) = property;
            let so_far = plies.unwrap_or(0);
            if is_stone(&property) {
                plies = later_stones.next().copied().or(plies);
            } else if is_move(key) {
                plies = Some(so_far + usize::from(moves.get(so_far).is_some_and(|name| name == PASS)));
            } else if key == COMMENT {
                add_note(&mut notes, so_far, Note::of_comment(split_results(value, RESULTS).0));
            } else if plies.is_some() && is_note(key) {
                add_note(&mut notes, so_far, Note::of_mark(key, value));
            }
        }
        notes
    }
}
