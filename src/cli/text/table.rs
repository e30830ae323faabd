//! Tables for the terminal.

use console::{Alignment, measure_text_width, pad_str, style};

/// Aligned columns: those that hold words to the left, those of numbers to the right.
pub fn table(headings: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let headings = headings.iter().map(|heading| style(heading.as_ref()).bold().to_string()).collect();
    let rows: Vec<Vec<String>> = std::iter::once(headings).chain(rows).collect();
    let layout = |column: usize| {
        let width = rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
        let has_words = rows[1..].iter().any(|row| row[column].starts_with(char::is_alphabetic));
        (width, if has_words { Alignment::Left } else { Alignment::Right })
    };
    let layouts: Vec<_> = (0..rows[0].len()).map(layout).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&layouts).map(|(cell, &(width, side))| pad_str(cell, width, side, None));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}
