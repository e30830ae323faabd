//! Game records: the program's own JSON Lines, and the files of other programs. `docs/records.md` describes them.

mod json;
mod openings;
mod pgn;
mod psq;
mod puzzle;
mod reader;
mod sgf;
mod t1;
#[cfg(test)]
mod tests;
mod text;
mod transcript;

use std::path::Path;

pub use json::describe;
pub use openings::read_openings;
pub use puzzle::{Puzzle, read_puzzles};
pub use reader::Reader;

use self::reader::Draft;
use self::text::Text;
use crate::game::{Action, Position, Registry, Rules, Value};
use crate::games::GomokuRule;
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

    /// Reads moves that are separated by spaces, commas or nothing.
    pub fn from_moves(rules: &Rules, moves: &str) -> Result<Self> {
        Ok(Self::new(rules, transcript::parse(rules, transcript::words(moves))?))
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

/// Reads the next game of a text, or `None` at its end. It is told the game that the user has named, if any.
type ReadGame = fn(&mut Text<'_>, Option<&Rules>) -> Option<Result<Draft>>;

/// A kind of file.
struct Format {
    extension: &'static str,
    /// The games that another program's format is for. With none it holds any game, one on each line.
    families: &'static [&'static str],
    read: ReadGame,
    write: Option<fn(&Record) -> Result<String>>,
}

const JSON_LINES: Format =
    Format { extension: "jsonl", families: &[], read: |text, _| json::read(text), write: Some(json::write) };

/// For a file with none of the other extensions.
const ANY_LINES: Format = Format { extension: "", families: &[], read: transcript::read, write: Some(json::write) };

/// The first of a game is that game's own.
#[rustfmt::skip]
const FORMATS: [Format; 7] = [
    JSON_LINES,
    Format { extension: "txt", write: Some(transcript::write), ..ANY_LINES },
    Format { extension: "sgf", families: &["gomoku", "go", "hex", "othello"], read: sgf::read, write: Some(sgf::write) },
    Format { extension: "psq", families: &["gomoku"], read: |text, _| psq::read(text), write: Some(psq::write) },
    Format { extension: "T1", families: &["twixt"], read: |text, _| t1::read(text), write: Some(t1::write) },
    Format { extension: "tsgf", families: &["twixt"], read: |text, _| sgf::read_twixt(text), write: None },
    Format { extension: "pgn", families: &["chess"], read: |text, _| pgn::read(text), write: Some(pgn::write) },
];

impl Format {
    fn of(path: &Path) -> &'static Self {
        let path = if is_gzipped(path) { Path::new(path.file_stem().unwrap_or_default()) } else { path };
        FORMATS.iter().find(|format| has_extension(path, format.extension)).unwrap_or(&ANY_LINES)
    }

    fn is_foreign(&self) -> bool {
        !self.families.is_empty()
    }

    fn is_for(&self, rules: &Rules) -> bool {
        self.families.contains(&rules.family().as_str())
    }
}

/// Whether a file of this name has a game on each line.
pub fn is_own_format(path: &Path) -> bool {
    !Format::of(path).is_foreign()
}

/// The GAME string with what a file states about a game of Gomoku.
fn gomoku_name([cols, rows]: [usize; 2], rule: Option<GomokuRule>) -> String {
    let board = if cols == rows { format!("size={cols}") } else { format!("rows={rows},cols={cols}") };
    let rule = rule.map(|rule| format!(",rule={}", rule.name())).unwrap_or_default();
    format!("gomoku:{board}{rule}")
}

/// As Gomocup calls its leagues.
fn league(rule: GomokuRule) -> String {
    let (initial, rest) = rule.name().split_at(1);
    initial.to_ascii_uppercase() + rest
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
    let own = FORMATS.iter().find(|format| format.is_for(&record.rules)).and_then(|format| encode_as(format).ok());
    own.map_or_else(|| encode_as(&JSON_LINES), Ok)
}

/// The text of a file of that name. It is read back, because each format has games and options that it cannot express.
pub fn encode(path: &Path, records: &[Record], registry: &Registry) -> Result<String> {
    let format = Format::of(path);
    let refuse = |why: String| Error::input(format!("{} {why}; a .jsonl file holds any games", path.display()));
    let write = format.write.filter(|_| !is_gzipped(path));
    let write = write.ok_or_else(|| refuse("is of a kind that is read but not written".to_owned()))?;
    let cannot_hold = |record: &Record| refuse(format!("cannot hold {}", record.rules.name()));
    if let Some(other) = records.iter().find(|record| format.is_foreign() && !format.is_for(&record.rules)) {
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
