//! Pictures, and the charts of runs, which are made from their metrics alone.

mod chart;
pub mod csv;
mod event_file;
mod figure;
mod forest;
mod heat;
pub mod kernels;
mod legend;
mod matrix;
mod metric;
pub mod page;
pub mod print;
mod ruler;
mod series;
mod tensorboard;
mod workers;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::{Map, Value};

use self::chart::Points;
pub use self::chart::{Axis, Chart, Curves, Span};
pub use self::figure::{Figure, Saved, Size, refuse_foreign};
pub use self::forest::{Forest, Row};
pub use self::heat::HeatMaps;
pub use self::matrix::Matrix;
pub use self::metric::Metric;
pub use self::page::Table;
pub use self::series::{Series, crossing};
pub use self::tensorboard::TensorBoard;
use crate::Result;
use crate::store::{self, RunFolder};

/// What runs along the horizontal axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Against {
    Games,
    Time,
}

/// A field of the metrics, and how to show it.
type Quantity<'a> = (&'a str, Axis<'a>);

/// The key and the unit of a [game's own measure](crate::Game::charted_probe).
pub type Probe = (&'static str, &'static str);

const ELO: Axis = Axis { name: "Elo", unit: "above the baseline or the starting model", span: Span::Data };
const WIN_RATE: Axis = Axis { name: "Win rate", unit: "%", span: Span::Percent };

/// The chart that comes first, and has the game's probe on its right axis.
const STRENGTH: &str = "strength";

/// Its title and its quantity in a game for one, for three or more, and for two. A run has the first that its metrics have.
const STRENGTHS: [(&str, Quantity); 3] = [
    ("Score", ("mean_score", Axis { name: "Mean score", unit: "of the raw policy", span: Span::Data })),
    ("Raw policy against the baseline", ("share", Axis { name: "Share of the wins", unit: "%", span: Span::Percent })),
    ("Raw policy against the baseline", ("win_rate", WIN_RATE)),
];

/// Each further chart's file name, its title, and the quantities on its left and right axes.
#[rustfmt::skip]
const CHARTS: [(&str, &str, [Quantity; 2]); 8] = [
    ("rating", "Rating with a little search", [("elo", ELO), ("", ELO)]),
    ("colours", "Raw policy against the baseline, by colour", [
        ("as_first/win_rate", Axis { name: "Wins as the first side", unit: "%", span: Span::Percent }),
        ("as_second/win_rate", Axis { name: "Wins as the second side", unit: "%", span: Span::Percent }),
    ]),
    ("network", "The network", [
        ("dead_kernels", Axis { name: "Dead kernels", unit: "in the first layer", span: Span::Count }),
        ("puzzles_solved", Axis { name: "Puzzles solved", unit: "%", span: Span::Percent }),
    ]),
    ("losses", "Training losses", [
        ("policy_loss", Axis { name: "Policy loss", unit: "nats", span: Span::Data }),
        ("value_loss", Axis { name: "Value loss", unit: "", span: Span::Data }),
    ]),
    ("validation", "Imported games that were held out", [
        ("validation_loss", Axis { name: "Policy loss", unit: "nats", span: Span::Data }),
        ("move_accuracy", Axis { name: "Move accuracy", unit: "%", span: Span::Percent }),
    ]),
    ("games", "Self-play games", [
        ("game_length", Axis { name: "Game length", unit: "moves", span: Span::FromZero }),
        ("draw_share", Axis { name: "Draws", unit: "%", span: Span::Percent }),
    ]),
    ("throughput", "Throughput", [
        ("evaluations_per_s", Axis { name: "Network evaluations", unit: "per second", span: Span::FromZero }),
        ("games_per_s", Axis { name: "Games", unit: "per second", span: Span::FromZero }),
    ]),
    ("workers", "All workers together", [
        ("worker_games_per_s", Axis { name: "Games taken in", unit: "per second", span: Span::FromZero }),
        ("staleness", workers::STALENESS),
    ]),
];

/// The charts that are left out when they have no points.
const OPTIONAL: [&str; 5] = ["rating", "colours", "network", "validation", "workers"];

/// Draws every chart, with the `series` overlaid, as PNG and SVG into the folder `out`, and lists the files.
pub fn plot(series: &[Series], against: Against, probe: Option<Probe>, out: &Path) -> Result<Vec<PathBuf>> {
    let lines = || series.iter().flat_map(|series| &series.lines);
    store::create_folder(out)?;
    let x_label = against.label(series);
    let draw = |&(file, title, quantities): &(&str, &str, [Quantity; 2])| {
        let curves = series.iter().map(|Series { name, lines }| curves(name, lines, against, quantities)).collect();
        let chart = Chart { title, x_label, axes: quantities.map(|(_, axis)| axis), curves };
        let chart = if file == STRENGTH { chart } else { chart.without_zeros() };
        let is_wanted = !OPTIONAL.contains(&file) || chart.has_points(0);
        Ok(if is_wanted { chart.save(out, file)?.files } else { Vec::new() })
    };
    let (key, unit) = probe.unwrap_or_default();
    let probe = (key, Axis { name: &key.to_uppercase(), unit, span: Span::FromZero });
    let (title, quantity) = strength(lines());
    let strength = [(STRENGTH, title, [quantity, probe])];
    let mut files = strength.par_iter().chain(&CHARTS).map(draw).collect::<Result<Vec<_>>>()?.concat();
    let of_opponents = |own: &Series| opponents((series.len() > 1).then_some(&own.name), &own.lines, against);
    let curves: Vec<_> = series.iter().flat_map(of_opponents).collect();
    if !curves.is_empty() {
        let (title, axes) = ("Raw policy against further opponents", [WIN_RATE; 2]);
        files.extend(Chart { title, x_label, axes, curves }.save(out, "opponents")?.files);
    }
    let curves = workers::curves(lines().filter_map(|line| Some((against.place(line)?, line))));
    if !curves.is_empty() {
        files.extend(
            Chart { title: workers::TITLE, x_label, axes: workers::AXES, curves }.save(out, "each-worker")?.files,
        );
    }
    Ok(files)
}

