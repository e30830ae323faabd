//! A whole game as a player sees it.

use std::path::{Path, PathBuf};

use super::analyze::{best_line, top_moves};
use super::output::table;
use crate::Result;
use crate::formats::record::Record;
use crate::game::{Position, Side, Value};
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::search::SearchResult;

/// The most mistakes that are named, and the least loss of value that makes one.
const MISTAKES: usize = 3;
const LEAST_LOSS: f32 = 0.2;

/// The characters on either side of the middle of a value's bar.
const HALF_BAR: usize = 8;

pub struct Review<'a> {
    record: &'a Record,
    /// One of each for every position from the start to the last.
    positions: Vec<Position>,
    results: &'a [Option<SearchResult>],
}

impl<'a> Review<'a> {
    pub fn new(record: &'a Record, results: &'a [Option<SearchResult>]) -> Self {
        let positions = (0..results.len()).map(|ply| record.rules.after(&record.actions[..ply])).collect();
        Self { record, positions, results }
    }

    /// What the move that was played after `ply` others has cost its player. The reviewer's own choice costs nothing.
    pub fn loss(&self, ply: usize) -> Option<f32> {
        let (played, mover) = (self.record.actions.get(ply)?, self.positions[ply].turn().mover()?);
        let loss = self.value(ply)?.to(mover) - self.value(ply + 1)?.to(mover);
        Some(if self.results[ply].as_ref()?.action == *played { 0.0 } else { loss.max(0.0) })
    }

    pub fn text(&self) -> String {
        let sides = self.record.rules.start().picture().sides;
        let moves = || self.positions.iter().zip(self.results.iter().flatten()).zip(&self.record.actions).enumerate();
        let rows = moves().map(|(ply, ((position, result), &played))| {
            let value = self.value(ply + 1).map(|value| value.to(Side::First));
            let (number, bar) = value.map(|value| (format!("{value:+.2}"), bar(value))).unzip();
            let cells = [number, bar, Some(top_moves(position, result)), Some(best_line(position, result))];
            [
                [(ply + 1).to_string(), position.action_name(played)].into(),
                Vec::from(cells.map(Option::unwrap_or_default)),
            ]
            .concat()
        });
        let table = table(&["Move", "Played", &format!("For {}", sides[0]), "", "Top moves", "Best line"], rows);

        let mut mistakes: Vec<_> = moves()
            .filter_map(|(ply, made)| Some((self.loss(ply).filter(|&loss| loss >= LEAST_LOSS)?, ply, made)))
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

    /// Returns the PNG's path.
    pub fn save_chart(&self, out: &Path, number: u64) -> Result<PathBuf> {
        let score = |ply: usize| Some((ply as f64, 50.0 + 50.0 * f64::from(self.value(ply)?.to(Side::First))));
        let curves = vec![Curves::unnamed([(0..self.positions.len()).filter_map(score).collect(), Vec::new()])];
        let name = format!("{}'s expected score", self.record.rules.start().picture().sides[0]);
        let (title, axes) = (format!("Game {number}"), [Axis { name: &name, unit: "%", span: Span::Percent }; 2]);
        let chart = Chart { title: &title, x_label: "Moves played", axes, curves };
        Ok(chart.save(out, &format!("game-{number}"))?.files[0].clone())
    }

    fn value(&self, ply: usize) -> Option<Value> {
        let turn = self.positions[ply].turn();
        turn.result().or_else(|| Some(Value::of(turn.mover()?, self.results[ply].as_ref()?.value?)))
    }
}

/// Rows of these make a chart: to the right for the first side, to the left for the second.
fn bar(value: f32) -> String {
    let blocks = "█".repeat((value.abs().min(1.0) * HALF_BAR as f32).round() as usize);
    let (left, right) = if value < 0.0 { (blocks.as_str(), "") } else { ("", blocks.as_str()) };
    format!("{left:>HALF_BAR$}│{right:HALF_BAR$}")
}
