//! Imported games, which are learned epoch by epoch, in bounded memory, with some held out for validation.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use super::samples::{Drawn, Source};
use super::{PlayedGame, ReplayConfig, shard};
use crate::Result;
use crate::error::{BadValue, in_range};
use crate::game::{Rules, Value};
use crate::random::{self, Purpose, Rng};

/// Validation looks at whole games up to about this many positions, which measure an accuracy to within a point.
const VALIDATION_POSITIONS: usize = 20_000;

/// The `[records]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecordsConfig {
    /// How often each imported position is learned before self-play begins.
    pub epochs: f64,
    /// The share of the games that is never trained on.
    pub validation_share: f64,
    /// About this many positions are in memory, and shuffled, at a time.
    pub shuffle_positions: u64,
}

impl Default for RecordsConfig {
    fn default() -> Self {
        Self { epochs: 2.0, validation_share: 0.05, shuffle_positions: 1_000_000 }
    }
}

impl RecordsConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("records.epochs", self.epochs, 0.0..=1e6)?;
        in_range("records.validation_share", self.validation_share, 0.0..=0.5)?;
        in_range("records.shuffle_positions", self.shuffle_positions, 1..=1_000_000_000)
    }

    /// A game's moves alone decide it, so it stays on its side whatever else is imported.
    fn holds_out(&self, game: &PlayedGame) -> bool {
        (game.fingerprint() as f64) < self.validation_share * u64::MAX as f64
    }
}

/// The order of the positions follows from the seed, so a count of those learned is all that resuming needs.
pub struct Lessons {
    rules: Rules,
    config: RecordsConfig,
    targets: ReplayConfig,
    seed: u64,
    /// Each with its positions for training.
    shards: Vec<(PathBuf, u64)>,
    /// Those for training, in one epoch.
    pub games: u64,
    pub positions: u64,
    pub validation: Vec<PlayedGame>,
    part: Part,
}

/// The shards that are in memory.
#[derive(Default)]
struct Part {
    /// Its positions' numbers, counted through all epochs.
    span: Range<u64>,
    games: Vec<(PlayedGame, Vec<Value>)>,
    /// A game and a note for each position.
    order: Vec<(u32, u32)>,
}

/// The positions that come next.
pub struct Lesson<'a> {
    part: &'a Part,
    /// Where in the part it begins, and the trainer's number for that sample.
    first: u64,
    first_sample: u64,
}

impl Lessons {
    /// `None` if the shards that were `found` hold no position to train on.
    pub fn open(
        found: impl Iterator<Item = Result<(PathBuf, Vec<PlayedGame>)>>,
        rules: &Rules,
        (config, targets): (&RecordsConfig, &ReplayConfig),
        seed: u64,
    ) -> Result<Option<Self>> {
        let (mut shards, mut games, mut validation, mut held) = (Vec::new(), 0, BTreeMap::new(), 0);
        for shard in found {
            let ((path, played), mut positions) = (shard?, 0);
            for game in played {
                if config.holds_out(&game) {
                    held += game.notes.len();
                    validation.insert(game.fingerprint(), game);
                } else {
                    (games, positions) = (games + 1, positions + game.notes.len() as u64);
                }
                while held > VALIDATION_POSITIONS && validation.len() > 1 {
                    held -= validation.pop_last().map_or(0, |(_, game)| game.notes.len());
                }
            }
            shards.push((path, positions));
        }
        let (positions, validation) = (shards.iter().map(|shard| shard.1).sum(), validation.into_values().collect());
        let (rules, config, targets, part) = (rules.clone(), config.clone(), targets.clone(), Part::default());
        Ok((positions > 0).then_some(Self { rules, config, targets, seed, shards, games, positions, validation, part }))
    }

