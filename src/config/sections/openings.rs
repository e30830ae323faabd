//! Where the openings of self-play come from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::formats::record;
use crate::game::{Action, Rules};

/// The key `selfplay.openings`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Openings {
    Random,
    /// The benchmark's own, which then no longer tests a run on positions that it has not seen.
    Benchmark,
    File(PathBuf),
}

impl Openings {
    /// The openings from which one is drawn for each game; none if they are random.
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
