//! Reasons to distrust what a study's runs seem to show.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use serde_json::Value;

use super::finished_run::{FinishedRun, WIN_RATE};
use super::variant_summary::VariantSummary;
use crate::config::Budget;
use crate::study::folder::{Manifest, StudyFolder};

/// A run that has had no training step after this share of its budget has started late.
const LATE_START: f64 = 0.3;

/// A win rate that is this close to 0 or 1 tells little.
const NEAR_THE_END: f64 = 0.05;

/// Runs that are missing or damaged, or were not all made in the same way. Each variant should have so many `seeds`.
pub fn about_runs(folder: &StudyFolder, manifest: &Manifest, seeds: &[usize]) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut starts = Vec::new();
    let mut interrupted = 0;
    for (entry, &seeds) in manifest.variants.iter().zip(seeds) {
        for seed in (0..seeds).map(|index| manifest.protocol.seed(index)) {
            let run = folder.run(&entry.folder, seed);
            let (_, faults) = run.read_sound_metrics().unwrap_or_default();
            let own_starts = run.read_starts().unwrap_or_default();
            if let Err(exclusion) = FinishedRun::read(folder, manifest, entry, seed) {
                warnings.push(format!("{}, seed {seed} {}, and is left out.", entry.name, exclusion.words()));
            }
            warnings.extend(faults.first().map(|fault| format!("Damaged metrics are left out: {fault}")));
            interrupted += usize::from(own_starts.len() > 1);
            starts.extend(own_starts);
        }
    }
    if interrupted > 0 {
        warnings
            .push(format!("{interrupted} of the runs were interrupted, so a repeat would not give the same figures."));
    }
    warnings.extend(mixture(&starts, "by different builds", &["version", "commit"]));
    warnings.extend(mixture(&starts, "on different devices", &["device"]));
    warnings
}

/// Comparisons that cannot mean what they seem to.
pub fn about_comparisons(variants: &[VariantSummary]) -> Vec<String> {
    let Some((control, others)) = variants.split_first().filter(|(first, _)| first.is_control) else {
        return vec!["The control has no finished run, so nothing is compared.".to_owned()];
    };
    let ends = |variant: &VariantSummary| -> Vec<_> {
        variant.runs.iter().map(|run| ["evaluations", "policy_loss", WIN_RATE].map(|key| run.last(key))).collect()
    };
    let warning = |variant: &VariantSummary| match &variant.name {
        name if variant.changes.iter().any(|change| change.starts_with("`game`")) => {
            Some(format!("{name} plays another game than the control, so their win rates measure different things."))
        }
        name if ends(variant) == ends(control) => {
            Some(format!("{name} trained exactly as the control did: its settings had no effect."))
        }
        _ => None,
    };
    others.iter().filter_map(warning).collect()
}

/// Variants that have spent much of their `budget` on games of an untrained network.
pub fn about_start(variants: &[VariantSummary], budget: Budget) -> Option<String> {
    let spent = LATE_START * budget.first_limit().1;
    let is_late = |variant: &&VariantSummary| variant.runs.iter().any(|run| run.at("steps", spent) == Some(0.0));
    let who = match variants.iter().filter(is_late).collect::<Vec<_>>()[..] {
        [] => return None,
        [only] => only.name.clone(),
        ref several => format!("{} variants", several.len()),
    };
    Some(format!(
        "{who} took no training step in the first {:.0}% of the budget. Raise the budget, or lower \
         `selfplay.games_per_thread` so that games end sooner.",
        100.0 * LATE_START
    ))
}

/// Win rates that have no room to differ.
pub fn about_win_rates(variants: &[VariantSummary]) -> Option<String> {
    let all_within = |range: RangeInclusive<f64>| variants.iter().all(|variant| range.contains(&variant.strength.mean));
    let (outcome, advice) = if all_within(0.0..=NEAR_THE_END) {
        ("wins hardly any", "Raise the budget")
    } else if all_within(1.0 - NEAR_THE_END..=1.0) {
        ("wins nearly all", "Set `measure = \"elo\"`")
    } else {
        return None;
    };
    Some(format!("Every variant {outcome} games, so the win rates hide any difference. {advice}."))
}

/// A warning if the `starts` of the runs differ in these `keys`.
fn mixture(starts: &[Value], how: &str, keys: &[&str]) -> Option<String> {
    let describe = |start: &Value| keys.iter().filter_map(|key| start[key].as_str()).collect::<Vec<_>>().join(" ");
    let kinds = Vec::from_iter(starts.iter().map(describe).collect::<BTreeSet<_>>());
    (kinds.len() > 1).then(|| format!("The runs were made {how}: {}.", kinds.join(", ")))
}
