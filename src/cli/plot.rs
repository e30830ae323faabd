//! `zerokiln plot`

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::json;

use super::Context;
use super::output::{note, print};
use crate::pipeline;
use crate::report::print::{Style, parse_size, plot_for_print};
use crate::report::{Against, Size};
use crate::store::RunFolder;
use crate::study::{self, Findings, StudyFolder};
use crate::{Error, Result};

/// Draw the charts of a run, or of several overlaid, as PNG and SVG; or a study's report
#[derive(Args)]
#[command(after_help = "Examples:
  zerokiln plot runs/a runs/b --against time --out comparison
  zerokiln plot runs/a runs/b --metric elo --size 85x60 --label Gumbel --label PUCT")]
pub struct Arguments {
    /// The runs' folders, or a study's
    #[arg(required = true, value_name = "RUN_OR_STUDY")]
    runs: Vec<PathBuf>,
    /// Where the charts go [default: RUN/plots for one run, ./plots for several, STUDY/report or for a paper STUDY/figures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The horizontal axis of a run's charts; a study's is its budget
    #[arg(long, value_enum, default_value_t = Horizontal::Games)]
    against: Horizontal,
    #[command(flatten)]
    style: StyleArguments,
}

#[derive(Args)]
#[command(next_help_heading = "For a paper (with any of these, runs get one figure, also as PDF and CSV)")]
struct StyleArguments {
    /// The metric to draw, such as elo or as_first.win_rate [default: win_rate]
    #[arg(long, value_name = "KEY")]
    metric: Option<String>,
    /// The width and the height in millimetres, such as 85x60
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<Size>,
    /// The title; "" is none
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// The label of the curves' horizontal axis
    #[arg(long, value_name = "TEXT")]
    x_label: Option<String>,
    /// The label of their vertical axis
    #[arg(long, value_name = "TEXT")]
    y_label: Option<String>,
    /// A name for a run or a variant; give it once for each, in their order
    #[arg(long = "label", value_name = "TEXT")]
    labels: Vec<String>,
}

impl StyleArguments {
    fn style(&self) -> Style {
        Style {
            metric: self.metric.clone(),
            size: self.size,
            title: self.title.clone(),
            x_label: self.x_label.clone(),
            y_label: self.y_label.clone(),
            names: self.labels.clone(),
        }
    }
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
    let mut findings = Findings::read(folder)?;
    let style = arguments.style.style();
    style.rename(findings.variants.iter_mut().map(|variant| &mut variant.name))?;
    findings.warnings.iter().for_each(|warning| note(format!("warning: {warning}")));
    let usual = if style == Style::default() { folder.report() } else { folder.figures() };
    study::write_report(&findings, &style, arguments.out.as_ref().unwrap_or(&usual))
}

fn plot_runs(arguments: &Arguments, context: &Context) -> Result<Vec<PathBuf>> {
    let runs: Vec<_> = arguments.runs.iter().map(RunFolder::new).collect();
    let out =
        arguments.out.clone().unwrap_or_else(|| if let [only] = &runs[..] { only.plots() } else { "plots".into() });
    let against = match arguments.against {
        Horizontal::Games => Against::Games,
        Horizontal::Time => Against::Time,
    };
    match arguments.style.style() {
        style if style == Style::default() => pipeline::plot(&runs, against, &out, &context.registry),
        style => plot_for_print(&runs, against, &style, &out),
    }
}
