//! Writing a game in PGN's export format.

use super::{NO_RESULT, RESULTS, UNKNOWN};
use crate::Result;
use crate::formats::game_of;
use crate::formats::record::Record;
use crate::formats::record::variations::Branch;
use crate::games::Chess;

const LINE_WIDTH: usize = 79;

pub fn write(record: &Record) -> Result<String> {
    let chess = game_of(&record.rules, Chess::from_options)?;
    let [white, black] = record.names_or(UNKNOWN);
    let result = record.result().map_or(NO_RESULT, |value| value.word(RESULTS));
    let date = record.date.as_deref().unwrap_or("????.??.??").replace(char::is_control, " ");
    let fen = chess.start_fen();
    let roster = [
        ("Event", UNKNOWN),
        ("Site", UNKNOWN),
        ("Date", &date),
        ("Round", UNKNOWN),
        ("White", &white),
        ("Black", &black),
        ("Result", result),
    ];
    let tags = roster.into_iter().chain(fen.iter().flat_map(|fen| [("SetUp", "1"), ("FEN", fen)]));
    let mut lines: Vec<_> =
        tags.map(|(key, value)| format!("[{key} \"{}\"]", value.replace('\\', "\\\\").replace('"', "\\\""))).collect();
    lines.push(String::new());

    let main = Branch::of(record);
    let mut words = Vec::from_iter(comment(&main, 0));
    add_moves(&chess, &main, &mut words);
    let mut line = String::new();
    for word in words.iter().map(String::as_str).chain([result]) {
        if line.len() + word.len() >= LINE_WIDTH {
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
        words.extend(comment(branch, plies + 1));
        for fork in branch.forks_at(plies) {
            words.push("(".to_owned());
            add_moves(chess, fork, words);
            words.push(")".to_owned());
        }
        follows_move = words.len() == words_so_far;
    }
}

fn comment(branch: &Branch<'_>, plies: usize) -> Option<String> {
    branch.comment_at(plies, RESULTS).map(|comment| format!("{{{comment}}}"))
}
