//! The points of a game such as Go, in words and as a map.

use super::symbols::STONES;
use crate::game::{Count, Picture, Point, Position, Side, Value};

/// A point counts as somebody's once it is expected to be so by this much.
const LIKELY: f32 = 0.4;

/// How a finished game adds up, with a line for each side.
pub fn sums(count: &Count, sides: [&str; 2]) -> String {
    let line = |side: Side| {
        let terms = count.terms.iter().map(|term| (term.name, term.points[side.index()]));
        let is_shown = |&(name, points): &(&str, f32)| points != 0.0 || !["komi", "handicap"].contains(&name);
        let terms: Vec<_> = terms.filter(is_shown).map(|(name, points)| format!("{points} {name}")).collect();
        let counts_prisoners = count.terms.iter().any(|term| term.name == "prisoners");
        let prisoners = count.prisoners[side.index()];
        let aside = if counts_prisoners { String::new() } else { format!(" (prisoners do not count: {prisoners})") };
        format!("{}: {} = {}{aside}\n", sides[side.index()], terms.join(" + "), count.total(side))
    };
    Side::BOTH.map(line).concat()
}

/// The side whose territory a point is, once the game is over.
pub fn owner(picture: &Picture, at: Point) -> Option<Side> {
    let count = picture.count.as_ref()?;
    Side::BOTH.into_iter().find(|side| count.territory[side.index()].contains(&at))
}

pub fn is_dead(picture: &Picture, at: Point) -> bool {
    picture.count.as_ref().is_some_and(|count| count.dead.contains(&at))
}

/// A small letter for the territory of a side, whose stones have the capital.
pub fn sign(side: Side) -> char {
    STONES[side.index()].to_ascii_lowercase()
}

/// Who is expected to own each point of an unfinished position, from the mover's `ownership`.
pub fn draw_ownership(position: &Position, ownership: &[f32]) -> String {
    let picture = position.picture();
    let mover = position.turn().mover().unwrap_or(Side::First);
    let symbol = |at: Point| {
        let expected = Value::of(mover, ownership[at.y * picture.columns.len() + at.x]);
        let owner = Side::BOTH.into_iter().find(|&side| expected.to(side) > LIKELY);
        match (picture.pieces.iter().find(|piece| piece.at == at), owner) {
            (Some(piece), Some(owner)) if owner != piece.side => '*',
            (Some(piece), _) => STONES[piece.side.index()],
            (None, owner) => owner.map_or('·', sign),
        }
    };
    let row = |(y, label): (usize, &String)| {
        let cells: String = (0..picture.columns.len()).flat_map(|x| [' ', symbol(Point { x, y })]).collect();
        format!("{label:>3}{cells}\n")
    };
    let [first, second] = picture.sides;
    format!(
        "Expected territory: x is {first}'s, o is {second}'s, and * a stone that will die\n    {}\n{}",
        picture.columns.join(" "),
        picture.rows.iter().enumerate().map(row).collect::<String>()
    )
}
