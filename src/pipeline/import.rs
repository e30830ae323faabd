//! Game records, and the games of other runs, into a run's shards.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::recovery::{self, Warn};
use super::run::Run;
use crate::config::{Setting, settings};
use crate::formats::record::{Reader, Record};
use crate::game::{Registry, Rules};
use crate::replay::{PlayedGame, shard};
use crate::store::RunFolder;
use crate::{Error, Result, Stop};

const SHARD_GAMES: usize = 1000;

/// A new run plays the commonest game among so many first records.
const SAMPLE: usize = 100;

/// Why a game is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Duplicate,
    /// It is malformed or has an illegal move.
    Unreadable,
    /// It has other rules, another board or another start than the run.
    OtherGame,
    NoMoves,
    NoResult,
    /// Its file cannot be read on from here.
    BrokenFile,
}

#[derive(Default)]
pub struct Tally {
    pub games: u64,
    pub positions: u64,
    pub skipped: BTreeMap<Reason, u64>,
    /// The cause of the first game that was unreadable.
    pub first_fault: Option<Error>,
    /// Why the first file that has broken off did.
    pub first_break: Option<Error>,
    /// The run's game, once there is a run.
    pub game: Option<String>,
}

pub struct Import<'a> {
    /// Files of records, and runs' folders.
    pub sources: &'a [PathBuf],
    pub folder: &'a RunFolder,
    pub game: Option<Rules>,
    pub registry: &'a Registry,
    pub stop: &'a Stop,
}

/// A game that can be learned from, or why it cannot.
type Candidate = Result<(Rules, PlayedGame), (Reason, Option<Error>)>;

type Candidates<'a> = Box<dyn Iterator<Item = Candidate> + 'a>;

impl<'a> Import<'a> {
    /// Streams the sources into shards, and tells `advance` after each shard. The run's earlier imports count as
    /// duplicates, so an import that was cut off is finished by repeating it.
    pub fn run(&self, advance: &mut dyn FnMut(&Tally), warn: Warn<'_>) -> Result<Tally> {
        self.sources.iter().try_for_each(|path| self.check_source(path))?;
        let mut game = self.game_of_run()?;
        let default = game.clone();
        let mut candidates = self.sources.iter().flat_map(|path| {
            self.candidates(path, default.as_ref()).unwrap_or_else(|error| Box::new(std::iter::once(broken(error))))
        });
        let mut tally = Tally::default();
        let mut sample = Vec::new();
        while sample.len() < SAMPLE
            && let Some(candidate) = candidates.next()
        {
            self.stop.check()?;
            sample.extend(tally.accept(candidate));
        }
        let names: Vec<_> = sample.iter().map(|(rules, _)| rules.name()).collect();
        let commonest =
            names.iter().zip(&sample).rev().max_by_key(|(name, _)| names.iter().filter(|other| other == name).count());
        let Some((_, (commonest, _))) = commonest else { return Ok(tally) };

        let rules = game.get_or_insert_with(|| commonest.clone());
        let _lock = self.prepare_folder(rules)?;
        let name = rules.name();
        let mut seen = HashSet::new();
        for shard in recovery::imported_games(self.folder, rules, self.stop, warn)? {
            seen.extend(shard?.1.iter().map(PlayedGame::fingerprint));
        }
        let mut unsaved = Vec::new();
        for candidate in sample.into_iter().map(Ok).chain(candidates).take_while(|_| !self.stop.is_requested()) {
            let judged = candidate.and_then(|(own, game)| match own.name() == name {
                false => Err((Reason::OtherGame, None)),
                true if !seen.insert(game.fingerprint()) => Err((Reason::Duplicate, None)),
                true => Ok((own, game)),
            });
            unsaved.extend(tally.accept(judged).map(|(_, game)| game));
            if unsaved.len() == SHARD_GAMES {
                self.save(rules, &mut unsaved, &mut tally).map(|()| advance(&tally))?;
            }
        }
        self.save(rules, &mut unsaved, &mut tally)?;
        self.stop.check()?;
        Ok(Tally { game: Some(name), ..tally })
    }

    fn check_source(&self, path: &Path) -> Result<()> {
        let real = path.canonicalize().map_err(|error| Error::unreadable(path, error))?;
        if path.is_dir() && !RunFolder::new(path).holds_run() {
            return Err(Error::input(format!("{} is a folder but no run; name the files in it", path.display())));
        }
        if self.folder.path().canonicalize().is_ok_and(|own| own == real) {
            return Err(Error::input(format!("{} cannot import itself", path.display())));
        }
        Ok(())
    }

    /// `None` if the records are to decide it.
    fn game_of_run(&self) -> Result<Option<Rules>> {
        if !self.folder.holds_run() {
            return Ok(self.game.clone());
        }
        let own = Run::open(self.folder.path(), self.registry)?.rules().clone();
        match self.game.as_ref().filter(|given| given.name() != own.name()) {
            Some(given) => Err(Error::input(format!(
                "{} plays {}, not {}",
                self.folder.path().display(),
                own.name(),
                given.name()
            ))),
            None => Ok(Some(own)),
        }
    }

    fn candidates(&self, path: &Path, default: Option<&Rules>) -> Result<Candidates<'a>> {
        if !path.is_dir() {
            let mut reader = Some(Reader::open(path, self.registry, default)?);
            return Ok(Box::new(std::iter::from_fn(move || match reader.as_mut()?.next()? {
                Ok(record) => Some(candidate(record)),
                Err(error) => reader.take().map(|_| broken(error)),
            })));
        }
        let run = Run::open(path, self.registry)?;
        Ok(Box::new(run.games()?.map(move |game| game.map_or_else(broken, |game| Ok((run.rules().clone(), game))))))
    }

    /// A new run gets its game's defaults, with a budget that ends when the records have been learned.
    fn prepare_folder(&self, rules: &Rules) -> Result<std::fs::File> {
        let settings = vec![Setting::new("game", rules.name(), "import"), Setting::new("budget.games", 0, "import")];
        let (config, lock) = (settings::resolve(&[settings], self.registry)?, self.folder.claim()?);
        if !self.folder.holds_run() {
            config.save(&self.folder.config())?;
        }
        Ok(lock)
    }

    fn save(&self, rules: &Rules, games: &mut Vec<PlayedGame>, tally: &mut Tally) -> Result<()> {
        if !games.is_empty() {
            shard::write(&self.folder.next_imported_shard()?, rules, games, None)?;
        }
        tally.games += games.len() as u64;
        tally.positions += games.drain(..).map(|game| game.samples().count() as u64).sum::<u64>();
        Ok(())
    }
}

impl Tally {
    fn accept(&mut self, candidate: Candidate) -> Option<(Rules, PlayedGame)> {
        let skip = |(reason, fault): (Reason, Option<Error>)| {
            *self.skipped.entry(reason).or_default() += 1;
            let first = if reason == Reason::BrokenFile { &mut self.first_break } else { &mut self.first_fault };
            *first = first.take().or(fault);
        };
        candidate.map_err(skip).ok()
    }
}

fn broken(error: Error) -> Candidate {
    Err((Reason::BrokenFile, Some(error)))
}

fn candidate(record: Result<Record>) -> Candidate {
    let record = record.map_err(|error| (Reason::Unreadable, Some(error)))?;
    match record.result() {
        _ if record.actions.is_empty() => Err((Reason::NoMoves, None)),
        Some(result) => Ok((record.rules, PlayedGame::of_moves(record.actions, result))),
        None => Err((Reason::NoResult, None)),
    }
}
