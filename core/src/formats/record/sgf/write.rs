//! Writing a game in SGF.

use super::annotations::{COMMENT, is_note};
use super::main_line::{RESULTS, result_in};
use super::{NO_SWAP, go};
use crate::Result;
use crate::formats::record::notes::value_of;
use crate::formats::record::variations::Branch;
use crate::formats::record::{RESIGNED, Record, Tag, league};
use crate::formats::{SWAP_PIECES, game_of};
use crate::game::names::is_set_up;
use crate::game::{Action, Picture, Point, Rules, SgfGame, Side, Value};
use crate::games::{Gomoku, Hex, SWAP};

pub fn write(record: &Record, game: SgfGame) -> Result<String> {
    let rules = &record.rules;
    let shape = rules.shape();
    let (number, usual_rules, terms) = match game {
        SgfGame::Go => go::terms(rules).map(|(named, terms)| (1, named, terms))?,
        SgfGame::Othello => (2, String::new(), String::new()),
        SgfGame::Hex if game_of(rules, Hex::from_options)?.has_swap() => (11, String::new(), String::new()),
        SgfGame::Hex => (11, NO_SWAP.to_owned(), String::new()),
        SgfGame::Gomoku => (4, league(game_of(rules, Gomoku::from_options)?.rule()), String::new()),
    };
    let start = start_properties(rules, game);
    let named_rules = property("RU", value_of(&record.tags, "RU").unwrap_or(&usual_rules));
    let size =
        if shape.width == shape.height { shape.width.to_string() } else { format!("{}:{}", shape.width, shape.height) };
    let [black, white] = record.names_or("").map(|name| escaped(&name));
    let date = property("DT", record.date.as_deref().unwrap_or_default());
    let result = property("RE", &result(record));
    let tags = properties(&record.tags);
    let main = Branch::of(record);
    let note = note(&main, 0);
    let moves = nodes(rules, game, &main, &final_territory(record));
    let players = format!("PB[{black}]PW[{white}]");
    Ok(format!(
        "(;GM[{number}]FF[4]CA[UTF-8]SZ[{size}]{named_rules}{terms}{start}{players}{date}{result}{tags}{note}\n{moves})\n"
    ))
}

/// The result in the words of the record's file, with their margin, as long as those name the same winner.
fn result(record: &Record) -> String {
    let result = record.result();
    let stated = value_of(&record.tags, "RE").filter(|stated| result_in(stated) == result);
    let count = record.position().picture().count.filter(|count| Some(Value::of_turn(count.outcome(), 2)) == result);
    let manner = match record.reason.as_deref() {
        Some(RESIGNED) => "R".to_owned(),
        Some(_) => "F".to_owned(),
        None => count.map(|count| count.lead(Side::First).abs().to_string()).unwrap_or_default(),
    };
    let plain = result.map(|result| result.word(RESULTS).replace('+', &format!("+{manner}")));
    stated.map(str::to_owned).or(plain).unwrap_or_default()
}

/// The properties that describe an unusual start.
fn start_properties(rules: &Rules, game: SgfGame) -> String {
    if !is_set_up(&rules.name()) {
        return String::new();
    }
    let start = rules.start();
    let value = |at: Point| if matches!(game, SgfGame::Hex | SgfGame::Othello) { at.name() } else { letters(at) };
    let stones_of = |side| start.picture().pieces.into_iter().filter(move |piece| piece.side == side);
    let stones =
        Side::BOTH.map(|side| stones_of(side).map(|stone| format!("[{}]", value(stone.at))).collect::<String>());
    let listed = ["AB", "AW"].iter().zip(stones).filter(|(_, values)| !values.is_empty());
    let mover = if start.turn().mover() == Some(Side::Second) { "PL[W]" } else { "PL[B]" };
    listed.map(|(key, values)| format!("{key}{values}")).collect::<String>() + mover
}

