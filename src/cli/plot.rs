//! `zerokiln plot`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::Context;
use super::output::{note, print};
use crate::pipeline;
use crate::report::Against;
use crate::store::RunFolder;
use crate::study::{self, Findings, StudyFolder};
use crate::{Error, Result};

/// Draw the charts of a run, or of several overlaid, as PNG and SVG; or a study's report
#[derive(Args)]
#[command(after_help = "Example: zerokiln plot runs/a runs/b --against time --out comparison")]
pub struct Arguments {
    /// The runs' folders, or a study's
    #[arg(required = true, value_name = "RUN_OR_STUDY")]
    runs: Vec<PathBuf>,
    /// Where the charts go [default: RUN/plots for one run, ./plots for several, STUDY/report]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The horizontal axis of a run's charts; a study's is its budget
    #[arg(long, value_enum, default_value_t = Horizontal::Games)]
    against: Horizontal,
}

#[derive(Clone, Copy, ValueEnum)]
enum Horizontal {
    Games,
    Time,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let studies: Vec<_> = arguments.runs.iter().map(StudyFolder::new).filter(StudyFolder::holds_study).collect();
    let files = match (studies.len(), arguments.runs.len()) {
        (0, _) => plot_runs(arguments, context)?,
        (studies_given, all) if studies_given == all && (all == 1 || arguments.out.is_none()) => {
            studies.iter().map(|study| plot_study(study, arguments)).collect::<Result<Vec<_>>>()?.concat()
        }
        _ => return Err(Error::input("a study has a report of its own, which shares no folder; plot it by itself")),
    };
    for file in files.iter().map(|file| file.display().to_string()) {
        print(if context.common.json { json!({"file": file}).to_string() } else { file })?;
    }
    Ok(())
}

fn plot_study(folder: &StudyFolder, arguments: &Arguments) -> Result<Vec<PathBuf>> {
    let findings = Findings::read(folder)?;
    findings.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    study::write_report(&findings, &arguments.out.clone().unwrap_or_else(|| folder.report()))
}

fn plot_runs(arguments: &Arguments, context: &Context) -> Result<Vec<PathBuf>> {
    let runs: Vec<_> = arguments.runs.iter().map(RunFolder::new).collect();
    let out =
        arguments.out.clone().unwrap_or_else(|| if let [only] = &runs[..] { only.plots() } else { "plots".into() });
    let against = match arguments.against {
        Horizontal::Games => Against::Games,
        Horizontal::Time => Against::Time,
    };
    pipeline::plot(&runs, against, &out, &context.registry)
}
