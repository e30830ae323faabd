//! The program's own game records: JSON Lines, a game a line.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::game::{Action, Position, Registry, Rules};
use crate::{Error, Result, store};

/// A game whose moves have been checked.
pub struct Record {
    pub rules: Rules,
    pub actions: Vec<Action>,
}

/// An unfinished game with every move that counts as right.
pub struct Puzzle {
    pub record: Record,
    pub best: Vec<Action>,
    pub kind: Option<String>,
    /// Its line in the file.
    pub line: usize,
}

#[derive(Deserialize)]
#[serde(expecting = r#"a record such as {"game": "gomoku:size=9", "moves": ["e5", "e6"]}"#)]
struct Line {
    game: Option<String>,
    moves: Vec<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Line {
    fn parse(text: &str) -> Result<Self> {
        serde_json::from_str(text).map_err(|error| {
            let cause = error.to_string().replace("line 1 column", "column");
            Error::input(format!("expected one JSON object on each line: {cause}"))
        })
    }
}

fn unnamed() -> Error {
    Error::input("the record names no `game`; add one or give --game")
}

impl Record {
    /// Reads one line, which is a game of `default` if it names none.
    pub fn parse(text: &str, registry: &Registry, default: Option<&Rules>) -> Result<Self> {
        let Line { game, moves, .. } = Line::parse(text)?;
        let rules = game.map_or_else(|| default.cloned().ok_or_else(unnamed), |game| registry.rules(&game))?;
        Ok(Self { actions: rules.parse_moves(&moves)?, rules })
    }

    /// The last position.
    pub fn position(&self) -> Position {
        self.rules.after(&self.actions)
    }

    /// Reads moves that are separated by spaces or commas.
    pub fn from_moves(rules: &Rules, moves: &str) -> Result<Self> {
        let moves: Vec<_> =
            moves.split(|c: char| c.is_whitespace() || c == ',').filter(|text| !text.is_empty()).collect();
        Ok(Self { actions: rules.parse_moves(&moves)?, rules: rules.clone() })
    }
}

/// Reads every game of a file. A line that names no game is one of `default`.
pub fn read(path: &Path, registry: &Registry, default: Option<&Rules>) -> Result<Vec<Record>> {
    read_as(path, registry, default, |record, _, _| Ok(record))
}

pub fn read_puzzles(path: &Path, registry: &Registry, default: Option<&Rules>) -> Result<Vec<Puzzle>> {
    read_as(path, registry, default, |record, others, line| {
        let position = record.position();
        position.turn().mover().ok_or_else(|| Error::input("the game is over, so no move can solve the puzzle"))?;
        let names = others.get("best").and_then(|best| Vec::<String>::deserialize(best).ok());
        let names = names.filter(|names| !names.is_empty());
        let names = names.ok_or_else(|| Error::input(r#"a puzzle lists its right moves, such as "best": ["e5"]"#))?;
        let best = names.iter().map(|name| position.parse_action(name.trim()).map_err(|error| error.at("`best`")));
        let kind = others.get("kind").and_then(Value::as_str).map(str::to_owned);
        Ok(Puzzle { best: best.collect::<Result<_>>()?, record, kind, line })
    })
}

/// Reads what `make` makes of each line's game, its other keys and its number.
fn read_as<T>(
    path: &Path,
    registry: &Registry,
    default: Option<&Rules>,
    make: impl Fn(Record, &Map<String, Value>, usize) -> Result<T>,
) -> Result<Vec<T>> {
    let mut known: Option<(String, Rules)> = None;
    let mut parse = |text: &str, number: usize| {
        let line = Line::parse(text)?;
        let rules = match (line.game, &known) {
            (Some(game), Some((name, rules))) if game == *name => rules.clone(),
            (Some(game), _) => known.insert((game.clone(), registry.rules(&game)?)).1.clone(),
            (None, _) => default.cloned().ok_or_else(unnamed)?,
        };
        make(Record { actions: rules.parse_moves(&line.moves)?, rules }, &line.others, number)
    };
    let text = store::read_text(path)?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let place = |error: Error, number: usize| error.at(format!("{}, line {number}", path.display()));
    let records: Vec<_> =
        lines.map(|(line, number)| parse(line, number).map_err(|error| place(error, number))).collect::<Result<_>>()?;
    if records.is_empty() {
        return Err(Error::input(format!("{} holds no game", path.display())));
    }
    Ok(records)
}
