//! Game records: the program's own JSON Lines, and the files of other programs. `docs/records.md` describes them.

mod json;
mod pgn;
mod psq;
mod puzzle;
mod reader;
mod sgf;
mod t1;
#[cfg(test)]
mod tests;
mod text;

use std::path::Path;

pub use json::describe;
pub use puzzle::{Puzzle, read_puzzles};
pub use reader::Reader;

use self::reader::Draft;
use self::text::Text;
use crate::game::{Action, Position, Registry, Rules, Value};
use crate::{Error, Result, store};

/// A game whose moves have been checked.
#[derive(Clone)]
pub struct Record {
    pub rules: Rules,
    pub actions: Vec<Action>,
    /// The first side's first. A name that is not known is empty.
    pub players: [String; 2],
    /// The result that the file claims, such as by a resignation.
    pub declared: Option<Value>,
    /// Why it was declared.
    pub reason: Option<String>,
}

impl Record {
    pub fn new(rules: &Rules, actions: Vec<Action>) -> Self {
        Self { rules: rules.clone(), actions, players: Default::default(), declared: None, reason: None }
    }

    /// Reads one line of JSON, which is a game of `default` if it names none.
    pub fn parse(line: &str, registry: &Registry, default: Option<&Rules>) -> Result<Self> {
        let mut draft = json::parse(line)?;
        let rules = reader::named_rules(draft.game.take().as_deref(), registry, default)?;
        draft.check(rules)
    }

    /// Reads moves that are separated by spaces or commas.
    pub fn from_moves(rules: &Rules, moves: &str) -> Result<Self> {
        let moves: Vec<_> =
            moves.split(|c: char| c.is_whitespace() || c == ',').filter(|text| !text.is_empty()).collect();
        Ok(Self::new(rules, rules.parse_moves(&moves)?))
    }

    /// The last position.
    pub fn position(&self) -> Position {
        self.rules.after(&self.actions)
    }

    /// The board's verdict, or else what is declared.
    pub fn result(&self) -> Option<Value> {
        self.position().turn().result().or(self.declared)
    }

    /// The players' names, each fit to stand on a line of its own, and `unknown` for one that is empty.
    fn names_or(&self, unknown: &str) -> [String; 2] {
        self.players.each_ref().map(|name| if name.is_empty() { unknown } else { name }.replace(char::is_control, " "))
    }
}

/// A kind of file.
struct Format {
    extension: &'static str,
    /// The one game that it is for.
    family: Option<&'static str>,
    /// The next game of a text, or `None` at its end.
    read: fn(&mut Text<'_>) -> Option<Result<Draft>>,
    write: Option<fn(&Record) -> Result<String>>,
}

/// The first is for any other extension too, and the first of a game is that game's own.
const FORMATS: [Format; 6] = [
    Format { extension: "jsonl", family: None, read: json::read, write: Some(json::write) },
    Format { extension: "sgf", family: Some("gomoku"), read: sgf::read_gomoku, write: Some(sgf::write) },
    Format { extension: "psq", family: Some("gomoku"), read: psq::read, write: Some(psq::write) },
    Format { extension: "T1", family: Some("twixt"), read: t1::read, write: Some(t1::write) },
    Format { extension: "tsgf", family: Some("twixt"), read: sgf::read_twixt, write: None },
    Format { extension: "pgn", family: Some("chess"), read: pgn::read, write: Some(pgn::write) },
];

impl Format {
    fn of(path: &Path) -> &'static Self {
        let path = if is_gzipped(path) { Path::new(path.file_stem().unwrap_or_default()) } else { path };
        FORMATS.iter().find(|format| has_extension(path, format.extension)).unwrap_or(&FORMATS[0])
    }
}

/// Whether a file of this name is JSON Lines.
pub fn is_own_format(path: &Path) -> bool {
    Format::of(path).family.is_none()
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn is_gzipped(path: &Path) -> bool {
    has_extension(path, "gz")
}

/// Reads every game of a file. What the file does not say about its game is as in `default`.
pub fn read(path: &Path, registry: &Registry, default: Option<&Rules>) -> Result<Vec<Record>> {
    Reader::open(path, registry, default)?.all()
}

/// Writes a file in the format that its name calls for.
pub fn write(path: &Path, records: &[Record], registry: &Registry) -> Result<()> {
    let text = encode(path, records, registry)?;
    path.parent().map_or(Ok(()), store::create_folder)?;
    store::write_atomically(path, text.as_bytes())
}

/// A file's name and text, in the game's own format if that can hold the record.
pub fn encode_natively(record: &Record, registry: &Registry) -> Result<(String, String)> {
    let family = record.rules.family();
    let encode_as = |format: &Format| {
        let name = format!("{family}.{}", format.extension);
        encode(Path::new(&name), std::slice::from_ref(record), registry).map(|text| (name, text))
    };
    let own = FORMATS.iter().find(|format| format.family == Some(&family)).and_then(|format| encode_as(format).ok());
    own.map_or_else(|| encode_as(&FORMATS[0]), Ok)
}

/// The text of a file of that name. It is read back, because each format has games and options that it cannot express.
pub fn encode(path: &Path, records: &[Record], registry: &Registry) -> Result<String> {
    let format = Format::of(path);
    let refuse = |why: String| Error::input(format!("{} {why}; a .jsonl file holds any games", path.display()));
    let write = format.write.filter(|_| !is_gzipped(path));
    let write = write.ok_or_else(|| refuse("is of a kind that is read but not written".to_owned()))?;
    let cannot_hold = |record: &Record| refuse(format!("cannot hold {}", record.rules.name()));
    if let Some(other) = records.iter().find(|record| format.family.is_some_and(|own| own != record.rules.family())) {
        return Err(cannot_hold(other));
    }
    let text = records.iter().map(write).collect::<Result<String>>()?;
    let mut copies = Reader::new(path, text.as_bytes(), registry, None);
    for record in records {
        let copy = copies.next().and_then(|copy| copy.ok()?.ok());
        if !copy.is_some_and(|copy| copy.rules.name() == record.rules.name() && copy.actions == record.actions) {
            let holds_it_alone = records.len() > 1 && encode(path, std::slice::from_ref(record), registry).is_ok();
            return Err(if holds_it_alone {
                refuse("cannot hold several games".to_owned())
            } else {
                cannot_hold(record)
            });
        }
    }
    drop(copies);
    Ok(text)
}
