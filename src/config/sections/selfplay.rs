//! How the games of self-play begin and end, and how many are in flight.

use serde::{Deserialize, Serialize};

use super::Openings;
use crate::error::{BadValue, in_range};
use crate::eval::BATCHES_IN_FLIGHT;
use crate::game::Rules;
use crate::nn::Precision;
use crate::search::MAX_SIMULATIONS;

/// The batches that a device's games fill: those that it is working on, and one that the actors gather meanwhile.
const DEVICE_BATCHES: usize = BATCHES_IN_FLIGHT + 1;

pub const MAX_ROUND_EVALUATIONS: usize = 100_000_000;

/// The `[selfplay]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SelfPlayConfig {
    /// The games that each thread keeps in flight on a CPU, which is the size of its batches.
    pub games_per_thread: usize,
    /// The games that all threads together keep in flight, whatever their number. 0 leaves it to the device.
    pub games_in_flight: usize,
    /// The evaluations, over all threads, after which self-play gets new weights at the latest.
    pub round_evaluations: usize,
    pub openings: Openings,
    /// A random opening has from 0 to this many moves.
    pub opening_moves: usize,
    /// Under random openings, the shares of games that begin otherwise: on the empty board, with moves drawn from the
    /// policy, and in a position of an earlier game.
    pub empty_share: f64,
    pub policy_share: f64,
    pub restart_share: f64,
    /// The share of games that follow the moves of an earlier one, so that its positions get new targets.
    pub reanalysis_share: f64,
    /// The share of games that the game itself varies: in Go their komi and their handicap.
    pub varied_share: f64,
    /// So many openings are drawn for a game, at random or from the policy, and the most level one is played.
    pub opening_tries: usize,
    /// Once a game has this many moves for each cell of the board, it ends as soon as search finds it drawn.
    /// With 0 every game is played out.
    pub draw_after: f64,
    /// Search finds a game drawn if it gives a draw this probability. With 0 it suffices that the game is level.
    pub draw_probability: f64,
    /// This share of the games is played out all the same, which shows how often such a draw is wrong.
    pub draw_check_share: f64,
    /// Playout-cap randomisation: this share of the moves gets only the fast simulations, and is not trained on.
    pub fast_share: f64,
    pub fast_simulations: usize,
    /// A side that is proven lost answers the threat of a win in one with a threat of its own, if it has any.
    pub last_threat: bool,
    /// A device that lacks it uses the next best.
    pub precision: Precision,
    /// The megabytes of evaluations that each thread keeps until the weights change.
    pub cache_mb: usize,
}

impl Default for SelfPlayConfig {
    fn default() -> Self {
        Self {
            games_per_thread: 30,
            games_in_flight: 0,
            round_evaluations: 8000,
            openings: Openings::Random,
            opening_moves: 14,
            empty_share: 0.0,
            policy_share: 0.0,
            restart_share: 0.0,
            reanalysis_share: 0.0,
            varied_share: 0.0,
            opening_tries: 1,
            draw_after: 0.45,
            draw_probability: 0.0,
            draw_check_share: 0.0,
            fast_share: 0.0,
            fast_simulations: 8,
            last_threat: false,
            precision: Precision::Bf16,
            cache_mb: 4,
        }
    }
}

impl SelfPlayConfig {
    pub const MAX_GAMES_IN_FLIGHT: usize = 65_536;

    pub fn check(&self) -> Result<(), BadValue> {
        in_range("selfplay.games_per_thread", self.games_per_thread, 1..=8192)?;
        in_range("selfplay.round_evaluations", self.round_evaluations, 1..=MAX_ROUND_EVALUATIONS)?;
        in_range("selfplay.games_in_flight", self.games_in_flight, 0..=Self::MAX_GAMES_IN_FLIGHT)?;
        in_range("selfplay.cache_mb", self.cache_mb, 0..=4096)?;
        in_range("selfplay.draw_after", self.draw_after, 0.0..=1000.0)?;
        in_range("selfplay.draw_probability", self.draw_probability, 0.0..=1.0)?;
        in_range("selfplay.draw_check_share", self.draw_check_share, 0.0..=1.0)?;
        in_range("selfplay.fast_share", self.fast_share, 0.0..=1.0)?;
        in_range("selfplay.fast_simulations", self.fast_simulations, 1..=MAX_SIMULATIONS)?;
        in_range("selfplay.empty_share", self.empty_share, 0.0..=1.0)?;
        in_range("selfplay.policy_share", self.policy_share, 0.0..=1.0)?;
        in_range("selfplay.restart_share", self.restart_share, 0.0..=1.0)?;
        in_range("selfplay.reanalysis_share", self.reanalysis_share, 0.0..=0.9)?;
        in_range("selfplay.varied_share", self.varied_share, 0.0..=1.0)?;
        in_range("selfplay.opening_tries", self.opening_tries, 1..=1000)?;
        in_range("selfplay.opening_moves", self.opening_moves, 0..=1000)
    }

    pub fn draw_after_moves(&self, rules: &Rules) -> usize {
        let moves = self.draw_after * rules.shape().cells() as f64;
        if moves > 0.0 { moves.round() as usize } else { usize::MAX }
    }

    /// How many actors there are on so many `threads`, and the games of each, for an evaluator with this `batch_size`.
    pub fn layout(&self, threads: usize, batch_size: Option<usize>) -> (usize, usize) {
        let games = match self.games_in_flight {
            0 => (self.games_per_thread * threads).max(DEVICE_BATCHES * batch_size.unwrap_or(0)),
            games => games,
        };
        let Some(batch_size) = batch_size else { return (threads, games.div_ceil(threads)) };
        // All threads work on the device's next batch together.
        let per_actor = (batch_size.min(games / DEVICE_BATCHES) / threads).max(1);
        (games.div_ceil(per_actor), per_actor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_games_in_flight_follow_from_a_devices_batch_and_not_from_the_threads() {
        let config = SelfPlayConfig::default();
        assert_eq!(config.layout(4, None), (4, 30));
        assert_eq!(config.layout(2, Some(512)), (6, 256));
        assert_eq!(config.layout(16, Some(512)), (48, 32));

        let limited = SelfPlayConfig { games_in_flight: 600, ..config };
        assert_eq!(limited.layout(4, None), (4, 150));
        assert_eq!(limited.layout(4, Some(512)), (12, 50));
    }
}
