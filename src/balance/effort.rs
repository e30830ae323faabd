//! How much search the strongest level gets. It follows from the game and the network, and not from the machine.

use super::{SEARCH_STEP, Subject};
use crate::config::{evaluation_seconds, game_length};

/// The weakest of the three searches then has one.
pub const LEAST_SIMULATIONS: usize = SEARCH_STEP.pow(2);
const MOST_SIMULATIONS: usize = 1024;

/// What a game of the strongest level may take on a reference core.
const SECONDS_PER_GAME: f64 = 0.2;

/// About what a simulation takes in the methods of a game that another language plays.
const SLOW_GAME_SECONDS: f64 = 100e-6;

/// The same for all `subjects`, so that they can be compared.
pub fn affordable_simulations(subjects: &[Subject]) -> usize {
    let seconds_per_simulation = |Subject { rules, networks, .. }: &Subject| {
        let of_network = networks.first().map_or(0.0, |(model, _)| evaluation_seconds(model.config(), rules));
        game_length(rules) * (of_network + if rules.start().is_slow() { SLOW_GAME_SECONDS } else { 0.0 })
    };
    let affordable = SECONDS_PER_GAME / subjects.iter().map(seconds_per_simulation).fold(0.0, f64::max);
    1 << (affordable as usize).clamp(LEAST_SIMULATIONS, MOST_SIMULATIONS).ilog2()
}
