//! `zerokiln plot`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::Context;
use super::output::print;
use crate::Result;
use crate::report::{self, Against};
use crate::store::RunFolder;

/// Draw the charts of a run, or of several overlaid, as PNG and SVG
#[derive(Args)]
#[command(after_help = "Example: zerokiln plot runs/a runs/b --against time --out comparison")]
pub struct Arguments {
    /// The runs' folders
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Where the charts go [default: RUN/plots for one run, ./plots for several]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The horizontal axis
    #[arg(long, value_enum, default_value_t = Horizontal::Games)]
    against: Horizontal,
}

#[derive(Clone, Copy, ValueEnum)]
enum Horizontal {
    Games,
    Time,
}

pub fn run(arguments: &Arguments, context: &Context) -> Result<()> {
    let runs: Vec<_> = arguments.runs.iter().map(RunFolder::new).collect();
    let out =
        arguments.out.clone().unwrap_or_else(|| if let [only] = &runs[..] { only.plots() } else { "plots".into() });
    let against = match arguments.against {
        Horizontal::Games => Against::Games,
        Horizontal::Time => Against::Time,
    };
    for file in report::plot(&runs, against, &out)? {
        let file = file.display().to_string();
        print(if context.common.json { json!({"file": file}).to_string() } else { file })?;
    }
    Ok(())
}
