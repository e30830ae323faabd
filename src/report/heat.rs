//! Boards side by side, on which each point is shaded by a probability, on one scale for all.

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Drawn, Figure, GRID, colour, font};
use crate::game::{Picture, Point};

/// The room for one board with its labels, and for the title above them all.
const PANEL: (i32, i32) = (300, 330);
const BOARD: i32 = 260;
const TOP: i32 = 44;
const COLUMNS: usize = 3;

pub struct HeatMaps<'a> {
    pub title: &'a str,
    pub board: &'a Picture,
    /// Each board's caption, and the probability of each point that has one.
    pub maps: Vec<(String, Vec<(Point, f32)>)>,
}

impl Figure for HeatMaps<'_> {
    fn size(&self) -> (u32, u32) {
        let rows = self.maps.len().div_ceil(COLUMNS) as i32;
        ((PANEL.0 * COLUMNS as i32) as u32, (TOP + rows * PANEL.1) as u32)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let (unit, Picture { columns, rows, .. }) = (scale as i32, self.board);
        let centred = |size: i32| font(size as u32).pos(Pos::new(HPos::Center, VPos::Center));
        area.draw_text(self.title, &centred(20 * unit), (self.size().0 as i32 / 2 * unit, 22 * unit))?;
        let cell = BOARD / columns.len().max(rows.len()).max(1) as i32 * unit;
        let greatest = self
            .maps
            .iter()
            .flat_map(|(_, shares)| shares)
            .fold(f32::MIN_POSITIVE, |most, &(_, share)| most.max(share));
        let small = centred((12 * unit).min(cell * 2 / 3));
        for (number, (caption, shares)) in self.maps.iter().enumerate() {
            let left = ((number % COLUMNS) as i32 * PANEL.0 + 28) * unit;
            let top = (TOP + (number / COLUMNS) as i32 * PANEL.1 + 48) * unit;
            let middle = |x: usize, y: usize| (left + x as i32 * cell + cell / 2, top + y as i32 * cell + cell / 2);
            area.draw_text(caption, &centred(15 * unit), (left + cell * columns.len() as i32 / 2, top - 34 * unit))?;
            for (x, label) in columns.iter().enumerate() {
                area.draw_text(label, &small, (middle(x, 0).0, top - 10 * unit))?;
            }
            for (y, label) in rows.iter().enumerate() {
                area.draw_text(label, &small, (left - 12 * unit, middle(0, y).1))?;
            }
            for &(Point { x, y }, share) in shares {
                let (x, y) = middle(x, y);
                let square = [(x - cell / 2, y - cell / 2), (x + cell / 2, y + cell / 2)];
                area.draw(&Rectangle::new(square, colour(1).mix(f64::from(share / greatest)).filled()))?;
                area.draw(&Rectangle::new(square, GRID.stroke_width(scale)))?;
                if share >= 0.015 {
                    area.draw_text(&format!("{:.0}", 100.0 * share), &small, (x, y))?;
                }
            }
        }
        Ok(())
    }
}