/// The marks of a finished game's territory. They show the stones that have been agreed to be dead, so each of those is
/// marked for its opponent wherever it lies.
fn final_territory(record: &Record) -> String {
    let Picture { count, pieces, .. } = record.position().picture();
    let Some(count) = count.filter(|_| record.rules.removes_dead_stones()) else { return String::new() };
    let marks_of = |side: Side| {
        let empty = count.territory[side.index()].iter().copied().filter(|at| !count.dead.contains(at));
        let taken = pieces.iter().filter(|piece| piece.side != side && count.dead.contains(&piece.at));
        let values: Vec<_> = empty.chain(taken.map(|piece| piece.at)).map(letters).collect();
        format!("{}[{}]", go::TERRITORY[side.index()], values.join("]["))
    };
    Side::BOTH.map(marks_of).concat()
}

/// Nothing if the `value` is empty.
fn property(key: &str, value: &str) -> String {
    if value.is_empty() { String::new() } else { format!("{key}[{}]", escaped(value)) }
}

/// The `tags` that can stand as further properties. A key that has several values is written once.
fn properties(tags: &[Tag]) -> String {
    let is_further = |key: &str| is_note(key) && key != COMMENT;
    let mut values_by_key: Vec<(String, String)> = Vec::new();
    for (key, value) in tags.iter().filter(|(key, _)| is_further(key)) {
        let (key, value) = (key.to_ascii_uppercase(), format!("[{}]", escaped(value)));
        match values_by_key.iter_mut().find(|(known, _)| *known == key) {
            Some((_, values)) => *values += &value,
            None => values_by_key.push((key, value)),
        }
    }
    values_by_key.into_iter().map(|(key, values)| key + &values).collect()
}

fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace(']', "\\]")
}

/// Where there are alternatives, the rest of the line and then each of them stands in brackets.
/// The line ends with the marks of a `territory`, which may be empty.
fn nodes(rules: &Rules, game: SgfGame, branch: &Branch<'_>, territory: &str) -> String {
    let sides = if rules.start().turn().mover() == Some(Side::Second) { "WB" } else { "BW" };
    let moves = move_values(rules, game, branch.actions).into_iter().zip(sides.chars().cycle());
    let mut text = String::new();
    let mut endings = Vec::new();
    for (plies, (value, side)) in moves.enumerate().skip(branch.shared) {
        let alternatives: String =
            branch.forks_at(plies).map(|fork| format!("\n({})", nodes(rules, game, fork, ""))).collect();
        if !alternatives.is_empty() {
            text.push('(');
            endings.push(format!("){alternatives}"));
        }
        text += &format!(";{side}[{value}]{}", note(branch, plies + 1));
    }
    text += territory;
    text.extend(endings.into_iter().rev());
    text
}

/// The marks and the comment that belong after so many `plies`.
fn note(branch: &Branch<'_>, plies: usize) -> String {
    let note = branch.note_at(plies).cloned().unwrap_or_default();
    let results = branch.results_at(plies, RESULTS).unwrap_or_default();
    properties(&note.marks) + &property(COMMENT, format!("{}\n{results}", note.comment).trim())
}

/// Hex and Othello have their moves as people write them. The others have two letters, and nothing for a pass.
fn move_values(rules: &Rules, game: SgfGame, actions: &[Action]) -> Vec<String> {
    let shape = rules.shape();
    let value = |action: &Action| match action.index() {
        cell if cell < shape.cells() => letters(Point { x: cell % shape.width, y: cell / shape.width }),
        _ => String::new(),
    };
    match game {
        SgfGame::Hex | SgfGame::Othello => {
            rules.move_names(actions).iter().map(|name| name.replace(SWAP, SWAP_PIECES)).collect()
        }
        SgfGame::Go | SgfGame::Gomoku => actions.iter().map(value).collect(),
    }
}

pub fn letters(Point { x, y }: Point) -> String {
    [x, y].into_iter().map(|place| char::from(b'a' + place as u8)).collect()
}
