//! Openings, which make games differ before search has a say.

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::SelfPlayConfig;
use crate::game::{Action, Rules};
use crate::random::Rng;
use crate::replay::shift_randomly;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Openings {
    Random,
    /// The benchmark's own, which then no longer tests a run on positions that it has not seen.
    Benchmark,
}

/// An opening, shifted by up to `shift_max` cells.
pub fn draw(rules: &Rules, config: &SelfPlayConfig, shift_max: usize, rng: &mut Rng) -> Vec<Action> {
    let opening = match config.openings {
        Openings::Random => rules.random_opening(rng.random_range(0..=config.opening_moves), rng),
        Openings::Benchmark => rules.benchmark_openings().choose(rng).cloned().unwrap_or_default(),
    };
    let shifted = shift_randomly(rules, &opening, shift_max, rng);
    shifted.filter(|shifted| shifted.position.turn().mover().is_some()).map_or(opening, |shifted| shifted.actions)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::random::{self, Purpose};

    #[test]
    fn shifting_widens_the_patch_in_which_openings_lie() {
        let rules = crate::games::registry().rules("gomoku:size=15").unwrap();
        let config = SelfPlayConfig { opening_moves: 6, ..SelfPlayConfig::default() };
        let mut rng = random::generator(0, Purpose::Check, &[]);
        for (shift_max, columns) in [(0, 5..=9), (2, 3..=11), (9, 0..=14)] {
            let openings: Vec<_> = (0..400).map(|_| draw(&rules, &config, shift_max, &mut rng)).collect();
            assert_eq!(openings.iter().map(Vec::len).collect::<BTreeSet<_>>(), (0..=6).collect());
            assert_eq!(
                openings.iter().flatten().map(|action| action.index() % 15).collect::<BTreeSet<_>>(),
                columns.collect()
            );
        }
    }
}
