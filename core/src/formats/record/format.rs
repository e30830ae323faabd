//! The kinds of file, and how one is recognised.

use std::path::Path;

use super::compression::is_compressed;
use super::{Draft, Given, Record, Text, json, othello, pgn, psq, sgf, t1, transcript};
use crate::Result;
use crate::game::{RecordFormat, Registry, Rules};

#[derive(Clone, Copy)]
pub enum Format {
    JsonLines,
    /// Lines of moves or of JSON, in a `.txt` file.
    Transcripts,
    /// Lines of moves or of JSON, in a file with no known extension.
    Unknown,
    /// Another program's format, which a game has brought.
    Foreign(RecordFormat),
}

impl Format {
    /// Where two games have formats with one extension, that of the `game` at hand comes first.
    pub fn of(path: &Path, registry: &Registry, game: Option<&Rules>) -> Self {
        Self::named(&extension(path).unwrap_or_default(), registry, game)
    }

    /// The format of a text whose name has no extension, such as standard input, by how the text begins.
    pub fn of_text(start: &[u8], registry: &Registry, game: Option<&Rules>) -> Self {
        let has = |extension| game.is_some_and(|rules| format_of_game(rules, extension).is_some());
        let start = start.trim_ascii_start();
        let extension = match start {
            [b'(', ..] if has("tsgf") => "tsgf",
            [b'(', ..] => "sgf",
            [b'[', letter, ..] if letter.is_ascii_alphabetic() => "pgn",
            [b'1', b'.', ..] | [b'%', ..] if game.is_none() || has("pgn") => "pgn",
            [b'#', ..] if start.windows(b"# player 1".len()).any(|text| text.eq_ignore_ascii_case(b"# player 1")) => {
                "T1"
            }
            _ if start.starts_with(b"Piskvorky") => "psq",
            _ => "",
        };
        Self::named(extension, registry, game)
    }

    /// A sentence for somebody whose file is of no known kind.
    pub fn list(registry: &Registry) -> String {
        let mut extensions = Vec::new();
        for extension in Self::known(registry, None).map(|format| format!(".{}", format.extension())) {
            if !extensions.contains(&extension) {
                extensions.push(extension);
            }
        }
        format!(
            "The extension tells the format. These are read: {}, each also with .gz or .zst after it. Lines of moves \
             need --game.",
            extensions.join(", ")
        )
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::JsonLines => "jsonl",
            Self::Transcripts => "txt",
            Self::Unknown => "",
            Self::Foreign(format) => format.extension(),
        }
    }

    pub fn is_foreign(self) -> bool {
        matches!(self, Self::Foreign(_))
    }

    /// This format as a game writes it, or `None` if it is only for other games.
    pub fn for_game(self, rules: &Rules) -> Option<Self> {
        match self {
            Self::Foreign(format) => format_of_game(rules, format.extension()).map(Self::Foreign),
            any_game => Some(any_game),
        }
    }

    /// Reads the next game of a text, or `None` at its end.
    pub fn read(self, text: &mut Text<'_>, given: &Given) -> Option<Result<Draft>> {
        match self {
            Self::JsonLines => json::read(text),
            Self::Transcripts | Self::Unknown => transcript::read(text, given.game.as_ref()),
            Self::Foreign(RecordFormat::Sgf(_) | RecordFormat::Ggf) => sgf::read(text, given),
            Self::Foreign(RecordFormat::Psq) => psq::read(text),
            Self::Foreign(RecordFormat::T1) => t1::read(text),
            Self::Foreign(RecordFormat::Tsgf) => sgf::read_twixt(text),
            Self::Foreign(RecordFormat::Pgn) => pgn::read(text, given),
            Self::Foreign(RecordFormat::WthorPgn) => pgn::read_othello(text),
            Self::Foreign(RecordFormat::Obf) => othello::read_obf(text),
            Self::Foreign(RecordFormat::Custom { read, .. }) => {
                text.peek()?;
                let found = read(&text.take_while(|_| true));
                Some(found.map(|(game, moves)| Draft { game: Some(game), moves, ..Draft::default() }))
            }
        }
    }

    /// The text of one game, or `None` if the format is only read.
    pub fn write(self, record: &Record) -> Option<Result<String>> {
        Some(match self {
            Self::JsonLines | Self::Unknown => json::write(record),
            Self::Transcripts => transcript::write(record),
            Self::Foreign(RecordFormat::Sgf(game)) => sgf::write(record, game),
            Self::Foreign(RecordFormat::Psq) => psq::write(record),
            Self::Foreign(RecordFormat::T1) => t1::write(record),
            Self::Foreign(RecordFormat::Tsgf | RecordFormat::Ggf | RecordFormat::Obf | RecordFormat::WthorPgn) => {
                return None;
            }
            Self::Foreign(RecordFormat::Pgn) => pgn::write(record),
            Self::Foreign(RecordFormat::Custom { write, .. }) => Ok(write(&record.position())),
        })
    }

    fn known(registry: &Registry, game: Option<&Rules>) -> impl Iterator<Item = Self> {
        let of_game = game.map(|rules| rules.record_formats()).unwrap_or_default();
        let foreign = of_game.into_iter().chain(registry.record_formats());
        [Self::JsonLines, Self::Transcripts].into_iter().chain(foreign.map(Self::Foreign))
    }

    fn named(extension: &str, registry: &Registry, game: Option<&Rules>) -> Self {
        let is_named = |format: &Self| format.extension().eq_ignore_ascii_case(extension);
        Self::known(registry, game).find(is_named).unwrap_or(Self::Unknown)
    }
}

fn format_of_game(rules: &Rules, extension: &str) -> Option<RecordFormat> {
    rules.record_formats().into_iter().find(|format| format.extension().eq_ignore_ascii_case(extension))
}

/// Whether a file of this name, which holds a game of these `rules`, has a game on each line.
pub fn is_own_format(path: &Path, rules: &Rules) -> bool {
    extension(path).is_none_or(|extension| format_of_game(rules, &extension).is_none())
}

/// A file's extension, or in a compressed file the extension before the last.
pub fn extension(path: &Path) -> Option<String> {
    let path = if is_compressed(path) { Path::new(path.file_stem()?) } else { path };
    Some(path.extension()?.to_string_lossy().into_owned())
}

pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
