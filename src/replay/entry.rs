//! A game as training draws from it.

use std::sync::{Arc, OnceLock};

use super::PlayedGame;
use crate::config::ReplayConfig;
use crate::game::{Position, Rules, Value};
use crate::random::Rng;

/// A game keeps every so-manyth position, so that a sample replays only the few moves since the last one.
/// Keeping all would take more memory than the games do.
const SNAPSHOT_PLIES: usize = 16;

/// Each snapshot holds the moves before it, so a very long game has no more than so many.
const MOST_SNAPSHOTS: usize = 64;

/// The plies between two snapshots of a `game`, which has this `position`. A slow game can spare memory sooner than moves.
fn snapshot_plies(game: &PlayedGame, position: &Position) -> usize {
    if position.is_slow() { 1 } else { SNAPSHOT_PLIES.max(game.targets.len() / MOST_SNAPSHOTS) }
}

/// Where training gets its positions.
pub trait Source: Send + Sync {
    /// The position for the learner's `sample` of that number.
    fn draw(&self, sample: u64, rng: &mut Rng) -> Drawn;
}

/// One position of a game.
#[derive(Clone)]
pub struct Drawn {
    pub entry: Arc<Entry>,
    /// Counted from the end of the opening.
    pub index: usize,
}

/// The size at which search's values are cut off in a target: that of the greatest return so far, and at least of a win.
#[derive(Clone)]
pub struct ValueLimit(f32);

impl Default for ValueLimit {
    fn default() -> Self {
        Self(1.0)
    }
}

pub struct Entry {
    pub game: PlayedGame,
    /// One for each position after the opening.
    pub value_targets: Vec<Value>,
    /// The indices of the positions that can be drawn.
    pub samples: Vec<u32>,
    /// The first sampler that needs them makes them. The last is the game's end.
    snapshots: OnceLock<Vec<Position>>,
}

impl Entry {
    /// Raises the `limit` to the game's returns.
    pub fn new(game: PlayedGame, config: &ReplayConfig, ValueLimit(limit): &mut ValueLimit) -> Arc<Self> {
        *limit = limit.max(game.result.size());
        Arc::new(Self {
            value_targets: game.value_targets(config, *limit),
            samples: game.samples().map(|index| index as u32).collect(),
            game,
            snapshots: OnceLock::new(),
        })
    }

    /// Overwrites `position` with the one that has this `index` after the opening.
    pub fn load_position(&self, rules: &Rules, index: usize, position: &mut Position) {
        let snapshots = self.snapshots.get_or_init(|| self.take_snapshots(rules));
        position.clone_from(&snapshots[index / snapshot_plies(&self.game, &snapshots[0])]);
        let since = &self.game.actions[position.moves().len()..self.game.opening_length() + index];
        since.iter().for_each(|&action| position.play(action));
    }

    pub fn final_position(&self, rules: &Rules) -> &Position {
        self.snapshots.get_or_init(|| self.take_snapshots(rules)).last().expect("every game has an end")
    }

    fn take_snapshots(&self, rules: &Rules) -> Vec<Position> {
        let (opening, searched) = self.game.actions.split_at(self.game.opening_length());
        let mut position = self.game.rules(rules).after(opening);
        let mut snapshots = Vec::new();
        for stretch in searched.chunks(snapshot_plies(&self.game, &position)) {
            snapshots.push(position.clone());
            stretch.iter().for_each(|&action| position.play(action));
        }
        snapshots.push(position);
        snapshots
    }
}
