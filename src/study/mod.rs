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

use crate::{Result, store};

/// Writes the charts, the tables and the page into the folder `out`, and lists the files.
pub fn write_report(findings: &Findings, out: &Path) -> Result<Vec<PathBuf>> {
    store::create_folder(out)?;
    let figures = figures::save(findings, out)?;
    let texts = [
        ("summary.csv", tables::summary_csv(findings)?),
        ("runs.csv", tables::runs_csv(findings)?),
        ("report.html", page::html(findings, &figures)),
    ];
    let mut files: Vec<_> = figures.into_iter().flat_map(|figure| figure.files).collect();
    for (name, text) in texts {
        store::write_atomically(&out.join(name), text.as_bytes())?;
        files.push(out.join(name));
    }
    Ok(files)
}
