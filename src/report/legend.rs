//! A chart's legend. It lies below the plot, where it can hide no data.

use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::figure::{Drawn, font, width};

const ROW: u32 = 22;

/// What an entry needs beside its text.
pub const ENTRY_MARGIN: i32 = 50;

#[derive(Clone, Copy)]
pub enum Mark {
    Solid,
    Dashed,
    Band,
}

type Entry = (Mark, RGBColor, String);

#[derive(Default)]
pub struct Legend {
    /// Each entry has its left edge.
    rows: Vec<Vec<(i32, Entry)>>,
}

impl Legend {
    /// Adds `entries` in as many new rows as they need within the `span`.
    pub fn with_rows(mut self, entries: impl Iterator<Item = Entry>, span: &Range<i32>) -> Self {
        let mut left = span.end;
        for entry in entries {
            let needed = ENTRY_MARGIN + width(&entry.2, 14);
            if left + needed > span.end {
                self.rows.push(Vec::new());
                left = span.start;
            }
            self.rows.last_mut().expect("the first entry begins a row").push((left, entry));
            left += needed;
        }
        self
    }

    pub fn height(&self) -> u32 {
        4 + ROW * self.rows.len() as u32
    }

    pub fn draw<B: DrawingBackend>(self, area: &DrawingArea<B, Shift>, scale: u32) -> Drawn<B> {
        let font = font(14 * scale).pos(Pos::new(HPos::Left, VPos::Center));
        let rows = self.rows.into_iter().zip((10..).step_by(ROW as usize));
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
}
