//! What a study's finished runs show. Every final figure is that of a run's last checkpoint.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::manifest::{Manifest, StudyFolder, VariantEntry};
use crate::config::Budget;
use crate::pipeline;
use crate::stats::{Difference, Estimate, Sample, Tally};
use crate::store::RunFolder;
use crate::{Error, Result};

pub const WIN_RATE: &str = "win_rate";

/// The steps into which a mean curve divides the budget.
const CURVE_STEPS: usize = 20;

pub struct Findings {
    pub title: String,
    pub budget: Budget,
    pub metrics: Vec<String>,
    /// The control comes first. A variant without a finished run is left out.
    pub variants: Vec<VariantFindings>,
    /// Reasons to distrust the comparison.
    pub warnings: Vec<String>,
}

pub struct VariantFindings {
    pub name: String,
    pub is_control: bool,
    pub changes: Vec<String>,
    pub runs: Vec<Run>,
    pub win_rate: Estimate,
    /// The final win rate less the control's.
    pub difference: Option<Difference>,
    /// The share of the points in the matches against the control, a draw counting half.
    pub match_score: Option<Estimate>,
}

pub struct Run {
    pub seed: u64,
    /// Its metrics, of which there is at least a line.
    lines: Vec<Value>,
    /// The key of the metrics in which the budget is measured.
    unit: &'static str,
    pub against_control: Option<Tally>,
}

impl Findings {
    pub fn read(folder: &StudyFolder) -> Result<Self> {
        let manifest = folder.read()?;
        let (mut variants, mut warnings, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let (family, mut control, mut continued) = (manifest.variants.len().saturating_sub(1), None, 0);
        for (number, entry) in manifest.variants.iter().enumerate() {
            let mut runs = Vec::new();
            for seed in 1..=manifest.seeds {
                let run = folder.run(&entry.folder, seed);
                match Run::read(&run, seed, entry, &manifest) {
                    Some(found) => runs.push(found),
                    None => warnings.push(format!("{}, seed {seed} is not finished, and is left out.", entry.name)),
                }
                let (_, faults) = run.read_sound_metrics().unwrap_or_default();
                warnings.extend(faults.first().map(|fault| format!("Damaged metrics are left out: {fault}")));
                let own = run.read_starts().unwrap_or_default();
                continued += usize::from(own.len() > 1);
                starts.extend(own);
            }
            let Some(finals) = sample(&runs, WIN_RATE, |run| run.last(WIN_RATE)) else { continue };
            let scores = sample(&runs, WIN_RATE, |run| run.against_control.map(Tally::score));
            variants.push(VariantFindings {
                name: entry.name.clone(),
                is_control: number == 0,
                changes: entry.changes.clone(),
                win_rate: finals.estimate(1).clamped(0.0, 1.0),
                difference: control.map(|control| finals.minus(control, family)),
                match_score: scores.map(|scores| scores.estimate(family).clamped(0.0, 1.0)),
                runs,
            });
            control = control.or((number == 0).then_some(finals));
        }
        if variants.is_empty() {
            return Err(Error::input(format!("the study in {} has no finished run", folder.path().display())));
        }
        warnings.extend(doubts(&variants));
        if continued > 0 {
            warnings.push(format!(
                "{continued} of the runs were interrupted, so a repeat would not give the same figures."
            ));
        }
        warnings.extend(mixture(&starts, "by different builds", &["version", "commit"]));
        warnings.extend(mixture(&starts, "on different devices", &["device"]));
        let Manifest { title, budget, mut metrics, .. } = manifest;
        let runs = || variants.iter().flat_map(|variant| &variant.runs);
        let absent = metrics.extract_if(.., |key| runs().all(|run| run.last(key).is_none()));
        warnings.extend(absent.map(|key| format!("No run has the metric `{key}`.")));
        Ok(Self { title, budget, metrics, variants, warnings })
    }
}

impl VariantFindings {
    pub fn verdict(&self) -> &'static str {
        let uncompared = if self.is_control { "control" } else { "not compared" };
        self.difference.map_or(uncompared, |difference| verdict(difference.estimate, 0.0))
    }

