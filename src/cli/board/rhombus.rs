//! A board of hexagons, in which each row lies half a cell to the right of the row above.

use console::Style;

use super::canvas::Canvas;
use super::{colour, is_on_a_line, letter};
use crate::game::{Picture, Point, Side};

/// The columns of text before the first cell, for a row's label and its edge.
const MARGIN: usize = 5;

/// The rows of text above the first cell, for the columns' labels and the edge.
const TOP: usize = 2;

pub fn draw(picture: &Picture) -> Vec<String> {
    let width = picture.columns.len();
    let height = picture.rows.len();
    let place = |Point { x, y }| (MARGIN + 2 * x + y, TOP + y);
    let [first, second] = Side::BOTH.map(|side| colour(picture, side));
    let dim = Style::new().dim();
    let mut canvas = Canvas::default();

    for (x, label) in picture.columns.iter().enumerate() {
        canvas.write((MARGIN + 2 * x - 1, 0), label, &dim);
    }
    for x in 0..2 * width {
        canvas.write((MARGIN + x - 1, TOP - 1), "─", &first);
        canvas.write((MARGIN + x + height - 1, TOP + height), "─", &first);
    }
    for (y, label) in picture.rows.iter().enumerate() {
        let (left, line) = place(Point { x: 0, y });
        canvas.write((left - 4, line), &format!("{label:>2}"), &dim);
        canvas.write((left - 2, line), "╲", &second);
        canvas.write((left + 2 * width, line), "╲", &second);
        (0..width).for_each(|x| canvas.write(place(Point { x, y }), "·", &dim));
    }

    for piece in &picture.pieces {
        let style = colour(picture, piece.side);
        let style = if is_on_a_line(picture, piece.at) { style.reverse() } else { style };
        canvas.write(place(piece.at), &letter(piece).to_string(), &style);
    }
    picture.marks.iter().for_each(|&at| canvas.bracket(place(at)));
    canvas.rows()
}
