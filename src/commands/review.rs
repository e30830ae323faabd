//! A whole game as a player sees it.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::formats::record::Record;
use crate::game::{Position, Side, Value};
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
        let (played, mover) = (self.record.actions.get(ply)?, self.positions[ply].turn().mover()?);
        let loss = self.value(ply)?.to(mover) - self.value(ply + 1)?.to(mover);
        Some(if self.results[ply].as_ref()?.action == *played { 0.0 } else { loss.max(0.0) })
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

    pub fn value(&self, ply: usize) -> Option<Value> {
        let turn = self.positions[ply].turn();
        turn.result().or_else(|| Some(Value::of(turn.mover()?, self.results[ply].as_ref()?.value?)))
    }
}
