//! `zerokiln plot`

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{Context, Report};
use crate::report::print::{Style, parse_size, plot_for_print};
use crate::report::{Against, Size};
use crate::store::RunFolder;
use crate::study::{self, Comparisons, StudyFolder};
use crate::{Error, Result};

/// Draw the charts of a run, or of several overlaid, as PNG and SVG; or a study's report
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Examples:
  zerokiln plot runs/a runs/b --against time --out comparison
  zerokiln plot runs/a runs/b --metric elo --size 85x60 --label Gumbel --label PUCT")]
pub struct Request {
    /// The runs' folders, or a study's
    #[arg(required = true, value_name = "RUN_OR_STUDY")]
    runs: Vec<PathBuf>,
    /// Where the charts go [default: RUN/plots for one run, ./plots for several, STUDY/report or for a paper STUDY/figures]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The horizontal axis of a run's charts; a study's is its budget
    #[arg(long, value_enum, default_value_t)]
    #[serde(default)]
    against: Horizontal,
    #[command(flatten)]
    #[serde(flatten)]
    style: StyleArguments,
}

#[derive(Args, Deserialize)]
#[command(next_help_heading = "For a paper (with any of these, runs get one figure, also as PDF and CSV)")]
struct StyleArguments {
    /// The metric to draw, such as elo or as_first.win_rate [default: win_rate, share or mean_score]
    #[arg(long, value_name = "KEY")]
    metric: Option<String>,
    /// The width and the height in millimetres, such as 85x60
    #[arg(long, value_name = "WxH")]
    size: Option<Millimetres>,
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
    #[serde(default, rename = "label")]
    labels: Vec<String>,
}

impl StyleArguments {
    fn style(&self) -> Style {
        Style {
            metric: self.metric.clone(),
            size: self.size.map(|size| size.0),
            title: self.title.clone(),
            x_label: self.x_label.clone(),
            y_label: self.y_label.clone(),
            names: self.labels.clone(),
        }
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Millimetres(Size);

impl FromStr for Millimetres {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        parse_size(text).map(Self)
    }
}

impl TryFrom<String> for Millimetres {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[derive(Clone, Copy, Default, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Horizontal {
    #[default]
    Games,
    Time,
}

#[derive(Serialize)]
pub struct Plotted {
    pub file: String,
}

pub fn run(request: &Request, context: &Context<'_>) -> Result<()> {
    let studies: Vec<_> = request.runs.iter().map(StudyFolder::new).filter(StudyFolder::holds_study).collect();
    let files = match (studies.len(), request.runs.len()) {
        (0, _) => plot_runs(request, context)?,
        (studies_given, all) if studies_given == all && (all == 1 || request.out.is_none()) => {
            studies.iter().map(|study| plot_study(study, request, context)).collect::<Result<Vec<_>>>()?.concat()
        }
        _ => return Err(Error::input("a study has a report of its own, which shares no folder; plot it by itself")),
    };
    files.iter().try_for_each(|file| context.report(Report::Plotted(&Plotted { file: file.display().to_string() })))
}

fn plot_study(folder: &StudyFolder, request: &Request, context: &Context<'_>) -> Result<Vec<PathBuf>> {
    let mut comparisons = Comparisons::read(folder)?;
    let style = request.style.style();
    style.rename(comparisons.variants.iter_mut().map(|variant| &mut variant.name))?;
    comparisons.warnings.iter().for_each(|warning| context.warn(warning));
    let usual = if style == Style::default() { folder.report() } else { folder.figures() };
    study::write_report(&comparisons, &style, request.out.as_ref().unwrap_or(&usual))
}

fn plot_runs(request: &Request, context: &Context<'_>) -> Result<Vec<PathBuf>> {
    let runs: Vec<_> = request.runs.iter().map(RunFolder::new).collect();
    let out = request.out.clone().unwrap_or_else(|| if let [only] = &runs[..] { only.plots() } else { "plots".into() });
    let against = match request.against {
        Horizontal::Games => Against::Games,
        Horizontal::Time => Against::Time,
    };
    match request.style.style() {
        style if style == Style::default() => crate::run::plot(&runs, against, &out, &context.registry),
        style => plot_for_print(&runs, against, &style, &out),
    }
}
