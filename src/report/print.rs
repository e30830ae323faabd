//! Figures for a paper: one metric on one axis that fits it, in a chosen size and with chosen words.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::csv::{self, Record};
use super::figure::{Size, UNITS_PER_INCH};
use super::{
    Against, Axis, CHARTS, Chart, Curves, Figure, STRENGTHS, Saved, Span, read, refuse_foreign, short_names,
    strength_key,
};
use crate::store::{self, RunFolder};
use crate::{Error, Result};

const MILLIMETRES: std::ops::RangeInclusive<f32> = 40.0..=500.0;
const MILLIMETRES_PER_INCH: f32 = 25.4;

/// What somebody has chosen for a figure.
#[derive(Default, PartialEq)]
pub struct Style {
    pub metric: Option<String>,
    pub size: Option<Size>,
    pub title: Option<String>,
    pub x_label: Option<String>,
    pub y_label: Option<String>,
    /// For the runs or the variants, in their order.
    pub names: Vec<String>,
}

impl Style {
    pub fn metric_or<'a>(&'a self, usual: &'a str) -> &'a str {
        self.metric.as_deref().unwrap_or(usual)
    }

    /// Replaces the `names` with the chosen ones, if there are any.
    pub fn rename<'a>(&self, names: impl ExactSizeIterator<Item = &'a mut String>) -> Result<()> {
        if !self.names.is_empty() && self.names.len() != names.len() {
            let (given, curves) = (self.names.len(), names.len());
            return Err(Error::input(format!(
                "there are {curves} curves, so give --label {curves} times, not {given}"
            )));
        }
        names.zip(&self.names).for_each(|(name, chosen)| name.clone_from(chosen));
        Ok(())
    }

    /// Saves a chart with the chosen size and words.
    pub fn save(&self, chart: Chart<'_>, folder: &Path, name: &str) -> Result<Saved> {
        let relabel = |axis: Axis<'_>| (self.y_label.as_deref()).map(|name| Axis { name, unit: "", span: axis.span });
        let chart = Chart {
            title: self.title.as_deref().unwrap_or(chart.title),
            x_label: self.x_label.as_deref().unwrap_or(chart.x_label),
            axes: chart.axes.map(|axis| relabel(axis).unwrap_or(axis)),
            curves: chart.curves,
        };
        chart.save_for_print(folder, name, self.size)
    }
}

/// Reads `WIDTHxHEIGHT` in millimetres.
pub fn parse_size(text: &str) -> Result<Size, String> {
    let length = |number: &str| {
        let millimetres = number.trim().parse().ok().filter(|length| MILLIMETRES.contains(length))?;
        Some((millimetres / MILLIMETRES_PER_INCH * UNITS_PER_INCH).round() as u32)
    };
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| length(width).zip(length(height)));
    let (least, most) = MILLIMETRES.into_inner();
    size.ok_or_else(|| {
        format!("expected a width and a height in millimetres, each from {least} to {most}, as in 85x60")
    })
}

/// The axis of a metric, whose key may be a path such as `as_first.win_rate`.
pub fn fitted_axis(key: &str) -> Axis<'_> {
    let pointer = key.replace('.', "/");
    let mut known = CHARTS.iter().flat_map(|&(.., quantities)| quantities).chain(STRENGTHS.map(|(_, own)| own));
    match known.find(|(known, _)| *known == pointer) {
        Some((_, axis)) if axis.span == Span::Percent => Axis { span: Span::FittedPercent, ..axis },
        Some((_, axis)) => Axis { span: Span::Data, ..axis },
        None => Axis { name: key, unit: "", span: Span::Data },
    }
}

/// A metric's key as part of a file's name.
pub fn file_name(prefix: &str, key: &str) -> String {
    format!("{prefix}-{}", key.replace(|c: char| !c.is_alphanumeric(), "-"))
}

/// Draws one metric of some `runs` into the folder `out`, with its points as CSV, and lists the files.
pub fn plot_for_print(runs: &[RunFolder], against: Against, style: &Style, out: &Path) -> Result<Vec<PathBuf>> {
    let metrics = runs.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut names = short_names(runs);
    style.rename(names.iter_mut())?;
    let key = style.metric_or(strength_key(metrics.iter().flatten()));
    let pointer = key.replace('.', "/");
    let axis = fitted_axis(key);
    let of_run =
        |(name, lines): (&String, &Vec<Value>)| super::curves(name, lines, against, [(&pointer, axis), ("", axis)]);
    let curves: Vec<Curves> = names.iter().zip(&metrics).map(of_run).collect();
    let chart = Chart { title: "", x_label: against.label(&metrics), axes: [axis; 2], curves };
    if !chart.has_points(0) {
        let fields = metrics.iter().flatten().filter_map(Value::as_object).flatten();
        let known: std::collections::BTreeSet<_> =
            fields.filter(|(_, value)| value.is_number()).map(|(key, _)| key.as_str()).collect();
        return Err(Error::unknown("metric", key, known));
    }

    let name = file_name("figure", key);
    let points_path = out.join(format!("{name}.csv"));
    refuse_foreign(&points_path.with_extension("svg"), super::figure::SIGNATURE, &[&points_path])?;
    store::create_folder(out)?;
    let mut files = style.save(chart, out, &name)?.files;
    let points = names.iter().zip(&metrics).flat_map(|(name, lines)| lines.iter().map(|line| point(name, line, key)));
    store::write_atomically(&points_path, csv::csv(&points.collect::<Vec<_>>(), &[])?.as_bytes())?;
    files.push(points_path);
    Ok(files)
}

fn point(run: &str, line: &Value, key: &str) -> Record {
    let value = |suffix: &str| line.pointer(&format!("/{}{suffix}", key.replace('.', "/")));
    csv::record(json!({
        "run": run, "games": line["games"], "seconds": line["seconds"],
        key: value(""), "low": value("_low"), "high": value("_high"),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_read_in_millimetres() {
        assert_eq!(parse_size("127 x 50.8"), Ok((480, 192)));
        assert!(["85", "85x", "5x60", "85xinf"].iter().all(|text| parse_size(text).is_err()));
    }
}
