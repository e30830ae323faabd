//! Game records, and the games of other runs, into a run's shards.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::recovery::{self, ShardReader, Warn};
use super::{Run, inventory};
use crate::config::Setting;
use crate::config::{Situation, resolve};
use crate::formats::record::{Given, Reader, Record, STANDARD_INPUT};
use crate::game::names::{is_set_up, learned_game, usual_game};
use crate::game::{Registry, Rules};
use crate::replay::shard::{self, Digest};
use crate::replay::{PlayedGame, Variant};
use crate::store::{Lock, RunFolder};
use crate::{Error, Result, Stop};

const SHARD_GAMES: usize = 1000;

/// A new run plays the commonest game among so many first records.
const SAMPLE: usize = 100;

/// Further warnings about games that are imported are only counted.
const MOST_WARNINGS: usize = 5;

/// Why a game is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Duplicate,
    /// The game is malformed or has an illegal move.
    Unreadable,
    /// The game has other rules or another board than the run.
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
    /// The first few about games that could be read, and how many there are.
    pub warnings: Vec<Error>,
    pub warning_count: u64,
    /// The run's game, once there is a run.
    pub game: Option<String>,
}

pub struct Import<'a> {
    /// Files of records, shards and runs' folders.
    pub sources: &'a [PathBuf],
    pub folder: &'a RunFolder,
    pub given: Given,
    pub registry: &'a Registry,
    pub stop: &'a Stop,
}

/// A game that can be learned from, or why it cannot.
type Candidate = Result<Found, (Reason, Option<Error>)>;

struct Found {
    rules: Rules,
    game: PlayedGame,
    warnings: Vec<Error>,
}

type Candidates<'a> = Box<dyn Iterator<Item = Candidate> + 'a>;

impl<'a> Import<'a> {
    /// Streams the sources into shards, and tells `advance` after each shard. The run's earlier imports count as
    /// duplicates, so an import that was cut off is finished by repeating it.
    pub fn run(&self, advance: &mut dyn FnMut(&Tally), warn: Warn<'_>) -> Result<Tally> {
        self.sources.iter().try_for_each(|path| self.check_source(path, warn))?;
        let given = Given { game: self.game_of_run()?, ..self.given.clone() };
        let mut candidates = self.sources.iter().flat_map(|path| {
            self.candidates(path, &given).unwrap_or_else(|error| Box::new(std::iter::once(broken(error))))
        });
        let mut tally = Tally::default();
        let mut sample = Vec::new();
        while sample.len() < SAMPLE
            && let Some(candidate) = candidates.next()
        {
            self.stop.check()?;
            sample.extend(tally.accept(candidate));
        }
        let Some(commonest) = commonest_game(&sample) else { return Ok(tally) };
        let rules = &given.game.clone().map_or_else(|| self.registry.rules(&commonest), Ok)?;

        let _lock = self.prepare_folder(rules)?;
        let mut seen = self.earlier_games(rules, warn)?;
        let mut unsaved = Vec::new();
        let mut written = HashMap::new();
        for candidate in sample.into_iter().map(Ok).chain(candidates).take_while(|_| !self.stop.is_requested()) {
            let is_new =
                |found: Found| seen.insert(found.game.fingerprint()).then_some(found).ok_or((Reason::Duplicate, None));
            let judged = candidate.and_then(|found| found.for_run(rules)).and_then(is_new);
            unsaved.extend(tally.accept(judged).map(|found| found.game));
            if unsaved.len() == SHARD_GAMES {
                written.extend(self.save(rules, &mut unsaved, &mut tally)?);
                advance(&tally);
            }
        }
        written.extend(self.save(rules, &mut unsaved, &mut tally)?);
        inventory::list_imports(self.folder, &written)?;
        self.stop.check()?;
        Ok(Tally { game: Some(rules.name()), ..tally })
    }

    /// The fingerprints of those that the run has imported before.
    fn earlier_games(&self, rules: &Rules, warn: Warn<'_>) -> Result<HashSet<u64>> {
        let reader = ShardReader::new(self.folder, rules, self.registry);
        let mut last_good = recovery::last_good_checkpoint(self.folder, self.registry).unwrap_or_default();
        inventory::sort_out(&reader, last_good.shards(), self.stop, warn)?;
        inventory::report_lost_imports(self.folder, warn);
        let mut seen = HashSet::new();
        for shard in reader.imported_games(self.stop, warn)? {
            seen.extend(shard?.1.iter().map(PlayedGame::fingerprint));
        }
        Ok(seen)
    }

    fn check_source(&self, path: &Path, warn: Warn<'_>) -> Result<()> {
        if path == Path::new(STANDARD_INPUT)
            || !path.metadata().map_err(|error| Error::unreadable(path, error))?.is_dir()
        {
            return Ok(());
        }
        if !RunFolder::new(path).holds_run() {
            return Err(Error::input(format!("{} is a folder but no run; name the files in it", path.display())));
        }
        if self.folder.path().canonicalize().ok() == path.canonicalize().ok() {
            return Err(Error::input(format!("{} cannot import itself", path.display())));
        }
        Run::open(path, self.registry)?.losses()?.into_iter().for_each(warn);
        Ok(())
    }

