//! The supervised dataset: imported games, which are learned epoch by epoch, in bounded memory, with some held out for validation.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rand::seq::SliceRandom;

use super::entry::{Drawn, Entry, Source, ValueLimit};
use super::{PlayedGame, shard};
use crate::config::RecordsConfig;
use crate::config::ReplayConfig;
use crate::game::{Registry, Rules};
use crate::random::{self, Purpose, Rng};
use crate::{Result, Stop};

/// Validation looks at whole games up to about this many positions, which measure an accuracy to within a point.
const VALIDATION_POSITIONS: usize = 20_000;

impl RecordsConfig {
    /// A game's moves alone decide it, so it stays on its side whatever else is imported.
    fn holds_out(&self, game: &PlayedGame) -> bool {
        (game.fingerprint() as f64) < self.validation_share * u64::MAX as f64
    }
}

/// The order of the positions follows from the seed, so a count of those learned is all that resuming needs.
pub struct ImportedGames {
    rules: Rules,
    registry: Registry,
    config: RecordsConfig,
    replay: ReplayConfig,
    seed: u64,
    /// Each with its positions for training.
    shards: Vec<(PathBuf, u64)>,
    /// The games for training, in one epoch.
    pub games: u64,
    pub positions: u64,
    pub validation: Vec<PlayedGame>,
    part: Arc<Part>,
}

/// The held-out games with the least fingerprints, which are as good as a random choice and never change.
#[derive(Default)]
struct HeldOut {
    games: BTreeMap<u64, PlayedGame>,
    positions: usize,
}

impl HeldOut {
    fn add(&mut self, game: PlayedGame) {
        self.positions += game.samples().count();
        self.games.insert(game.fingerprint(), game);
        while self.positions > VALIDATION_POSITIONS && self.games.len() > 1 {
            self.positions -= self.games.pop_last().map_or(0, |(_, game)| game.samples().count());
        }
    }
}

/// The shards that are in memory.
#[derive(Default)]
struct Part {
    /// Its positions' numbers, counted through all epochs.
    span: Range<u64>,
    games: Vec<Arc<Entry>>,
    /// A game and an index in it for each position.
    order: Vec<(u32, u32)>,
}

/// The positions that come next.
pub struct Stretch {
    part: Arc<Part>,
    /// Where in the part it begins, and the learner's number for that sample.
    first: u64,
    first_sample: u64,
}

impl ImportedGames {
    /// `None` if the shards that were `found` hold no position to train on.
    pub fn open(
        found: impl Iterator<Item = Result<(PathBuf, Vec<PlayedGame>)>>,
        rules: &Rules,
        registry: &Registry,
        config: &RecordsConfig,
        replay: &ReplayConfig,
        seed: u64,
    ) -> Result<Option<Self>> {
        let mut shards = Vec::new();
        let mut games = 0;
        let mut held_out = HeldOut::default();
        for shard in found {
            let (path, played) = shard?;
            let mut positions = 0;
            for game in played {
                if config.holds_out(&game) {
                    held_out.add(game);
                } else {
                    games += 1;
                    positions += game.samples().count() as u64;
                }
            }
            shards.push((path, positions));
        }
        let positions = shards.iter().map(|(_, positions)| positions).sum();
        Ok((positions > 0).then(|| Self {
            rules: rules.clone(),
            registry: registry.clone(),
            config: config.clone(),
            replay: replay.clone(),
            seed,
            shards,
            games,
            positions,
            validation: held_out.games.into_values().collect(),
            part: Arc::default(),
        }))
    }

    /// What follows once so many positions have been `learned`, for a learner whose next sample is `first_sample`.
    pub fn next(&mut self, learned: u64, first_sample: u64, stop: &Stop) -> Result<Stretch> {
        if !self.part.span.contains(&learned) {
            self.rest();
            self.part = Arc::new(self.load(learned, stop)?);
        }
        Ok(Stretch { part: Arc::clone(&self.part), first: learned - self.part.span.start, first_sample })
    }

