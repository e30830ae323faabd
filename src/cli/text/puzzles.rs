//! `zerokiln puzzles` for people.

use super::table::table;
use crate::cli::board;
use crate::commands::puzzles::{Attempts, Failure};
use crate::evaluation::puzzles::Solved;

pub fn attempts(Attempts { total, kinds, failed, most_drawn, .. }: &Attempts<'_>) -> String {
    let mut parts: Vec<_> = failed.iter().take(*most_drawn).map(draw).collect();
    if failed.len() > *most_drawn {
        parts.push(format!("{} more have failed; --show {} draws them all\n", failed.len() - most_drawn, failed.len()));
    }
    let row = |(kind, count): (&&str, &Solved)| {
        let share = format!("{:.1}%", 100.0 * count.share());
        vec![kind.to_string(), count.puzzles.to_string(), count.solved.to_string(), share]
    };
    parts.push(table(&["Kind", "Puzzles", "Solved", "Share"], kinds.iter().chain([(&"Total", total)]).map(row)));
    parts.join("\n")
}

fn draw(Failure { line, answer, puzzle }: &Failure<'_>) -> String {
    let position = puzzle.record.position();
    let kind = puzzle.kind.as_deref().unwrap_or("puzzle");
    let best: Vec<_> = puzzle.best.iter().map(|&action| position.action_name(action)).collect();
    let board = board::draw(&puzzle.record.rules, &position);
    format!("Line {line}, {kind}: played {answer} instead of {}\n{board}", best.join(" or "))
}
