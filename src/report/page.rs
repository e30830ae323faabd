//! The parts of a report that is one HTML page, which needs no other file.

use html_escape::{encode_double_quoted_attribute, encode_text};
use serde::Serialize;

/// In characters.
const LONGEST_FIGURE: usize = 28;

/// On a narrow screen each row of a table becomes a list, so that no column is ever hidden.
const STYLE: &str = "
body { font: 16px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1.5rem 0 }
caption { text-align: left; font-weight: 600; font-size: 1.1rem }
th, td { text-align: left; vertical-align: top; white-space: pre-wrap; padding: .3rem 1.2rem .3rem 0; border-bottom: 1px solid #ddd }
td:first-child, dt, dd { overflow-wrap: anywhere }
td:first-child { min-width: 9rem }
td span { display: inline-block; white-space: pre }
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

#[derive(Serialize)]
pub struct Table {
    pub caption: &'static str,
    pub headings: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(caption: &'static str, headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        Self {
            caption,
            headings: headings.iter().map(|&heading| heading.to_owned()).collect(),
            rows: Vec::from_iter(rows),
        }
    }
}

/// The page with this `title`, whose `body` is HTML already.
pub fn document(title: &str, body: &str) -> String {
    let title = encode_text(title);
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n<title>{title}</title>\n<style>{STYLE}</style>\n\
         <h1>{title}</h1>\n{body}</html>\n"
    )
}

/// The backticks around a key are for the terminal.
pub fn paragraph(text: &str) -> String {
    format!("<p>{}</p>\n", encode_text(&text.replace('`', "")))
}

pub fn warning(text: &str) -> String {
    paragraph(text).replacen("<p>", "<p class=\"warning\">", 1)
}

/// A short figure with its interval stays on one line.
fn phrase(text: &str) -> String {
    let is_figure = text.contains('–') && text.chars().count() <= LONGEST_FIGURE;
    if is_figure { format!("<span>{}</span>", encode_text(text)) } else { encode_text(text).into_owned() }
}

pub fn table(Table { caption, headings, rows }: &Table) -> String {
    let cell = |(text, heading): (&String, &String)| {
        let text: String = text.split_inclusive("), ").map(phrase).collect();
        format!("<td data-heading=\"{}\">{text}</td>", encode_double_quoted_attribute(heading))
    };
    let row = |cells: &Vec<String>| format!("<tr>{}</tr>\n", cells.iter().zip(headings).map(cell).collect::<String>());
    let head: String = headings.iter().map(|heading| format!("<th>{}</th>", encode_text(heading))).collect();
    let body: String = rows.iter().map(row).collect();
    format!("<table><caption>{caption}</caption>\n<thead><tr>{head}</tr></thead>\n{body}</table>\n")
}

pub fn term(name: &str, meaning: &str) -> String {
    format!("<dt>{}</dt><dd>{}</dd>\n", encode_text(name), encode_text(meaning))
}
