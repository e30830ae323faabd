//! A study's report as one HTML page that needs no other file.

use crate::report::Saved;
use crate::report::page::{document, paragraph, table, term, warning};
use crate::study::analysis::Comparisons;

/// What the page of every version holds.
pub const SIGNATURE: &str = "<dt>To 50%</dt>";

const TERMS: [(&str, &str); 7] = [
    ("Intervals", "Brackets and bands are 95% intervals. The unit of evidence is the seed, not the game."),
    ("Lead", "How much stronger a variant's final network is than the control's with the same seed, on average."),
    (
        "Verdict",
        "No difference that matters if all of the lead's interval is within the study's margin, which is the grey band \
         of the first chart. Otherwise better or worse if it leaves out zero. No clear difference means that these \
         seeds cannot tell.",
    ),
    ("p", "The chance of seeing so large an effect if there were none, adjusted for there being several."),
    ("Area", "The area under the benchmark's curve, as its mean over the whole budget."),
    ("To 50%", "The budget that the median seed had spent when its win rate first reached 50%."),
    ("Match", "The share of the points that the final raw policies took from the control's, seed against seed."),
];

pub fn html(comparisons: &Comparisons, figures: &[Saved]) -> String {
    let warnings: String = comparisons.warnings.iter().map(|text| warning(text)).collect();
    let tables: String = comparisons.tables().iter().map(table).collect();
    let figures: String = figures.iter().map(|figure| figure.svg.as_str()).collect();
    let changed = comparisons.variants.iter().filter(|variant| !variant.changes.is_empty());
    let changes: String =
        changed.map(|variant| term(&variant.name, &variant.changes.join("; ").replace('`', ""))).collect();
    let terms = TERMS.map(|(name, meaning)| term(name, meaning)).concat();
    let method = paragraph(&format!("Each run had {}. {}", comparisons.budget, comparisons.method()));
    let body = format!(
        "{method}{warnings}{tables}{figures}\
         <h2>What differs from the control</h2>\n<dl>{changes}</dl>\n<h2>How to read it</h2>\n<dl>{terms}</dl>\n"
    );
    document(&comparisons.title, &body)
}
