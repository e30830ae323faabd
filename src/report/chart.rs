//! A line chart with one or two vertical axes, on any of plotters' backends.

use plotters::coord::Shift;
use plotters::prelude::*;

use super::figure::{Drawn, Figure, GRID, INK, Size, below_title, colour, extent, font, shorten, width};
use super::legend::{ENTRY_MARGIN, Legend, Mark};
use super::ruler::{Ruler, STEPS, number};

/// The chart's size without its legend, in SVG units.
const SIZE: Size = (800, 450);
const MOST_COLUMNS: i32 = 3;

pub type Points = Vec<(f64, f64)>;

pub struct Chart<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    /// The left one, whose curves are solid, and the right one, whose curves are dashed.
    pub axes: [Axis<'a>; 2],
    pub curves: Vec<Curves>,
}

#[derive(Clone, Copy)]
pub struct Axis<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    pub span: Span,
}

/// What an axis covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Span {
    /// 0 to 100.
    Percent,
    /// The part of that in which the data lie.
    FittedPercent,
    /// Zero and the data.
    FromZero,
    /// Zero and the data, in whole numbers.
    Count,
    /// Only the data.
    Data,
}

/// One run's part of a chart.
pub struct Curves {
    pub name: String,
    pub sides: [Points; 2],
    /// The outline of the 95% interval around the left curve.
    pub band: Points,
}

impl Span {
    /// The factor from a metric to its place on the axis.
    pub fn scale(self) -> f64 {
        if matches!(self, Self::Percent | Self::FittedPercent) { 100.0 } else { 1.0 }
    }
}

impl Axis<'_> {
    fn label(self) -> String {
        if self.unit.is_empty() { self.name.to_owned() } else { format!("{} ({})", self.name, self.unit) }
    }
}

impl Curves {
    pub fn unnamed(sides: [Points; 2]) -> Self {
        Self { name: String::new(), sides, band: Points::new() }
    }
}

impl Figure for Chart<'_> {
    fn size(&self) -> Size {
        (SIZE.0, SIZE.1 + self.legend(SIZE.0 as i32, 1).height())
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let (width, height) = extent(area, scale);
        let height = height as u32;
        // A legend that would take more than a third of the height gets more columns, and shorter names.
        let fitting = (1..MOST_COLUMNS).find(|&columns| self.legend(width, columns).height() <= height / 3);
        let columns = if height < self.size().1 { fitting.unwrap_or(MOST_COLUMNS) } else { 1 };
        let legend = self.legend(width, columns);
        let curves_height = height.saturating_sub(legend.height()).max(height / 2);
        let (above, below) = area.split_vertically(curves_height * scale);
        self.draw_curves(&above, scale)?;
        legend.draw(&below, scale)
    }
}

