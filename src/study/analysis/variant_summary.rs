//! What the finished runs of one variant show.

use serde_json::{Value, json};

use super::finished_run::{FinishedRun, WIN_RATE};
use crate::config::Budget;
use crate::report::Metric;
use crate::stats::sequential::{Comparison, Verdict};
use crate::stats::{Estimate, Sample};

/// The steps into which a mean curve divides the budget.
const CURVE_STEPS: usize = 20;

pub struct VariantSummary {
    pub name: String,
    pub is_control: bool,
    /// The variant's value of each of the study's keys.
    pub values: Vec<String>,
    pub changes: Vec<String>,
    pub runs: Vec<FinishedRun>,
    /// The strength of the final networks, by the study's measure.
    pub strength: Estimate,
    /// The strengths against the control's, seed by seed.
    pub comparison: Option<Comparison>,
    /// The share of the points in the matches against the control, a draw counting half.
    pub match_score: Option<Estimate>,
}

impl VariantSummary {
    /// The verdict of the comparison seed by seed.
    pub fn verdict(&self) -> &'static str {
        match self.comparison {
            Some(comparison) => comparison.verdict.words(),
            None if self.is_control => "control",
            None => "not compared",
        }
    }

    pub fn match_verdict(&self) -> Option<&'static str> {
        self.match_score.map(|score| Verdict::of(score.shifted(-0.5), None).words())
    }

    /// The mean over seeds of the area under the curve.
    pub fn area(&self) -> f64 {
        self.runs.iter().map(FinishedRun::area).sum::<f64>() / self.runs.len() as f64
    }

    /// The median over seeds of [`FinishedRun::to_half`] in the budget's unit; `None` unless most of them get there.
    pub fn to_half(&self) -> Option<f64> {
        let mut times: Vec<_> = self.runs.iter().map(|run| run.to_half(run.unit).unwrap_or(f64::INFINITY)).collect();
        times.sort_by(f64::total_cmp);
        Some(times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])).filter(|median| median.is_finite())
    }

    /// A metric at the last checkpoint.
    pub fn last(&self, key: &str) -> Option<Estimate> {
        self.estimate(key, |run| run.last(key))
    }

    /// The mean of what `value` finds of the metric `key` in each run.
    fn estimate(&self, key: &str, value: impl Fn(&FinishedRun) -> Option<f64>) -> Option<Estimate> {
        Some(Metric::new(key).possible_part(sample(&self.runs, key, value)?.estimate(1)))
    }

    /// A metric over the budget, with each run interpolated between its evaluations.
    pub fn curve(&self, key: &str, budget: Budget) -> Vec<(f64, Estimate)> {
        let point = |step: usize| {
            let spent = budget.first_limit().1 * step as f64 / CURVE_STEPS as f64;
            let value = |run: &FinishedRun| if step == CURVE_STEPS { run.last(key) } else { run.at(key, spent) };
            Some((spent, self.estimate(key, value)?))
        };
        (0..=CURVE_STEPS).filter_map(point).collect()
    }

    /// Lines like those of a run's metrics, with the means of the totals and of some `keys`, and their intervals.
    pub fn mean_metrics(&self, keys: &[&str], budget: Budget) -> Vec<Value> {
        let mut lines = vec![json!({}); CURVE_STEPS + 1];
        for &key in ["games", "evaluations", "steps", "seconds", "epochs"].iter().chain(keys) {
            for (spent, estimate) in self.curve(key, budget) {
                let line = &mut lines[(spent / budget.first_limit().1 * CURVE_STEPS as f64).round() as usize];
                line[key] = json!(estimate.mean);
                line[format!("{key}_low")] = json!(estimate.low);
                line[format!("{key}_high")] = json!(estimate.high);
            }
        }
        lines
    }
}

/// What `value` finds of the metric `key` in each run. A win rate is known to no better than one game.
pub fn sample(runs: &[FinishedRun], key: &str, value: impl Fn(&FinishedRun) -> Option<f64>) -> Option<Sample> {
    let resolution = if key == WIN_RATE { runs.first()?.resolution() } else { 0.0 };
    Sample::new(&runs.iter().filter_map(value).collect::<Vec<_>>(), resolution)
}
