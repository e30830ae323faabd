//! A whole game as a player sees it.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::Result;
use crate::formats::record::Record;
use crate::game::{Position, Side, Turn, Value};
use crate::random::{self, Purpose, Rng};
use crate::report::{Axis, Chart, Curves, Figure, Span};
use crate::search::SearchResult;

/// The most searches that a move's value is averaged over, where chance follows it.
const MOST_OUTCOMES: usize = 32;

/// What a player thinks of a position; `None` unless somebody is to move.
pub type Judge<'a> = &'a (dyn Fn(&Position) -> Result<Option<SearchResult>> + Sync);

pub struct Review<'a> {
    pub record: &'a Record,
    /// One of each for every position from the start to the last.
    pub positions: &'a [Position],
    pub results: &'a [Option<SearchResult>],
    losses: Vec<Option<f32>>,
}

impl<'a> Review<'a> {
    /// The `judge`, which has given the `results`, is asked about the outcomes of chance that the game did not have.
    pub fn new(
        record: &'a Record,
        positions: &'a [Position],
        results: &'a [Option<SearchResult>],
        judge: Judge<'_>,
    ) -> Result<Self> {
        let review = Self { record, positions, results, losses: Vec::new() };
        let losses = (0..record.actions.len()).into_par_iter().map(|ply| review.find_loss(ply, judge));
        Ok(Self { losses: losses.collect::<Result<_>>()?, ..review })
    }

    /// What the move that was played after `ply` others has cost its player. The reviewer's own choice costs nothing.
    pub fn loss(&self, ply: usize) -> Option<f32> {
        *self.losses.get(ply)?
    }

    fn find_loss(&self, ply: usize, judge: Judge<'_>) -> Result<Option<f32>> {
        let position = &self.positions[ply];
        let (Some(mover), Some(result), Some(before)) = (position.turn().mover(), &self.results[ply], self.value(ply))
        else {
            return Ok(None);
        };
        let played = self.record.actions[ply];
        if result.action == played {
            return Ok(Some(0.0));
        }
        // The value after the roll that was made would blame the player for its luck.
        let (of_best, of_played) = if self.positions[ply + 1].turn() == Turn::Chance {
            let rng = random::generator(0, Purpose::Match, &[ply as u64]);
            let after = |action| expected_value(&position.then(action), MOST_OUTCOMES, &mut rng.clone(), judge);
            (after(result.action)?, after(played)?)
        } else {
            (Some(before), self.value(ply + 1))
        };
        Ok(of_best.zip(of_played).map(|(best, played)| (best.to(mover) - played.to(mover)).max(0.0)))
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

/// At a turn of chance, the mean over its outcomes, or over random ones if there are more than so many `searches`.
fn expected_value(position: &Position, searches: usize, rng: &mut Rng, judge: Judge<'_>) -> Result<Option<Value>> {
    let mut outcomes = match position.turn() {
        Turn::Move(mover) => return Ok(judge(position)?.and_then(|result| result.value_for_all(mover))),
        Turn::Chance => position.outcomes(),
        _ => return Ok(position.result()),
    };
    if outcomes.len() > searches {
        outcomes = (0..searches).map(|_| (position.roll(rng), (searches as f64).recip())).collect();
    }
    let mut mean = Value::DRAW;
    for &(outcome, probability) in &outcomes {
        let Some(value) = expected_value(&position.then(outcome), searches / outcomes.len(), rng, judge)? else {
            return Ok(None);
        };
        mean = mean.combine(value, |mean, value| mean + probability as f32 * value);
    }
    Ok(Some(mean))
}
