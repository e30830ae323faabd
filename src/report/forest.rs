//! Shares side by side: a row for each, with its single values, their mean and its interval.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Drawn, Figure, GRID, colour, font, shorten, width};
use crate::stats::Estimate;

const ROW: i32 = 34;
const TOP: i32 = 50;
/// The widths of the scale and of the remarks, and the most that the names may take.
const SCALE: i32 = 440;
const REMARKS: i32 = 170;
const NAMES: i32 = 600;

pub struct Forest<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    /// A share that a line marks.
    pub reference: Option<f64>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    pub values: Vec<f64>,
    pub estimate: Estimate,
    pub remark: &'static str,
}

impl Forest<'_> {
    /// Where the scale begins.
    fn left(&self) -> i32 {
        30 + self.rows.iter().map(|row| width(&row.name, 14)).max().unwrap_or(0).clamp(100, NAMES)
    }
}

impl Figure for Forest<'_> {
    fn size(&self) -> (u32, u32) {
        ((self.left() + SCALE + REMARKS) as u32, (TOP + ROW * self.rows.len() as i32) as u32 + 60)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let (unit, bottom) = (scale as i32, TOP + ROW * self.rows.len() as i32);
        let (left, whole) = (self.left(), self.size().0 as i32);
        let at =
            |share: f64, y: i32| (((f64::from(left) + share * f64::from(SCALE)) * f64::from(unit)) as i32, y * unit);
        let write = |text: &str, size: u32, side, at| {
            area.draw_text(text, &font(size * scale).pos(Pos::new(side, VPos::Center)), at)
        };
        let upright =
            |share, style: ShapeStyle| area.draw(&PathElement::new([at(share, TOP), at(share, bottom)], style));
        write(&shorten(self.title, 20, whole), 20, HPos::Center, (whole / 2 * unit, 22 * unit))?;
        write(self.x_label, 16, HPos::Center, at(0.5, bottom + 40))?;
        for percent in (0..=100).step_by(20) {
            upright(f64::from(percent) / 100.0, GRID.stroke_width(scale))?;
            write(&percent.to_string(), 14, HPos::Center, at(f64::from(percent) / 100.0, bottom + 14))?;
        }
        self.reference.map_or(Ok(()), |share| upright(share, colour(0).mix(0.5).stroke_width(scale)))?;
        for ((number, row), y) in self.rows.iter().enumerate().zip((TOP + ROW / 2..).step_by(ROW as usize)) {
            let (colour, mean) = (colour(number), row.estimate.mean);
            write(&shorten(&row.name, 14, NAMES), 14, HPos::Right, at(-0.03, y))?;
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