    /// `None` if the records are to decide it.
    fn game_of_run(&self) -> Result<Option<Rules>> {
        if !self.folder.holds_run() {
            return Ok(self.given.game.clone());
        }
        let own = Run::open(self.folder.path(), self.registry)?.rules().clone();
        match self.given.game.as_ref().filter(|given| given.name() != own.name()) {
            Some(given) => Err(Error::input(format!(
                "{} plays {}, not {}",
                self.folder.path().display(),
                own.name(),
                given.name()
            ))),
            None => Ok(Some(own)),
        }
    }

    fn candidates(&self, path: &Path, given: &Given) -> Result<Candidates<'a>> {
        if path.is_dir() {
            let run = Run::open(path, self.registry)?;
            return Ok(Box::new(
                run.games()?.map(move |game| game.map_or_else(broken, |game| played(game, run.rules()))),
            ));
        }
        if shard::is_shard(path) {
            let shard::Shard { rules, games, .. } = shard::read_any(path, self.registry)?;
            return Ok(Box::new(games.into_iter().map(move |game| played(game, &rules))));
        }
        let mut reader = Some(Reader::open(path, self.registry, given.clone())?);
        Ok(Box::new(std::iter::from_fn(move || match reader.as_mut()?.next()? {
            Ok(record) => Some(recorded(record)),
            Err(error) => reader.take().map(|_| broken(error)),
        })))
    }

    /// A new run gets its game's defaults, with a budget that ends when the records have been learned.
    fn prepare_folder(&self, rules: &Rules) -> Result<Lock> {
        let settings = vec![Setting::new("game", rules.name(), "import"), Setting::new("budget.games", 0, "import")];
        let config = resolve(&[settings], &Situation { learns_records: true, ..Situation::default() }, self.registry)?;
        let lock = self.folder.claim()?;
        if !self.folder.holds_run() {
            config.save_in(self.folder)?;
        }
        Ok(lock)
    }

    /// Returns the shard, unless there were no `games` for one.
    fn save(&self, rules: &Rules, games: &mut Vec<PlayedGame>, tally: &mut Tally) -> Result<Option<(PathBuf, Digest)>> {
        if games.is_empty() {
            return Ok(None);
        }
        let path = self.folder.next_imported_shard()?;
        let digest = shard::write(&path, rules, games, None)?;
        tally.games += games.len() as u64;
        tally.positions += games.drain(..).map(|game| game.samples().count() as u64).sum::<u64>();
        Ok(Some((path, digest)))
    }
}

impl Found {
    /// This game as a run that plays these `rules` would store it.
    fn for_run(self, rules: &Rules) -> Candidate {
        let is_usual = self.rules.name() == rules.name();
        if !is_usual && !Variant(self.rules.clone()).is_of(rules) {
            return Err((Reason::OtherGame, None));
        }
        let variant = (!is_usual).then(|| self.rules.clone());
        Ok(Self { game: self.game.with_variant(variant), ..self })
    }
}

impl Tally {
    fn accept(&mut self, candidate: Candidate) -> Option<Found> {
        match candidate {
            Ok(mut found) => {
                self.warning_count += found.warnings.len() as u64;
                self.warnings.append(&mut found.warnings);
                self.warnings.truncate(MOST_WARNINGS);
                Some(found)
            }
            Err((reason, fault)) => {
                *self.skipped.entry(reason).or_default() += 1;
                let first = if reason == Reason::BrokenFile { &mut self.first_break } else { &mut self.first_fault };
                *first = first.take().or(fault);
                None
            }
        }
    }
}

/// Its GAME string, from the usual start. Of several that are as common, it is the first.
fn commonest_game(sample: &[Found]) -> Option<String> {
    // The komi of a game with a handicap would be unfair in an even one.
    let from_usual_start = |name: String| if is_set_up(&name) { learned_game(&name) } else { usual_game(&name) };
    let names: Vec<_> = sample.iter().map(|found| from_usual_start(found.rules.name())).collect();
    let frequency = |name: &&String| {
        let alike = names.iter().filter(|other| learned_game(other) == learned_game(name));
        (alike.clone().count(), alike.filter(|other| other == name).count())
    };
    names.iter().rev().max_by_key(frequency).cloned()
}

fn broken(error: Error) -> Candidate {
    Err((Reason::BrokenFile, Some(error)))
}

/// A game of a run that plays the `usual` rules.
fn played(game: PlayedGame, usual: &Rules) -> Candidate {
    Ok(Found { rules: game.rules(usual).clone(), game, warnings: Vec::new() })
}

fn recorded(record: Result<Record>) -> Candidate {
    let record = record.map_err(|error| (Reason::Unreadable, Some(error)))?;
    if record.actions.is_empty() {
        return Err((Reason::NoMoves, None));
    }
    let result = record.result().ok_or((Reason::NoResult, None))?;
    let Record { rules, mut actions, warnings, .. } = record;
    // A shard keeps no dead stones. Without the last pass, the result stands even if they have decided it.
    if rules.removes_dead_stones() && rules.after(&actions).result().is_some_and(|unmarked| unmarked != result) {
        actions.pop();
    }
    Ok(Found { game: PlayedGame::of_moves(&rules, actions, result), rules, warnings })
}
