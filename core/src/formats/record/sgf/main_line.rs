//! The properties of one game of an SGF file.
//!
//! Real files repeat properties, write them in lower case and put all moves into one node, so only the order of the
//! properties counts here, not the nodes that they are in.

use super::annotations::{COMMENT, is_move, is_note};
use crate::formats::record::notes::is_among;
use crate::formats::record::variations::{Variations, split_results};
use crate::formats::record::{Draft, Notes, Text, TextEncoding, encoding};
use crate::game::{Point, Value};
use crate::{Error, Result};

/// A game has at least one of these.
const TELLING_KEYS: [&str; 13] = ["GM", "FF", "SZ", "RU", "KM", "RE", "PB", "PW", "B", "W", "R", "AB", "AW"];

const NOT_SGF: &str = "the text in brackets is not SGF, which begins such as `(;GM[4]SZ[15];B[hh]`";

pub const RESULTS: [&str; 3] = ["B+", "0", "W+"];

/// A key with one of its values.
type Property = (String, String);

pub struct MainLine {
    /// The properties along a game's main line, each once for each of its values.
    pub properties: Vec<Property>,
    /// The properties along each variation. A comment or a mark is only in the first line that passes it.
    pub side_lines: Variations<Property>,
    /// Whether a `[` or a `]` is missing, so that a move may have been taken for other text.
    has_odd_bracket: bool,
    wants_annotations: bool,
}

impl MainLine {
    pub fn of(properties: Vec<Property>) -> Self {
        Self { properties, side_lines: Variations::default(), has_odd_bracket: false, wants_annotations: true }
    }

    pub fn read(text: &mut Text<'_>, with_annotations: bool) -> Option<Result<Self>> {
        let outside = text.bytes_while(|byte| byte != b'(');
        if outside.windows(3).any(|bytes| matches!(bytes, [b';', _, b'['])) {
            return Some(Err(Error::input("moves stand outside any brackets; is a `(` missing, or a `)` too many?")));
        }
        text.next_byte()?;
        if let Some(encoding) = declared_encoding(text.ahead()) {
            text.declare(encoding);
        }
        // A few old files leave out the first `;`.
        let begins_node = matches!(text.ahead().trim_ascii_start(), [b';', ..] | [b'A'..=b'Z', b'A'..=b'Z', b'[', ..]);
        // Any text may have brackets.
        let is_game = |line: &Self| begins_node && TELLING_KEYS.iter().any(|key| line.value(key).is_some());
        Some(
            Self::read_tree(text, with_annotations.then(SideLines::default))
                .and_then(|line| Some(line).filter(is_game).ok_or_else(|| Error::input(NOT_SGF))),
        )
    }

    /// Reads what follows the first `(`.
    fn read_tree(text: &mut Text<'_>, mut side_lines: Option<SideLines>) -> Result<Self> {
        let mut properties = Vec::new();
        let mut key = String::new();
        let mut depth = 1_usize;
        let mut is_main = true;
        let mut has_odd_bracket = false;
        // The comments and marks of the present node. They may stand before its move, and belong after it.
        let mut notes = Vec::new();
        let mut nodes = 0_usize;
        let mut add = |property: Property, is_main: bool, side_lines: &mut Option<SideLines>| {
            side_lines.iter_mut().for_each(|lines| lines.add(&property));
            properties.extend(is_main.then_some(property));
        };
        while depth > 0 {
            if text.peek().is_some_and(|byte| byte.is_ascii_alphabetic()) {
                key = short_key(text.take_while(|byte| byte.is_ascii_alphabetic()));
            }
            let byte = text.next_byte();
            if matches!(byte, Some(b';' | b'(' | b')')) {
                notes.drain(..).for_each(|note| add(note, is_main, &mut side_lines));
            }
            match byte {
                Some(b'[') if nodes > 1 && is_note(&key) => notes.push((key.clone(), text.bracketed())),
                Some(b'[') => add((key.clone(), text.bracketed()), is_main, &mut side_lines),
                Some(b';') => nodes += 1,
                Some(b']') => has_odd_bracket |= is_main,
                Some(b'(') => {
                    side_lines.iter_mut().for_each(SideLines::open);
                    depth += 1;
                }
                Some(b')') => {
                    side_lines.iter_mut().for_each(SideLines::close);
                    depth -= 1;
                    // The first branch of every fork has been followed to its end.
                    is_main = false;
                }
                Some(_) => {}
                None => return Err(Error::input("the file ends before the game's closing `)`")),
            }
        }
        has_odd_bracket |= properties.iter().any(|(_, value)| ends_in_move(value));
        let wants_annotations = side_lines.is_some();
        let side_lines = side_lines.map(|lines| lines.found).unwrap_or_default();
        Ok(Self { properties, side_lines, has_odd_bracket, wants_annotations })
    }

