//! A line chart with two vertical axes, on any of plotters' backends.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Drawn, Figure, GRID, INK, colour, font, shorten, width};

/// The chart's size without its legend, in SVG units.
const SIZE: (u32, u32) = (800, 450);
const LEGEND_ROW: u32 = 22;
/// Where a row of the legend begins and ends, and what an entry needs beside its text.
const LEGEND_SPAN: (i32, i32) = (84, 790);
const ENTRY_MARGIN: i32 = 50;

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

#[derive(Clone, Copy)]
enum Mark {
    Solid,
    Dashed,
    Band,
}

impl Span {
    /// The factor from a metric to its place on the axis.
    pub fn scale(self) -> f64 {
        if self == Self::Percent { 100.0 } else { 1.0 }
    }
}

impl Curves {
    pub fn unnamed(sides: [Points; 2]) -> Self {
        Self { name: String::new(), sides, band: Points::new() }
    }
}

impl Figure for Chart<'_> {
    fn size(&self) -> (u32, u32) {
        (SIZE.0, SIZE.1 + 10 + LEGEND_ROW * self.legend().len() as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let (above, below) = area.split_vertically(SIZE.1 * scale);
        self.draw_curves(&above, scale)?;
        self.draw_legend(&below, scale)
    }
}

impl Chart<'_> {
    fn draw_curves<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let font = |size: u32| font(size * scale);
        let title = match &self.curves[..] {
            [only] if !only.name.is_empty() => format!("{}: {}", self.title, only.name),
            _ => self.title.to_owned(),
        };
        let last = self
            .curves
            .iter()
            .flat_map(|curves| curves.sides.iter().flatten())
            .fold(0.0, |last, point| point.0.max(last));
        let x = 0.0..if last > 0.0 { 1.01 * last } else { 1.0 };
        let area = area.margin(8 * scale, 0, 0, 0).titled(&shorten(&title, 20, SIZE.0 as i32), font(20))?;
        let mut plot = ChartBuilder::on(&area)
            .margin(12 * scale)
            .x_label_area_size(46 * scale)
            .y_label_area_size(72 * scale)
            .right_y_label_area_size(62 * scale)
            .build_cartesian_2d(x.clone(), 0.0..STEPS)?
            .set_secondary_coord(x, 0.0..STEPS);
        let rulers = [0, 1].map(|side| self.ruler(side));
        let [left, right] = self.axes.each_ref().map(|axis| format!("{} ({})", axis.name, axis.unit));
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
            .x_labels(9)
            .y_labels(STEPS as usize + 1)
            .x_label_formatter(&number)
            .y_label_formatter(&|&steps| rulers[0].label(steps))
            .draw()?;
        if self.has_points(1) {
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
            plot.draw_series([Polygon::new(rulers[0].place(&curves.band), self.colour(run, 0).mix(0.13))])?;
        }
        for (run, Curves { sides: [left, right], .. }) in self.curves.iter().enumerate() {
            let (left, right) = (rulers[0].place(left), rulers[1].place(right));
            let [solid, dashed] = [0, 1].map(|side| self.colour(run, side).stroke_width(2 * scale));
            plot.draw_secondary_series(DashedLineSeries::new(right.iter().copied(), 6 * scale, 4 * scale, dashed))?;
            plot.draw_series(LineSeries::new(left.iter().copied(), solid))?;
            // The last point gets a dot, so that a curve of one point shows too.
            plot.draw_secondary_series(right.last().map(|&end| Circle::new(end, 3 * scale, dashed.filled())))?;
            plot.draw_series(left.last().map(|&end| Circle::new(end, 3 * scale, solid.filled())))?;
        }
        Ok(())
    }

    /// The legend lies below the plot, where it can hide no data.
    fn draw_legend<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let font = font(14 * scale).pos(Pos::new(HPos::Left, VPos::Center));
        let rows = self.legend().into_iter().zip((10..).step_by(LEGEND_ROW as usize));
        for ((left, (mark, colour, text)), middle) in
            rows.flat_map(|(row, y)| row.into_iter().zip(std::iter::repeat(y)))
        {
            let at = |dx: i32, dy: i32| ((left + dx) * scale as i32, (middle + dy) * scale as i32);
            let (spans, half_height, opacity): (&[_], _, _) = match mark {
                Mark::Solid => (&[(0, 26)], 1, 1.0),
                Mark::Dashed => (&[(0, 6), (10, 16), (20, 26)], 1, 1.0),
                Mark::Band => (&[(0, 26)], 6, 0.2),
            };
            for &(from, to) in spans {
                area.draw(&Rectangle::new(
                    [at(from, -half_height), at(to, half_height)],
                    colour.mix(opacity).filled(),
                ))?;
            }
            area.draw_text(&text, &font, at(33, 0))?;
        }
        Ok(())
    }

    /// With one run the colours tell the quantities apart, with several the runs.
    fn colour(&self, run: usize, side: usize) -> RGBColor {
        colour(if self.curves.len() == 1 { side } else { run })
    }

    /// The rows of the legend: one for the kinds of curve, and then the runs.
    fn legend(&self) -> Vec<Vec<(i32, Entry)>> {
        let several = self.curves.len() > 1;
        let colour = |side| if several { INK } else { self.colour(0, side) };
        let has_band = self.curves.iter().any(|curves| !curves.band.is_empty());
        let marks = [
            self.has_points(1).then(|| (Mark::Solid, colour(0), format!("{} (left)", self.axes[0].name))),
            has_band.then(|| (Mark::Band, colour(0), "95% interval".to_owned())),
            self.has_points(1).then(|| (Mark::Dashed, colour(1), format!("{} (right)", self.axes[1].name))),
        ];
        let runs = self.curves.iter().enumerate().map(|(run, curves)| {
            (Mark::Solid, self.colour(run, 0), shorten(&curves.name, 14, LEGEND_SPAN.1 - LEGEND_SPAN.0 - ENTRY_MARGIN))
        });
        let runs = runs.filter(|_| several);
        [flow(marks.into_iter().flatten()), flow(runs)].concat()
    }

    pub fn has_points(&self, side: usize) -> bool {
        self.curves.iter().any(|curves| !curves.sides[side].is_empty())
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
            Span::FromZero => Ruler::covering(0.0, greatest),
            Span::Count => Ruler::covering(0.0, STEPS * (greatest / STEPS).ceil().max(1.0)),
            Span::Data => Ruler::covering(values().fold(greatest, f64::min), greatest),
        }
    }
}

