//! Writing a game in PGN's export format.

use serde::Serialize;

use super::{DERIVED_TAGS, DOUBLE_FORFEIT, GLYPH, NO_RESULT, RESULTS, SINGLE_TAGS, UNKNOWN};
use crate::Result;
use crate::formats::game_of;
use crate::formats::record::Record;
use crate::formats::record::notes::{is_among, value_of};
use crate::formats::record::variations::Branch;
use crate::game::{Action, RecordFormat, Rules};
use crate::games::Chess;

const LINE_WIDTH: usize = 79;

/// The tag that says how a game has ended.
const TERMINATION: &str = "Termination";

pub fn write(record: &Record) -> Result<String> {
    let chess = game_of(&record.rules, Chess::from_options)?;
    let [white, black] = record.names_or(UNKNOWN);
    let ending = record.result().map_or(NO_RESULT, |value| value.word(RESULTS));
    let own = |key| value_of(&record.tags, key);
    let result = own("Result").filter(|&stated| stated == DOUBLE_FORFEIT && ending == NO_RESULT).unwrap_or(ending);
    let fen = chess.start_fen();
    let roster = [
        ("Event", own("Event").unwrap_or(UNKNOWN)),
        ("Site", own("Site").unwrap_or(UNKNOWN)),
        ("Date", record.date.as_deref().unwrap_or("????.??.??")),
        ("Round", own("Round").unwrap_or(UNKNOWN)),
        ("White", &white),
        ("Black", &black),
        ("Result", result),
    ];
    let is_further = |key: &str| is_tag_name(key) && !is_among(key, &SINGLE_TAGS) && !is_among(key, &DERIVED_TAGS);
    let further = record.tags.iter().filter(|(key, _)| is_further(key)).map(|(key, value)| (&**key, &**value));
    let termination =
        record.reason.as_deref().filter(|_| own(TERMINATION).is_none()).map(|reason| (TERMINATION, reason));
    let start = fen.iter().flat_map(|fen| [("SetUp", "1"), ("FEN", fen)]);
    let tags = roster.into_iter().chain(start).chain(further).chain(termination);
    let mut lines: Vec<_> = tags.map(|(key, value)| format!("[{key} \"{}\"]", escaped(value))).collect();
    lines.push(String::new());

    let main = Branch::of(record);
    let mut words = annotations(&main, 0);
    add_moves(&chess, &main, &mut words);
    let mut line = String::new();
    for word in words.iter().map(String::as_str).chain([ending]) {
        // A line that begins with `%` is no part of the game.
        if line.len() + word.len() >= LINE_WIDTH && !word.starts_with('%') {
            lines.push(std::mem::take(&mut line));
        }
        line.extend([if line.is_empty() { "" } else { " " }, word]);
    }
    Ok(format!("{}\n{line}\n\n", lines.join("\n")))
}

/// Each move is followed by its alternatives.
fn add_moves(chess: &Chess, branch: &Branch<'_>, words: &mut Vec<String>) {
    // Black's move gets a number unless it follows White's at once.
    let mut follows_move = false;
    for (plies, written) in chess.written_moves(branch.actions).into_iter().enumerate().skip(branch.shared) {
        if written.is_white {
            words.push(format!("{}.", written.number));
        } else if !follows_move {
            words.push(format!("{}...", written.number));
        }
        words.push(written.san);
        let words_so_far = words.len();
        words.extend(annotations(branch, plies + 1));
        for fork in branch.forks_at(plies) {
            words.push("(".to_owned());
            add_moves(chess, fork, words);
            words.push(")".to_owned());
        }
        follows_move = words.len() == words_so_far;
    }
}

/// The words of the glyphs and the comments that belong after so many `plies`.
fn annotations(branch: &Branch<'_>, plies: usize) -> Vec<String> {
    let mut words = Vec::new();
    let note = branch.note_at(plies).cloned().unwrap_or_default();
    let glyphs = note.marks.iter().filter(|(key, _)| key == GLYPH).filter_map(|(_, number)| number.parse::<u8>().ok());
    words.extend(glyphs.map(|number| format!("${number}")));
    if !note.comment.is_empty() {
        // PGN has no escape for a brace, and a reader may take a bracket before a tag's name for the next game.
        let text = note.comment.replace('}', ")");
        let text = SINGLE_TAGS.iter().fold(text, |text, key| text.replace(&format!("[{key}"), &format!("({key}")));
        words.extend(format!("{{{text}}}").split_whitespace().map(str::to_owned));
    }
    words.extend(branch.results_at(plies, RESULTS).map(|results| format!("{{{results}}}")));
    words
}

fn is_tag_name(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn escaped(value: &str) -> String {
    value.replace(char::is_control, " ").replace('\\', "\\\\").replace('"', "\\\"")
}

/// A move as a list of moves shows it.
#[derive(Serialize)]
pub struct WrittenMove {
    pub number: usize,
    pub text: String,
}

/// Chess has standard notation, and a number for each move of both sides. Other games number each ply.
pub fn score_sheet(rules: &Rules, actions: &[Action]) -> Vec<WrittenMove> {
    let is_chess = rules.record_formats().iter().any(|format| matches!(format, RecordFormat::Pgn));
    match is_chess.then(|| game_of(rules, Chess::from_options).ok()).flatten() {
        Some(chess) => {
            let moves = chess.written_moves(actions).into_iter();
            moves.map(|written| WrittenMove { number: written.number.into(), text: written.san }).collect()
        }
        None => (1..).zip(rules.move_names(actions)).map(|(number, text)| WrittenMove { number, text }).collect(),
    }
}
