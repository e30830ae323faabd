//! Warnings of keys that do less, or more, than somebody who varies them would think.

use super::design::Study;
use crate::config::{Config, Optimiser};

impl Study {
    pub fn validation_warnings(&self) -> Vec<String> {
        let configs: Vec<_> = self.variants.iter().map(|variant| &variant.config).collect();
        let any_two =
            |differ: fn(&Config, &Config) -> bool| configs.iter().any(|a| configs.iter().any(|b| differ(a, b)));
        let varies = |key: &str| self.varied_keys().contains(&key);
        let warnings = [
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
                 warm-up, the moving average and the age count steps, so they then last for more games.",
            ),
        ];
        warnings.into_iter().filter(|&(applies, _)| applies).map(|(_, warning)| warning.to_owned()).collect()
    }
}

fn differ_only_beside_muon(a: &Config, b: &Config) -> bool {
    let uses_muon = [a, b].iter().all(|config| config.train.optimiser == Optimiser::Muon);
    uses_muon && a.train.learning_rate != b.train.learning_rate
}
