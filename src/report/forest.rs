//! A forest plot: a row for each estimate, with its interval and the single values behind it.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::Span;
use super::figure::{Drawn, Figure, GRID, INK, Size, below_title, colour, extent, font, shorten, width};
use super::ruler::{Ruler, STEPS};
use crate::stats::Estimate;

/// The usual height of a row and width of the scale.
const ROW: i32 = 34;
const SCALE: i32 = 440;
/// The room for the title, for the numbers and the label below the scale, and to either side of a name or a remark.
const TITLE: i32 = 40;
const BELOW: i32 = 54;
const GAP: i32 = 12;
const LONGEST_NAME: i32 = 600;

pub struct Forest<'a> {
    pub title: &'a str,
    pub x_label: &'a str,
    /// [`Span::FittedPercent`] or [`Span::Data`].
    pub span: Span,
    /// The value that a line marks.
    pub reference: Option<f64>,
    /// How far to either side of that a band reaches.
    pub margin: Option<f64>,
    pub rows: Vec<Row>,
}

pub struct Row {
    pub name: String,
    /// Its place in the palette.
    pub colour: usize,
    pub values: Vec<f64>,
    pub estimate: Estimate,
    pub remark: &'static str,
}

impl Forest<'_> {
    /// The room that the names need, and the remarks.
    fn columns(&self) -> [i32; 2] {
        let names = self.rows.iter().map(|row| width(&row.name, 14).min(LONGEST_NAME)).max();
        let remarks = self.rows.iter().map(|row| width(row.remark, 14)).max();
        [names, remarks].map(|widest| widest.unwrap_or(0) + 2 * GAP)
    }

    fn band(&self) -> Option<[f64; 2]> {
        self.reference.zip(self.margin).map(|(middle, margin)| [middle - margin, middle + margin])
    }

    fn ruler(&self) -> Ruler {
        let mut values: Vec<_> = self.reference.into_iter().chain(self.band().into_iter().flatten()).collect();
        for Row { values: own, estimate: Estimate { mean, low, high }, .. } in &self.rows {
            values.extend(own.iter().chain([mean]).chain(low).chain(high));
        }
        let values = values.into_iter();
        if self.span == Span::FittedPercent { Ruler::fitting_percentages(values) } else { Ruler::fitting(values) }
    }
}

impl Figure for Forest<'_> {
    fn size(&self) -> Size {
        let [names, remarks] = self.columns();
        ((names + SCALE + remarks) as u32, (TITLE + ROW * self.rows.len() as i32 + BELOW) as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let area = below_title(area, self.title, scale)?;
        let (whole, height) = extent(&area, scale);
        let [names, remarks] = self.columns();
        // In a narrow figure the remarks go first, and then the middles of the names.
        let has_remarks = whole - names - remarks >= whole / 3;
        let left = names.min(whole / 2);
        let right = whole - if has_remarks { remarks } else { 2 * GAP };
        let bottom = height - BELOW;
        let row_height = (bottom - GAP / 2) / self.rows.len().max(1) as i32;

        let ruler = self.ruler();
        let unit = scale as i32;
        let at_steps = |steps: f64, y: i32| {
            let x = f64::from(left) + steps / STEPS * f64::from(right - left);
            ((x * f64::from(unit)) as i32, y * unit)
        };
        let at = |value: f64, y: i32| at_steps(ruler.place(value), y);
        let write = |text: &str, size: u32, side, at| {
            area.draw_text(text, &font(size * scale).pos(Pos::new(side, VPos::Center)), at)
        };
        let upright = |steps: f64, style: ShapeStyle| {
            area.draw(&PathElement::new([at_steps(steps, GAP / 2), at_steps(steps, bottom)], style))
        };

        if let Some([low, high]) = self.band() {
            area.draw(&Rectangle::new([at(low, GAP / 2), at(high, bottom)], INK.mix(0.07).filled()))?;
        }
        for steps in (0..=STEPS as u32).map(f64::from) {
            upright(steps, GRID.stroke_width(scale))?;
            write(&ruler.label(steps), 14, HPos::Center, at_steps(steps, bottom + 14))?;
        }
        if let Some(reference) = self.reference {
            upright(ruler.place(reference), INK.mix(0.6).stroke_width(scale))?;
        }
        write(&shorten(self.x_label, 16, whole), 16, HPos::Center, (whole / 2 * unit, (bottom + 38) * unit))?;

        for (row, number) in self.rows.iter().zip(0..) {
            let y = GAP / 2 + row_height * number + row_height / 2;
            let [bar, tick] = [7, 11].map(|half_height: i32| half_height.min(row_height * half_height / 26));
            let colour = colour(row.colour);
            let mean = row.estimate.mean;
            write(&shorten(&row.name, 14, left - 2 * GAP), 14, HPos::Right, ((left - GAP) * unit, y * unit))?;
            if has_remarks {
                write(row.remark, 14, HPos::Left, ((right + GAP) * unit, y * unit))?;
            }
            if let Some((low, high)) = row.estimate.bounds() {
                area.draw(&Rectangle::new([at(low, y - bar), at(high, y + bar)], colour.mix(0.25).filled()))?;
            }
            area.draw(&PathElement::new([at(mean, y - tick), at(mean, y + tick)], colour.stroke_width(2 * scale)))?;
            for &value in &row.values {
                area.draw(&Circle::new(at(value, y), 3 * scale, colour.mix(0.7).filled()))?;
            }
        }
        Ok(())
    }
}
