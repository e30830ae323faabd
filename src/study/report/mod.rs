//! A study's comparisons as tables, records, charts and a page.

mod figures;
mod page;
mod records;
mod tables;

use std::path::{Path, PathBuf};

use self::figures::Figures;
pub use self::records::typed;
use super::analysis::Comparisons;
use crate::report::print::Style;
use crate::{Error, Result, report, store};

/// Writes the charts, the tables and the page into the folder `out`, and lists the files.
pub fn write_report(comparisons: &Comparisons, style: &Style, out: &Path) -> Result<Vec<PathBuf>> {
    let main_metric = style.metric_or(comparisons.benchmark.key());
    if comparisons.variants.iter().all(|variant| variant.last(main_metric).is_none()) {
        let known = comparisons.variants.iter().flat_map(|variant| &variant.runs).take(1).flat_map(|run| run.keys());
        return Err(Error::unknown("metric", main_metric, known));
    }
    let others = comparisons.metrics.iter().map(String::as_str).filter(|&key| key != main_metric);
    let tables = comparisons.csv_files(&[main_metric].into_iter().chain(others).collect::<Vec<_>>())?;
    let tables = tables.map(|(name, text)| (out.join(name), text));
    let page = out.join("report.html");
    report::refuse_foreign(&page, page::SIGNATURE, &tables.each_ref().map(|(path, _)| path.as_path()))?;

    store::create_folder(out)?;
    let figures = Figures { comparisons, style, out }.save()?;
    let html = page::html(comparisons, &figures);
    let mut files: Vec<_> = figures.into_iter().flat_map(|figure| figure.files).collect();
    for (path, text) in [(page, html)].into_iter().chain(tables) {
        store::write_atomically(&path, text.as_bytes())?;
        files.push(path);
    }
    Ok(files)
}