    pub fn match_verdict(&self) -> Option<&'static str> {
        self.match_score.map(|score| verdict(score, 0.5))
    }

    /// The seeds that a clear answer would need, if there is none yet and one is within reach.
    pub fn seeds_needed(&self) -> Option<usize> {
        let difference = self.difference?;
        difference.estimate.bounds().filter(|&(low, high)| low <= 0.0 && high >= 0.0).and(difference.seeds_needed)
    }

    /// The mean over seeds of the area under the curve.
    pub fn area(&self) -> f64 {
        self.runs.iter().map(Run::area).sum::<f64>() / self.runs.len() as f64
    }

    /// The median over seeds of [`Run::to_half`] in the budget's unit; `None` unless most of them get there.
    pub fn to_half(&self) -> Option<f64> {
        let mut times: Vec<_> = self.runs.iter().map(|run| run.to_half(run.unit).unwrap_or(f64::INFINITY)).collect();
        times.sort_by(f64::total_cmp);
        Some(times[(times.len() - 1) / 2].midpoint(times[times.len() / 2])).filter(|median| median.is_finite())
    }

    /// A metric at the last checkpoint.
    pub fn last(&self, key: &str) -> Option<Estimate> {
        sample(&self.runs, key, |run| run.last(key)).map(|finals| finals.estimate(1))
    }

    /// A metric over the budget, with each run interpolated between its evaluations.
    pub fn curve(&self, key: &str, budget: Budget) -> Vec<(f64, Estimate)> {
        let point = |step: usize| {
            let spent = budget.first_limit().1 * step as f64 / CURVE_STEPS as f64;
            let value = |run: &Run| if step == CURVE_STEPS { run.last(key) } else { run.at(key, spent) };
            Some((spent, sample(&self.runs, key, value)?.estimate(1)))
        };
        (0..=CURVE_STEPS).filter_map(point).collect()
    }

    /// Lines like those of a run's metrics, with the means of the totals and of some `keys`, and their intervals.
    pub fn mean_metrics(&self, keys: &[&str], budget: Budget) -> Vec<Value> {
        let mut lines = vec![json!({}); CURVE_STEPS + 1];
        for &key in ["games", "evaluations", "steps", "seconds", "epochs"].iter().chain(keys) {
            for (spent, estimate) in self.curve(key, budget) {
                let line = &mut lines[(spent / budget.first_limit().1 * CURVE_STEPS as f64).round() as usize];
                let estimate = if key == WIN_RATE { estimate.clamped(0.0, 1.0) } else { estimate };
                line[key] = json!(estimate.mean);
                line[format!("{key}_low")] = json!(estimate.low);
                line[format!("{key}_high")] = json!(estimate.high);
            }
        }
        lines
    }
}

impl Run {
    fn read(folder: &RunFolder, seed: u64, entry: &VariantEntry, manifest: &Manifest) -> Option<Self> {
        pipeline::spent_share(folder, manifest.budget).ok().filter(|&spent| spent >= 1.0)?;
        let against_control = entry.matches.iter().find(|played| played.seed == seed).map(|played| played.tally);
        let lines = folder.read_sound_metrics().ok().map(|(lines, _)| lines).filter(|lines| !lines.is_empty())?;
        Some(Self { seed, lines, unit: manifest.budget.first_limit().0, against_control })
    }

    pub fn last(&self, key: &str) -> Option<f64> {
        number(self.lines.last()?, key)
    }

    /// The mean win rate over the whole budget.
    pub fn area(&self) -> f64 {
        let points = self.points(self.unit, WIN_RATE);
        let Some(&(end, last)) = points.last() else { return 0.0 };
        let area = points.array_windows().map(|[(x0, y0), (x1, y1)]| (x1 - x0) * y0.midpoint(*y1)).sum::<f64>();
        if end > 0.0 { area / end } else { last }
    }

    /// The value of the metric `unit` at which the curve of the win rate first reaches 50%.
    pub fn to_half(&self, unit: &str) -> Option<f64> {
        crossing(self.points(WIN_RATE, unit), 0.5)
    }

