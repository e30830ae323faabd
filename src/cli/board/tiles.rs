//! Tiles with numbers, as in 2048.

use console::Style;

use crate::game::{Picture, Point};

/// The characters across a cell, which hold the largest tile of 2048.
const WIDTH: usize = 7;

/// The terminal's colours of the tiles 2, 4, 8 and so on. All later ones have the last.
const GROUNDS: [u8; 12] = [255, 230, 216, 209, 203, 196, 229, 228, 227, 226, 220, 141];
const INK: u8 = 16;

pub fn draw(picture: &Picture) -> Vec<String> {
    let columns = picture.columns.len();
    let rule =
        |[left, middle, right]: [&str; 3]| format!("{left}{}{right}", vec!["─".repeat(WIDTH); columns].join(middle));
    let mut rows = vec![rule(["┌", "┬", "┐"])];
    for y in 0..picture.rows.len() {
        rows.extend((y > 0).then(|| rule(["├", "┼", "┤"])));
        rows.push(format!("│{}│", (0..columns).map(|x| cell(picture, Point { x, y })).collect::<Vec<_>>().join("│")));
    }
    rows.push(rule(["└", "┴", "┘"]));
    rows
}

/// The newest tile is in brackets.
fn cell(picture: &Picture, at: Point) -> String {
    let Some(tile) = picture.pieces.iter().find(|piece| piece.at == at) else { return " ".repeat(WIDTH) };
    let number = if picture.marks.contains(&at) { format!("({})", tile.number) } else { tile.number.to_string() };
    let ground = GROUNDS[(tile.number.max(2).ilog2() as usize - 1).min(GROUNDS.len() - 1)];
    Style::new().color256(INK).on_color256(ground).bold().apply_to(format!("{number:^WIDTH$}")).to_string()
}
