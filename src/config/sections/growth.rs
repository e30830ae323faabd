//! How a run's search, learning rate and network change as it matures.
//!
//! They follow the training steps and not the budget, so a long run begins as fast as a short one.

use serde::{Deserialize, Serialize};

use crate::error::{BadValue, in_range};
use crate::nn::NetworkConfig;
use crate::search::{MAX_SIMULATIONS, SearchConfig};

/// A network that grew after this fraction of the budget would be slower without having time to become better.
const LATEST_GROWTH: f64 = 0.5;

/// Spare cores raise the simulations no further than this, since the trees of all games in flight grow with them.
const MAX_DEEPENED_SIMULATIONS: f64 = 512.0;

/// The `[growth]` section.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrowthConfig {
    /// A run's age is its training steps divided by these, and at least 1. With 0 it stays 1.
    pub steps: u64,
    /// The simulations grow with this power of the age, and the root moves with half of it.
    pub simulations_power: f64,
    pub max_simulations: usize,
    /// The learning rates fall with this power of the age.
    pub rate_power: f64,
    /// After so many steps the network gets the blocks and the channels below, where it has fewer. With 0 it never does.
    pub network_steps: u64,
    pub blocks: usize,
    pub channels: usize,
}

impl Default for GrowthConfig {
    fn default() -> Self {
        Self {
            steps: 0,
            simulations_power: 1.0,
            max_simulations: 64,
            rate_power: 0.5,
            network_steps: 0,
            blocks: 6,
            channels: 48,
        }
    }
}

impl GrowthConfig {
    pub fn check(&self, network: &NetworkConfig) -> Result<(), BadValue> {
        in_range("growth.simulations_power", self.simulations_power, 0.0..=2.0)?;
        in_range("growth.max_simulations", self.max_simulations, 1..=MAX_SIMULATIONS)?;
        in_range("growth.rate_power", self.rate_power, 0.0..=2.0)?;
        in_range("growth.blocks", self.blocks, 0..=NetworkConfig::MAX_BLOCKS)?;
        in_range("growth.channels", self.channels, 0..=NetworkConfig::MAX_CHANNELS)?;
        self.largest(network).check()
    }

    /// The search of a network that has had so many `steps`, in a run that began with the `first`. Spare cores
    /// add a factor of `deepening`, to which the limit on growth does not apply.
    pub fn search(&self, first: &SearchConfig, steps: u64, deepening: f64) -> SearchConfig {
        let most = self.max_simulations as f64 / first.simulations as f64;
        let grown = self.age(steps).powf(self.simulations_power).min(most).max(1.0);
        let factor = (grown * deepening).min(MAX_DEEPENED_SIMULATIONS / first.simulations as f64).max(grown);
        let simulations = (first.simulations as f64 * factor).round() as usize;
        let root_moves = (first.root_moves as f64 * factor.sqrt()) as usize;
        SearchConfig { simulations, root_moves, ..*first }
    }

    /// What is left of the peak learning rates after so many `steps`.
    pub fn rate(&self, steps: u64) -> f64 {
        self.age(steps).powf(-self.rate_power)
    }

    /// The network that a run should have at least, when the fraction `spent` of its budget has gone.
    pub fn network(&self, first: &NetworkConfig, steps: u64, spent: f64) -> NetworkConfig {
        let is_due = steps >= self.network_steps && spent <= LATEST_GROWTH;
        if is_due { self.largest(first) } else { first.clone() }
    }

    /// The `first` network itself if that has a shape which cannot grow.
    pub fn largest(&self, first: &NetworkConfig) -> NetworkConfig {
        let blocks = first.blocks.max(self.blocks);
        let channels = first.channels.max(self.channels);
        let larger = NetworkConfig { blocks, channels, ..first.clone() };
        if self.network_steps > 0 && first.can_grow_into(&larger) { larger } else { first.clone() }
    }

    fn age(&self, steps: u64) -> f64 {
        if self.steps == 0 { 1.0 } else { (steps as f64 / self.steps as f64).max(1.0) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GROWTH: GrowthConfig = GrowthConfig {
        steps: 100,
        simulations_power: 1.0,
        max_simulations: 72,
        rate_power: 0.5,
        network_steps: 500,
        blocks: 6,
        channels: 16,
    };

    #[test]
    fn search_grows_up_to_its_limit_while_the_rate_falls() {
        let first = SearchConfig { simulations: 8, root_moves: 4, ..SearchConfig::default() };
        let searches = [0, 100, 400, 10_000].map(|steps| GROWTH.search(&first, steps, 1.0));
        assert_eq!(searches.map(|search| search.simulations), [8, 8, 32, 72]);
        assert_eq!(searches.map(|search| search.root_moves), [4, 4, 8, 12]);
        assert_eq!([0, 400].map(|steps| GROWTH.rate(steps)), [1.0, 0.5]);

        let deep = SearchConfig { simulations: 800, ..first };
        assert_eq!(GROWTH.search(&deep, 10_000, 1.0), deep);
        assert_eq!(GROWTH.search(&deep, 10_000, 4.0), deep);
        assert_eq!([4.0, 32.0].map(|deepening| GROWTH.search(&first, 10_000, deepening).simulations), [288, 512]);
    }

    #[test]
    fn a_network_grows_only_while_there_is_time_to_train_it_and_never_shrinks() {
        let first = NetworkConfig::default();
        let networks = [(499, 0.1), (500, 0.1), (500, 0.9)].map(|(steps, spent)| GROWTH.network(&first, steps, spent));
        assert_eq!(networks.map(|network| (network.blocks, network.channels)), [(4, 32), (6, 32), (4, 32)]);
    }
}
