//! From the text of a file to checked games, one at a time.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::Encoding;

use super::compression::decompress;
use super::format::{Format, extension};
use super::{Draft, Record, Text};
use crate::game::names::{is_about_the_board, with_option, with_typed_terms, without_options};
use crate::game::{Occasion, Registry, Rules};
use crate::{Error, Result};

/// The name that stands for standard input.
pub const STANDARD_INPUT: &str = "-";

/// The most games of a file that are held in memory together.
const MOST_GAMES: usize = 1_000_000;

const GARBLED: &str = "some of the file's text is in another encoding, so names may be broken and moves lost; \
                       say which with --encoding, such as --encoding latin1";

/// What the user has said about a file.
#[derive(Clone, Default)]
pub struct Given {
    /// What the file does not say about its game is as in this one.
    pub game: Option<Rules>,
    /// The GAME string that the user has typed for it, if any. A komi or a way of counting is taken from `game` only if
    /// this states it, so that a file has the same result whichever model, run or board it meets.
    pub typed_game: String,
    /// Overrides the encoding that the file names. Without either, text is UTF-8.
    pub encoding: Option<&'static Encoding>,
    /// Whether the variations, the notes and the tags are read too.
    pub annotations: bool,
    /// A game in SGF is read only up to so many of its own moves.
    pub most_moves: Option<usize>,
}

impl Given {
    pub fn of_game(game: Option<&Rules>) -> Self {
        Self { game: game.cloned(), ..Self::default() }
    }
}

/// The games of one file. An outer error ends the file; an inner one concerns one game, and the next can be read.
pub struct Reader<'a> {
    /// The file's name, for messages.
    name: String,
    pub(super) format: Format,
    text: Text<'a>,
    registry: &'a Registry,
    given: Given,
    /// The latest GAME string with its game, which most records share.
    known: Option<(Option<String>, Rules)>,
    games: usize,
    begins_as_json: bool,
    has_named_encoding: bool,
}

type Others = serde_json::Map<String, serde_json::Value>;

impl<'a> Reader<'a> {
    pub fn open(path: &Path, registry: &'a Registry, given: Given) -> Result<Self> {
        if path == Path::new(STANDARD_INPUT) {
            return Ok(Self::new(Path::new("standard input"), io::stdin(), registry, given));
        }
        let file = File::open(path).map_err(|error| Error::unreadable(path, error))?;
        Ok(Self::new(path, file, registry, given))
    }

    /// Reads the `bytes` of a file of that name.
    pub fn new(path: &Path, bytes: impl Read + 'a, registry: &'a Registry, given: Given) -> Self {
        let mut text = Text::new(decompress(path, bytes), given.encoding);
        let format = match extension(path) {
            Some(_) => Format::of(path, registry, given.game.as_ref()),
            None => Format::of_text(text.ahead(), registry, given.game.as_ref()),
        };
        Self {
            name: path.display().to_string(),
            begins_as_json: text.ahead().trim_ascii_start().starts_with(b"{"),
            format,
            text,
            registry,
            given,
            known: None,
            games: 0,
            has_named_encoding: false,
        }
    }

