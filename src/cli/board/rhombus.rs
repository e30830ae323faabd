//! A board of hexagons, in which each row lies half a cell to the right of the row above.

use console::Style;

use super::canvas::{Canvas, Place};
use super::{Symbols, colour, is_on_a_line};
use crate::game::{Line, Picture, Point};

/// The columns of text before the first cell, for a row's label and its edge.
const MARGIN: usize = 5;

/// The rows of text above the first cell, for the columns' labels and the edge.
const TOP: usize = 2;

pub fn draw(picture: &Picture, symbols: Symbols) -> Vec<String> {
    let half_cell = symbols.width(picture) / 2 + 1;
    let half_cells = |Point { x, y }| 2 * x + y;
    let leftmost = picture.points().map(half_cells).min().unwrap_or(0);
    let place = |at: Point| (MARGIN + half_cell * half_cells(at).saturating_sub(leftmost), TOP + at.y);
    let dim = Style::new().dim();
    let mut canvas = Canvas::default();

    // A label continues its slanting column, or its row, from the first cell.
    let edge = usize::from(picture.guides.iter().any(|guide| guide.side.is_some()));
    for (column, label) in picture.columns.iter().enumerate() {
        if let Some((x, y)) = picture.points().find(|at| at.x == column).map(place) {
            canvas.write((x - half_cell.min(MARGIN), y - 1 - edge), label, &dim);
        }
    }
    for (row, label) in picture.rows.iter().enumerate() {
        if let Some((x, y)) = picture.points().find(|at| at.y == row).map(place) {
            canvas.write((x - 4, y), &format!("{label:>2}"), &dim);
        }
    }
    picture.guides.iter().for_each(|guide| draw_edge(picture, guide, &mut canvas, place));
    for at in picture.points() {
        canvas.write(place(at), if picture.barred.contains(&at) { "#" } else { "·" }, &dim);
    }

    for piece in &picture.pieces {
        let style = colour(picture, piece.side);
        let style = if is_on_a_line(picture, piece.at) { style.reverse() } else { style };
        canvas.write(place(piece.at), &symbols.of_piece(piece), &style);
    }
    picture.marks.iter().for_each(|&at| canvas.bracket(place(at)));
    canvas.rows().into_iter().skip(1 - edge).collect()
}

/// A side's `guide` along the first or the last row or column, as a line just outside it.
fn draw_edge(picture: &Picture, guide: &Line, canvas: &mut Canvas, place: impl Fn(Point) -> Place) {
    let Some(style) = guide.side.map(|side| colour(picture, side)) else { return };
    let [from, to] = guide.ends;
    if from.y == to.y {
        let [(left, y), (right, _)] = guide.ends.map(place);
        let (shift, y) = if from.y == 0 { (1, y - 1) } else { (0, y + 1) };
        (left..=right + 1).for_each(|x| canvas.write((x - shift, y), "─", &style));
    } else {
        for (x, y) in (from.y..=to.y).map(|y| place(Point { x: from.x, y })) {
            canvas.write((if from.x == 0 { x - 2 } else { x + 2 }, y), "╲", &style);
        }
    }
}
