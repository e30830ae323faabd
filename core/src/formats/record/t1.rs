//! The TwixT files of T1j and twixtbot-ui: thirteen lines of header, then a move a line. Each holds one game.

use super::{Draft, Record, Text, json};
use crate::formats::game_of;
use crate::game::Value;
use crate::games::Twixt;
use crate::{Error, Result};

const HEADER_LINES: usize = 13;

// The format has no field for these, so they stand in a comment of the header.
const CROSSING: &str = "cross=true";
const DECLARED: &str = " declared=";

pub fn read(text: &mut Text<'_>) -> Option<Result<Draft>> {
    let numbered: Vec<_> = std::iter::from_fn(|| text.next_line().map(|line| (line, text.line))).collect();
    let first = numbered.first()?.1;
    let mut lines = Vec::new();
    let filled: Vec<_> = numbered.iter().map(|(line, _)| line.clone()).collect();
    // Blank lines are passed over, unless the header needs them as its empty names.
    for (line, number) in numbered {
        lines.resize(lines.len().max((number - first).min(HEADER_LINES)), String::new());
        lines.push(line);
    }
    Some(game(&filled).or_else(|error| game(&lines).map_err(|_| error)))
}

fn game(lines: &[String]) -> Result<Draft> {
    let values: Vec<_> = lines.iter().map(|line| line.split('#').next().unwrap_or_default().trim()).collect();
    let Some((&[_, _, _, first, second, rows, columns, _, _, _, _, swap, over], moves)) =
        values.split_first_chunk::<HEADER_LINES>()
    else {
        return Err(Error::input(format!("the header has {} lines, but must have {HEADER_LINES}", lines.len())));
    };
    if let Some(wrong) =
        [swap, over].iter().find(|value| !["", "Y", "N"].contains(&value.to_ascii_uppercase().as_str()))
    {
        return Err(Error::input(format!(
            "the header's lines 12 and 13 must be Y or N, but one is `{wrong}`; is a line missing?"
        )));
    }
    let size = if rows.is_empty() { Ok(24) } else { rows.parse::<usize>() };
    let size = size.ok().filter(|_| rows == columns);
    let size =
        size.ok_or_else(|| Error::input(format!("`{rows}` by `{columns}` is not the size of a square board")))?;
    let cross = if lines[..2].iter().any(|line| line.contains(CROSSING)) { CROSSING } else { "" };
    Ok(Draft {
        game: Some(format!("twixt:size={size},swap={},{cross}", !swap.eq_ignore_ascii_case("N"))),
        moves: moves.iter().filter(|text| !text.is_empty()).map(|&text| text.to_owned()).collect(),
        players: [first, second].map(str::to_owned).into(),
        declared: lines[1].split_once(DECLARED).and_then(|(_, word)| Value::read(word, json::RESULTS)),
        ..Draft::default()
    })
}

pub fn write(record: &Record) -> Result<String> {
    let (size, swap, _) = game_of(&record.rules, Twixt::from_options)?.options();
    let [first, second] = record.names_or("").map(|name| name.replace('#', "♯"));
    let [swap, over] = [swap, record.result().is_some()].map(|holds| if holds { 'Y' } else { 'N' });
    let resigns = record.position().turn().mover().is_some_and(|mover| record.declared == Some(Value::of(mover, -1.0)));
    let moves = record.rules.move_names(&record.actions).into_iter().map(|name| match name.as_str() {
        "swap" => name,
        peg => peg.to_ascii_uppercase(),
    });
    let moves: String = moves.chain(resigns.then(|| "resign".to_owned())).map(|name| name + "\n").collect();
    let declared =
        record.declared.filter(|_| !resigns).map(|result| format!("{DECLARED}{}", result.word(json::RESULTS)));
    Ok(format!(
        "# Written by zerokiln\n# {}{}\n1 # format version\n{first} # player 1\n{second} # player 2\n{size} # rows\n\
         {size} # columns\nH # player 1 is human or computer\nH # player 2 is human or computer\n1 # who starts\n\
         V # direction of the letters\n{swap} # swap rule\n{over} # game over\n{moves}",
        record.rules.name(),
        declared.unwrap_or_default()
    ))
}
