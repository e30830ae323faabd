//! The program's own records: JSON Lines, a game a line.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, json};

use super::variations::{Variation, Variations};
use super::{Draft, Record, Text};
use crate::game::{Position, Value};
use crate::{Error, Result};

pub const RESULTS: [&str; 3] = ["first", "draw", "second"];

#[derive(Deserialize)]
#[serde(expecting = r#"a record such as {"game": "gomoku:size=9", "moves": ["e5", "e6"]}"#)]
struct Line {
    game: Option<String>,
    moves: Vec<String>,
    #[serde(flatten)]
    others: Map<String, serde_json::Value>,
}

pub fn read(text: &mut Text<'_>) -> Option<Result<Draft>> {
    text.next_line().map(|line| parse(&line))
}

pub fn parse(line: &str) -> Result<Draft> {
    let in_lower_case = |fields: serde_json::Value| match fields {
        serde_json::Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key.to_ascii_lowercase(), value)).collect()
        }
        other => other,
    };
    let fields = serde_json::from_str(line).map(in_lower_case);
    let Line { game, moves, others } = fields.and_then(serde_json::from_value).map_err(|error| {
        let cause = error.to_string().replace("line 1 column", "column");
        Error::input(format!("expected one JSON object on each line: {cause}"))
    })?;
    let text = |key: &str| others.get(key).and_then(serde_json::Value::as_str).map(str::to_owned);
    let players = field(&others, "players");
    let mut variations = Variations::default();
    let side_lines: Vec<Line> = field(&others, "variations");
    variations.lines.extend(side_lines.into_iter().map(|Line { moves, others, .. }| Variation {
        moves,
        declared: declared(&others),
        notes: field(&others, "notes"),
    }));
    let declared = declared(&others);
    let reason = text("reason");
    let date = text("date");
    let tags = field(&others, "tags");
    let notes = field(&others, "notes");
    Ok(Draft { game, moves, players, declared, reason, date, tags, notes, variations, others, ..Draft::default() })
}

/// A value of another form counts as absent, since its key may mean something else in a user's own file.
fn field<T: DeserializeOwned + Default>(fields: &Map<String, serde_json::Value>, key: &str) -> T {
    fields.get(key).and_then(|value| T::deserialize(value).ok()).unwrap_or_default()
}

fn declared(fields: &Map<String, serde_json::Value>) -> Option<Value> {
    Value::read(fields.get("declared")?.as_str()?.trim(), RESULTS)
}

pub fn write(record: &Record) -> Result<String> {
    Ok(format!("{}\n", record.to_json()))
}

/// The record of the game whose `moves` have reached `position`, with whose turn it is and the board's verdict.
pub fn describe(position: &Position, moves: &[String]) -> serde_json::Value {
    let turn = position.turn().mover().map(|side| side.index() + 1);
    let result = position.turn().result().map(|result| result.word(RESULTS));
    let mut line = json!({"game": position.rules().name(), "moves": moves, "turn": turn, "result": result});
    position.score().into_iter().for_each(|(_, score)| line["score"] = json!(score));
    line
}

impl Record {
    pub fn to_json(&self) -> serde_json::Value {
        let mut line = describe(&self.position(), &self.rules.move_names(&self.actions));
        if self.players.iter().any(|name| !name.is_empty()) {
            line["players"] = json!(self.players);
        }
        self.declared.into_iter().for_each(|result| line["declared"] = json!(result.word(RESULTS)));
        self.reason.iter().for_each(|reason| line["reason"] = json!(reason));
        self.date.iter().for_each(|date| line["date"] = json!(date));
        if !self.tags.is_empty() {
            line["tags"] = json!(self.tags);
        }
        if !self.notes.is_empty() {
            line["notes"] = json!(self.notes);
        }
        if !self.variations.is_empty() {
            line["variations"] = self.variations.iter().map(|variation| self.variation_to_json(variation)).collect();
        }
        line
    }

    fn variation_to_json(&self, Variation { moves, declared, notes }: &Variation) -> serde_json::Value {
        let mut line = json!({"moves": self.rules.move_names(moves)});
        declared.iter().for_each(|result| line["declared"] = json!(result.word(RESULTS)));
        if !notes.is_empty() {
            line["notes"] = json!(notes);
        }
        line
    }
}
