//! Shares side by side: a row for each, with its single values, their mean and its interval.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Drawn, Figure, GRID, colour, font, shorten};
use crate::stats::Estimate;

const WIDTH: u32 = 800;
const ROW: i32 = 34;
const TOP: i32 = 50;
/// Where 0% and 100% lie.
const AXIS: (i32, i32) = (230, 640);

pub struct Forest<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    /// A line marks the first one's mean.
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    pub values: Vec<f64>,
    pub estimate: Estimate,
    pub remark: &'static str,
}

impl Figure for Forest<'_> {
    fn size(&self) -> (u32, u32) {
        (WIDTH, (TOP + ROW * self.rows.len() as i32) as u32 + 60)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let (unit, bottom) = (scale as i32, TOP + ROW * self.rows.len() as i32);
        let at = |share: f64, y: i32| {
            (((f64::from(AXIS.0) + share * f64::from(AXIS.1 - AXIS.0)) * f64::from(unit)) as i32, y * unit)
        };
        let write = |text: &str, size: u32, side, at| {
            area.draw_text(text, &font(size * scale).pos(Pos::new(side, VPos::Center)), at)
        };
        let upright =
            |share, style: ShapeStyle| area.draw(&PathElement::new([at(share, TOP), at(share, bottom)], style));
        write(self.title, 20, HPos::Center, (WIDTH as i32 / 2 * unit, 22 * unit))?;
        write(self.x_label, 16, HPos::Center, at(0.5, bottom + 40))?;
        for percent in (0..=100).step_by(20) {
            upright(f64::from(percent) / 100.0, GRID.stroke_width(scale))?;
            write(&percent.to_string(), 14, HPos::Center, at(f64::from(percent) / 100.0, bottom + 14))?;
        }
        self.rows
            .first()
            .map_or(Ok(()), |first| upright(first.estimate.mean, colour(0).mix(0.5).stroke_width(scale)))?;
        for ((number, row), y) in self.rows.iter().enumerate().zip((TOP + ROW / 2..).step_by(ROW as usize)) {
            let (colour, mean) = (colour(number), row.estimate.mean);
            write(&shorten(&row.name, 32), 14, HPos::Right, at(-0.03, y))?;
            write(row.remark, 14, HPos::Left, at(1.03, y))?;
            if let Some((low, high)) = row.estimate.bounds() {
                area.draw(&Rectangle::new([at(low, y - 7), at(high, y + 7)], colour.mix(0.2).filled()))?;
            }
            area.draw(&PathElement::new([at(mean, y - 11), at(mean, y + 11)], colour.stroke_width(2 * scale)))?;
            for &value in &row.values {
                area.draw(&Circle::new(at(value, y), 3 * scale, colour.mix(0.8).filled()))?;
            }
        }
        Ok(())
    }
}
