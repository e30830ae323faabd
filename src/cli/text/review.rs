//! The review of a whole game for people.

use super::analysis::{best_line, top_moves};
use super::table::table;
use crate::commands::review::Review;
use crate::game::Side;

/// The most mistakes that are named, and the least loss of value that makes one.
const MISTAKES: usize = 3;
const LEAST_LOSS: f32 = 0.2;

/// The characters on either side of the middle of a value's bar.
const HALF_BAR: usize = 8;

pub fn text(review: &Review<'_>) -> String {
    let sides = review.record.rules.side_names();
    let is_duel = review.record.rules.kind().is_duel();
    let moves = || review.positions.iter().zip(review.results).zip(&review.record.actions).enumerate();
    let rows = moves().map(|(ply, ((position, result), &played))| {
        let value = review.value(ply + 1).map(|value| value.to(Side::First));
        let cells = [
            value.map(|value| format!("{value:+.2}")),
            value.filter(|_| is_duel).map(bar),
            result.as_ref().map(|result| top_moves(position, result)),
            result.as_ref().map(|result| best_line(position, result)),
        ];
        [[(ply + 1).to_string(), position.action_name(played)].into(), Vec::from(cells.map(Option::unwrap_or_default))]
            .concat()
    });
    let table = table(&["Move", "Played", &format!("For {}", sides[0]), "", "Top moves", "Best line"], rows);

    let mut mistakes: Vec<_> = moves()
        .filter_map(|(ply, ((position, result), played))| {
            Some((review.loss(ply).filter(|&loss| loss >= LEAST_LOSS)?, ply, ((position, result.as_ref()?), played)))
        })
        .collect();
    mistakes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let lines = mistakes.into_iter().take(MISTAKES).map(|(loss, ply, ((position, result), &played))| {
        let side = position.turn().mover().map_or("", |mover| sides[mover.index()]);
        let [played, best] = [played, result.action].map(|action| position.action_name(action));
        format!("\n  {}. {side}'s {played} cost {loss:.2}; {best} was better", ply + 1)
    });
    let lines = Some(lines.collect::<String>()).filter(|lines| !lines.is_empty());
    format!("{table}\n\nWorst mistakes:{}\n", lines.as_deref().unwrap_or(" none"))
}

/// Rows of these make a chart: to the right for the first side, to the left for the second.
fn bar(value: f32) -> String {
    let blocks = "█".repeat((value.abs().min(1.0) * HALF_BAR as f32).round() as usize);
    let (left, right) = if value < 0.0 { (blocks.as_str(), "") } else { ("", blocks.as_str()) };
    format!("{left:>HALF_BAR$}│{right:HALF_BAR$}")
}
