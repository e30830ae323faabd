//! A study's report as one HTML page that needs no other file.

use html_escape::encode_text;

use super::findings::Findings;
use super::tables::Table;
use crate::report::Saved;

const STYLE: &str = "
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
.table { overflow-x: auto; margin: 1.5rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; white-space: pre; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #ddd }
svg { display: block; max-width: 100%; height: auto; margin: 1.5rem 0 }
.warning { background: #fff3cd; padding: .5rem 1rem }
dt { font-weight: 600 } dd { margin: 0 0 .5rem 1.5rem }";

/// What the page of every version holds.
pub const SIGNATURE: &str = "<dt>To 50%</dt>";

const TERMS: [(&str, &str); 6] = [
    (
        "Win rate",
        "The raw policy's wins in the benchmark at a run's last checkpoint: the mean over seeds, with its 95% interval.",
    ),
    ("Area", "The area under the curve, as the mean win rate over the whole budget."),
    ("To 50%", "The budget that the median seed had spent when its curve first reached 50%."),
    (
        "Against the control",
        "The difference of the win rates. These intervals are widened so that all hold together at 95%.",
    ),
    ("Match", "The share of the points that the final networks took from the control's, seed against seed."),
    (
        "Verdict",
        "Better or worse if the difference's interval leaves out zero; by the match, if that leaves out 50%. The seeds that would tell assume that the difference and the spread stay as they are.",
    ),
];

pub fn html(findings: &Findings, figures: &[Saved]) -> String {
    let warnings: String = findings
        .warnings
        .iter()
        .map(|warning| format!("<p class=\"warning\">{}</p>\n", encode_text(warning)))
        .collect();
    let tables: String = findings.tables().iter().filter(|table| !table.rows.is_empty()).map(table).collect();
    let figures: String = figures.iter().map(|figure| figure.svg.as_str()).collect();
    let changed = findings.variants.iter().filter(|variant| !variant.changes.is_empty());
    let changes: String =
        changed.map(|variant| term(&variant.name, &variant.changes.join("; ").replace('`', ""))).collect();
    let terms = TERMS.map(|(name, meaning)| term(name, meaning)).concat();
    let (title, budget) = (encode_text(&findings.title), findings.budget);
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <h1>{title}</h1>\n<p>Each run had {budget}.</p>\n{warnings}{tables}{figures}\
         <h2>What differs from the control</h2>\n<dl>{changes}</dl>\n<h2>How to read it</h2>\n<dl>{terms}</dl>\n</html>\n"
    )
}

fn table(table: &Table) -> String {
    let row = |tag: &str, cells: &[String]| {
        let cells: String = cells.iter().map(|cell| format!("<{tag}>{}</{tag}>", encode_text(cell))).collect();
        format!("<tr>{cells}</tr>\n")
    };
    let body: String = table.rows.iter().map(|cells| row("td", cells)).collect();
    format!("<div class=\"table\"><table>\n{}{body}</table></div>\n", row("th", &table.headings))
}

fn term(name: &str, meaning: &str) -> String {
    format!("<dt>{}</dt><dd>{}</dd>\n", encode_text(name), encode_text(meaning))
}
