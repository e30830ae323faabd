//! What people add to a game: comments and marks on its moves, and tags on the whole.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// A key and its value, as PGN or SGF has them, such as `Event` or `EV`.
pub type Tag = (String, String);

/// The notes of one line of play, each by the number of plies before it.
pub type Notes = BTreeMap<usize, Note>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Note {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub comment: String,
    /// Properties of SGF such as a label, or in PGN a glyph, whose key is `NAG`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<Tag>,
}

impl Note {
    pub fn of_comment(text: &str) -> Self {
        Self { comment: text.trim().to_owned(), marks: Vec::new() }
    }

    pub fn of_mark(key: &str, value: &str) -> Self {
        Self { comment: String::new(), marks: vec![(key.to_owned(), value.to_owned())] }
    }
}

/// Adds a `note` to what some `notes` say after so many `plies`, unless they say it already.
pub fn add_note(notes: &mut Notes, plies: usize, note: Note) {
    if note == Note::default() {
        return;
    }
    let known = notes.entry(plies).or_default();
    if *known == note {
        return;
    }
    if !known.comment.is_empty() && !note.comment.is_empty() {
        known.comment.push('\n');
    }
    known.comment += &note.comment;
    known.marks.extend(note.marks);
}

/// The `notes` with each at the `place` that belongs to its plies.
pub fn moved(notes: &Notes, place: impl Fn(usize) -> usize) -> Notes {
    let mut moved = Notes::new();
    notes.iter().for_each(|(&plies, note)| add_note(&mut moved, place(plies), note.clone()));
    moved
}

/// The value of the first of the `tags` with this `key`.
pub fn value_of<'a>(tags: &'a [Tag], key: &str) -> Option<&'a str> {
    tags.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value.as_str())
}

pub fn is_among(key: &str, keys: &[&str]) -> bool {
    keys.iter().any(|known| known.eq_ignore_ascii_case(key))
}
