//! A line chart with two vertical axes, on any of plotters' backends.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

pub const FONT: &str = "sans-serif";

/// The chart's size without its legend, in SVG units.
const SIZE: (u32, u32) = (800, 450);
const LEGEND_ROW: u32 = 22;
const LEGEND_COLUMNS: usize = 3;

/// Okabe and Ito's colours, which readers with any colour vision can tell apart.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
const INK: RGBColor = RGBColor(50, 50, 50);
const GRID: RGBColor = RGBColor(230, 230, 230);

pub type Points = Vec<(f64, f64)>;
type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

pub struct Chart<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    /// The left one, whose curves are solid, and the right one, whose curves are dashed.
    pub axes: [Axis<'a>; 2],
    pub curves: Vec<Curves>,
}

pub struct Axis<'a> {
    pub name: &'a str,
    pub unit: &'a str,
    /// Whether it runs from 0 to 100 whatever the data.
    pub is_percent: bool,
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

impl Chart<'_> {
    pub fn size(&self) -> (u32, u32) {
        (SIZE.0, SIZE.1 + 10 + LEGEND_ROW * self.legend().len().div_ceil(LEGEND_COLUMNS) as u32)
    }

    /// Draws on an area that is `scale` times [`Self::size`].
    pub fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        area.fill(&WHITE)?;
        let (above, below) = area.split_vertically(SIZE.1 * scale);
        self.draw_curves(&above, scale)?;
        self.draw_legend(&below, scale)?;
        area.present()
    }

    fn draw_curves<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let font = |size: u32| (FONT, size * scale).into_font().color(&INK);
        let title = match &self.curves[..] {
            [only] => format!("{}: {}", self.title, only.name),
            _ => self.title.to_owned(),
        };
        let last = self
            .curves
            .iter()
            .flat_map(|curves| curves.sides.iter().flatten())
            .fold(0.0, |last, point| point.0.max(last));
        let x = 0.0..if last > 0.0 { 1.01 * last } else { 1.0 };
        let mut plot = ChartBuilder::on(area)
            .caption(title, font(20))
            .margin(12 * scale)
            .x_label_area_size(46 * scale)
            .y_label_area_size(72 * scale)
            .right_y_label_area_size(62 * scale)
            .build_cartesian_2d(x.clone(), self.range(0))?
            .set_secondary_coord(x, self.range(1));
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
            .y_labels(TICKS + 1)
            .x_label_formatter(&number)
            .y_label_formatter(&number)
            .draw()?;
        if self.has_points(1) {
            plot.configure_secondary_axes()
                .axis_style(line)
                .set_all_tick_mark_size(tick)
                .label_style(font(14))
                .axis_desc_style(font(16))
                .y_desc(right)
                .y_labels(TICKS + 1)
                .y_label_formatter(&number)
                .draw()?;
        }
        for (run, curves) in self.curves.iter().enumerate() {
            plot.draw_series([Polygon::new(curves.band.clone(), self.colour(run, 0).mix(0.13))])?;
        }
        for (run, Curves { sides: [left, right], .. }) in self.curves.iter().enumerate() {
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
        let font = (FONT, 14 * scale).into_font().color(&INK).pos(Pos::new(HPos::Left, VPos::Center));
        for (index, (mark, colour, text)) in self.legend().into_iter().enumerate() {
            let (left, middle) = (
                84 + 230 * (index % LEGEND_COLUMNS) as i32,
                10 + (LEGEND_ROW as usize * (index / LEGEND_COLUMNS)) as i32,
            );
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
        PALETTE[if self.curves.len() == 1 { side } else { run % PALETTE.len() }]
    }

    fn legend(&self) -> Vec<(Mark, RGBColor, String)> {
        let several = self.curves.len() > 1;
        let colour = |side| if several { INK } else { self.colour(0, side) };
        let has_band = self.curves.iter().any(|curves| !curves.band.is_empty());
        let marks = [
            Some((Mark::Solid, colour(0), format!("{} (left)", self.axes[0].name))),
            has_band.then(|| (Mark::Band, colour(0), "95% interval".to_owned())),
            self.has_points(1).then(|| (Mark::Dashed, colour(1), format!("{} (right)", self.axes[1].name))),
        ];
        let runs = self
            .curves
            .iter()
            .enumerate()
            .map(|(run, curves)| (Mark::Solid, self.colour(run, 0), shorten(&curves.name)));
        marks.into_iter().flatten().chain(runs.filter(|_| several)).collect()
    }

    fn has_points(&self, side: usize) -> bool {
        self.curves.iter().any(|curves| !curves.sides[side].is_empty())
    }

    fn range(&self, side: usize) -> Range<f64> {
        let greatest = self
            .curves
            .iter()
            .flat_map(|curves| &curves.sides[side])
            .fold(0.0, |greatest, point| point.1.max(greatest));
        0.0..if self.axes[side].is_percent { 100.0 } else { round_up(greatest) }
    }
}

/// The most steps on a vertical axis.
const TICKS: usize = 10;

/// The end of an axis: a round number a little above `greatest`.
fn round_up(greatest: f64) -> f64 {
    let greatest = if greatest > 0.0 { 1.03 * greatest } else { 1.0 };
    let step = 10_f64.powf(greatest.log10().floor()) / 2.0;
    (greatest / step).ceil() * step
}

fn number(value: &f64) -> String {
    format!("{}", (value * 1e6).round() / 1e6)
}

/// The end of a name, which is where the names of related runs differ.
fn shorten(name: &str) -> String {
    const LONGEST: usize = 28;
    match name.chars().count().checked_sub(LONGEST + 1) {
        Some(excess) => std::iter::once('…').chain(name.chars().skip(excess + 2)).collect(),
        None => name.to_owned(),
    }
}