    /// Cuts the line before the move that follows so many `moves`.
    pub fn keep_moves(&mut self, moves: usize) {
        let mut places = self.properties.iter().enumerate().filter(|(_, (key, _))| is_move(key));
        if let Some((place, _)) = places.nth(moves) {
            self.properties.truncate(place);
        }
    }

    pub fn values(&self, wanted: &str) -> impl Iterator<Item = &str> {
        self.properties.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim())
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
        self.properties.iter().filter_map(move |(key, value)| Some((side(key)?, value.split('|').next()?.trim())))
    }

    /// The moves, which the properties `sides` must make in turn after so many moves `before`, the `first` of them
    /// beginning. A pass that leaves the order as it is, such as one at the end, is left out.
    pub fn moves(&self, sides: [&str; 2], first: usize, before: usize) -> Result<Vec<String>> {
        let mut moves = Vec::new();
        let mut last_pass = None;
        for (side, value) in self.turns(sides) {
            if self.is_pass(value) {
                last_pass = Some(format!("{}[{value}] is a pass, which this game does not have", sides[side]));
                continue;
            }
            if side != (first + moves.len()) % 2 && !value.eq_ignore_ascii_case("resign") {
                let fault = last_pass.unwrap_or_else(|| format!("{}[{value}] is out of turn", sides[side]));
                return Err(Error::input(format!("move {}: {fault}", before + moves.len() + 1)));
            }
            last_pass = None;
            moves.push(name(value));
        }
        Ok(moves)
    }

    /// The points that are set up for Black and for White.
    pub fn set_up(&self) -> Result<[Vec<Point>; 2]> {
        let mut points = [Vec::new(), Vec::new()];
        for (side, value) in self.turns(["AB", "AW"]).filter(|(_, value)| !value.is_empty()) {
            points[side].extend(rectangle(value)?);
        }
        Ok(points)
    }

    /// Refuses what takes stones off the board, or puts them there during a game whose moves must alternate.
    pub fn check_set_up(&self) -> Result<()> {
        if let Some(value) = self.value("AE") {
            return Err(Error::input(format!("AE[{value}] takes a stone away, which no move can")));
        }
        let mut later = self.properties.iter().skip_while(|(key, _)| !is_move(key));
        later.find(|(key, value)| is_among(key, &["AB", "AW"]) && !value.is_empty()).map_or(Ok(()), |(key, value)| {
            Err(Error::input(format!("{key}[{value}] sets up a stone after the game has begun")))
        })
    }

    /// The side that `PL` says is to move.
    pub fn stated_mover(&self) -> Option<usize> {
        self.value("PL").map(|player| usize::from(player.eq_ignore_ascii_case("W") || player == "2"))
    }

    /// A `game` of these `moves`, with the players and the result that the file names.
    pub fn draft(&self, game: String, moves: Vec<String>) -> Draft {
        let odd_bracket = || Error::input("a `[` or a `]` is missing or not escaped, so moves may be left out");
        Draft {
            game: Some(game),
            warnings: self.has_odd_bracket.then(odd_bracket).into_iter().collect(),
            tags: if self.wants_annotations { self.tags() } else { Vec::new() },
            notes: if self.wants_annotations { self.notes(&moves) } else { Notes::new() },
            moves,
            players: ["PB", "PW"].map(|key| self.value(key).unwrap_or_default().to_owned()).into(),
            date: self.value("DT").filter(|date| !date.is_empty()).map(str::to_owned),
            declared: self.value("RE").and_then(result_in),
            ..Draft::default()
        }
    }
}

