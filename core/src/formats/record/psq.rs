//! Piskvork's files, as Gomocup publishes them. Each holds one game.

use super::{Draft, Record, Text, gomoku_name, league};
use crate::formats::game_of;
use crate::game::{Action, Point, Shape};
use crate::games::{Gomoku, GomokuRule};
use crate::{Error, Result};

const UNKNOWN: &str = "?";

pub fn read(text: &mut Text<'_>) -> Option<Result<Draft>> {
    let header = text.next_line()?;
    Some(game(&header, &std::iter::from_fn(|| text.next_line()).collect::<Vec<_>>()))
}

fn game(header: &str, lines: &[String]) -> Result<Draft> {
    let numbers: Vec<usize> =
        header.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect();
    let board = match numbers[..] {
        [width, height, ..] if header.to_ascii_lowercase().starts_with("piskvorky") => [width, height],
        _ => return Err(Error::input("the first line must be such as `Piskvorky 15x15, 11:11, 0`")),
    };
    let (lines, warnings) = match lines {
        [whole @ .., last] if is_cut_off(last, whole) => {
            (whole, vec![Error::input(format!("the file is cut off in the move `{last}`, which is left out"))])
        }
        _ => (lines, Vec::new()),
    };
    let moves: Vec<_> = lines.iter().map_while(|line| stone(line)).collect();
    let rest = &lines[moves.len()..];
    if let Some(damaged) = rest.iter().find(|line| looks_like_move(line)) {
        let line = if stone(damaged).is_some() { &rest[0] } else { damaged };
        return Err(Error::input(format!("move {}: `{line}` is not such as `8,8,0`", moves.len() + 1)));
    }
    let mut names = rest.iter().take_while(|line| line.parse::<i64>().is_err()).filter(|line| rule_of(line).is_none());
    let mut players = [(); 2].map(|()| names.next().filter(|&name| name != UNKNOWN).cloned().unwrap_or_default());
    players.rotate_left(usize::from(numbers.get(4) == Some(&1)));
    let game = Some(gomoku_name(board, rest.last().and_then(|line| rule_of(line))));
    Ok(Draft { game, moves, players: players.into(), warnings, may_end_in_foul: true, ..Draft::default() })
}

/// The move of a line `x,y,milliseconds`, which counts from 1. One that is off any board stays as it is written.
fn stone(line: &str) -> Option<String> {
    match line.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<i64>>>()?[..] {
        [x @ 1..=26, y @ 1..=26] | [x @ 1..=26, y @ 1..=26, _] => {
            Some(Point { x: x as usize - 1, y: y as usize - 1 }.name())
        }
        [_, _] | [_, _, _] => Some(line.to_owned()),
        _ => None,
    }
}

/// Whether a file's `last` line is only the beginning of a move like those `before` it.
fn is_cut_off(last: &str, before: &[String]) -> bool {
    let fields = |line: &str| line.split(',').count();
    let begins_move = last.split(',').next().is_some_and(|x| x.trim().parse::<u8>().is_ok_and(|x| x > 0));
    let is_shorter = before.last().is_some_and(|line| stone(line).is_some() && fields(last) < fields(line));
    begins_move && is_shorter && rule_of(last).is_none()
}

/// Unlike a name, an error code or a rule, it is two numbers or more and little else.
fn looks_like_move(line: &str) -> bool {
    const MOST_LETTERS: usize = 1;
    let numbers = line.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).count();
    let whole_fields = line.split(',').filter(|field| field.trim().parse::<u64>().is_ok()).count();
    let is_mostly_numbers =
        line.starts_with(char::is_numeric) && line.matches(char::is_alphabetic).count() <= MOST_LETTERS;
    whole_fields >= 2 || (is_mostly_numbers && (numbers >= 2 || line.ends_with(',')))
}

/// The rule of a line such as `2,Freestyle1`.
fn rule_of(line: &str) -> Option<GomokuRule> {
    let name = line.split_once(',').filter(|(number, _)| number.trim().parse::<i64>().is_ok())?.1.to_ascii_lowercase();
    GomokuRule::NAMED.into_iter().rfind(|(known, _)| name.contains(known)).map(|(_, rule)| rule)
}

pub fn write(record: &Record) -> Result<String> {
    let league = league(game_of(&record.rules, Gomoku::from_options)?.rule());
    let Shape { width, height, .. } = record.rules.shape();
    let line = |action: &Action| format!("{},{},0\n", action.index() % width + 1, action.index() / width + 1);
    let moves: String = record.actions.iter().map(line).collect();
    let [black, white] = record.names_or(UNKNOWN);
    Ok(format!("Piskvorky {width}x{height}, 11:11, 0\n{moves}{black}\n{white}\n-1\n0,{league}\n"))
}