impl Chart<'_> {
    fn draw_curves<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let font = |size: u32| font(size * scale);
        let title = match &self.curves[..] {
            [only] if !only.name.is_empty() && !self.title.is_empty() => format!("{}: {}", self.title, only.name),
            _ => self.title.to_owned(),
        };
        let last = self
            .curves
            .iter()
            .flat_map(|curves| curves.sides.iter().flatten())
            .fold(0.0, |last, point| point.0.max(last));
        let x = 0.0..if last > 0.0 { 1.01 * last } else { 1.0 };
        let (chart_width, _) = extent(area, scale);
        let rulers = [0, 1].map(|side| self.ruler(side));
        let tick_labels = (0..=STEPS as u32).map(|steps| width(&rulers[0].label(steps.into()), 14));
        let area = below_title(area, &title, scale)?;
        let mut plot = ChartBuilder::on(&area)
            .margin(12 * scale)
            .x_label_area_size(46 * scale)
            .y_label_area_size((32 + tick_labels.max().unwrap_or(0) as u32) * scale)
            .right_y_label_area_size(if self.has_right_axis() { 62 * scale } else { 8 * scale })
            .build_cartesian_2d(x.clone(), 0.0..STEPS)?
            .set_secondary_coord(x, 0.0..STEPS);
        let [left, right] = self.axes.map(Axis::label);
        let left = if self.has_points(1) && !self.has_right_axis() { "Per cent".to_owned() } else { left };
        let (line, tick) = (INK.stroke_width(scale), 4 * scale);
        plot.configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID.stroke_width(scale))
            .axis_style(line)
            .set_all_tick_mark_size(tick)
            .label_style(font(14))
            .axis_desc_style(font(16))
            .x_desc(self.x_label)
            .y_desc(left)
            .x_labels(chart_width as usize / 100 + 2)
            .y_labels(STEPS as usize + 1)
            .x_label_formatter(&number)
            .y_label_formatter(&|&steps| rulers[0].label(steps))
            .draw()?;
        if self.has_right_axis() {
            plot.configure_secondary_axes()
                .axis_style(line)
                .set_all_tick_mark_size(tick)
                .label_style(font(14))
                .axis_desc_style(font(16))
                .y_desc(right)
                .y_labels(STEPS as usize + 1)
                .y_label_formatter(&|&steps| rulers[1].label(steps))
                .draw()?;
        }
        for (run, curves) in self.curves.iter().enumerate() {
            plot.draw_series([Polygon::new(place(&curves.band, &rulers[0]), self.colour(run, 0).mix(0.13))])?;
        }
        for (run, Curves { sides: [left, right], .. }) in self.curves.iter().enumerate() {
            let (left, right) = (place(left, &rulers[0]), place(right, &rulers[1]));
            let [solid, dashed] = [0, 1].map(|side| self.colour(run, side).stroke_width(2 * scale));
            plot.draw_secondary_series(DashedLineSeries::new(right.iter().copied(), 6 * scale, 4 * scale, dashed))?;
            plot.draw_series(LineSeries::new(left.iter().copied(), solid))?;
            // The last point gets a dot, so that a curve of one point shows too.
            plot.draw_secondary_series(right.last().map(|&end| Circle::new(end, 3 * scale, dashed.filled())))?;
            plot.draw_series(left.last().map(|&end| Circle::new(end, 3 * scale, solid.filled())))?;
        }
        Ok(())
    }

    /// With one run the colours tell the quantities apart, with several the runs.
    fn colour(&self, run: usize, side: usize) -> RGBColor {
        colour(if self.curves.len() == 1 { side } else { run })
    }

    /// One row for the kinds of curve, and then the runs, of which at least so many `columns` fit side by side.
    fn legend(&self, chart_width: i32, columns: i32) -> Legend {
        let span = chart_width / 12..chart_width - 10;
        let room = (span.end - span.start) / columns - ENTRY_MARGIN;
        let several = self.curves.len() > 1;
        let colour = |side| if several { INK } else { self.colour(0, side) };
        let has_band = self.curves.iter().any(|curves| !curves.band.is_empty());
        let name = |side: usize, place: &str| match self.has_right_axis() {
            true => format!("{} ({place})", self.axes[side].name),
            false => self.axes[side].name.to_owned(),
        };
        let marks = [
            self.has_points(1).then(|| (Mark::Solid, colour(0), name(0, "left"))),
            has_band.then(|| (Mark::Band, colour(0), "95% interval".to_owned())),
            self.has_points(1).then(|| (Mark::Dashed, colour(1), name(1, "right"))),
        ];
        let runs = self
            .curves
            .iter()
            .enumerate()
            .map(|(run, curves)| (Mark::Solid, self.colour(run, 0), shorten(&curves.name, 14, room)));
        let runs = runs.filter(|_| several);
        Legend::default().with_rows(marks.into_iter().flatten(), &span).with_rows(runs, &span)
    }

    pub fn has_points(&self, side: usize) -> bool {
        self.curves.iter().any(|curves| !curves.sides[side].is_empty())
    }

    /// Two percentages share the left one.
    fn has_right_axis(&self) -> bool {
        self.has_points(1) && self.axes.iter().any(|axis| axis.span != Span::Percent)
    }

    /// This chart without a quantity that is zero throughout. If only the right one is left, it moves to the left.
    pub fn without_zeros(mut self) -> Self {
        for side in 0..2 {
            if self.curves.iter().flat_map(|curves| &curves.sides[side]).all(|&(_, y)| y == 0.0) {
                self.curves.iter_mut().for_each(|curves| curves.sides[side].clear());
            }
        }
        if !self.has_points(0) {
            self.curves.iter_mut().for_each(|curves| curves.band.clear());
        }
        if !self.has_points(0) && self.has_points(1) {
            self.axes.reverse();
            self.curves.iter_mut().for_each(|curves| curves.sides.reverse());
        }
        self
    }

    fn ruler(&self, side: usize) -> Ruler {
        let values = || {
            self.curves
                .iter()
                .flat_map(|curves| curves.sides[side].iter().chain(curves.band.iter().filter(|_| side == 0)))
                .map(|point| point.1)
        };
        let greatest = values().fold(0.0, f64::max);
        match self.axes[side].span {
            Span::Percent => Ruler::covering(0.0, 100.0),
            Span::FittedPercent => Ruler::fitting_percentages(values()),
            Span::FromZero => Ruler::covering(0.0, greatest),
            Span::Count => Ruler::covering(0.0, STEPS * (greatest / STEPS).ceil().max(1.0)),
            Span::Data => Ruler::fitting(values()),
        }
    }
}

fn place(points: &Points, ruler: &Ruler) -> Points {
    points.iter().map(|&(x, y)| (x, ruler.place(y))).collect()
}
