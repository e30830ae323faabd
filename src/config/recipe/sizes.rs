//! The ladder of sizes. A run takes the highest rung at which its compute still buys enough positions.

use super::compute::Compute;
use crate::config::Config;
use crate::game::Rules;
use crate::nn::{NetworkConfig, Tower};

/// Everything that follows from the compute.
#[derive(Clone, Copy)]
pub struct Size {
    /// The fewest positions with which this size beats the one below it.
    least_positions: f64,
    blocks: usize,
    channels: usize,
    simulations: usize,
    batch_size: usize,
    min_window: u64,
    max_window: u64,
}

/// The rungs from `6×48` on are extrapolated.
#[rustfmt::skip]
const LADDER: [Size; 9] = [
    size(0.0,    2,  16,  8,  128,  4_000,   250_000),
    size(2e5,    2,  32,  8,  128,  4_000,   250_000),
    size(2.5e5,  4,  32,  8,  128,  4_000,   250_000),
    size(5e5,    4,  32,  16, 128,  4_000,   500_000),
    size(1.5e6,  6,  48,  24, 256,  10_000,  1_000_000),
    size(2.5e6,  6,  64,  32, 512,  20_000,  1_000_000),
    size(6e6,    8,  96,  48, 512,  40_000,  2_000_000),
    size(12e6,   10, 128, 64, 1024, 100_000, 4_000_000),
    size(30e6,   14, 192, 96, 1024, 250_000, 8_000_000),
];

/// A dense tower has so many units for each channel of a rung.
const UNITS_PER_CHANNEL: usize = 4;

/// With chance, so many positions teach about as much as one without.
const POSITIONS_WITH_LUCK: f64 = 50.0;

/// Imported games are of a number that the budget does not tell, and get at least this rung.
const RUNG_FOR_RECORDS: usize = 3;

/// Sequential halving starts with half as many moves as it has simulations, within these limits.
const ROOT_MOVES: [usize; 2] = [4, 16];

/// A position's policy takes memory for each move, so a game with more moves than these gets a shorter window.
const WINDOW_MOVES: usize = 256;

impl Size {
    /// The largest that the `compute` can afford in a game with these `defaults`.
    pub fn affordable(compute: Compute, defaults: &Config, rules: &Rules, learns_records: bool) -> Self {
        let need = if rules.kind().has_chance { POSITIONS_WITH_LUCK } else { 1.0 };
        let is_affordable = |size: &Self| {
            let mut config = defaults.clone();
            size.raise(&mut config, rules);
            compute.positions(&config, rules) >= need * size.least_positions
        };
        let least = if learns_records { RUNG_FOR_RECORDS } else { 0 };
        LADDER[LADDER.iter().rposition(is_affordable).unwrap_or(0).max(least)]
    }

    /// Gives a `config` at least these sizes.
    pub fn raise(self, config: &mut Config, rules: &Rules) {
        let Config { network, search, train, replay, .. } = config;
        network.blocks = network.blocks.max(self.blocks);
        network.channels = network.channels.max(width(network.tower, self.channels));
        search.simulations = search.simulations.max(self.simulations);
        let root_moves = (search.simulations / 2).min(rules.shape().actions().isqrt());
        search.root_moves = search.root_moves.max(root_moves.clamp(ROOT_MOVES[0], ROOT_MOVES[1]));
        train.batch_size = train.batch_size.max(self.batch_size);
        replay.min_window = replay.min_window.max(self.min_window);
        let moves = rules.first_decision().legal_actions().len().max(WINDOW_MOVES);
        replay.max_window = replay.max_window.max(self.max_window * WINDOW_MOVES as u64 / moves as u64);
    }
}

/// The `network.channels` with which a `tower` stands on a rung of so many `channels`.
pub fn width(tower: Tower, channels: usize) -> usize {
    match tower {
        Tower::Convolutional => channels,
        Tower::Dense => (UNITS_PER_CHANNEL * channels).min(NetworkConfig::MAX_CHANNELS),
    }
}

const fn size(
    least_positions: f64,
    blocks: usize,
    channels: usize,
    simulations: usize,
    batch_size: usize,
    min_window: u64,
    max_window: u64,
) -> Size {
    Size { least_positions, blocks, channels, simulations, batch_size, min_window, max_window }
}
