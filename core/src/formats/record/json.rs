//! The program's own records: JSON Lines, a game a line.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, json};

use super::variations::{Variation, Variations};
use super::{Draft, Record, Text};
use crate::game::{Count, Position, Side, Turn, Value};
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
    let dead = field(&others, "dead");
    let tags = field(&others, "tags");
    let notes = field(&others, "notes");
    Ok(Draft {
        game,
        moves,
        players,
        declared,
        reason,
        dead,
        date,
        tags,
        notes,
        variations,
        others,
        ..Draft::default()
    })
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
    let turn = if position.turn() == Turn::Chance {
        json!("chance")
    } else {
        json!(position.turn().mover().map(|side| side.index() + 1))
    };
    let mut line = json!({"game": position.rules().name(), "moves": moves, "turn": turn, "result": verdict(position)});
    position.returns().into_iter().for_each(|returns| line["returns"] = json!(returns));
    position.scores().into_iter().for_each(|(_, score)| line["score"] = json!(score));
    if let Some(count) = position.count().filter(|_| position.turn().is_over()) {
        let picture = position.picture();
        line["dead"] = count.dead.iter().map(|&at| picture.label(at)).collect();
        line["count"] = describe_count(&count);
    }
    line
}

/// One of the [`RESULTS`] for a finished game of two players, by who has the greater return.
pub fn verdict(position: &Position) -> Option<&'static str> {
    let kind = position.kind();
    let result = position.result().filter(|_| kind.players == 2)?;
    Some(Value::of(Side::First, 2.0 * result.share(Side::First, kind) - 1.0).word(RESULTS))
}

/// Each term, the prisoners and the totals with a number for either side, and the first side's `lead`.
fn describe_count(count: &Count) -> serde_json::Value {
    let rounded = |points: f32| (f64::from(points) * 1000.0).round() / 1000.0;
    let mut fields: Map<_, _> =
        count.terms.iter().map(|term| (term.name.to_owned(), json!(term.points.map(rounded)))).collect();
    fields.insert("prisoners".to_owned(), json!(count.prisoners));
    fields.insert("total".to_owned(), json!(Side::BOTH.map(|side| rounded(count.total(side)))));
    fields.insert("lead".to_owned(), json!(rounded(count.lead(Side::First))));
    fields.into()
}

impl Record {
    pub fn to_json(&self) -> serde_json::Value {
        self.describe_at(&self.position())
    }

    /// Like [`Self::to_json`], but quick: a game whose dead stones nobody has named gets no count.
    pub fn to_outline(&self) -> serde_json::Value {
        if self.dead.is_some() || !self.rules.removes_dead_stones() {
            return self.to_json();
        }
        let mut line = self.describe_at(&self.rules.after(&self.actions));
        line["result"] = serde_json::Value::Null;
        line.as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|key, _| !["returns", "dead", "count"].contains(&key.as_str())));
        line
    }

    fn describe_at(&self, end: &Position) -> serde_json::Value {
        let mut line = describe(end, &self.rules.move_names(&self.actions));
        if let Some(result) = self.declared.filter(|_| !line["count"].is_null() && self.rules.removes_dead_stones()) {
            line["result"] = json!(result.word(RESULTS));
            line["returns"] = json!(result.numbers(end.kind()));
        }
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