    /// Frees the memory of the games for training.
    pub fn rest(&mut self) {
        self.part = Arc::default();
    }

    fn load(&self, position: u64, stop: &Stop) -> Result<Part> {
        let epoch = position / self.positions;
        let mut shards: Vec<_> = self.shards.iter().collect();
        shards.shuffle(&mut self.generator(&[epoch]));
        // Parts of equal size, so that the last is not a few games on their own.
        let size = self.positions.div_ceil(self.positions.div_ceil(self.config.shuffle_positions));
        let mut span = epoch * self.positions..epoch * self.positions;
        let mut paths = Vec::new();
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
            stop.check()?;
            let games = shard::read(path, &self.rules, &self.registry)?.games;
            for game in games.into_iter().filter(|game| !self.config.holds_out(game)) {
                part.order.extend(game.samples().map(|index| (part.games.len() as u32, index as u32)));
                part.games.push(Entry::new(game, &self.replay, &mut ValueLimit::default()));
            }
        }
        part.order.shuffle(&mut self.generator(&[epoch, part.span.start]));
        Ok(part)
    }

    fn generator(&self, place: &[u64]) -> Rng {
        random::generator(self.seed, Purpose::Epoch, place)
    }
}

impl Stretch {
    /// Its positions. Any that are drawn beyond them are repeats.
    pub fn positions(&self) -> u64 {
        self.part.order.len() as u64 - self.first
    }
}

impl Source for Stretch {
    fn draw(&self, sample: u64, _: &mut Rng) -> Drawn {
        let (game, index) = self.part.order[(self.first + sample - self.first_sample) as usize % self.part.order.len()];
        Drawn { entry: Arc::clone(&self.part.games[game as usize]), index: index as usize }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::{Action, Value};

    #[test]
    fn an_epoch_shows_every_training_position_once_and_no_held_out_game() {
        let (folder, rules) = (tempfile::tempdir().unwrap(), crate::games::registry().rules("gomoku:size=9").unwrap());
        let write = |first: usize| {
            let game =
                |second| PlayedGame::of_moves(&rules, vec![Action::new(first), Action::new(second)], Value::DRAW);
            let path = folder.path().join(format!("{first}.h5"));
            let games: Vec<_> = (10..30 + first).map(game).collect();
            shard::write(&path, &rules, &games, None).map(|_| (path, games))
        };
        let config = RecordsConfig { validation_share: 0.2, shuffle_positions: 80, ..RecordsConfig::default() };
        let registry = crate::games::registry();
        let open = || ImportedGames::open((0..7).map(write), &rules, &registry, &config, &ReplayConfig::default(), 1);
        let (mut dataset, mut rng) = (open().unwrap().unwrap(), random::generator(0, Purpose::Check, &[]));
        let mut position = |dataset: &mut ImportedGames, number| {
            let stretch = dataset.next(number, 5, &Stop::new()).unwrap();
            let drawn = stretch.draw(5, &mut rng);
            (drawn.entry.game.actions.clone(), drawn.index)
        };
        let [mut first, mut second] = [0, 1].map(|epoch| {
            (epoch * dataset.positions..(epoch + 1) * dataset.positions)
                .map(|number| position(&mut dataset, number))
                .collect::<Vec<_>>()
        });
        assert_eq!(position(&mut open().unwrap().unwrap(), 200), first[200], "resuming keeps the order");
        assert_ne!(first, second);
        first.sort();
        second.sort();
        assert!(first == second && first.is_sorted_by(|a, b| a < b));
        assert_eq!((first.len() as u64, dataset.games + dataset.validation.len() as u64), (2 * dataset.games, 161));
        assert!(dataset.validation.len() > 15);
        assert!(dataset.validation.iter().all(|game| first.iter().all(|(actions, _)| *actions != game.actions)));
    }
}
