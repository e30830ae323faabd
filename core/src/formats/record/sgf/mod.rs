//! The Smart Game Format, for Gomoku, Go, Hex and Othello, and as Little Golem writes it for TwixT.

mod annotations;
mod choice;
mod go;
mod gomoku;
mod main_line;
mod write;

use self::annotations::is_move;
use self::choice::Choice;
pub use self::go::TERRITORY;
pub use self::main_line::MainLine;
use self::main_line::{name, rectangle};
pub use self::write::write;
use super::notes::is_among;
use super::variations::Variation;
use super::{Draft, Given, Text, othello};
use crate::formats::{SWAP_PIECES, SWAP_SIDES};
use crate::game::names::with_option;
use crate::game::{Point, SgfGame, Side};
use crate::games::{SWAP, start_option};
use crate::{Error, Result};

/// What `RU` says of a game of Hex without the swap rule.
const NO_SWAP: &str = "no swap";

pub fn read(text: &mut Text<'_>, given: &Given) -> Option<Result<Draft>> {
    Some(MainLine::read(text, given.annotations)?.and_then(|mut line| {
        given.most_moves.into_iter().for_each(|moves| line.keep_moves(moves));
        let side_lines = std::mem::take(&mut line.side_lines);
        let mut draft = read_line(line, given)?;
        draft.variations.is_cut = side_lines.is_cut;
        for Variation { moves: properties, declared, .. } in side_lines.lines {
            match read_line(MainLine::of(properties), given) {
                Ok(Draft { game, moves, notes, .. }) if game == draft.game => {
                    draft.variations.lines.push(Variation { moves, declared, notes })
                }
                _ => draft.variations.is_cut = true,
            }
        }
        Ok(draft)
    }))
}

fn read_line(line: MainLine, given: &Given) -> Result<Draft> {
    match line.value("GM") {
        None | Some("1") => match choice::go_or_other(&line, given.game.as_ref()) {
            Choice::Certain(game) => read_as(game, line, given),
            Choice::Likely(game) => read_as(game, line, given).map(|draft| Draft { is_guessed: true, ..draft }),
        },
        Some("2") => read_othello(&line),
        Some("11") => read_hex(line),
        Some("" | "0" | "4") => gomoku::read(&line),
        Some(name) if name.eq_ignore_ascii_case(othello::GGF_GAME) => othello::read_ggf(&line),
        // Some programs for Gomoku write another game's number.
        Some(number) => gomoku::read(&line).map(|mut draft| {
            draft.warnings.push(Error::input(format!("GM[{number}] names another game, but it is read as Gomoku")));
            draft
        }),
    }
}

fn read_as(game: SgfGame, line: MainLine, given: &Given) -> Result<Draft> {
    match game {
        SgfGame::Go => go::read(line, &given.typed_game),
        SgfGame::Gomoku => gomoku::read(&line),
        SgfGame::Hex => read_hex(line),
        SgfGame::Othello => read_othello(&line),
    }
}

pub fn read_twixt(text: &mut Text<'_>) -> Option<Result<Draft>> {
    Some(MainLine::read(text, false)?.and_then(|line| {
        if line.turns(["AB", "AW"]).next().is_some() {
            return Err(Error::input("a position is set up, but this game can only be read from its start"));
        }
        let game = format!("twixt:size={},swap=true,cross=true", line.size(24)?);
        Ok(Draft { declared: None, ..line.draft(game, line.moves(["b", "r"], 0, 0)?) })
    }))
}

/// Some programs write the forced passes, and some do not.
fn read_othello(line: &MainLine) -> Result<Draft> {
    let is_pass = |value: &str| line.is_pass(value) || value.eq_ignore_ascii_case("pa");
    let discs = line.turns(["B", "W"]).filter(|(_, value)| !is_pass(value)).map(|(_, value)| name(value));
    let game = with_start(format!("othello:size={}", line.size(8)?), start(line)?);
    Ok(Draft { is_transcript: true, ..line.draft(game, discs.collect()) })
}

fn read_hex(mut line: MainLine) -> Result<Draft> {
    let swaps_sides = take_swap_of_sides(&mut line);
    let first = line.turns(["B", "W"]).next().map_or(0, |(side, _)| side);
    let mut moves = line.moves(["B", "W"], first, 0)?;
    let is_swap = |text: &&mut String| is_among(text, &[SWAP_PIECES, SWAP]);
    moves.iter_mut().filter(is_swap).for_each(|text| *text = SWAP.to_owned());
    let swap = if swaps_sides || line.rules() == NO_SWAP { ",swap=false" } else { "" };
    // Little Golem, whose files have no `GM`, calls the first side's moves White's, and its player Black all the same.
    let is_from_little_golem = line.value("GM").is_none() && line.turns(["AB", "AW"]).next().is_none();
    let start = if is_from_little_golem { None } else { start(&line)? };
    let mut draft = line.draft(with_start(format!("hex:size={}{swap}", line.size(11)?), start), moves);
    draft.tags.retain(|(key, _)| swap.is_empty() || !key.eq_ignore_ascii_case("RU"));
    Ok(draft)
}

/// Removes the move by which the players of Hex exchange their colours and leave the board as it is, if there is one.
/// Old files call it `swap` too, after which White moves again.
fn take_swap_of_sides(line: &mut MainLine) -> bool {
    let colours: Vec<_> = line.turns(["B", "W"]).take(3).map(|(side, _)| side).collect();
    let moves_again = matches!(colours[..], [_, swapping, next] if swapping == next);
    let swaps_sides = |(key, value): &mut (String, String)| {
        is_move(key) && (value.eq_ignore_ascii_case(SWAP_SIDES) || (moves_again && value.eq_ignore_ascii_case(SWAP)))
    };
    line.properties.extract_if(.., swaps_sides).count() > 0
}

/// The option for the position that a game sets up, if it does, on a board whose points have names such as `c3`.
fn start(line: &MainLine) -> Result<Option<String>> {
    line.check_set_up()?;
    let mut stones = [Vec::new(), Vec::new()];
    for (side, value) in line.turns(["AB", "AW"]).filter(|(_, value)| !value.is_empty()) {
        match rectangle(value) {
            Ok(points) => stones[side].extend(points.map(Point::name)),
            Err(_) => stones[side].push(value.to_owned()),
        }
    }
    let mover = line.turns(["B", "W"]).next().map(|(side, _)| side).or(line.stated_mover()).unwrap_or(0);
    let is_set_up = stones.iter().any(|own| !own.is_empty()) || mover == 1;
    Ok(is_set_up.then(|| start_option(&stones, Side::BOTH[mover])))
}

fn with_start(game: String, start: Option<String>) -> String {
    start.iter().fold(game, |game, option| with_option(&game, option))
}
