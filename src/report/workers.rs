//! A chart of each worker's rate and staleness.

use std::collections::BTreeMap;

use serde_json::Value;

use super::chart::{Axis, Curves, Points, Span};

/// More curves than this cannot be told apart.
const MOST: usize = 8;

pub const TITLE: &str = "The workers that have delivered the most";
pub const STALENESS: Axis = Axis { name: "Staleness", unit: "training steps", span: Span::FromZero };
pub const AXES: [Axis; 2] = [Axis { name: "Games", unit: "per second of play", span: Span::FromZero }, STALENESS];

/// From lines of metrics, each with its place on the horizontal axis.
pub fn curves<'a>(lines: impl Iterator<Item = (f64, &'a Value)>) -> Vec<Curves> {
    let mut workers = BTreeMap::<&str, (u64, [Points; 2])>::new();
    for (x, line) in lines {
        for worker in line["workers"].as_array().into_iter().flatten() {
            let (games, sides) = workers.entry(worker["name"].as_str().unwrap_or_default()).or_default();
            *games += worker["games"].as_u64().unwrap_or(0);
            for (side, key) in sides.iter_mut().zip(["games_per_s", "staleness"]) {
                side.extend(worker[key].as_f64().map(|y| (x, y)));
            }
        }
    }
    let mut workers: Vec<_> = workers.into_iter().collect();
    workers.sort_by_key(|&(_, (games, _))| std::cmp::Reverse(games));
    let named = |(name, (_, sides)): (&str, _)| Curves { name: name.to_owned(), ..Curves::unnamed(sides) };
    workers.into_iter().take(MOST).map(named).collect()
}
