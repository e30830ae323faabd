//! Piskvork's files, as Gomocup publishes them. Each holds one game.

use super::sgf::rule_name;
use super::{Draft, Record, Text};
use crate::formats::game_of;
use crate::game::Point;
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
    let size = match numbers[..] {
        [width, height, ..] if header.to_ascii_lowercase().starts_with("piskvorky") => {
            Some(width).filter(|_| width == height)
        }
        _ => return Err(Error::input("the first line must be such as `Piskvorky 15x15, 11:11, 0`")),
    };
    let size =
        size.ok_or_else(|| Error::input(format!("the board is {}x{}, but must be square", numbers[0], numbers[1])))?;
    let moves: Vec<_> = lines.iter().map_while(|line| stone(line)).collect();
    let rest = &lines[moves.len()..];
    let mut names = rest.iter().take_while(|line| line.parse::<i64>().is_err()).filter(|line| league(line).is_none());
    let mut players = [(); 2].map(|()| names.next().filter(|&name| name != UNKNOWN).cloned().unwrap_or_default());
    players.rotate_left(usize::from(numbers.get(4) == Some(&1)));
    let rule = rest.last().and_then(|line| league(line)).map(|rule| format!(",rule={}", rule_name(rule)));
    let game = Some(format!("gomoku:size={size}{}", rule.unwrap_or_default()));
    Ok(Draft { game, moves, players, ..Draft::default() })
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

/// The rule of a line such as `2,Freestyle1`.
fn league(line: &str) -> Option<GomokuRule> {
    let name = line.split_once(',').filter(|(number, _)| number.trim().parse::<i64>().is_ok())?.1.to_ascii_lowercase();
    let rules = [GomokuRule::Freestyle, GomokuRule::Standard, GomokuRule::Renju];
    rules.into_iter().find(|&rule| name.contains(&rule_name(rule).to_ascii_lowercase()))
}

pub fn write(record: &Record) -> Result<String> {
    let (size, _, rule) = game_of(&record.rules, Gomoku::from_options)?.options();
    let moves =
        record.actions.iter().map(|action| format!("{},{},0\n", action.index() % size + 1, action.index() / size + 1));
    let (moves, [black, white]) = (moves.collect::<String>(), record.names_or(UNKNOWN));
    Ok(format!("Piskvorky {size}x{size}, 11:11, 0\n{moves}{black}\n{white}\n-1\n0,{}\n", rule_name(rule)))
}
