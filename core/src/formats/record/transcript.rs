//! A game as a line of moves, with or without spaces between them: `f5d6c3`, `4453` or `h8 i9`.

use super::{Draft, Record, Text, json};
use crate::game::{Action, Position, Rules};
use crate::games::PASS;
use crate::{Error, Result};

/// The game of a transcript that is read without one. No other game has files of that form.
const OTHELLO: &str = "othello:size=8";

/// How transcripts write a pass, if they write it at all.
const PASSES: [&str; 4] = [PASS, "pa", "ps", "--"];

/// A line of moves, or of JSON. A line that begins with `#` is a comment.
pub fn read(text: &mut Text<'_>, default: Option<&Rules>) -> Option<Result<Draft>> {
    let line = std::iter::from_fn(|| text.next_line()).find(|line| !line.starts_with('#'))?;
    let draft = |game: Option<&str>| {
        let moves = words(&line).map(str::to_owned).collect();
        Ok(Draft { game: game.map(str::to_owned), moves, is_transcript: true, ..Draft::default() })
    };
    let first_move = line.get(..2).unwrap_or_default().to_ascii_lowercase();
    Some(match default {
        _ if line.starts_with('{') => json::parse(&line),
        Some(_) => draft(None),
        None if ["f5", "e6", "d3", "c4"].contains(&first_move.as_str()) => draft(Some(OTHELLO)),
        None => Err(Error::input("it is no record in JSON; if it is a game's moves, name the game with --game")),
    })
}

/// A transcript for Othello, and JSON for any other game, which a transcript would not name.
pub fn write(record: &Record) -> Result<String> {
    if record.rules.name() != OTHELLO || record.actions.is_empty() {
        return json::write(record);
    }
    let mut names = record.rules.move_names(&record.actions);
    let last = names.pop().unwrap_or_default();
    names.retain(|name| name != PASS);
    Ok(format!("{}{last}\n", names.concat()))
}

/// Without move numbers such as `1.`, and up to a comment. A comma parts two, unless it stands in brackets as in `x(0,1)`.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    let is_number = |word: &str| word.ends_with('.') && word.trim_end_matches('.').parse::<u32>().is_ok();
    let mut is_in_brackets = false;
    let parts_words = move |c: char| {
        is_in_brackets = c == '(' || (is_in_brackets && c != ')' && !c.is_whitespace());
        c.is_whitespace() || (c == ',' && !is_in_brackets)
    };
    let words = line.split(parts_words).take_while(|word| !word.starts_with('#'));
    words.filter(move |word| !word.is_empty() && !is_number(word))
}

/// The moves of a game from its start. A word may hold several, and a forced pass may be left out.
pub fn parse<'a>(rules: &Rules, words: impl IntoIterator<Item = &'a str>) -> Result<Vec<Action>> {
    let mut position = rules.start();
    for mut rest in words {
        while !rest.is_empty() {
            let number = position.moves().len() + 1;
            let (action, length) = first_move(&position, rest).map_err(|error| error.at(format!("move {number}")))?;
            position.play(action);
            rest = &rest[length..];
        }
    }
    Ok(position.moves().to_vec())
}

/// The move with which `text` begins, and its length there.
fn first_move(position: &Position, text: &str) -> Result<(Action, usize)> {
    if let Ok(action) = position.parse_action(text) {
        return Ok((action, text.len()));
    }
    let begins_with = |name: &str| text.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
    let moves: Vec<_> =
        position.legal_actions().into_iter().map(|action| (action, position.action_name(action))).collect();
    if let [(pass, name)] = &moves[..]
        && name == PASS
    {
        return Ok((*pass, PASSES.into_iter().find(|word| begins_with(word)).map_or(0, str::len)));
    }

    // `a10` is never `a1` and `0`, but `44` is two moves where every move is one digit.
    let start = position.rules().start();
    let are_digits = start.legal_actions().into_iter().all(|action| start.action_name(action).len() == 1);
    let is_digit = |place: usize| text.as_bytes().get(place).is_some_and(u8::is_ascii_digit);
    let may_end_at = |length: usize| are_digits || !(is_digit(length - 1) && is_digit(length));
    let found = moves.iter().filter(|(_, name)| begins_with(name) && may_end_at(name.len()));
    if let Some((action, name)) = found.max_by_key(|(_, name)| name.len()) {
        return Ok((*action, name.len()));
    }

    // The game explains what is wrong with the first move alone.
    let shortest = moves.iter().map(|(_, name)| name.len()).min().unwrap_or(text.len());
    let length = (shortest..text.len()).find(|&length| is_digit(length - 1) && may_end_at(length));
    let word = &text[..length.unwrap_or(text.len())];
    Err(position.parse_action(word).err().unwrap_or_else(|| Error::input(format!("`{text}` is not a legal move"))))
}
