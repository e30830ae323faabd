//! What a chart has a curve for: the metrics of one run, or the mean of several runs' with its interval.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Against, Metric};
use crate::stats::Sample;
use crate::store::RunFolder;
use crate::{Error, Result};

/// The steps into which a mean curve divides the stretch that all its runs cover.
const MEAN_STEPS: usize = 40;

pub struct Series {
    pub name: String,
    /// As in `metrics.jsonl`.
    pub lines: Vec<Value>,
}

impl Series {
    pub fn of_runs(runs: &[RunFolder]) -> Result<Vec<Self>> {
        runs.iter().zip(short_names(runs)).map(|(run, name)| Ok(Self { name, lines: read(run)? })).collect()
    }

    /// The mean of each number that all `members` have, with its 95% interval over them.
    pub fn mean(name: String, members: &[Self], against: Against) -> Self {
        let ends = members.iter().filter_map(|member| against.place(member.lines.last()?));
        let end = ends.fold(f64::INFINITY, f64::min);
        let mut lines = vec![json!({}); MEAN_STEPS + 1];
        for path in members.iter().take(1).flat_map(Self::paths) {
            let metric = Metric::new(&path.join("."));
            let curves: Vec<_> = members.iter().map(|member| member.points(&path, against)).collect();
            let (last, parents) = path.split_last().expect("a number has a key");
            for (step, line) in lines.iter_mut().enumerate() {
                let x = end * (step as f64 / MEAN_STEPS as f64);
                let at = |points: &Vec<(f64, f64)>| crossing(points, x).filter(|_| points[0].0 <= x);
                let values: Option<Vec<_>> = curves.iter().map(at).collect();
                let Some(sample) = values.and_then(|values| Sample::new(&values, 0.0)) else { continue };
                let estimate = metric.possible_part(sample.estimate(1));
                let parent = parents.iter().fold(line, |value, key| &mut value[key]);
                parent[last] = json!(estimate.mean);
                parent[format!("{last}_low")] = json!(estimate.low);
                parent[format!("{last}_high")] = json!(estimate.high);
            }
        }
        lines.retain(|line| line["games"].is_number());
        Self { name, lines }
    }

    /// The keys that lead to each of its numbers, apart from the bounds of intervals.
    fn paths(&self) -> BTreeSet<Vec<String>> {
        fn below(value: &Value) -> Vec<Vec<String>> {
            let fields = value.as_object().into_iter().flatten();
            let plain = fields.filter(|(key, _)| !key.ends_with("_low") && !key.ends_with("_high"));
            let paths = plain.flat_map(|(key, value)| {
                let rests = if value.is_number() { vec![Vec::new()] } else { below(value) };
                rests.into_iter().map(|rest| [vec![key.clone()], rest].concat())
            });
            paths.collect()
        }
        self.lines.iter().flat_map(below).collect()
    }

    fn points(&self, path: &[String], against: Against) -> Vec<(f64, f64)> {
        let number = |line: &Value| path.iter().fold(line, |value, key| &value[key]).as_f64();
        self.lines.iter().filter_map(|line| against.place(line).zip(number(line))).collect()
    }
}

/// The `y` at which the line through the `points` first reaches `x`.
pub fn crossing(points: &[(f64, f64)], x: f64) -> Option<f64> {
    let after = points.iter().position(|point| point.0 >= x)?;
    let (x0, y0) = points[after.saturating_sub(1)];
    let (x1, y1) = points[after];
    Some(if after == 0 { y1 } else { y0 + (y1 - y0) * (x - x0) / (x1 - x0) })
}

fn read(run: &RunFolder) -> Result<Vec<Value>> {
    let lines = run.read_metrics()?;
    if lines.is_empty() && run.holds_run() {
        let path = run.path().display();
        return Err(Error::input(format!("no checkpoint of {path} has been evaluated yet; continue the run first")));
    }
    if lines.is_empty() {
        return Err(Error::input(format!(
            "{} is not a run's folder: it has no metrics.jsonl to plot",
            run.path().display()
        )));
    }
    Ok(lines)
}

/// The runs' paths without the folders that all of them start with.
fn short_names(runs: &[RunFolder]) -> Vec<String> {
    let paths: Vec<Vec<_>> =
        runs.iter().map(|run| run.path().iter().map(|part| part.to_string_lossy()).collect()).collect();
    let is_shared = |&depth: &usize| paths.iter().all(|path| depth + 1 < path.len() && path[depth] == paths[0][depth]);
    let shared = (0..paths.first().map_or(0, Vec::len)).take_while(is_shared).count();
    paths.iter().map(|path| path[shared..].join("/")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mean_ends_with_its_shortest_run_and_its_band_stays_possible() {
        let run = |games: f64, rate: f64| {
            let line = |games: f64, rate: f64| json!({"games": games, "as_first": {"win_rate": rate}});
            Series { name: String::new(), lines: vec![line(0.0, 0.0), line(games, rate)] }
        };
        let mean = Series::mean(String::new(), &[run(100.0, 0.9), run(200.0, 1.0)], Against::Games);
        let last = mean.lines.last().unwrap();
        assert_eq!(last["games"], 100.0);
        assert_eq!(last["as_first"], json!({"win_rate": 0.7, "win_rate_low": 0.0, "win_rate_high": 1.0}));
    }
}
