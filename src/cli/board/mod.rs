//! A game's picture as text.

mod backgammon;
mod canvas;
mod plain;
mod rhombus;
mod symbols;
mod territory;
mod tiles;
mod wooden;

use std::fmt::Display;

use console::{Style, style};

use self::symbols::Symbols;
pub use self::territory::draw_ownership;
use crate::formats::record::Record;
use crate::game::{Count, Die, Grid, Line, Picture, Point, Position, Reserve, Rules, Side, Turn, Value};

/// The board of a `position`, under a line that says how the game stands.
pub fn draw(rules: &Rules, position: &Position) -> String {
    let picture = position.picture();
    let is_wooden = console::colors_enabled()
        && rules.players() <= 2
        && matches!(picture.grid, Grid::Lines | Grid::Felt)
        && picture.absent.is_empty()
        && picture.pieces.iter().all(|piece| piece.kind.is_none() && piece.number == 1);
    let symbols = Symbols::of(&picture, rules.players());
    let mut rows = match picture.grid {
        _ if is_wooden => wooden::draw(&picture, |at| is_on_a_line(&picture, at)),
        Grid::Hexagons => rhombus::draw(&picture, symbols),
        Grid::Backgammon => backgammon::draw(&picture),
        Grid::Tiles => tiles::draw(&picture),
        _ => plain::draw(&picture, symbols, position),
    };
    rows.extend((!picture.reserves.is_empty()).then(|| reserves(&picture, symbols)));
    rows.extend((!picture.dice.is_empty()).then(|| dice(&picture.dice)));
    let moves = match position.moves().len() {
        1 => "1 move".to_owned(),
        count => format!("{count} moves"),
    };
    let [first, second] = picture.sides;
    let score = match (&picture.count, position.count()) {
        (Some(count), _) if count.outcome() == Turn::Drawn => None,
        (Some(count), _) => Some(format!(" by {}", count.lead(Side::First).abs())),
        (None, Some(Count { prisoners: [a, b], .. })) => Some(format!(" · prisoners: {first} {a}, {second} {b}")),
        (None, None) => position.scores().map(|(what, points)| format!(" · {what}: {}", by_side(&picture, &points))),
    };
    let score = score.unwrap_or_default();
    let sums =
        picture.count.as_ref().map(|count| territory::sums(count, picture.sides) + &dead_stones(&picture, count));
    format!(
        "{} after {moves}: {}{score}\n{}\n{}",
        rules.name(),
        standing(&picture, position, symbols, is_wooden),
        rows.join("\n"),
        sums.unwrap_or_default()
    )
}

/// The board of a record's last position, with who has played and what the file declares.
pub fn draw_record(record: &Record) -> String {
    let sides = record.rules.side_names();
    let named = sides.iter().zip(&record.players).filter(|(_, name)| !name.is_empty());
    let mut facts: Vec<_> = named.map(|(side, name)| format!("{side}: {}", printable(name))).collect();
    let declared = record.declared.filter(|&declared| Some(declared) != record.position().result());
    facts.extend(declared.map(|result| format!("Declared: {}", result_in_words(&record.rules, result))));
    let heading = if facts.is_empty() { String::new() } else { facts.join("   ") + "\n" };
    heading + &draw(&record.rules, &record.position())
}

/// Such as "a win for Black" or "a draw".
pub fn result_in_words(rules: &Rules, result: Value) -> String {
    let [first, second] = rules.start().picture().sides.map(|side| format!("a win for {side}"));
    result.word([&first, "a draw", &second]).to_owned()
}

/// Text from a file, without what a terminal would obey.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn dead_stones(picture: &Picture, count: &Count) -> String {
    let names: Vec<_> = count.dead.iter().map(|&at| picture.label(at)).collect();
    if names.is_empty() { String::new() } else { format!("Dead (*): {}\n", names.join(" ")) }
}

fn reserves(picture: &Picture, symbols: Symbols) -> String {
    let stock = |&Reserve { side, kind, count, .. }: &Reserve| {
        format!("{} × {count}", colour(picture, side).apply_to(symbols.of_kind(side, kind)))
    };
    format!("In reserve: {}", picture.reserves.iter().map(stock).collect::<Vec<_>>().join("   "))
}

/// A die that has been played is faint, and has round brackets.
fn dice(dice: &[Die]) -> String {
    let face = |&Die { pips, is_played, .. }: &Die| {
        if is_played { style(format!("({pips})")).dim() } else { style(format!("[{pips}]")).bold() }
    };
    format!("Dice: {}", dice.iter().map(|die| face(die).to_string()).collect::<Vec<_>>().join(" "))
}

/// Each side's name with its number, or the number alone in a game for one.
fn by_side(picture: &Picture, numbers: &[impl Display]) -> String {
    if let [only] = numbers {
        return only.to_string();
    }
    let named = |(side, number)| format!("{} {number}", picture.side_name(side));
    Side::ALL.into_iter().zip(numbers).map(named).collect::<Vec<_>>().join(", ")
}

/// Who moves, or who has won.
fn standing(picture: &Picture, position: &Position, symbols: Symbols, is_wooden: bool) -> String {
    let name = |side: Side| {
        let example = match is_wooden {
            true => wooden::stone(picture, side),
            false => colour(picture, side).apply_to(symbols.example(side)).to_string(),
        };
        format!("{} ({example})", picture.side_name(side))
    };
    let is_solo = position.kind().players == 1;
    match position.turn() {
        Turn::Move(_) if is_solo => "under way".to_owned(),
        Turn::Scored if is_solo && position.scores().is_some() => "over".to_owned(),
        Turn::Scored => format!("over, with the returns {}", by_side(picture, &position.returns().unwrap_or_default())),
        Turn::Chance => "chance's turn".to_owned(),
        Turn::Move(side) => format!("{} to move", name(side)),
        Turn::Won(side) => format!("{} has won", name(side)),
        Turn::Drawn => "a draw".to_owned(),
    }
}

/// A side's own colour, if that shows on a light and on a dark terminal.
fn colour(picture: &Picture, side: Side) -> Style {
    match (picture.side_name(side), side) {
        ("Green", _) => Style::new().green().bold(),
        ("Red", _) => Style::new().red().bold(),
        ("Yellow", _) | ("Black" | "White", Side::Second) => Style::new().yellow().bold(),
        (_, Side::First) => Style::new().cyan().bold(),
        (_, Side::Second) => Style::new().magenta().bold(),
        (_, Side::Third) => Style::new().green().bold(),
        (_, Side::Fourth) => Style::new().yellow().bold(),
        (_, Side::Fifth) => Style::new().red().bold(),
        (_, Side::Sixth) => Style::new().blue().bold(),
    }
}

fn is_on_a_line(picture: &Picture, at: Point) -> bool {
    let passes_through = |Line { ends, .. }: &Line| {
        let [(ax, ay), (bx, by)] = ends.map(|end| (end.x as isize - at.x as isize, end.y as isize - at.y as isize));
        ax * by == ay * bx && ax * bx + ay * by <= 0
    };
    picture.lines.iter().any(passes_through)
}
