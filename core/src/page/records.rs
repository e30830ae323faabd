//! Opening and saving games for the page.

use std::path::Path;

use serde_json::{Value, json};

use super::Page;
use super::picture::movers;
use crate::formats::record::{self, Given, RESULTS, Reader, Record, Variation};
use crate::{Error, Result};

/// The most games of one file that are offered. A file has to be compressed to hold so many.
const GAMES_OF_A_FILE: usize = 20_000;

impl Page<'_> {
    /// The games of an uploaded file, each with its warnings. If any are left out, it gives the reason for the first.
    /// The `kind` is the file's extension, which may be followed by `/` and the game that the user says it holds.
    pub(super) fn open(self, kind: &str, bytes: &[u8]) -> Result<Value> {
        self.read_games(kind, bytes).map_err(|error| Error::input(for_the_page(&error)))
    }

    fn read_games(self, kind: &str, bytes: &[u8]) -> Result<Value> {
        let (extension, game) = kind.split_once('/').map_or((kind, None), |(extension, game)| (extension, Some(game)));
        let name = format!("the file.{extension}");
        let game = game.map(|game| self.registry.rules(game)).transpose()?;
        let given = Given { annotations: true, game, ..Given::default() };
        let mut reader = Reader::new(Path::new(&name), bytes, self.registry, given);
        let mut games = Vec::new();
        let mut fault = None;
        for read in reader.by_ref().take(GAMES_OF_A_FILE) {
            match read? {
                Ok(record) => {
                    let mut game = record.to_outline();
                    game["is_guessed"] = record.is_guessed.into();
                    game["warnings"] = record.warnings.iter().map(for_the_page).collect();
                    games.push(game);
                }
                Err(error) => fault = fault.or(Some(error)),
            }
        }
        if games.is_empty() {
            return Err(fault.unwrap_or_else(|| Error::input(format!("{name} holds no game"))));
        }
        if reader.next().is_some() {
            fault = Some(Error::input(format!("Only the first {GAMES_OF_A_FILE} games of a file are offered.")));
        }
        Ok(json!({"games": games, "fault": fault.as_ref().map(for_the_page)}))
    }

    /// A record's main line and then its variations, each with the side that makes each move.
    pub(super) fn lines(self, line: &str) -> Result<Value> {
        let record = Record::parse(line, self.registry, None)?.settled();
        let end = record.position();
        let dead = record.dead.as_ref().map(|dead| dead.iter().map(|&at| end.picture().label(at)).collect::<Vec<_>>());
        let result = record.result();
        let Record { rules, actions, declared, notes, variations, players, .. } = record;
        // The board's own verdict needs no declaration.
        let declared = declared.filter(|_| result != end.result());
        let describe = |Variation { moves, declared, notes }: Variation| {
            let declared = declared.filter(|_| moves == end.moves() || !rules.after(&moves).turn().is_over());
            let declared = declared.map(|result| result.word(RESULTS));
            json!({"moves": rules.move_names(&moves), "movers": movers(&rules, &moves), "declared": declared,
                "written": record::score_sheet(&rules, &moves), "notes": notes})
        };
        let mut lines: Vec<_> =
            [Variation { moves: actions, declared, notes }].into_iter().chain(variations).map(describe).collect();
        lines[0]["dead"] = json!(dead);
        Ok(json!({"game": rules.name(), "players": players, "lines": lines}))
    }

    /// A record as a file in its game's own format.
    pub(super) fn save(self, line: &str) -> Result<Value> {
        let (name, text) = record::encode_natively(&Record::parse(line, self.registry, None)?, self.registry)?;
        Ok(json!({"name": name, "text": text}))
    }
}

/// A reader's message may advise an option, which only the command line has.
fn for_the_page(message: &Error) -> String {
    let text = message.to_string();
    let Some(option) = ["--encoding", "--game"].into_iter().find(|option| text.contains(option)) else { return text };
    let (before, _) = text.split_once(option).unwrap_or_default();
    let cause = before.rsplit_once([';', '.']).map_or(before, |(cause, _)| cause);
    let bracket = if cause.matches('(').count() > cause.matches(')').count() { ")" } else { "" };
    let value = if option == "--game" { "GAME" } else { "latin1" };
    format!("{cause}{bracket}. Convert the file in a terminal: zerokiln show FILE {option} {value} --out new.jsonl")
}
