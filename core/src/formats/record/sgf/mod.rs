//! The Smart Game Format, for Gomoku, Go, Hex and Othello, and as Little Golem writes it for TwixT.

mod go;
mod main_line;

use self::main_line::{MainLine, name};
use super::{Draft, Record, Text};
use crate::formats::{SWAP_PIECES, SWAP_SIDES, game_of};
use crate::game::{Action, Rules};
use crate::games::{Go, Gomoku, GomokuRule, Hex, SWAP};
use crate::{Error, Result};

/// Words in `RU` and the rule of Gomoku that they stand for. Renju's opening rules are played as renju.
const GOMOKU_RULES: [(GomokuRule, &[&str]); 5] = [
    (GomokuRule::Renju, &["4", "renju", "rif", "soosyrv", "sakata", "taraguchi", "tarannikov", "yamaguchi", "连珠"]),
    (GomokuRule::Caro6, &["8", "caro6"]),
    (GomokuRule::Caro, &["9", "caro"]),
    (GomokuRule::Freestyle, &["0", "freestyle", "free"]),
    (GomokuRule::Standard, &["1", "standard", "exact"]),
];

/// What `RU` says of a game of Hex without the swap rule.
const NO_SWAP: &str = "no swap";

pub fn read(text: &mut Text<'_>, default: Option<&Rules>) -> Option<Result<Draft>> {
    Some(MainLine::read(text)?.and_then(|line| match line.value("GM") {
        Some("2") => read_othello(&line),
        Some("11") => read_hex(line),
        None | Some("1") if gomoku_rule(&line).is_none() && go::is_go(&line, default) => go::read(&line),
        _ => read_gomoku(&line),
    }))
}

pub fn read_twixt(text: &mut Text<'_>) -> Option<Result<Draft>> {
    Some(MainLine::read(text)?.and_then(|line| {
        let game = format!("twixt:size={},swap=true,cross=true", line.size(24)?);
        Ok(Draft { declared: None, ..line.draft(game, line.moves(["b", "r"], 0)?) })
    }))
}

/// Some programs write the forced passes, and some do not.
fn read_othello(line: &MainLine) -> Result<Draft> {
    refuse_set_up(line, 4)?;
    let is_pass = |value: &str| line.is_pass(value) || value.eq_ignore_ascii_case("pa");
    let discs = line.turns(["B", "W"]).filter(|(_, value)| !is_pass(value)).map(|(_, value)| name(value));
    Ok(Draft { is_transcript: true, ..line.draft(format!("othello:size={}", line.size(8)?), discs.collect()) })
}

fn read_hex(mut line: MainLine) -> Result<Draft> {
    refuse_set_up(&line, 0)?;
    // The players exchange their colours, and the board stays as it is.
    let swaps_sides = line.0.extract_if(.., |(_, value)| value.eq_ignore_ascii_case(SWAP_SIDES)).count() > 0;
    let mut moves = line.moves(["B", "W"], 0)?;
    moves.iter_mut().filter(|text| text.eq_ignore_ascii_case(SWAP_PIECES)).for_each(|text| *text = SWAP.to_owned());
    let swap = if swaps_sides || line.rules() == NO_SWAP { ",swap=false" } else { "" };
    Ok(line.draft(format!("hex:size={}{swap}", line.size(11)?), moves))
}

/// Some programs list the `usual` stones with which every game begins.
fn refuse_set_up(line: &MainLine, usual: usize) -> Result<()> {
    match line.turns(["AB", "AW"]).count() {
        stones if stones == 0 || stones == usual => Ok(()),
        stones => {
            Err(Error::input(format!("{stones} stones are set up, but this game can only be read from its start")))
        }
    }
}

fn read_gomoku(line: &MainLine) -> Result<Draft> {
    let mut moves = set_up_stones(line)?;
    moves.extend(line.moves(["B", "W"], moves.len())?);
    Ok(line.draft(super::gomoku_name(line.board(15)?, gomoku_rule(line)), moves))
}

fn gomoku_rule(line: &MainLine) -> Option<GomokuRule> {
    let stated = line.rules().replace("free handicap", "");
    let is_stated = |word: &&str| if word.len() == 1 { stated == *word } else { stated.contains(word) };
    GOMOKU_RULES.iter().find(|(_, words)| words.iter().any(is_stated)).map(|&(rule, _)| rule)
}

/// The stones of `AB` and `AW`, as moves in turn.
fn set_up_stones(line: &MainLine) -> Result<Vec<String>> {
    let stones = ["AB", "AW"].map(|key| line.values(key).collect::<Vec<_>>());
    let [black, white] = stones.each_ref().map(Vec::len);
    if !(white..=white + 1).contains(&black) {
        return Err(Error::input(format!(
            "no game reaches the {black} black and {white} white stones that are set up"
        )));
    }
    Ok((0..black + white).map(|number| name(stones[number % 2][number / 2])).collect())
}

pub fn write(record: &Record) -> Result<String> {
    let rules = &record.rules;
    let shape = rules.shape();
    let (number, terms) = match rules.family().as_str() {
        "go" => (1, format!("RU[Chinese]KM[{}]", game_of(rules, Go::from_options)?.komi())),
        "othello" => (2, String::new()),
        "hex" if game_of(rules, Hex::from_options)?.has_swap() => (11, String::new()),
        "hex" => (11, format!("RU[{NO_SWAP}]")),
        _ => (4, format!("RU[{}]", super::league(game_of(rules, Gomoku::from_options)?.rule()))),
    };
    let size =
        if shape.width == shape.height { shape.width.to_string() } else { format!("{}:{}", shape.width, shape.height) };
    let [black, white] = record.names_or("").map(|name| name.replace('\\', "\\\\").replace(']', "\\]"));
    let result = record.result().map(|result| format!("RE[{}]", result.word(["B+", "0", "W+"]))).unwrap_or_default();
    let node = |(value, side): (String, char)| format!(";{side}[{value}]");
    let moves: String = move_values(record).into_iter().zip("BW".chars().cycle()).map(node).collect();
    Ok(format!("(;GM[{number}]FF[4]CA[UTF-8]SZ[{size}]{terms}PB[{black}]PW[{white}]{result}\n{moves})\n"))
}

/// Hex and Othello have their moves as people write them. The others have two letters, and nothing for a pass.
fn move_values(Record { rules, actions, .. }: &Record) -> Vec<String> {
    let shape = rules.shape();
    let letters = |action: &Action| match action.index() {
        cell if cell < shape.cells() => {
            [cell % shape.width, cell / shape.width].map(|place| char::from(b'a' + place as u8)).iter().collect()
        }
        _ => String::new(),
    };
    match rules.family().as_str() {
        "hex" | "othello" => rules.move_names(actions).iter().map(|name| name.replace(SWAP, SWAP_PIECES)).collect(),
        _ => actions.iter().map(letters).collect(),
    }
}
