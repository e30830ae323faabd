//! The program's own game records: JSON Lines, a game a line.

use std::path::Path;

use serde::Deserialize;

use crate::game::{Action, Registry, Rules};
use crate::{Error, Result, store};

/// A game whose moves have been checked.
pub struct Record {
    pub rules: Rules,
    pub actions: Vec<Action>,
}

#[derive(Deserialize)]
#[serde(expecting = r#"a record such as {"game": "gomoku:size=9", "moves": ["e5", "e6"]}"#)]
struct Line {
    game: Option<String>,
    moves: Vec<String>,
}

impl Record {
    /// Reads moves that are separated by spaces or commas.
    pub fn from_moves(rules: &Rules, moves: &str) -> Result<Self> {
        let moves: Vec<_> =
            moves.split(|c: char| c.is_whitespace() || c == ',').filter(|text| !text.is_empty()).collect();
        Ok(Self { actions: rules.parse_moves(&moves)?, rules: rules.clone() })
    }
}

/// Reads every game of a file. A line that names no game is one of `default`.
pub fn read(path: &Path, registry: &Registry, default: Option<&Rules>) -> Result<Vec<Record>> {
    let mut known: Option<(String, Rules)> = None;
    let mut parse = |text: &str| {
        let line: Line = serde_json::from_str(text).map_err(|error| {
            Error::input(format!(
                "expected one JSON object on each line: {}",
                error.to_string().replace("line 1 column", "column")
            ))
        })?;
        let rules = match (line.game, &known) {
            (Some(game), Some((name, rules))) if game == *name => rules.clone(),
            (Some(game), _) => known.insert((game.clone(), registry.rules(&game)?)).1.clone(),
            (None, _) => {
                default.cloned().ok_or_else(|| Error::input("the record names no `game`; add one or give --game"))?
            }
        };
        Ok(Record { actions: rules.parse_moves(&line.moves)?, rules })
    };
    let text = store::read_text(path)?;
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let place = |error: Error, number: usize| error.at(format!("{}, line {number}", path.display()));
    let records: Vec<_> =
        lines.map(|(line, number)| parse(line).map_err(|error| place(error, number))).collect::<Result<_>>()?;
    if records.is_empty() {
        return Err(Error::input(format!("{} holds no game", path.display())));
    }
    Ok(records)
}
