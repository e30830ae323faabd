//! What the workers have delivered since the last checkpoint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::replay::PlayedGame;
use crate::replay::shard::Delivery;

#[derive(Default)]
pub struct WorkerStats {
    tallies: BTreeMap<String, Tally>,
    /// The trainer's time for finding, reading and moving shards, and for publishing weights.
    pub exchange_seconds: f64,
}

#[derive(Default)]
struct Tally {
    device: String,
    games: u64,
    evaluations: u64,
    seconds: f64,
    positions: u64,
    /// Summed over the positions.
    steps_behind: u64,
}

/// The workers' part of a line of metrics.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkersReport {
    pub worker_count: usize,
    worker_games_per_s: Option<f64>,
    staleness: f64,
    exchange_share: Option<f64>,
    workers: Vec<WorkerReport>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct WorkerReport {
    name: String,
    device: String,
    games: u64,
    games_per_s: Option<f64>,
    staleness: f64,
}

impl WorkerStats {
    /// Counts a shard that a trainer has taken after so many `steps`.
    pub fn add(&mut self, delivery: &Delivery, games: &[PlayedGame], steps: u64) {
        let tally = self.tallies.entry(delivery.worker.clone()).or_default();
        tally.device.clone_from(&delivery.device);
        tally.games += games.len() as u64;
        tally.evaluations += delivery.evaluations;
        tally.seconds += delivery.seconds;
        for target in games.iter().flat_map(|game| &game.targets) {
            tally.positions += 1;
            tally.steps_behind += steps.saturating_sub(target.steps);
        }
    }

    pub fn evaluations(&self) -> u64 {
        self.sum(|tally| tally.evaluations)
    }

    /// For an interval of so many `seconds`, if any worker has delivered in it.
    pub fn report(&self, seconds: f64) -> Option<WorkersReport> {
        let of_worker = |(name, tally): (&String, &Tally)| WorkerReport {
            name: name.clone(),
            device: tally.device.clone(),
            games: tally.games,
            games_per_s: (tally.seconds > 0.0).then(|| tally.games as f64 / tally.seconds),
            staleness: tally.steps_behind as f64 / tally.positions.max(1) as f64,
        };
        let per_second = |amount: f64| (seconds > 0.0).then(|| amount / seconds);
        (!self.tallies.is_empty()).then(|| WorkersReport {
            worker_count: self.tallies.len(),
            worker_games_per_s: per_second(self.sum(|tally| tally.games) as f64),
            staleness: self.sum(|tally| tally.steps_behind) as f64 / self.sum(|tally| tally.positions).max(1) as f64,
            exchange_share: per_second(self.exchange_seconds),
            workers: self.tallies.iter().map(of_worker).collect(),
        })
    }

    fn sum(&self, part: fn(&Tally) -> u64) -> u64 {
        self.tallies.values().map(part).sum()
    }
}