    /// What follows once so many positions have been `learned`, for a trainer whose next sample is `first_sample`.
    pub fn next(&mut self, learned: u64, first_sample: u64) -> Result<Lesson<'_>> {
        if !self.part.span.contains(&learned) {
            self.rest();
            self.part = self.load(learned)?;
        }
        Ok(Lesson { part: &self.part, first: learned - self.part.span.start, first_sample })
    }

    /// Frees the memory of the games for training.
    pub fn rest(&mut self) {
        self.part = Part::default();
    }

    fn load(&self, position: u64) -> Result<Part> {
        let epoch = position / self.positions;
        let mut shards: Vec<_> = self.shards.iter().collect();
        shards.shuffle(&mut self.generator(&[epoch]));
        // Parts of equal size, so that the last is not a few games on their own.
        let size = self.positions.div_ceil(self.positions.div_ceil(self.config.shuffle_positions));
        let (mut span, mut paths) = (epoch * self.positions..epoch * self.positions, Vec::new());
        for (path, positions) in shards {
            if span.end - span.start >= size {
                if span.contains(&position) {
                    break;
                }
                span.start = span.end;
                paths.clear();
            }
            span.end += positions;
            paths.push(path);
        }
        let mut part = Part { span, ..Part::default() };
        for path in paths {
            for game in shard::read(path, &self.rules)?.games.into_iter().filter(|game| !self.config.holds_out(game)) {
                part.order.extend((0..game.notes.len() as u32).map(|note| (part.games.len() as u32, note)));
                let targets = game.value_targets(&self.targets);
                part.games.push((game, targets));
            }
        }
        part.order.shuffle(&mut self.generator(&[epoch, part.span.start]));
        Ok(part)
    }

    fn generator(&self, place: &[u64]) -> Rng {
        random::generator(self.seed, Purpose::Epoch, place)
    }
}

impl Lesson<'_> {
    /// Its positions. Any that are drawn beyond them are repeats.
    pub fn positions(&self) -> u64 {
        self.part.order.len() as u64 - self.first
    }
}

impl Source for Lesson<'_> {
    fn draw(&self, sample: u64, _: &mut Rng) -> Drawn<'_> {
        let (game, note) = self.part.order[(self.first + sample - self.first_sample) as usize % self.part.order.len()];
        let (game, targets) = &self.part.games[game as usize];
        Drawn { game, note: note as usize, target: targets[note as usize] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Action;

    #[test]
    fn an_epoch_shows_every_training_position_once_and_no_held_out_game() {
        let (folder, rules) = (tempfile::tempdir().unwrap(), crate::games::registry().rules("gomoku:size=9").unwrap());
        let write = |first: usize| {
            let game = |second| PlayedGame::of_moves(vec![Action::new(first), Action::new(second)], Value::DRAW);
            let path = folder.path().join(format!("{first}.h5"));
            let games: Vec<_> = (10..30 + first).map(game).collect();
            shard::write(&path, &rules, &games, None).map(|()| (path, games))
        };
        let config = RecordsConfig { validation_share: 0.2, shuffle_positions: 80, ..RecordsConfig::default() };
        let open = || Lessons::open((0..7).map(write), &rules, (&config, &ReplayConfig::default()), 1);
        let (mut lessons, mut rng) = (open().unwrap().unwrap(), random::generator(0, Purpose::Check, &[]));
        let mut position = |lessons: &mut Lessons, number| {
            let lesson = lessons.next(number, 5).unwrap();
            let drawn = lesson.draw(5, &mut rng);
            (drawn.game.actions.clone(), drawn.note)
        };
        let [mut first, mut second] = [0, 1].map(|epoch| {
            (epoch * lessons.positions..(epoch + 1) * lessons.positions)
                .map(|number| position(&mut lessons, number))
                .collect::<Vec<_>>()
        });
        assert_eq!(position(&mut open().unwrap().unwrap(), 200), first[200], "resuming keeps the order");
        assert_ne!(first, second);
        first.sort();
        second.sort();
        assert!(first == second && first.is_sorted_by(|a, b| a < b));
        assert_eq!((first.len() as u64, lessons.games + lessons.validation.len() as u64), (2 * lessons.games, 161));
        assert!(lessons.validation.len() > 15);
        assert!(lessons.validation.iter().all(|game| first.iter().all(|(actions, _)| *actions != game.actions)));
    }
}
