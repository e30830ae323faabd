//! A study's report as one HTML page that needs no other file.

use html_escape::{encode_double_quoted_attribute, encode_text};

use super::tables::Table;
use crate::report::Saved;
use crate::study::analysis::Comparisons;

/// On a narrow screen each row of a table becomes a list, so that no column is ever hidden.
const STYLE: &str = "
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1.5rem 0 }
caption { text-align: left; font-weight: 600; font-size: 1.1rem }
th, td { text-align: left; vertical-align: top; white-space: pre-wrap; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #ddd }
td:first-child, dt, dd { overflow-wrap: anywhere }
td:first-child { min-width: 9rem }
svg { display: block; max-width: 100%; height: auto; margin: 1.5rem 0 }
.warning { background: #fff3cd; padding: .5rem 1rem }
dt { font-weight: 600 } dd { margin: 0 0 .5rem 1.5rem }
@media (max-width: 48rem) {
  table, caption, tbody, tr, td { display: block }
  thead { display: none }
  tr { border-bottom: 1px solid #ddd; padding: .4rem 0 }
  td { border: 0; padding: 0 }
  td:first-child { font-weight: 600 }
  td + td::before { content: attr(data-heading) ': '; color: #666 }
}";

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
    let warnings: String = comparisons
        .warnings
        .iter()
        .map(|warning| format!("<p class=\"warning\">{}</p>\n", encode_text(&warning.replace('`', ""))))
        .collect();
    let tables: String = comparisons.tables().iter().map(table).collect();
    let figures: String = figures.iter().map(|figure| figure.svg.as_str()).collect();
    let changed = comparisons.variants.iter().filter(|variant| !variant.changes.is_empty());
    let changes: String =
        changed.map(|variant| term(&variant.name, &variant.changes.join("; ").replace('`', ""))).collect();
    let terms = TERMS.map(|(name, meaning)| term(name, meaning)).concat();
    let title = encode_text(&comparisons.title);
    let budget = comparisons.budget;
    let method = comparisons.method().replace('`', "");
    let method = encode_text(&method);
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <h1>{title}</h1>\n<p>Each run had {budget}. {method}</p>\n{warnings}{tables}{figures}\
         <h2>What differs from the control</h2>\n<dl>{changes}</dl>\n<h2>How to read it</h2>\n<dl>{terms}</dl>\n</html>\n"
    )
}

fn table(Table { caption, headings, rows }: &Table) -> String {
    let cell = |(text, heading): (&String, &String)| {
        format!("<td data-heading=\"{}\">{}</td>", encode_double_quoted_attribute(heading), encode_text(text))
    };
    let row = |cells: &Vec<String>| format!("<tr>{}</tr>\n", cells.iter().zip(headings).map(cell).collect::<String>());
    let head: String = headings.iter().map(|heading| format!("<th>{}</th>", encode_text(heading))).collect();
    let body: String = rows.iter().map(row).collect();
    format!("<table><caption>{caption}</caption>\n<thead><tr>{head}</tr></thead>\n{body}</table>\n")
}

fn term(name: &str, meaning: &str) -> String {
    format!("<dt>{}</dt><dd>{}</dd>\n", encode_text(name), encode_text(meaning))
}
