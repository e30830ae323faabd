//! The Smart Game Format, for Gomoku, Go, Hex and Othello, and as Little Golem writes it for TwixT.

mod annotations;
mod go;
mod gomoku;
mod main_line;
mod write;

use self::main_line::{MainLine, name};
pub use self::write::write;
use super::variations::Variation;
use super::{Draft, Given, Text};
use crate::formats::{SWAP_PIECES, SWAP_SIDES};
use crate::game::{Point, Rules};
use crate::games::SWAP;
use crate::{Error, Result};

/// What `RU` says of a game of Hex without the swap rule.
const NO_SWAP: &str = "no swap";

pub fn read(text: &mut Text<'_>, given: &Given) -> Option<Result<Draft>> {
    Some(MainLine::read(text, given.annotations)?.and_then(|mut line| {
        let side_lines = std::mem::take(&mut line.side_lines);
        let mut draft = read_line(line, given.game.as_ref())?;
        draft.variations.is_cut = side_lines.is_cut;
        for Variation { moves: properties, declared, .. } in side_lines.lines {
            match read_line(MainLine::of(properties), given.game.as_ref()) {
                Ok(Draft { game, moves, notes, .. }) if game == draft.game => {
                    draft.variations.lines.push(Variation { moves, declared, notes })
                }
                _ => draft.variations.is_cut = true,
            }
        }
        Ok(draft)
    }))
}

fn read_line(line: MainLine, default: Option<&Rules>) -> Result<Draft> {
    match line.value("GM") {
        Some("2") => read_othello(&line),
        Some("11") => read_hex(line),
        None | Some("1") if gomoku::rule(&line).is_none() && go::is_go(&line, default) => go::read(&line),
        None | Some("" | "0" | "1" | "4") => gomoku::read(&line),
        // Some programs for Gomoku write another game's number.
        Some(number) => gomoku::read(&line).map(|mut draft| {
            draft.warnings.push(Error::input(format!("GM[{number}] names another game, but it is read as Gomoku")));
            draft
        }),
    }
}

pub fn read_twixt(text: &mut Text<'_>) -> Option<Result<Draft>> {
    Some(MainLine::read(text, false)?.and_then(|line| {
        refuse_set_up(&line, &[])?;
        let game = format!("twixt:size={},swap=true,cross=true", line.size(24)?);
        Ok(Draft { declared: None, ..line.draft(game, line.moves(["b", "r"], 0, 0)?) })
    }))
}

/// Some programs write the forced passes, and some do not.
fn read_othello(line: &MainLine) -> Result<Draft> {
    let middle = line.size(8)?.min(26) / 2;
    let before = middle.saturating_sub(1);
    let disc = |side, x, y| (side, Point { x, y }.name());
    refuse_set_up(
        line,
        &[disc(0, before, middle), disc(0, middle, before), disc(1, before, before), disc(1, middle, middle)],
    )?;
    let is_pass = |value: &str| line.is_pass(value) || value.eq_ignore_ascii_case("pa");
    let discs = line.turns(["B", "W"]).filter(|(_, value)| !is_pass(value)).map(|(_, value)| name(value));
    Ok(Draft { is_transcript: true, ..line.draft(format!("othello:size={}", line.size(8)?), discs.collect()) })
}

fn read_hex(mut line: MainLine) -> Result<Draft> {
    refuse_set_up(&line, &[])?;
    // The players exchange their colours, and the board stays as it is.
    let swaps_sides = line.properties.extract_if(.., |(_, value)| value.eq_ignore_ascii_case(SWAP_SIDES)).count() > 0;
    let mut moves = line.moves(["B", "W"], 0, 0)?;
    moves.iter_mut().filter(|text| text.eq_ignore_ascii_case(SWAP_PIECES)).for_each(|text| *text = SWAP.to_owned());
    let swap = if swaps_sides || line.rules() == NO_SWAP { ",swap=false" } else { "" };
    let mut draft = line.draft(format!("hex:size={}{swap}", line.size(11)?), moves);
    draft.tags.retain(|(key, _)| swap.is_empty() || !key.eq_ignore_ascii_case("RU"));
    Ok(draft)
}

/// Some programs list the `usual` stones with which every game begins, each with the index of its side.
fn refuse_set_up(line: &MainLine, usual: &[(usize, String)]) -> Result<()> {
    line.check_set_up()?;
    let stones: Vec<_> = line.turns(["AB", "AW"]).map(|(side, value)| (side, name(value).to_lowercase())).collect();
    let is_usual =
        stones.is_empty() || (stones.len() == usual.len() && usual.iter().all(|stone| stones.contains(stone)));
    let white_begins = line.stated_mover() == Some(1) && line.turns(["B", "W"]).next().is_none();
    if !is_usual || white_begins {
        return Err(Error::input("a position is set up, but this game can only be read from its start"));
    }
    Ok(())
}
