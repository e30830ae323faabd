//! A heat map: a table of numbers, each shaded by its size.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Drawn, Figure, Size, below_title, colour, extent, font, shorten, width};

/// The usual size of a cell.
const CELL: (i32, i32) = (110, 52);
/// The room for the title, for an axis's label, and for a line of the columns' names.
const TITLE: i32 = 40;
const LABEL: i32 = 30;
const NAMES: i32 = 24;
const GAP: i32 = 10;

pub struct Matrix<'a> {
    pub title: &'a str,
    pub row_label: &'a str,
    pub rows: &'a [String],
    pub column_label: &'a str,
    pub columns: &'a [String],
    /// Row by row, each with its text.
    pub cells: Vec<(f64, String)>,
}

impl Matrix<'_> {
    fn left(&self) -> i32 {
        LABEL + GAP + self.rows.iter().map(|name| width(name, 14)).max().unwrap_or(0).min(2 * CELL.0)
    }
}

impl Figure for Matrix<'_> {
    fn size(&self) -> Size {
        let cells_width = (CELL.0 * self.columns.len() as i32).clamp(3 * CELL.0, 12 * CELL.0);
        let cells_height = (CELL.1 * self.rows.len() as i32).clamp(width(self.row_label, 16), 24 * CELL.1);
        ((self.left() + cells_width + GAP) as u32, (TITLE + cells_height + NAMES + LABEL) as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let area = below_title(area, self.title, scale)?;
        let (whole, height) = extent(&area, scale);
        let left = self.left();
        let bottom = height - NAMES - LABEL;
        let cell_width = (whole - left - GAP) / self.columns.len() as i32;
        let cell_height = (bottom - GAP / 2) / self.rows.len() as i32;
        let x = |column: usize| left + cell_width * column as i32;
        let y = |row: usize| GAP / 2 + cell_height * row as i32;
        let at = |x: i32, y: i32| (x * scale as i32, y * scale as i32);
        let style = |size: u32, side| font(size * scale).pos(Pos::new(side, VPos::Center));

        let values = || self.cells.iter().map(|&(value, _)| value);
        let least = values().fold(f64::MAX, f64::min);
        let range = (values().fold(f64::MIN, f64::max) - least).max(f64::MIN_POSITIVE);
        for (number, (value, text)) in self.cells.iter().enumerate() {
            let row = number / self.columns.len();
            let column = number % self.columns.len();
            let shade = colour(0).mix(0.05 + 0.55 * (value - least) / range);
            area.draw(&Rectangle::new([at(x(column), y(row)), at(x(column + 1) - 2, y(row + 1) - 2)], shade.filled()))?;
            area.draw_text(text, &style(16, HPos::Center), at(x(column) + cell_width / 2, y(row) + cell_height / 2))?;
        }
        for (row, name) in self.rows.iter().enumerate() {
            let name = shorten(name, 14, left - LABEL - GAP);
            area.draw_text(&name, &style(14, HPos::Right), at(left - GAP, y(row) + cell_height / 2))?;
        }
        for (column, name) in self.columns.iter().enumerate() {
            let name = shorten(name, 14, cell_width);
            area.draw_text(&name, &style(14, HPos::Center), at(x(column) + cell_width / 2, bottom + NAMES / 2))?;
        }
        let upright = style(16, HPos::Center).transform(FontTransform::Rotate270);
        area.draw_text(&shorten(self.row_label, 16, height), &upright, at(LABEL / 2, bottom / 2))?;
        area.draw_text(self.column_label, &style(16, HPos::Center), at((left + whole) / 2, height - LABEL / 2 - 2))
    }
}
