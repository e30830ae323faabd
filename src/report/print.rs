//! Figures for a paper: one metric on one axis that fits it, in a chosen size and with chosen words.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::csv::{self, Record};
use super::figure::{Size, UNITS_PER_INCH};
use super::{Against, Axis, Chart, Curves, Figure, Metric, Saved, Series, refuse_foreign, strength_key};
use crate::store;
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

/// A metric's key as part of a file's name.
pub fn file_name(prefix: &str, key: &str) -> String {
    format!("{prefix}-{}", key.replace(|c: char| !c.is_alphanumeric(), "-"))
}

/// Draws one metric of some `series` into the folder `out`, with its points as CSV, and lists the files.
pub fn plot_for_print(mut series: Vec<Series>, against: Against, style: &Style, out: &Path) -> Result<Vec<PathBuf>> {
    style.rename(series.iter_mut().map(|series| &mut series.name))?;
    let lines = || series.iter().flat_map(|series| &series.lines);
    let key = style.metric_or(strength_key(lines()));
    let pointer = key.replace('.', "/");
    let metric = Metric::new(key);
    let axis = metric.fitted_axis();
    let of_series =
        |Series { name, lines }: &Series| super::curves(name, lines, against, [(&pointer, axis), ("", axis)]);
    let curves: Vec<Curves> = series.iter().map(of_series).collect();
    let chart = Chart { title: "", x_label: against.label(&series), axes: [axis; 2], curves };
    if !chart.has_points(0) {
        let fields = lines().filter_map(Value::as_object).flatten();
        let known: std::collections::BTreeSet<_> =
            fields.filter(|(_, value)| value.is_number()).map(|(key, _)| key.as_str()).collect();
        return Err(Error::unknown("metric", key, known));
    }

    let name = file_name("figure", key);
    let points_path = out.join(format!("{name}.csv"));
    refuse_foreign(&points_path.with_extension("svg"), super::figure::SIGNATURE, &[&points_path])?;
    store::create_folder(out)?;
    let mut files = style.save(chart, out, &name)?.files;
    let points = series.iter().flat_map(|Series { name, lines }| lines.iter().map(|line| point(name, line, key)));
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