/// The metric that tells the strength in all of these `lines`.
pub fn strength_key<'a>(lines: impl IntoIterator<Item = &'a Value> + Clone) -> &'static str {
    let (_, (key, _)) = strength(lines);
    key
}

fn strength<'a>(lines: impl IntoIterator<Item = &'a Value> + Clone) -> (&'static str, Quantity<'static>) {
    let [special @ .., of_any_game] = STRENGTHS;
    let is_in_all = |(_, (key, _)): &(&str, Quantity)| lines.clone().into_iter().all(|line| line[key].is_number());
    special.into_iter().find(is_in_all).unwrap_or(of_any_game)
}

/// Whether a run's charts have been drawn since its last line of metrics.
pub fn is_up_to_date(run: &RunFolder) -> bool {
    let drawn = |name: &str| store::written(&run.plots().join(name).with_extension("svg"));
    let always_drawn = CHARTS.iter().map(|&(name, ..)| name).filter(|name| !OPTIONAL.contains(name));
    always_drawn.chain([STRENGTH]).map(drawn).min().flatten() >= store::written(&run.metrics())
}

impl Against {
    fn label(self, series: &[Series]) -> &'static str {
        let lines = || series.iter().flat_map(|series| &series.lines);
        match self {
            Self::Time => "Training time (minutes)",
            Self::Games if lines().any(|line| line["epochs"].is_number()) => "Games learned from",
            Self::Games => "Self-play games",
        }
    }

    fn place(self, line: &Value) -> Option<f64> {
        match self {
            Self::Games => Some(games_learned(line)),
            Self::Time => line["seconds"].as_f64().map(|seconds| seconds / 60.0),
        }
    }
}

/// The games of self-play and, once for each epoch, the imported ones.
fn games_learned(line: &Value) -> f64 {
    ["games", "imported_games"].iter().filter_map(|key| line[key].as_f64()).sum()
}

/// A curve for each of a run's further opponents.
fn opponents(run: Option<&String>, lines: &[Value], against: Against) -> Vec<Curves> {
    let names: BTreeSet<_> =
        lines.iter().filter_map(|line| line["opponents"].as_object()).flat_map(Map::keys).collect();
    let curve = |name: &String| {
        let key = format!("opponents/{}/win_rate", name.replace('~', "~0").replace('/', "~1"));
        let label = run.map_or(name.clone(), |run| format!("{run}: {name}"));
        curves(&label, lines, against, [(&key, WIN_RATE), ("", WIN_RATE)])
    };
    names.into_iter().map(curve).collect()
}

fn curves(name: &str, lines: &[Value], against: Against, [left, right]: [Quantity; 2]) -> Curves {
    let points = |(key, axis): Quantity, suffix: &str| -> Points {
        let (key, scale) = (format!("/{key}{suffix}"), axis.span.scale());
        lines.iter().filter_map(|line| Some((against.place(line)?, scale * line.pointer(&key)?.as_f64()?))).collect()
    };
    let band = points(left, "_low").into_iter().chain(points(left, "_high").into_iter().rev()).collect();
    Curves { name: name.to_owned(), sides: [points(left, ""), points(right, "")], band }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_are_overlaid_under_names_that_stay_text() {
        let root = tempfile::tempdir().unwrap();
        let runs = ["a&b/seed-1", "c/seed-1"].map(|name| RunFolder::new(root.path().join(name)));
        for run in &runs {
            store::create_folder(run.path()).unwrap();
            run.add_metrics(&serde_json::json!({"games": 0, "seconds": 0, "win_rate": 0.0, "policy_loss": null}))
                .unwrap();
        }
        runs[0].add_metrics(&serde_json::json!({"games": 9, "seconds": 30, "win_rate": 0.5, "depth": 5})).unwrap();
        let files =
            plot(&Series::of_runs(&runs).unwrap(), Against::Time, Some(("depth", "plies")), root.path()).unwrap();
        assert_eq!(files.len(), 8);
        assert!(std::fs::read(&files[0]).unwrap().starts_with(b"\x89PNG"));
        let svg = std::fs::read_to_string(&files[1]).unwrap();
        assert!(
            ["a&amp;b/seed-1", "c/seed-1", "Win rate (%)", "DEPTH (plies)", "(minutes)"]
                .iter()
                .all(|text| svg.contains(text)),
            "{svg}"
        );
    }
}
