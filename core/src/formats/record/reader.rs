//! From the text of a file to checked games, one at a time.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

use super::{Format, Record, Text, is_gzipped, transcript};
use crate::game::{Registry, Rules, Value, is_about_the_board};
use crate::{Error, Result};

/// The most games of a file that are held in memory together.
const MOST_GAMES: usize = 1_000_000;

/// A game as its file has it.
#[derive(Default)]
pub struct Draft {
    /// A GAME string. That of another program's file has only the options that the file states.
    pub game: Option<String>,
    pub moves: Vec<String>,
    /// Whether the moves may be joined to each other, and lack their forced passes.
    pub is_transcript: bool,
    pub players: [String; 2],
    pub declared: Option<Value>,
    pub reason: Option<String>,
    /// The keys of a JSON record that have no field here.
    pub others: serde_json::Map<String, serde_json::Value>,
}

impl Draft {
    pub fn check(self, rules: Rules) -> Result<Record> {
        let Self { moves, players, declared, reason, .. } = self;
        let actions = if self.is_transcript {
            transcript::parse(&rules, moves.iter().map(String::as_str))
        } else {
            rules.parse_moves(&moves)
        };
        Ok(Record { actions: actions?, rules, players, declared, reason })
    }

    /// Other programs play on after the end, and some write a resignation as a move.
    fn check_up_to_the_end(self, rules: Rules) -> Result<Record> {
        let (mut position, mut declared, mut reason) = (rules.start(), self.declared, None);
        for (text, number) in self.moves.iter().zip(1..) {
            let Some(mover) = position.turn().mover() else { break };
            if text.eq_ignore_ascii_case("resign") {
                declared = Some(Value::of(mover, -1.0));
                break;
            }
            let is_foul = || position.picture().barred.iter().any(|at| at.name().eq_ignore_ascii_case(text));
            let action = match position.parse_action(text) {
                // Gomocup's managers record a move on a forbidden point, and score it as a loss.
                Err(error) if rules.family() == "gomoku" && is_foul() => {
                    (declared, reason) = (Some(Value::of(mover, -1.0)), Some(error.to_string()));
                    break;
                }
                other => other.map_err(|error| error.at(format!("move {number}")))?,
            };
            position.play(action);
        }
        let mut actions = position.moves().to_vec();
        // Players of Go agree on dead stones, which the board counts as alive. Without the last pass their result stands.
        if rules.family() == "go" && declared.zip(position.turn().result()).is_some_and(|(said, seen)| said != seen) {
            actions.pop();
        }
        Ok(Record { actions, rules, players: self.players, declared, reason })
    }
}

/// The games of one file. An outer error ends the file; an inner one concerns one game, and the next can be read.
pub struct Reader<'a> {
    path: PathBuf,
    format: &'static Format,
    text: Text<'a>,
    registry: &'a Registry,
    default: Option<Rules>,
    /// The latest GAME string with its game, which most records share.
    known: Option<(Option<String>, Rules)>,
    games: usize,
}

impl<'a> Reader<'a> {
    /// What the file does not say about its game is as in `default`.
    pub fn open(path: &Path, registry: &'a Registry, default: Option<&Rules>) -> Result<Self> {
        Ok(Self::new(path, File::open(path).map_err(|error| Error::unreadable(path, error))?, registry, default))
    }

    /// The same for the `bytes` of a file of that name.
    pub fn new(path: &Path, bytes: impl Read + 'a, registry: &'a Registry, default: Option<&Rules>) -> Self {
        let text = if is_gzipped(path) { Text::new(MultiGzDecoder::new(bytes)) } else { Text::new(bytes) };
        let (path, format, default) = (path.to_owned(), Format::of(path), default.cloned());
        Self { path, format, text, registry, default, known: None, games: 0 }
    }

    /// Every game, of which there is at least one.
    pub fn all(self) -> Result<Vec<Record>> {
        self.all_as(|record, _, _| Ok(record))
    }

    /// What `make` makes of every game, its other keys and its last line.
    pub(super) fn all_as<T>(mut self, make: impl Fn(Record, Others, usize) -> Result<T>) -> Result<Vec<T>> {
        let games = std::iter::from_fn(|| self.next_as(&make)).take(MOST_GAMES + 1);
        let all: Vec<_> = games.map(Result::flatten).collect::<Result<_>>()?;
        if all.len() > MOST_GAMES {
            return Err(Error::unreadable(&self.path, format!("only `import` takes more than {MOST_GAMES} games")));
        }
        if all.is_empty() {
            return Err(Error::input(format!("{} holds no game", self.path.display())));
        }
        Ok(all)
    }

    fn next_as<T>(&mut self, make: impl Fn(Record, Others, usize) -> Result<T>) -> Option<Result<Result<T>>> {
        self.text.begin_game();
        let draft = (self.format.read)(&mut self.text, self.default.as_ref());
        if let Some(error) = self.text.failure.take() {
            return Some(Err(Error::unreadable(&self.path, error)));
        }
        self.games += 1;
        let made = draft?.and_then(|mut draft| {
            let (rules, others) = (self.rules(draft.game.take())?, std::mem::take(&mut draft.others));
            let may_play_on = self.format.is_foreign() && !draft.is_transcript;
            let record = if may_play_on { draft.check_up_to_the_end(rules) } else { draft.check(rules) };
            make(record?, others, self.text.line)
        });
        Some(Ok(made.map_err(|error| match self.format.is_foreign() {
            true => error.at(format!("{}, game {}", self.path.display(), self.games)),
            false => error.at(format!("{}, line {}", self.path.display(), self.text.line)),
        })))
    }

    fn rules(&mut self, game: Option<String>) -> Result<Rules> {
        if let Some((_, rules)) = self.known.as_ref().filter(|(known, _)| *known == game) {
            return Ok(rules.clone());
        }
        let completed = match (&game, &self.default) {
            (Some(stated), Some(default)) if self.format.is_foreign() && family(stated) == default.family() => {
                Some(complete(stated, &default.name()))
            }
            _ => game.clone(),
        };
        let rules = named_rules(completed.as_deref(), self.registry, self.default.as_ref())?;
        Ok(self.known.insert((game, rules)).1.clone())
    }
}

type Others = serde_json::Map<String, serde_json::Value>;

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

/// A GAME string that has its board among its options, with the other options of `default` that it lacks.
fn complete(stated: &str, default: &str) -> String {
    let options = default.split([':', ',']).skip(1).filter(|option| !is_about_the_board(option));
    let lacking = options.filter(|option| !stated.contains(option.split_inclusive('=').next().unwrap_or_default()));
    std::iter::once(stated).chain(lacking).collect::<Vec<_>>().join(",")
}
