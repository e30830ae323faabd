//! Stones as a colour terminal can show them: black and white on wood, or on green cloth.

use console::Style;

use super::territory;
use crate::game::{Grid, Picture, Point, Side};

/// Of the terminal's 256 colours.
const WOOD: u8 = 179;
const LINES: u8 = 94;
const FELT: u8 = 28;
const FELT_INK: u8 = 151;
const STONES: [u8; 2] = [16, 231];
const LAST_MOVE: u8 = 160;
const WINNING_ROW: u8 = 71;

/// The rows of the board under the columns' labels. `is_won` says which points make the winning row.
pub fn draw(picture: &Picture, is_won: impl Fn(Point) -> bool) -> Vec<String> {
    let paint = |text: &str, colour: u8, ground: u8| {
        Style::new().color256(colour).on_color256(ground).apply_to(text).to_string()
    };
    let is_felt = picture.grid == Grid::Felt;
    let (ink, ground) = materials(picture);
    let (width, height) = (picture.columns.len(), picture.rows.len());
    let labels: String = picture.columns.iter().map(|label| format!("{label:>2}")).collect();
    let mut lines = vec![paint(&format!("   {labels}  "), ink, ground)];
    for (y, label) in picture.rows.iter().enumerate() {
        let is_last = |x: usize| picture.marks.contains(&Point { x, y });
        let mut line = paint(&format!("{label:>3}"), ink, ground);
        for x in 0..=width {
            line += &match x {
                _ if is_last(x) => paint("(", LAST_MOVE, ground),
                1.. if is_last(x - 1) => paint(")", LAST_MOVE, ground),
                _ => paint(if x == 0 || x == width || is_felt { " " } else { "─" }, ink, ground),
            };
            let at = Point { x, y };
            line += &match picture.pieces.iter().find(|piece| piece.at == at) {
                Some(piece) if territory::is_dead(picture, at) => paint("*", STONES[piece.side.index()], ground),
                None if let Some(side) = territory::owner(picture, at) => paint("▪", STONES[side.index()], ground),
                Some(piece) => paint("●", STONES[piece.side.index()], if is_won(at) { WINNING_ROW } else { ground }),
                None if picture.barred.contains(&at) => paint("×", LAST_MOVE, ground),
                None if x == width => paint(" ", ink, ground),
                None if is_felt && picture.targets.iter().any(|target| target.at == at) => paint("+", ink, ground),
                None if is_felt => paint("·", ink, ground),
                None => paint(
                    [["┌", "┬", "┐"], ["├", "┼", "┤"], ["└", "┴", "┘"]][part(y, height)][part(x, width)],
                    ink,
                    ground,
                ),
            };
        }
        lines.push(line);
    }
    lines
}

/// A side's stone, for use in a sentence.
pub fn stone(picture: &Picture, side: Side) -> String {
    let (_, ground) = materials(picture);
    Style::new().color256(STONES[side.index()]).on_color256(ground).apply_to("●").to_string()
}

/// The colours of the lines and of the ground.
fn materials(picture: &Picture) -> (u8, u8) {
    if picture.grid == Grid::Felt { (FELT_INK, FELT) } else { (LINES, WOOD) }
}

/// 0 for the first of `count`, 2 for the last and 1 for the others.
fn part(index: usize, count: usize) -> usize {
    usize::from(index > 0) + usize::from(index + 1 == count)
}
