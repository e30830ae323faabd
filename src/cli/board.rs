//! A game's picture as text.

use console::{Style, style};

use super::wooden_board;
use crate::game::{Grid, Line, Picture, Point, Position, Rules, Side, Turn};

/// Letters rather than black and white discs, which swap their colours on a dark terminal.
const STONES: [char; 2] = ['X', 'O'];

/// The board of a `position` after some `moves`, under a line that says how the game stands.
pub fn draw(rules: &Rules, moves: usize, position: &Position) -> String {
    let picture = position.picture();
    let is_wooden = console::colors_enabled()
        && picture.grid == Grid::Lines
        && picture.pieces.iter().all(|piece| piece.kind.is_none());
    let is_on_a_line = |at| picture.lines.iter().any(|line| passes_through(line, at));
    let rows = if is_wooden { wooden_board::draw(&picture, is_on_a_line) } else { plain(&picture) };
    format!("{} after {}: {}\n{}\n", rules.name(), count(moves), standing(position, is_wooden), rows.join("\n"))
}

fn plain(picture: &Picture) -> Vec<String> {
    let margin = picture.rows.iter().map(|label| label.chars().count()).max().unwrap_or(0);
    let labels: String = picture.columns.iter().map(|label| format!("{label:>2}")).collect();
    let mut lines = vec![format!(" {:margin$}{}", "", style(labels).dim())];
    for (y, label) in picture.rows.iter().enumerate() {
        let is_marked = |x: usize| picture.marks.contains(&Point { x, y });
        let mut line = format!(" {}", style(format!("{label:>margin$}")).dim());
        for x in 0..=picture.columns.len() {
            line.push(if is_marked(x) {
                '('
            } else if x > 0 && is_marked(x - 1) {
                ')'
            } else {
                ' '
            });
            if x < picture.columns.len() {
                line += &symbol(picture, Point { x, y });
            }
        }
        lines.push(line.trim_end().to_owned());
    }
    lines
}

/// Who moves, or who has won.
fn standing(position: &Position, is_wooden: bool) -> String {
    let name = |side: Side| {
        let stone =
            if is_wooden { wooden_board::stone(side) } else { colour(side).apply_to(STONES[side.index()]).to_string() };
        format!("{} ({stone})", position.picture().sides[side.index()])
    };
    match position.turn() {
        Turn::Move(side) => format!("{} to move", name(side)),
        Turn::Won(side) => format!("{} has won", name(side)),
        Turn::Drawn => "a draw".to_owned(),
    }
}

fn count(moves: usize) -> String {
    if moves == 1 { "1 move".to_owned() } else { format!("{moves} moves") }
}

fn colour(side: Side) -> Style {
    if side == Side::First { Style::new().cyan().bold() } else { Style::new().yellow().bold() }
}

fn symbol(picture: &Picture, at: Point) -> String {
    let line = picture.lines.iter().find(|line| passes_through(line, at));
    if let Some(piece) = picture.pieces.iter().find(|piece| piece.at == at) {
        let letter = match (piece.kind, piece.side) {
            (Some(kind), Side::First) => kind.to_ascii_uppercase(),
            (Some(kind), Side::Second) => kind.to_ascii_lowercase(),
            (None, side) => STONES[side.index()],
        };
        let look = if line.is_some() { colour(piece.side).reverse() } else { colour(piece.side) };
        return look.apply_to(letter).to_string();
    }
    match line.filter(|line| !line.ends.contains(&at)) {
        Some(Line { ends: [from, to], side }) => {
            let stroke = if from.y == to.y {
                '─'
            } else if from.x == to.x {
                '│'
            } else {
                '╳'
            };
            side.map_or(Style::new(), colour).apply_to(stroke).to_string()
        }
        None if picture.grid == Grid::Chequered && (at.x + at.y) % 2 == 1 => style(':').dim().to_string(),
        None => style('·').dim().to_string(),
    }
}

fn passes_through(Line { ends: [from, to], .. }: &Line, at: Point) -> bool {
    let offset = |end: &Point| (end.x as isize - at.x as isize, end.y as isize - at.y as isize);
    let ((ax, ay), (bx, by)) = (offset(from), offset(to));
    ax * by == ay * bx && ax * bx + ay * by <= 0
}
