//! What a study's finished runs show. Every final figure is that of a run's last checkpoint.

use serde_json::{Value, json};

use super::doubts;
use super::effects::Effects;
use super::evidence::Evidence;
use super::manifest::{Manifest, StudyFolder};
use super::protocol::{Measure, Protocol};
use super::run::{Run, WIN_RATE};
use crate::config::Budget;
use crate::stats::sequential::{Comparison, Verdict};
use crate::stats::{Difference, Estimate, Sample, Tally};
use crate::{Error, Result};

/// The steps into which a mean curve divides the budget.
const CURVE_STEPS: usize = 20;

pub struct Findings {
    pub title: String,
    pub budget: Budget,
    pub protocol: Protocol,
    /// Whether the runs' own benchmarks stand in for the protocol's measure, whose games have not been played.
    pub is_provisional: bool,
    /// What the strengths are.
    pub measure: Measure,
    /// The step in which they are measured.
    pub resolution: f64,
    /// The smallest difference of strengths that matters.
    pub margin: Option<f64>,
    pub metrics: Vec<String>,
    /// Those in which the variants differ.
    pub keys: Vec<String>,
    /// The control comes first. A variant without a finished run is left out.
    pub variants: Vec<VariantFindings>,
    pub effects: Effects,
    /// Reasons to distrust the comparison.
    pub warnings: Vec<String>,
}

pub struct VariantFindings {
    pub name: String,
    pub is_control: bool,
    /// Its value of each of the study's keys.
    pub values: Vec<String>,
    pub changes: Vec<String>,
    pub runs: Vec<Run>,
    /// That of its final networks, by the study's measure.
    pub strength: Estimate,
    /// With the control's, seed by seed.
    pub comparison: Option<Comparison>,
    /// In the runs' last benchmarks.
    pub win_rate: Estimate,
    /// That win rate less the control's, by Welch's interval.
    pub difference: Option<Difference>,
    /// The share of the points in the matches against the control, a draw counting half.
    pub match_score: Option<Estimate>,
}

impl Findings {
    pub fn read(folder: &StudyFolder) -> Result<Self> {
        let manifest = folder.read()?;
        let mut evidence = Evidence::read(folder, &manifest, usize::MAX);
        let variants = read_variants(&manifest, &mut evidence);
        if variants.is_empty() {
            return Err(Error::input(format!("the study in {} has no finished run", folder.path().display())));
        }
        let effects = Effects::find(&manifest, &evidence.blocks, evidence.plan);

        let mut warnings = manifest.traps.clone();
        warnings.extend(doubts::about_runs(folder, &manifest, evidence.sequence.seeds()));
        warnings.extend(doubts::about_comparisons(&variants));
        warnings.extend(doubts::about_start(&variants, manifest.budget));
        warnings.extend(doubts::about_win_rates(&variants).filter(|_| evidence.measure == Measure::WinRate));
        if evidence.sequence.wanted().is_some() {
            warnings.push("The study is not finished: some comparisons are still to get more seeds.".to_owned());
        }
        let Manifest { title, budget, protocol, mut metrics, keys, .. } = manifest;
        let absent = metrics.extract_if(.., |key| variants.iter().all(|variant| variant.last(key).is_none()));
        warnings.extend(absent.map(|key| format!("No run has the metric `{key}`.")));
        let Evidence { is_provisional, measure, plan, blocks, .. } = evidence;
        Ok(Self {
            title,
            budget,
            protocol,
            is_provisional,
            measure,
            resolution: blocks.resolution(),
            margin: plan.margin,
            metrics,
            keys,
            variants,
            effects,
            warnings,
        })
    }
}

/// Hands the runs of the `evidence` to their variants.
fn read_variants(manifest: &Manifest, evidence: &mut Evidence) -> Vec<VariantFindings> {
    let family = manifest.variants.len().saturating_sub(1);
    let is_share = evidence.measure == Measure::WinRate;
    let mut variants = Vec::new();
    let mut control = None;
    for (number, entry) in manifest.variants.iter().enumerate() {
        let finalists = evidence.finals.finalists.extract_if(.., |finalist| finalist.variant == number);
        let mut runs: Vec<_> = finalists.map(|finalist| finalist.run).collect();
        for run in &mut runs {
            run.against_control =
                entry.matches.iter().find(|played| played.seed == run.seed).map(|played| played.tally);
        }
        let strengths: Vec<_> = runs.iter().filter_map(|run| run.strength).collect();
        let Some(strength) = Sample::new(&strengths, evidence.blocks.resolution()) else { continue };
        let Some(win_rates) = sample(&runs, WIN_RATE, |run| run.last(WIN_RATE)) else { continue };
        let scores = sample(&runs, WIN_RATE, |run| run.against_control.map(Tally::score));
        variants.push(VariantFindings {
            name: entry.name.clone(),
            is_control: number == 0,
            values: entry.values.clone(),
            changes: entry.changes.clone(),
            strength: if is_share { strength.estimate(1).clamped(0.0, 1.0) } else { strength.estimate(1) },
            comparison: evidence.sequence.comparison(number),
            win_rate: win_rates.estimate(1).clamped(0.0, 1.0),
            difference: control.map(|control| win_rates.minus(control, family)),
            match_score: scores.map(|scores| scores.estimate(family).clamped(0.0, 1.0)),
            runs,
        });
        if number == 0 {
            control = Some(win_rates);
        }
    }
    variants
}

impl VariantFindings {
    /// That of the comparison seed by seed.
    pub fn verdict(&self) -> &'static str {
        self.in_words(self.comparison.map(|comparison| comparison.verdict))
    }

    pub fn welch_verdict(&self) -> &'static str {
        self.in_words(self.difference.map(|difference| Verdict::of(difference.estimate, None)))
    }

    pub fn match_verdict(&self) -> Option<&'static str> {
        self.match_score.map(|score| Verdict::of(score.shifted(-0.5), None).words())
    }

    fn in_words(&self, verdict: Option<Verdict>) -> &'static str {
        verdict.map_or(if self.is_control { "control" } else { "not compared" }, Verdict::words)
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
            let estimate = sample(&self.runs, key, value)?.estimate(1);
            Some((spent, if key.ends_with(WIN_RATE) { estimate.clamped(0.0, 1.0) } else { estimate }))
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
fn sample(runs: &[Run], key: &str, value: impl Fn(&Run) -> Option<f64>) -> Option<Sample> {
    let resolution = if key == WIN_RATE { runs.first()?.resolution() } else { 0.0 };
    Sample::new(&runs.iter().filter_map(value).collect::<Vec<_>>(), resolution)
}
