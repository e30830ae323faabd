//! A board of backgammon: two rows of stacks that grow towards each other.

use console::Style;

use super::canvas::Canvas;
use super::{Symbols, colour};
use crate::game::{Picture, Point};

/// The characters from one point to the next.
const PITCH: usize = 4;

/// The checkers of a stack that are drawn. The last place of a higher one has its height.
const SHOWN: usize = 5;

/// The rows of text that hold the frame. The captions lie just outside it.
const TOP: usize = 1;
const BOTTOM: usize = TOP + 2 * SHOWN + 2;

const BAR_COLUMN: usize = 6;

pub fn draw(picture: &Picture) -> Vec<String> {
    let mut canvas = Canvas::default();
    let dim = Style::new().dim();
    let off_column = picture.columns.len() - 1;
    draw_frame(&mut canvas, off_column);
    for (column, name) in [(BAR_COLUMN, "bar"), (off_column, "off")] {
        canvas.write((across(column), TOP.midpoint(BOTTOM)), name, &dim);
    }
    for &(at, ref caption) in &picture.captions {
        canvas.write((across(at.x), if at.y == 0 { TOP - 1 } else { BOTTOM + 1 }), caption, &dim);
        (0..SHOWN).for_each(|height| canvas.write(place(at, height), if at.x % 2 == at.y { "·" } else { ":" }, &dim));
    }
    for stack in &picture.pieces {
        let count = stack.number as usize;
        for height in 0..count.min(SHOWN) {
            let symbol = if count > SHOWN && height == SHOWN - 1 {
                count.to_string()
            } else {
                Symbols::Stones.of_kind(stack.side, None)
            };
            canvas.write(place(stack.at, height), &symbol, &colour(picture, stack.side));
        }
        if picture.marks.contains(&stack.at) && count <= 9 {
            canvas.bracket(place(stack.at, count.clamp(1, SHOWN) - 1));
        }
    }
    canvas.rows()
}

fn draw_frame(canvas: &mut Canvas, off_column: usize) {
    let style = Style::new();
    let left_of = |column| across(column) - PITCH / 2;
    let walls = [0, BAR_COLUMN, BAR_COLUMN + 1, off_column, off_column + 1].map(left_of);
    for (y, corners) in [(TOP, ["┌", "┬", "┬", "┬", "┐"]), (BOTTOM, ["└", "┴", "┴", "┴", "┘"])] {
        canvas.line([(walls[0], y), (walls[4], y)], &style);
        walls.into_iter().zip(corners).for_each(|(x, corner)| canvas.write((x, y), corner, &style));
    }
    walls.into_iter().for_each(|x| canvas.line([(x, TOP + 1), (x, BOTTOM - 1)], &style));
}

fn across(column: usize) -> usize {
    PITCH / 2 + PITCH * column
}

/// Of the checker that lies on so many others.
fn place(at: Point, height: usize) -> (usize, usize) {
    (across(at.x), if at.y == 0 { TOP + 1 + height } else { BOTTOM - 1 - height })
}
