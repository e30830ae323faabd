//! `zerokiln plot`

use std::path::PathBuf;
use std::str::FromStr;

use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::{Context, Report};
use crate::config::Config;
use crate::report::print::{Style, parse_size, plot_for_print};
use crate::report::{self, Against, Series, Size};
use crate::store::RunFolder;
use crate::study::{self, Comparisons, StudyFolder};
use crate::{Error, Result, run};

/// What `--group-by` takes beside the keys of a config.
const FOLDER: &str = "folder";

/// Draw the charts of a run, or of several overlaid, as PNG and SVG; or a study's report
#[derive(Args, Deserialize)]
#[serde(deny_unknown_fields)]
#[command(after_help = "Examples:
  zerokiln plot runs/a runs/b --against time --out comparison
  zerokiln plot runs/sims-* --group-by search.simulations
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
    /// Draw the runs that agree in this key of their configs as one mean with its 95% band; `folder` groups them by
    /// the folder that they lie in
    #[arg(long, value_name = "KEY")]
    group_by: Option<String>,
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
        _ if request.group_by.is_some() => {
            return Err(Error::input("a study is drawn by its variants already; --group-by is for runs"));
        }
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
    let mut series = Series::of_runs(&runs)?;
    if let Some(key) = &request.group_by {
        series = grouped(&runs, series, key, against)?;
    }
    match request.style.style() {
        style if style == Style::default() => {
            report::plot(&series, against, run::charted_probe(&runs, &context.registry), &out)
        }
        style => plot_for_print(series, against, &style, &out),
    }
}

/// A mean for each value that a `key` has in some `runs`, in the order in which the values first come.
fn grouped(runs: &[RunFolder], series: Vec<Series>, key: &str, against: Against) -> Result<Vec<Series>> {
    let mut groups: Vec<(String, Vec<Series>)> = Vec::new();
    for (run, own) in runs.iter().zip(series) {
        let name = group_of(run, key)?;
        match groups.iter_mut().find(|(other, _)| *other == name) {
            Some((_, members)) => members.push(own),
            None => groups.push((name, vec![own])),
        }
    }
    Ok(groups.into_iter().map(|(name, members)| Series::mean(name, &members, against)).collect())
}

fn group_of(run: &RunFolder, key: &str) -> Result<String> {
    let path = run.path();
    if key == FOLDER {
        let whole = std::path::absolute(path).map_err(|error| Error::unreadable(path, error))?;
        return Ok(whole.parent().and_then(|parent| parent.file_name()).unwrap_or_default().display().to_string());
    }
    let config = Config::as_written(run);
    let config =
        config.ok_or_else(|| Error::input(format!("{} has no config.toml that can be read", path.display())))?;
    let keys = config.entries();
    let unknown = || Error::unknown("key", key, keys.iter().map(|(key, _)| key.as_str()).chain([FOLDER]));
    let last_word = key.rsplit('.').next().unwrap_or(key).replace('_', " ");
    Ok(format!("{last_word} = {}", config.get(key).ok_or_else(unknown)?))
}
