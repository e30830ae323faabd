//! The kinds of file, and how one is recognised.

use std::path::Path;

use super::compression::is_compressed;
use super::{Draft, Given, Record, Text, json, pgn, psq, sgf, t1, transcript};
use crate::Result;
use crate::game::Rules;

/// Reads the next game of a text, or `None` at its end.
type ReadGame = fn(&mut Text<'_>, &Given) -> Option<Result<Draft>>;

pub struct Format {
    pub extension: &'static str,
    /// The games that another program's format is for. With none it holds any game, one on each line.
    families: &'static [&'static str],
    pub read: ReadGame,
    pub write: Option<fn(&Record) -> Result<String>>,
}

pub const JSON_LINES: Format =
    Format { extension: "jsonl", families: &[], read: |text, _| json::read(text), write: Some(json::write) };

/// For a file with none of the other extensions.
const ANY_LINES: Format = Format {
    extension: "",
    families: &[],
    read: |text, given| transcript::read(text, given.game.as_ref()),
    write: Some(json::write),
};

/// The first of a game is that game's own.
#[rustfmt::skip]
const FORMATS: [Format; 7] = [
    JSON_LINES,
    Format { extension: "txt", write: Some(transcript::write), ..ANY_LINES },
    Format { extension: "sgf", families: &["gomoku", "go", "hex", "othello"], read: sgf::read, write: Some(sgf::write) },
    Format { extension: "psq", families: &["gomoku"], read: |text, _| psq::read(text), write: Some(psq::write) },
    Format { extension: "T1", families: &["twixt"], read: |text, _| t1::read(text), write: Some(t1::write) },
    Format { extension: "tsgf", families: &["twixt"], read: |text, _| sgf::read_twixt(text), write: None },
    Format { extension: "pgn", families: &["chess"], read: pgn::read, write: Some(pgn::write) },
];

impl Format {
    pub fn of(path: &Path) -> &'static Self {
        Self::named(&extension(path).unwrap_or_default())
    }

    /// That of a text whose name has no extension, such as standard input, by how it begins.
    pub fn of_text(start: &[u8], game: Option<&Rules>) -> &'static Self {
        let family = game.map(Rules::family);
        let start = start.trim_ascii_start();
        Self::named(match start {
            [b'(', ..] if family.as_deref() == Some("twixt") => "tsgf",
            [b'(', ..] => "sgf",
            [b'[', letter, ..] if letter.is_ascii_alphabetic() => "pgn",
            [b'1', b'.', ..] | [b'%', ..] if family.as_deref().is_none_or(|family| family == "chess") => "pgn",
            [b'#', ..] if start.windows(b"# player 1".len()).any(|text| text.eq_ignore_ascii_case(b"# player 1")) => {
                "T1"
            }
            _ if start.starts_with(b"Piskvorky") => "psq",
            _ => "",
        })
    }

    /// Another program's format for a game, if there is one.
    pub fn own_of(rules: &Rules) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.is_for(rules))
    }

    /// A sentence for somebody whose file is of no known kind.
    pub fn list() -> String {
        let extensions = FORMATS.map(|format| format!(".{}", format.extension)).join(", ");
        format!(
            "The extension tells the format. These are read: {extensions}, each also with .gz or .zst after it. Lines of moves need --game."
        )
    }

    pub fn is_known(&self) -> bool {
        !self.extension.is_empty()
    }

    pub fn is_foreign(&self) -> bool {
        !self.families.is_empty()
    }

    pub fn is_for(&self, rules: &Rules) -> bool {
        self.families.contains(&rules.family().as_str())
    }

    fn named(extension: &str) -> &'static Self {
        FORMATS.iter().find(|format| format.extension.eq_ignore_ascii_case(extension)).unwrap_or(&ANY_LINES)
    }
}

/// Whether a file of this name has a game on each line.
pub fn is_own_format(path: &Path) -> bool {
    !Format::of(path).is_foreign()
}

/// The one before that of a compression.
pub fn extension(path: &Path) -> Option<String> {
    let path = if is_compressed(path) { Path::new(path.file_stem()?) } else { path };
    Some(path.extension()?.to_string_lossy().into_owned())
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
