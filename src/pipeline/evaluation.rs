//! How a run's network is judged at each checkpoint.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::arena::puzzles::{self, Solved};
use crate::arena::{self, Benchmark, Score};
use crate::error::{BadValue, in_range};
use crate::formats::record::{self, Puzzle};
use crate::game::Registry;
use crate::nn::{Device, DeviceChoice, Model};
use crate::player::{Player, PlayerSpec};

/// Among the opponents, the raw policy of the checkpoint before.
const PREVIOUS: &str = "previous";

/// The `[evaluation]` section.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvaluationConfig {
    /// The self-play games from one checkpoint, with its benchmark, to the next.
    pub every_games: u64,
    /// The longest time between two, which bounds what a crash can cost when games are slow.
    pub every_minutes: f64,
    /// The greatest share of the budget between two.
    pub every_share: f64,
    /// A file of puzzles for the raw policy to solve each time, unless it is empty.
    pub puzzles: PathBuf,
    /// PLAYERs, or [`PREVIOUS`], that the raw policy meets beside the baseline.
    pub opponents: Vec<String>,
}

impl Default for EvaluationConfig {
    fn default() -> Self {
        Self { every_games: 1000, every_minutes: 5.0, every_share: 1.0, puzzles: PathBuf::new(), opponents: Vec::new() }
    }
}

impl EvaluationConfig {
    pub fn check(&self) -> Result<(), BadValue> {
        in_range("evaluation.every_games", self.every_games, 1..=1_000_000_000)?;
        in_range("evaluation.every_minutes", self.every_minutes, 0.01..=1e7)?;
        in_range("evaluation.every_share", self.every_share, 0.001..=1.0)
    }
}

/// What an evaluation has found.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// The PLAYER that the benchmark was played against.
    pub opponent: &'static str,
    #[serde(flatten)]
    pub benchmark: Benchmark,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub puzzles_solved: Option<f64>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub opponents: BTreeMap<String, Score>,
    pub dead_kernels: usize,
}

pub struct Judge {
    puzzles: Vec<Puzzle>,
    /// `None` stands for the previous checkpoint.
    opponents: Vec<(String, Option<Box<dyn Player>>)>,
    previous: Model,
    seed: u64,
}

impl Judge {
    /// Reads what the config names, and refuses what networks like `model` cannot be judged by.
    pub fn new(config: &EvaluationConfig, model: &Model, seed: u64, registry: &Registry) -> Result<Self> {
        let read = |path: &Path| {
            let puzzles = record::read_puzzles(path, registry, Some(model.rules()))?;
            let games = puzzles.chunk_by(|a, b| a.record.rules.name() == b.record.rules.name());
            games.map(|alike| &alike[0].record.rules).try_for_each(|rules| model.for_game(rules).map(drop))?;
            Ok(puzzles)
        };
        let puzzles = if config.puzzles.as_os_str().is_empty() { Ok(Vec::new()) } else { read(&config.puzzles) };
        let puzzles = puzzles.map_err(|error: crate::Error| error.at("`evaluation.puzzles`"))?;
        let opponent = |name: &String| {
            let make = || PlayerSpec::parse(name, registry, DeviceChoice::Cpu, &mut drop)?.for_game(model.rules());
            Ok((
                name.clone(),
                (name != PREVIOUS).then(make).transpose().map_err(|error| error.at("`evaluation.opponents`"))?,
            ))
        };
        let opponents = config.opponents.iter().map(opponent).collect::<Result<_>>()?;
        Ok(Self { puzzles, opponents, previous: model.clone(), seed })
    }

    pub fn judge(&mut self, model: &Model, device: &Device) -> Result<Verdict> {
        let (rules, raw) = (model.rules(), PlayerSpec::raw_policy(model, device));
        let ((opponent, baseline), openings) = (PlayerSpec::baseline(rules), arena::standard_openings(rules));
        let player = raw.for_game(rules)?;
        let against = |opponent: &dyn Player| arena::benchmark(rules, &openings, &*player, opponent, self.seed);
        let (mut benchmark, mut opponents) = (against(&*baseline.for_game(rules)?)?, BTreeMap::new());
        for (name, opponent) in &self.opponents {
            let result = match opponent {
                Some(opponent) => against(&**opponent),
                None => against(&*PlayerSpec::raw_policy(&self.previous, device).for_game(rules)?),
            };
            let Benchmark { overall, concessions, .. } = result?;
            benchmark.concessions.extend(concessions.iter().map(|reason| format!("{name}: {reason}")));
            opponents.insert(name.clone(), overall);
        }
        self.previous = model.clone();
        let answers = puzzles::answer(&self.puzzles, &raw, self.seed, &drop)?;
        let puzzles_solved = (!answers.is_empty()).then(|| Solved::of(self.puzzles.iter().zip(&answers)).share());
        Ok(Verdict { opponent, benchmark, puzzles_solved, opponents, dead_kernels: model.dead_kernels() })
    }
}
