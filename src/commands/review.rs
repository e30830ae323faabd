//! A whole game as a player sees it.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::formats::record::Record;
use crate::game::{Position, Side, Turn, Value};
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::search::SearchResult;

pub struct Review<'a> {
    pub record: &'a Record,
    /// One of each for every position from the start to the last.
    pub positions: &'a [Position],
    pub results: &'a [Option<SearchResult>],
}

impl Review<'_> {
    /// What the move that was played after `ply` others has cost its player. The reviewer's own choice costs nothing.
    pub fn loss(&self, ply: usize) -> Option<f32> {
        let played = *self.record.actions.get(ply)?;
        let mover = self.positions[ply].turn().mover()?;
        let result = self.results[ply].as_ref()?;
        let before = self.value(ply)?.to(mover);
        if result.action == played {
            return Some(0.0);
        }
        // The value after the next roll would blame the player for its luck, so the search's own value of the move counts.
        let after = match self.positions[ply + 1].turn() {
            Turn::Chance => result.candidates.iter().find(|candidate| candidate.action == played)?.value,
            _ => self.value(ply + 1)?.to(mover),
        };
        Some((before - after).max(0.0))
    }

    /// Returns the PNG's path.
    pub fn save_chart(&self, out: &Path, number: u64) -> Result<PathBuf> {
        let rules = &self.record.rules;
        let names = rules.side_names();
        let points = |side: Side, scale: fn(f64) -> f64| {
            let point = |ply: usize| Some((ply as f64, scale(self.value(ply)?.to(side).into())));
            [(0..self.positions.len()).filter_map(point).collect(), Vec::new()]
        };
        let of_first = format!("{}'s expected score", names[0]);
        let (axis, curves) = if rules.kind().is_duel() {
            let curve = Curves::unnamed(points(Side::First, |value| 50.0 + 50.0 * value));
            (Axis { name: &of_first, unit: "%", span: Span::Percent }, vec![curve])
        } else {
            let curve = |side: Side| Curves {
                name: names[side.index()].to_owned(),
                ..Curves::unnamed(points(side, |value| value))
            };
            (
                Axis { name: "Expected return", unit: "at the end", span: Span::Data },
                rules.kind().sides().map(curve).collect(),
            )
        };
        let chart = Chart { title: &format!("Game {number}"), x_label: "Moves played", axes: [axis; 2], curves };
        Ok(chart.save(out, &format!("game-{number}"))?.files[0].clone())
    }

    /// `None` at a turn of chance.
    pub fn value(&self, ply: usize) -> Option<Value> {
        let position = &self.positions[ply];
        position.result().or_else(|| self.results[ply].as_ref()?.value_for_all(position.turn().mover()?))
    }
}
