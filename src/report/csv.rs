//! Records as CSV files.

use serde_json::{Map, Value};

use crate::{Error, Result};

/// One row, by its columns' headings.
pub type Record = Map<String, Value>;

/// The record of a JSON object.
pub fn record(object: Value) -> Record {
    if let Value::Object(fields) = object { fields } else { Record::new() }
}

/// The columns are those of the first record, without any that hold lists. With no records they are the `headings`.
pub fn csv(records: &[Record], headings: &[&str]) -> Result<String> {
    let own =
        |first: &Record| first.iter().filter(|(_, value)| !value.is_array()).map(|(key, _)| key.clone()).collect();
    let keys: Vec<String> = records.first().map_or_else(|| headings.iter().map(|&key| key.to_owned()).collect(), own);
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(keys.iter().map(|key| inert(key))).map_err(Error::failure)?;
    for record in records {
        writer.write_record(keys.iter().map(|key| cell(record.get(key)))).map_err(Error::failure)?;
    }
    String::from_utf8(writer.into_inner().map_err(Error::failure)?).map_err(Error::failure)
}

fn cell(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => inert(text),
        Some(other) => other.to_string(),
    }
}

/// Text that no spreadsheet takes for a formula.
fn inert(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { format!("'{text}") } else { text.to_owned() }
}
