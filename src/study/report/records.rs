//! A study's comparisons as records for programs.

use serde_json::{Value, json};

use crate::Result;
use crate::report::csv::{Record, csv, record};
use crate::stats::{Estimate, Tally};
use crate::study::analysis::{Comparisons, Effect, FinishedRun, VariantSummary, WIN_RATE};

impl Comparisons {
    /// A record for each variant.
    pub fn records(&self) -> Vec<Record> {
        self.variants.iter().map(|variant| self.summary(variant)).collect()
    }

    /// The name and the text of each CSV file. The curves are those of these `metrics`.
    pub(super) fn csv_files(&self, metrics: &[&str]) -> Result<[(&'static str, String); 5]> {
        let runs = self.variants.iter().flat_map(|variant| variant.runs.iter().map(|run| self.run(variant, run)));
        let curves = self.variants.iter().flat_map(|variant| metrics.iter().flat_map(|key| self.curve(variant, key)));
        let effects = |effects: &[Effect]| {
            csv(
                &effects.iter().map(effect).collect::<Vec<_>>(),
                &["key", "seeds", "p_value", "adjusted_p_value", "verdict"],
            )
        };
        Ok([
            ("summary.csv", csv(&self.records(), &[])?),
            ("runs.csv", csv(&runs.collect::<Vec<_>>(), &[])?),
            ("curves.csv", csv(&curves.collect::<Vec<_>>(), &[])?),
            ("effects.csv", effects(&self.effects.keys)?),
            ("interactions.csv", effects(&self.effects.interactions)?),
        ])
    }

    fn summary(&self, variant: &VariantSummary) -> Record {
        let mut summary = record(json!({"variant": variant.name}));
        summary.extend(self.settings(variant));
        summary.insert("seeds".to_owned(), json!(variant.runs.len()));
        summary.extend(self.comparison(variant));
        let win_rate = variant.last(WIN_RATE);
        summary.extend(record(json!({
            "win_rate": win_rate.map(|rate| rate.mean),
            "low": win_rate.and_then(|rate| rate.low),
            "high": win_rate.and_then(|rate| rate.high),
            "values": variant.runs.iter().map(|run| run.last(WIN_RATE)).collect::<Vec<_>>(),
            "area": variant.area(),
            "to_half": variant.to_half(),
            "unit": self.budget.first_limit().0,
            "match_score": variant.match_score.map(|score| score.mean),
            "match_low": variant.match_score.and_then(|score| score.low),
            "match_high": variant.match_score.and_then(|score| score.high),
            "match_verdict": variant.match_verdict(),
        })));
        summary.extend(self.metrics.iter().flat_map(|key| interval(key, variant.last(key))));
        summary
    }

    /// A variant's strength, and its lead over the control.
    pub fn comparison(&self, variant: &VariantSummary) -> Record {
        let method = variant.comparison.map(|found| if found.trusts_only_pairs { "paired" } else { "pooled" });
        let mut fields = record(json!({"measure": self.measure}));
        fields.extend(interval("strength", Some(variant.strength)));
        fields.extend(interval("lead", variant.comparison.map(|comparison| comparison.lead)));
        fields.extend(record(json!({"lead_verdict": variant.verdict(), "method": method})));
        fields
    }

    fn run(&self, variant: &VariantSummary, run: &FinishedRun) -> Record {
        let mut fields = record(json!({"variant": variant.name}));
        fields.extend(self.settings(variant));
        fields.extend(record(json!({
            "seed": run.seed,
            "strength": run.strength,
            "area": run.area(),
            "games_to_half": run.to_half("games"),
            "seconds_to_half": run.to_half("seconds"),
            "match_score": run.against_control.map(Tally::score),
        })));
        let totals = [WIN_RATE, self.benchmark.key(), "games", "evaluations", "steps", "seconds"].into_iter();
        let keys = totals.chain(self.metrics.iter().map(String::as_str));
        fields.extend(keys.map(|key| (key.to_owned(), json!(run.last(key)))));
        fields
    }

    fn curve(&self, variant: &VariantSummary, key: &str) -> Vec<Record> {
        let point = |(spent, Estimate { mean, low, high }): (f64, Estimate)| {
            let mut fields = record(json!({"variant": variant.name}));
            fields.extend(self.settings(variant));
            let unit = self.budget.first_limit().0;
            fields.extend(record(json!({"metric": key, unit: spent, "mean": mean, "low": low, "high": high})));
            fields
        };
        variant.curve(key, self.budget).into_iter().map(point).collect()
    }

    /// A field for each varied key.
    fn settings(&self, variant: &VariantSummary) -> Record {
        self.keys.iter().cloned().zip(variant.values.iter().map(|value| typed(value))).collect()
    }
}

fn effect(effect: &Effect) -> Record {
    let mut fields = record(json!({
        "key": effect.name(),
        "seeds": effect.seeds,
        "p_value": effect.p_value,
        "adjusted_p_value": effect.adjusted_p_value,
        "verdict": effect.verdict,
    }));
    if effect.factors.len() == 1 {
        fields.insert("best".to_owned(), json!(effect.best().map(|value| typed(value))));
        fields.extend(interval("range", effect.range));
    }
    fields
}

/// The fields `name`, `name_low` and `name_high`.
fn interval(name: &str, estimate: Option<Estimate>) -> [(String, Value); 3] {
    [
        (name.to_owned(), json!(estimate.map(|estimate| estimate.mean))),
        (format!("{name}_low"), json!(estimate.and_then(|estimate| estimate.low))),
        (format!("{name}_high"), json!(estimate.and_then(|estimate| estimate.high))),
    ]
}

/// The value of a config's key, as a number or a truth value if it is one.
pub fn typed(value: &str) -> Value {
    value
        .parse()
        .ok()
        .filter(|parsed: &Value| parsed.is_number() || parsed.is_boolean())
        .unwrap_or_else(|| value.into())
}
