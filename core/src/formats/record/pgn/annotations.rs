//! The variations, comments and glyphs of a game, gathered while its text is read.

use super::{GLYPH, RESULTS};
use crate::formats::record::notes::{Note, Notes, add_note, moved};
use crate::formats::record::variations::{Variations, split_results};

/// The signs that may follow a move, in the order of their glyphs from `$1` on.
const SIGNS: [&str; 6] = ["!", "?", "!!", "??", "!?", "?!"];

/// Each method is given the moves that the `main` line has had so far.
#[derive(Default)]
pub struct Annotations {
    /// The notes of the main line.
    pub notes: Notes,
    pub variations: Variations<String>,
    /// The variations that have yet to be closed, each by its place among the found ones, if it has one.
    open: Vec<Option<usize>>,
    /// Whether the innermost variation has yet to get its first move.
    is_before_first_move: bool,
}

impl Annotations {
    /// A variation takes the place of the move before it.
    pub fn open_variation(&mut self, main: &[String]) {
        let line = self.current(main);
        let place = line.and_then(|line| self.variations.add(&line[..line.len().saturating_sub(1)], None));
        self.open.push(place);
        self.is_before_first_move = true;
    }

    pub fn close_variation(&mut self) {
        self.open.pop();
        self.is_before_first_move = false;
    }

    /// Adds a move to the innermost variation.
    pub fn play(&mut self, name: &str) {
        let Some(&Some(place)) = self.open.last() else { return };
        let line = &mut self.variations.lines[place];
        line.moves.push(name.to_owned());
        if std::mem::take(&mut self.is_before_first_move) {
            // What introduces a variation goes with its first move, or it would be said of the line that it leaves.
            line.notes = moved(&line.notes, |plies| plies + 1);
        }
    }

    pub fn add_comment(&mut self, comment: &str, main: &[String]) {
        let (text, results) = split_results(comment, RESULTS);
        // A line break only keeps the file's lines short.
        self.add_note(Note::of_comment(&text.split_whitespace().collect::<Vec<_>>().join(" ")), main);
        for result in results {
            self.current(main).and_then(|line| self.variations.add(&line, Some(result)));
        }
    }

    pub fn add_glyph(&mut self, number: &str, main: &[String]) {
        self.add_note(Note::of_mark(GLYPH, number), main);
    }

    /// Adds the glyph of the sign with which a `word` ends, if it has one.
    pub fn add_sign(&mut self, word: &str, main: &[String]) {
        let sign = &word[word.trim_end_matches(['!', '?']).len()..];
        if let Some(index) = SIGNS.iter().position(|&known| known == sign) {
            self.add_glyph(&(index + 1).to_string(), main);
        }
    }

    fn add_note(&mut self, note: Note, main: &[String]) {
        match self.open.last() {
            None => add_note(&mut self.notes, main.len(), note),
            Some(&Some(place)) => {
                let line = &mut self.variations.lines[place];
                add_note(&mut line.notes, line.moves.len(), note);
            }
            Some(None) => {}
        }
    }

    /// `None` once there is no room for more.
    fn current(&self, main: &[String]) -> Option<Vec<String>> {
        match self.open.last() {
            _ if self.variations.is_cut => None,
            Some(&place) => Some(self.variations.lines[place?].moves.clone()),
            None => Some(main.to_vec()),
        }
    }
}
