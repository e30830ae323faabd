//! One finished run of a study, as its metrics show it.

use serde_json::Value;

use crate::config::Config;
use crate::nn::checkpoint_files;
use crate::report::{crossing, strength_key};
use crate::run::{self, starts};
use crate::stats::Tally;
use crate::store::RunFolder;
use crate::study::folder::{Manifest, StudyFolder, VariantEntry};
use crate::study::plan::Measure;

pub const WIN_RATE: &str = "win_rate";

pub struct FinishedRun {
    pub seed: u64,
    pub folder: RunFolder,
    /// The run's metrics, of which there is at least one line.
    lines: Vec<Value>,
    /// The key of the metrics in which the budget is measured.
    pub unit: &'static str,
    /// The strength of the final network, by the study's measure.
    pub strength: Option<f64>,
    pub against_control: Option<Tally>,
}

/// Why a study leaves a run out.
#[derive(Clone, Copy)]
pub enum Exclusion {
    Foreign,
    Deviated,
    Unfinished,
}

impl Exclusion {
    /// What is said of the run.
    pub fn words(self) -> &'static str {
        match self {
            Self::Foreign => "holds the run of another variant or seed",
            Self::Deviated => "was trained on with other settings",
            Self::Unfinished => "is not finished",
        }
    }
}

impl FinishedRun {
    /// A `variant`'s run with this `seed`, if it has spent the study's budget with the variant's settings alone.
    pub fn read(
        study: &StudyFolder,
        manifest: &Manifest,
        variant: &VariantEntry,
        seed: u64,
    ) -> Result<Self, Exclusion> {
        let folder = study.run(&variant.folder, seed);
        let budget = manifest.budget;
        let is_finished = match &manifest.function {
            Some(function) => function.finished.contains_key(&variant.run_name(seed)),
            None if starts::has_deviated(&folder, budget) => return Err(Exclusion::Deviated),
            None if Config::as_written(&folder).is_some_and(|config| !manifest.describes(variant, seed, &config)) => {
                return Err(Exclusion::Foreign);
            }
            None => run::spent_share(&folder, budget).is_ok_and(|spent| spent >= 1.0),
        };
        let (lines, _) = folder.read_sound_metrics().unwrap_or_default();
        if lines.is_empty() || !is_finished {
            return Err(Exclusion::Unfinished);
        }
        Ok(Self { seed, folder, lines, unit: budget.first_limit().0, strength: None, against_control: None })
    }

    /// A learner from outside the program leaves none.
    pub fn has_model(&self) -> bool {
        checkpoint_files(&self.folder).is_ok_and(|files| !files.is_empty())
    }

    /// Tells this run from another that has been trained in its place.
    pub fn fingerprint(&self) -> u32 {
        crc32fast::hash(self.lines[self.lines.len() - 1].to_string().as_bytes())
    }

    /// What its benchmarks give.
    pub fn benchmark(&self) -> Measure {
        Measure::named(strength_key(&self.lines)).unwrap_or_default()
    }

    /// The step in which the benchmark's win rate is measured.
    pub fn resolution(&self) -> f64 {
        ["wins", "draws", "losses"].iter().filter_map(|key| self.last(key)).sum::<f64>().max(1.0).recip()
    }

    /// The keys of the metrics that are numbers.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        let fields = self.lines.last().and_then(Value::as_object).into_iter().flatten();
        fields.filter(|(_, value)| value.is_number()).map(|(key, _)| key.as_str())
    }

    pub fn last(&self, key: &str) -> Option<f64> {
        number(self.lines.last()?, key)
    }

    /// The mean of the benchmarks over the whole budget.
    pub fn area(&self) -> f64 {
        let points = self.points(self.unit, self.benchmark().key());
        let Some(&(end, last)) = points.last() else { return 0.0 };
        let area = points.array_windows().map(|[(x0, y0), (x1, y1)]| (x1 - x0) * y0.midpoint(*y1)).sum::<f64>();
        if end > 0.0 { area / end } else { last }
    }

    /// The value of the metric `unit` at which the curve of the win rate first reaches 50%.
    pub fn to_half(&self, unit: &str) -> Option<f64> {
        crossing(&self.points(WIN_RATE, unit), 0.5)
    }

    /// A metric when so much of the budget had been `spent`.
    pub fn at(&self, key: &str, spent: f64) -> Option<f64> {
        let points = self.points(self.unit, key);
        points.first().filter(|first| first.0 <= spent)?;
        crossing(&points, spent)
    }

    fn points(&self, x: &str, y: &str) -> Vec<(f64, f64)> {
        self.lines.iter().filter_map(|line| number(line, x).zip(number(line, y))).collect()
    }
}

/// A metric, whose key may be a path such as `as_first.win_rate`.
fn number(line: &Value, key: &str) -> Option<f64> {
    key.split('.').fold(line, |value, part| &value[part]).as_f64()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_curve_is_read_between_its_points() {
        let points = [(0, 0.0), (100, 0.4), (200, 0.8), (400, 0.2)];
        let lines = points.map(|(games, rate)| json!({"games": games, "seconds": games / 10, "win_rate": rate})).into();
        let run = FinishedRun {
            seed: 1,
            folder: RunFolder::new("run"),
            lines,
            unit: "games",
            strength: None,
            against_control: None,
        };
        assert_eq!((run.to_half("games"), run.to_half("seconds")), (Some(125.0), Some(12.5)));
        assert_eq!(
            (run.at(WIN_RATE, 0.0), run.at(WIN_RATE, 50.0), run.last(WIN_RATE)),
            (Some(0.0), Some(0.2), Some(0.2))
        );
        assert!((run.area() - (20.0 + 60.0 + 100.0) / 400.0).abs() < 1e-12);
    }
}
