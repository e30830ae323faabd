//! What a study's finished runs show. Every final figure is that of a run's last checkpoint.

use super::effects::Effects;
use super::finished_run::WIN_RATE;
use super::measurements::Measurements;
use super::variant_summary::{VariantSummary, sample};
use super::warnings;
use crate::config::Budget;
use crate::stats::{Sample, Tally};
use crate::study::folder::{Manifest, StudyFolder};
use crate::study::plan::{Measure, Protocol};
use crate::{Error, Result};

pub struct Comparisons {
    pub title: String,
    pub budget: Budget,
    pub protocol: Protocol,
    /// Whether the runs' own benchmarks stand in for the protocol's measure, whose games have not been played.
    pub is_provisional: bool,
    /// Whether those benchmarks are the measure, because the runs have no models.
    pub lacks_models: bool,
    /// What the strengths are.
    pub measure: Measure,
    /// What the runs' own benchmarks give.
    pub benchmark: Measure,
    /// The step in which the strengths are measured.
    pub resolution: f64,
    /// The smallest difference of strengths that matters.
    pub margin: Option<f64>,
    pub metrics: Vec<String>,
    /// The keys in which the variants differ.
    pub keys: Vec<String>,
    /// The control comes first. A variant without a finished run is left out.
    pub variants: Vec<VariantSummary>,
    pub effects: Effects,
    /// Reasons to distrust the comparison.
    pub warnings: Vec<String>,
}

impl Comparisons {
    pub fn read(folder: &StudyFolder) -> Result<Self> {
        let manifest = folder.read()?;
        let mut measurements = Measurements::read(folder, &manifest, usize::MAX);
        let benchmark = measurements.finals.benchmark();
        let variants = read_variants(&manifest, &mut measurements);
        if variants.is_empty() {
            return Err(Error::input(format!("the study in {} has no finished run", folder.path().display())));
        }
        let effects = Effects::find(&manifest, &measurements.blocks, measurements.plan);

        let mut warnings = manifest.warnings.clone();
        warnings.extend(warnings::about_runs(folder, &manifest, measurements.sequence.seeds()));
        warnings.extend(warnings::about_comparisons(&variants));
        warnings.extend(warnings::about_start(&variants, manifest.budget));
        warnings.extend(warnings::about_win_rates(&variants).filter(|_| measurements.measure.is_fraction()));
        if measurements.sequence.wanted().is_some() {
            warnings.push("The study is not finished: some comparisons are still to get more seeds.".to_owned());
        }
        let Manifest { title, budget, protocol, mut metrics, keys, .. } = manifest;
        let absent = metrics.extract_if(.., |key| variants.iter().all(|variant| variant.last(key).is_none()));
        warnings.extend(absent.map(|key| format!("No run has the metric `{key}`.")));
        let Measurements { is_provisional, measure, plan, blocks, finals, .. } = measurements;
        Ok(Self {
            title,
            budget,
            protocol,
            is_provisional,
            lacks_models: finals.lacks_models,
            measure,
            benchmark,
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

/// Hands the runs of the `measurements` to their variants.
fn read_variants(manifest: &Manifest, measurements: &mut Measurements) -> Vec<VariantSummary> {
    let family = manifest.variants.len().saturating_sub(1);
    let is_fraction = measurements.measure.is_fraction();
    let mut variants = Vec::new();
    for (number, entry) in manifest.variants.iter().enumerate() {
        let finalists = measurements.finals.finalists.extract_if(.., |finalist| finalist.variant == number);
        let mut runs: Vec<_> = finalists.map(|finalist| finalist.run).collect();
        for run in &mut runs {
            run.against_control =
                entry.matches.iter().find(|played| played.seed == run.seed).map(|played| played.tally);
        }
        let strengths: Vec<_> = runs.iter().filter_map(|run| run.strength).collect();
        let Some(strength) = Sample::new(&strengths, measurements.blocks.resolution()) else { continue };
        let scores = sample(&runs, WIN_RATE, |run| run.against_control.map(Tally::score));
        variants.push(VariantSummary {
            name: entry.name.clone(),
            is_control: number == 0,
            values: entry.values.clone(),
            changes: entry.changes.clone(),
            strength: if is_fraction { strength.estimate(1).clamped(0.0, 1.0) } else { strength.estimate(1) },
            comparison: measurements.sequence.comparison(number),
            match_score: scores.map(|scores| scores.estimate(family).clamped(0.0, 1.0)),
            runs,
        });
    }
    variants
}
