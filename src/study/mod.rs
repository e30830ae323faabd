//! Ablations: variants of a config, each trained with several seeds on an equal budget, and what their runs show.

mod design;
mod figures;
mod findings;
mod manifest;
mod matches;
mod page;
mod runner;
mod runs;
mod tables;

use std::path::{Path, PathBuf};

pub use design::Study;
pub use findings::{Findings, WIN_RATE};
pub use manifest::StudyFolder;
pub use runner::{Event, Outcome, Runner, conclude};
pub use tables::Table;

use crate::{Result, report, store};

/// Writes the charts, the tables and the page into the folder `out`, and lists the files.
pub fn write_report(findings: &Findings, out: &Path) -> Result<Vec<PathBuf>> {
    let [page, summary, runs] = ["report.html", "summary.csv", "runs.csv"].map(|name| out.join(name));
    report::refuse_foreign(&page, page::SIGNATURE, &[&summary, &runs])?;
    store::create_folder(out)?;
    let figures = figures::save(findings, out)?;
    let texts = [
        (page, page::html(findings, &figures)),
        (summary, tables::summary_csv(findings)?),
        (runs, tables::runs_csv(findings)?),
    ];
    let mut files: Vec<_> = figures.into_iter().flat_map(|figure| figure.files).collect();
    for (path, text) in texts {
        store::write_atomically(&path, text.as_bytes())?;
        files.push(path);
    }
    Ok(files)
}
