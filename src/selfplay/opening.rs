//! Openings, which make games differ before search has a say.

use std::path::PathBuf;

use rand::RngExt;
use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};

use super::SelfPlayConfig;
use crate::Result;
use crate::formats::record;
use crate::game::{Action, Rules};
use crate::random::Rng;
use crate::replay::shift_randomly;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Openings {
    Random,
    /// The benchmark's own, which then no longer tests a run on positions that it has not seen.
    Benchmark,
    File(PathBuf),
}

impl Openings {
    /// Those from which one is drawn for each game; none if they are random.
    pub fn book(&self, rules: &Rules) -> Result<Vec<Vec<Action>>> {
        match self {
            Self::Random => Ok(Vec::new()),
            Self::Benchmark => Ok(rules.benchmark_openings()),
            Self::File(path) => record::read_openings(path, rules).map_err(|error| error.at("`selfplay.openings`")),
        }
    }
}

impl TryFrom<String> for Openings {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.to_ascii_lowercase().as_str() {
            "random" => Ok(Self::Random),
            "benchmark" => Ok(Self::Benchmark),
            _ if text.contains(['.', '/', '\\']) => Ok(Self::File(text.into())),
            _ => Err("expected `random`, `benchmark` or a file such as openings.txt"),
        }
    }
}

impl From<Openings> for String {
    fn from(openings: Openings) -> Self {
        match openings {
            Openings::Random => "random".to_owned(),
            Openings::Benchmark => "benchmark".to_owned(),
            Openings::File(path) => path.display().to_string(),
        }
    }
}

/// An opening. Unless it comes from a file, it is shifted by up to `shift_max` cells.
pub fn draw(
    rules: &Rules,
    config: &SelfPlayConfig,
    book: &[Vec<Action>],
    shift_max: usize,
    rng: &mut Rng,
) -> Vec<Action> {
    let opening = match config.openings {
        Openings::Random => rules.random_opening(rng.random_range(0..=config.opening_moves), rng),
        Openings::Benchmark => book.choose(rng).cloned().unwrap_or_default(),
        Openings::File(_) => return book.choose(rng).cloned().unwrap_or_default(),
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
            let openings: Vec<_> = (0..400).map(|_| draw(&rules, &config, &[], shift_max, &mut rng)).collect();
            assert_eq!(openings.iter().map(Vec::len).collect::<BTreeSet<_>>(), (0..=6).collect());
            assert_eq!(
                openings.iter().flatten().map(|action| action.index() % 15).collect::<BTreeSet<_>>(),
                columns.collect()
            );
        }
    }
}
