//! Records that also list the right moves.

use std::path::Path;

use serde::Deserialize;

use super::{Given, Reader, Record};
use crate::game::{Action, Registry, Rules};
use crate::{Error, Result};

/// An unfinished game with every move that counts as right.
pub struct Puzzle {
    pub record: Record,
    pub best: Vec<Action>,
    pub kind: Option<String>,
    /// The number of the puzzle's line in the file.
    pub line: usize,
}

pub fn read_puzzles(path: &Path, registry: &Registry, default: Option<&Rules>) -> Result<Vec<Puzzle>> {
    Reader::open(path, registry, Given::of_game(default))?.all_as(|record, others, line| {
        let position = record.position();
        position.require_mover().map_err(|error| Error::input(format!("{error}, so no move can solve the puzzle")))?;
        let names = others.get("best").and_then(|best| Vec::<String>::deserialize(best).ok());
        let names = names.filter(|names| !names.is_empty());
        let names = names.ok_or_else(|| Error::input(r#"a puzzle lists its right moves, such as "best": ["e5"]"#))?;
        let best = names.iter().map(|name| position.parse_action(name.trim()).map_err(|error| error.at("`best`")));
        let kind = others.get("kind").and_then(serde_json::Value::as_str).map(str::to_owned);
        Ok(Puzzle { best: best.collect::<Result<_>>()?, record, kind, line })
    })
}
