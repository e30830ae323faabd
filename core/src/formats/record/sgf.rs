//! The Smart Game Format, for Gomoku and as Little Golem writes it for TwixT.
//!
//! Real files repeat properties, write them in lower case and put all moves into one node, so only the order of the
//! properties counts here, not the nodes that they are in.

use super::{Draft, Record, Text};
use crate::formats::game_of;
use crate::game::{Action, Point, Value};
use crate::games::{Gomoku, GomokuRule};
use crate::{Error, Result};

/// Words in `RU` and the rule that they stand for. Renju's opening rules are played as renju.
const RULES: [(&str, &[&str]); 3] = [
    ("renju", &["4", "renju", "rif", "soosyrv", "sakata", "taraguchi", "tarannikov", "yamaguchi", "连珠"]),
    ("freestyle", &["0", "freestyle", "free"]),
    ("standard", &["1", "standard", "exact"]),
];

/// The properties along a game's main line, each once for each of its values.
struct MainLine(Vec<(String, String)>);

impl MainLine {
    fn read(text: &mut Text<'_>) -> Option<Result<Self>> {
        text.skip_while(|byte| byte != b'(');
        text.next_byte()?;
        let (mut properties, mut key, mut depth, mut is_main) = (Vec::new(), String::new(), 1_usize, true);
        while depth > 0 {
            if text.peek().is_some_and(|byte| byte.is_ascii_alphabetic()) {
                key = text.take_while(|byte| byte.is_ascii_alphabetic());
            }
            match text.next_byte() {
                Some(b'[') => properties.extend(Some((key.clone(), text.quoted(b']'))).filter(|_| is_main)),
                Some(b'(') => depth += 1,
                // The first branch of every fork has been followed to its end.
                Some(b')') => (depth, is_main) = (depth - 1, false),
                Some(_) => {}
                None => return Some(Err(Error::input("the file ends before the game's closing `)`"))),
            }
        }
        Some(Ok(Self(properties)))
    }

    fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    }

    fn value(&self, wanted: &str) -> Option<&str> {
        self.values(wanted).next()
    }

    fn size(&self, default: usize) -> Result<usize> {
        let Some(text) = self.value("SZ") else { return Ok(default) };
        let (width, height) = text.split_once(':').unwrap_or((text, text));
        let size = width.parse().ok().filter(|_| width == height);
        size.ok_or_else(|| Error::input(format!("SZ[{text}] is not the size of a square board")))
    }

    /// The moves, which the properties `sides` must make in turn after so many moves `before`. A pass is left out.
    fn moves(&self, sides: [&str; 2], before: usize) -> Result<Vec<String>> {
        let side = |key: &str| sides.iter().position(|side| side.eq_ignore_ascii_case(key));
        let moves = self.0.iter().filter_map(|(key, value)| Some((side(key)?, value.split('|').next()?.trim())));
        let check = |((side, value), number): ((usize, &str), usize)| {
            if side != number % 2 && !value.eq_ignore_ascii_case("resign") {
                return Err(Error::input(format!("move {}: {}[{value}] is out of turn", number + 1, sides[side])));
            }
            Ok(name(value))
        };
        let is_small = self.size(24).is_ok_and(|size| size < 20);
        moves.filter(|&(_, value)| !(value.is_empty() || is_small && value == "tt")).zip(before..).map(check).collect()
    }

    fn players(&self) -> [String; 2] {
        ["PB", "PW"].map(|key| self.value(key).unwrap_or_default().to_owned())
    }
}

/// A point's two letters as a move; anything else, such as `swap`, as it is.
fn name(value: &str) -> String {
    match value.to_ascii_lowercase().as_bytes() {
        &[x @ b'a'..=b'z', y @ b'a'..=b'z'] => Point { x: usize::from(x - b'a'), y: usize::from(y - b'a') }.name(),
        _ => value.to_owned(),
    }
}

pub fn read_twixt(text: &mut Text<'_>) -> Option<Result<Draft>> {
    Some(MainLine::read(text)?.and_then(|line| {
        let game = Some(format!("twixt:size={},swap=true,cross=true", line.size(24)?));
        Ok(Draft { game, moves: line.moves(["b", "r"], 0)?, players: line.players(), ..Draft::default() })
    }))
}

pub fn read_gomoku(text: &mut Text<'_>) -> Option<Result<Draft>> {
    Some(MainLine::read(text)?.and_then(|line| {
        let stated = line.value("RU").unwrap_or_default().to_lowercase();
        let is_stated = |word: &&str| if word.len() == 1 { stated == *word } else { stated.contains(word) };
        let rule = RULES.iter().find(|(_, words)| words.iter().any(is_stated)).map(|(rule, _)| format!(",rule={rule}"));
        let result = line.value("RE").unwrap_or_default().to_uppercase().replace("DRAW", "0");
        let mut moves = set_up_stones(&line)?;
        moves.extend(line.moves(["B", "W"], moves.len())?);
        Ok(Draft {
            game: Some(format!("gomoku:size={}{}", line.size(15)?, rule.unwrap_or_default())),
            moves,
            players: line.players(),
            declared: Value::read(result.split('+').next().unwrap_or_default(), ["B", "0", "W"]),
            ..Draft::default()
        })
    }))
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
    let (size, _, rule) = game_of(&record.rules, Gomoku::from_options)?.options();
    let [black, white] = record.names_or("").map(|name| name.replace('\\', "\\\\").replace(']', "\\]"));
    let result = record.result().map(|result| format!("RE[{}]", result.word(["B+", "0", "W+"]))).unwrap_or_default();
    let node = |(action, side): (&Action, char)| {
        let [x, y] = [action.index() % size, action.index() / size].map(|place| char::from(b'a' + place as u8));
        format!(";{side}[{x}{y}]")
    };
    let moves: String = record.actions.iter().zip("BW".chars().cycle()).map(node).collect();
    let rule = rule_name(rule);
    Ok(format!("(;GM[4]FF[4]CA[UTF-8]SZ[{size}]RU[{rule}]PB[{black}]PW[{white}]{result}\n{moves})\n"))
}

/// As Gomocup calls its leagues.
pub fn rule_name(rule: GomokuRule) -> &'static str {
    match rule {
        GomokuRule::Freestyle => "Freestyle",
        GomokuRule::Standard => "Standard",
        GomokuRule::Renju => "Renju",
    }
}