/// The result that a value of `RE` names.
pub fn result_in(text: &str) -> Option<Value> {
    let text = text.trim().to_uppercase().replace("DRAW", "0").replace("JIGO", "0");
    Value::read(text.split('+').next().unwrap_or_default(), ["B", "0", "W"])
}

/// Gathers the variations while the text of a game is read.
#[derive(Default)]
struct SideLines {
    found: Variations<Property>,
    /// From the root to here.
    path: Vec<Property>,
    /// The length of `path` at each `(` that has yet to be closed.
    forks: Vec<usize>,
    /// Whether the next `)` ends a variation. The first one ends the main line, and one after another ends nothing new.
    is_in_variation: bool,
    has_left_main_line: bool,
    /// The length of the start of `path` that has no note any more.
    blanked: usize,
    /// The notes with which a variation has begun, until it has a move. They go with that move, or they would be said
    /// of the line that it leaves.
    introduction: Option<Vec<Property>>,
}

impl SideLines {
    fn add(&mut self, property: &Property) {
        let (key, value) = property;
        if key == COMMENT {
            for result in split_results(value, RESULTS).1 {
                let moves: Vec<_> = self.path.iter().filter(|(key, _)| !is_note(key)).cloned().collect();
                self.found.add(&moves, Some(result));
            }
        }
        match &mut self.introduction {
            Some(notes) if is_note(key) => notes.push(property.clone()),
            _ => self.path.push(property.clone()),
        }
        if is_move(key) {
            self.end_introduction();
        }
    }

    fn end_introduction(&mut self) {
        self.path.extend(self.introduction.take().into_iter().flatten());
    }

    fn open(&mut self) {
        self.forks.push(self.path.len());
        self.is_in_variation = self.has_left_main_line;
        if self.is_in_variation {
            self.introduction.get_or_insert_default();
        }
    }

    fn close(&mut self) {
        self.end_introduction();
        if std::mem::take(&mut self.is_in_variation) {
            self.found.add(&self.path, None);
        }
        self.has_left_main_line = true;
        self.path.truncate(self.forks.pop().unwrap_or_default());
        // The line that has just ended has the notes up to here. They are blanked, since the forks count them.
        let earlier = self.path.iter_mut().skip(self.blanked).filter(|(key, _)| is_note(key));
        earlier.for_each(|property| *property = Property::default());
        self.blanked = self.path.len();
    }
}

/// What `CA` says in the root node with which a `text` begins. It may come after the names that need it.
fn declared_encoding(text: &[u8]) -> Option<&'static TextEncoding> {
    let mut pieces = text.split(|&byte| byte == b']');
    let mut root = pieces.next().into_iter().chain(pieces.take_while(|piece| !ends_node(piece)));
    let label = |piece: &[u8]| {
        let (key, label) = str::from_utf8(piece).ok()?.split_once('[')?;
        let key = key.trim_start_matches(|c: char| c == ';' || c.is_whitespace()).trim_end();
        key.eq_ignore_ascii_case("CA").then(|| encoding(label).ok())?
    };
    root.find_map(label)
}

/// Whether a value that was not closed has run on to the `]` of a move.
fn ends_in_move(value: &str) -> bool {
    let node = value.rsplit_once(';').map(|(_, node)| node.trim().as_bytes());
    matches!(node, Some([b'B' | b'W', b'[', place @ ..]) if !place.contains(&b']'))
}

/// Whether the text after a value begins something else than a further property.
fn ends_node(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b';' | b'(' | b')', ..])
}

/// Up to its version 3 the format allowed `AddBlack` for `AB`.
fn short_key(mut key: String) -> String {
    if key.len() > 2 && key.starts_with(|c: char| c.is_ascii_uppercase()) {
        key.retain(|c| c.is_ascii_uppercase());
    }
    key
}

/// The points of `aa`, or of `aa:cc`.
pub fn rectangle(value: &str) -> Result<impl Iterator<Item = Point>> {
    let (from, to) = value.split_once(':').unwrap_or((value, value));
    let (from, to) = point(from).zip(point(to)).ok_or_else(|| Error::input(format!("`{value}` is not a point")))?;
    let columns = from.x.min(to.x)..=from.x.max(to.x);
    let rows = from.y.min(to.y)..=from.y.max(to.y);
    Ok(rows.flat_map(move |y| columns.clone().map(move |x| Point { x, y })))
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
