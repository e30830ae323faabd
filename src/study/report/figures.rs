//! A study's charts.

use std::path::Path;

use rayon::prelude::*;

use crate::Result;
use crate::report::print::{Style, file_name};
use crate::report::{Chart, Curves, Figure, Forest, Matrix, Metric, Row, Saved, Span};
use crate::study::analysis::{Comparisons, Effect, VariantSummary};
use crate::study::plan::Measure;

pub struct Figures<'a> {
    pub comparisons: &'a Comparisons,
    pub style: &'a Style,
    pub out: &'a Path,
}

/// What a figure shows.
enum Subject<'a> {
    Leads,
    Strengths,
    /// The heat map of an interaction, with its number.
    Grid(usize, &'a Effect),
    MainCurves,
    Curves(&'a str),
}

impl Figures<'_> {
    /// Saves the charts, and returns them in the order of the report.
    pub fn save(&self) -> Result<Vec<Saved>> {
        let Comparisons { variants, effects, metrics, .. } = self.comparisons;
        let has_leads = variants.iter().any(|variant| variant.comparison.is_some());
        let mut subjects = Vec::from_iter(has_leads.then_some(Subject::Leads));
        subjects.extend(effects.interactions.iter().enumerate().map(|(number, pair)| Subject::Grid(number, pair)));
        subjects.extend([Subject::MainCurves, Subject::Strengths]);
        subjects.extend(metrics.iter().map(|key| Subject::Curves(key)));
        subjects.into_par_iter().map(|subject| self.save_one(subject)).collect()
    }

    fn save_one(&self, subject: Subject<'_>) -> Result<Saved> {
        match subject {
            Subject::Leads => self.leads(),
            Subject::Strengths => self.strengths(),
            Subject::Grid(0, pair) => self.heat_map(pair, "heat-map"),
            Subject::Grid(number, pair) => self.heat_map(pair, &format!("heat-map-{}", number + 1)),
            Subject::MainCurves => {
                let key = self.style.metric_or(self.comparisons.benchmark.key());
                self.style.save(self.curves(key, &Metric::new(key)), self.out, "curves")
            }
            Subject::Curves(key) => {
                self.curves(key, &Metric::new(key)).save_for_print(self.out, &file_name("curves", key), self.style.size)
            }
        }
    }

    fn title(&self) -> &str {
        self.style.title.as_deref().unwrap_or(&self.comparisons.title)
    }

    fn curves<'a>(&'a self, key: &str, metric: &'a Metric) -> Chart<'a> {
        let Comparisons { variants, budget, .. } = self.comparisons;
        let (x_label, x_scale) = match budget.first_limit().0 {
            "games" => ("Self-play games", 1.0),
            "evaluations" => ("Network evaluations (thousands)", 1e-3),
            _ => ("Training time (minutes)", 1.0 / 60.0),
        };
        let axis = metric.fitted_axis();
        let of_variant = |variant: &VariantSummary| {
            let curve = variant.curve(key, *budget);
            let place = |spent: f64, value: f64| (x_scale * spent, axis.span.scale() * value);
            let mean = curve.iter().map(|(spent, estimate)| place(*spent, estimate.mean)).collect();
            let low = curve.iter().filter_map(|(spent, estimate)| Some(place(*spent, estimate.low?)));
            let high = curve.iter().rev().filter_map(|(spent, estimate)| Some(place(*spent, estimate.high?)));
            Curves { name: variant.name.clone(), sides: [mean, Vec::new()], band: low.chain(high).collect() }
        };
        Chart { title: self.title(), x_label, axes: [axis; 2], curves: variants.iter().map(of_variant).collect() }
    }

    fn leads(&self) -> Result<Saved> {
        let measure = self.comparisons.measure;
        let row = |(colour, variant): (usize, &VariantSummary)| {
            let estimate = variant.comparison?.lead.scaled(measure.scale());
            Some(Row { name: variant.name.clone(), colour, values: Vec::new(), estimate, remark: variant.verdict() })
        };
        let band = if self.comparisons.margin.is_some() { "; margin in grey" } else { "" };
        let forest = Forest {
            title: self.title(),
            x_label: &format!("Lead over {} ({}{band})", self.comparisons.variants[0].name, measure.unit()),
            span: Span::Data,
            reference: Some(0.0),
            margin: self.comparisons.margin.map(|margin| margin * measure.scale()),
            rows: self.comparisons.variants.iter().enumerate().filter_map(row).collect(),
        };
        forest.save_for_print(self.out, "leads", self.style.size)
    }

    fn strengths(&self) -> Result<Saved> {
        let measure = self.comparisons.measure;
        let variants = &self.comparisons.variants;
        let row = |(colour, variant): (usize, &VariantSummary)| Row {
            name: variant.name.clone(),
            colour,
            values: variant.runs.iter().filter_map(|run| Some(run.strength? * measure.scale())).collect(),
            estimate: variant.strength.scaled(measure.scale()),
            remark: variant.verdict(),
        };
        let (x_label, span) = match measure {
            Measure::WinRate => ("Final win rate (%) of each seed", Span::FittedPercent),
            Measure::Share => ("Final share (%) of each seed", Span::FittedPercent),
            Measure::MeanScore => ("Final mean score of each seed", Span::Data),
            Measure::Elo => ("Final Elo of each seed", Span::Data),
        };
        let control = variants.iter().find(|variant| variant.is_control);
        let reference = control.map(|control| control.strength.mean * measure.scale());
        let rows = variants.iter().enumerate().map(row).collect();
        let forest = Forest { title: self.title(), x_label, span, reference, margin: None, rows };
        forest.save_for_print(self.out, "final", self.style.size)
    }

    fn heat_map(&self, pair: &Effect, name: &str) -> Result<Saved> {
        let measure = self.comparisons.measure;
        let [rows, columns] = [0, 1].map(|factor| &pair.factors[factor]);
        let matrix = Matrix {
            title: self.style.title.as_deref().unwrap_or(measure.heading()),
            row_label: &rows.key,
            rows: &rows.values,
            column_label: &columns.key,
            columns: &columns.values,
            cells: pair.means.iter().map(|&mean| (mean, measure.show(mean))).collect(),
        };
        matrix.save_for_print(self.out, name, self.style.size)
    }
}