    fn at(&self, key: &str, spent: f64) -> Option<f64> {
        let points = self.points(self.unit, key);
        points.first().filter(|first| first.0 <= spent)?;
        crossing(points, spent)
    }

    fn points(&self, x: &str, y: &str) -> Vec<(f64, f64)> {
        self.lines.iter().filter_map(|line| number(line, x).zip(number(line, y))).collect()
    }
}

/// A metric, whose key may be a path such as `as_first.win_rate`.
fn number(line: &Value, key: &str) -> Option<f64> {
    key.split('.').fold(line, |value, part| &value[part]).as_f64()
}

/// What an estimate says, if `level` means no difference.
fn verdict(estimate: Estimate, level: f64) -> &'static str {
    match estimate.bounds() {
        Some((low, _)) if low > level => "better",
        Some((_, high)) if high < level => "worse",
        _ => "no clear difference",
    }
}

/// Warnings of comparisons that cannot mean what they seem to.
fn doubts(variants: &[VariantFindings]) -> Vec<String> {
    let Some((control, others)) = variants.split_first().filter(|(first, _)| first.is_control) else {
        return vec!["The control has no finished run, so nothing is compared.".to_owned()];
    };
    let ends = |variant: &VariantFindings| -> Vec<_> {
        variant.runs.iter().map(|run| ["evaluations", "policy_loss", WIN_RATE].map(|key| run.last(key))).collect()
    };
    let doubt = |variant: &VariantFindings| match &variant.name {
        name if variant.changes.iter().any(|change| change.starts_with("`game`")) => {
            Some(format!("{name} plays another game than the control, so their win rates measure different things."))
        }
        name if ends(variant) == ends(control) => {
            Some(format!("{name} trained exactly as the control did: its settings had no effect."))
        }
        _ => None,
    };
    others.iter().filter_map(doubt).collect()
}

/// The `y` at which the line through the `points` first reaches `x`.
fn crossing(points: Vec<(f64, f64)>, x: f64) -> Option<f64> {
    let after = points.iter().position(|point| point.0 >= x)?;
    let ((x0, y0), (x1, y1)) = (points[after.saturating_sub(1)], points[after]);
    Some(if after == 0 { y1 } else { y0 + (y1 - y0) * (x - x0) / (x1 - x0) })
}

/// What `value` finds of the metric `key` in each run. A win rate is known to no better than one game.
fn sample(runs: &[Run], key: &str, value: impl Fn(&Run) -> Option<f64>) -> Option<Sample> {
    let games = ["wins", "draws", "losses"].iter().filter_map(|key| runs.first()?.last(key)).sum::<f64>();
    let resolution = if key == WIN_RATE { games.max(1.0).recip() } else { 0.0 };
    Sample::new(&runs.iter().filter_map(value).collect::<Vec<_>>(), resolution)
}

/// A warning if the `starts` of the runs differ in these `keys`.
fn mixture(starts: &[Value], how: &str, keys: &[&str]) -> Option<String> {
    let describe = |start: &Value| keys.iter().filter_map(|key| start[key].as_str()).collect::<Vec<_>>().join(" ");
    let kinds = Vec::from_iter(starts.iter().map(describe).collect::<BTreeSet<_>>());
    (kinds.len() > 1).then(|| format!("The runs were made {how}: {}.", kinds.join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curve_is_read_between_its_points() {
        let points = [(0, 0.0), (100, 0.4), (200, 0.8), (400, 0.2)];
        let lines = points.map(|(games, rate)| json!({"games": games, "seconds": games / 10, "win_rate": rate})).into();
        let run = Run { seed: 1, lines, unit: "games", against_control: None };
        assert_eq!((run.to_half("games"), run.to_half("seconds")), (Some(125.0), Some(12.5)));
        assert_eq!(
            (run.at(WIN_RATE, 0.0), run.at(WIN_RATE, 50.0), run.last(WIN_RATE)),
            (Some(0.0), Some(0.2), Some(0.2))
        );
        assert!((run.area() - (20.0 + 60.0 + 100.0) / 400.0).abs() < 1e-12);
    }
}
