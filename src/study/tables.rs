//! A study's findings as rows: for people, and for programs.

use serde_json::{Map, Value, json};

use super::findings::{Findings, Run, VariantFindings, WIN_RATE};
use crate::stats::{Estimate, MOST_SEEDS, Tally};
use crate::{Error, Result};

const NOTHING: &str = "–";

pub struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Findings {
    /// The variants' own results, and then their comparison with the control. No figure depends on the machine's speed
    /// unless the budget is one of time.
    pub fn tables(&self) -> [Table; 2] {
        let unit = self.budget.first_limit().0;
        let own = |variant: &VariantFindings| {
            let seeds: Vec<_> = variant.runs.iter().filter_map(|run| run.last(WIN_RATE)).map(percent).collect();
            let cells = [
                variant.name.clone(),
                with_interval(variant.win_rate, percent),
                seeds.join("  "),
                percent(variant.area()),
                variant.to_half().map_or(NOTHING.to_owned(), |spent| format!("{spent:.0}")),
            ];
            let others = self.metrics.iter().map(|key| variant.last(key).map(|last| with_interval(last, plain)));
            cells.into_iter().chain(others.map(|cell| cell.unwrap_or(NOTHING.to_owned()))).collect()
        };
        let compared = |variant: &VariantFindings| {
            let difference = variant.difference?.estimate;
            let needed = match (variant.seeds_needed(), difference.bounds()) {
                (Some(seeds), _) => format!("; about {seeds} seeds would tell"),
                (None, None) => "; one seed cannot tell".to_owned(),
                (None, Some((low, high))) if low <= 0.0 && high >= 0.0 => format!("; over {MOST_SEEDS} seeds needed"),
                (None, Some(_)) => String::new(),
            };
            Some(vec![
                variant.name.clone(),
                with_interval(difference, |gap| format!("{:+.1}", 100.0 * gap)),
                format!("{}{needed}", variant.verdict()),
                variant.match_score.map_or(NOTHING.to_owned(), |score| with_interval(score, percent)),
                variant.match_verdict().unwrap_or(NOTHING).to_owned(),
            ])
        };
        let headings = ["Variant", "Win rate, %", "Each seed", "Area, %"].map(str::to_owned).into_iter();
        [
            Table {
                headings: headings.chain([format!("To 50%, {unit}")]).chain(self.metrics.clone()).collect(),
                rows: self.variants.iter().map(own).collect(),
            },
            Table {
                headings: ["Against the control", "Win rate, points", "Verdict", "Match, %", "By the match"]
                    .map(str::to_owned)
                    .into(),
                rows: self.variants.iter().filter_map(compared).collect(),
            },
        ]
    }

    /// A line for each variant.
    pub fn records(&self) -> Vec<Value> {
        let record = |variant: &VariantFindings| {
            let (difference, score) = (variant.difference.map(|found| found.estimate), variant.match_score);
            let mut record = json!({
                "variant": variant.name,
                "seeds": variant.runs.len(),
                "win_rate": variant.win_rate.mean,
                "low": variant.win_rate.low,
                "high": variant.win_rate.high,
                "values": variant.runs.iter().map(|run| run.last(WIN_RATE)).collect::<Vec<_>>(),
                "area": variant.area(),
                "to_half": variant.to_half(),
                "unit": self.budget.first_limit().0,
                "difference": difference.map(|difference| difference.mean),
                "difference_low": difference.and_then(|difference| difference.low),
                "difference_high": difference.and_then(|difference| difference.high),
                "verdict": variant.verdict(),
                "seeds_needed": variant.seeds_needed(),
                "match_score": score.map(|score| score.mean),
                "match_low": score.and_then(|score| score.low),
                "match_high": score.and_then(|score| score.high),
                "match_verdict": variant.match_verdict(),
            });
            for (key, last) in self.metrics.iter().map(|key| (key, variant.last(key))) {
                record[key] = json!(last.map(|last| last.mean));
                record[format!("{key}_low")] = json!(last.and_then(|last| last.low));
                record[format!("{key}_high")] = json!(last.and_then(|last| last.high));
            }
            record
        };
        self.variants.iter().map(record).collect()
    }
}

pub fn summary_csv(findings: &Findings) -> Result<String> {
    csv(findings.records())
}

pub fn runs_csv(findings: &Findings) -> Result<String> {
    let record = |variant: &VariantFindings, run: &Run| {
        let mut record = json!({
            "variant": variant.name,
            "seed": run.seed,
            "area": run.area(),
            "games_to_half": run.to_half("games"),
            "seconds_to_half": run.to_half("seconds"),
            "match_score": run.against_control.map(Tally::score),
        });
        let keys = [WIN_RATE, "games", "evaluations", "steps", "seconds"].into_iter();
        keys.chain(findings.metrics.iter().map(String::as_str)).for_each(|key| record[key] = json!(run.last(key)));
        record
    };
    csv(findings.variants.iter().flat_map(|variant| variant.runs.iter().map(|run| record(variant, run))).collect())
}

/// Records with the same keys, without those that hold lists.
fn csv(records: Vec<Value>) -> Result<String> {
    let fields = |record: &Value| -> Vec<_> {
        let fields = record.as_object().into_iter().flat_map(Map::clone);
        fields.filter(|(_, value)| !value.is_array()).collect()
    };
    let cell = |(_, value): (String, Value)| match value {
        Value::Null => String::new(),
        Value::String(text) => inert(text),
        number => number.to_string(),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    let headings = records.first().into_iter().flat_map(fields).map(|(key, _)| inert(key));
    writer.write_record(headings).map_err(Error::failure)?;
    records
        .iter()
        .try_for_each(|record| writer.write_record(fields(record).into_iter().map(cell)))
        .map_err(Error::failure)?;
    String::from_utf8(writer.into_inner().map_err(Error::failure)?).map_err(Error::failure)
}

/// Text that no spreadsheet takes for a formula.
fn inert(text: String) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text }
}

fn plain(number: f64) -> String {
    if number.abs() < 100.0 { format!("{number:.2}") } else { format!("{number:.0}") }
}

fn percent(share: f64) -> String {
    format!("{:.1}", 100.0 * share)
}

fn with_interval(estimate: Estimate, show: impl Fn(f64) -> String) -> String {
    let bounds = estimate.bounds().map_or(String::new(), |(low, high)| format!(" ({} to {})", show(low), show(high)));
    show(estimate.mean) + &bounds
}
