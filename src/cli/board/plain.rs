//! Any picture, in characters that need no colour.

use console::Style;

use super::canvas::{Canvas, Place};
use super::{Symbols, colour, is_on_a_line, territory};
use crate::game::{Grid, Picture, Point, Position};

/// Up to this many columns of dots get a row of text between their rows, which leaves their links more room.
const ROOMY: usize = 12;

pub fn draw(picture: &Picture, symbols: Symbols, position: &Position) -> Vec<String> {
    let widest = |labels: &[String]| labels.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    let (across, down) = match picture.grid {
        Grid::Dots if picture.columns.len() <= ROOMY => (4, 2),
        Grid::Crosses => (4, 2),
        Grid::Dots | Grid::Boxes => (3, 1),
        _ => (1 + widest(&picture.columns).max(symbols.width(picture)), 1),
    };
    let (margin, top) = (widest(&picture.rows), usize::from(widest(&picture.columns) > 0));
    let place = |Point { x, y }| (margin + 2 + across * x, top + down * y);
    let (mut canvas, dim) = (Canvas::default(), Style::new().dim());
    for (x, label) in picture.columns.iter().enumerate() {
        canvas.write((place(Point { x, y: 0 }).0, 0), label, &dim);
    }
    for (y, label) in picture.rows.iter().enumerate() {
        canvas.write((1 + margin / 2, place(Point { x: 0, y }).1), &format!("{label:>margin$}"), &dim);
    }
    // Where pieces fill the cells, a line runs through them, and they show it themselves.
    let lines_join_points = matches!(picture.grid, Grid::Dots | Grid::Boxes);
    for line in picture.lines.iter().filter(|_| lines_join_points) {
        canvas.line(line.ends.map(place), &line.side.map_or(Style::new(), |side| colour(picture, side)));
    }
    draw_empty_board(picture, &mut canvas, place);
    for piece in &picture.pieces {
        let style = colour(picture, piece.side);
        let style = if !lines_join_points && is_on_a_line(picture, piece.at) { style.reverse() } else { style };
        let symbol = if territory::is_dead(picture, piece.at) { "*".to_owned() } else { symbols.of_piece(piece) };
        canvas.write(place(piece.at), &symbol, &style);
    }
    picture.marks.iter().for_each(|&at| canvas.bracket(place(at)));
    for target in picture.targets.iter().filter(|_| picture.grid == Grid::Boxes) {
        canvas.write(place(target.at), &position.action_name(target.action), &dim);
    }
    canvas.rows()
}

fn draw_empty_board(picture: &Picture, canvas: &mut Canvas, place: impl Fn(Point) -> Place) {
    for at in picture.points() {
        if let Some(side) = territory::owner(picture, at) {
            canvas.write(place(at), &territory::sign(side).to_string(), &colour(picture, side).dim());
            continue;
        }
        let spans =
            |ends: [Point; 2]| (ends[0].x..=ends[1].x).contains(&at.x) && (ends[0].y..=ends[1].y).contains(&at.y);
        let goal =
            picture.guides.iter().find_map(|guide| Some((guide.side?, guide.ends)).filter(|_| spans(guide.ends)));
        let (symbol, style) = match (picture.grid, goal) {
            (Grid::Boxes, _) if at.x % 2 == 0 && at.y % 2 == 0 => ("•", Style::new()),
            (Grid::Boxes, _) => continue,
            (Grid::Dots, _) if picture.barred.contains(&at) => continue,
            _ if picture.barred.contains(&at) => ("#", Style::new().dim()),
            (_, Some((side, [from, to]))) => (if from.y == to.y { "-" } else { "|" }, colour(picture, side)),
            (Grid::Felt, _) if picture.targets.iter().any(|target| target.at == at) => ("+", Style::new().dim()),
            (Grid::Crosses, _) => {
                draw_walls(canvas, at, place(at));
                continue;
            }
            (Grid::Chequered, _) if (at.x + at.y) % 2 == 1 => (":", Style::new().dim()),
            _ => ("·", Style::new().dim()),
        };
        canvas.write(place(at), symbol, &style);
    }
}

/// The lines between a cell and those to its left and above it.
fn draw_walls(canvas: &mut Canvas, at: Point, (x, y): Place) {
    let dim = Style::new().dim();
    if at.x > 0 {
        canvas.write((x - 2, y), "│", &dim);
    }
    if at.y > 0 {
        canvas.write((x, y - 1), if at.x > 0 { "┼───" } else { "───" }, &dim);
    }
}
