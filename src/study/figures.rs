//! A study's charts.

use std::path::Path;

use rayon::prelude::*;

use super::findings::{Findings, VariantFindings, WIN_RATE};
use crate::Result;
use crate::report::{Axis, Chart, Curves, Figure, Forest, Row, Saved, Span};

pub fn save(findings: &Findings, out: &Path) -> Result<Vec<Saved>> {
    let wins = Axis { name: "Win rate", unit: "%", span: Span::Percent };
    let others = findings.metrics.par_iter().map(|key| {
        let file = format!("curves-{}", key.replace(|c: char| !c.is_alphanumeric(), "-"));
        curves(findings, key, Axis { name: key, unit: "mean over seeds", span: Span::FromZero }).save(out, &file)
    });
    let (main, last) =
        rayon::join(|| curves(findings, WIN_RATE, wins).save(out, "curves"), || finals(findings).save(out, "final"));
    [main, last].into_par_iter().chain(others).collect()
}

fn curves<'a>(findings: &'a Findings, key: &str, axis: Axis<'a>) -> Chart<'a> {
    let (x_label, x_scale) = match findings.budget.first_limit().0 {
        "games" => ("Self-play games", 1.0),
        "evaluations" => ("Network evaluations (thousands)", 1e-3),
        _ => ("Training time (minutes)", 1.0 / 60.0),
    };
    let y_scale = axis.span.scale();
    let of_variant = |variant: &VariantFindings| {
        let curve = variant.curve(key, findings.budget);
        let place = |spent: f64, value: f64| (x_scale * spent, y_scale * value);
        let mean = curve.iter().map(|(spent, estimate)| place(*spent, estimate.mean)).collect();
        let low = curve.iter().filter_map(|(spent, estimate)| Some(place(*spent, estimate.low?)));
        let high = curve.iter().rev().filter_map(|(spent, estimate)| Some(place(*spent, estimate.high?)));
        Curves { name: variant.name.clone(), sides: [mean, Vec::new()], band: low.chain(high).collect() }
    };
    Chart {
        title: &findings.title,
        x_label,
        axes: [axis; 2],
        curves: findings.variants.iter().map(of_variant).collect(),
    }
}

fn finals(findings: &Findings) -> Forest<'_> {
    let row = |variant: &VariantFindings| Row {
        name: variant.name.clone(),
        values: variant.runs.iter().filter_map(|run| run.last(WIN_RATE)).collect(),
        estimate: variant.win_rate,
        remark: variant.verdict(),
    };
    let x_label = "Final win rate (%): each seed, and the mean with its 95% interval";
    let reference = findings.variants.iter().find(|variant| variant.is_control).map(|control| control.win_rate.mean);
    Forest { title: &findings.title, x_label, reference, rows: findings.variants.iter().map(row).collect() }
}