type Entry = (Mark, RGBColor, String);

/// Sets the legend's entries in rows, each with its left edge.
fn flow(entries: impl Iterator<Item = Entry>) -> Vec<Vec<(i32, Entry)>> {
    let (mut rows, mut left) = (Vec::<Vec<_>>::new(), LEGEND_SPAN.1);
    for entry in entries {
        let needed = ENTRY_MARGIN + width(&entry.2, 14);
        if left + needed > LEGEND_SPAN.1 {
            rows.push(Vec::new());
            left = LEGEND_SPAN.0;
        }
        rows.last_mut().expect("the first entry begins a row").push((left, entry));
        left += needed;
    }
    rows
}

/// Both vertical axes have this many steps, so that their ticks share the grid.
const STEPS: f64 = 5.0;

/// The scale of a vertical axis.
struct Ruler {
    start: f64,
    step: f64,
}

impl Ruler {
    /// The finest one with round ticks.
    fn covering(least: f64, greatest: f64) -> Self {
        let magnitude = if greatest > least { ((greatest - least) / STEPS).log10().floor() } else { -1.0 };
        let powers = (0..).map(|more| 10_f64.powf(magnitude + f64::from(more)));
        let steps = powers.flat_map(|power| [1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 8.0].map(|digits| digits * power));
        let mut rulers = steps.map(|step| Self { start: (least / step).floor() * step, step });
        rulers.find(|ruler| ruler.start + STEPS * ruler.step >= greatest).expect("the steps grow without end")
    }

    fn place(&self, points: &Points) -> Points {
        points.iter().map(|&(x, y)| (x, ((y - self.start) / self.step).clamp(0.0, STEPS))).collect()
    }

    fn label(&self, steps: f64) -> String {
        number(&(self.start + steps * self.step))
    }
}

fn number(value: &f64) -> String {
    format!("{}", (value * 1e6).round() / 1e6)
}