    /// Every game, of which there is at least one. One that cannot be read is left out.
    /// `warn` hears of that, and of each record's own warnings.
    pub fn all(mut self, warn: &mut dyn FnMut(Error)) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        let mut warnings = Vec::new();
        let mut first_fault = None;
        while let Some(read) = self.next() {
            match read? {
                Ok(mut record) => {
                    warnings.append(&mut record.warnings);
                    records.push(record);
                }
                Err(error) if records.is_empty() && matches!(self.format, Format::Unknown) => return Err(error),
                Err(error) => {
                    warnings.push(Error::input(format!("{error}; that game is left out")));
                    first_fault.get_or_insert(error);
                }
            }
            self.check_count()?;
        }
        if records.is_empty() {
            return Err(first_fault.unwrap_or_else(|| self.holds_no_game()));
        }
        warnings.into_iter().for_each(warn);
        Ok(records)
    }

    /// What `make` makes of every game, its other keys and its last line. No game may be unreadable.
    pub(super) fn all_as<T>(mut self, make: impl Fn(Record, Others, usize) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        while let Some(made) = self.next_as(&make) {
            all.push(made??);
            self.check_count()?;
        }
        if all.is_empty() { Err(self.holds_no_game()) } else { Ok(all) }
    }

    fn check_count(&self) -> Result<()> {
        if self.games > MOST_GAMES {
            let cause = format!("only `import` takes more than {MOST_GAMES} games");
            return Err(Error::unreadable(Path::new(&self.name), cause));
        }
        Ok(())
    }

    fn holds_no_game(&self) -> Error {
        Error::input(format!("{} holds no game", self.name))
    }

    fn next_as<T>(&mut self, make: impl Fn(Record, Others, usize) -> Result<T>) -> Option<Result<Result<T>>> {
        self.text.begin_game();
        let draft = self.format.read(&mut self.text, &self.given);
        if let Some(error) = self.text.take_failure() {
            return Some(Err(Error::unreadable(Path::new(&self.name), error)));
        }
        self.games += 1;
        let made = draft?.and_then(|mut draft| {
            let mut record = self.check(&draft)?;
            if self.given.annotations {
                draft.add_annotations(&mut record);
            }
            if self.text.is_garbled && !std::mem::replace(&mut self.has_named_encoding, true) {
                record.warn(GARBLED);
            }
            record.warnings = record.warnings.into_iter().map(|warning| self.place(warning)).collect();
            make(record, std::mem::take(&mut draft.others), self.text.line)
        });
        Some(Ok(made.map_err(|error| self.explain(error))))
    }

    fn check(&mut self, draft: &Draft) -> Result<Record> {
        let rules = self.rules(draft.game.clone())?;
        if !self.format.is_foreign() || draft.is_transcript {
            return draft.check(rules);
        }
        let lenient = rules.variant(Occasion::Foreign);
        let leniently = |refusal| draft.check_up_to_the_end(lenient.ok_or(refusal)?);
        let record = draft.check_up_to_the_end(rules).or_else(leniently)?;
        let Some(option) = draft.plays_on.filter(|_| draft.ignores_draw(&record)) else { return Ok(record) };
        let game = with_option(&without_options(&record.rules.name(), &["claim_draws"]), option);
        let longer = draft.check_up_to_the_end(self.registry.rules(&game)?)?;
        // No option helps against a stalemate.
        let has_helped = longer.actions != record.actions || longer.result() != record.result();
        Ok(if has_helped { longer } else { record })
    }

    fn rules(&mut self, game: Option<String>) -> Result<Rules> {
        if let Some((_, rules)) = self.known.as_ref().filter(|(known, _)| *known == game) {
            return Ok(rules.clone());
        }
        let completed = match (&game, &self.given.game) {
            (Some(stated), Some(default)) if self.format.is_foreign() && family(stated) == default.family() => {
                Some(complete(stated, &with_typed_terms(&default.name(), &self.given.typed_game)))
            }
            _ => game.clone(),
        };
        let rules = named_rules(completed.as_deref(), self.registry, self.given.game.as_ref())?;
        Ok(self.known.insert((game, rules)).1.clone())
    }

    /// Says of which game a fault is.
    fn place(&self, error: Error) -> Error {
        let place =
            if self.format.is_foreign() { format!("game {}", self.games) } else { format!("line {}", self.text.line) };
        error.abridged().at(format!("{}, {place}", self.name))
    }

    /// Says of which game a fault is, and what may have made that game unreadable.
    fn explain(&self, error: Error) -> Error {
        let is_unknown = matches!(self.format, Format::Unknown) && self.games == 1;
        if is_unknown && !self.begins_as_json {
            let as_moves = self.given.game.as_ref().filter(|_| !self.text.is_garbled).map(|rules| {
                format!(", nor does it hold a game of {} on each line ({})", rules.name(), error.abridged())
            });
            let fault = format!("{} is of no known format{}", self.name, as_moves.unwrap_or_default());
            return Error::input(fault).advising(Format::list(self.registry));
        }
        let error = self.place(error);
        if self.text.is_garbled { Error::input(format!("{error} ({GARBLED})")) } else { error }
    }
}

impl Iterator for Reader<'_> {
    type Item = Result<Result<Record>>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_as(|record, _, _| Ok(record))
    }
}

pub fn named_rules(game: Option<&str>, registry: &Registry, default: Option<&Rules>) -> Result<Rules> {
    let unnamed = || Error::input("the record names no `game`; add one or give --game");
    match game.filter(|&game| default.is_none_or(|default| default.name() != game)) {
        Some(game) => registry.rules(game),
        None => default.cloned().ok_or_else(unnamed),
    }
}

fn family(game: &str) -> &str {
    game.split(':').next().unwrap_or_default()
}

/// A GAME string with the options of `default` that it lacks. A board that it states is taken to be whole.
fn complete(stated: &str, default: &str) -> String {
    let states_board = stated.split([':', ',']).any(is_about_the_board);
    let options = default.split([':', ',']).skip(1).filter(|option| !(states_board && is_about_the_board(option)));
    let lacking = options.filter(|option| !stated.contains(option.split_inclusive('=').next().unwrap_or_default()));
    lacking.fold(stated.to_owned(), |game, option| with_option(&game, option))
}
