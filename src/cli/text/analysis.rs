//! What a player thinks of a position, for people.

use super::review;
use super::table::table;
use crate::cli::board;
use crate::commands::analyze::Analyzed;
use crate::game::{Action, Position, Turn};
use crate::{Candidate, SearchResult};

/// Moves that the text names for each position.
const TOP_MOVES: usize = 3;

/// The rows of its table of candidates.
const SHOWN_CANDIDATES: usize = 5;

/// From this size on, a value is a score whose decimals say nothing.
const LARGE_VALUE: f32 = 100.0;

/// The longest line that it shows.
const LINE_MOVES: usize = 6;

pub fn game(Analyzed { record, results, review, .. }: &Analyzed<'_>) -> String {
    let mut parts: Vec<_> = review.iter().map(review::text).collect();
    parts.push(board::draw_record(record));
    if let Some(Some(last)) = results.last() {
        let position = record.position();
        let line = (last.line.len() > 1).then(|| format!("line {}\n", best_line(&position, last)));
        parts.push(format!("best {}\n{}", advice(&position, last), line.unwrap_or_default()));
        parts.extend(last.ownership.as_ref().map(|ownership| board::draw_ownership(&position, ownership)));
        parts.extend((!last.candidates.is_empty()).then(|| candidates_table(&position, &last.candidates)));
    } else if record.position().turn() == Turn::Chance {
        parts.extend(record.position().require_mover().err().map(|reason| format!("Nobody is to move: {reason}.\n")));
    }
    parts.join("\n")
}

fn candidates_table(position: &Position, candidates: &[Candidate]) -> String {
    let has_leads = candidates.iter().all(|candidate| candidate.lead.is_some());
    let row = |Candidate { action, visits, prior, value, lead, mate, line, .. }: &Candidate| {
        let mut cells = vec![
            position.action_name(*action),
            visits.to_string(),
            format!("{:.0}%", 100.0 * prior),
            outlook(*value, *mate).trim_start_matches("value ").to_owned(),
        ];
        cells.extend(lead.filter(|_| has_leads).map(|lead| format!("{lead:+.1}")));
        cells.push(line_text(position, line));
        cells
    };
    let mut headings = vec!["Move", "Visits", "Prior", "Value", "Lead", "Line"];
    headings.retain(|&heading| has_leads || heading != "Lead");
    table(&headings, candidates.iter().take(SHOWN_CANDIDATES).map(row)) + "\n"
}

/// A proven result is counted in the winner's moves, as in chess.
fn outlook(value: f32, mate: Option<i32>) -> String {
    match mate {
        Some(plies @ 1..) => format!("win in {}", plies.unsigned_abs().div_ceil(2)),
        Some(plies) => format!("loss in {}", plies.unsigned_abs().div_ceil(2)),
        None if value.abs() >= LARGE_VALUE => format!("value {value:.0}"),
        None => format!("value {value:+.2}"),
    }
}

/// A result in words: the move, the mover's value, the search's size and the likeliest moves.
pub fn advice(position: &Position, result: &SearchResult) -> String {
    let parts = [
        Some(position.action_name(result.action)),
        result.value.map(|value| outlook(value, result.mate)),
        result.lead.map(|lead| format!("lead {lead:+.1}")),
        (result.simulations > 0).then(|| format!("{} visits", result.simulations)),
        Some(top_moves(position, result)).filter(|moves| !moves.is_empty()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn top_moves(position: &Position, result: &SearchResult) -> String {
    let named = |(action, share): (Action, f32)| format!("{} {:.0}%", position.action_name(action), 100.0 * share);
    result.top(TOP_MOVES).into_iter().map(named).collect::<Vec<_>>().join(", ")
}

pub fn best_line(position: &Position, result: &SearchResult) -> String {
    line_text(position, &result.line)
}

fn line_text(position: &Position, line: &[Action]) -> String {
    position.line_names(&line[..line.len().min(LINE_MOVES)]).join(" ")
}
