//! The properties of one game of an SGF file.
//!
//! Real files repeat properties, write them in lower case and put all moves into one node, so only the order of the
//! properties counts here, not the nodes that they are in.

use crate::formats::record::{Draft, Text};
use crate::game::{Point, Value};
use crate::{Error, Result};

/// The properties along a game's main line, each once for each of its values.
pub struct MainLine(pub Vec<(String, String)>);

impl MainLine {
    pub fn read(text: &mut Text<'_>) -> Option<Result<Self>> {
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

    pub fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
    }

    pub fn value(&self, wanted: &str) -> Option<&str> {
        self.values(wanted).next()
    }

    /// The board's columns and rows.
    pub fn board(&self, default: usize) -> Result<[usize; 2]> {
        let Some(text) = self.value("SZ") else { return Ok([default; 2]) };
        let (width, height) = text.split_once(':').unwrap_or((text, text));
        let board = width.trim().parse().ok().zip(height.trim().parse().ok());
        board.map(Into::into).ok_or_else(|| Error::input(format!("SZ[{text}] is not the size of a board")))
    }

    pub fn size(&self, default: usize) -> Result<usize> {
        match self.board(default)? {
            [width, height] if width == height => Ok(width),
            [width, height] => Err(Error::input(format!("SZ[{width}:{height}] is not the size of a square board"))),
        }
    }

    /// `RU` in lower case, or nothing.
    pub fn rules(&self) -> String {
        self.value("RU").unwrap_or_default().to_lowercase()
    }

    pub fn is_pass(&self, value: &str) -> bool {
        let is_small = self.board(24).is_ok_and(|board| board.iter().all(|&side| side < 20));
        value.is_empty() || value.eq_ignore_ascii_case("pass") || (is_small && value == "tt")
    }

    /// Each value of the properties `sides`, with the index of its side.
    pub fn turns(&self, sides: [&str; 2]) -> impl Iterator<Item = (usize, &str)> {
        let side = move |key: &str| sides.iter().position(|side| side.eq_ignore_ascii_case(key));
        self.0.iter().filter_map(move |(key, value)| Some((side(key)?, value.split('|').next()?.trim())))
    }

    /// The moves, which the properties `sides` must make in turn after so many moves `before`. A pass is left out.
    pub fn moves(&self, sides: [&str; 2], before: usize) -> Result<Vec<String>> {
        let check = |((side, value), number): ((usize, &str), usize)| {
            if side != number % 2 && !value.eq_ignore_ascii_case("resign") {
                return Err(Error::input(format!("move {}: {}[{value}] is out of turn", number + 1, sides[side])));
            }
            Ok(name(value))
        };
        self.turns(sides).filter(|(_, value)| !self.is_pass(value)).zip(before..).map(check).collect()
    }

    /// A `game` of these `moves`, with the players and the result that the file names.
    pub fn draft(&self, game: String, moves: Vec<String>) -> Draft {
        let result = self.value("RE").unwrap_or_default().to_uppercase().replace("DRAW", "0").replace("JIGO", "0");
        Draft {
            game: Some(game),
            moves,
            players: ["PB", "PW"].map(|key| self.value(key).unwrap_or_default().to_owned()),
            declared: Value::read(result.split('+').next().unwrap_or_default(), ["B", "0", "W"]),
            ..Draft::default()
        }
    }
}

/// The point that two letters stand for.
pub fn point(value: &str) -> Option<Point> {
    match value.to_ascii_lowercase().as_bytes() {
        &[x @ b'a'..=b'z', y @ b'a'..=b'z'] => Some(Point { x: usize::from(x - b'a'), y: usize::from(y - b'a') }),
        _ => None,
    }
}

/// A point's two letters as a move; anything else, such as `swap`, as it is.
pub fn name(value: &str) -> String {
    point(value).map_or_else(|| value.to_owned(), Point::name)
}
