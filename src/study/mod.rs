//! Ablations: variants of a config, each trained with several seeds on an equal budget, and what their runs show.

mod control_matches;
mod defaults;
mod design;
mod doubts;
mod effects;
mod evidence;
mod figures;
pub mod file;
mod finals;
mod findings;
mod manifest;
mod page;
mod protocol;
mod records;
mod rounds;
mod run;
mod runner;
mod tables;
mod traps;

use std::path::{Path, PathBuf};

pub use design::{MAX_VARIANTS, Study};
use figures::Figures;
pub use findings::Findings;
pub use manifest::StudyFolder;
pub use protocol::{MAX_SEEDS, Measure, Protocol};
pub use records::typed;
pub use rounds::{Campaign, Round};
pub use run::WIN_RATE;
pub use runner::{Event, Outcome, Runner};
pub use tables::Table;

use crate::report::print::Style;
use crate::{Error, Result, report, store};

/// Writes the charts, the tables and the page into the folder `out`, and lists the files.
pub fn write_report(findings: &Findings, style: &Style, out: &Path) -> Result<Vec<PathBuf>> {
    let main_metric = style.metric();
    if findings.variants.iter().all(|variant| variant.last(main_metric).is_none()) {
        let known = findings.variants.iter().flat_map(|variant| &variant.runs).take(1).flat_map(|run| run.keys());
        return Err(Error::unknown("metric", main_metric, known));
    }
    let others = findings.metrics.iter().map(String::as_str).filter(|&key| key != main_metric);
    let tables = findings.csv_files(&[main_metric].into_iter().chain(others).collect::<Vec<_>>())?;
    let tables = tables.map(|(name, text)| (out.join(name), text));
    let page = out.join("report.html");
    report::refuse_foreign(&page, page::SIGNATURE, &tables.each_ref().map(|(path, _)| path.as_path()))?;

    store::create_folder(out)?;
    let figures = Figures { findings, style, out }.save()?;
    let html = page::html(findings, &figures);
    let mut files: Vec<_> = figures.into_iter().flat_map(|figure| figure.files).collect();
    for (path, text) in [(page, html)].into_iter().chain(tables) {
        store::write_atomically(&path, text.as_bytes())?;
        files.push(path);
    }
    Ok(files)
}
