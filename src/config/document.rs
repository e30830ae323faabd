//! A TOML file as a tree that remembers the line of each key.

use std::collections::HashSet;

use toml::de::DeTable;
use toml::{Table, Value};

use super::setting::Setting;
use crate::{Error, Result};

pub struct Entry {
    pub name: String,
    pub value: Value,
    /// The file and the line.
    pub origin: String,
    /// A table's entries, in the order in which they were written.
    pub children: Vec<Entry>,
}

impl Entry {
    /// The whole of a `file`, as a table without a name.
    pub fn parse(text: &str, file: &str) -> Result<Self> {
        let ends: Vec<_> = text.match_indices('\n').map(|(end, _)| end).collect();
        let line = |offset: usize| 1 + ends.partition_point(|&end| end < offset);
        let place = |offset: usize| format!("{file}, line {}", line(offset));
        let not_toml = |error: toml::de::Error| {
            let offset = error.span().map_or(0, |span| span.start);
            Error::input(format!("not valid TOML: {}", error.message())).at(place(offset))
        };
        let (values, spans) = (text.parse::<Table>().map_err(not_toml)?, DeTable::parse(text).map_err(not_toml)?);
        let children = entries(&values, spans.get_ref(), &place);
        let whole = Self { name: String::new(), value: values.into(), origin: file.to_owned(), children };
        // TOML refuses a key that is repeated exactly, but not one in another letter case or in quotes.
        let mut seen = HashSet::new();
        match whole.settings().into_iter().find(|setting| !seen.insert(setting.key.clone())) {
            Some(Setting { key, origin, .. }) => Err(Error::input(format!("`{key}` is set twice")).at(origin)),
            None => Ok(whole),
        }
    }

    /// A `value` that a program has given, all of which has one `origin`.
    pub fn of_value(name: &str, value: &Value, origin: &str) -> Self {
        let children = value.as_table().into_iter().flatten().map(|(name, value)| Self::of_value(name, value, origin));
        Self { name: name.to_owned(), value: value.clone(), origin: origin.to_owned(), children: children.collect() }
    }

    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name.eq_ignore_ascii_case(name))
    }

    /// Every value below this table, under its dotted path.
    pub fn settings(&self) -> Vec<Setting> {
        let of_child = |child: &Self| match child.value {
            Value::Table(_) => {
                let below = child.settings().into_iter();
                below
                    .map(|setting| Setting {
                        key: format!("{}.{}", child.name.to_ascii_lowercase(), setting.key),
                        ..setting
                    })
                    .collect()
            }
            _ => vec![Setting::new(&child.name, child.value.clone(), &child.origin)],
        };
        self.children.iter().flat_map(of_child).collect()
    }

    /// The error for a value that is not what is `expected`.
    pub fn mistake(&self, expected: &str) -> Error {
        Error::input(format!("`{}` is {}, but must be {expected}", self.name, self.value)).at(&self.origin)
    }
}

/// The text of a file that sets these dotted keys.
pub fn write(entries: impl IntoIterator<Item = (String, Value)>) -> String {
    entries.into_iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
}

fn entries(values: &Table, spans: &DeTable<'_>, place: &dyn Fn(usize) -> String) -> Vec<Entry> {
    let mut spans: Vec<_> = spans.iter().collect();
    spans.sort_by_key(|(name, _)| name.span().start);
    let mut found = Vec::new();
    for (name, spanned) in spans {
        let value = &values[name.get_ref().as_ref()];
        let tables = value.as_table().zip(spanned.get_ref().as_table());
        found.push(Entry {
            name: name.get_ref().to_string(),
            value: value.clone(),
            origin: place(name.span().start),
            children: tables.map_or(Vec::new(), |(values, spans)| entries(values, spans, place)),
        });
    }
    found
}
