//! Warnings of keys that do less, or more, than somebody who varies them would think.

use super::Study;
use crate::config::Config;
use crate::train::Optimiser;

impl Study {
    pub fn traps(&self) -> Vec<String> {
        let configs: Vec<_> = self.variants.iter().map(|variant| &variant.config).collect();
        let any_two =
            |differ: fn(&Config, &Config) -> bool| configs.iter().any(|a| configs.iter().any(|b| differ(a, b)));
        let varies = |key: &str| self.varied_keys().contains(&key);
        let traps = [
            (
                varies("train.learning_rate")
                    && !varies("train.muon_learning_rate")
                    && any_two(differ_only_beside_muon),
                "Under Muon, `train.learning_rate` reaches only the first layer, the heads and the norms. The tower's \
                 rate is `train.muon_learning_rate`: vary that too, or set `train.optimiser = \"adamw\"`.",
            ),
            (
                varies("train.batch_size"),
                "A larger `train.batch_size` also makes fewer steps, because `train.replay_ratio` counts samples. The \
                 warm-up, the moving average and growth count steps, so they then last for more games.",
            ),
            (
                !self.varied_keys().iter().any(|key| key.starts_with("growth.") || *key == "base")
                    && any_two(|a, b| what_grows(a) != what_grows(b)),
                "A preset does not let simulations, blocks or channels grow in a variant that sets them, so the \
                 variants also differ in their growth. Set such a key for all of them.",
            ),
        ];
        traps.into_iter().filter(|&(applies, _)| applies).map(|(_, warning)| warning.to_owned()).collect()
    }
}

/// Whether the simulations, the blocks and the channels do.
fn what_grows(Config { growth, search, network, .. }: &Config) -> [bool; 3] {
    let simulations = growth.search(search, u64::MAX).simulations;
    let largest = growth.largest(network);
    [simulations > search.simulations, largest.blocks > network.blocks, largest.channels > network.channels]
}

fn differ_only_beside_muon(a: &Config, b: &Config) -> bool {
    let uses_muon = [a, b].iter().all(|config| config.train.optimiser == Optimiser::Muon);
    uses_muon && a.train.learning_rate != b.train.learning_rate
}
